//! One episode's copy-on-write view of a sandbox.

use std::collections::BTreeSet;

use serde_json::Value;

use super::overlay::Overlay;
use super::tool::Handler;
use super::{Cell, Failure, Row, Sandbox, Table, Tool};

/// A sandbox as one episode has changed it so far.
#[derive(Clone, Debug)]
pub struct Session<'s> {
    pub(super) sandbox: &'s Sandbox,
    pub(super) edition: Edition,
    /// Each table, by its number.
    pub(super) overlays: Vec<Overlay<'s>>,
    /// Columns that `calendar.update_event` added to the calendar.
    pub(super) added_columns: Vec<String>,
    /// The columns that were passed to [`Session::mark`].
    pub(super) marks: BTreeSet<(Table, &'static str)>,
    pub(super) sent_mail: Vec<Row>,
}

/// Which release of upstream's tools to follow. Only what writes do differs here: under the 2024
/// rules, no read can affect a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edition {
    Of2024,
    Of2026,
}

impl Edition {
    pub fn name(self) -> &'static str {
        match self {
            Edition::Of2024 => "2024",
            Edition::Of2026 => "2026",
        }
    }
}

impl<'s> Session<'s> {
    /// Starts from the untouched sandbox, with today's tools.
    pub fn new(sandbox: &'s Sandbox) -> Self {
        Session::with_edition(sandbox, Edition::Of2026)
    }

    pub fn with_edition(sandbox: &'s Sandbox, edition: Edition) -> Self {
        Session {
            sandbox,
            edition,
            overlays: sandbox.overlays(),
            added_columns: Vec::new(),
            marks: BTreeSet::new(),
            sent_mail: Vec::new(),
        }
    }

    /// Calls a tool and returns what the agent sees. A failed call changes nothing.
    pub fn call(&mut self, tool: &Tool, arguments: &[(String, String)]) -> Result<Value, Failure> {
        let arguments = tool.check(arguments)?;
        match tool.handler {
            Handler::Read(read) => read(self, arguments).map(|gather| gather()),
            Handler::Write(write) => write(self, arguments).map(Value::String),
        }
    }

    pub fn sandbox(&self) -> &'s Sandbox {
        self.sandbox
    }

    /// Like [`Session::call`], without the cost of gathering what a read returns.
    pub fn apply(&mut self, tool: &Tool, arguments: &[(String, String)]) -> Result<(), Failure> {
        let arguments = tool.check(arguments)?;
        match tool.handler {
            Handler::Read(read) => read(self, arguments).map(drop),
            Handler::Write(write) => write(self, arguments).map(drop),
        }
    }

    pub(super) fn overlay(&self, table: Table) -> &Overlay<'s> {
        &self.overlays[table as usize]
    }

    pub(super) fn overlay_mut(&mut self, table: Table) -> &mut Overlay<'s> {
        &mut self.overlays[table as usize]
    }

    /// The table's rows as they now stand.
    pub(super) fn rows(&self, table: Table) -> impl Iterator<Item = &[Cell]> {
        self.overlay(table).rows()
    }

    /// Whether a row of the table may make a search raise.
    pub(super) fn has_malformed_row(&self, table: Table) -> bool {
        self.sandbox.has_malformed_row[table as usize]
            || self.overlay(table).written_rows().any(|(_, row)| table.is_malformed(row))
    }

    /// The table's columns as they now stand.
    pub(super) fn columns(&self, table: Table) -> impl Iterator<Item = &str> {
        let added = if table == Table::CalendarEvents { &self.added_columns[..] } else { &[] };
        table.columns().iter().copied().chain(added.iter().map(String::as_str))
    }

    /// Adds a row, with the index label that the 2024 toolkit of its table would give it. The 2026 rules see no labels,
    /// so one session can tell the row order of both editions unless it sends a mail.
    pub(super) fn append(&mut self, table: Table, row: Row) {
        let edition = self.edition;
        let overlay = self.overlay_mut(table);
        let num_rows = overlay.num_rows();
        match table {
            Table::CalendarEvents => overlay.append(0, row),
            // After a deletion the row count is a label in use, and the new mail destroys that row.
            Table::Emails if edition == Edition::Of2024 => overlay.put(num_rows, row),
            Table::ProjectTasks | Table::Customers => {
                overlay.append(num_rows, row);
                overlay.relabel();
            }
            Table::Emails | Table::Plots | Table::Visits | Table::Directory | Table::Own => {
                overlay.append(num_rows, row)
            }
        }
    }

    /// Notes that upstream's data frame would now store this column as another type. Its 2026
    /// comparison sees that, and nothing undoes it.
    pub(super) fn mark(&mut self, table: Table, column: &'static str) {
        if self.edition == Edition::Of2026 {
            self.marks.insert((table, column));
        }
    }
}
