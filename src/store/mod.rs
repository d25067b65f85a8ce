//! The DuckDB file: opening and locking it, and migrating it.

mod engine;
mod file;
mod migrations;
mod writing;

use std::ops::Deref;
use std::path::{Path, PathBuf};

pub use engine::{engine_hash, install_engine};
use serde::Deserialize;
use serde_json::{Map, Value};
use workbench_core::database::{Database, Rows};
use workbench_core::error::{Error, Result};
pub use writing::WritersLock;

/// A [`Database`] to which the file is attached for reading or, briefly, for writing.
pub struct Store {
    database: Database,
    path: PathBuf,
    /// The file that is attached: the store's own, or a copy that is to replace it.
    attached: Option<PathBuf>,
}

/// What a store records of itself: which program set it up, and how far its ids and its scoring have come.
#[derive(Debug, Deserialize)]
pub struct State {
    pub engine_hash: String,
    pub next_id: i64,
    /// Every rule set has judged the episodes with ids below this.
    pub scored_below: Option<i64>,
}

impl Store {
    /// Starts DuckDB. The file is not touched until [`Store::open`] or [`Store::write`].
    pub fn new(path: &Path) -> Result<Store> {
        Ok(Store { database: Database::new()?, path: path.to_owned(), attached: None })
    }

    /// The same store for another thread to read, while this one stays attached.
    pub fn another_reader(&self) -> Result<Store> {
        Ok(Store { database: self.another_connection()?, path: self.path.clone(), attached: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The full path of the folder that holds the file, if that folder is there.
    pub fn home(&self) -> Option<PathBuf> {
        std::path::absolute(&self.path).ok()?.parent()?.canonicalize().ok()
    }

    pub fn state(&self) -> Result<State> {
        self.record(sql!("store/state", "state"), &[])?
            .ok_or_else(|| self.unavailable("it has lost its state"))
    }

    /// Runs a user's SQL and streams the result of its last statement.
    pub fn stream(&mut self, sql: &str) -> Result<Rows<'_>> {
        self.stream_with(sql, &Map::new())
    }

    /// The same with values for its placeholders.
    pub fn stream_with(&mut self, sql: &str, values: &Map<String, Value>) -> Result<Rows<'_>> {
        self.database.stream_with(sql, values).map_err(|error| match error {
            Error::Sql { message } if message.ends_with("Unknown error code") => {
                Error::Sql { message: "there is no statement to run".to_owned() }
            }
            other => other,
        })
    }
}

impl Deref for Store {
    type Target = Database;

    fn deref(&self) -> &Database {
        &self.database
    }
}
