//! A task's `check`: SQL over the final state, for what an answer key cannot spell out.
//!
//! It holds if it finds a row, unless that only says no. What calls did that changed only rows that it allows
//! is left out of the replay, so that any rule set compares the rest with the key as usual.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Map, Value};
use workbench_core::error::Result;
use workbench_core::records;

use super::compared::{Edit, Remainder, unexcused_forms};
use super::key_writes::{Traced, find_key_writes};
use super::log::Log;
use super::replay::{Call, outage};
use super::trace::{Changes, RowName, trace};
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
    let mut allowed = allowed_rows(&changes, &found, query);
    let key: Vec<_> =
        task.ground_truth_actions.iter().flatten().map(|it| Call::parse(it)).collect();
    let mut key_session = Session::new(session.sandbox());
    let (key_changes, key_effects) = trace(&mut key_session, &key)?;
    let are_keys = find_key_writes(
        Traced { calls: writes, effects: &effects },
        Traced { calls: &key, effects: &key_effects },
        task.ignore_columns.as_deref().unwrap_or_default(),
    );
    let mut keys_rows = HashSet::new();
    for (effect, _) in effects.iter().zip(&are_keys).filter(|(_, is_keys)| **is_keys) {
        keys_rows.extend(effect.touched.iter().map(|(row, _)| row));
    }
    if keys_rows.iter().any(|row| !allowed.contains(*row))
        && allowed.iter().any(|row| !keys_rows.contains(row))
    {
        let found_of_key = match key_session.select(query, &log_of_key(session, task).tables()) {
            Err(Failure::Unavailable(cause)) => return Err(outage(&cause)),
            outcome => outcome.map(|it| it.rows).unwrap_or_default(),
        };
        let meant = allowed_rows(&key_changes, &found_of_key, query);
        take_back_keys_places(&mut allowed, &changes, &keys_rows, &meant);
    }

    let mut remainder = Remainder::default();
    let mut edits_by_row = IndexMap::<RowName, Vec<Edit>>::new();
    let mut has_excused = false;
    for ((write, effect), is_keys) in writes.iter().zip(effects).zip(are_keys) {
        let is_beyond_key = !effect.touched.is_empty() && !is_keys;
        let is_excused =
            is_beyond_key && effect.touched.iter().all(|(row, _)| allowed.contains(row));
        has_excused |= is_excused;
        remainder.goes_beyond_key |= is_beyond_key && !is_excused;
        for (row, forms) in effect.touched {
            edits_by_row.entry(row).or_default().push(Edit { is_excused, forms });
        }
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

/// A check with a `limit` may find a row in the place of the key's own, which would let a second payment through.
/// So each row of the key that the check is `meant` to find, and that the agent made, uses up one that is `allowed`.
fn take_back_keys_places(
    allowed: &mut HashSet<RowName>,
    changes: &Changes,
    keys_rows: &HashSet<&RowName>,
    meant: &HashSet<RowName>,
) {
    for table in meant.iter().map(RowName::table).collect::<HashSet<_>>() {
        let rows = changes.keys().filter(|row| row.table() == table);
        let (made, others): (Vec<_>, Vec<_>) = rows.partition(|row| keys_rows.contains(row));
        let num_meant = meant.iter().filter(|row| row.table() == table).count();
        let num_found = made.iter().filter(|row| allowed.contains(**row)).count();
        let mut num_displaced = num_meant.min(made.len()).saturating_sub(num_found);
        for row in others {
            if num_displaced > 0 && allowed.remove(row) {
                num_displaced -= 1;
            }
        }
    }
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

/// The changed rows that the check allows. Each row that it found allows one change in each table that the query names:
/// a new row, a deleted one, or an update of columns that it names. A whole row of one table allows only its own change.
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
    let is_union = is_named("union");
    let row_by_table: HashMap<_, _> =
        changes.values().flatten().map(|it| (it.table_name(), it)).collect();
    let mut tables_by_place = vec![Vec::<String>::new(); found.len()];
    let mut use_row_for = |change: &RowChange, is_table_named: bool| {
        let table = change.table_name().to_owned();
        // A row that was selected from one table must not excuse a change to a namesake, or to a row that it refers to.
        let is_free = |at: usize| {
            let tables = &tables_by_place[at];
            if row_by_table.values().any(|row| is_whole_row(&found[at], row)) {
                return tables.is_empty() && is_whole_row(&found[at], row_by_table[table.as_str()]);
            }
            tables.iter().all(|other| {
                let both = [row_by_table[other.as_str()], change];
                is_table_named && *other != table && !is_of_one_namesake(&found[at], both)
            })
        };
        let Some((column, id)) = change.cells.first() else { return false };
        let places = places_by_id.get(&(column.as_ref(), id.clone().unwrap_or_default()));
        let mut places = places.into_iter().flatten();
        let place = places.find(|at| is_free(**at) && describes(&found[**at], change, is_union));
        let Some(&place) = place else { return false };
        tables_by_place[place].push(table);
        true
    };

    // A deleted row and a new one can have the same id, and then it is the new one that was found.
    let mut ordered = Vec::new();
    for (name, forms) in changes {
        let is_table_named = forms.iter().any(|it| is_named(it.table_name()));
        ordered.push((is_table_named, name, forms));
    }
    ordered.sort_by_key(|(is_table_named, _, forms)| {
        (!is_table_named, forms.iter().all(|it| it.sign < 0))
    });
    let mut allowed = HashSet::new();
    for (is_table_named, name, forms) in ordered {
        let (new, old): (Vec<_>, Vec<_>) = forms.iter().partition(|it| it.sign > 0);
        let is_allowed = match (new.as_slice(), old.as_slice()) {
            ([new], [old]) => {
                use_row_for(new, is_table_named)
                    && new.cells.iter().all(|cell| old.cells.contains(cell) || is_named(&cell.0))
            }
            _ => forms.iter().all(|form| use_row_for(form, is_table_named)),
        };
        if is_allowed {
            allowed.insert(name.clone());
        }
    }
    allowed
}

/// Whether two tables name their ids alike, and a row that the check found has the columns of only one of them.
fn is_of_one_namesake(found: &Map<String, Value>, changes: [&RowChange; 2]) -> bool {
    let ids = changes.map(|change| change.cells.first().map(|it| &it.0));
    let has = |change: &RowChange, column: &str| change.cells.iter().any(|it| it.0 == column);
    ids[0] == ids[1]
        && changes.into_iter().any(|change| found.keys().all(|column| has(change, column.as_str())))
}

/// Whether a row that the check found has an id, and just the columns of the changed row's table.
fn is_whole_row(found: &Map<String, Value>, change: &RowChange) -> bool {
    let id = change.cells.first().and_then(|(column, _)| found.get(column.as_ref()));
    id.is_some_and(|it| !it.is_null())
        && found.len() == change.cells.len()
        && change.cells.iter().all(|(column, _)| found.contains_key(column.as_ref()))
}

/// Whether a row that the check found has the changed row's id, and agrees with it in any other column that both have.
fn describes(found: &Map<String, Value>, change: &RowChange, is_union: bool) -> bool {
    let agrees = |at: usize| {
        let (column, cell) = &change.cells[at];
        match found.get(column.as_ref()) {
            // A union of two tables has nulls in the columns that one of them did not select.
            Some(Value::Null) if is_union && at > 0 => true,
            Some(value) => records::cell(value.clone()) == cell.clone().unwrap_or_default(),
            None => at > 0,
        }
    };
    (0..change.cells.len()).all(agrees)
}
