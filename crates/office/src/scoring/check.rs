//! A task's `check`: SQL over the final state, for what an answer key cannot spell out.
//!
//! It holds if it finds a row, unless that only says no. The changes that it allows, and that are not the key's own,
//! are left out of the replay, so that any rule set compares the rest with the key as usual.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::{Map, Value};
use workbench_core::error::Result;

use super::allowed::{Check, allowed_rows, take_back_keys_places};
use super::compared::{Edit, Remainder, unexcused_forms};
use super::key_writes::{Traced, find_key_rows, find_key_writes};
use super::log::Log;
use super::replay::{Call, outage};
use super::trace::{RowName, trace};
use crate::files::suite::Task;
use crate::sandbox::{Failure, RowChange, Session};

/// What a task's check makes of an episode.
pub(super) struct Checked<'a> {
    /// Why the check does not hold.
    pub unmet: Option<String>,
    /// What is left to be compared with the key, if it excuses any write.
    pub remainder: Option<Remainder<'a>>,
}

/// Why the task's check cannot be used, given the state that its key leaves.
pub(super) fn check_error(session: &Session<'_>, task: &Task) -> Option<String> {
    let query = task.check_sql.as_ref()?;
    match session.select(query, &log_of_key(session, task).tables()) {
        Err(failure) => Some(format!("`check` fails: {failure}")),
        // A check of what was called or said need not allow any change.
        Ok(_) if task.may_read_logs() => None,
        Ok(found) if !found.has_ids && task.ground_truth_actions.as_ref()?.is_empty() => Some(
            "`check` would allow no change, and there is no `outcome`; select the rows themselves, with their table's first column under its own name".to_owned(),
        ),
        Ok(_) => None,
    }
}

fn log_of_key(session: &Session<'_>, task: &Task) -> Log {
    let key = task.ground_truth_actions.iter().flatten();
    let outcomes: Vec<_> = key.map(|action| (action.as_str(), "ok")).collect();
    Log::of(session.sandbox(), &outcomes, None)
}

/// Runs the check `query` on the state that `writes` have left in `session`.
pub(super) fn apply_check<'a>(
    session: &Session<'_>,
    task: &Task,
    query: &str,
    writes: &[Call<'a>],
    log: &Log,
) -> Result<Checked<'a>> {
    let (found, unmet) = match session.select(query, &log.tables()) {
        Err(Failure::Unavailable(cause)) => return Err(outage(&cause)),
        Err(failure) => {
            (Vec::new(), Some(format!("The task's check fails on its final state: {failure}")))
        }
        Ok(found) if holds(&found.rows) => (found.rows, None),
        Ok(found) => {
            (found.rows, Some("The task's check does not hold of its final state.".to_owned()))
        }
    };
    // Telling which write changed which row is slow, and is needless unless the check found rows by their ids.
    let is_id_found = |change: &RowChange| match (change.cells.first(), found.first()) {
        (Some((id_column, _)), Some(row)) => row.keys().any(|column| column == &**id_column),
        _ => false,
    };
    if !session.row_changes().iter().any(is_id_found) {
        return Ok(Checked { unmet, remainder: None });
    }

    let (changes, effects) = trace(&mut Session::new(session.sandbox()), writes)?;
    let key: Vec<_> = task
        .ground_truth_actions
        .iter()
        .flatten()
        .map(|it| Call::parse(it, session.sandbox()))
        .collect();
    let mut key_session = Session::new(session.sandbox());
    let (key_changes, key_effects) = trace(&mut key_session, &key)?;
    let ignored_columns = task.ignore_columns.as_deref().unwrap_or_default();
    let check = Check { query, key_changes: &key_changes, ignored_columns };
    let mut allowed = allowed_rows(&changes, &found, &check);
    let are_keys = find_key_writes(
        Traced { calls: writes, effects: &effects },
        Traced { calls: &key, effects: &key_effects },
        ignored_columns,
    );
    let mut keys_rows = HashSet::new();
    for (effect, _) in effects.iter().zip(&are_keys).filter(|(_, is_keys)| **is_keys) {
        keys_rows.extend(effect.touched.iter().map(|(row, _)| row));
    }
    let done_rows = find_key_rows(&changes, &key_changes, &keys_rows, ignored_columns);
    keys_rows.extend(&done_rows);
    if keys_rows.iter().any(|row| !allowed.contains(*row))
        && allowed.iter().any(|row| !keys_rows.contains(row))
    {
        let found_of_key = match key_session.select(query, &log_of_key(session, task).tables()) {
            Err(Failure::Unavailable(cause)) => return Err(outage(&cause)),
            outcome => outcome.map(|it| it.rows).unwrap_or_default(),
        };
        let meant = allowed_rows(&key_changes, &found_of_key, &check);
        take_back_keys_places(&mut allowed, &changes, &keys_rows, &meant);
    }

    let mut remainder = Remainder::default();
    let mut edits_by_row = IndexMap::<RowName, Vec<Edit>>::new();
    let mut has_excused = false;
    for ((write, effect), is_keys) in writes.iter().zip(effects).zip(are_keys) {
        let is_beyond_key = !effect.touched.is_empty() && !is_keys;
        // One write may both make a change of the key's and one that is allowed.
        let mut is_excused = is_beyond_key;
        for (row, forms) in effect.touched {
            let is_row_excused =
                is_beyond_key && allowed.contains(&row) && !done_rows.contains(&row);
            is_excused &= is_row_excused;
            has_excused |= is_row_excused;
            edits_by_row.entry(row).or_default().push(Edit { is_excused: is_row_excused, forms });
        }
        remainder.goes_beyond_key |= is_beyond_key && !is_excused;
        // A write that failed might work once the excused ones are gone.
        let is_void = effect.has_failed && write.in_2024(session.sandbox()) == write.action;
        if !is_excused && !is_void {
            remainder.writes.push(write.text);
            remainder.sent_mail.extend(effect.sent_mail);
        }
    }
    remainder.rows = edits_by_row.values().flat_map(|edits| unexcused_forms(edits)).collect();
    Ok(Checked { unmet, remainder: has_excused.then_some(remainder) })
}

/// Whether a check that found these rows holds. A row of nothing but truth values is a list of conditions, which must all be met.
fn holds(found: &[Map<String, Value>]) -> bool {
    let says_no = |row: &Map<String, Value>| {
        row.values().all(|it| it.is_boolean() || it.is_null()) && row.values().any(|it| *it != true)
    };
    match found {
        [only] if only.len() == 1 && only.values().all(|it| *it == 0) => false,
        rows => !rows.iter().all(says_no),
    }
}
