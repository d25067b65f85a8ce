//! Puts a suite into the store, and reads it back.

use jiff::civil::DateTime;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use workbench_core::database::Database;
use workbench_core::error::{Error, Result};

use crate::companies;
use crate::files::suite::{Caps, Suite, Task};
use crate::sandbox::{Own, Row, Sandbox, Table};

/// What the store knows of a suite, without its sandbox and its tasks.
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
    pub has_source: bool,
    /// Whether each of its domains is a company with a sandbox of its own.
    pub is_training_set: bool,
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
    task_key: i64,
    suite_id: i64,
    request: &'a str,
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
            has_source: true,
            is_training_set: false,
            rules: suite.rules.clone(),
            caps: suite.caps,
        }
    }
}

/// Every suite in the store, oldest first.
pub fn suites(db: &Database) -> Result<Vec<StoredSuite>> {
    db.records(sql!("suites", "suites"), &[])
}

pub fn suite(db: &Database, stored: &StoredSuite) -> Result<Suite> {
    Ok(Suite {
        sandbox: sandbox(db, stored)?,
        caps: stored.caps,
        rules: stored.rules.clone(),
        tasks: db.records(sql!("suites", "tasks"), &[&stored.suite_id])?,
    })
}

/// The suite on which the tasks of `domain` are played. In a training set, that is their company.
pub fn suite_of_domain(db: &Database, stored: &StoredSuite, domain: &str) -> Result<Suite> {
    if stored.is_training_set {
        return companies::as_played(db, stored.suite_id, domain);
    }
    suite(db, stored)
}

/// A domain for each of a suite's sandboxes, or of one lot of them. It is empty where all domains share one.
pub fn sandbox_domains(
    db: &Database,
    stored: &StoredSuite,
    lot: Option<i64>,
) -> Result<Vec<String>> {
    if stored.is_training_set {
        return companies::domains(db, stored.suite_id, lot);
    }
    Ok(vec![String::new()])
}

pub fn sandbox(db: &Database, stored: &StoredSuite) -> Result<Sandbox> {
    if stored.is_training_set {
        return Err(Error::Setting(format!(
            "`{}` holds what a trainer played in many companies, and has no one sandbox; choose another suite",
            stored.suite
        )));
    }
    let mut sandbox = Sandbox::new(stored.clock);
    for row in db.records::<SandboxRow>(sql!("suites", "sandbox_rows"), &[&stored.suite_id])? {
        if let Some(table) = Table::ALL.into_iter().find(|it| it.name() == row.table_name) {
            sandbox.push(table, row.cells);
        }
    }
    if let Some(own) = db.values::<String>(sql!("suites", "own"), &[&stored.suite_id])?.pop() {
        sandbox.own = serde_json::from_str(&own)?;
    }
    Ok(sandbox)
}

/// Each task of a suite or of one domain, with its key in the store and its answer key, as rows of the caller's type.
pub fn answer_keys<T: DeserializeOwned>(
    db: &Database,
    suite_id: i64,
    domain: Option<&str>,
) -> Result<Vec<T>> {
    db.records(sql!("suites", "answer_keys"), &[&suite_id, &domain])
}

/// The names of the rule sets by which this suite, or every suite, is scored unless another is asked for.
pub fn default_rules(db: &Database, suite: Option<&str>) -> Result<Vec<String>> {
    db.values(sql!("suites", "default_rules"), &[&suite])
}

/// The id of the suite, which is added unless it is there. A new one has its long name until [`claim_name`].
pub fn add_suite(db: &Database, wanted_name: &str, suite: &Suite) -> Result<i64> {
    let stored = StoredSuite::of(wanted_name, suite);
    let is_same =
        |it: &StoredSuite| it.suite_hash == stored.suite_hash && it.wanted_name == wanted_name;
    if let Some(known) = suites(db)?.into_iter().find(is_same) {
        return Ok(known.suite_id);
    }
    let suite_id = db.take_ids(1)?;
    let long_name = format!("{wanted_name}-{:.8}", stored.suite_hash);
    let stored = StoredSuite { suite_id, suite: long_name, ..stored };
    let own = &suite.sandbox.own;
    let own = if *own == Own::default() { None } else { Some(serde_json::to_string(own)?) };
    db.append("suites", &[SuiteRow { own, suite: stored }])?;

    let rows = Table::ALL.into_iter().flat_map(|table| {
        suite.sandbox.rows(table).iter().enumerate().map(move |(position, cells)| SandboxRow {
            suite_id,
            table_name: table.name().to_owned(),
            position,
            cells: cells.clone(),
        })
    });
    db.append("sandbox_rows", &rows.collect::<Vec<_>>())?;
    add_tasks(db, suite_id, &suite.tasks)?;
    if !suite.sandbox.own.tables.is_empty() {
        make_own_views(db)?;
    }
    Ok(suite_id)
}

/// Makes a view for each table that a stored suite brings of its own.
pub fn make_own_views(db: &Database) -> Result<()> {
    db.values::<String>(sql!("own_views"), &[])?.iter().try_for_each(|it| db.run_script(it))
}

/// Adds a training set that has no companies yet, and returns its id.
pub fn add_training_set(db: &Database, name: &str, hash: &str) -> Result<i64> {
    let suite_id = db.take_ids(1)?;
    let suite = StoredSuite {
        suite_id,
        suite: format!("{name}-{hash:.8}"),
        wanted_name: name.to_owned(),
        suite_hash: hash.to_owned(),
        requests_hash: hash.to_owned(),
        upstream_version: None,
        clock: Sandbox::DEFAULT_CLOCK,
        mail_domain: None,
        has_source: false,
        is_training_set: true,
        rules: None,
        caps: Caps::default(),
    };
    db.append("suites", &[SuiteRow { own: None, suite }])?;
    claim_name(db, suite_id)?;
    Ok(suite_id)
}

pub fn add_tasks(db: &Database, suite_id: i64, tasks: &[Task]) -> Result<()> {
    let first_key = db.take_ids(tasks.len())?;
    let rows = tasks.iter().zip(first_key..).map(|(task, task_key)| TaskRow {
        task_key,
        suite_id,
        request: &task.task,
        key_error: &task.key_error,
        origin: &task.origin,
        task,
    });
    db.append("tasks", &rows.collect::<Vec<_>>())
}

/// Records the rule set that a suite's manifest names. Only the workspace's own manifest replaces one that is there.
pub fn set_rules(
    db: &Database,
    suite_id: i64,
    rules: Option<&str>,
    is_workspace: bool,
) -> Result<()> {
    db.execute(sql!("suites", "set_rules"), &[&suite_id, &rules, &is_workspace])
}

/// Gives a suite its own name, if no other has that.
pub fn claim_name(db: &Database, suite_id: i64) -> Result<()> {
    db.execute(sql!("suites", "claim_name"), &[&suite_id])
}

/// Gives a suite its long name back.
pub fn give_up_name(db: &Database, suite_id: i64) -> Result<()> {
    db.execute(sql!("suites", "give_up_name"), &[&suite_id])
}
