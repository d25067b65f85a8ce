//! The tables of a sandbox, as they stand before any episode.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::{DateTime, datetime};

/// Every cell is text. `None` is an empty cell, which differs from the empty string.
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
    /// Clones share them.
    tables: Arc<[Vec<Row>; Table::ALL.len()]>,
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

    /// Every table.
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
            has_malformed_row: Default::default(),
            own: Default::default(),
        }
    }

    /// Appends a row, padded or cut to the table's width.
    pub fn push(&mut self, table: Table, mut row: Row) {
        row.resize(table.columns().len(), None);
        self.has_malformed_row[table as usize] |= table.is_malformed(&row);
        Arc::make_mut(&mut self.tables)[table as usize].push(row);
    }

    /// The same tables at another instant.
    pub fn at(self, clock: DateTime) -> Self {
        Sandbox { clock, ..self }
    }

    /// A table's rows, in the order of its file.
    pub fn rows(&self, table: Table) -> &[Row] {
        self.tables.get(table as usize).map_or(&[], Vec::as_slice)
    }

    /// The name, columns and rows of the table in this place. A suite's own follow the usual ones.
    pub(super) fn table_at(&self, place: usize) -> (&str, Vec<Cow<'static, str>>, &[Row]) {
        match Table::ALL.get(place) {
            Some(table) => (
                table.name(),
                table.columns().iter().map(|it| Cow::Borrowed(*it)).collect(),
                self.rows(*table),
            ),
            None => {
                let own = &self.own.tables[place - Table::ALL.len()];
                (&own.name, own.columns.iter().cloned().map(Cow::Owned).collect(), &own.rows)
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

/// Ids are compared more than anything else in a replay, and mostly differ in their last digit.
pub(super) fn has_id(row: &[Cell], id: &str) -> bool {
    let own = text(row, 0);
    own.as_bytes().last() == id.as_bytes().last() && own == id
}

/// The cell at `column`, with null read as empty.
pub(super) fn text(row: &[Cell], column: usize) -> &str {
    cell(row, column).unwrap_or_default()
}
