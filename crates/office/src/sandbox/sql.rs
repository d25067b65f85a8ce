//! Runs a suite's own SQL, which is not trusted: in a helper process, on copies of the tables, with no files or network.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use duckdb::types::Value as SqlValue;
use duckdb::{Config, Connection, appender_params_from_iter, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};
use workbench_core::helper::{Ended, Helper, Job};
use workbench_core::{content_hash, limits, shortened};

use super::{Failure, Row};

pub const SQL_HELPER: Job = ("suite-sql", || Box::new(answer));

const MAX_ANSWER_BYTES: usize = 32 << 20;
const MAX_REMEMBERED_BYTES: usize = 64 << 20;
const MAX_IDLE: usize = 4;

static IDLE: Mutex<Vec<Helper>> = Mutex::new(Vec::new());
/// A call is made again by each replay. The answers are by their request's hash, and the number is their size.
static REMEMBERED: LazyLock<Mutex<(HashMap<String, String>, usize)>> =
    LazyLock::new(Mutex::default);

#[derive(Deserialize, Serialize)]
pub struct Request {
    pub text: String,
    pub arguments: Map<String, Value>,
    pub tables: Vec<SentTable>,
    /// Whether the statements are only to be bound.
    pub is_trial: bool,
    /// How many of the last statement's rows are wanted.
    pub max_rows: usize,
}

#[derive(Deserialize, Serialize)]
pub struct SentTable {
    pub place: usize,
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// As it was before the episode, for the schema `before`.
    pub before: Option<Vec<Row>>,
    pub is_writable: bool,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Outcome {
    /// Of the last statement.
    pub rows: Vec<Map<String, Value>>,
    /// How many it had, which is more than `rows` has if it was cut.
    pub num_rows: usize,
    /// Whether they have the first column of some table, even if there are none.
    pub has_ids: bool,
    /// The place of each table that was changed, and its rows. Each has its old position, or a higher one if it is new.
    pub tables: Vec<(usize, Vec<(usize, Row)>)>,
}

pub fn run(request: &Request) -> Result<Outcome, Failure> {
    let hash = content_hash(request);
    let known = locked(&REMEMBERED).0.get(&hash).cloned();
    let answer = known.map_or_else(|| ask(request), Ok)?;
    let outcome: Result<Outcome, String> =
        serde_json::from_str(&answer).map_err(|cause| Failure::Unavailable(cause.to_string()))?;
    let (answers, size) = &mut *locked(&REMEMBERED);
    if *size > MAX_REMEMBERED_BYTES {
        (*answers, *size) = Default::default();
    }
    answers.entry(hash).or_insert_with(|| {
        *size += answer.len() + 100;
        answer
    });
    // That is how DuckDB reports `error('…')`, by which a tool declines.
    outcome.map_err(|cause| {
        cause
            .strip_prefix("Invalid Input Error: ")
            .map_or(Failure::Raised(cause.clone()), |it| Failure::Refused(it.to_owned()))
    })
}

pub fn is_write(text: &str) -> bool {
    regex!(r"(?i)\b(insert|update|delete|merge)\b").is_match(&bare(text))
}

/// Refuses what is too long, is no query or change of rows, or could go otherwise on replay.
pub fn check_form(text: &str) -> Result<(), String> {
    if text.len() > limits::SQL_BYTES {
        return Err(format!(
            "it has over {} KiB of SQL, which is the limit",
            limits::SQL_BYTES >> 10
        ));
    }
    let unsteady = regex!(
        r"(?i)(?:^|[^$\w])((?:now|today|random|uuid\w*|gen_random_uuid|get_current_\w+|transaction_timestamp)\s*\(|current_(?:date|time|timestamp|local\w+)\b|localtime(?:stamp)?\b|using\s+sample|tablesample)"
    );
    if let Some(found) = unsteady.captures(&bare(text)) {
        return Err(format!(
            "`{}` could give another value on replay; `$now` is the sandbox's time",
            found[1].trim_end_matches('(')
        ));
    }
    let is_allowed = |it: &&str| {
        regex!(r"(?i)^[\s(]*(select|from|with|values|insert|update|delete|merge)\b")
            .is_match(&bare(it))
    };
    match statements(text) {
        all if !all.is_empty() && all.iter().all(is_allowed) => Ok(()),
        _ => Err("it needs a statement, and each must select, insert, update, delete or merge"
            .to_owned()),
    }
}

/// Without its comments, strings and quoted names.
fn bare(text: &str) -> String {
    regex!(r#"'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)"#).replace_all(text, " ").into_owned()
}

fn statements(text: &str) -> Vec<&str> {
    let parts = regex!(r#"(?:'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)|[^;])+"#).find_iter(text);
    parts.map(|it| it.as_str()).filter(|it| !bare(it).trim().is_empty()).collect()
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In a thread of its own, since the caller may be inside any executor.
fn ask(request: &Request) -> Result<String, Failure> {
    let unavailable = |cause: &dyn std::fmt::Display| {
        Failure::Unavailable(format!("the process for the suite's SQL failed: {cause}"))
    };
    let used = locked(&IDLE).pop();
    let helper = used
        .map_or_else(|| Helper::start(SQL_HELPER.0), Ok)
        .map_err(|cause| unavailable(&cause))?;
    let asked = std::thread::scope(|scope| {
        scope.spawn(|| futures::executor::block_on(helper.ask::<String>(request))).join()
    });
    match asked.unwrap_or(Err(Ended::Crashed)) {
        Ok((helper, answer)) => {
            let mut idle = locked(&IDLE);
            let has_room = idle.len() < MAX_IDLE;
            idle.extend(has_room.then_some(helper));
            Ok(answer)
        }
        Err(Ended::Crashed) => Err(unavailable(&"it ended")),
        Err(limit) => Ok(serde_json::json!({"Err": format!("its SQL {limit}")}).to_string()),
    }
}

/// The inside of the helper process.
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
    let (connection, quoted) = (Connection::open_in_memory_with_flags(config)?, |name: &String| {
        format!("\"{}\"", name.replace('"', "\"\""))
    });
    connection.execute_batch(sql!("confine"))?;
    for table in &request.tables {
        let columns: Vec<_> = table.columns.iter().map(|it| quoted(it) + " varchar").collect();
        for (schema, rows) in [("main", &table.rows)]
            .into_iter()
            .chain(table.before.iter().map(|rows| ("before", rows)))
        {
            connection.execute_batch(&format!(
                "create table {schema}.{} ({})",
                quoted(&table.name),
                columns.join(", ")
            ))?;
            let mut appender = connection.appender_to_db(&table.name, schema)?;
            appender
                .append_rows(rows.iter().map(appender_params_from_iter))
                .and_then(|()| appender.flush())?;
        }
    }
    let mut outcome = Outcome::default();
    for text in statements(&request.text) {
        let mut statement = connection.prepare(text)?;
        let value = |at| {
            let name = statement.parameter_name(at)?;
            Ok(
                match request.arguments.get(&name.to_lowercase()).ok_or_else(|| {
                    Error::Setting(format!("`${name}` is not declared by a `-- @param` line"))
                })? {
                    Value::Bool(truth) => SqlValue::Boolean(*truth),
                    Value::Number(number) => number.as_i64().map_or(
                        SqlValue::Double(number.as_f64().unwrap_or_default()),
                        SqlValue::BigInt,
                    ),
                    Value::String(text) => SqlValue::Text(text.clone()),
                    _ => SqlValue::Null,
                },
            )
        };
        let values = (1..=statement.parameter_count()).map(value).collect::<Result<Vec<_>>>()?;
        if !request.is_trial {
            drop(statement.query_arrow(params_from_iter(values))?);
            let columns = statement.column_names();
            outcome.has_ids = request
                .tables
                .iter()
                .filter_map(|it| it.columns.first())
                .any(|it| columns.contains(it));
            (outcome.rows, outcome.num_rows) = (Vec::new(), 0);
            for batch in Rows::new(statement) {
                let batch = batch?;
                let num_kept = batch.num_rows().min(request.max_rows - outcome.rows.len());
                outcome
                    .rows
                    .extend(workbench_core::database::records_of(&batch.slice(0, num_kept))?);
                outcome.num_rows += batch.num_rows();
            }
        }
    }
    for table in request.tables.iter().filter(|_| is_write(&request.text)) {
        let mut statement = connection.prepare(&format!(
            "select rowid, * from main.{} order by rowid",
            quoted(&table.name)
        ))?;
        let read = |row: &duckdb::Row<'_>| {
            Ok((
                row.get(0)?,
                (1..=table.columns.len()).map(|at| row.get(at)).collect::<Result<Row, _>>()?,
            ))
        };
        let rows: Vec<(usize, Row)> = statement.query_map([], read)?.collect::<Result<_, _>>()?;
        match rows.iter().map(|it| &it.1).eq(&table.rows) {
            true => {}
            false if table.is_writable => outcome.tables.push((table.place, rows)),
            false => {
                return Err(Error::Setting(format!(
                    "only its own tools can change `{}`",
                    table.name
                )));
            }
        }
    }
    Ok(outcome)
}
