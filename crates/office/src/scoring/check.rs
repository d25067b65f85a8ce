//! A task's `check`: SQL over the final state, for what an answer key cannot spell out.
//!
//! It holds if it finds a row, unless that is a lone false or zero. The calls that changed only rows that it allows are
//! left out of the replay, so that any rule set compares the rest with the key as usual.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use workbench_core::error::Result;
use workbench_core::records;

use super::replay::{Call, failure_of, outage};
use crate::action::Action;
use crate::files::suite::Task;
use crate::sandbox::{Failure, RowChange, Session};

/// What a task's check makes of an episode.
pub(super) struct Checked<'a> {
    /// Why the check does not hold.
    pub unmet: Option<String>,
    /// The writes that it does not excuse, which are left to be compared with the key.
    pub remaining_writes: Vec<&'a str>,
}

/// Tells a changed row from every other of the episode.
#[derive(Clone, PartialEq, Eq, Hash)]
enum RowName {
    /// A table, and the row's place in it before the episode.
    Old(String, usize),
    /// A table, the row's id, and the number of the action that made it. A deleted row's id is given out again.
    New(String, Option<String>, usize),
}

/// What has become of each changed row: its old form, its new one, or both.
type Changes = indexmap::IndexMap<RowName, Vec<RowChange>>;

/// Why the task's check cannot be used, given the state that its key leaves.
pub(super) fn check_error(session: &Session<'_>, task: &Task) -> Option<String> {
    match session.select(task.check_sql.as_ref()?) {
        Err(failure) => Some(format!("`check` fails: {failure}")),
        Ok(found) if !found.has_ids && task.ground_truth_actions.as_ref()?.is_empty() => Some(
            "`check` would allow no change, and there is no `outcome`; select the rows themselves, with their table's first column under its own name".to_owned(),
        ),
        Ok(_) => None,
    }
}

/// Runs the check `query` on the state that `writes` have left in `session`.
pub(super) fn apply_check<'a>(
    session: &Session<'_>,
    task: &Task,
    query: &str,
    writes: &[Call<'a>],
) -> Result<Checked<'a>> {
    let (found, unmet) = match session.select(query) {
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
        return Ok(Checked { unmet, remaining_writes: writes.iter().map(|it| it.text).collect() });
    }

    let (changes, touched_by_write) = trace(Session::new(session.sandbox()), writes)?;
    let allowed = allowed_rows(&changes, &found, query);
    let key_actions = task.ground_truth_actions.iter().flatten();
    let key: Vec<_> =
        key_actions.filter_map(|it| it.parse().ok()).map(|it| normalized(&it)).collect();
    let mut remaining_writes = Vec::new();
    for (write, touched) in writes.iter().zip(&touched_by_write) {
        let is_excused = !touched.is_empty()
            && touched.iter().all(|row| allowed.contains(row))
            && write.action.as_ref().is_ok_and(|it| !key.contains(&normalized(it)));
        if !is_excused {
            remaining_writes.push(write.text);
        }
    }
    Ok(Checked { unmet, remaining_writes })
}

/// Whether a check that found these rows holds.
fn holds(found: &[Map<String, Value>]) -> bool {
    let is_false = |value: &Value| value.is_null() || *value == false || *value == 0;
    match found {
        [only] if only.len() == 1 => !only.values().all(is_false),
        rows => !rows.is_empty(),
    }
}

/// Makes the writes in a fresh session. Returns what they changed in all, and the rows that each of them touched.
fn trace(mut session: Session<'_>, writes: &[Call<'_>]) -> Result<(Changes, Vec<Vec<RowName>>)> {
    let mut changes = Changes::new();
    let mut touched_by_write = Vec::new();
    for (number, write) in writes.iter().enumerate() {
        if failure_of(&mut session, &write.action)?.is_some() {
            touched_by_write.push(Vec::new());
            continue;
        }
        let after = named(session.row_changes(), &changes, number);
        let names = changes.keys().chain(after.keys());
        let differing = names.filter(|name| changes.get(*name) != after.get(*name));
        touched_by_write.push(differing.cloned().collect::<Vec<_>>());
        changes = after;
    }
    Ok((changes, touched_by_write))
}

/// Names each changed row. A new row keeps the name that it had `before` this action, if it was there.
fn named(rows: Vec<RowChange>, before: &Changes, action_number: usize) -> Changes {
    let mut makers = HashMap::new();
    for name in before.keys() {
        if let RowName::New(table, id, maker) = name {
            makers.insert((table.as_str(), id), *maker);
        }
    }
    let mut changes = Changes::new();
    for row in rows {
        let table = row.table_name().to_owned();
        let name = match row.origin {
            Some(place) => RowName::Old(table, place),
            None => {
                let id = row.cells.first().and_then(|it| it.1.clone());
                let maker = makers.get(&(table.as_str(), &id)).copied().unwrap_or(action_number);
                RowName::New(table, id, maker)
            }
        };
        changes.entry(name).or_default().push(row);
    }
    changes
}

/// The changed rows that the check allows. Each row that it found allows one change:
/// a new row, a deleted one, or an update of columns that the query names.
fn allowed_rows(changes: &Changes, found: &[Map<String, Value>], query: &str) -> HashSet<RowName> {
    let mut named_columns = HashMap::new();
    let mut is_named = |column: &str| {
        *named_columns.entry(column.to_owned()).or_insert_with(|| {
            let pattern = format!(r"(?i)(^|\W){}(\W|$)", regex::escape(column));
            regex::Regex::new(&pattern).is_ok_and(|it| it.is_match(query))
        })
    };
    let id_columns: HashSet<_> =
        changes.values().flatten().filter_map(|it| Some(it.cells.first()?.0.as_ref())).collect();
    let mut places_by_id = HashMap::<_, Vec<usize>>::new();
    for (place, row) in found.iter().enumerate() {
        for (column, id) in row.iter().filter(|it| id_columns.contains(it.0.as_str())) {
            places_by_id
                .entry((column.as_str(), records::cell(id.clone())))
                .or_default()
                .push(place);
        }
    }
    let mut is_used = vec![false; found.len()];
    let mut use_row_for = |change: &RowChange| {
        let Some((column, id)) = change.cells.first() else { return false };
        let places = places_by_id.get(&(column.as_ref(), id.clone().unwrap_or_default()));
        let mut places = places.into_iter().flatten();
        let place = places.find(|at| !is_used[**at] && describes(&found[**at], change));
        place.inspect(|at| is_used[**at] = true).is_some()
    };

    // A deleted row and a new one can have the same id, and then it is the new one that was found.
    let (kept, deleted): (Vec<_>, Vec<_>) =
        changes.iter().partition(|(_, forms)| forms.iter().any(|it| it.sign > 0));
    let mut allowed = HashSet::new();
    for (name, forms) in kept.into_iter().chain(deleted) {
        let (new, old): (Vec<_>, Vec<_>) = forms.iter().partition(|it| it.sign > 0);
        let is_allowed = match (new.as_slice(), old.as_slice()) {
            ([new], [old]) => {
                use_row_for(new)
                    && new.cells.iter().all(|cell| old.cells.contains(cell) || is_named(&cell.0))
            }
            _ => forms.iter().all(&mut use_row_for),
        };
        if is_allowed {
            allowed.insert(name.clone());
        }
    }
    allowed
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

/// The action in a form that ignores the order of its arguments and their letter case.
fn normalized(action: &Action) -> (String, Vec<(String, String)>) {
    let mut arguments: Vec<_> =
        action.arguments.iter().map(|(name, value)| (name.clone(), value.to_lowercase())).collect();
    arguments.sort();
    (action.tool.clone(), arguments)
}
