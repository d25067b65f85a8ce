//! What either client's folder says, and the same as a part of a run.

use serde_json::{Value, json};
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::import::{ENVIRONMENT_SCORER, PartEpisode, RunPart};
use workbench_core::json::object;

use crate::environments::database::answers::Answer;

/// One agent on one task set in one folder.
#[derive(Default)]
pub struct SampleSet {
    /// The name of the run's folder.
    pub folder: String,
    pub release: &'static str,
    /// Which client wrote the folder: `v0.2`, `agentrl`, or `hybrid` for v0.2's client on the function-calling release.
    pub layout: &'static str,
    pub agent: String,
    pub task_set: String,
    pub environment: Option<&'static str>,
    pub samples: Vec<Sample>,
    pub num_torn_lines: usize,
    pub num_repeats: usize,
    pub num_error_rows: usize,
    /// Samples that only ever met an error.
    pub num_lost: usize,
    pub num_unread_traces: usize,
    /// The JSON of its `overall.json`.
    pub overall: Option<String>,
    /// Why its samples cannot be scored.
    pub flaw: Option<String>,
}

/// One attempt at a task, in AgentBench's word.
pub struct Sample {
    pub sample_index: String,
    pub trial: u32,
    pub status: String,
    pub ended_at: Option<jiff::Timestamp>,
    pub recorded_reward: Option<f64>,
    pub result: Option<Value>,
    /// Set where it is to be graded against a database task's labels.
    pub answer: Option<Answer>,
    pub messages: Vec<TranscriptLine>,
}

impl SampleSet {
    /// The set as a part of a run. Its episodes have no scores yet, since those depend on the task files that the store has.
    pub fn into_part(self) -> RunPart {
        let name = format!("{}/{}/{}", self.folder, self.agent, self.task_set);
        let skipped = [
            (self.num_torn_lines, "lines that cannot be read"),
            (self.num_repeats, "repeated samples"),
            (self.num_unread_traces, "traces that are missing, unreadable or outside the folder"),
        ];
        let notices = skipped
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("`{name}`: skipped {what}: {count}"))
            .collect();
        let details = json!({
            "release": self.release,
            "layout": self.layout,
            "num_torn_lines": self.num_torn_lines,
            "num_repeats": self.num_repeats,
            "num_error_rows": self.num_error_rows,
            "num_unread_traces": self.num_unread_traces,
            "overall": self.overall,
        });
        let episodes = self.samples.into_iter().map(|it| it.into_episode(&self.task_set)).collect();
        let suite = format!("agentbench-{}", self.release);
        RunPart {
            benchmark: self.environment.unwrap_or("unknown").to_owned(),
            run_id: format!("{suite}/{}", self.agent),
            suite,
            task_set: self.task_set,
            model: self.agent,
            scorer: ENVIRONMENT_SCORER.to_owned(),
            run_key: Some(self.folder),
            num_lost: self.num_lost,
            flaw: self.flaw,
            details: Some(details.to_string()),
            episodes,
            notices,
            ..RunPart::default()
        }
    }
}

impl Sample {
    fn into_episode(self, task_set: &str) -> PartEpisode {
        let mut episode = PartEpisode::new(task_id(task_set, &self.sample_index), self.trial);
        episode.task.sample_index = Some(self.sample_index);
        episode.status = Some(self.status);
        episode.set_end(self.ended_at);
        episode.messages = self.messages;
        if let Some(result) = self.result {
            episode.final_answer = match &result["answer"] {
                Value::Null => None,
                Value::String(text) => Some(text.clone()),
                other => Some(other.to_string()),
            };
            episode.result = Some(result.to_string());
        }
        let mut details = object(json!(self.answer));
        details.insert("reward".to_owned(), json!(self.recorded_reward));
        episode.details = Some(Value::Object(details).to_string());
        episode
    }
}

/// A task's id: the set's name and the index. v0.2's shell tasks have their split in both, and their ids have it once.
fn task_id(task_set: &str, index: &str) -> String {
    match index.split_once('-') {
        Some((split, rest)) if split.len() == 3 && task_set.ends_with(&format!("-{split}")) => {
            format!("{task_set}-{rest}")
        }
        _ => format!("{task_set}-{index}"),
    }
}
