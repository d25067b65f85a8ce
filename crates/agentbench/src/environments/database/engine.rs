//! The inside of the helper process, which holds one episode's database.

use serde::{Deserialize, Serialize};
use workbench_core::helper::Job;
use workbench_core::python::Literal;
use workbench_core::shortened;
use workbench_mysql::{Cell, Database, Failure, Value};

pub const HELPER: Job = ("mysql", || Box::new(server()));

/// The most rows that a call returns. It is far more than fit in an observation, or than any task's table has.
const MAX_ROWS: usize = 10_000;
const MAX_RESULT_BYTES: usize = 8 << 20;

pub type Row = Vec<Literal>;

/// A task's table, all of whose columns are text.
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

/// What the helper sends back for a [`Request`].
#[derive(Deserialize, Serialize)]
pub struct Response {
    pub rows: Result<Vec<Vec<Cell>>, String>,
    /// What in the call we cannot run as MySQL does.
    pub unlike_mysql: Option<String>,
}

fn server() -> impl FnMut(&str) -> String {
    let mut database = Database::default();
    move |line| {
        let outcome = match serde_json::from_str(line) {
            Ok(Request::Open(Table { name, columns, rows })) => {
                database = Database::default();
                database.load(&name, &columns, &rows).map(|()| Vec::new())
            }
            Ok(Request::Execute(sql)) => database.call(&sql),
            Err(cause) => Err(Failure::Refused(cause.to_string())),
        };
        let mut unlike_mysql = database.unlike_mysql.take();
        let mut size = 0;
        let fits = |row: &&Vec<Value>| {
            let fits = size <= MAX_RESULT_BYTES;
            size += row.iter().map(|it| it.text().len()).sum::<usize>();
            fits
        };
        let rows = match outcome {
            Ok(rows) => Ok(rows
                .iter()
                .take(MAX_ROWS)
                .take_while(fits)
                .map(|row| row.iter().map(Cell::from).collect())
                .collect()),
            Err(Failure::Refused(cause)) => Err(shortened(&cause, 1000)),
            Err(Failure::Unsupported(what)) => {
                Err(format!("{} is not supported here", unlike_mysql.insert(what)))
            }
        };
        serde_json::to_string(&Response { rows, unlike_mysql }).unwrap_or_default()
    }
}
