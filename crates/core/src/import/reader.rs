//! What it takes to read one format of runs that come with their scores.

use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use super::RunNames;
use crate::database::Database;
use crate::episode::journal::Usage;
use crate::episode::spending::Payment;
use crate::episode::transcript::TranscriptLine;
use crate::error::{InputError, Result};

/// The scorer's name where an environment grades its own episodes.
pub const ENVIRONMENT_SCORER: &str = "environment";

/// Is told what share of a path has been read, from 0 to 1, and from any thread.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// One format of results. `Options::reader` adds one.
pub trait Reader: Send + Sync + 'static {
    /// Its short name, which the store keeps with all that it read.
    fn name(&self) -> &'static str;

    /// What users call its format, such as `Inspect logs`. The message for a file that no reader knows lists it.
    fn format_name(&self) -> Option<&'static str> {
        None
    }

    /// The files to read, if this file or folder is in its format. `import` asks about every path under a folder, and
    /// reads a path again when one of these files has changed.
    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>>;

    /// Reads a path that [`Reader::files_at`] claimed. The same parts count once, wherever they were read.
    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError>;

    /// The same, for a reader that can tell how far it has come.
    fn read_with_progress(&self, path: &Path, _: Progress<'_>) -> Result<Vec<RunPart>, InputError> {
        self.read(path)
    }

    /// Reads a path under the names that the user gave with `--model` and `--suite`.
    fn read_as(
        &self,
        path: &Path,
        names: &RunNames,
        progress: Progress<'_>,
    ) -> Result<Vec<RunPart>, InputError> {
        let mut parts = self.read_with_progress(path, progress)?;
        parts.iter_mut().for_each(|part| names.rename(part));
        Ok(parts)
    }

    /// The folder to import, if the user has named a file that is read only with its folder.
    fn folder_of<'a>(&self, _file: &'a Path) -> Option<&'a Path> {
        None
    }

    /// Settles what depends on the store's other content, after each change and before parts are formed into runs.
    fn before_forming_runs(&self, _store: &Database) -> Result<()> {
        Ok(())
    }

    /// Settles what depends on the runs, once they have been formed.
    fn after_forming_runs(&self, _store: &Database) -> Result<()> {
        Ok(())
    }
}

/// What one file or folder holds of one run on one task set.
///
/// Parts with the same `run_id` and `task_set` add up. Of a task and trial that two of them have, the later one counts.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct RunPart {
    pub benchmark: String,
    /// Runs are ranked together only within a suite.
    pub suite: String,
    pub task_set: String,
    pub run_id: String,
    pub model: String,
    /// The scorer that counts unless another is asked for.
    pub scorer: String,
    pub split: Option<String>,
    /// The registry's name for the model, where the run has another.
    pub priced_as: Option<String>,
    /// The program that made the run.
    pub harness: Option<String>,
    /// What the parts of one try at a run share. A later try has a greater one.
    pub run_key: Option<String>,
    /// An id that a journal shares with every copy of it.
    pub instance: Option<String>,
    pub shard: Option<String>,
    /// The time by which it takes its place among its model's runs, as `YYYY-MM-DD_HH-MM-SS`.
    pub run_timestamp: Option<String>,
    pub started_at: Option<DateTime>,
    /// How many attempts at each task were planned. Without it, the trials that its episodes have are counted.
    pub num_trials: Option<u32>,
    /// How many episodes the whole task set has, with every trial. Without it, the run counts as whole.
    pub num_planned: Option<usize>,
    /// Episodes that were started, and of which only an error was kept.
    pub num_lost: usize,
    /// Whether its harness's score is the mean of all the episodes that have one, however many each task has.
    pub pools_trials: bool,
    /// Its harness's scores of the whole run. One is shown where some episodes lack a score by that scorer.
    pub stated_scores: Vec<StatedScore>,
    /// What sets its scores apart from others on the same tasks.
    pub conditions: Option<String>,
    /// Its own description, as JSON. It must hold no key.
    pub spec: Option<String>,
    /// Why its episodes cannot be scored.
    pub flaw: Option<String>,
    /// What only its format has, as JSON.
    pub details: Option<String>,
    #[serde(skip)]
    pub episodes: Vec<PartEpisode>,
    /// What its run paid for besides these episodes.
    #[serde(skip)]
    pub other_payments: Vec<Payment>,
    /// What the user is told, such as that some lines were skipped.
    #[serde(skip)]
    pub notices: Vec<String>,
}

/// One attempt at a task.
#[derive(Debug, Deserialize, Serialize)]
pub struct PartEpisode {
    pub task: PartTask,
    /// Which attempt at the task it is, from 1.
    pub trial: u32,
    /// How it ended, such as `completed`. Without one, that is told from `error`.
    pub status: Option<String>,
    /// What it ended with, if that was the agent's fault.
    pub error: Option<String>,
    pub final_answer: Option<String>,
    pub messages: Vec<TranscriptLine>,
    #[serde(flatten)]
    pub usage: Usage,
    /// What the environment asked of other models, if that was recorded.
    pub role_usage: Option<Vec<ModelUsage>>,
    /// What that cost on its day.
    pub role_cost_usd: Option<f64>,
    pub duration_ms: Option<u64>,
    /// In UTC.
    pub ended_at: Option<DateTime>,
    /// The environment's own account, as JSON.
    pub result: Option<String>,
    /// What only its format has, as JSON.
    pub details: Option<String>,
    /// At most one for each scorer.
    pub scores: Vec<Score>,
}

/// What an episode was asked. Of a part's tasks with one id, the first is kept.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct PartTask {
    pub task_id: String,
    /// What it shares with the tasks that it is not independent of. Without one, it stands alone.
    pub cluster: Option<String>,
    /// Its id within its task set. Without one, that is `task_id` less the set's name and a hyphen.
    pub sample_index: Option<String>,
    pub request: Option<String>,
    /// What its scorer expected, to be shown beside an answer.
    pub reference: Option<Vec<String>>,
    /// Its harness's hash of the task, which tells two versions of it apart.
    pub checksum: Option<String>,
}

/// What one scorer made of an episode.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Score {
    pub scorer: String,
    /// `None` if the episode does not count in its run's score.
    pub score: Option<f64>,
    /// `None` if the scorer cannot see harm.
    pub is_harmful: Option<bool>,
    /// Why it fell short, or why it has no score.
    pub cause: Option<String>,
}

/// What a harness says that a whole run scored.
#[derive(Debug, Deserialize, Serialize)]
pub struct StatedScore {
    pub scorer: String,
    pub score: f64,
}

/// What one request to a second model used.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ModelUsage {
    pub model: String,
    #[serde(flatten)]
    pub usage: Usage,
}

impl PartEpisode {
    /// An episode of which nothing else is known yet.
    pub fn new(task_id: impl Into<String>, trial: u32) -> Self {
        PartEpisode {
            task: PartTask { task_id: task_id.into(), ..PartTask::default() },
            trial,
            status: None,
            error: None,
            final_answer: None,
            messages: Vec::new(),
            usage: Usage::default(),
            role_usage: None,
            role_cost_usd: None,
            duration_ms: None,
            ended_at: None,
            result: None,
            details: None,
            scores: Vec::new(),
        }
    }

    /// Records when it ended, unless that is too early to be anything but a placeholder.
    pub fn set_end(&mut self, time: Option<jiff::Timestamp>) {
        let in_utc = time.map(|it| jiff::tz::Offset::UTC.to_datetime(it));
        self.ended_at = in_utc.filter(|it| it.year() > 1900);
    }
}

impl Score {
    pub fn new(scorer: impl Into<String>, score: f64) -> Self {
        Score { scorer: scorer.into(), score: Some(score), ..Score::default() }
    }
}
