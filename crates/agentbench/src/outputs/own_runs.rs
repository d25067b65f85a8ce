//! The journal of a run of ours, as samples.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};
use workbench_core::episode::journal::{self, Entry};
use workbench_core::episode::spending::Settled;
use workbench_core::episode::{Grade, RunSpec, transcript, upgrade};
use workbench_core::error::InputError;
use workbench_core::file_name;
use workbench_core::json::object;

use super::Contents;
use super::client::{OwnSample, RoleUsage, Sample, SampleSet, in_utc};

/// WorkBench's journals have the same ending, and are read with its results files.
pub fn is_journal(path: &Path) -> bool {
    file_name(path).ends_with(journal::ENDING)
        && RunSpec::read(path).is_ok_and(|spec| spec.benchmark != "workbench")
}

pub fn read(path: &Path) -> Result<Contents, InputError> {
    let journal = journal::read::<Entry>(path)?;
    let spec = RunSpec::of_header(path, &journal.header)?;
    let lacking = |what: &str| InputError::new(path, format!("its first line names no {what}"));
    if spec.benchmark.is_empty() || spec.task_set.is_empty() {
        return Err(lacking("benchmark"));
    }
    if spec.name.is_empty() || spec.run_id.is_empty() || spec.suite.is_empty() {
        return Err(lacking("run"));
    }
    let num_tasks = spec.num_tasks.ok_or_else(|| lacking("`num_tasks`"))?;
    let num_trials = spec.num_trials.ok_or_else(|| lacking("`num_trials`"))?;

    let mut samples = Vec::new();
    let mut seen = HashSet::new();
    let mut num_repeats = 0;
    let mut settled = Settled::default();
    for (_, mut entry) in journal.entries {
        settled.add(entry.attempt_id.as_deref(), entry.outage.is_some(), entry.usage);
        entry.ended_at = upgrade::ended_at(&spec, &entry);
        let key = (entry.task_id.clone(), entry.trial);
        match sample_of(entry, &spec.name, &spec.task_set) {
            Some(sample) if seen.insert(key) => samples.push(sample),
            Some(_) => num_repeats += 1,
            None => {}
        }
    }
    let set = SampleSet {
        priced_as: spec.priced_as().map(str::to_owned),
        suite: spec.suite,
        run_id: spec.run_id,
        folder: spec.run_key.ok_or_else(|| lacking("`run_key`"))?,
        release: spec.release.ok_or_else(|| lacking("`release`"))?,
        layout: "journal",
        agent: spec.name,
        task: spec.task_set,
        environment: Some(spec.benchmark),
        num_repeats,
        declared_split: spec.split,
        header: Some(json!(journal.header).to_string()),
        conditions: Some(spec.conditions.join("; ")).filter(|it| !it.is_empty()),
        num_declared: Some(num_tasks.saturating_mul(num_trials as usize)),
        instance: Some(spec.instance.ok_or_else(|| lacking("`instance`"))?),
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
