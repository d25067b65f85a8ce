//! The function-calling release's rules for a read's answer and for a write's table.

use md5::{Digest, Md5};
use serde_json::Value;
use workbench_core::python::{self, Literal};

use super::engine::Row;

const TOLERANCE: f64 = 0.01;
/// How much of the joined row hashes is hashed. MySQL cuts a `GROUP_CONCAT` here, and the stored hashes came from
/// one.
const MAX_HASHED_BYTES: usize = 1024;
const MEANS_ZERO: [&str; 9] =
    ["", "none", "null", "undefined", "nan", "inf", "infinity", "-inf", "-infinity"];

/// Whether the answer's items are the labels, in any order. Numbers may differ by the tolerance.
pub fn is_right(answer: &Value, labels: &[String]) -> bool {
    let answers: Vec<_> = items_of(answer).iter().map(|it| cleaned(it)).collect();
    let labels: Vec<_> = labels.iter().map(|it| cleaned(it)).collect();
    let numbers = |items: &[String]| {
        items.iter().map(|it| it.trim().parse().ok()).collect::<Option<Vec<f64>>>()
    };
    let (Some(answer_numbers), Some(mut unmatched)) = (numbers(&answers), numbers(&labels)) else {
        return answers.iter().all(|it| labels.contains(it))
            && labels.iter().all(|it| answers.contains(it));
    };
    for answer in answer_numbers {
        let Some(at) = unmatched.iter().position(|label| (answer - label).abs() <= TOLERANCE)
        else {
            return false;
        };
        unmatched.remove(at);
    }
    unmatched.is_empty()
}

/// Hashes a table's rows, in the form of a task's `answer_md5`.
pub fn table_hash(rows: &[Row]) -> String {
    let hash = |bytes: &[u8]| format!("{:x}", Md5::digest(bytes));
    let of_row = |row: &Row| {
        let cells = row.iter().filter(|it| **it != Literal::Constant("None"));
        hash(cells.cloned().map(Literal::into_text).collect::<Vec<_>>().join(",").as_bytes())[..5]
            .to_owned()
    };
    let mut hashes: Vec<_> = rows.iter().map(of_row).collect();
    hashes.sort();
    let mut joined = hashes.join(",");
    joined.truncate(MAX_HASHED_BYTES);
    if rows.is_empty() {
        "[(None,)]".to_owned()
    } else {
        format!("[('{}',)]", hash(joined.as_bytes()))
    }
}

/// Describes how two tables differ: a line for each row that only one has, and for each wrong cell of a similar row.
pub fn difference(columns: &[&str], expected: Vec<Row>, mut actual: Vec<Row>) -> Vec<String> {
    let mut missing = Vec::new();
    for row in expected {
        if let Some(at) = actual.iter().position(|it| *it == row) {
            actual.remove(at);
        } else {
            missing.push(row);
        }
    }
    let mut lines = Vec::new();
    let text = |cell: &Literal| {
        if *cell == Literal::Constant("None") {
            "NULL".to_owned()
        } else {
            format!("`{}`", cell.clone().into_text())
        }
    };
    for row in missing {
        let num_equal =
            |other: &Row| row.iter().zip(other).filter(|(left, right)| left == right).count();
        let closest = (0..actual.len())
            .rev()
            .max_by_key(|at| num_equal(&actual[*at]))
            .filter(|at| 2 * num_equal(&actual[*at]) >= row.len());
        let Some(other) = closest.map(|at| actual.remove(at)) else {
            lines.push(format!("missing row:    {}", Literal::Tuple(row)));
            continue;
        };
        let cells = || columns.iter().zip(row.iter().zip(&other));
        let name = cells()
            .find(|(_, (wanted, found))| wanted == found)
            .map(|(_, (cell, _))| text(cell))
            .unwrap_or_default();
        for (column, (wanted, found)) in cells().filter(|(_, (wanted, found))| wanted != found) {
            lines.push(format!(
                "`{column}` of {name} is {} and should be {}",
                text(found),
                text(wanted)
            ));
        }
        lines.extend([
            format!("missing row:    {}", Literal::Tuple(row)),
            format!("unexpected row: {}", Literal::Tuple(other)),
        ]);
    }
    lines.extend(actual.into_iter().map(|row| format!("unexpected row: {}", Literal::Tuple(row))));
    lines
}

fn items_of(answer: &Value) -> Vec<String> {
    let unwrapped = |item| match item {
        Literal::Tuple(mut only) if only.len() == 1 => only.remove(0).into_text(),
        other => other.into_text(),
    };
    match Literal::from(answer) {
        Literal::List(items) => items.into_iter().map(Literal::into_text).collect(),
        Literal::Text(text) => {
            match python::parse(text.trim()).ok().and_then(|it| it.into_literal()) {
                Some(Literal::List(items)) => items.into_iter().map(unwrapped).collect(),
                _ => vec![text],
            }
        }
        other => vec![other.into_text()],
    }
}

/// An item without its quotes, percent sign or commas, and with any word for nothing turned into `0`.
fn cleaned(item: &str) -> String {
    let item = item.trim().trim_matches(['\'', '"']).trim();
    if let Some(percentage) = item.strip_suffix('%') {
        return percentage.to_owned();
    }
    let item = if item.starts_with('[') || item.ends_with(']') {
        item.to_owned()
    } else {
        item.replace(',', "")
    };
    if MEANS_ZERO.contains(&item.to_lowercase().as_str()) { "0".to_owned() } else { item }
}
