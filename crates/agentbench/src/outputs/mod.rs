//! Reads the output folders of upstream's two clients. Their rewards depend on task files that may be imported later, so
//! they are graded in SQL, after each change to the store.

mod agentrl;
mod client;
mod evidence;

use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use serde::Serialize;
use serde_json::{Value, json};
use workbench_core::children;
use workbench_core::database::Database;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::{InputError, Result};
use workbench_core::json::object;
use workbench_core::reader::{ENVIRONMENT_SCORER, Reader, RecordedEpisode, RecordedPart};

use crate::environments::database::answers::Answer;

/// The reader of AgentBench's output folders.
pub struct Outputs;

/// One agent on one task set in one folder. What is serialised is the part's `details`.
#[derive(Default, Serialize)]
struct SampleSet {
    #[serde(skip)]
    folder: String,
    #[serde(skip)]
    agent: String,
    #[serde(skip)]
    task: String,
    #[serde(skip)]
    environment: Option<&'static str>,
    /// Samples that only ever met an error.
    #[serde(skip)]
    num_lost: usize,
    /// Why its samples cannot be scored.
    #[serde(skip)]
    flaw: Option<String>,
    #[serde(skip)]
    samples: Vec<Sample>,
    release: &'static str,
    layout: &'static str,
    num_torn_lines: usize,
    num_repeats: usize,
    num_error_rows: usize,
    num_unread_traces: usize,
    /// The text of its `overall.json`.
    overall: Option<String>,
}

/// Upstream's word for an episode.
struct Sample {
    sample_index: String,
    trial: u32,
    status: String,
    /// In UTC.
    ended_at: Option<DateTime>,
    recorded_reward: Option<f64>,
    result: Option<Value>,
    answer: Option<Answer>,
    messages: Vec<TranscriptLine>,
}

impl Reader for Outputs {
    fn name(&self) -> &'static str {
        "agentbench"
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        if !path.is_dir() {
            return None;
        }
        if agentrl::is_in(path) {
            return Some(vec![path.join(agentrl::FILE)]);
        }
        // A folder of folders can have a summary that is called `overall.json` too.
        let has_inner =
            || !path.join(client::FILES[0]).exists() && children(path).iter().any(|it| it.is_dir());
        (client::is_in(path) && !has_inner())
            .then(|| client::FILES.map(|name| path.join(name)).to_vec())
    }

    fn folder_of<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        let mut names = client::FILES.iter().chain([&agentrl::FILE]);
        if names.any(|name| file.ends_with(name)) { file.parent() } else { None }
    }

    fn read(&self, path: &Path) -> Result<Vec<RecordedPart>, InputError> {
        let sets =
            if agentrl::is_in(path) { agentrl::read(path)? } else { vec![client::read(path)?] };
        Ok(sets.into_iter().map(SampleSet::into_part).collect())
    }

    fn before_runs_are_formed(&self, store: &Database) -> Result<()> {
        if has_parts(store)? {
            store.run_script(sql!("store/fit_task_files"))?;
            store.run_script(sql!("store/grade"))?;
            store.run_script(sql!("store/form_runs"))?;
        }
        Ok(())
    }

    fn after_runs_are_formed(&self, store: &Database) -> Result<()> {
        if has_parts(store)? {
            store.run_script(sql!("store/set_metrics"))?;
        }
        Ok(())
    }
}

fn has_parts(store: &Database) -> Result<bool> {
    Ok(!store.values::<bool>(sql!("store/has_parts"), &[])?.is_empty())
}

impl SampleSet {
    fn into_part(self) -> RecordedPart {
        let suite = format!("agentbench-{}", self.release);
        let mut part = RecordedPart::new(&suite, &self.agent, ENVIRONMENT_SCORER);
        let skipped = [
            (self.num_torn_lines, "lines that cannot be read"),
            (self.num_repeats, "repeated samples"),
            (self.num_unread_traces, "traces that are missing, unreadable or outside the folder"),
        ];
        for (count, what) in skipped.into_iter().filter(|(count, _)| *count > 0) {
            let place = format!("{}/{}/{}", self.folder, self.agent, self.task);
            part.notices.push(format!("`{place}`: skipped {what}: {count}"));
        }
        part.details = Some(json!(self).to_string());
        part.benchmark = self.environment.unwrap_or("unknown").to_owned();
        part.run_key = Some(self.folder);
        part.num_lost = self.num_lost;
        part.flaw = self.flaw;
        part.episodes = self.samples.into_iter().map(|it| it.into_episode(&self.task)).collect();
        part.task_set = self.task;
        part
    }
}

impl Sample {
    fn into_episode(self, task_set: &str) -> RecordedEpisode {
        let task_id = task_id(task_set, &self.sample_index);
        let mut episode = RecordedEpisode::new(&task_id, self.trial, &self.status);
        let mut details = object(json!(self.answer));
        details.insert("reward".to_owned(), json!(self.recorded_reward));
        episode.details = Some(Value::Object(details).to_string());
        episode.final_answer = match self.result.as_ref().and_then(|it| it.get("answer")) {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text.clone()),
            Some(other) => Some(other.to_string()),
        };
        episode.result = self.result.as_ref().map(Value::to_string);
        episode.task.sample_index = self.sample_index;
        episode.ended_at = self.ended_at;
        episode.messages = self.messages;
        episode
    }
}

/// v0.2's shell tasks have their split in their index too, as in `os-std` and `std-001-…`. The id has it once.
fn task_id(task_set: &str, sample_index: &str) -> String {
    match sample_index.split_once('-') {
        Some((split, rest)) if split.len() == 3 && task_set.ends_with(&format!("-{split}")) => {
            format!("{task_set}-{rest}")
        }
        _ => format!("{task_set}-{sample_index}"),
    }
}
