//! Reads the journals of our own runs, which say which run they are of.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use serde_json::{Value, json};

use super::{ENVIRONMENT_SCORER, ModelUsage, PartEpisode, Reader, RunPart, Score};
use crate::episode::journal::{self, Entry};
use crate::episode::spending::{self, Settled};
use crate::episode::{Grade, HARNESS, RunSpec, transcript, upgrade};
use crate::error::InputError;
use crate::file_name;
use crate::folders::{self, STAMP_FORMAT};
use crate::json::object;

/// The reader of every journal but those of one benchmark.
#[derive(Clone, Copy)]
pub struct JournalReader {
    /// The benchmark whose journals the [`SuiteReader`](super::SuiteReader) reads with its results files.
    pub except: &'static str,
}

impl Reader for JournalReader {
    fn name(&self) -> &'static str {
        "journal"
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let is_own = file_name(path).ends_with(journal::ENDING)
            && RunSpec::read(path).is_ok_and(|spec| spec.benchmark != self.except);
        is_own.then(|| vec![path.to_owned(), spending::log_of(path)])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let journal = journal::read::<Entry>(path)?;
        let spec = RunSpec::of_header(path, &journal.header)?;
        if spec.benchmark == self.except {
            let cause = format!("a journal of `{}` belongs in `{}`", self.except, folders::RESULTS);
            return Err(InputError::new(path, cause));
        }
        let mut part = described_part(path, &spec)?;

        let mut seen = HashSet::new();
        let mut num_repeats: usize = 0;
        let mut settled = Settled::default();
        for (_, entry) in journal.entries {
            let is_open = entry.outage.is_some();
            settled.add(entry.attempt_id.as_deref(), is_open, entry.usage);
            if is_open {
                continue;
            }
            if seen.insert((entry.task_id.clone(), entry.trial)) {
                part.episodes.push(episode_of(entry, &spec));
            } else {
                num_repeats += 1;
            }
        }
        if num_repeats > 0 {
            let key = part.run_key.as_deref().unwrap_or_default();
            let name = format!("{key}/{}/{}", part.model, part.task_set);
            part.notices.push(format!("`{name}`: skipped repeated samples: {num_repeats}"));
        }
        part.spec = Some(Value::Object(journal.header).to_string());
        part.details = Some(json!({"num_repeats": num_repeats}).to_string());
        part.other_payments = settled.other_payments(path)?;
        Ok(vec![part])
    }
}

/// All that a journal's first line says of its part.
fn described_part(path: &Path, spec: &RunSpec) -> Result<RunPart, InputError> {
    let lacking = |what: &str| InputError::new(path, format!("its first line names no {what}"));
    if spec.benchmark.is_empty() || spec.task_set.is_empty() {
        return Err(lacking("benchmark"));
    }
    if spec.name.is_empty() || spec.run_id.is_empty() || spec.suite.is_empty() {
        return Err(lacking("run"));
    }
    let num_tasks = spec.num_tasks.ok_or_else(|| lacking("`num_tasks`"))?;
    let num_trials = spec.num_trials.ok_or_else(|| lacking("`num_trials`"))?;
    let run_key = spec.run_key.clone().ok_or_else(|| lacking("`run_key`"))?;
    let instance = spec.instance.clone().ok_or_else(|| lacking("`instance`"))?;
    if spec.release.is_none() {
        return Err(lacking("`release`"));
    }

    let started_at = spec.started_at.as_ref().and_then(|it| it.parse::<DateTime>().ok());
    let ordered_at =
        spec.ordered_at.as_ref().and_then(|it| DateTime::strptime(STAMP_FORMAT, it).ok());
    Ok(RunPart {
        benchmark: spec.benchmark.clone(),
        suite: spec.suite.clone(),
        task_set: spec.task_set.clone(),
        run_id: spec.run_id.clone(),
        model: spec.name.clone(),
        scorer: ENVIRONMENT_SCORER.to_owned(),
        split: spec.split.clone(),
        priced_as: spec.priced_as().map(str::to_owned),
        harness: Some(HARNESS.to_owned()),
        run_key: Some(run_key),
        instance: Some(instance),
        shard: spec.shard.clone(),
        run_timestamp: ordered_at.or(started_at).map(|it| it.strftime(STAMP_FORMAT).to_string()),
        started_at: started_at.max(ordered_at),
        num_trials: Some(num_trials),
        num_planned: Some(num_tasks.saturating_mul(num_trials as usize)),
        conditions: Some(spec.conditions.join("; ")).filter(|it| !it.is_empty()),
        ..RunPart::default()
    })
}

/// A journal's entry as an episode. One without a grade has no score until its benchmark's scorer gives one, which
/// finds its actions in `details`.
fn episode_of(entry: Entry, spec: &RunSpec) -> PartEpisode {
    let mut episode = PartEpisode::new(entry.task_id.as_str(), entry.trial);
    episode.set_end(upgrade::ended_at(spec, &entry));
    episode.task.request = Some(entry.task.clone());
    episode.usage = entry.usage;
    episode.duration_ms = Some(entry.duration_ms);
    episode.messages = transcript::read(&Value::Array(entry.transcript.messages));
    let role_calls = entry.transcript.role_calls;
    episode.role_cost_usd = role_calls.iter().map(|it| it.usage.cost_usd).sum::<Option<f64>>();
    let role_usage =
        role_calls.into_iter().map(|it| ModelUsage { model: it.model, usage: it.usage });
    episode.role_usage = Some(role_usage.collect());

    let Some(Grade { status, reward, result, answer, expected, cause }) = entry.grade else {
        episode.error = Some(entry.error);
        episode.final_answer = entry.final_answer;
        episode.details = Some(json!({"actions": entry.actions}).to_string());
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
    episode.scores = vec![Score { cause, ..Score::new(ENVIRONMENT_SCORER, reward) }];
    episode
}
