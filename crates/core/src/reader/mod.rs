//! Formats of results. A [`Reader`] turns a file or a folder into plain data, which the import appends to the store.

mod journals;

use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
pub use journals::Journals;
use serde::Serialize;

use crate::database::Database;
use crate::episode::ToolSelection;
use crate::episode::journal::Usage;
use crate::episode::spending::Payment;
use crate::episode::transcript::TranscriptLine;
use crate::error::{InputError, Result};

/// The scorer of an episode that its own environment graded.
pub const ENVIRONMENT_SCORER: &str = "environment";

/// One format of results. `Options::reader` adds one.
pub trait Reader: Send + Sync + 'static {
    /// Its short name, which the store keeps with what it read.
    fn name(&self) -> &'static str;

    /// The files to read, if this file or folder is in its format. `import` asks about every path under a folder.
    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>>;

    /// The folder to read in its place, if this file makes sense only with the others there.
    fn folder_of<'p>(&self, _file: &'p Path) -> Option<&'p Path> {
        None
    }

    /// Reads a path that [`Reader::files_at`] claimed.
    fn read(&self, path: &Path) -> Result<Vec<RecordedPart>, InputError>;

    /// Is called after each change to the store, before parts are put together into runs. A format whose scores depend on
    /// other files gives them here.
    fn before_runs_are_formed(&self, _store: &Database) -> Result<()> {
        Ok(())
    }

    /// Is called once the runs are formed. A format whose score of a run is no mean gives it here.
    fn after_runs_are_formed(&self, _store: &Database) -> Result<()> {
        Ok(())
    }
}

/// What one file or folder holds of one run on one task set. Parts with the same `run_id` and `task_set` add up.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RecordedPart {
    pub benchmark: String,
    pub suite: String,
    pub task_set: String,
    pub run_id: String,
    pub model: String,
    /// The scorer that counts unless another is asked for.
    pub scorer: String,
    pub split: Option<String>,
    pub tool_selection: ToolSelection,
    /// The registry's name for the model, where the run has another.
    pub priced_as: Option<String>,
    /// The program that made the run.
    pub harness: Option<String>,
    /// What the parts of one try at the run share. A later try has a greater one.
    pub run_key: Option<String>,
    /// The same in a journal and in every copy of it.
    pub instance: Option<String>,
    /// Such as `1/4`.
    pub shard: Option<String>,
    /// When the run began.
    pub started_at: Option<DateTime>,
    pub num_trials: Option<u32>,
    /// How many episodes the whole task set has, with every trial.
    pub num_planned: Option<usize>,
    /// Episodes that were started, and of which only an error was kept.
    pub num_lost: usize,
    /// What sets its scores apart from others on the same tasks.
    pub conditions: Option<String>,
    /// The run's settings as JSON. They must hold no key.
    pub spec: Option<String>,
    /// Why its episodes cannot be scored.
    pub flaw: Option<String>,
    /// What only its format has, as JSON.
    pub details: Option<String>,
    #[serde(skip)]
    pub episodes: Vec<RecordedEpisode>,
    /// What the run paid for besides these episodes.
    #[serde(skip)]
    pub other_payments: Vec<Payment>,
    /// What the user should be told of, such as lines that were skipped.
    #[serde(skip)]
    pub notices: Vec<String>,
}

/// One try at one task.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RecordedEpisode {
    pub task: RecordedTask,
    /// From 1.
    pub trial: u32,
    /// How it ended, such as `completed`. If it is `None`, the `error` tells.
    pub status: Option<String>,
    pub error: Option<String>,
    pub final_answer: Option<String>,
    /// The calls for its benchmark's own scorer to judge, if it has one.
    pub actions: Option<Vec<String>>,
    pub messages: Vec<TranscriptLine>,
    #[serde(flatten)]
    pub usage: Usage,
    /// What the environment asked of other models, and what that cost on its day.
    pub role_usage: Option<Vec<ModelUsage>>,
    pub role_cost_usd: Option<f64>,
    pub duration_ms: Option<u64>,
    /// In UTC.
    pub ended_at: Option<DateTime>,
    /// The environment's own account of it, as JSON.
    pub result: Option<String>,
    /// What only its format has, as JSON.
    pub details: Option<String>,
    pub scores: Vec<RecordedScore>,
}

/// What an episode was asked.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RecordedTask {
    pub task_id: String,
    /// Its id within its task set, by which two sets of the same tasks are paired.
    pub sample_index: String,
    /// What it is not independent of, such as its template, or else its own id.
    pub cluster: String,
    pub request: Option<String>,
    /// What its scorer expected.
    pub reference: Option<Vec<String>>,
}

/// An episode's score under one scorer.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RecordedScore {
    pub scorer: String,
    /// `None` if the episode does not count in its run's score.
    pub score: Option<f64>,
    /// `None` if the scorer cannot see harm.
    pub is_harmful: Option<bool>,
    /// Why it fell short, or why it has no score.
    pub cause: Option<String>,
}

/// What a model other than the agent's used.
#[derive(Debug, Serialize)]
pub struct ModelUsage {
    pub model: String,
    #[serde(flatten)]
    pub usage: Usage,
}

impl RecordedPart {
    /// A part of the run `SUITE/MODEL` with no episodes yet, on a suite that is one task set of a benchmark of that name.
    pub fn new(suite: &str, model: &str, scorer: &str) -> Self {
        RecordedPart {
            benchmark: suite.to_owned(),
            suite: suite.to_owned(),
            task_set: suite.to_owned(),
            run_id: format!("{suite}/{model}"),
            model: model.to_owned(),
            scorer: scorer.to_owned(),
            ..RecordedPart::default()
        }
    }
}

impl RecordedEpisode {
    /// An episode of a task that is a cluster by itself, with no score yet.
    pub fn new(task_id: &str, trial: u32, status: &str) -> Self {
        let task = RecordedTask {
            task_id: task_id.to_owned(),
            sample_index: task_id.to_owned(),
            cluster: task_id.to_owned(),
            ..RecordedTask::default()
        };
        RecordedEpisode { task, trial, status: Some(status.to_owned()), ..Default::default() }
    }
}

impl RecordedScore {
    /// A score with no cause, from a scorer that cannot see harm.
    pub fn new(scorer: &str, score: f64) -> Self {
        RecordedScore {
            scorer: scorer.to_owned(),
            score: Some(score),
            is_harmful: None,
            cause: None,
        }
    }
}

/// A time as the store keeps it. One before 1901 is taken for none.
pub fn in_utc(time: jiff::Timestamp) -> Option<DateTime> {
    Some(jiff::tz::Offset::UTC.to_datetime(time)).filter(|it| it.year() > 1900)
}
