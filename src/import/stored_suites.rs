//! Puts a suite into the store, and reads it back.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use workbench_core::error::Result;
use workbench_office::files::suite::{Caps, Suite, Task};
use workbench_office::sandbox::{Row, Sandbox, Table};

use crate::store::Store;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct StoredSuite {
    pub suite_id: i64,
    pub suite: String,
    /// What it is called unless a namesake came first.
    pub wanted_name: String,
    pub suite_hash: String,
    pub requests_hash: String,
    pub upstream_version: Option<String>,
    pub clock: DateTime,
    pub mail_domain: Option<String>,
    /// Whether a source still has it. If not, it stays only for the sake of its runs.
    pub is_held: bool,
    /// The rule set that its manifest names.
    pub rules: Option<String>,
    #[serde(flatten)]
    pub caps: Caps,
}

#[derive(Serialize)]
struct SuiteRow {
    own: Option<String>,
    #[serde(flatten)]
    suite: StoredSuite,
}

#[derive(Deserialize, Serialize)]
struct SandboxRow {
    suite_id: i64,
    table_name: String,
    position: usize,
    cells: Row,
}

#[derive(Serialize)]
struct TaskRow<'a> {
    key_id: i64,
    suite_id: i64,
    key_error: &'a Option<String>,
    origin: &'a Option<String>,
    #[serde(flatten)]
    task: &'a Task,
}

impl StoredSuite {
    /// How a suite is described before it has an id.
    pub fn of(name: &str, suite: &Suite) -> Self {
        StoredSuite {
            suite_id: 0,
            suite: name.to_owned(),
            wanted_name: name.to_owned(),
            suite_hash: suite.hash(),
            requests_hash: suite.requests_hash(),
            upstream_version: None,
            clock: suite.sandbox.clock(),
            mail_domain: suite.sandbox.mail_domain().map(str::to_owned),
            is_held: true,
            rules: suite.rules.clone(),
            caps: suite.caps,
        }
    }
}

impl Store {
    pub fn suites(&self) -> Result<Vec<StoredSuite>> {
        self.records(sql!("store/suites", "suites"), &[])
    }

    /// The id of the suite, which is added unless it is there. A new one has its long name.
    pub fn add_suite(&self, wanted_name: &str, suite: &Suite) -> Result<i64> {
        let stored = StoredSuite::of(wanted_name, suite);
        let is_same =
            |it: &StoredSuite| it.suite_hash == stored.suite_hash && it.wanted_name == wanted_name;
        if let Some(known) = self.suites()?.into_iter().find(is_same) {
            return Ok(known.suite_id);
        }
        let suite_id = self.take_ids(1 + suite.tasks.len())?;
        let long_name = format!("{wanted_name}-{:.8}", stored.suite_hash);
        let stored = StoredSuite { suite_id, suite: long_name, ..stored };
        let own = Some(&suite.sandbox.own)
            .filter(|it| !it.tools.is_empty())
            .map(serde_json::to_string)
            .transpose()?;
        self.append("suites", &[SuiteRow { own, suite: stored }])?;

        let rows = Table::ALL.into_iter().flat_map(|table| {
            suite.sandbox.rows(table).iter().enumerate().map(move |(position, cells)| SandboxRow {
                suite_id,
                table_name: table.name().to_owned(),
                position,
                cells: cells.clone(),
            })
        });
        self.append("sandbox_rows", &rows.collect::<Vec<_>>())?;

        let tasks = (suite.tasks.iter().zip(suite_id + 1..)).map(|(task, key_id)| TaskRow {
            key_id,
            suite_id,
            key_error: &task.key_error,
            origin: &task.origin,
            task,
        });
        self.append("tasks", &tasks.collect::<Vec<_>>())?;
        Ok(suite_id)
    }

    pub fn suite(&self, suite: &StoredSuite) -> Result<Suite> {
        Ok(Suite {
            sandbox: self.sandbox(suite)?,
            caps: suite.caps,
            rules: suite.rules.clone(),
            tasks: self.records(sql!("store/suites", "tasks"), &[&suite.suite_id])?,
        })
    }

    pub fn sandbox(&self, suite: &StoredSuite) -> Result<Sandbox> {
        let mut sandbox = Sandbox::new(suite.clock);
        for row in
            self.records::<SandboxRow>(sql!("store/suites", "sandbox_rows"), &[&suite.suite_id])?
        {
            if let Some(table) = Table::ALL.into_iter().find(|it| it.name() == row.table_name) {
                sandbox.push(table, row.cells);
            }
        }
        if let Some(own) =
            self.values::<String>(sql!("store/suites", "own"), &[&suite.suite_id])?.pop()
        {
            sandbox.own = serde_json::from_str(&own)?;
        }
        Ok(sandbox)
    }
}
