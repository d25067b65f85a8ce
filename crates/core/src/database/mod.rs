//! A connection to DuckDB, and the ways in which rows move in and out of it.
//!
//! It runs the SQL that it is given, and does not know what the tables mean.

pub mod batches;
mod data_file;
#[cfg(feature = "polars")]
mod data_frame;
mod error;
mod exactness;
mod held_rows;
mod json;
mod parameters;
mod rows;

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::json::ReaderBuilder;
use batches::Batch;
pub use data_file::DataFile;
use duckdb::{Config, Connection, ToSql};
pub use held_rows::HeldRows;
use indexmap::IndexMap;
pub use json::{json_options, json_writer};
use rayon::prelude::*;
pub use rows::{CollectedRows, Rows, records_of};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;

/// The name under which a store is attached.
pub const CATALOG: &str = "workbench";

/// How many rows are appended at a time. It is DuckDB's own vector size.
const ROWS_PER_BATCH: usize = 2048;

/// DuckDB's optimizers that we turn off, since on our queries they take longer than they save.
const SLOW_OPTIMIZERS: &str = "common_subplan,compressed_materialization";

pub type Parameters<'a> = &'a [&'a dyn ToSql];

/// An in-memory DuckDB, to which a store can be attached as [`CATALOG`].
pub struct Database {
    connection: Connection,
    /// The columns of the tables that have been appended to.
    schemas: RefCell<HashMap<String, SchemaRef>>,
}

impl Database {
    /// Starts DuckDB, with nothing attached.
    pub fn new() -> Result<Database> {
        // By default DuckDB would spill into the current folder, which may be a workspace.
        let spill = std::env::temp_dir().join(format!("workbench-spill-{}", std::process::id()));
        let config = Config::default()
            .with("autoinstall_known_extensions", "false")?
            .with("disabled_optimizers", SLOW_OPTIMIZERS)?
            // So that `RAYON_NUM_THREADS` limits the store's queries too.
            .with("threads", rayon::current_num_threads().to_string())?
            .with("temp_directory", spill.to_string_lossy())?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        Ok(Database { connection, schemas: RefCell::default() })
    }

    /// Starts DuckDB with an empty catalogue in memory, in the place of a store.
    pub fn in_memory() -> Result<Database> {
        let database = Database::new()?;
        database.run_script(&format!("attach ':memory:' as {CATALOG}; use {CATALOG}"))?;
        Ok(database)
    }

    /// A second connection to the attached store, for another thread.
    pub fn another_connection(&self) -> Result<Database> {
        let database =
            Database { connection: self.connection.try_clone()?, schemas: RefCell::default() };
        database.run_script(&format!("use {CATALOG}"))?;
        Ok(database)
    }

    /// Forgets which columns the tables have. Call this when another store is attached, or its tables change.
    pub fn forget_table_columns(&self) {
        self.schemas.borrow_mut().clear();
    }

    /// Reserves `count` consecutive ids from the store's one counter, and returns the first.
    pub fn take_ids(&self, count: usize) -> Result<i64> {
        let first = self.values(sql!("database", "next_id"), &[])?.pop().unwrap_or_default();
        self.execute(sql!("database", "take_ids"), &[&count])?;
        Ok(first)
    }

    /// Runs any SQL, and streams the result of its last statement. No other query may run until the rows are dropped.
    pub fn stream(&self, sql: &str) -> Result<Rows<'_>> {
        let mut statement = self.connection.prepare(sql)?;
        drop(statement.stream_arrow([])?);
        Rows::of_any_types(statement)
    }

    /// A handle by which another thread can stop the query that is running.
    pub fn interrupt_handle(&self) -> std::sync::Arc<duckdb::InterruptHandle> {
        self.connection.interrupt_handle()
    }

    /// Runs a query to its end, so that others can run while its rows are read.
    pub fn select(&self, sql: &str, parameters: Parameters<'_>) -> Result<Rows<'_>> {
        let mut statement = self.connection.prepare(sql)?;
        drop(statement.query_arrow(parameters)?);
        Ok(Rows::new(statement))
    }

    /// Each row of a query as a value whose fields are named after the columns.
    pub fn records<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
    ) -> Result<Vec<T>> {
        self.select(sql, parameters)?.records()
    }

    /// The first of [`Database::records`], if there is one.
    pub fn record<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
    ) -> Result<Option<T>> {
        Ok(self.records(sql, parameters)?.into_iter().next())
    }

    /// The first column of each row.
    pub fn values<T: duckdb::types::FromSql>(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare(sql)?;
        Ok(statement.query_map(parameters, |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Like [`Database::records`], for a query that is run again and again, and so is planned only once.
    pub fn prepared<T>(
        &self,
        sql: &str,
        read: impl FnMut(&duckdb::Row<'_>) -> duckdb::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map([], read)?.collect::<Result<_, _>>()?)
    }

    /// Runs `work` in a transaction that is always rolled back.
    pub fn rolled_back<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _rolled_back = self.connection.unchecked_transaction()?;
        work()
    }

    /// Parses and binds one statement, without running it.
    pub fn check(&self, sql: &str) -> Result<()> {
        Ok(self.connection.prepare(sql).map(drop)?)
    }

    pub fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<()> {
        Ok(self.connection.execute(sql, parameters).map(drop)?)
    }

    /// Runs several statements that take no parameters.
    pub fn run_script(&self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    /// Runs `work` in a transaction, which is committed only if it succeeds.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.connection.unchecked_transaction()?;
        let outcome = work()?;
        transaction.commit()?;
        Ok(outcome)
    }

    /// Appends rows to an internal table as Arrow batches, matching fields to columns by name.
    pub fn append<T: Serialize + Sync>(&self, table: &str, rows: &[T]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let schema = match self.schemas.borrow_mut().entry(table.to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => slot
                .insert(
                    self.select(sql!("database", "no_rows"), &[&format!("internal.{table}")])?
                        .schema(),
                )
                .clone(),
        };
        let encode = |rows: &[T]| {
            let mut decoder = ReaderBuilder::new(schema.clone()).build_decoder()?;
            decoder.serialize(rows)?;
            Ok(decoder.flush()?)
        };
        let batches: Vec<_> = rows.par_chunks(ROWS_PER_BATCH).map(encode).collect::<Result<_>>()?;
        self.append_to(table, batches.into_iter().flatten())
    }

    /// Appends batches to their internal tables. Each table gets its own in the order given.
    pub fn append_batches(&self, batches: Vec<Batch>) -> Result<()> {
        let mut tables = IndexMap::<_, Vec<_>>::new();
        for batch in batches {
            tables.entry(batch.table).or_default().push(batch.rows);
        }
        for (table, batches) in tables {
            self.append_to(table, batches)?;
        }
        self.trim_cache()
    }

    /// Has DuckDB drop most of the blocks that it has read or written, which it would keep until the machine's memory is
    /// full. A lasting limit would make a query fail that needs more.
    fn trim_cache(&self) -> Result<()> {
        // This fails if more is in use, and on a connection of its own that does not end our transaction.
        let connection = self.connection.try_clone()?;
        drop(connection.execute_batch(sql!("database", "lower_memory_limit")));
        Ok(connection.execute_batch(sql!("database", "reset_memory_limit"))?)
    }

    fn append_to(&self, table: &str, batches: impl IntoIterator<Item = RecordBatch>) -> Result<()> {
        let mut appender =
            self.connection.appender_to_catalog_and_db(table, CATALOG, "internal")?;
        batches.into_iter().try_for_each(|batch| appender.append_record_batch(batch))?;
        Ok(appender.flush()?)
    }
}
