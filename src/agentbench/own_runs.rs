//! The journal of a run of ours, as samples.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::outputs::{Sample, SampleSet, in_utc};
use super::{Contents, Message, Runnable, messages, name_of};
use crate::error::InputError;
use crate::formats::journal::{self, Entry, Grade};
use crate::formats::layout;

#[derive(Deserialize)]
struct Header {
    model_name: String,
    ground_truth_version: String,
    run_id: String,
    run_key: String,
    instance: String,
    num_tasks: usize,
    num_trials: usize,
    priced_as: Option<String>,
    started_at: jiff::civil::DateTime,
}

/// WorkBench's journals have the same ending, and may be of a suite of the same name, but have no `label`.
pub fn is_journal(path: &Path) -> bool {
    name_of(path).ends_with(layout::JOURNAL_ENDING)
        && journal::read_header(path).is_ok_and(|header| header.contains_key("label"))
}

pub fn read(path: &Path) -> Result<Contents, InputError> {
    let journal = journal::read::<Entry>(path)?;
    let header = Header::deserialize(Value::Object(journal.header)).map_err(|cause| {
        InputError::new(path, format!("its first line does not describe a run ({cause})"))
    })?;
    let runnable = Runnable::named(&header.ground_truth_version).ok_or_else(|| {
        InputError::new(path, format!("`{}` is no AgentBench suite", header.ground_truth_version))
    })?;
    let (mut samples, mut seen, mut num_repeats) = (Vec::new(), HashSet::new(), 0);
    for (_, entry) in journal.entries {
        let Some(Grade { status, reward, answer, expected, cause }) = entry.grade else { continue };
        if !seen.insert((entry.task_id.clone(), entry.trial)) {
            num_repeats += 1;
            continue;
        }
        let mut messages = messages::read(&Value::Array(entry.transcript.messages));
        messages.retain(|Message { role, .. }| role != "system");
        samples.push(Sample {
            agent: header.model_name.clone(),
            task: runnable.task_set.to_owned(),
            sample_index: entry.task_id.strip_prefix(&format!("{}-", runnable.task_set)).unwrap_or(&entry.task_id).to_owned(),
            trial: entry.trial,
            status,
            ended_at: jiff::tz::Offset::UTC.to_timestamp(header.started_at).ok().and_then(in_utc),
            recorded_reward: Some(reward),
            result: Some(json!({"question": entry.task, "answer": answer, "expected": expected, "cause": cause}).to_string()),
            answer: None,
            messages,
            usage: entry.usage,
        });
    }
    let set = SampleSet {
        suite: runnable.suite.to_owned(),
        run_id: header.run_id,
        folder: header.run_key,
        release: "fc",
        layout: "journal",
        agent: header.model_name,
        task: runnable.task_set.to_owned(),
        environment: Some(runnable.environment),
        num_repeats,
        num_declared: Some(header.num_tasks.saturating_mul(header.num_trials)),
        instance: Some(header.instance),
        priced_as: header.priced_as,
        ..SampleSet::default()
    };
    Ok(Contents { sets: vec![set], samples, ..Contents::default() })
}
