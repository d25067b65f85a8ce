//! Verdicts for episodes at hand, from the same rule files as the store's, with no store on disk.

use std::collections::HashMap;
use std::sync::OnceLock;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use workbench_core::error::{Error, Result};
use workbench_office::action::{Action, prepare};
use workbench_office::files::suite::{Suite, Task};
use workbench_office::sandbox::{Failure, Sandbox, Session};

use super::BUILT_IN_RULES;
use super::record::Recorder;
use super::replay::{Replayed, apply, is_read};
use crate::store::Store;

/// An in-memory DuckDB that scores episodes of one suite under one rule set. It is made by
/// [`Workspace::judge`](crate::Workspace::judge).
pub struct Judge {
    scorer: Scorer,
    key: SuiteKey,
}

/// The tables and the rule set of a judge, which serve for any suite.
pub(crate) struct Scorer {
    pub(super) store: Store,
    /// The rule set, as a query with no parameters.
    pub(super) query: String,
    /// Our rule sets read only what an episode wrote, so episodes that wrote the same share a verdict.
    pub(super) shares_verdicts: bool,
}

/// What a suite's episodes are scored against.
pub(crate) struct SuiteKey {
    suite: String,
    sandbox: Sandbox,
    mail_domain: Option<String>,
    /// By id, each with the replay of its answer key once that has been needed.
    tasks: HashMap<String, (Task, OnceLock<Replayed>)>,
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

#[derive(Serialize)]
struct EpisodeRow<'a> {
    episode_id: usize,
    suite: &'a str,
    domain: &'a str,
    task_id: &'a str,
    error: &'a str,
    predicted_actions: &'a [String],
    ground_truth_actions: &'a Option<Vec<String>>,
    clock: jiff::civil::DateTime,
    mail_domain: &'a Option<String>,
    final_answer: &'a Option<String>,
    unmet: &'a Option<String>,
}

/// Actions that have been parsed and tried.
struct Tried {
    writes: Vec<(String, Result<Action, Failure>)>,
    num_failed_reads: usize,
}

impl Attempt {
    /// One that ended with no error.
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
}

impl Judge {
    /// `rules` is a rule set's SQL.
    pub(crate) fn new(name: &str, suite: Suite, rules: &str) -> Result<Self> {
        Ok(Judge { scorer: Scorer::new(rules)?, key: SuiteKey::new(name, suite) })
    }

    /// The verdict on one attempt.
    pub fn verdict(&self, attempt: &Attempt) -> Result<Judgement> {
        Ok(self.verdicts(std::slice::from_ref(attempt))?[0])
    }

    /// The verdict on each attempt, in order. Many together cost little more than one.
    pub fn verdicts(&self, attempts: &[Attempt]) -> Result<Vec<Judgement>> {
        let attempts: Vec<_> = attempts.iter().map(|it| (&self.key, it)).collect();
        self.scorer.rows(&attempts, |row| {
            Ok(Judgement { correct: row.get(1)?, unwanted_side_effects: row.get(2)? })
        })
    }

    /// The rows of the `state_diffs` view for one attempt.
    pub(crate) fn state_diffs<T: DeserializeOwned>(&self, attempt: &Attempt) -> Result<Vec<T>> {
        let select = || self.scorer.store.records(sql!("scoring/steps", "judge_state_diffs"), &[]);
        Ok(self.scorer.with_episodes(&[(&self.key, attempt)], select)?.1)
    }

    /// Why it cannot be correct, however well its rows match the key's. It is empty if it can be.
    pub(crate) fn shortfall(&self, attempt: &Attempt) -> Result<String> {
        let select =
            || self.scorer.store.values::<String>(sql!("scoring/steps", "judge_shortfall"), &[]);
        Ok(self.scorer.with_episodes(&[(&self.key, attempt)], select)?.1.concat())
    }
}

impl Scorer {
    pub(super) fn new(rules: &str) -> Result<Self> {
        let store = Store::in_memory()?;
        store.run_script(concat!(
            sql!("views/macros"),
            sql!("scoring/judge_tables"),
            sql!("views/state_diffs")
        ))?;
        let query = with_query(sql!("scoring/steps", "judge_verdicts"), rules);
        store.check(&query)?;
        Ok(Scorer { store, query, shares_verdicts: BUILT_IN_RULES.iter().any(|it| it.1 == rules) })
    }

    /// The query's row for each attempt, in order. Its first column is `episode_id`.
    pub(super) fn rows<T: Clone>(
        &self,
        attempts: &[(&SuiteKey, &Attempt)],
        read: impl Fn(&duckdb::Row<'_>) -> duckdb::Result<T>,
    ) -> Result<Vec<T>> {
        let (numbers, rows) = self.with_episodes(attempts, || {
            self.store.prepared(&self.query, |row| Ok((row.get::<_, usize>(0)?, read(row)?)))
        })?;
        let (num_rows, judged) = (rows.len(), rows.into_iter().collect::<HashMap<_, _>>());
        let verdicts =
            numbers.iter().map(|number| judged.get(number).cloned()).collect::<Option<_>>();
        verdicts.filter(|_| judged.len() == num_rows).ok_or_else(|| {
            Error::Setting("the rule set does not give one row for each episode".to_owned())
        })
    }

    /// Runs `query` while the tables hold these attempts. Returns each one's `episode_id` too.
    fn with_episodes<T>(
        &self,
        attempts: &[(&SuiteKey, &Attempt)],
        query: impl FnOnce() -> Result<T>,
    ) -> Result<(Vec<usize>, T)> {
        let tried: Vec<_> = attempts
            .par_iter()
            .map(|(suite, it)| Tried::new(&suite.sandbox, &it.actions))
            .collect();
        let (mut distinct, mut numbers) = (IndexMap::new(), Vec::new());
        for (at, (&(suite, attempt), tried)) in attempts.iter().zip(&tried).enumerate() {
            let writes: Vec<_> = tried.writes.iter().map(|it| it.0.as_str()).collect();
            let task = suite.task(&attempt.task_id)?;
            let likeness = (
                std::ptr::from_ref(task),
                task.0.expected_answers.as_ref().and(attempt.final_answer.as_ref()),
                attempt.error.is_empty(),
                tried.num_failed_reads,
                writes,
                if self.shares_verdicts { 0 } else { at },
            );
            numbers.push(distinct.insert_full(likeness, (suite, attempt, tried, task)).0);
        }
        let distinct: Vec<_> = distinct.into_values().collect();
        let replayed: Vec<_> = distinct
            .par_iter()
            .map(|(SuiteKey { sandbox, .. }, attempt, tried, (task, key))| {
                key.get_or_init(|| {
                    Tried::new(sandbox, task.ground_truth_actions.as_deref().unwrap_or_default())
                        .replay(sandbox, task, None)
                });
                tried.replay(sandbox, task, attempt.final_answer.as_deref())
            })
            .collect();
        let sides = replayed
            .iter()
            .zip(&distinct)
            .flat_map(|(own, (.., (_, key)))| [own].into_iter().chain(key.get()));
        let episodes =
            distinct.iter().enumerate().map(|(episode_id, (suite, attempt, _, (task, _)))| {
                EpisodeRow {
                    episode_id,
                    suite: &suite.suite,
                    domain: &task.domain,
                    task_id: &task.task_id,
                    error: &attempt.error,
                    predicted_actions: &attempt.actions,
                    ground_truth_actions: &task.ground_truth_actions,
                    clock: suite.sandbox.clock(),
                    mail_domain: &suite.mail_domain,
                    final_answer: &attempt.final_answer,
                    unmet: &replayed[episode_id].unmet,
                }
            });
        let mut recorder = Recorder::new((0..).step_by(1));
        (0..).zip(sides).try_for_each(|(replay_id, side)| recorder.record(replay_id, side))?;
        self.store.try_out(|| {
            self.store.append("judged_episodes", &episodes.collect::<Vec<_>>())?;
            self.store.append_batches(recorder.take()?)?;
            Ok((numbers, query()?))
        })
    }
}

/// A statement with a user's select in the place of `$1`, since one with a parameter is planned anew for each use.
pub(super) fn with_query(statement: &str, select: &str) -> String {
    statement.replace("$1", &format!("'{}'", select.replace('\'', "''")))
}

impl SuiteKey {
    pub(crate) fn new(name: &str, suite: Suite) -> Self {
        let by_id = |task: Task| (task.task_id.clone(), (task, OnceLock::new()));
        SuiteKey {
            suite: name.to_owned(),
            mail_domain: suite.sandbox.mail_domain().map(str::to_owned),
            sandbox: suite.sandbox,
            tasks: suite.tasks.into_iter().map(by_id).collect(),
        }
    }

    fn task(&self, task_id: &str) -> Result<&(Task, OnceLock<Replayed>)> {
        match self.tasks.get(task_id) {
            Some((Task { key_error: Some(cause), .. }, _)) => {
                Err(Error::Setting(format!("task `{task_id}` has a broken answer key: {cause}")))
            }
            Some(found) => Ok(found),
            None => {
                let mut ids: Vec<_> = self.tasks.keys().cloned().collect();
                ids.sort();
                Err(Error::unknown_task(task_id, &ids))
            }
        }
    }
}

impl Tried {
    fn new(sandbox: &Sandbox, actions: &[String]) -> Self {
        let (mut session, mut tried) =
            (Session::new(sandbox), Tried { writes: Vec::new(), num_failed_reads: 0 });
        // A write matters here only to the reads after it.
        let num_to_try = actions.iter().rposition(|it| is_read(it)).map_or(0, |at| at + 1);
        for (at, text) in actions.iter().map(|it| prepare(it)).enumerate() {
            let action = text.parse();
            let has_raised =
                at < num_to_try && matches!(apply(&mut session, &action), Err(Failure::Raised(_)));
            if is_read(&text) {
                tried.num_failed_reads += usize::from(has_raised);
            } else {
                tried.writes.push((text, action));
            }
        }
        tried
    }

    fn replay(&self, sandbox: &Sandbox, task: &Task, reply: Option<&str>) -> Replayed {
        let writes: Vec<_> =
            self.writes.iter().map(|(text, action)| (text.as_str(), action)).collect();
        Replayed::new(sandbox, Some(task), reply, &writes, self.num_failed_reads)
    }
}
