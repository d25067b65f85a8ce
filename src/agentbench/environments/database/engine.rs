//! The inside of the helper process: DuckDB in memory, shut off from files and the network, and spoken to as MySQL.

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::DataType;
use arrow::util::display::array_value_to_string;
use duckdb::{Config, Connection, params_from_iter};
use serde::{Deserialize, Serialize};

use super::statements::{Translated, quoted, translate};
use crate::base::helper::Job;
use crate::base::python::Literal;
use crate::store::Rows;

pub const HELPER: Job = ("mysql", || Box::new(server()));
pub const PRELUDE: &str = sql!("agentbench/mysql/prelude");

/// Below the helper's own limit, so that most queries that need too much get DuckDB's error and end no process.
const MEMORY_LIMIT: &str = "192MiB";
/// Far more than fit in an observation, or than any task's table has.
const MAX_ROWS: usize = 10_000;
const MAX_RESULT_BYTES: usize = 8 << 20;

pub type Row = Vec<Literal>;

/// All of its columns are text.
#[derive(Clone, Deserialize, Serialize)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

#[derive(Deserialize, Serialize)]
pub enum Request {
    /// Starts afresh with this table.
    Open(Table),
    Execute(String),
}

#[derive(Deserialize, Serialize)]
pub struct Answer {
    pub rows: Result<Vec<Vec<Cell>>, String>,
    pub has_changed: bool,
}

/// A value as MySQL's Python client gives it.
#[derive(Deserialize, Serialize)]
pub enum Cell {
    Null,
    /// As Python prints it.
    Number(String),
    Text(String),
}

struct Engine(Connection);

impl Cell {
    pub fn into_literal(self) -> Literal {
        match self {
            Cell::Null => Literal::Constant("None"),
            Cell::Number(text) => Literal::Number(text),
            Cell::Text(text) => Literal::Text(text),
        }
    }
}

fn server() -> impl FnMut(&str) -> String {
    let mut engine = None;
    move |line| {
        let mut has_changed = false;
        let rows = match (serde_json::from_str(line), &engine) {
            (Ok(Request::Open(table)), _) => {
                engine = None;
                let loaded = Engine::new().and_then(|new| engine.insert(new).load(&table));
                loaded.map(|()| Vec::new()).map_err(|cause| first_line(&cause))
            }
            (Ok(Request::Execute(mysql)), Some(engine)) => {
                Engine::execute(engine, &mysql, &mut has_changed)
            }
            _ => Err("There is no database".to_owned()),
        };
        serde_json::to_string(&Answer { rows, has_changed }).unwrap_or_default()
    }
}

impl Engine {
    fn new() -> duckdb::Result<Self> {
        let settings = [
            ("temp_directory", ""),
            ("autoinstall_known_extensions", "false"),
            ("autoload_known_extensions", "false"),
            ("memory_limit", MEMORY_LIMIT),
            ("threads", "1"),
            ("enable_external_access", "false"),
        ];
        let config = settings
            .iter()
            .try_fold(Config::default(), |config, (name, value)| config.with(name, value))?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        connection.execute_batch(PRELUDE).map(|()| Engine(connection))
    }

    fn load(&self, Table { name, columns, rows }: &Table) -> duckdb::Result<()> {
        let columns: Vec<_> = columns.iter().map(|it| quoted(it) + " varchar").collect();
        self.0.execute_batch(&format!("create table {} ({})", quoted(name), columns.join(", ")))?;
        // As with MySQL's one `INSERT`, a ragged row leaves the table empty.
        if let Some(row) = rows.iter().find(|row| row.len() != columns.len()) {
            return Err(duckdb::Error::InvalidParameterCount(row.len(), columns.len()));
        }
        let mut appender = self.0.appender(name)?;
        rows.iter()
            .try_for_each(|row| appender.append_row(duckdb::appender_params_from_iter(row)))?;
        appender.flush()
    }

    fn execute(&self, mysql: &str, has_changed: &mut bool) -> Result<Vec<Vec<Cell>>, String> {
        let tables = self.rows(sql!("agentbench/mysql/show_tables"), None)?;
        let tables: Vec<_> =
            tables.into_iter().flatten().map(|it| it.into_literal().into_text()).collect();
        translate(mysql, &tables)?.into_iter().try_fold(
            Vec::new(),
            |_, statement| match statement {
                Translated::Query(sql) => self.rows(&sql, None),
                Translated::Catalogue(sql, table) => self.rows(sql, table),
                Translated::Change(sql) => {
                    self.rows(&sql, None).map(|_| Vec::new()).inspect(|_| *has_changed = true)
                }
                Translated::Nothing => Ok(Vec::new()),
            },
        )
    }

    fn rows(&self, sql: &str, parameter: Option<String>) -> Result<Vec<Vec<Cell>>, String> {
        let read = || -> crate::Result<_> {
            let (mut statement, mut rows, mut size) = (self.0.prepare(sql)?, Vec::new(), 0);
            drop(statement.stream_arrow(params_from_iter(parameter))?);
            for batch in Rows::new(statement) {
                let batch = batch?;
                for at in 0..batch.num_rows() {
                    rows.push(row_of(&batch, at, &mut size));
                    if rows.len() >= MAX_ROWS || size > MAX_RESULT_BYTES {
                        return Ok(rows);
                    }
                }
            }
            Ok(rows)
        };
        read().map_err(|cause| first_line(&cause))
    }
}

/// `size` counts the bytes of the result so far. Past the limit, a cell keeps only its start.
fn row_of(batch: &RecordBatch, at: usize, size: &mut usize) -> Vec<Cell> {
    let mut cell = |column: &dyn Array| {
        let mut text = array_value_to_string(column, at).unwrap_or_default();
        *size += text.len();
        if *size > MAX_RESULT_BYTES {
            text = text.chars().take(1000).collect();
        }
        match column.data_type() {
            kind if kind.is_null() || column.is_null(at) => Cell::Null,
            DataType::Boolean => Cell::Number(u8::from(text == "true").to_string()),
            DataType::Decimal128(..) => Cell::Number(format!("Decimal('{text}')")),
            DataType::Timestamp(..) => Cell::Text(text.replace('T', " ")),
            kind if kind.is_floating() => {
                Cell::Number(Literal::float(text.parse().unwrap_or_default()).to_string())
            }
            kind if kind.is_integer() => Cell::Number(text),
            _ => Cell::Text(text),
        }
    };
    batch.columns().iter().map(|column| cell(column)).collect()
}

/// The rest quotes our translation, and suggests names as MySQL does not.
fn first_line(cause: &impl ToString) -> String {
    crate::base::shortened(cause.to_string().lines().next().unwrap_or_default(), 1000)
}
