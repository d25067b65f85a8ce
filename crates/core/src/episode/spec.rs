//! A run's description, which is the first line of each of its journals and the body of a sidecar.

use std::path::Path;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Settings, journal, upgrade};
use crate::error::InputError;
use crate::folders::STAMP_FORMAT;

/// The `harness` of the runs that this program makes.
pub const HARNESS: &str = "workbench";

/// What a run was asked to do, on the task set of one of its journals. `None` is for what was not given or not recorded.
///
/// Upstream's keys come first. The store's SQL reads the fields by their names in JSON, so those must not change.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct RunSpec {
    /// What the run is listed under.
    #[serde(rename = "model_name")]
    pub name: String,
    /// What else the agent and the benchmark record, which only they can read.
    #[serde(flatten)]
    pub details: Map<String, Value>,
    pub tool_selection: ToolSelection,
    /// The suite's own name. A store may know it by a longer one.
    #[serde(rename = "ground_truth_version")]
    pub suite: String,
    pub workers: Option<usize>,
    #[serde(rename = "log_traces")]
    pub writes_traces: bool,
    pub sample_system_prompt: Option<String>,
    pub harness: String,
    pub harness_version: String,
    pub journal_format: u64,
    pub run_id: String,
    /// The same in all of a run's files and shards. Without it, files are grouped by time, as upstream's are.
    pub run_key: Option<String>,
    /// The same in the journals that one command began, and in every file and copy that was made from them.
    pub instance: Option<String>,
    /// Which shard of the run this is, such as `1/4`.
    pub shard: Option<String>,
    pub num_trials: Option<u32>,
    /// What must be the same for episodes to belong to one run.
    pub settings: Settings,
    /// How many episodes the run is to have in all of its journals. Training has no such number.
    pub num_asked: Option<u64>,
    /// The prices of its models on the day that it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prices: Option<Value>,
    pub seed: u64,
    /// The prompts that differ from ours, as a file for `--prompts` has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts: Option<Map<String, Value>>,

    pub benchmark: String,
    pub task_set: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    /// What its scores can be compared with.
    #[serde(rename = "label", skip_serializing_if = "Option::is_none")]
    pub comparability_note: Option<String>,
    /// What sets its scores apart from others on the same tasks.
    pub conditions: Vec<String>,
    /// How many tasks the whole set has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub num_tasks: Option<usize>,
    /// Identifies the tasks with their answers.
    pub suite_hash: Option<String>,
    /// Identifies all that an agent meets.
    pub requests_hash: Option<String>,
    /// Those of this task set's settings that are not the whole run's. A run can thus be resumed with further sets.
    #[serde(rename = "part_settings")]
    pub set_settings: Settings,

    /// When the run began, in local time, as upstream's sidecars have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    /// The time, as in a file's name, by which the run takes its place among the others of its name. That is later than
    /// its files' time once `--resume` has chosen it over a run that began after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordered_at: Option<String>,
    /// The results file, in the same folder, whose rows the journal began with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_over_from: Option<String>,
    /// By task id, the place of each of the journal's tasks in the order in which a sample is drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample_order: Option<Map<String, Value>>,
}

/// Which tools each task offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum ToolSelection {
    /// All 27 tools
    #[default]
    All,
    /// The toolkits that the task lists, and the directory
    Domains,
}

impl RunSpec {
    /// Reads the first line of a journal of any format.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        RunSpec::of_header(path, &journal::read_header(path)?)
    }

    /// The same for a first line or a sidecar that has been read from `path`.
    pub fn of_header(path: &Path, header: &Map<String, Value>) -> Result<Self, InputError> {
        RunSpec::upgraded(header.clone()).map_err(|cause| {
            InputError::new(path, format!("its first line does not describe a run ({cause})"))
        })
    }

    /// Reads the JSON that the store keeps of a file. It gives `None` for another program's.
    pub fn of_json(text: &str) -> Option<Self> {
        let spec = RunSpec::upgraded(serde_json::from_str(text).ok()?).ok()?;
        (spec.harness == HARNESS).then_some(spec)
    }

    /// The spec as a journal's first line. A detail that is named like a field gives way to that field.
    pub fn to_header(&self) -> Map<String, Value> {
        crate::json::object(serde_json::json!(self))
    }

    /// A setting of the task set's, or else of the run's.
    pub fn setting(&self, name: &str) -> Option<&Value> {
        self.set_settings.get(name).or(self.settings.get(name))
    }

    /// The name by which the agent's model is priced, if it gave one.
    pub fn priced_as(&self) -> Option<&str> {
        self.details.get("priced_as")?.as_str()
    }

    /// The later of `stamp`, which is the time in its files' names, and [`RunSpec::ordered_at`].
    pub fn ordering_stamp<'a>(&'a self, stamp: &'a str) -> &'a str {
        match &self.ordered_at {
            Some(later) if DateTime::strptime(STAMP_FORMAT, later).is_ok() => {
                stamp.max(later.as_str())
            }
            _ => stamp,
        }
    }

    fn upgraded(header: Map<String, Value>) -> serde_json::Result<Self> {
        let mut spec = serde_json::from_value(Value::Object(header))?;
        upgrade::fill_in(&mut spec);
        Ok(spec)
    }
}

impl ToolSelection {
    /// As in the `tool_selection` column.
    pub fn name(self) -> &'static str {
        match self {
            ToolSelection::All => "all",
            ToolSelection::Domains => "domains",
        }
    }
}

/// The local time, in the form of [`RunSpec::started_at`].
pub fn local_time() -> String {
    jiff::Zoned::now().strftime("%Y-%m-%dT%H:%M:%S%.6f").to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec(header: &Value) -> RunSpec {
        RunSpec::of_header(Path::new("journal"), header.as_object().unwrap()).unwrap()
    }

    fn of_format_1(suite: &str, label: Option<&str>) -> RunSpec {
        let mut header = json!({
            "model_name": "m",
            "ground_truth_version": suite,
            "journal_format": 1,
            "shard": null,
            "settings": {"trials": 1, "time_limit_s": 600.0, "agent_command": "true"},
        });
        if let Some(label) = label {
            header["label"] = json!(label);
        }
        spec(&header)
    }

    fn of_format_2() -> Value {
        json!({
            "model_name": "rye",
            "provider": "custom",
            "priced_as": "rye-1",
            "tool_selection": "all",
            "ground_truth_version": "starter",
            "harness": "workbench",
            "journal_format": 2,
            "run_key": "2027-01-01_00-50-11",
            "shard": null,
            "settings": {
                "suite": "starter",
                "trials": 2,
                "max_turns": 20,
                "sample": {"size": 3, "seed": 0, "domains": []},
            },
            "prompts": {},
            "benchmark": "hh",
            "task_set": "hh",
            "label": "our tasks",
            "part_settings": {"suite": "starter (ac29a069)", "tools": []},
        })
    }

    #[test]
    fn format_1_gets_its_benchmark_from_its_suite() {
        let check = |spec: RunSpec, expected: [&str; 2]| {
            assert_eq!([spec.benchmark, spec.task_set], expected);
            assert_eq!((spec.prompts, spec.num_asked), (None, None));
        };
        check(of_format_1("bakery", None), ["workbench", "bakery"]);
        check(of_format_1("agentbench-db", Some("theirs")), ["db", "dbbench-std"]);
        // A user's own suite may have any name.
        check(of_format_1("starter-db", None), ["workbench", "starter-db"]);
    }

    #[test]
    fn a_shell_of_format_1_is_labelled_once_however_often_it_is_written() {
        let first = of_format_1("starter-os", Some("ours"));
        assert_eq!(first.conditions, ["unchecked Debian root"]);
        assert_eq!(spec(&Value::Object(first.to_header())), first);
    }

    #[test]
    fn format_2_is_written_back_with_all_that_it_had_and_in_upstreams_order() {
        let header = of_format_2();
        let spec = spec(&header);
        assert_eq!(spec.priced_as(), Some("rye-1"));
        assert_eq!(spec.settings.sample().map(|it| it.size), Some(3));
        assert_eq!(spec.setting("suite"), Some(&json!("starter (ac29a069)")));
        let written = spec.to_header();
        for (name, value) in header.as_object().unwrap() {
            // As text, since a shard's key depends on the order of the settings.
            assert_eq!(written[name].to_string(), value.to_string(), "{name}");
        }
        let first_keys: Vec<_> = written.keys().take(4).map(String::as_str).collect();
        assert_eq!(first_keys, ["model_name", "provider", "priced_as", "tool_selection"]);
    }

    #[test]
    fn twenty_turns_were_chosen_only_if_the_journal_says_so() {
        let mut header = of_format_2();
        assert_eq!(upgrade::chosen_turns(&spec(&header)), None);
        header["part_settings"]["turn_limit"] = json!(20);
        assert_eq!(upgrade::chosen_turns(&spec(&header)), Some(20));

        let mut header = of_format_2();
        header["settings"]["max_turns"] = json!(7);
        assert_eq!(upgrade::chosen_turns(&spec(&header)), Some(7));
    }

    #[test]
    fn another_programs_sidecar_is_no_spec() {
        assert!(RunSpec::of_json(&of_format_2().to_string()).is_some());
        assert!(RunSpec::of_json(r#"{"model_name": "m"}"#).is_none());
    }
}
