//! A task's `check`: SQL over the final state, for what an answer key cannot spell out.
//!
//! It holds if it finds a row, unless that is a lone false or zero. The calls that changed only rows that it allows are
//! left out of the replay, so that any rule set compares the rest with the key as usual.

use serde_json::{Map, Value};

use super::replay::{Written, apply};
use crate::base::records;
use crate::office::action::Action;
use crate::office::files::suite::Task;
use crate::office::sandbox::{Failure, RowChange, Sandbox, Session};

/// A table, and a row's place in the fresh one or else its id, which a deleted row may have had too.
type RowName = (String, Result<usize, Option<String>>);

/// Why the task's check cannot be used, given the state that its key leaves.
pub fn check_error(session: &Session<'_>, task: &Task) -> Option<String> {
    match session.select(task.check_sql.as_ref()?) {
        Err(failure) => Some(format!("`check` fails: {failure}")),
        Ok(found) if !found.has_ids && task.ground_truth_actions.as_ref()?.is_empty() => Some(
            "`check` would allow no change, and there is no `outcome`; select the rows themselves, with their table's first column under its own name".to_owned(),
        ),
        Ok(_) => None,
    }
}

/// The actions that are left, and why the check does not hold. It fails only with [`Failure::Unavailable`].
pub fn apply_check<'a>(
    sandbox: &Sandbox,
    task: &Task,
    query: &str,
    actions: &[Written<'a>],
) -> Result<(Vec<Written<'a>>, Option<String>), Failure> {
    let (mut session, mut changes, mut touched) = (Session::new(sandbox), Vec::new(), Vec::new());
    for (_, action) in actions {
        if let Err(outage @ Failure::Unavailable(_)) = apply(&mut session, action) {
            return Err(outage);
        }
        let before = std::mem::replace(&mut changes, session.row_changes());
        let count = |all: &[RowChange], change| all.iter().filter(|it| *it == change).count();
        let differing =
            before.iter().chain(&changes).filter(|it| count(&before, *it) != count(&changes, *it));
        touched.push(differing.map(name_of).collect::<Vec<_>>());
    }
    let found = match session.select(query) {
        Err(outage @ Failure::Unavailable(_)) => return Err(outage),
        Err(failure) => {
            return Ok((
                actions.to_vec(),
                Some(format!("The task's check fails on its final state: {failure}")),
            ));
        }
        Ok(found) => found.rows,
    };
    let is_false = |value: &Value| value.is_null() || *value == false || *value == 0;
    let holds = match found.as_slice() {
        [only] if only.len() == 1 => !only.values().all(is_false),
        rows => !rows.is_empty(),
    };
    let allowed = allowed_rows(&changes, found, query);
    let key: Vec<_> = task
        .ground_truth_actions
        .iter()
        .flatten()
        .filter_map(|it| it.parse().ok())
        .map(|it| likeness(&it))
        .collect();
    let is_excused = |(_, action): &Written<'_>, rows: &Vec<_>| {
        !rows.is_empty()
            && rows.iter().all(|row| allowed.contains(row))
            && action.as_ref().is_ok_and(|it| !key.contains(&likeness(it)))
    };
    let left = actions
        .iter()
        .zip(&touched)
        .filter(|(action, rows)| !is_excused(action, rows))
        .map(|it| *it.0)
        .collect();
    Ok((left, (!holds).then(|| "The task's check does not hold of its final state.".to_owned())))
}

/// Each row that was found allows one change: a new row, a deleted one, or an update of columns that the query names.
fn allowed_rows(
    changes: &[RowChange],
    mut found: Vec<Map<String, Value>>,
    query: &str,
) -> Vec<RowName> {
    let other_half = |change: &RowChange| {
        changes.iter().find(|it| {
            it.origin.is_some() && it.sign != change.sign && name_of(it) == name_of(change)
        })
    };
    let is_named = |column: &str| {
        let pattern = regex::Regex::new(&format!(r"(?i)(^|\W){}(\W|$)", regex::escape(column)));
        pattern.is_ok_and(|it| it.is_match(query))
    };
    let added = changes.iter().filter(|it| it.sign > 0);
    let deleted = changes.iter().filter(|it| it.sign < 0 && other_half(it).is_none());
    let (mut allowed, mut refused) = (Vec::new(), Vec::new());
    for change in added.chain(deleted) {
        let place = found.iter().position(|row| describes(row, change));
        let is_covered = other_half(change).is_none_or(|old| {
            change.cells.iter().all(|cell| old.cells.contains(cell) || is_named(&cell.0))
        });
        match place.map(|at| found.swap_remove(at)) {
            Some(_) if is_covered => allowed.push(name_of(change)),
            _ => refused.push(name_of(change)),
        }
    }
    allowed.retain(|it| !refused.contains(it));
    allowed
}

fn name_of(change: &RowChange) -> RowName {
    let id = || change.cells.first().and_then(|it| it.1.clone());
    (change.table_name().to_owned(), change.origin.ok_or_else(id))
}

/// Whether a row that the check found has the changed row's id, and agrees with it in any other column that both have.
fn describes(found: &Map<String, Value>, change: &RowChange) -> bool {
    let agrees = |at: usize| {
        let (column, cell) = &change.cells[at];
        found.get(column.as_ref()).map_or(at > 0, |value| {
            records::cell(value.clone()) == cell.clone().unwrap_or_default()
        })
    };
    (0..change.cells.len()).all(agrees)
}

fn likeness(action: &Action) -> (String, Vec<(String, String)>) {
    let mut arguments: Vec<_> =
        action.arguments.iter().map(|(name, value)| (name.clone(), value.to_lowercase())).collect();
    arguments.sort();
    (action.tool.clone(), arguments)
}
