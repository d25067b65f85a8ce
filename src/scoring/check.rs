//! A task's `check`: SQL over the final state, for what an answer key cannot spell out.
//!
//! It holds if it finds a row, unless that is a lone false. The calls that changed only rows that it found are left out
//! of the replay, so that any rule set compares the rest with the key as usual.

use serde_json::{Map, Value};

use super::replay::{Written, apply};
use crate::base::records;
use crate::office::action::Action;
use crate::office::files::suite::Task;
use crate::office::sandbox::{Failure, RowChange, Sandbox, Session};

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
        let differing = before
            .iter()
            .filter(|it| !changes.contains(it))
            .chain(changes.iter().filter(|it| !before.contains(it)));
        touched.push(differing.map(row_of).collect::<Vec<_>>());
    }
    let found = match session.select(query) {
        Err(outage @ Failure::Unavailable(_)) => return Err(outage),
        Err(failure) => {
            return Ok((
                actions.to_vec(),
                Some(format!("The task's check fails on its final state: {failure}")),
            ));
        }
        Ok(found) => found,
    };
    let is_lone_false = matches!(found.as_slice(), [only] if only.len() == 1 && only.values().all(|it| matches!(it, Value::Bool(false) | Value::Null)));
    let allowed: Vec<_> = changes
        .iter()
        .filter(|change| found.iter().any(|row| names(row, change)))
        .map(row_of)
        .collect();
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
    Ok((
        left,
        (found.is_empty() || is_lone_false)
            .then(|| "The task's check does not hold of its final state.".to_owned()),
    ))
}

/// Its table and its id.
fn row_of(change: &RowChange) -> (String, Option<String>) {
    (change.table_name().to_owned(), change.cells.first().and_then(|it| it.1.clone()))
}

/// Whether a row that the check found has the changed row's id, and agrees with it in any other column that both have.
fn names(found: &Map<String, Value>, change: &RowChange) -> bool {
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
