//! One episode's database: DuckDB in memory, shut off from files and the network, and spoken to as MySQL.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::DataType;
use arrow::util::display::array_value_to_string;
use duckdb::{Config, Connection, params_from_iter};

use super::statements::{Translated, quoted, translate};
use crate::formats::python::Literal;
use crate::store::Rows;

pub const PRELUDE: &str = sql!("agentbench/mysql/prelude");

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MEMORY_LIMIT: &str = "256MiB";
/// Far more than fit in an observation, or than any task's table has.
const MAX_ROWS: usize = 10_000;
/// For the deepest expression that a query of the longest allowed length can hold.
const STACK_BYTES: usize = 256 << 20;

pub type Row = Vec<Literal>;

pub struct Database(Connection);

impl Database {
    /// With one table, all of whose columns are text.
    pub fn new(
        table: &str,
        columns: &[&str],
        rows: &[Vec<Option<String>>],
    ) -> Result<Self, String> {
        let open = || {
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
            let columns: Vec<_> = columns.iter().map(|it| quoted(it) + " varchar").collect();
            connection.execute_batch(&format!(
                "{PRELUDE} create table {} ({})",
                quoted(table),
                columns.join(", ")
            ))?;
            let mut appender = connection.appender(table)?;
            rows.iter()
                .try_for_each(|row| appender.append_row(duckdb::appender_params_from_iter(row)))?;
            appender.flush()?;
            drop(appender);
            Ok(Database(connection))
        };
        open().map_err(|cause: duckdb::Error| first_line(&cause))
    }

    /// Runs each statement, and gives the rows of the last or the first error.
    pub fn execute(&mut self, mysql: &str) -> Result<Vec<Row>, String> {
        let (interrupter, (done, is_done)) = (self.0.interrupt_handle(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            let work =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    let _done = done;
                    self.execute_without_limit(mysql)
                });
            let (work, mut wait) = (work.map_err(|cause| cause.to_string())?, TIME_LIMIT);
            // An interrupt that falls between two statements is lost, so it is repeated.
            while is_done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                interrupter.interrupt();
                wait = Duration::from_millis(10);
            }
            match work.join() {
                Ok(Err(_)) if wait < TIME_LIMIT => {
                    Err(format!("The query was stopped after {} seconds", TIME_LIMIT.as_secs()))
                }
                ended => ended.unwrap_or_else(|_| Err("The query could not be run".to_owned())),
            }
        })
    }

    fn execute_without_limit(&mut self, mysql: &str) -> Result<Vec<Row>, String> {
        let tables = self.rows(sql!("agentbench/mysql/show_tables"), None)?;
        let tables: Vec<_> = tables.into_iter().flatten().map(Literal::into_text).collect();
        translate(mysql, &tables)?.into_iter().try_fold(
            Vec::new(),
            |_, statement| match statement {
                Translated::Query(sql) => self.rows(&sql, None),
                Translated::Catalogue(sql, table) => self.rows(sql, table),
                Translated::Change(sql) => self.rows(&sql, None).map(|_| Vec::new()),
                Translated::Nothing => Ok(Vec::new()),
            },
        )
    }

    fn rows(&self, sql: &str, parameter: Option<String>) -> Result<Vec<Row>, String> {
        let read = || -> crate::Result<_> {
            let (mut statement, mut rows) = (self.0.prepare(sql)?, Vec::new());
            drop(statement.stream_arrow(params_from_iter(parameter))?);
            let mut size = 0;
            for batch in Rows::new(statement) {
                let batch = batch?;
                rows.extend((0..batch.num_rows()).map(|at| row_of(&batch, at)));
                size += batch.get_array_memory_size();
                if rows.len() >= MAX_ROWS || size > 16 << 20 {
                    break;
                }
            }
            Ok(rows)
        };
        read().map_err(|cause| first_line(&cause))
    }
}

/// As MySQL's Python client gives it.
fn row_of(batch: &RecordBatch, at: usize) -> Row {
    let cell = |column: &dyn Array| {
        let text = array_value_to_string(column, at).unwrap_or_default();
        match column.data_type() {
            kind if kind.is_null() || column.is_null(at) => Literal::Constant("None"),
            DataType::Boolean => Literal::Number(u8::from(text == "true").to_string()),
            DataType::Decimal128(..) => Literal::Number(format!("Decimal('{text}')")),
            DataType::Timestamp(..) => Literal::Text(text.replace('T', " ")),
            kind if kind.is_floating() => Literal::float(text.parse().unwrap_or_default()),
            kind if kind.is_integer() => Literal::Number(text),
            _ => Literal::Text(text),
        }
    };
    batch.columns().iter().map(|column| cell(column)).collect()
}

/// The rest quotes our translation, and suggests names as MySQL does not.
fn first_line(cause: &impl ToString) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}
