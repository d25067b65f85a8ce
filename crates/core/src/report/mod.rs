//! What a report is made of, whatever the benchmark, and the [`Scoreboard`] by which a benchmark adds to it.

mod explanation;
mod hidden_difference;
mod scoreboard;
mod sheet;
mod trials;

pub use explanation::{
    Briefing, Depth, EpisodeChoice, Explanation, Replay, StateDiff, Step, Verdict, Visit, Wording,
};
pub use hidden_difference::hidden_difference;
pub use scoreboard::{Detail, Published, PublishedCheck, Scoreboard, TestedPair, TextView};
use serde::{Deserialize, Serialize};
pub use sheet::{RANK_NOTE, Sheet, ShortForm, interval, percent, rank_range, who_is_first};
pub use trials::Trials;

/// In place of a rule set's name, this asks for each suite's own.
pub const SUITES_OWN_RULES: &str = "";

/// Which runs to report on. The default is all, each under its suite's own rule set.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Selection {
    /// The rule set that scores them, or [`SUITES_OWN_RULES`].
    pub rules: String,
    pub suite: Option<String>,
    /// `all` or `domains`.
    pub tool_selection: Option<String>,
    /// Empty for every model.
    pub models: Vec<String>,
    /// Empty for every domain.
    pub domains: Vec<String>,
    /// Of a suite that has several benchmarks, only these. Empty for every one.
    pub environments: Vec<String>,
    /// Only these runs, even if they are not their models' latest.
    pub run_ids: Vec<String>,
}

/// A run, or one of its task sets.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// If it is only one task set of a run, this is `RUN_ID/TASK_SET`.
    pub run_id: String,
    pub suite: String,
    pub model: String,
    /// The benchmarks whose tasks it played.
    pub benchmarks: Vec<String>,
    /// Whether its actions are replayed and judged by rule sets. If not, its episodes came with their scores.
    pub has_rule_sets: bool,
    /// Whether its suite is divided into task sets that have names of their own.
    pub has_task_sets: bool,
    /// The task set's name, if this is only one task set of a run.
    pub task_set: Option<String>,
}

impl Selection {
    /// The form in which a query takes it as a parameter.
    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

impl Run {
    /// A name for each of the runs: its model, and as many parts of its id as tell it from that model's other runs here.
    pub fn short_names(runs: &[&Run]) -> Vec<String> {
        let mut names = Vec::new();
        for run in runs {
            let mut name = run.model.clone();
            let mut namesakes = runs.to_vec();
            namesakes.retain(|other| other.model == run.model);
            for part in run.run_id.split('/') {
                let num_before = namesakes.len();
                namesakes.retain(|other| other.run_id.split('/').any(|it| it == part));
                if namesakes.len() < num_before {
                    name += &format!("/{part}");
                }
            }
            names.push(name);
        }
        names
    }

    /// Its id without any task set.
    pub fn whole_id(&self) -> &str {
        let Some(task_set) = &self.task_set else { return &self.run_id };
        self.run_id.strip_suffix(&format!("/{task_set}")).unwrap_or(&self.run_id)
    }
}

/// Names as a JSON list, the form in which a query takes them as a parameter.
pub fn json_list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let names = names.into_iter().map(|name| name.as_ref().to_owned());
    serde_json::Value::from_iter(names).to_string()
}
