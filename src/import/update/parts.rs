//! Appends what a reader has read to `parts`, `tasks`, `episodes` and `scores`.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use workbench_core::content_hash;
use workbench_core::episode::ToolSelection;
use workbench_core::error::{InputError, Result};
use workbench_core::event::Event;
use workbench_core::import::{
    Content, PartEpisode, Payer, Progress, Reading, RunPart, Score, Stale,
};

use super::{Update, logs};
use crate::benchmarks::reads_logs;

/// How many steps of the progress bar each file has. Half are for reading it, and half for storing it.
const STEPS_PER_FILE: u64 = 1000;

#[derive(Serialize)]
struct PartRow<'a> {
    part_id: i64,
    content_id: i64,
    content_hash: &'a str,
    reader: &'a str,
    given_suite: Option<&'a str>,
    tool_selection: &'a str,
    is_scripted: bool,
    num_episodes: usize,
    #[serde(flatten)]
    part: &'a RunPart,
}

#[derive(Serialize)]
struct TaskRow<'a> {
    task_key: i64,
    benchmark: &'a str,
    suite: &'a str,
    task_set: &'a str,
    task_id: &'a str,
    cluster: &'a str,
    sample_index: &'a str,
    request: Option<&'a str>,
    reference: Option<&'a [String]>,
    checksum: Option<&'a str>,
}

#[derive(Serialize)]
struct EpisodeRow<'a> {
    episode_id: i64,
    part_id: i64,
    task_key: i64,
    #[serde(flatten)]
    episode: &'a PartEpisode,
}

#[derive(Serialize)]
struct ScoreRow<'a> {
    episode_id: i64,
    #[serde(flatten)]
    score: &'a Score,
}

impl Update<'_> {
    pub(super) fn take_scored_runs(&self, stale: &[Stale<'_>]) -> Result<Vec<Reading>> {
        let observer = self.intake.observer;
        let total = stale.len() as u64 * STEPS_PER_FILE;
        let show = |done: u64| observer(Event::Progress { stage: "reading", done, total });
        let mut readings = Vec::new();
        for file in stale {
            let start = readings.len() as u64 * STEPS_PER_FILE;
            show(start);
            let progress = |share: f64| show(start + (share * STEPS_PER_FILE as f64) as u64);
            readings.push(self.take_parts(file, &progress)?);
        }
        show(total);
        Ok(readings)
    }

    fn take_parts(&self, stale: &Stale<'_>, progress: Progress<'_>) -> Result<Reading> {
        let &Stale { source, input, .. } = stale;
        let path = &input.location;
        let Some(reader) = &input.reader else {
            return Ok(Err(InputError::new(path, "it is in no known format")));
        };
        let names = logs::names_for(stale);
        let mut parts = match reader.read_as(path, &names, &|share: f64| progress(share / 2.0)) {
            Ok(parts) => parts,
            Err(problem) => return Ok(Err(problem)),
        };
        for part in &mut parts {
            if let Some(cause) = fault_of(part) {
                return Ok(Err(InputError::new(path, cause)));
            }
            fill_in(part);
        }
        for part in &parts {
            for notice in &part.notices {
                self.intake.notice(notice.clone());
            }
            if part.instance.is_some() {
                self.intake.set_payments(source, input, &payer_of(part), &part.other_payments)?;
            }
        }
        let contents: Vec<_> = parts.iter().map(|it| (it, &it.episodes)).collect();
        let hash = content_hash(&(reader.name(), contents));
        let is_log = reads_logs(reader.as_ref());
        let reading = self.add_once(&hash, |content_id| {
            for (at, part) in parts.iter().enumerate() {
                progress(0.5 + 0.5 * at as f64 / parts.len() as f64);
                let part_id = self.store.take_ids(1)?;
                let row = PartRow {
                    part_id,
                    content_id,
                    content_hash: &hash,
                    reader: reader.name(),
                    given_suite: is_log.then_some(part.suite.as_str()),
                    tool_selection: ToolSelection::All.name(),
                    is_scripted: part.model.starts_with("scripted-"),
                    num_episodes: part.episodes.len(),
                    part,
                };
                self.store.append("parts", &[row])?;
                self.append_episodes(part_id, part)?;
            }
            Ok(())
        })?;
        Ok(reading.map(|content| Content { names: names.into_list(), ..content }))
    }

    fn append_episodes(&self, part_id: i64, part: &RunPart) -> Result<()> {
        let task_ids: HashSet<_> = part.episodes.iter().map(|it| &it.task.task_id).collect();
        let first_task_key = self.store.take_ids(task_ids.len() + part.episodes.len())?;
        let first_episode_id = first_task_key + task_ids.len() as i64;
        let id_start = format!("{}-", part.task_set);

        let mut task_keys: HashMap<&str, i64> = HashMap::new();
        let mut tasks = Vec::new();
        let mut episodes = Vec::new();
        let mut scores = Vec::new();
        for (episode, episode_id) in part.episodes.iter().zip(first_episode_id..) {
            let task = &episode.task;
            let task_id = task.task_id.as_str();
            let new_key = first_task_key + tasks.len() as i64;
            let task_key = *task_keys.entry(task_id).or_insert(new_key);
            if task_key == new_key {
                let usual_index = task_id.strip_prefix(id_start.as_str()).unwrap_or(task_id);
                tasks.push(TaskRow {
                    task_key,
                    benchmark: &part.benchmark,
                    suite: &part.suite,
                    task_set: &part.task_set,
                    task_id,
                    cluster: task.cluster.as_deref().unwrap_or(task_id),
                    sample_index: task.sample_index.as_deref().unwrap_or(usual_index),
                    request: task.request.as_deref(),
                    reference: task.reference.as_deref(),
                    checksum: task.checksum.as_deref(),
                });
            }
            episodes.push(EpisodeRow { episode_id, part_id, task_key, episode });
            for score in &episode.scores {
                scores.push(ScoreRow { episode_id, score });
            }
        }
        self.store.append("tasks", &tasks)?;
        self.store.append("episodes", &episodes)?;
        self.store.append("scores", &scores)
    }
}

/// The size of score up to which the paired tests' sums cannot overflow.
const MAX_SCORE: f64 = 1e9;

/// What would make a part's numbers wrong, whichever reader gave it.
fn fault_of(part: &RunPart) -> Option<String> {
    let mut attempts = HashSet::new();
    for PartEpisode { task, trial, scores, .. } in &part.episodes {
        let task_id = &task.task_id;
        // JSON's readers and spreadsheets turn a long number into this, and several ids into one.
        if regex!(r"(?i)^-?\d(\.\d+)?e\+\d+$").is_match(task_id) {
            return Some(format!("the id `{task_id}` is a rounded number; save the ids as text"));
        }
        if !attempts.insert((task_id, trial)) {
            return Some(format!("task `{task_id}` is answered twice in trial {trial}"));
        }
        let mut scorers = HashSet::new();
        for Score { scorer, score, .. } in scores {
            if !scorers.insert(scorer) {
                return Some(format!("task `{task_id}` has two scores by `{scorer}`"));
            }
            if score.is_some_and(|it| !it.is_finite()) {
                return Some(format!("the score of task `{task_id}` by `{scorer}` is no number"));
            }
            if score.is_some_and(|it| it.abs() > MAX_SCORE) {
                return Some(format!(
                    "the score of task `{task_id}` by `{scorer}` is beyond the limit of {MAX_SCORE:e}"
                ));
            }
        }
    }
    None
}

/// Gives what a reader may leave out its usual value.
fn fill_in(part: &mut RunPart) {
    let trials: HashSet<u32> = part.episodes.iter().map(|it| it.trial).collect();
    if part.num_trials.is_none() && !trials.is_empty() {
        part.num_trials = u32::try_from(trials.len()).ok();
    }
    for episode in &mut part.episodes {
        if episode.status.is_none() && episode.error.is_none() {
            episode.error = Some(String::new());
        }
    }
}

fn payer_of(part: &RunPart) -> Payer<'_> {
    Payer {
        instance: part.instance.as_deref(),
        part: &part.task_set,
        suite: &part.suite,
        run_id: &part.run_id,
        model: &part.model,
        tool_selection: ToolSelection::All.name(),
        priced_as: part.priced_as.as_deref(),
    }
}
