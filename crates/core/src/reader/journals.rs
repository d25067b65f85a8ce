//! Reads the journals of our own runs. A run enters the store by the id in its [`RunSpec`].

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use serde_json::{Value, json};

use super::{
    ENVIRONMENT_SCORER, ModelUsage, Reader, RecordedEpisode, RecordedPart, RecordedScore, in_utc,
};
use crate::episode::journal::{self, Entry};
use crate::episode::spending::{self, Settled};
use crate::episode::{Grade, HARNESS, RunSpec, transcript, upgrade};
use crate::error::InputError;
use crate::file_name;
use crate::folders::STAMP_FORMAT;
use crate::json::object;

/// The reader of our own journals.
pub struct Journals {
    /// The benchmark whose journals are read together with its other files, and so not here.
    pub except: &'static str,
}

impl Reader for Journals {
    fn name(&self) -> &'static str {
        "journal"
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let is_journal = file_name(path).ends_with(journal::ENDING)
            && RunSpec::read(path).is_ok_and(|spec| spec.benchmark != self.except);
        is_journal.then(|| vec![path.to_owned(), spending::log_of(path)])
    }

    fn read(&self, path: &Path) -> Result<Vec<RecordedPart>, InputError> {
        let journal = journal::read::<Entry>(path)?;
        let spec = RunSpec::of_header(path, &journal.header)?;
        let mut part = part_of(&spec).map_err(|lacking| {
            InputError::new(path, format!("its first line names no {lacking}"))
        })?;
        part.spec = Some(json!(journal.header).to_string());

        let mut seen = HashSet::new();
        let mut num_repeats = 0;
        let mut settled = Settled::default();
        for (_, mut entry) in journal.entries {
            settled.add(entry.attempt_id.as_deref(), entry.outage.is_some(), entry.usage);
            if entry.outage.is_some() {
                continue;
            }
            if seen.insert((entry.task_id.clone(), entry.trial)) {
                entry.ended_at = upgrade::ended_at(&spec, &entry);
                part.episodes.push(episode_of(entry, &spec.task_set));
            } else {
                num_repeats += 1;
            }
        }
        if num_repeats > 0 {
            let key = part.run_key.as_deref().unwrap_or_default();
            let place = format!("{key}/{}/{}", part.model, part.task_set);
            part.notices.push(format!("`{place}`: skipped repeated samples: {num_repeats}"));
        }
        part.details = Some(json!({"num_repeats": num_repeats}).to_string());
        part.other_payments = settled.other_payments(path)?;
        Ok(vec![part])
    }
}

/// Fails with what the header lacks.
fn part_of(spec: &RunSpec) -> Result<RecordedPart, &'static str> {
    if spec.benchmark.is_empty() || spec.task_set.is_empty() {
        return Err("benchmark");
    }
    if spec.name.is_empty() || spec.run_id.is_empty() || spec.suite.is_empty() {
        return Err("run");
    }
    let num_tasks = spec.num_tasks.ok_or("`num_tasks`")?;
    let num_trials = spec.num_trials.ok_or("`num_trials`")?;
    let started_at = spec.started_at.as_ref().and_then(|it| it.parse::<DateTime>().ok());
    let ordered_at =
        spec.ordered_at.as_ref().and_then(|it| DateTime::strptime(STAMP_FORMAT, it).ok());
    Ok(RecordedPart {
        benchmark: spec.benchmark.clone(),
        task_set: spec.task_set.clone(),
        run_id: spec.run_id.clone(),
        split: spec.split.clone(),
        priced_as: spec.priced_as().map(str::to_owned),
        harness: Some(HARNESS.to_owned()),
        run_key: Some(spec.run_key.clone().ok_or("`run_key`")?),
        instance: Some(spec.instance.clone().ok_or("`instance`")?),
        shard: spec.shard.clone(),
        started_at: started_at.max(ordered_at),
        num_trials: Some(num_trials),
        num_planned: Some(num_tasks.saturating_mul(num_trials as usize)),
        conditions: Some(spec.conditions.join("; ")).filter(|it| !it.is_empty()),
        ..RecordedPart::new(&spec.suite, &spec.name, ENVIRONMENT_SCORER)
    })
}

fn episode_of(entry: Entry, task_set: &str) -> RecordedEpisode {
    let mut episode = RecordedEpisode::new(&entry.task_id, entry.trial, "");
    if let Some(index) = entry.task_id.strip_prefix(&format!("{task_set}-")) {
        episode.task.sample_index = index.to_owned();
    }
    episode.task.request = Some(entry.task.clone());
    episode.messages = transcript::read(&Value::Array(entry.transcript.messages));
    episode.usage = entry.usage;
    episode.duration_ms = Some(entry.duration_ms);
    episode.ended_at = entry.ended_at.and_then(in_utc);
    let role_calls = entry.transcript.role_calls;
    episode.role_cost_usd = role_calls.iter().map(|it| it.usage.cost_usd).sum();
    let usage = role_calls.into_iter().map(|it| ModelUsage { model: it.model, usage: it.usage });
    episode.role_usage = Some(usage.collect());

    let Some(Grade { status, reward, result, answer, expected, cause }) = entry.grade else {
        episode.status = None;
        episode.error = Some(entry.error);
        episode.final_answer = entry.final_answer;
        episode.actions = Some(entry.actions);
        return episode;
    };
    let mut result = object(result);
    result.extend(object(
        json!({"question": entry.task, "answer": answer, "expected": expected, "cause": cause}),
    ));
    episode.result = Some(Value::Object(result).to_string());
    episode.status = Some(status);
    episode.final_answer = answer;
    episode.task.reference = Some(expected);
    episode.scores.push(RecordedScore { cause, ..RecordedScore::new(ENVIRONMENT_SCORER, reward) });
    episode
}
