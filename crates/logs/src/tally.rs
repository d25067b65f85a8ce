//! Counts a run's episodes, and tells the user what its score leaves out.

use std::collections::HashMap;

use jiff::civil::DateTime;
use serde::Serialize;
use workbench_core::folders::STAMP_FORMAT;
use workbench_core::import::{PartEpisode, RunPart, Score};

use crate::fields::short_hash;

/// The scorer's name where a harness gives each episode one reward.
pub(crate) const REWARD: &str = "reward";
/// The status of an episode that its harness leaves out of the score, through no fault of the agent's.
pub(crate) const LEFT_OUT: &str = "workflow error";
/// Why an episode of tau-bench or tau2 most often fails.
pub(crate) const WRONG_DATABASE: &str =
    "It did not leave the database as the task's expected calls do.";
/// How far a stated score may be from ours through rounding alone.
const TOLERANCE: f64 = 1e-6;

/// A run's key: its start where that is known, and a hash of what no other run has.
pub(crate) fn run_key(start: Option<DateTime>, identity: &impl Serialize) -> String {
    match start {
        Some(start) => format!("{}_{}", start.strftime(STAMP_FORMAT), short_hash(identity)),
        None => short_hash(identity),
    }
}

/// A score, or else the reason for having none.
pub(crate) fn score_or(scorer: &str, score: Option<f64>, cause: &str) -> Score {
    let cause = score.is_none().then(|| cause.to_owned());
    Score { scorer: scorer.to_owned(), score, cause, ..Score::default() }
}

/// Numbers each task's episodes from 1, in the order in which they come.
pub(crate) fn number_trials(episodes: &mut [PartEpisode]) {
    let mut counts: HashMap<String, u32> = HashMap::new();
    for episode in episodes {
        let count = counts.entry(episode.task.task_id.clone()).or_default();
        *count += 1;
        episode.trial = *count;
    }
}

/// Tells of the episodes that a part lacks, and of those that have no score.
pub(crate) fn tell_of_gaps(part: &mut RunPart) {
    let run_id = &part.run_id;
    let num_episodes = part.episodes.len();
    if let Some(num_planned) = part.num_planned
        && num_episodes < num_planned
    {
        let is_stated = part.stated_scores.iter().any(|it| it.scorer == part.scorer);
        let outcome = if is_stated {
            "its score is the one that its harness states, with no interval"
        } else {
            "it has no score"
        };
        part.notices.push(format!(
            "run `{run_id}` has only {num_episodes} of its {num_planned} episodes, so {outcome}"
        ));
    }
    let num_unscored = num_episodes - scores_by(part, &part.scorer).len();
    if num_unscored > 0 {
        part.notices.push(format!(
            "run `{run_id}` has no score for {num_unscored} of its {num_episodes} episodes; they do not count as 0"
        ));
    }
}

/// Tells the user if the mean of a part's episodes is not what its log states.
pub(crate) fn check_stated(part: &mut RunPart, scorer: &str, stated: f64) {
    let scores = scores_by(part, scorer);
    if scores.is_empty() {
        return;
    }
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    if (mean - stated).abs() > TOLERANCE * stated.abs().max(1.0) {
        part.notices.push(format!(
            "run `{}` states {stated} for `{scorer}`, but the mean of its episodes is {mean}",
            part.run_id
        ));
    }
}

/// The scores that one scorer gave.
pub(crate) fn scores_by(part: &RunPart, scorer: &str) -> Vec<f64> {
    let scores = part.episodes.iter().flat_map(|it| &it.scores);
    scores.filter(|it| it.scorer == scorer).filter_map(|it| it.score).collect()
}
