//! Replays batches of episodes on all cores. Episodes that must get the same verdicts share one replay.

use std::collections::hash_map::{Entry, HashMap};

use foldhash::fast::RandomState;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use workbench_core::database::batches::{Batch, batches};
use workbench_core::error::Result;

use super::BUILT_IN_RULES;
use super::record::{JudgedEpisode, NextIds, Recorder};
use super::replay::{Execution, Replay, UnusualCall};
use super::suite_key::{KeyedTask, SuiteKey};

/// What a digest takes between two texts, and for a missing one. No text holds these bytes.
const SEPARATOR: [u8; 1] = [0xff];
const MISSING: [u8; 1] = [0xfe];

/// What the scorer reads of an episode.
pub(super) struct Episode<'a> {
    pub suite: &'a SuiteKey,
    pub task: &'a KeyedTask,
    /// Its actions, as [`crate::action::prepare`] leaves them.
    pub actions: Vec<&'a str>,
    pub error: &'a str,
    pub final_answer: Option<&'a str>,
}

/// What one row of `scoring.episodes` stands for in a Judge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    /// All the episodes that share a replay. Its `episode_id` is the replay's id.
    Replay,
    /// One episode. Its `episode_id` is its place in the batch.
    Episode,
}

/// Remembers which replays it has made, so that a later batch can share them.
#[derive(Default)]
pub(super) struct Replayer {
    replay_by_signature: HashMap<Signature, i64, RandomState>,
}

/// A digest of all that a built-in rule set's verdict rests on.
type Signature = [u8; 32];

/// A batch of episodes as rows. The first three fields have an item for each episode, in order.
#[derive(Default)]
pub(super) struct ReplayedBatch {
    pub replay_ids: Vec<i64>,
    /// The `episode_id` under which a Judge gives its verdict.
    pub judged_ids: Vec<i64>,
    pub unusual_calls: Vec<Vec<UnusualCall>>,
    /// The replays that no earlier batch had.
    pub new_replays: Vec<Batch>,
    /// What a Judge needs besides: the rows to judge, and the replay of each of their answer keys.
    pub judge_only: Vec<Batch>,
}

impl Unit {
    /// The coarsest unit that is right for the rule set with this SQL. A user's may read anything of an episode.
    pub fn for_rules(rules: &str) -> Unit {
        if BUILT_IN_RULES.iter().any(|(_, sql)| *sql == rules) {
            Unit::Replay
        } else {
            Unit::Episode
        }
    }
}

impl Replayer {
    /// [`Unit::Episode`] needs a new replayer, since a Judge has no replay of an earlier batch.
    pub fn replay(
        &mut self,
        episodes: &[Episode<'_>],
        unit: Unit,
        next_ids: &mut NextIds,
    ) -> Result<ReplayedBatch> {
        let executed: Vec<_> = episodes.par_iter().map(execute).collect::<Result<_>>()?;
        let mut batch = ReplayedBatch::default();
        let mut new_executions = Vec::new();
        let mut to_judge = Vec::new();
        for (place, (episode, (mut execution, signature))) in
            (0..).zip(episodes.iter().zip(executed))
        {
            batch.unusual_calls.push(std::mem::take(&mut execution.unusual_calls));
            let entry = self.replay_by_signature.entry(signature);
            let is_new = matches!(entry, Entry::Vacant(_));
            let replay_id = *entry.or_insert_with(|| next_ids.take_replay_id());
            if is_new {
                new_executions.push((replay_id, episode, execution));
            }
            let judged_id = match unit {
                Unit::Replay => replay_id,
                Unit::Episode => place,
            };
            if is_new || unit == Unit::Episode {
                to_judge.push((judged_id, replay_id, episode));
            }
            batch.replay_ids.push(replay_id);
            batch.judged_ids.push(judged_id);
        }

        let replays: Vec<(i64, Replay)> = new_executions
            .into_par_iter()
            .map(|(replay_id, episode, execution)| {
                // The key is replayed here, where all cores are at work, and is kept for below.
                episode.task.key_replay(&episode.suite.sandbox)?;
                let replay =
                    execution.into_replay(Some(&episode.task.task), episode.final_answer)?;
                Ok((replay_id, replay))
            })
            .collect::<Result<_>>()?;
        let mut recorder = Recorder::new(next_ids);
        let mut unmet_by_replay = HashMap::new();
        for (replay_id, replay) in &replays {
            recorder.record(*replay_id, replay);
            if let Some(unmet) = &replay.unmet {
                unmet_by_replay.insert(*replay_id, unmet.as_str());
            }
        }
        batch.new_replays = recorder.take_batches()?;

        let mut key_replay_by_task = HashMap::<usize, i64, RandomState>::default();
        let mut judged = Vec::new();
        for (episode_id, replay_id, episode) in to_judge {
            let key = episode.task.key_replay(&episode.suite.sandbox)?;
            let key_replay_id = *key_replay_by_task
                .entry(address_of(episode.task))
                .or_insert_with(|| recorder.record_new(key));
            let unmet = unmet_by_replay.get(&replay_id).copied();
            judged.push(JudgedEpisode {
                episode_id,
                replay_id,
                key_replay_id,
                episode,
                unmet,
                unit,
            });
        }
        batch.judge_only = recorder.take_batches()?;
        batch.judge_only.extend(batches(&judged)?);
        Ok(batch)
    }
}

fn execute<'a>(episode: &Episode<'a>) -> Result<(Execution<'a>, Signature)> {
    let execution = Execution::of(&episode.suite.sandbox, &episode.actions)?;
    let has_error = !episode.error.is_empty();
    let mut digest = Sha256::new();
    for number in [address_of(episode.task), usize::from(has_error), execution.num_failed_reads] {
        digest.update(number.to_le_bytes());
    }
    if episode.task.task.reads_final_reply() {
        digest.update(episode.final_answer.map_or(&MISSING[..], str::as_bytes));
    }
    if episode.task.task.may_read_logs() {
        for action in &episode.actions {
            digest.update(SEPARATOR);
            digest.update(action);
        }
    }
    // What was said before the final reply is among these.
    for write in &execution.writes {
        digest.update(SEPARATOR);
        digest.update(write.text);
    }
    Ok((execution, digest.finalize().into()))
}

/// Tells a task from every other while its suite is in memory. Its id would not, since a batch may span several suites.
fn address_of(task: &KeyedTask) -> usize {
    std::ptr::from_ref(task).addr()
}
