//! What a session changed: signed rows, and what those alone would hide.

use std::borrow::Cow;
use std::fmt::Write;

use super::session::Slot;
use super::table::{has_id, text};
use super::{Cell, Row, Session, Table};

/// A row that a session added (+1) or removed (−1). An update is one of each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowChange {
    pub table: Table,
    /// The table's name, if it is [`Table::Own`].
    pub own_table: Option<String>,
    pub sign: i8,
    /// The row's position in the fresh table, unless the session made it.
    pub origin: Option<usize>,
    /// Column names and values. An added column is listed only where it has a value.
    pub cells: Vec<(Cow<'static, str>, Cell)>,
}

impl RowChange {
    /// As in the store.
    pub fn table_name(&self) -> &str {
        self.own_table.as_deref().unwrap_or(self.table.name())
    }
}

impl Session<'_> {
    /// The net difference from the fresh sandbox. Whatever was undone is absent.
    pub fn row_changes(&self) -> Vec<RowChange> {
        let mut changes = Vec::new();
        for (table, slots) in self.written_tables() {
            let fresh = self.sandbox.table_at(table).2;
            let mut is_kept = vec![false; fresh.len()];
            let mut added = Vec::new();
            for slot in slots {
                match (&slot.cells, slot.origin) {
                    (Cow::Borrowed(_), Some(origin)) => is_kept[origin] = true,
                    _ => added.push(slot),
                }
            }
            for origin in (0..fresh.len()).filter(|origin| !is_kept[*origin]) {
                match added.iter().position(|slot| *slot.cells == fresh[origin]) {
                    Some(restored) => drop(added.remove(restored)),
                    None => changes.push(self.change(table, -1, Some(origin), &fresh[origin])),
                }
            }
            changes.extend(added.iter().map(|it| self.change(table, 1, it.origin, &it.cells)));
        }
        changes
    }

    /// Every mail that was sent, even if its copy in the outbox was then deleted.
    pub fn sent_mail(&self) -> Vec<RowChange> {
        self.sent_mail.iter().map(|row| self.change(Table::Emails as usize, 1, None, row)).collect()
    }

    /// Columns that `calendar.update_event` added, in order.
    pub fn added_columns(&self) -> &[String] {
        &self.added_columns
    }

    /// Columns, as `table.column`, whose storage type upstream's tools would have changed.
    pub fn marks(&self) -> Vec<String> {
        self.marks.iter().map(|(table, column)| format!("{}.{column}", table.name())).collect()
    }

    /// The order and index labels of the rows, for each table where they are no longer the fresh
    /// ones. `3..9@4` stands for the fresh rows 3 to 8 with labels from 4 up.
    pub fn row_order(&self) -> Vec<String> {
        let describe = |(table, slots): (usize, &[Slot<'_>])| {
            let (name, _, fresh) = self.sandbox.table_at(table);
            let order = order_of(slots, fresh);
            let is_fresh =
                order == format!(" 0..{}@0", fresh.len()) || slots.len() + fresh.len() == 0;
            (!is_fresh).then(|| format!("{name}:{order}"))
        };
        self.written_tables().filter_map(describe).collect()
    }

    /// Each with its place.
    fn written_tables(&self) -> impl Iterator<Item = (usize, &[Slot<'_>])> {
        self.written
            .iter()
            .enumerate()
            .filter_map(|(place, slots)| Some((place, slots.as_deref()?)))
    }

    fn change(&self, place: usize, sign: i8, origin: Option<usize>, row: &[Cell]) -> RowChange {
        let ((name, columns, _), table) =
            (self.sandbox.table_at(place), Table::ALL.get(place).copied().unwrap_or(Table::Own));
        let (own, added) = row.split_at(columns.len());
        let own = columns.into_iter().zip(own.iter().cloned());
        let added = self.added_columns.iter().zip(added).filter(|(_, value)| value.is_some());
        let cells = own
            .chain(added.map(|(column, value)| (column.clone().into(), value.clone())))
            .collect();
        RowChange {
            table,
            own_table: (table == Table::Own).then(|| name.to_owned()),
            sign,
            origin,
            cells,
        }
    }
}

fn order_of(slots: &[Slot<'_>], fresh: &[Row]) -> String {
    // A row is known by its id, so one that was made again stands for the one it replaces.
    let position = |slot: &Slot<'_>| match slot.cells {
        Cow::Borrowed(_) => slot.origin,
        Cow::Owned(_) => fresh.iter().position(|row| has_id(row, text(&slot.cells, 0))),
    };
    let rows: Vec<_> = slots.iter().map(|slot| (position(slot), slot)).collect();
    let runs = rows.chunk_by(|(left_at, left), (right_at, right)| {
        left_at.is_some_and(|at| Some(at + 1) == *right_at) && left.label + 1 == right.label
    });
    let mut order = String::new();
    for run in runs {
        let (first_at, first) = run[0];
        let _ = match first_at {
            Some(at) => write!(order, " {at}..{}@{}", at + run.len(), first.label),
            None => write!(order, " {:?}@{}", text(&first.cells, 0).to_lowercase(), first.label),
        };
    }
    order
}
