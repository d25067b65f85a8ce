//! Replays what the store has not yet replayed, several tasks and a window of ids at a time.

use std::collections::HashMap;
use std::ops::Range;

use arrow::array::{Array, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use rayon::prelude::*;
use serde::Deserialize;
use workbench_core::database::batches::{Batch, batches};
use workbench_core::error::{Error, Result};
use workbench_office::files::suite::Task;
use workbench_office::sandbox::Sandbox;

use super::attempts::{Attempt, Lane};
use crate::store::Store;

/// Tasks are dealt to lanes that share nothing. Their number is fixed, so that ids are the same on any machine.
/// No more cores than this are used, and one task's episodes get one.
const NUM_LANES: usize = 16;

pub struct Replayer {
    /// By suite.
    sandboxes: HashMap<i64, Sandbox>,
    /// The tasks that have a check or an expected answer, by key.
    checked: HashMap<i64, Task>,
    lanes: Vec<Lane>,
    /// Replayed, and yet to be appended.
    waiting: Vec<Batch>,
    /// The episodes that have a replay of their own, in order.
    firsts: Vec<i64>,
}

#[derive(Deserialize)]
struct CheckedTask {
    key_id: i64,
    #[serde(flatten)]
    task: Task,
}

impl Replayer {
    pub fn new(store: &Store) -> Result<Self> {
        let next = |sql| store.values::<i64>(sql, &[]).map(|ids| ids.into_iter().sum::<i64>());
        let call_id = next(sql!("scoring/steps", "next_call_id"))?;
        let row_id = next(sql!("scoring/steps", "next_row_id"))?;
        let lane =
            |at| Lane::new((call_id + at..).step_by(NUM_LANES), (row_id + at..).step_by(NUM_LANES));
        let checked = store.records::<CheckedTask>(sql!("scoring/steps", "checked_tasks"), &[])?;
        Ok(Replayer {
            sandboxes: HashMap::new(),
            checked: checked.into_iter().map(|it| (it.key_id, it.task)).collect(),
            lanes: (0..NUM_LANES as i64).map(lane).collect(),
            waiting: Vec::new(),
            firsts: Vec::new(),
        })
    }

    /// Replays these ids while those before them are being appended.
    pub fn replay(&mut self, store: &Store, ids: Range<i64>) -> Result<()> {
        let stored = store.select(sql!("scoring/to_replay"), &[&ids.start, &ids.end])?;
        let stored: Vec<_> = stored.collect::<Result<_>>()?;
        for suite in store.suites()? {
            let is_used =
                |batch| integers(batch, 1).is_some_and(|it| it.values().contains(&suite.suite_id));
            if !self.sandboxes.contains_key(&suite.suite_id) && stored.iter().any(is_used) {
                self.sandboxes.insert(suite.suite_id, store.sandbox(&suite)?);
            }
        }
        let (earlier, mut outcome) = (std::mem::take(&mut self.waiting), Ok(()));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| outcome = self.replay_stored(&stored));
            store.append_batches(earlier)
        })?;
        outcome
    }

    /// Appends the rest, and returns the episodes that have a replay of their own.
    pub fn finish(self, store: &Store) -> Result<Vec<i64>> {
        store.append_batches(self.waiting)?;
        Ok(self.firsts)
    }

    fn replay_stored(&mut self, stored: &[RecordBatch]) -> Result<()> {
        let mut dealt: [Vec<Attempt<'_>>; NUM_LANES] = Default::default();
        for batch in stored {
            let attempts = attempts_in(batch, &self.sandboxes, &self.checked).ok_or_else(|| {
                Error::Conversion("the stored actions have other types".to_owned())
            })?;
            attempts.for_each(|it| dealt[it.key_id.unsigned_abs() as usize % NUM_LANES].push(it));
        }
        let replay = |(lane, mut attempts): (&mut Lane, Vec<Attempt<'_>>)| {
            attempts.sort_by_key(|it| it.id);
            lane.replay(attempts)
        };
        let lanes = self.lanes.par_iter_mut().zip(dealt).with_max_len(1);
        let mut rows = Vec::new();
        for (attempts, others) in lanes.map(replay).collect::<Result<Vec<_>>>()? {
            rows.extend(attempts);
            self.waiting.extend(others);
        }
        rows.sort_by_key(|it| it.attempt_id);
        self.waiting.extend(batches(&rows)?);
        self.firsts.extend(rows.iter().filter(|it| it.is_to_judge).map(|it| it.attempt_id));
        Ok(())
    }
}

fn integers(batch: &RecordBatch, column: usize) -> Option<&Int64Array> {
    batch.columns().get(column)?.as_primitive_opt::<Int64Type>()
}

/// Read in place, since these are most of an import's bytes.
fn attempts_in<'a>(
    batch: &'a RecordBatch,
    sandboxes: &'a HashMap<i64, Sandbox>,
    checked: &'a HashMap<i64, Task>,
) -> Option<impl Iterator<Item = Attempt<'a>>> {
    let [.., errors, replies, actions] = batch.columns() else { return None };
    let (ids, suite_ids, key_ids) = (integers(batch, 0)?, integers(batch, 1)?, integers(batch, 2)?);
    let (errors, replies) = (errors.as_boolean_opt()?, replies.as_string_opt::<i32>()?);
    let actions = actions.as_list_opt::<i32>()?;
    let all = actions.values().as_string_opt::<i32>()?;
    let attempt = move |(row, span): (usize, &[i32])| {
        Some(Attempt {
            id: ids.value(row),
            key_id: key_ids.value(row),
            sandbox: sandboxes.get(&suite_ids.value(row))?,
            task: checked.get(&key_ids.value(row).abs()),
            has_error: errors.value(row),
            reply: replies.is_valid(row).then(|| replies.value(row)),
            actions: (span[0]..span[1]).map(|at| all.value(at as usize)).collect(),
        })
    };
    Some(actions.value_offsets().windows(2).enumerate().filter_map(attempt))
}
