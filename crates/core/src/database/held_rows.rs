//! Lets queries read batches where they lie in memory. For a few rows, appending them to tables would take longer than
//! the query does.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::RecordBatch;
use duckdb::core::{DataChunkHandle, LogicalTypeHandle, LogicalTypeId};
use duckdb::vtab::{
    BindInfo, InitInfo, TableFunctionInfo, VTab, record_batch_to_duckdb_data_chunk,
    to_duckdb_logical_type,
};

use super::Database;
use super::batches::Batch;
use crate::error::Result;

/// What the table function `held_rows(table)` of one database gives.
#[derive(Clone)]
pub struct HeldRows {
    /// An empty batch for each table, which tells its columns' types.
    shapes: Vec<Batch>,
    rows: Arc<Mutex<Vec<Batch>>>,
}

/// One use of the function in a query's plan.
pub struct Scan {
    table: String,
    rows: Arc<Mutex<Vec<Batch>>>,
}

impl HeldRows {
    /// Gives the database that function, for the tables of these empty batches.
    pub fn register(database: &Database, shapes: Vec<Batch>) -> Result<Self> {
        let held = HeldRows { shapes, rows: Arc::default() };
        database
            .connection
            .register_table_function_with_extra_info::<Self, _>("held_rows", &held)?;
        Ok(held)
    }

    /// Runs `work` while the function gives these rows.
    pub fn holding<T>(&self, rows: Vec<Batch>, work: impl FnOnce() -> T) -> T {
        *locked(&self.rows) = rows;
        let outcome = work();
        locked(&self.rows).clear();
        outcome
    }
}

impl VTab for HeldRows {
    type BindData = Scan;
    /// The batches that are still to be given, with only the columns that the query reads.
    type InitData = Mutex<VecDeque<RecordBatch>>;

    fn parameters() -> Option<Vec<LogicalTypeHandle>> {
        Some(vec![LogicalTypeId::Varchar.into()])
    }

    fn supports_pushdown() -> bool {
        true
    }

    fn bind(bind: &BindInfo) -> Result<Scan, Box<dyn Error>> {
        // SAFETY: `register` stored a `HeldRows` with the function, which outlives this call.
        let held = unsafe { &*bind.get_extra_info::<HeldRows>() };
        let table = bind.get_parameter(0).to_string();
        let shape = held.shapes.iter().find(|it| it.table == table).ok_or("no such table")?;
        for (at, column) in shape.rows.columns().iter().enumerate() {
            let kind = to_duckdb_logical_type(column.data_type())?;
            bind.add_result_column(&format!("column{at}"), kind);
        }
        Ok(Scan { table, rows: Arc::clone(&held.rows) })
    }

    fn init(init: &InitInfo) -> Result<Self::InitData, Box<dyn Error>> {
        // SAFETY: this is what `bind` returned, which DuckDB keeps as long as the plan.
        let scan = unsafe { &*init.get_bind_data::<Scan>() };
        let columns: Vec<_> = init.get_column_indices().into_iter().map(|it| it as usize).collect();
        let mut unread = VecDeque::new();
        for batch in locked(&scan.rows).iter().filter(|it| it.table == scan.table) {
            unread.push_back(batch.rows.project(&columns)?);
        }
        Ok(Mutex::new(unread))
    }

    fn func(
        call: &TableFunctionInfo<Self>,
        output: &mut DataChunkHandle,
    ) -> Result<(), Box<dyn Error>> {
        match locked(call.get_init_data()).pop_front() {
            Some(batch) => record_batch_to_duckdb_data_chunk(&batch, output)?,
            None => output.set_len(0),
        }
        Ok(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
