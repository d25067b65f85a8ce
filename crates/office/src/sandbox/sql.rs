//! Runs a suite's own SQL, which is not trusted: in a helper process, on copies of the tables, with no files or network.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use duckdb::types::Value as SqlValue;
use duckdb::{Config, Connection, appender_params_from_iter, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use workbench_core::database::{Rows, records_of};
use workbench_core::error::{Error, Result};
use workbench_core::helper::{Ended, Helper, Job};
use workbench_core::{content_hash, limits, shortened};

use super::{Failure, Row};

/// The job of the helper process that runs a suite's SQL.
pub const SQL_HELPER: Job = ("suite-sql", || Box::new(answer));

const MAX_ANSWER_BYTES: usize = 32 << 20;
const MAX_CACHE_BYTES: usize = 64 << 20;
const MAX_IDLE_HELPERS: usize = 4;

static IDLE_HELPERS: Mutex<Vec<Helper>> = Mutex::new(Vec::new());
static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// The helper's earlier answers, which are kept because each replay makes an episode's calls again.
#[derive(Default)]
struct Cache {
    answer_by_request_hash: HashMap<String, String>,
    num_bytes: usize,
}

/// SQL for the helper to run, with all that it may see.
#[derive(Deserialize, Serialize)]
pub struct Request {
    pub text: String,
    pub arguments: Map<String, Value>,
    pub tables: Vec<SentTable>,
    /// Whether the statements are only to be bound, and not run.
    pub is_dry_run: bool,
    /// How many of the last statement's rows are wanted.
    pub max_rows: usize,
}

/// A copy of a table, for the helper.
#[derive(Default, Deserialize, Serialize)]
pub struct SentTable {
    /// Which of the session's tables it is.
    pub number: usize,
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// Its rows before the episode, for the schema `before`.
    pub before: Option<Vec<Row>>,
    pub is_writable: bool,
    /// Whether it tells what the agent called or said, and is no table of the sandbox.
    pub is_log: bool,
}

/// What a request's SQL selected and changed.
#[derive(Default, Deserialize, Serialize)]
pub struct Outcome {
    /// The rows that the last statement gave, up to the request's `max_rows`.
    pub rows: Vec<Map<String, Value>>,
    /// How many rows it gave in all.
    pub num_rows: usize,
    /// Whether its columns include the first column of some table, even if it gave no row.
    pub has_ids: bool,
    /// The number of each table that was changed, and its rows. Each row has its old position, or a higher one if it is new.
    pub tables: Vec<(usize, Vec<(usize, Row)>)>,
}

/// Runs the request in a helper process, unless its answer is in the cache.
pub fn run(request: &Request) -> Result<Outcome, Failure> {
    let hash = content_hash(request);
    let cached = locked(&CACHE).answer_by_request_hash.get(&hash).cloned();
    let answer = match cached {
        Some(answer) => answer,
        None => ask(request)?,
    };
    let outcome: Result<Outcome, String> =
        serde_json::from_str(&answer).map_err(|cause| Failure::Unavailable(cause.to_string()))?;
    locked(&CACHE).insert(hash, answer);
    // A tool declines by calling `error('…')`, which DuckDB reports with this prefix.
    outcome.map_err(|cause| match cause.strip_prefix("Invalid Input Error: ") {
        Some(reason) => Failure::Refused(reason.to_owned()),
        None => Failure::Raised(cause.clone()),
    })
}

impl Cache {
    /// Keeps an answer. A cache that is full is emptied first.
    fn insert(&mut self, hash: String, answer: String) {
        if self.num_bytes > MAX_CACHE_BYTES {
            *self = Cache::default();
        }
        if !self.answer_by_request_hash.contains_key(&hash) {
            // The hash and the map's entry take about 100 bytes.
            self.num_bytes += answer.len() + 100;
            self.answer_by_request_hash.insert(hash, answer);
        }
    }
}

/// Whether the SQL may change rows.
pub fn is_write(text: &str) -> bool {
    regex!(r"(?i)\b(insert|update|delete|merge)\b").is_match(&code_of(text))
}

/// Whether the SQL selects from a table `replies` that it does not define itself.
pub fn reads_replies(text: &str) -> bool {
    let code = code_of(text);
    regex!(r"(?i)\b(from|join)\s+(\w+(\s+(as\s+)?\w+)?\s*,\s*)*replies\b").is_match(&code)
        && !regex!(r"(?i)\breplies\s+as\s*\(").is_match(&code)
}

/// Refuses SQL that is too long, does anything but select or change rows, or could give another result on replay.
pub fn check_form(text: &str) -> Result<(), String> {
    if text.len() > limits::SQL_BYTES {
        return Err(format!(
            "it has over {} KiB of SQL, which is the limit",
            limits::SQL_BYTES >> 10
        ));
    }
    let nondeterministic = regex!(
        r"(?i)(?:^|[^$\w])((?:now|today|random|uuid\w*|gen_random_uuid|get_current_\w+|transaction_timestamp)\s*\(|current_(?:date|time|timestamp|local\w+)\b|localtime(?:stamp)?\b|using\s+sample|tablesample)"
    );
    if let Some(found) = nondeterministic.captures(&code_of(text)) {
        return Err(format!(
            "`{}` could give another value on replay; `$now` is the sandbox's time",
            found[1].trim_end_matches('(')
        ));
    }
    let is_allowed = |it: &&str| {
        regex!(r"(?i)^[\s(]*(select|from|with|values|insert|update|delete|merge)\b")
            .is_match(&code_of(it))
    };
    match statements(text) {
        all if !all.is_empty() && all.iter().all(is_allowed) => Ok(()),
        _ => Err("it needs a statement, and each must select, insert, update, delete or merge"
            .to_owned()),
    }
}

/// The SQL without its comments, strings and quoted names.
fn code_of(text: &str) -> String {
    regex!(r#"'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)"#).replace_all(text, " ").into_owned()
}

fn statements(text: &str) -> Vec<&str> {
    let parts = regex!(r#"(?:'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)|[^;])+"#).find_iter(text);
    parts.map(|it| it.as_str()).filter(|it| !code_of(it).trim().is_empty()).collect()
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends the request to a helper and returns its answer, as JSON. The waiting is done in a thread of its own, since the
/// caller may be inside any executor.
fn ask(request: &Request) -> Result<String, Failure> {
    let unavailable = |cause: &dyn std::fmt::Display| {
        Failure::Unavailable(format!("the process for the suite's SQL failed: {cause}"))
    };
    let idle_helper = locked(&IDLE_HELPERS).pop();
    let helper = idle_helper
        .map_or_else(|| Helper::start(SQL_HELPER.0), Ok)
        .map_err(|cause| unavailable(&cause))?;
    let asked = std::thread::scope(|scope| {
        scope.spawn(|| futures::executor::block_on(helper.ask::<String>(request))).join()
    });
    match asked.unwrap_or(Err(Ended::Crashed)) {
        Ok((helper, answer)) => {
            let mut idle = locked(&IDLE_HELPERS);
            if idle.len() < MAX_IDLE_HELPERS {
                idle.push(helper);
            }
            Ok(answer)
        }
        Err(Ended::Crashed) => Err(unavailable(&"it ended")),
        Err(limit) => Ok(serde_json::json!({"Err": format!("its SQL {limit}")}).to_string()),
    }
}

/// Answers one request. This is what runs inside the helper process.
fn answer(line: &str) -> String {
    let outcome =
        serde_json::from_str(line).map_err(Error::from).and_then(|request| execute(&request));
    let outcome = outcome.map_err(|cause| {
        shortened(cause.to_string().split("\n\nLINE ").next().unwrap_or_default(), 1000)
    });
    let text = serde_json::to_string(&outcome).ok().filter(|it| it.len() <= MAX_ANSWER_BYTES);
    Value::from(
        text.unwrap_or_else(|| serde_json::json!({"Err": "its result is too large"}).to_string()),
    )
    .to_string()
}

fn execute(request: &Request) -> Result<Outcome> {
    let config = Config::default()
        .threads(1)?
        .with("temp_directory", "")?
        .enable_autoload_extension(false)?
        .enable_external_access(false)?;
    let connection = Connection::open_in_memory_with_flags(config)?;
    connection.execute_batch(sql!("confine"))?;
    for table in &request.tables {
        create_table(&connection, "main", table, &table.rows)?;
        if let Some(rows) = &table.before {
            create_table(&connection, "before", table, rows)?;
        }
    }
    let mut outcome = Outcome::default();
    for text in statements(&request.text) {
        let mut statement = connection.prepare(text)?;
        let mut values = Vec::new();
        for at in 1..=statement.parameter_count() {
            values.push(argument(request, &statement.parameter_name(at)?)?);
        }
        if request.is_dry_run {
            continue;
        }
        drop(statement.query_arrow(params_from_iter(values))?);
        let columns = statement.column_names();
        let mut id_columns =
            request.tables.iter().filter(|it| !it.is_log).filter_map(|it| it.columns.first());
        outcome.has_ids = id_columns.any(|it| columns.contains(it));
        outcome.rows.clear();
        outcome.num_rows = 0;
        for batch in Rows::new(statement) {
            let batch = batch?;
            let num_kept = batch.num_rows().min(request.max_rows - outcome.rows.len());
            outcome.rows.extend(records_of(&batch.slice(0, num_kept))?);
            outcome.num_rows += batch.num_rows();
        }
    }
    if !is_write(&request.text) {
        return Ok(outcome);
    }
    for table in &request.tables {
        let rows = read_table(&connection, table)?;
        if rows.iter().map(|it| &it.1).eq(&table.rows) {
            continue;
        }
        if !table.is_writable {
            return Err(Error::Setting(format!("only its own tools can change `{}`", table.name)));
        }
        outcome.tables.push((table.number, rows));
    }
    Ok(outcome)
}

fn create_table(
    connection: &Connection,
    schema: &str,
    table: &SentTable,
    rows: &[Row],
) -> Result<()> {
    let type_of = |column: &str| match column {
        "position" if table.is_log => " integer",
        "is_write" if table.is_log => " boolean",
        _ => " varchar",
    };
    let columns: Vec<_> = table.columns.iter().map(|it| quoted(it) + type_of(it)).collect();
    let name = quoted(&table.name);
    connection.execute_batch(&format!("create table {schema}.{name} ({})", columns.join(", ")))?;
    let mut appender = connection.appender_to_db(&table.name, schema)?;
    appender.append_rows(rows.iter().map(appender_params_from_iter))?;
    Ok(appender.flush()?)
}

/// The table's rows as the SQL left them, each with its `rowid`.
fn read_table(connection: &Connection, table: &SentTable) -> Result<Vec<(usize, Row)>> {
    let name = quoted(&table.name);
    let mut statement =
        connection.prepare(&format!("select rowid, * from main.{name} order by rowid"))?;
    let read = |row: &duckdb::Row<'_>| -> duckdb::Result<(usize, Row)> {
        let cells = (1..=table.columns.len()).map(|at| row.get(at));
        Ok((row.get(0)?, cells.collect::<Result<Row, _>>()?))
    };
    let rows: Vec<(usize, Row)> = statement.query_map([], read)?.collect::<Result<_, _>>()?;
    Ok(rows)
}

/// The value of the parameter `$name`.
fn argument(request: &Request, name: &str) -> Result<SqlValue> {
    let Some(value) = request.arguments.get(&name.to_lowercase()) else {
        return Err(Error::Setting(format!("`${name}` is not declared by a `-- @param` line")));
    };
    Ok(match value {
        Value::Bool(truth) => SqlValue::Boolean(*truth),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => SqlValue::BigInt(integer),
            None => SqlValue::Double(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => SqlValue::Text(text.clone()),
        _ => SqlValue::Null,
    })
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
