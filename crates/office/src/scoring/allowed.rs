//! Tells which changed rows a check allows, from the rows that it found and the names in its query.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use workbench_core::records;

use super::compared::ignored_cells;
use super::trace::{Changes, RowName};
use crate::sandbox::{Cell, RowChange};

/// A task's check, with what else of the task bears on what it allows.
pub(super) struct Check<'a> {
    pub query: &'a str,
    pub key_changes: &'a Changes,
    pub ignored_columns: &'a [String],
}

/// The changed rows that the check allows. Each row that it found allows one change in each table that the query names:
/// a new row, a deleted one, or an update of columns that it names. A whole row of one table allows only its own change.
pub(super) fn allowed_rows(
    changes: &Changes,
    found: &[Map<String, Value>],
    check: &Check<'_>,
) -> HashSet<RowName> {
    let mut is_named = word_finder(check.query);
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
        let changed_tables = row_by_table.values().copied();
        let place = places.find(|at| {
            is_free(**at) && describes(&found[**at], change, changed_tables.clone(), is_union)
        });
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
    let conditions = regex!(r"(?is)\bwhere\b.*").find(check.query).map_or("", |it| it.as_str());
    let mut is_in_conditions = word_finder(conditions);
    let mut allowed = HashSet::new();
    for (is_table_named, name, forms) in ordered {
        let (new, old): (Vec<_>, Vec<_>) = forms.iter().partition(|it| it.sign > 0);
        let is_allowed = match (new.as_slice(), old.as_slice()) {
            ([new], [old]) => {
                let keys_forms = check.key_changes.get(name).map_or(&[][..], Vec::as_slice);
                let wanted = keys_forms.iter().find(|it| it.sign > 0);
                let ignored = ignored_cells(new, check.ignored_columns);
                let may_hold = |(at, cell): (usize, &(Cow<'static, str>, Cell))| {
                    if old.cells.contains(cell) {
                        return true;
                    }
                    let keys_cell = wanted.and_then(|it| it.cells.get(at));
                    match keys_cell.filter(|it| !old.cells.contains(it)) {
                        // Only a condition on it lets a cell end otherwise than the key leaves it.
                        Some(keys_cell) => {
                            keys_cell == cell || ignored.contains(&at) || is_in_conditions(&cell.0)
                        }
                        None => is_named(&cell.0),
                    }
                };
                use_row_for(new, is_table_named) && new.cells.iter().enumerate().all(may_hold)
            }
            _ => forms.iter().all(|form| use_row_for(form, is_table_named)),
        };
        if is_allowed {
            allowed.insert(name.clone());
        }
    }
    allowed
}

/// Tells whether the SQL has a word. It remembers each answer, since every changed row asks about the same few.
fn word_finder(sql: &str) -> impl FnMut(&str) -> bool {
    let mut answers = HashMap::new();
    move |word| {
        *answers.entry(word.to_owned()).or_insert_with(|| {
            let pattern = format!(r"(?i)(^|\W){}(\W|$)", regex::escape(word));
            regex::Regex::new(&pattern).is_ok_and(|it| it.is_match(sql))
        })
    }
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
/// `changed_tables` has a row of each table, since a column of a join may be that of another.
fn describes<'a>(
    found: &Map<String, Value>,
    change: &RowChange,
    changed_tables: impl Iterator<Item = &'a RowChange>,
    is_union: bool,
) -> bool {
    let own_id = change.cells.first().map(|it| &it.0);
    let is_joined = |other: &&RowChange| {
        other.cells.first().is_some_and(|(id, _)| {
            Some(id) != own_id && found.get(id.as_ref()).is_some_and(|it| !it.is_null())
        })
    };
    let joined = changed_tables.filter(is_joined);
    let shared: Vec<_> = joined.flat_map(|other| &other.cells[1..]).map(|it| &it.0).collect();
    let agrees = |at: usize| {
        let (column, cell) = &change.cells[at];
        match found.get(column.as_ref()) {
            // A union of two tables has nulls in the columns that one of them did not select.
            Some(Value::Null) if is_union && at > 0 => true,
            Some(_) if at > 0 && shared.contains(&column) => true,
            Some(value) => records::cell(value.clone()) == cell.clone().unwrap_or_default(),
            None => at > 0,
        }
    };
    (0..change.cells.len()).all(agrees)
}

/// A check with a `limit` may find a row in the place of the key's own, which would let a second payment through.
/// So each row of the key that the check is `meant` to find, and that the agent made, uses up one that is `allowed`.
pub(super) fn take_back_keys_places(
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
