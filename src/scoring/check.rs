//! A task's `check`: SQL over the final state, for what an answer key cannot spell out.
//!
//! It holds if it finds a row, unless that is a lone false or zero. The calls that changed only rows that it allows are
//! left out of the replay, so that any rule set compares the rest with the key as usual.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use workbench_core::records;
use workbench_office::action::Action;
use workbench_office::files::suite::Task;
use workbench_office::sandbox::{Failure, RowChange, Sandbox, Session};

use super::replay::{Written, apply};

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
    let (mut session, mut changes, mut touched) =
        (Session::new(sandbox), Changes::new(), Vec::new());
    for (number, (_, action)) in actions.iter().enumerate() {
        if let Err(outage @ Failure::Unavailable(_)) = apply(&mut session, action) {
            return Err(outage);
        }
        let after = named(session.row_changes(), &changes, number);
        let names = changes.keys().chain(after.keys());
        let differing = names.filter(|name| changes.get(*name) != after.get(*name));
        touched.push(differing.cloned().collect::<Vec<_>>());
        changes = after;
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
    let allowed = allowed_rows(&changes, &found, query);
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

/// A new row keeps the name that it had `before` this action, if it was there.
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

/// Each row that was found allows one change: a new row, a deleted one, or an update of columns that the query names.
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

fn likeness(action: &Action) -> (String, Vec<(String, String)>) {
    let mut arguments: Vec<_> =
        action.arguments.iter().map(|(name, value)| (name.clone(), value.to_lowercase())).collect();
    arguments.sort();
    (action.tool.clone(), arguments)
}
