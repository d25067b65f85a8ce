//! Results as MySQL's Python client gives them.

use serde::{Deserialize, Serialize};
use workbench_core::python::Literal;

use crate::{Row, Value};

/// The length to which a cell's text is cut.
const MAX_CELL_CHARACTERS: usize = 8 << 20;

/// A value as MySQL's Python client gives it.
#[derive(Deserialize, Serialize)]
pub enum Cell {
    Null,
    /// A number or a time, as Python prints it.
    Printed(String),
    Text(String),
}

impl Cell {
    pub fn into_literal(self) -> Literal {
        match self {
            Cell::Null => Literal::Constant("None"),
            Cell::Printed(text) => Literal::Number(text),
            Cell::Text(text) => Literal::Text(text),
        }
    }
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        match value.python_repr() {
            _ if value.is_null() => Cell::Null,
            Some(printed) => Cell::Printed(printed),
            None => Cell::Text(value.text().chars().take(MAX_CELL_CHARACTERS).collect()),
        }
    }
}

/// Each row's values as Python has them.
pub fn as_literals(rows: &[Row]) -> Vec<Vec<Literal>> {
    rows.iter().map(|row| row.iter().map(|it| Cell::from(it).into_literal()).collect()).collect()
}

/// Rows as Python prints the list of them.
pub fn printed(rows: &[Row]) -> String {
    Literal::List(as_literals(rows).into_iter().map(Literal::Tuple).collect()).to_string()
}
