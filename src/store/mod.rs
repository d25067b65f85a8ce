//! The DuckDB file: opening and locking it, migrating it, and moving rows in and out.
//!
//! It runs the SQL that it is given and does not know what a verdict is.

mod file;
mod migrations;
mod rows;
pub mod suites;

use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use duckdb::{Config, Connection, ToSql};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use file::Access;
pub use rows::{Rows, json_writer};

use crate::error::{Error, Result};

pub type Parameters<'a> = &'a [&'a dyn ToSql];

/// An in-memory DuckDB, to which the file is attached for reading or, briefly, for writing.
pub struct Store {
    connection: Connection,
    path: PathBuf,
    is_attached: bool,
}

/// How far the store has come.
#[derive(Debug, Deserialize)]
pub struct State {
    pub engine_hash: String,
    pub next_id: i64,
    pub replayed_below: i64,
    /// By the rule set that is furthest behind.
    pub scored_below: Option<i64>,
}

/// Turns rows into Arrow batches for one internal table. It can be shared between threads.
pub struct Encoder {
    table: &'static str,
    schema: SchemaRef,
}

/// Rows that are ready to be appended.
pub struct Batch {
    table: &'static str,
    rows: Option<RecordBatch>,
}

impl Store {
    /// Starts DuckDB. The file is not touched until [`Store::attach`].
    pub fn new(path: &Path) -> Result<Store> {
        // By default DuckDB would spill into the current folder, which may be a workspace.
        let spill = std::env::temp_dir().join(format!("workbench-spill-{}", std::process::id()));
        let config = Config::default()
            .with("autoinstall_known_extensions", "false")?
            .with("temp_directory", spill.to_string_lossy())?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        Ok(Store { connection, path: path.to_owned(), is_attached: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn state(&self) -> Result<State> {
        self.record(sql!("store/state"), &[])?.ok_or_else(|| self.unavailable("it has lost its state"))
    }

    /// Reserves `count` consecutive ids, and returns the first.
    pub fn take_ids(&self, count: usize) -> Result<i64> {
        let first = self.values(sql!("store/take_ids"), &[&count])?.pop();
        first.ok_or_else(|| self.unavailable("it has lost its state"))
    }

    /// Runs a user's SQL and streams the result of its last statement.
    pub fn stream(&mut self, sql: &str) -> Result<Rows<'_>> {
        let start = || -> Result<_> {
            let mut statement = self.connection.prepare(sql)?;
            drop(statement.stream_arrow([])?);
            Ok(Rows::new(statement))
        };
        start().map_err(|error| match error {
            Error::Sql { message, .. } if message.contains("Table with name") => {
                Error::Sql { message, tables: self.public_tables().unwrap_or_default() }
            }
            other => other,
        })
    }

    /// Runs a query to its end, so that others can run while its rows are read.
    pub fn select(&self, sql: &str, parameters: Parameters<'_>) -> Result<Rows<'_>> {
        let mut statement = self.connection.prepare(sql)?;
        drop(statement.query_arrow(parameters)?);
        Ok(Rows::new(statement))
    }

    pub fn records<T: DeserializeOwned>(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<T>> {
        self.select(sql, parameters)?.records()
    }

    pub fn record<T: DeserializeOwned>(&self, sql: &str, parameters: Parameters<'_>) -> Result<Option<T>> {
        Ok(self.records(sql, parameters)?.into_iter().next())
    }

    /// The first column of each row.
    pub fn values<T: duckdb::types::FromSql>(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare(sql)?;
        Ok(statement.query_map(parameters, |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The views and tables that a user can query, their own included.
    pub fn public_tables(&self) -> Result<Vec<String>> {
        self.values(sql!("store/public_tables"), &[])
    }

    pub fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<()> {
        Ok(self.connection.execute(sql, parameters).map(drop)?)
    }

    /// Runs several statements that take no parameters.
    pub fn run_script(&self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    /// Keeps all of what `work` does, or none of it.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.connection.unchecked_transaction()?;
        let outcome = work()?;
        transaction.commit()?;
        Ok(outcome)
    }

    pub fn encoder(&self, table: &'static str) -> Result<Encoder> {
        let schema = self.select(sql!("store/no_rows"), &[&format!("internal.{table}")])?.schema();
        Ok(Encoder { table, schema })
    }

    /// Appends rows to an internal table, matching their fields to its columns by name.
    pub fn append<T: Serialize>(&self, table: &'static str, rows: &[T]) -> Result<()> {
        if rows.is_empty() { Ok(()) } else { self.append_batch(self.encoder(table)?.encode(rows)?) }
    }

    pub fn append_batch(&self, batch: Batch) -> Result<()> {
        let Some(rows) = batch.rows else { return Ok(()) };
        let mut appender = self.connection.appender_to_catalog_and_db(batch.table, file::CATALOG, "internal")?;
        appender.append_record_batch(rows)?;
        Ok(appender.flush()?)
    }
}

impl Encoder {
    pub fn encode<T: Serialize>(&self, rows: &[T]) -> Result<Batch> {
        let mut decoder = arrow::json::ReaderBuilder::new(self.schema.clone()).build_decoder()?;
        decoder.serialize(rows)?;
        Ok(Batch { table: self.table, rows: decoder.flush()? })
    }
}
