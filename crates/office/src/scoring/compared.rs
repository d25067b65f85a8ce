//! Leaves out of a replay what its task does not compare with the key: the changes that its check allows, and the
//! columns that it ignores. Whatever stays is recorded as the tools wrote it.

use std::collections::{HashMap, HashSet, VecDeque};

use workbench_core::table_file::plain_name;

use super::replay::{Change, Replay};
use crate::sandbox::{RowChange, Sandbox};

/// What an ignored cell of a changed row is compared as. It is not empty, so that the row still counts as changed.
const ANY_VALUE: &str = "(any value)";

/// What an episode did apart from the writes that its check excuses.
#[derive(Default)]
pub(super) struct Remainder<'a> {
    pub writes: Vec<&'a str>,
    /// What those writes changed when they were made, with the excused ones between them.
    pub rows: Vec<RowChange>,
    pub sent_mail: Vec<RowChange>,
    /// Whether a call that is not the key's made any of those changes.
    pub goes_beyond_key: bool,
}

/// What a write left of one row: its old form, its new one, both, or neither if it is as it was at the start.
pub(super) struct Edit {
    pub is_excused: bool,
    pub forms: Vec<RowChange>,
}

impl Remainder<'_> {
    /// `alone` is the replay of only these writes. Its cells may not be what was written, since a tool may have read what an
    /// excused write left, such as a balance. The key was replayed without the excused writes too, so the rows of its own
    /// calls are compared as they are in `alone`. Any others take only their ids from it.
    pub fn into_replay(self, mut alone: Replay) -> Replay {
        let kind_of = |row: &RowChange| (row.table_name().to_owned(), row.sign, row.origin);
        let mut changes = Vec::new();
        let mut twins = HashMap::<_, VecDeque<Change>>::new();
        for change in std::mem::take(&mut alone.changes) {
            if change.is_in_2026 {
                twins.entry(kind_of(&change.row)).or_default().push_back(change);
            } else {
                changes.push(change);
            }
        }
        for row in self.rows {
            let twin = twins.get_mut(&kind_of(&row)).and_then(VecDeque::pop_front);
            let mut change = Change::of(row);
            if let Some(twin) = twin {
                if !self.goes_beyond_key && twin.row != change.row {
                    change.written = Some(std::mem::replace(&mut change.row, twin.row));
                } else if change.row.origin.is_none()
                    && let Some((column, id)) = twin.row.cells.first()
                {
                    change.compare_as(column, id.clone());
                }
                change.edited = twin.edited;
                change.is_in_2024 = twin.is_in_2024;
            }
            changes.push(change);
        }
        Replay { changes, sent_mail: self.sent_mail, ..alone }
    }
}

/// The old and new forms of a row that had these edits, counting only the cells that were set without an excuse.
pub(super) fn unexcused_forms(edits: &[Edit]) -> Vec<RowChange> {
    let old = edits.iter().flat_map(|it| &it.forms).find(|it| it.sign < 0).cloned();
    let untouched: Vec<RowChange> =
        old.iter().map(|it| RowChange { sign: 1, ..it.clone() }).collect();
    let mut before = untouched.clone();
    // There are several only if new rows share an id. One that was made with an excuse is `None`.
    let mut kept: Vec<Option<RowChange>> = untouched.iter().cloned().map(Some).collect();
    for Edit { is_excused, forms } in edits {
        let after: Vec<RowChange> = if forms.is_empty() {
            untouched.clone()
        } else {
            forms.iter().filter(|it| it.sign > 0).cloned().collect()
        };
        if !is_excused {
            kept.truncate(after.len());
            for ((row, before), after) in kept.iter_mut().zip(&before).zip(&after) {
                if let Some(row) = row {
                    copy_changed_cells(row, before, after);
                }
            }
        }
        let made = after.iter().skip(before.len());
        kept.extend(made.map(|row| (!is_excused).then(|| row.clone())));
        before = after;
    }
    let kept: Vec<RowChange> = kept.into_iter().flatten().collect();
    if kept == untouched { Vec::new() } else { old.into_iter().chain(kept).collect() }
}

fn copy_changed_cells(row: &mut RowChange, before: &RowChange, after: &RowChange) {
    for cell in after.cells.iter().filter(|cell| !before.cells.contains(cell)) {
        match row.cells.iter().position(|it| it.0 == cell.0) {
            Some(at) => row.cells[at] = cell.clone(),
            None => row.cells.push(cell.clone()),
        }
    }
}

/// Leaves these columns out of new rows, and of the old rows that are among the key's changes. In any other old row, a
/// change to one is damage. Each name is a column's, or `TABLE.COLUMN`.
pub(super) fn ignore_columns(replay: &mut Replay, names: &[String], key_changes: &[RowChange]) {
    let keys_rows: HashSet<_> = key_changes.iter().map(|it| (it.table_name(), it.origin)).collect();
    for change in replay.changes.iter_mut().filter(|it| it.row.sign > 0) {
        let stand_in = match change.row.origin {
            None => None,
            origin if keys_rows.contains(&(change.row.table_name(), origin)) => Some(ANY_VALUE),
            Some(_) => continue,
        };
        for at in ignored_cells(&change.row, names) {
            let column = change.row.cells[at].0.clone();
            change.compare_as(&column, stand_in.map(str::to_owned));
            change.edited = None;
        }
    }
    for mail in &mut replay.sent_mail {
        for at in ignored_cells(mail, names) {
            mail.cells[at].1 = None;
        }
    }
}

/// The first of the names that stands for no column of the sandbox.
pub(super) fn unknown_column<'a>(sandbox: &Sandbox, names: &'a [String]) -> Option<&'a String> {
    let columns = sandbox.columns();
    names.iter().find(|name| !columns.iter().any(|(table, column)| stands_for(name, table, column)))
}

/// An old row keeps its id, which tells what row it is.
pub(super) fn ignored_cells(row: &RowChange, names: &[String]) -> Vec<usize> {
    let is_ignored =
        |at: &usize| names.iter().any(|name| stands_for(name, row.table_name(), &row.cells[*at].0));
    (usize::from(row.origin.is_some())..row.cells.len()).filter(is_ignored).collect()
}

fn stands_for(name: &str, table: &str, column: &str) -> bool {
    let name = plain_name(name);
    name == column || name.split_once('.') == Some((table, column))
}
