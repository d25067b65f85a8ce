//! A small MySQL 8.4 in memory, with the defaults of upstream's server and the habits of its Python client.
//!
//! It is written by hand since a score depends on MySQL's every conversion and refusal, which DuckDB does not share.
//! A statement is first bound into closures, which finds its faults whatever the rows, and then run. It knows no file.

#[macro_use]
extern crate workbench_core;

mod aggregates;
mod arithmetic;
mod casts;
mod catalogue;
mod changes;
mod client;
mod definitions;
mod expressions;
mod functions;
mod parsing;
mod queries;
mod scope;
mod select;
mod sources;
#[cfg(test)]
mod tests;
mod value;
mod windows;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

pub use client::{Cell, as_literals, printed};
use scope::{Context, Frame};
use sqlparser::ast::{DataType, Expr, ObjectName, Query, Set, SetExpr, Statement};
pub use value::{Row, Value};

/// What `DATABASE()` gives.
const DATABASE_NAME: &str = "task";

type Result<T> = std::result::Result<T, Failure>;

/// Why a statement was not run.
pub enum Failure {
    /// MySQL refuses it too.
    Refused(String),
    /// MySQL may well run it. This says what we lack.
    Unsupported(String),
}

/// One task's tables, views and session variables.
#[derive(Default)]
pub struct Database {
    tables: BTreeMap<String, Table>,
    views: BTreeMap<String, Query>,
    variables: RefCell<HashMap<String, Value>>,
    /// Whether the statement changes data, so that what would be a warning is an error.
    is_strict: std::cell::Cell<bool>,
    /// Names what the latest call did differently from MySQL, if it did so without an error.
    pub unlike_mysql: Option<String>,
}

#[derive(Clone, Default)]
struct Table {
    fields: Vec<Field>,
    rows: Rc<Vec<Row>>,
    is_temporary: bool,
}

/// A column as its table defines it. A query's columns are [`scope::Column`]s.
#[derive(Clone)]
struct Field {
    name: String,
    data_type: DataType,
    default: Option<Expr>,
    is_not_null: bool,
    is_auto_increment: bool,
}

impl Database {
    /// Adds a table whose columns are all text, as upstream's one `INSERT` would: a ragged row leaves it empty.
    pub fn load(
        &mut self,
        name: &str,
        columns: &[String],
        rows: &[Vec<Option<String>>],
    ) -> Result<()> {
        let fields: Vec<_> = columns.iter().map(|name| Field::new(name, DataType::Text)).collect();
        self.create(name, Table { fields, ..Table::default() })?;
        if rows.iter().any(|row| row.len() != columns.len()) {
            return refuse("Column count doesn't match value count");
        }
        let row =
            |row: &Vec<Option<String>>| row.iter().map(|cell| cell.as_deref().into()).collect();
        self.table_mut(name)?.rows = Rc::new(rows.iter().map(row).collect());
        Ok(())
    }

    /// Runs one call's statements until one fails, and gives the result of the first, as upstream's client does.
    pub fn call(&mut self, text: &str) -> Result<Vec<Row>> {
        let statements = parsing::statements(text)?;
        let num_statements = statements.len();
        let mut committed = self.tables.clone();
        let mut first_result = None;
        let mut outcome = Ok(());
        for (at, statement) in statements.into_iter().enumerate() {
            let before = self.tables.clone();
            match statement.and_then(|it| self.run(&it, &mut committed)) {
                Ok(rows) => {
                    first_result.get_or_insert(rows);
                }
                Err(failure) => {
                    self.tables = before;
                    match failure {
                        // The client reads no further than the second result.
                        _ if at < 2 => outcome = Err(failure),
                        Failure::Unsupported(what) => self.unlike_mysql = Some(what),
                        Failure::Refused(_) => {}
                    }
                    break;
                }
            }
        }
        // After a call of several statements, the client connects anew.
        if num_statements > 1 {
            self.variables.get_mut().clear();
            self.tables.retain(|_, table| !table.is_temporary);
        }
        outcome?;
        first_result.map_or_else(|| refuse("Query was empty"), Ok)
    }

    /// Runs one statement. `committed` holds the tables that a `ROLLBACK` goes back to.
    fn run(
        &mut self,
        statement: &Statement,
        committed: &mut BTreeMap<String, Table>,
    ) -> Result<Vec<Row>> {
        self.is_strict.set(false);
        let (context, change) = match statement {
            Statement::Query(query) => match &*query.body {
                SetExpr::Update(change) | SetExpr::Delete(change) => {
                    (Context::new(self).with(query.with.as_ref())?, change)
                }
                _ => return self.select_into(query),
            },
            other => (Context::new(self), other),
        };
        match change {
            Statement::Insert(_) | Statement::Update(_) | Statement::Delete(_) => {
                for (name, rows) in changes::rows_after(change, context)? {
                    self.table_mut(&name)?.rows = Rc::new(rows);
                }
            }
            Statement::Set(set) => self.set(set)?,
            Statement::Rollback { savepoint: None, .. } => self.tables.clone_from(committed),
            Statement::StartTransaction { .. } | Statement::Commit { .. } => {
                committed.clone_from(&self.tables)
            }
            Statement::Use(name) if !name.to_string().contains(DATABASE_NAME) => {
                return refuse("Unknown database");
            }
            Statement::Use(_) | Statement::LockTables { .. } | Statement::UnlockTables => {}
            other => match catalogue::show(other, &context)? {
                Some(rows) => return Ok(rows),
                None => {
                    self.define(other)?;
                    committed.clone_from(&self.tables);
                }
            },
        }
        Ok(Vec::new())
    }

    /// Runs a query, and gives its rows, or puts its one row in the variables after `INTO`.
    fn select_into(&self, query: &Query) -> Result<Vec<Row>> {
        let rows = Context::new(self).rows_of(query)?.1;
        let Some(into) = query.body.as_select().and_then(|it| it.into.as_ref()) else {
            return Ok(rows);
        };
        let names = into.to_string();
        let names: Vec<_> =
            regex!(r"@\w+").find_iter(&names).map(|it| it.as_str().to_lowercase()).collect();
        match rows.as_slice() {
            _ if names.is_empty() => return refuse("Undeclared variable"),
            [] => {}
            [row] => self.variables.borrow_mut().extend(names.into_iter().zip(row.iter().cloned())),
            _ => return refuse("Result consisted of more than one row"),
        }
        Ok(Vec::new())
    }

    fn set(&mut self, set: &Set) -> Result<()> {
        let assignments: Vec<_> = match set {
            Set::SingleAssignment { variable, values, .. } => {
                values.iter().map(|value| (variable, value)).collect()
            }
            Set::MultipleAssignments { assignments } => {
                assignments.iter().map(|it| (&it.name, &it.value)).collect()
            }
            _ => Vec::new(),
        };
        for (name, value) in assignments {
            let name = name.to_string().to_lowercase();
            if name.starts_with('@') && !name.starts_with("@@") {
                let value = Context::new(self).value_of(value)?;
                self.variables.get_mut().insert(name, value);
            } else if ["sql_mode", "group_concat_max_len", "div_precision", "lc_time"]
                .iter()
                .any(|it| name.contains(it))
            {
                self.unlike_mysql = Some(format!("SET {name}"));
            }
        }
        Ok(())
    }

    /// The table of this name, which MySQL matches with its case.
    fn table(&self, name: &str) -> Result<&Table> {
        self.tables.get(name).ok_or_else(|| no_table(name))
    }

    fn table_mut(&mut self, name: &str) -> Result<&mut Table> {
        self.tables.get_mut(name).ok_or_else(|| no_table(name))
    }

    /// The frame around a whole statement, which has no row.
    fn frame(&self) -> Frame<'_> {
        Frame { row: &[], outer: None, database: self }
    }

    /// Stands for one of MySQL's warnings: a query ignores it, and a statement that changes data fails.
    fn warn(&self, message: impl FnOnce() -> String) -> Result<()> {
        if self.is_strict.get() { refuse(message()) } else { Ok(()) }
    }
}

impl Field {
    fn new(name: &str, data_type: DataType) -> Self {
        Field {
            name: name.to_owned(),
            data_type,
            default: None,
            is_not_null: false,
            is_auto_increment: false,
        }
    }
}

impl Table {
    fn position(&self, column: &str) -> Result<usize> {
        let found = self.fields.iter().position(|it| is_same_name(&it.name, column));
        found.map_or_else(|| refuse(format!("Unknown column '{column}' in 'field list'")), Ok)
    }
}

fn table_name(name: &ObjectName) -> Result<String> {
    match parsing::parts(name)?.as_slice() {
        [table] => Ok(table.clone()),
        [database, table] if database == DATABASE_NAME => Ok(table.clone()),
        _ => refuse(format!("Unknown database in '{name}'")),
    }
}

/// Whether two names of columns or their aliases match, which they do whatever their case.
fn is_same_name(left: &str, right: &str) -> bool {
    left.chars().flat_map(char::to_lowercase).eq(right.chars().flat_map(char::to_lowercase))
}

fn no_table(name: &str) -> Failure {
    Failure::Refused(format!("Table '{DATABASE_NAME}.{name}' doesn't exist"))
}

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::Refused(message.into()))
}

fn bad_syntax<T>(near: impl std::fmt::Display) -> Result<T> {
    refuse(format!(
        "You have an error in your SQL syntax near '{}'",
        workbench_core::shortened(&near.to_string(), 80)
    ))
}

fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Failure::Unsupported(workbench_core::shortened(&what.to_string(), 80)))
}
