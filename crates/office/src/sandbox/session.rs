//! One episode's copy-on-write view of a sandbox.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::table::has_id;
use super::tool::Handler;
use super::{Cell, Failure, Row, Sandbox, Table, Tool};

/// A sandbox as one episode has changed it so far.
#[derive(Clone, Debug)]
pub struct Session<'s> {
    pub(super) sandbox: &'s Sandbox,
    pub(super) edition: Edition,
    /// By each table's place. `None` until it is first written.
    pub(super) written: Vec<Option<Vec<Slot<'s>>>>,
    pub(super) added_columns: Vec<String>,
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

/// A row of a written table.
#[derive(Clone, Debug)]
pub(super) struct Slot<'s> {
    /// Its position in the fresh table, unless this session added it.
    pub origin: Option<usize>,
    /// The data frame's index label, which the 2024 rules compare.
    pub label: usize,
    pub cells: Cow<'s, [Cell]>,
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
            written: vec![None; Table::ALL.len() + sandbox.own.tables.len()],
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

    /// The table's rows as they now stand.
    pub(super) fn rows(&self, table: Table) -> impl Iterator<Item = &[Cell]> {
        let (fresh, written) = match &self.written[table as usize] {
            Some(slots) => (&[][..], slots.as_slice()),
            None => (self.sandbox.rows(table), &[][..]),
        };
        fresh.iter().map(Vec::as_slice).chain(written.iter().map(|slot| &*slot.cells))
    }

    /// Whether a row of the table may make a search raise.
    pub(super) fn has_malformed_row(&self, table: Table) -> bool {
        let mut slots = self.written[table as usize].iter().flatten();
        self.sandbox.has_malformed_row[table as usize]
            || slots.any(|it| matches!(&it.cells, Cow::Owned(row) if table.is_malformed(row)))
    }

    /// The table's columns as they now stand.
    pub(super) fn columns(&self, table: Table) -> impl Iterator<Item = &str> {
        let added = if table == Table::CalendarEvents { &self.added_columns[..] } else { &[] };
        table.columns().iter().copied().chain(added.iter().map(String::as_str))
    }

    pub(super) fn append(&mut self, table: Table, row: Row) {
        let edition = self.edition;
        let slots = self.slots(table);
        let slot = Slot { origin: None, label: slots.len(), cells: Cow::Owned(row) };
        match edition {
            Edition::Of2024 => append_as_in_2024(table, slots, slot),
            Edition::Of2026 => slots.push(slot),
        }
    }

    pub(super) fn remove(&mut self, table: Table, id: &str) {
        self.slots(table).retain(|slot| !has_id(&slot.cells, id));
    }

    /// Sets one cell in every row with this id.
    pub(super) fn set(&mut self, table: Table, id: &str, column: usize, value: &str) {
        for slot in self.slots(table).iter_mut().filter(|slot| has_id(&slot.cells, id)) {
            let cells = slot.cells.to_mut();
            cells.resize(cells.len().max(column + 1), None);
            cells[column] = Some(value.to_owned());
        }
    }

    /// Notes that upstream's data frame would now store this column as another type. Its 2026
    /// comparison sees that, and nothing undoes it.
    pub(super) fn mark(&mut self, table: Table, column: &'static str) {
        if self.edition == Edition::Of2026 {
            self.marks.insert((table, column));
        }
    }

    fn slots(&mut self, table: Table) -> &mut Vec<Slot<'s>> {
        self.slots_at(table as usize)
    }

    pub(super) fn slots_at(&mut self, place: usize) -> &mut Vec<Slot<'s>> {
        self.written[place].get_or_insert_with(|| {
            let fresh = self.sandbox.table_at(place).2.iter().enumerate();
            fresh.map(|(at, row)| Slot { origin: Some(at), label: at, cells: row.into() }).collect()
        })
    }
}

/// Each 2024 toolkit labelled a new row in its own way.
fn append_as_in_2024<'s>(table: Table, slots: &mut Vec<Slot<'s>>, slot: Slot<'s>) {
    match table {
        Table::CalendarEvents => slots.push(Slot { label: 0, ..slot }),
        // After a deletion the row count is a label in use, and the new mail destroys that row.
        Table::Emails => match slots.iter_mut().find(|it| it.label == slot.label) {
            Some(overwritten) => *overwritten = slot,
            None => slots.push(slot),
        },
        Table::ProjectTasks | Table::Customers => {
            slots.push(slot);
            slots.iter_mut().enumerate().for_each(|(at, slot)| slot.label = at);
        }
        Table::Plots | Table::Visits | Table::Directory | Table::Own => slots.push(slot),
    }
}
