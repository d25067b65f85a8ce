//! The tables of a sandbox, as they stand before any episode.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::{DateTime, datetime};

use super::id_index::IdIndex;
use super::overlay::Overlay;

/// One value of a row, which is always text. `None` is an empty cell, which differs from the empty string.
pub type Cell = Option<String>;

/// Cells in the order of [`Table::columns`].
pub type Row = Vec<Cell>;

/// One of a sandbox's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Table {
    CalendarEvents,
    Emails,
    ProjectTasks,
    Customers,
    Plots,
    Visits,
    Directory,
    /// Any table that a suite brings of its own. [`Table::all`] leaves it out.
    Own,
}

/// A company at one instant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox {
    clock: DateTime,
    /// The rows of each table, which clones of the sandbox share.
    tables: Arc<[Vec<Row>; Table::ALL.len()]>,
    id_indexes: Arc<[IdIndex; Table::ALL.len()]>,
    /// For each table, whether a row of it can make a search raise.
    pub(super) has_malformed_row: [bool; Table::ALL.len()],
    pub own: super::Own,
}

impl Table {
    pub const ALL: [Table; 7] = [
        Table::CalendarEvents,
        Table::Emails,
        Table::ProjectTasks,
        Table::Customers,
        Table::Plots,
        Table::Visits,
        Table::Directory,
    ];

    /// The tables that every sandbox has.
    pub fn all() -> impl Iterator<Item = Table> {
        Table::ALL.into_iter()
    }

    /// The table's name in the store.
    pub fn name(self) -> &'static str {
        match self {
            Table::CalendarEvents => "calendar_events",
            Table::Emails => "emails",
            Table::ProjectTasks => "project_tasks",
            Table::Customers => "customers",
            Table::Plots => "plots",
            Table::Visits => "visits",
            Table::Directory => "directory",
            Table::Own => "own",
        }
    }

    /// The table's columns. In a table that tools write, the first identifies the row.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Table::CalendarEvents => {
                &["event_id", "event_name", "participant_email", "event_start", "duration"]
            }
            Table::Emails => &[
                "email_id",
                "inbox/outbox",
                "sender/recipient",
                "subject",
                "sent_datetime",
                "body",
            ],
            Table::ProjectTasks => {
                &["task_id", "task_name", "assigned_to_email", "list_name", "due_date", "board"]
            }
            Table::Customers => &[
                "customer_id",
                "assigned_to_email",
                "customer_name",
                "customer_email",
                "customer_phone",
                "last_contact_date",
                "product_interest",
                "status",
                "follow_up_by",
                "notes",
            ],
            Table::Plots => &["file_path"],
            Table::Visits => &[
                "date_of_visit",
                "visitor_id",
                "page_views",
                "session_duration_seconds",
                "traffic_source",
                "user_engaged",
            ],
            Table::Directory => &["email_address"],
            Table::Own => &[],
        }
    }

    /// Whether this row can make a search of the table raise.
    pub(super) fn is_malformed(self, row: &[Cell]) -> bool {
        match self {
            Table::CalendarEvents => super::calendar::is_malformed(row),
            Table::Customers => super::customers::is_malformed(row),
            _ => false,
        }
    }

    pub fn position(self, column: &str) -> Option<usize> {
        self.columns().iter().position(|name| *name == column)
    }
}

impl Sandbox {
    /// The instant at which upstream's sandbox stands still.
    pub const DEFAULT_CLOCK: DateTime = datetime(2023, 11, 30, 0, 0, 0, 0);

    /// A sandbox with no rows.
    pub fn new(clock: DateTime) -> Self {
        Sandbox {
            clock,
            tables: Default::default(),
            id_indexes: Default::default(),
            has_malformed_row: Default::default(),
            own: Default::default(),
        }
    }

    /// Appends a row, padded or cut to the table's width.
    pub fn push(&mut self, table: Table, mut row: Row) {
        row.resize(table.columns().len(), None);
        self.has_malformed_row[table as usize] |= table.is_malformed(&row);
        Arc::make_mut(&mut self.tables)[table as usize].push(row);
        Arc::make_mut(&mut self.id_indexes)[table as usize] = IdIndex::default();
    }

    /// The same tables at another instant.
    pub fn at(self, clock: DateTime) -> Self {
        Sandbox { clock, ..self }
    }

    /// A table's rows, in the order of its file.
    pub fn rows(&self, table: Table) -> &[Row] {
        self.tables.get(table as usize).map_or(&[], Vec::as_slice)
    }

    /// An overlay with no changes for each table. A table's number is its position here: those of [`Table::ALL`]
    /// come first, and then the suite's own.
    pub(super) fn overlays(&self) -> Vec<Overlay<'_>> {
        let mut overlays = Vec::with_capacity(self.tables.len() + self.own.tables.len());
        for (rows, index) in self.tables.iter().zip(self.id_indexes.iter()) {
            overlays.push(Overlay::new(rows, Cow::Borrowed(index)));
        }
        // Anyone can edit `own`, so an index that was kept here could go stale.
        for table in &self.own.tables {
            overlays.push(Overlay::new(&table.rows, Cow::Owned(IdIndex::default())));
        }
        overlays
    }

    /// The name of the table with this number.
    pub(super) fn table_name(&self, number: usize) -> &str {
        match Table::ALL.get(number) {
            Some(table) => table.name(),
            None => &self.own.tables[number - Table::ALL.len()].name,
        }
    }

    /// The columns of the table with this number.
    pub(super) fn table_columns(&self, number: usize) -> Vec<Cow<'static, str>> {
        match Table::ALL.get(number) {
            Some(table) => table.columns().iter().map(|it| Cow::Borrowed(*it)).collect(),
            None => {
                let own = &self.own.tables[number - Table::ALL.len()];
                own.columns.iter().cloned().map(Cow::Owned).collect()
            }
        }
    }

    pub fn clock(&self) -> DateTime {
        self.clock
    }

    /// The company's mail domain: the commonest one in its directory.
    pub fn mail_domain(&self) -> Option<&str> {
        let mut counts = BTreeMap::<&str, usize>::new();
        for row in self.rows(Table::Directory) {
            if let Some((_, domain)) = text(row, 0).rsplit_once('@') {
                *counts.entry(domain).or_default() += 1;
            }
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(domain, _)| domain)
    }
}

/// The cell at `column`, if the row has one and it is not null.
pub(super) fn cell(row: &[Cell], column: usize) -> Option<&str> {
    row.get(column)?.as_deref()
}

/// A row's id, which is its first cell.
pub(super) fn id_of(row: &[Cell]) -> &str {
    text(row, 0)
}

/// The cell at `column`, with null read as empty.
pub(super) fn text(row: &[Cell], column: usize) -> &str {
    cell(row, column).unwrap_or_default()
}
