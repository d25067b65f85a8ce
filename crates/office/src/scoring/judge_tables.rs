//! The DuckDB in memory in which a rule set judges one batch of replays at a time.

use std::collections::HashMap;

use duckdb::Row;
use workbench_core::database::batches::Batch;
use workbench_core::database::{Database, HeldRows};
use workbench_core::error::{Error, Result};

use super::record::judged_tables;
use super::views;

/// The `scoring` views over tables that are empty between batches. They serve for any suite and any rule set.
pub(super) struct JudgeTables {
    pub database: Database,
    held: HeldRows,
}

impl JudgeTables {
    pub fn new() -> Result<Self> {
        let database = Database::in_memory()?;
        let held = HeldRows::register(&database, judged_tables()?)?;
        for script in [sql!("scoring/judge_tables"), views::RULE_MACROS, views::SCORING] {
            database.run_script(script)?;
        }
        Ok(JudgeTables { database, held })
    }

    /// Plans a query once for all batches, and fails if it cannot be run. No view may be made afterwards, or DuckDB
    /// would plan it again for each batch.
    pub fn plan(&self, query: &str) -> Result<()> {
        self.database.prepared(query, |_| Ok(())).map(drop)
    }

    /// Runs `work` while the tables hold these rows.
    pub fn holding<T>(&self, rows: Vec<Batch>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.held.holding(rows, work)
    }

    /// The rows of a planned query, by their first column, which is `episode_id`.
    pub fn answers<T>(
        &self,
        query: &str,
        read: impl Fn(&Row<'_>) -> duckdb::Result<T>,
    ) -> Result<HashMap<i64, T>> {
        let rows = self.database.prepared(query, |row| Ok((row.get::<_, i64>(0)?, read(row)?)))?;
        let num_rows = rows.len();
        let answers: HashMap<_, _> = rows.into_iter().collect();
        if answers.len() < num_rows {
            return Err(not_one_row_each());
        }
        Ok(answers)
    }
}

pub(super) fn not_one_row_each() -> Error {
    Error::Setting("the rule set does not give one row for each episode".to_owned())
}

/// The statement with a select as a string literal in the place of `$1`. One with a parameter would be planned anew for
/// each use.
pub(super) fn with_select(statement: &str, select: &str) -> String {
    statement.replace("$1", &format!("'{}'", select.replace('\'', "''")))
}
