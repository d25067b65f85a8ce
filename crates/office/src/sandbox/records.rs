//! What the toolkits share: getting, updating and deleting a row by its id, and matching text.

use serde_json::Value;

use super::table::cell;
use super::tool::{Arguments, Reading, Writing, listed};
use super::{Cell, Failure, Session, Table};

/// How many rows a search of events, mail or customers returns.
pub const PAGE_SIZE: usize = 5;

/// The id that a call names. Its parameter is called after the table's first column.
pub fn id_in<'a>(table: Table, arguments: Arguments<'a>) -> &'a str {
    arguments.text(table.columns()[0])
}

pub fn find<'a>(session: &'a Session<'_>, table: Table, id: &str) -> Result<&'a [Cell], Failure> {
    let found = session.overlay(table).find(id).map(|(_, row)| row);
    found.ok_or_else(|| Failure::Refused(format!("no row has the {} `{id}`", table.columns()[0])))
}

pub fn get<'a>(session: &'a Session<'a>, table: Table, arguments: Arguments<'a>) -> Reading<'a> {
    let row = find(session, table, id_in(table, arguments))?;
    let field = arguments.text("field");
    let column = column(session, table, field)?;
    Ok(Box::new(move || Value::from_iter([(field, cell(row, column))])))
}

pub fn delete(session: &mut Session<'_>, table: Table, arguments: Arguments<'_>) -> Writing {
    let id = id_in(table, arguments);
    find(session, table, id)?;
    session.overlay_mut(table).remove(id);
    Ok(format!("deleted {id}"))
}

/// Sets the call's `field` to `value`, which the tool has already checked.
pub fn update(
    session: &mut Session<'_>,
    table: Table,
    arguments: Arguments<'_>,
    value: &str,
) -> Writing {
    let id = id_in(table, arguments);
    let field = arguments.text("field");
    find(session, table, id)?;
    let column = column(session, table, field)?;
    session.overlay_mut(table).set(id, column, value);
    Ok(format!("updated `{field}` of {id}"))
}

/// Appends a row under a new id, and returns the id.
pub fn create(
    session: &mut Session<'_>,
    table: Table,
    cells: impl IntoIterator<Item = Cell>,
) -> Writing {
    let id = format!("{:08}", next_id(session, table)?);
    session.append(table, [Some(id.clone())].into_iter().chain(cells).collect());
    Ok(id)
}

/// One more than the id that is greatest as text.
pub fn next_id(session: &Session<'_>, table: Table) -> Result<i128, Failure> {
    let Some(greatest) = session.overlay(table).greatest_id() else { return Ok(0) };
    integer(greatest).and_then(|id| id.checked_add(1)).ok_or_else(|| {
        Failure::Raised(format!("cannot make a new id, since the id `{greatest}` is not a number"))
    })
}

/// Reads an integer as Python's `int` does, outer white space and `1_000` included.
pub fn integer(text: &str) -> Option<i128> {
    let text = text.trim();
    if !text.contains('_') {
        return text.parse().ok();
    }
    let has_digits_around =
        text.split('_').all(|part| part.ends_with(|c: char| c.is_ascii_digit()));
    if has_digits_around { text.replace('_', "").parse().ok() } else { None }
}

/// Whether `text`, in capitals, contains `capitals`.
pub fn contains_capitals(text: &str, capitals: &str) -> bool {
    if capitals.is_empty() {
        true
    } else if text.is_ascii() {
        // The usual case, and the inner loop of every replay, so it does not allocate.
        let wanted = capitals.as_bytes();
        let is_wanted =
            |it: &[u8]| it[0].to_ascii_uppercase() == wanted[0] && it.eq_ignore_ascii_case(wanted);
        text.as_bytes().windows(wanted.len()).any(is_wanted)
    } else {
        text.to_uppercase().contains(capitals)
    }
}

/// A row as a JSON object, with its keys in column order.
pub fn object(session: &Session<'_>, table: Table, row: &[Cell]) -> Value {
    session.columns(table).enumerate().map(|(at, column)| (column, cell(row, at))).collect()
}

/// The first page of a search. A search that cannot raise is put off, since a replay never needs its rows.
pub fn first_page<'a>(
    session: &'a Session<'a>,
    table: Table,
    has_malformed_argument: bool,
    search: impl Fn() -> Result<Vec<&'a [Cell]>, Failure> + 'a,
) -> Reading<'a> {
    let may_raise = has_malformed_argument || session.has_malformed_row(table);
    let found = if may_raise { Some(search()?) } else { None };
    Ok(Box::new(move || {
        let rows = found.or_else(|| search().ok()).unwrap_or_default();
        rows.iter().take(PAGE_SIZE).map(|row| object(session, table, row)).collect()
    }))
}

/// Keeps the rows that pass a test which can raise.
pub fn try_retain(
    rows: &mut Vec<&[Cell]>,
    mut test: impl FnMut(&[Cell]) -> Result<bool, Failure>,
) -> Result<(), Failure> {
    let mut kept = Vec::with_capacity(rows.len());
    for row in rows.iter() {
        if test(row)? {
            kept.push(*row);
        }
    }
    *rows = kept;
    Ok(())
}

fn column(session: &Session<'_>, table: Table, field: &str) -> Result<usize, Failure> {
    session.columns(table).position(|column| column == field).ok_or_else(|| {
        let fields = listed(session.columns(table));
        Failure::Refused(format!("there is no field `{field}`; the fields are {fields}"))
    })
}
