//! What a caller asks of a run.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use workbench_agent::ModelOptions;
use workbench_core::episode::ToolSelection;

use crate::agent::Prompts;

/// What is run, and within which limits. The defaults are a whole suite, with the settings of upstream's published 2026
/// runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// What the run is listed under.
    pub name: String,
    /// `None` for the workspace's current suite.
    pub suite: Option<String>,
    /// Of a suite that spans several benchmarks, only these, by their short names.
    pub environments: Vec<String>,
    /// `std` or `dev`, for a suite that has both. `None` is `std`.
    pub split: Option<String>,
    /// The other models that environments ask things of, by their role, such as `host`.
    pub roles: BTreeMap<String, ModelOptions>,
    /// What a benchmark lets its user choose, such as `sparql`.
    pub parameters: BTreeMap<String, String>,
    /// All that is left to chance in an environment follows from it.
    pub seed: u64,
    /// These domains and these tasks. With neither, all.
    pub domains: Vec<String>,
    pub task_ids: Vec<String>,
    /// Only the first so many of them, in each of the suite's benchmarks.
    pub limit: Option<usize>,
    /// Or else so many of them, drawn by the seed from each template in proportion.
    pub sample: Option<usize>,
    /// The run whose failures the tasks are. It is recorded, so that no comparison is taken for a fair one.
    pub failures_of: Option<String>,
    pub shard: Option<Shard>,
    pub tool_selection: ToolSelection,
    pub prompts: Prompts,
    pub trials: u32,
    pub workers: usize,
    /// Whether fewer than `workers` episodes run at once where so many might not fit in the machine's free memory.
    pub fits_in_memory: bool,
    /// How long each episode may take. `None` is the suite's own limit, or else 600 s.
    pub time_limit: Option<Duration>,
    pub max_calls: usize,
    /// How long an episode that is served over HTTP waits for its client to open another session.
    pub idle_limit: Duration,
    /// The most that this call may spend. It is passed by 4% at most, unless one request costs more than any before it.
    pub budget_usd: Option<f64>,
    /// The same for all that the run has spent, before any resume too.
    pub total_budget_usd: Option<f64>,
    pub writes_traces: bool,
    /// Whether its results files get an apostrophe before any text that a spreadsheet would run as a formula.
    pub is_spreadsheet_safe: bool,
    /// `None` starts a new run.
    pub resume: Option<Resume>,
    /// Whether Ctrl-C stops the run cleanly. The process keeps that handler afterwards.
    pub stops_on_signals: bool,
    /// Write no run key, so that the domains' files are grouped by time, as upstream's are.
    pub(crate) omits_run_key: bool,
    /// Whether episodes are judged as they end, for the progress line. The runs of one call must then share a suite.
    pub(crate) shows_score: bool,
}

/// Which earlier run to carry on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resume {
    /// The latest of the same name and settings. Of several unfinished ones in a row, that is the one that is furthest on.
    Latest,
    /// The one with this id.
    Run(String),
}

/// Every `count`th task, starting from the `index`th. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(super) index: usize,
    pub(super) count: usize,
}

impl RunOptions {
    /// The defaults, for a run of this name.
    pub fn new(name: impl Into<String>) -> Self {
        RunOptions {
            name: name.into(),
            suite: None,
            environments: Vec::new(),
            split: None,
            roles: BTreeMap::new(),
            parameters: BTreeMap::new(),
            seed: 0,
            domains: Vec::new(),
            task_ids: Vec::new(),
            limit: None,
            sample: None,
            failures_of: None,
            total_budget_usd: None,
            shard: None,
            tool_selection: ToolSelection::All,
            prompts: Prompts::default(),
            trials: 1,
            workers: 16,
            fits_in_memory: true,
            time_limit: None,
            max_calls: 500,
            idle_limit: Duration::from_secs(120),
            budget_usd: None,
            writes_traces: true,
            is_spreadsheet_safe: true,
            resume: None,
            stops_on_signals: false,
            omits_run_key: false,
            shows_score: false,
        }
    }
}

impl Shard {
    /// `None` unless `index` is from 1 to `count`.
    pub fn new(index: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&index).then_some(Shard { index, count })
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Shard::new(index.parse().ok()?, count.parse().ok()?));
        shard.ok_or("write it as I/N, from 1/N to N/N")
    }
}
