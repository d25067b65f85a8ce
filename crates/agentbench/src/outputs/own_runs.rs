//! The journal of a run of ours, as samples.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use workbench_core::episode::Grade;
use workbench_core::episode::journal::{self, Entry};
use workbench_core::episode::spending::Settled;
use workbench_core::episode::transcript;
use workbench_core::error::InputError;
use workbench_core::file_name;
use workbench_core::json::object;

use super::Contents;
use super::client::{OwnSample, RoleUsage, Sample, SampleSet, in_utc};
use super::journal_upgrade::upgraded;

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
    benchmark: Option<String>,
    task_set: Option<String>,
    release: Option<String>,
    split: Option<String>,
    #[serde(default)]
    conditions: Vec<String>,
}

/// WorkBench's journals have the same ending, and may be of a suite of the same name, but have no `label`.
pub fn is_journal(path: &Path) -> bool {
    file_name(path).ends_with(journal::ENDING)
        && journal::read_header(path).is_ok_and(|header| header.contains_key("label"))
}

pub fn read(path: &Path) -> Result<Contents, InputError> {
    let journal = journal::read::<Entry>(path)?;
    let whole_header = json!(journal.header).to_string();
    let header = Header::deserialize(Value::Object(upgraded(journal.header))).map_err(|cause| {
        InputError::new(path, format!("its first line does not describe a run ({cause})"))
    })?;
    let (benchmark, task_set) = header
        .benchmark
        .zip(header.task_set)
        .ok_or_else(|| InputError::new(path, "its first line names no benchmark"))?;

    let (mut samples, mut seen, mut num_repeats) = (Vec::new(), HashSet::new(), 0);
    let mut settled = Settled::default();
    for (_, entry) in journal.entries {
        settled.add(entry.attempt_id.as_deref(), entry.outage.is_some(), entry.usage);
        // Format 1 has only the time at which the run began.
        let began = jiff::tz::Offset::UTC.to_timestamp(header.started_at).ok();
        let estimate = began.and_then(|it| {
            it.checked_add(std::time::Duration::from_millis(entry.duration_ms)).ok()
        });
        let key = (entry.task_id.clone(), entry.trial);
        match sample_of(
            Entry { ended_at: entry.ended_at.or(estimate), ..entry },
            &header.model_name,
            &task_set,
        ) {
            Some(sample) if seen.insert(key) => samples.push(sample),
            Some(_) => num_repeats += 1,
            None => {}
        }
    }
    let set = SampleSet {
        suite: header.ground_truth_version,
        run_id: header.run_id,
        folder: header.run_key,
        release: header.release.unwrap_or_else(|| "fc".to_owned()),
        layout: "journal",
        agent: header.model_name,
        task: task_set,
        environment: Some(benchmark),
        num_repeats,
        declared_split: header.split,
        header: Some(whole_header),
        conditions: Some(header.conditions.join("; ")).filter(|it| !it.is_empty()),
        num_declared: Some(header.num_tasks.saturating_mul(header.num_trials)),
        instance: Some(header.instance),
        priced_as: header.priced_as,
        ..SampleSet::default()
    };
    Ok(Contents { sets: vec![set], samples, other_payments: settled.other_payments(path)? })
}

/// `None` for an entry whose task was left open.
fn sample_of(entry: Entry, agent: &str, task_set: &str) -> Option<Sample> {
    let Grade { status, reward, result, answer, expected, cause } = entry.grade?;
    let (transcript, role_calls) =
        (Value::Array(entry.transcript.messages), entry.transcript.role_calls.into_iter());
    let (system_messages, messages) =
        transcript::read(&transcript).into_iter().partition(|it| it.role == "system");
    let mut result = object(result);
    result.extend(object(
        json!({"question": entry.task, "answer": answer, "expected": expected, "cause": cause}),
    ));
    Some(Sample {
        agent: agent.to_owned(),
        task: task_set.to_owned(),
        sample_index: entry
            .task_id
            .strip_prefix(&format!("{task_set}-"))
            .unwrap_or(&entry.task_id)
            .to_owned(),
        trial: entry.trial,
        status,
        ended_at: entry.ended_at.and_then(in_utc),
        recorded_reward: Some(reward),
        result: Some(Value::Object(result).to_string()),
        answer: None,
        messages,
        usage: entry.usage,
        own: Some(OwnSample {
            role_cost_usd: role_calls.as_slice().iter().map(|it| it.usage.cost_usd).sum(),
            role_usage: role_calls
                .map(|it| RoleUsage { model: it.model, usage: it.usage })
                .collect(),
            transcript: transcript.to_string(),
            system_messages,
            duration_ms: entry.duration_ms,
        }),
    })
}
