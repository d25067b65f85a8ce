//! Notes how each action of each attempt went, and finds the attempts that can share one replay.

use std::collections::HashMap;
use std::ops::Range;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::record::record;
use super::replay::{Replayed, apply, is_read};
use crate::base::error::{Error, Result};
use crate::office::action::Action;
use crate::office::sandbox::{Failure, Sandbox, Session};
use crate::store::Store;

/// What it has learnt lasts from one window of ids to the next.
#[derive(Default)]
pub struct Replayer {
    sandboxes: HashMap<i64, Sandbox>,
    /// The first episode with each signature.
    firsts: HashMap<[u8; 32], i64, RandomState>,
}

/// An episode or an answer key, as the store has it.
struct Attempt {
    id: i64,
    suite_id: i64,
    key_id: i64,
    has_error: bool,
    /// Only if the task has an expected answer.
    reply: Option<String>,
    /// Places in the window's distinct actions.
    actions: Vec<usize>,
}

#[derive(serde::Deserialize)]
struct CheckedTask {
    key_id: i64,
    #[serde(flatten)]
    task: crate::office::files::suite::Task,
}

#[derive(Serialize)]
struct AttemptRow {
    attempt_id: i64,
    replay_id: i64,
    call_ids: Vec<usize>,
}

#[derive(Serialize)]
struct CallRow<'a> {
    call_id: usize,
    tool: Option<&'a str>,
    arguments: Option<Pairs<'a>>,
    outcome: &'static str,
    message: Option<String>,
}

struct Pairs<'a>(&'a [(String, String)]);

impl Replayer {
    pub fn replay(&mut self, store: &Store, ids: Range<i64>) -> Result<()> {
        let batches: Vec<_> = store
            .select(sql!("scoring/to_replay"), &[&ids.start, &ids.end])?
            .collect::<Result<_>>()?;
        let mut texts = IndexSet::<&str, RandomState>::default();
        let attempts =
            batches.iter().map(|batch| attempts_in(batch, &mut texts)).collect::<Option<Vec<_>>>();
        let mut attempts: Vec<_> = attempts
            .ok_or_else(|| Error::Conversion("the stored actions have other types".to_owned()))?
            .into_iter()
            .flatten()
            .collect();
        attempts.sort_by_key(|it| it.id);
        for suite in store.suites()? {
            if !self.sandboxes.contains_key(&suite.suite_id)
                && attempts.iter().any(|it| it.suite_id == suite.suite_id)
            {
                self.sandboxes.insert(suite.suite_id, store.sandbox(&suite)?);
            }
        }
        attempts.retain(|it| self.sandboxes.contains_key(&it.suite_id));

        let parsed: Vec<(Result<Action, Failure>, bool)> = texts
            .iter()
            .collect::<Vec<_>>()
            .par_iter()
            .map(|text| (text.parse(), is_read(text)))
            .collect();
        let try_out = |attempt: &Attempt| {
            let (mut session, mut signature) =
                (Session::new(&self.sandboxes[&attempt.suite_id]), Sha256::new());
            signature.update(
                [attempt.key_id, attempt.has_error.into()].map(i64::to_le_bytes).as_flattened(),
            );
            if let Some(reply) = &attempt.reply {
                signature = signature.chain_update(reply).chain_update([0xfe]);
            }
            let (mut failures, mut num_failed_reads) = (Vec::new(), 0_usize);
            for &at in &attempt.actions {
                let failure = apply(&mut session, &parsed[at].0).err();
                if parsed[at].1 {
                    num_failed_reads += usize::from(matches!(failure, Some(Failure::Raised(_))));
                } else {
                    // No text holds this byte.
                    signature = signature.chain_update(texts[at]).chain_update([0xff]);
                }
                failures.push(failure);
            }
            (
                failures,
                num_failed_reads,
                signature.chain_update(num_failed_reads.to_le_bytes()).finalize(),
            )
        };
        let tried: Vec<_> = attempts.par_iter().map(try_out).collect();

        let first_call_id: usize =
            store.values(sql!("scoring/steps", "next_call_id"), &[])?.pop().unwrap_or(0);
        let (mut calls, mut rows, mut firsts) =
            (IndexSet::<_, RandomState>::default(), Vec::new(), Vec::new());
        for (attempt, (failures, num_failed_reads, signature)) in attempts.iter().zip(&tried) {
            let is_key = attempt.id == attempt.key_id;
            let replay_id = if is_key {
                attempt.id
            } else {
                *self.firsts.entry((*signature).into()).or_insert(attempt.id)
            };
            firsts.extend((replay_id == attempt.id).then_some((attempt, *num_failed_reads)));
            let call_ids = attempt
                .actions
                .iter()
                .zip(failures)
                .map(|call| first_call_id + calls.insert_full(call).0);
            rows.push(AttemptRow {
                attempt_id: attempt.id,
                replay_id,
                call_ids: call_ids.collect(),
            });
        }
        let call_row = |(call_id, (&at, failure)): (usize, (&usize, &Option<Failure>))| {
            let action = parsed[at].0.as_ref().ok();
            CallRow {
                call_id,
                tool: action.map(|it| it.tool.as_str()),
                arguments: action.map(|it| Pairs(&it.arguments)),
                outcome: failure.as_ref().map_or("ok", Failure::outcome),
                message: failure.as_ref().map(Failure::to_string),
            }
        };
        store.append("attempts", &rows)?;
        store.append(
            "distinct_calls",
            &(first_call_id..).zip(calls).map(call_row).collect::<Vec<_>>(),
        )?;

        let checked: Vec<CheckedTask> =
            store.records(sql!("scoring/steps", "checked_tasks"), &[])?;
        let checked: HashMap<_, _> = checked.into_iter().map(|it| (it.key_id, it.task)).collect();
        let replay = |(attempt, num_failed_reads): &(&Attempt, usize)| {
            let writes: Vec<_> = attempt
                .actions
                .iter()
                .filter(|at| !parsed[**at].1)
                .map(|at| (texts[*at], &parsed[*at].0))
                .collect();
            Replayed::new(
                &self.sandboxes[&attempt.suite_id],
                checked.get(&attempt.key_id.abs()),
                attempt.reply.as_deref(),
                &writes,
                *num_failed_reads,
            )
        };
        let replayed: Vec<_> = firsts.par_iter().map(replay).collect();
        let first_row_id =
            store.values(sql!("scoring/steps", "next_row_id"), &[])?.pop().unwrap_or(0);
        record(store, first_row_id, firsts.iter().map(|it| it.0.id).zip(&replayed))
    }
}

impl Serialize for Pairs<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// Read in place, since these are most of an import's bytes.
fn attempts_in<'a>(
    batch: &'a RecordBatch,
    texts: &mut IndexSet<&'a str, RandomState>,
) -> Option<Vec<Attempt>> {
    let [ids, suite_ids, key_ids, errors, replies, actions] = batch.columns() else { return None };
    let replies = replies.as_string_opt::<i32>()?;
    let [ids, suite_ids, key_ids] =
        [ids, suite_ids, key_ids].map(|it| it.as_primitive_opt::<Int64Type>());
    let (ids, suite_ids, key_ids, errors, actions) =
        (ids?, suite_ids?, key_ids?, errors.as_boolean_opt()?, actions.as_list_opt::<i32>()?);
    let all = actions.values().as_string_opt::<i32>()?;
    let attempt = |(row, span): (usize, &[i32])| Attempt {
        id: ids.value(row),
        suite_id: suite_ids.value(row),
        key_id: key_ids.value(row),
        has_error: errors.value(row),
        reply: replies.is_valid(row).then(|| replies.value(row).to_owned()),
        actions: (span[0]..span[1]).map(|at| texts.insert_full(all.value(at as usize)).0).collect(),
    };
    Some(actions.value_offsets().windows(2).enumerate().map(attempt).collect())
}
