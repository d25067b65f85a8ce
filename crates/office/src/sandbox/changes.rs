//! What a session changed: the rows that it added and removed, and what the rules compare beside them, such as
//! sent mail and the order of rows.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Range;

use super::overlay::{Content, Overlay};
use super::table::id_of;
use super::{Cell, Session, Table};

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

/// A part of a table's row order. `label` is the index label of its first row.
#[derive(PartialEq)]
enum Stretch<'a> {
    /// Rows that have the ids of the fresh rows at these positions, and labels that count up.
    Known { positions: Range<usize>, label: usize },
    /// One row with an id that no fresh row has.
    New { id: &'a str, label: usize },
}

impl RowChange {
    /// The name of its table in the store.
    pub fn table_name(&self) -> &str {
        self.own_table.as_deref().unwrap_or(self.table.name())
    }
}

impl Session<'_> {
    /// The net difference from the fresh sandbox. Whatever was undone is absent.
    pub fn row_changes(&self) -> Vec<RowChange> {
        let mut changes = Vec::new();
        for (table, overlay) in self.overlays.iter().enumerate() {
            let mut added: Vec<_> = overlay.written_rows().map(Some).collect();
            let mut added_by_cells = BTreeMap::<&[Cell], VecDeque<usize>>::new();
            for (at, (_, cells)) in overlay.written_rows().enumerate() {
                added_by_cells.entry(cells).or_default().push_back(at);
            }
            // A fresh row that is gone cancels out with the first written row that equals it.
            for origin in overlay.touched_positions() {
                let cells = overlay.fresh()[origin].as_slice();
                match added_by_cells.get_mut(cells).and_then(VecDeque::pop_front) {
                    Some(restored) => added[restored] = None,
                    None => changes.push(self.change(table, -1, Some(origin), cells)),
                }
            }
            for (origin, cells) in added.into_iter().flatten() {
                changes.push(self.change(table, 1, origin, cells));
            }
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
        let mut orders = Vec::new();
        for (table, overlay) in self.overlays.iter().enumerate() {
            let stretches = stretches_of(overlay);
            let num_fresh = overlay.fresh().len();
            let is_fresh = match stretches.as_slice() {
                [] => num_fresh == 0,
                [only] => *only == Stretch::Known { positions: 0..num_fresh, label: 0 },
                _ => false,
            };
            if !is_fresh {
                let order: String = stretches.iter().map(|it| format!(" {it}")).collect();
                orders.push(format!("{}:{order}", self.sandbox.table_name(table)));
            }
        }
        orders
    }

    fn change(
        &self,
        table_number: usize,
        sign: i8,
        origin: Option<usize>,
        row: &[Cell],
    ) -> RowChange {
        let columns = self.sandbox.table_columns(table_number);
        let (declared, added) = row.split_at(columns.len());
        let mut cells: Vec<_> = columns.into_iter().zip(declared.iter().cloned()).collect();
        for (column, value) in self.added_columns.iter().zip(added) {
            if value.is_some() {
                cells.push((Cow::Owned(column.clone()), value.clone()));
            }
        }
        let (table, own_table) = match Table::ALL.get(table_number) {
            Some(table) => (*table, None),
            None => (Table::Own, Some(self.sandbox.table_name(table_number).to_owned())),
        };
        RowChange { table, own_table, sign, origin, cells }
    }
}

/// A table's rows in as few stretches as will describe them.
fn stretches_of<'a>(overlay: &'a Overlay<'_>) -> Vec<Stretch<'a>> {
    let mut stretches = Vec::new();
    for span in overlay.spans() {
        let label = span.label;
        let positions = match &span.content {
            Content::Fresh(positions) => positions.clone(),
            // A row is known by its id, so one that was made again stands for the one it replaces.
            Content::Written { cells, .. } => {
                let id = id_of(cells);
                let Some(&position) = overlay.fresh_positions_of(id).first() else {
                    stretches.push(Stretch::New { id, label });
                    continue;
                };
                position..position + 1
            }
        };
        if let Some(Stretch::Known { positions: last, label: last_label }) = stretches.last_mut()
            && last.end == positions.start
            && *last_label + (last.end - last.start) == label
        {
            last.end = positions.end;
        } else {
            stretches.push(Stretch::Known { positions, label });
        }
    }
    stretches
}

impl fmt::Display for Stretch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stretch::Known { positions, label } => {
                write!(f, "{}..{}@{label}", positions.start, positions.end)
            }
            Stretch::New { id, label } => write!(f, "{:?}@{label}", id.to_lowercase()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Edition, Row, Sandbox};
    use super::*;

    const EMAILS: Table = Table::Emails;

    fn mail(id: usize, subject: &str) -> Row {
        vec![Some(format!("{id:08}")), None, None, Some(subject.to_owned()), None, None]
    }

    fn sandbox_with_mails(count: usize) -> Sandbox {
        let mut sandbox = Sandbox::new(Sandbox::DEFAULT_CLOCK);
        for id in 0..count {
            sandbox.push(EMAILS, mail(id, "old"));
        }
        sandbox
    }

    fn signs_and_origins(session: &Session<'_>) -> Vec<(i8, Option<usize>)> {
        session.row_changes().iter().map(|it| (it.sign, it.origin)).collect()
    }

    #[test]
    fn a_change_of_20_000_rows_lists_the_old_forms_and_then_the_new() {
        let sandbox = sandbox_with_mails(20_003);
        let mut session = Session::with_edition(&sandbox, Edition::Of2024);
        // Row 0 stays, row 1 goes, and row 2 comes back as it was, as a new row at the end.
        let mut rows = vec![(0, mail(0, "old"))];
        rows.extend((3..20_003).map(|id| (id, mail(id, "new"))));
        rows.push((20_003, mail(2, "old")));
        session.overlay_mut(EMAILS).replace_rows(rows);

        let mut expected = vec![(-1, Some(1))];
        expected.extend((3..20_003).map(|origin| (-1, Some(origin))));
        expected.extend((3..20_003).map(|origin| (1, Some(origin))));
        assert_eq!(signs_and_origins(&session), expected);
        assert_eq!(session.row_order(), ["emails: 0..1@0 3..20003@3 2..3@20003"]);
    }

    #[test]
    fn an_update_that_is_undone_leaves_no_change() {
        let sandbox = sandbox_with_mails(5);
        let mut session = Session::new(&sandbox);
        session.overlay_mut(EMAILS).set("00000002", 3, "new");
        assert_eq!(signs_and_origins(&session), [(-1, Some(2)), (1, Some(2))]);
        session.overlay_mut(EMAILS).set("00000002", 3, "old");
        assert!(session.row_changes().is_empty() && session.row_order().is_empty());
        assert_eq!(sandbox, sandbox_with_mails(5));
    }

    #[test]
    fn in_2024_a_mail_sent_after_a_deletion_destroys_the_last_one() {
        let sandbox = sandbox_with_mails(5);
        let mut session = Session::with_edition(&sandbox, Edition::Of2024);
        session.overlay_mut(EMAILS).remove("00000001");
        session.append(EMAILS, mail(9, "new"));
        assert_eq!(signs_and_origins(&session), [(-1, Some(1)), (-1, Some(4)), (1, None)]);
        assert_eq!(session.row_order(), [r#"emails: 0..1@0 2..4@2 "00000009"@4"#]);
        session.overlay_mut(EMAILS).remove("00000009");
        assert_eq!(session.overlay(EMAILS).greatest_id(), Some("00000003"));
    }
}
