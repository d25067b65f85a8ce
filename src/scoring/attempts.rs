//! Notes how each action of each attempt went, and replays only the first of the attempts that wrote the same.

use std::collections::HashMap;

use arrow::array::ArrayRef;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};
use workbench_core::database::batches::{Batch, Columns, batches, id_lists, ids, text_maps, texts};
use workbench_core::error::Result;
use workbench_office::action::Action;
use workbench_office::files::suite::Task;
use workbench_office::sandbox::{Failure, Sandbox, Session};

use super::record::{END, FreeIds, MISSING, Recorder};
use super::replay::{Replayed, apply, is_read};

/// An episode or an answer key, as the store has it.
pub struct Attempt<'a> {
    pub id: i64,
    pub key_id: i64,
    pub sandbox: &'a Sandbox,
    /// Only if it has a check or an expected answer.
    pub task: Option<&'a Task>,
    pub has_error: bool,
    /// Only if the task has an expected answer.
    pub reply: Option<&'a str>,
    pub actions: Vec<&'a str>,
}

pub struct AttemptRow {
    pub attempt_id: i64,
    replay_id: i64,
    call_ids: Vec<i64>,
    /// It is an episode with a replay of its own.
    pub is_to_judge: bool,
}

/// Replays the attempts at some of the tasks. What it has learnt lasts from one window of ids to the next.
pub struct Lane {
    /// The first episode with each signature.
    replay_by_signature: HashMap<[u8; 32], SharedReplay, RandomState>,
    free_call_ids: FreeIds,
    recorder: Recorder,
}

struct SharedReplay {
    replay_id: i64,
    /// No read changes how a write goes, so these hold for all that share the replay.
    ids_of_writes: Box<[i64]>,
}

/// A distinct action, and the id of each way that it has gone.
struct Parsed {
    action: Result<Action, Failure>,
    is_read: bool,
    calls: Vec<(Option<Failure>, i64)>,
}

struct CallRow<'a> {
    call_id: i64,
    action: Option<&'a Action>,
    failure: Option<&'a Failure>,
}

type Actions<'a> = IndexMap<&'a str, Parsed, RandomState>;

impl Lane {
    pub fn new(free_call_ids: FreeIds, free_row_ids: FreeIds) -> Self {
        Lane {
            replay_by_signature: HashMap::default(),
            free_call_ids,
            recorder: Recorder::new(free_row_ids),
        }
    }

    /// Returns a row for each attempt, and the rows of the other tables.
    pub fn replay(&mut self, attempts: Vec<Attempt<'_>>) -> Result<(Vec<AttemptRow>, Vec<Batch>)> {
        let mut actions = Actions::default();
        let rows =
            attempts.into_iter().map(|it| self.take(&it, &mut actions)).collect::<Result<_>>()?;
        let calls = actions.values().flat_map(|Parsed { action, calls, .. }| {
            calls.iter().map(|(failure, call_id)| CallRow {
                call_id: *call_id,
                action: action.as_ref().ok(),
                failure: failure.as_ref(),
            })
        });
        let mut others = batches(&calls.collect::<Vec<_>>())?;
        others.extend(self.recorder.take()?);
        Ok((rows, others))
    }

    fn take<'a>(&mut self, attempt: &Attempt<'a>, actions: &mut Actions<'a>) -> Result<AttemptRow> {
        let places: Vec<_> = attempt.actions.iter().map(|text| place_of(text, actions)).collect();
        let is_read: Vec<_> = places.iter().map(|at| actions[*at].is_read).collect();
        let writes = || (0..places.len()).filter(|at| !is_read[*at]);
        let mut session = Session::new(attempt.sandbox);
        let mut try_out = |place: &usize| apply(&mut session, &actions[*place].action).err();

        // The writes after the last read need trying only if they are new.
        let (to_last_read, rest) =
            places.split_at(is_read.iter().rposition(|it| *it).map_or(0, |at| at + 1));
        let mut failures: Vec<_> = to_last_read.iter().map(&mut try_out).collect();
        let num_failed_reads = (failures.iter().zip(&is_read))
            .filter(|it| matches!(it, (Some(Failure::Raised(_)), true)))
            .count();
        let signature = signature(attempt, writes(), num_failed_reads);
        let first = self.replay_by_signature.get(&signature);
        if first.is_none() {
            failures.extend(rest.iter().map(try_out));
        }

        let mut known = first.iter().flat_map(|it| &it.ids_of_writes);
        let mut failures = failures.into_iter();
        let call_id = |(place, is_read): (&usize, &bool)| {
            let failure = failures.next().flatten();
            let known = if *is_read { None } else { known.next().copied() };
            known.unwrap_or_else(|| actions[*place].call_id(failure, &mut self.free_call_ids))
        };
        let call_ids: Vec<_> = places.iter().zip(&is_read).map(call_id).collect();
        let replay_id = first.map_or(attempt.id, |it| it.replay_id);
        if first.is_none() {
            let written = writes().map(|at| (attempt.actions[at], &actions[places[at]].action));
            let Attempt { sandbox, task, reply, .. } = *attempt;
            let replayed =
                Replayed::new(sandbox, task, reply, &Vec::from_iter(written), num_failed_reads);
            self.recorder.record(replay_id, &replayed)?;
            let ids_of_writes = writes().map(|at| call_ids[at]).collect();
            self.replay_by_signature.insert(signature, SharedReplay { replay_id, ids_of_writes });
        }
        let is_to_judge = replay_id == attempt.id && attempt.id != attempt.key_id;
        Ok(AttemptRow { attempt_id: attempt.id, replay_id, call_ids, is_to_judge })
    }
}

impl Parsed {
    fn call_id(&mut self, failure: Option<Failure>, free_ids: &mut FreeIds) -> i64 {
        let known = self.calls.iter().find(|it| it.0 == failure).map(|it| it.1);
        known.unwrap_or_else(|| {
            let call_id = free_ids.next().unwrap_or_default();
            self.calls.reserve_exact(1);
            self.calls.push((failure, call_id));
            call_id
        })
    }
}

fn place_of<'a>(text: &'a str, actions: &mut Actions<'a>) -> usize {
    let entry = actions.entry(text);
    let place = entry.index();
    entry.or_insert_with(|| Parsed {
        action: text.parse(),
        is_read: is_read(text),
        calls: Vec::new(),
    });
    place
}

/// The same for episodes that must get the same verdicts. An answer key shares its replay with none.
fn signature(
    attempt: &Attempt<'_>,
    writes: impl Iterator<Item = usize>,
    num_failed_reads: usize,
) -> [u8; 32] {
    let Attempt { id, key_id, has_error, reply, .. } = *attempt;
    let numbers = [key_id, (id == key_id).into(), has_error.into(), num_failed_reads as i64];
    let mut digest = Sha256::new_with_prefix(numbers.map(i64::to_le_bytes).as_flattened());
    digest.update(reply.map_or(&MISSING[..], str::as_bytes));
    for at in writes {
        digest = digest.chain_update(END).chain_update(attempt.actions[at]);
    }
    digest.finalize().into()
}

impl Columns for AttemptRow {
    const TABLE: &'static str = "attempts";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        Ok(vec![
            ids(rows.iter().map(|it| it.attempt_id)),
            ids(rows.iter().map(|it| it.replay_id)),
            id_lists(rows.iter().map(|it| &it.call_ids)),
        ])
    }
}

impl Columns for CallRow<'_> {
    const TABLE: &'static str = "distinct_calls";

    fn columns(rows: &[Self]) -> Result<Vec<ArrayRef>> {
        let arguments = rows.iter().map(|row| {
            Some(row.action?.arguments.iter().map(|it| (it.0.as_str(), Some(it.1.as_str()))))
        });
        let messages: Vec<_> = rows.iter().map(|it| it.failure.map(Failure::to_string)).collect();
        Ok(vec![
            ids(rows.iter().map(|it| it.call_id)),
            texts(rows.iter().map(|it| it.action.map(|action| action.tool.as_str()))),
            text_maps(arguments)?,
            texts(rows.iter().map(|it| it.failure.map_or("ok", Failure::outcome))),
            texts(messages.iter().map(Option::as_deref)),
        ])
    }
}
