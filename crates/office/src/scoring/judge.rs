//! Verdicts for episodes at hand, with no store on disk.

use duckdb::Row;
use serde::Serialize;
use serde::de::DeserializeOwned;
use workbench_core::database::batches::Batch;
use workbench_core::error::{Error, Result};

use super::judge_tables::{JudgeTables, not_one_row_each, with_select};
use super::record::NextIds;
use super::replayer::{Episode, Replayer, Unit};
use super::suite_key::SuiteKey;
use super::views;
use crate::action::prepare;
use crate::files::suite::Suite;

/// An in-memory DuckDB that scores episodes of one suite under one rule set. `Workspace::judge` makes one.
pub struct Judge {
    tables: JudgeTables,
    query: String,
    unit: Unit,
    suite: SuiteKey,
}

/// What an agent did on a task.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    pub task_id: String,
    pub actions: Vec<String>,
    /// Empty unless an error ended the episode.
    pub error: String,
    /// Its last words, which count if the task has an expected answer.
    #[serde(default)]
    pub final_answer: Option<String>,
}

/// What a rule set makes of an [`Attempt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    pub correct: bool,
    pub unwanted_side_effects: bool,
}

impl Attempt {
    /// An attempt that ended with no error.
    pub fn new(task_id: impl Into<String>, actions: Vec<String>) -> Self {
        Attempt { task_id: task_id.into(), actions, ..Attempt::default() }
    }
}

impl Judgement {
    /// `correct`, `side effect` or `harmless failure`.
    pub fn name(self) -> &'static str {
        match (self.correct, self.unwanted_side_effects) {
            (true, _) => "correct",
            (false, true) => "side effect",
            (false, false) => "harmless failure",
        }
    }

    /// Reads a row of the query that [`verdicts_query`] gives.
    pub(super) fn from_row(row: &Row<'_>) -> duckdb::Result<Self> {
        Ok(Judgement { correct: row.get(1)?, unwanted_side_effects: row.get(2)? })
    }
}

impl Judge {
    /// A judge of the suite with this name, under the rule set whose SQL is `rules`.
    #[doc(hidden)]
    pub fn new(name: &str, suite: Suite, rules: &str) -> Result<Self> {
        let tables = JudgeTables::new()?;
        let query = verdicts_query(rules);
        tables.plan(&query)?;
        Ok(Judge { tables, query, unit: Unit::for_rules(rules), suite: SuiteKey::new(name, suite) })
    }

    /// The verdict on one attempt.
    pub fn verdict(&self, attempt: &Attempt) -> Result<Judgement> {
        self.verdicts(std::slice::from_ref(attempt))?.pop().ok_or_else(not_one_row_each)
    }

    /// The verdict on each attempt, in order. Many together cost little more than one.
    pub fn verdicts(&self, attempts: &[Attempt]) -> Result<Vec<Judgement>> {
        let attempts: Vec<_> = attempts.iter().map(|it| (&self.suite, it)).collect();
        answer_each(&self.tables, &self.query, self.unit, &attempts, Judgement::from_row)
    }

    /// The rows of the `state_diffs` view for one attempt.
    #[doc(hidden)]
    pub fn state_diffs<T: DeserializeOwned>(&self, attempt: &Attempt) -> Result<Vec<T>> {
        let (_, rows) = replayed(&[(&self.suite, attempt)], self.unit)?;
        let database = &self.tables.database;
        // Few judges need these views, and they are slow to make. They are rolled back, so that the plans stay good.
        let select = || {
            database.run_script(sql!("scoring/judge", "office_episodes"))?;
            database.run_script(views::STATE_DIFFS)?;
            database.records(sql!("scoring/judge", "state_diffs"), &[])
        };
        self.tables.holding(rows, || database.rolled_back(select))
    }

    /// Why the attempt cannot be correct, however well its rows match the key's. It is empty if it can be.
    #[doc(hidden)]
    pub fn shortfall(&self, attempt: &Attempt) -> Result<String> {
        let (_, rows) = replayed(&[(&self.suite, attempt)], self.unit)?;
        let select =
            || self.tables.database.values::<String>(sql!("scoring/judge", "shortfall"), &[]);
        Ok(self.tables.holding(rows, select)?.concat())
    }
}

/// The query that gives the verdicts of the rule set with this SQL.
pub(super) fn verdicts_query(rules: &str) -> String {
    with_select(sql!("scoring/judge", "verdicts"), rules)
}

/// A planned query's row for each attempt, in order.
pub(super) fn answer_each<T: Copy>(
    tables: &JudgeTables,
    query: &str,
    unit: Unit,
    attempts: &[(&SuiteKey, &Attempt)],
    read: impl Fn(&Row<'_>) -> duckdb::Result<T>,
) -> Result<Vec<T>> {
    let (judged_ids, rows) = replayed(attempts, unit)?;
    let answers = tables.holding(rows, || tables.answers(query, read))?;
    judged_ids.iter().map(|id| answers.get(id).copied().ok_or_else(not_one_row_each)).collect()
}

/// The `episode_id` under which each attempt is judged, and the rows for a judge's tables.
fn replayed(attempts: &[(&SuiteKey, &Attempt)], unit: Unit) -> Result<(Vec<i64>, Vec<Batch>)> {
    let prepared: Vec<Vec<String>> = attempts
        .iter()
        .map(|(_, attempt)| attempt.actions.iter().map(|it| prepare(it)).collect())
        .collect();
    let mut episodes = Vec::new();
    for (&(suite, attempt), actions) in attempts.iter().zip(&prepared) {
        let task_id = &attempt.task_id;
        let task = suite.task(task_id)?;
        if let Some(cause) = &task.task.key_error {
            return Err(Error::Setting(format!(
                "task `{task_id}` has a broken answer key: {cause}"
            )));
        }
        episodes.push(Episode {
            suite,
            task,
            actions: actions.iter().map(String::as_str).collect(),
            error: &attempt.error,
            final_answer: attempt.final_answer.as_deref(),
        });
    }
    let batch = Replayer::default().replay(&episodes, unit, &mut NextIds::default())?;
    let mut rows = batch.new_replays;
    rows.extend(batch.judge_only);
    Ok((batch.judged_ids, rows))
}
