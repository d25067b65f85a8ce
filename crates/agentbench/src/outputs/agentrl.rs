//! The folders of the AgentRL client: one `results.jsonl`, and a trace for each sample.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use workbench_core::episode::transcript;
use workbench_core::error::InputError;
use workbench_core::{file_name, json, read_text};

use super::client::{for_each_line, index_of};
use super::evidence;
use super::sample_set::{Sample, SampleSet};

pub const FILE: &str = "results.jsonl";

/// Whether the folder has AgentRL's results. Other programs write a file of that name too.
pub fn is_in(folder: &Path) -> bool {
    let mut start = Vec::new();
    let read =
        File::open(folder.join(FILE)).and_then(|file| file.take(1 << 20).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains("\"metric_reward\"")
}

pub fn read(folder: &Path) -> Result<Vec<SampleSet>, InputError> {
    let mut sets = BTreeMap::<(String, String), SampleSet>::new();
    let mut samples = IndexMap::<((String, String), u32, String), Sample>::new();
    let num_torn_lines = for_each_line(&folder.join(FILE), |row| {
        let text = |name: &str| row[name].as_str().map(str::to_owned);
        let agent = text("model")?;
        let task_set = text("task")?;
        let status = text("status")?;
        let sample_index = [&row["index"]["int_value"], &row["index"]["str_value"], &row["index"]]
            .into_iter()
            .find_map(index_of)?;
        let trial = u32::from(u16::try_from(row["run"].as_u64().unwrap_or(0)).ok()?) + 1;
        let set_key = (agent.clone(), task_set.clone());
        let set = sets.entry(set_key.clone()).or_insert_with(|| SampleSet {
            folder: file_name(folder),
            release: "fc",
            layout: "agentrl",
            environment: evidence::environment_by_name(&task_set),
            agent,
            task_set,
            ..SampleSet::default()
        });
        let key = (set_key, trial, sample_index.clone());
        // The first row counts, unless it has no reward and was tried again.
        if let Some(first) = samples.get(&key) {
            set.num_repeats += 1;
            if first.recorded_reward.is_some() {
                return Some(());
            }
        }
        let trace =
            text("raw_trace").or_else(|| text("task_trace")).map(|path| read_trace(folder, &path));
        set.num_unread_traces += usize::from(trace == Some(None));
        let messages = transcript::read(&trace.flatten().unwrap_or_default());
        set.environment = evidence::environment(&messages, &Value::Null).or(set.environment);
        let sample = Sample {
            sample_index,
            trial,
            status,
            ended_at: text("ts_end").and_then(|it| it.parse().ok()),
            recorded_reward: row["metric_reward"].as_f64(),
            result: text("result").map(|text| json::parse(&text).unwrap_or(Value::String(text))),
            answer: None,
            messages,
        };
        samples.insert(key, sample);
        Some(())
    })?;
    for ((set_key, _, _), sample) in samples {
        if let Some(set) = sets.get_mut(&set_key) {
            set.samples.push(sample);
        }
    }
    let mut sets: Vec<_> = sets.into_values().collect();
    let first = sets.first_mut().ok_or_else(|| {
        InputError::new(&folder.join(FILE), "no line of it is an AgentBench sample")
    })?;
    // A torn line does not say whose it was.
    first.num_torn_lines = num_torn_lines;
    Ok(sets)
}

/// A sample's trace file. Nothing outside the folder is read, whether `..`, a full path or a link leads there.
fn read_trace(folder: &Path, path: &str) -> Option<Value> {
    let file = folder.join(path.replace('\\', "/")).canonicalize().ok()?;
    if !file.starts_with(folder.canonicalize().ok()?) || !file.is_file() {
        return None;
    }
    json::parse(&read_text(&file).ok()?).ok()
}
