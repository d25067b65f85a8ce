//! Reads a CSV, JSON Lines or Parquet file by column name, and says where it is wrong.

use std::path::Path;
use std::str::FromStr;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::{excerpt, limits, python, read_text, records};
use crate::error::{InputError, Place};

/// How far down a header is looked for, below titles and blank rows.
const MAX_ROWS_ABOVE_HEADER: usize = 10;

/// A column to read. The first name is the usual one.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub names: &'a [&'a str],
    pub is_required: bool,
}

/// One row, whose cells are indexed like the columns that were asked for.
pub struct Row<'a> {
    path: &'a Path,
    columns: &'a [Column<'a>],
    positions: &'a [Option<usize>],
    record: &'a StringRecord,
    pub place: Place,
}

impl Row<'_> {
    /// The cell's text, which is empty if the file lacks the column.
    pub fn text(&self, column: usize) -> &str {
        self.positions[column].and_then(|at| self.record.get(at)).unwrap_or_default()
    }

    pub fn filled(&self, column: usize) -> Option<String> {
        Some(self.text(column)).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The cell's value, unless it is empty. `form` says what it should look like.
    pub fn parsed<T: FromStr>(&self, column: usize, form: &str) -> Result<Option<T>, InputError> {
        let (name, text) = (self.columns[column].names[0], self.text(column).trim());
        let parse = || {
            text.to_lowercase()
                .parse()
                .map_err(|_| self.error(format!("`{name}` is `{}`, not {form}", excerpt(text))))
        };
        (!text.is_empty()).then(parse).transpose()
    }

    pub fn list(&self, column: usize) -> Result<Vec<String>, InputError> {
        let (name, text) = (self.columns[column].names[0], self.text(column));
        if text.trim().is_empty() {
            return Err(self.error(format!("`{name}` is empty; write `[]` for no actions")));
        }
        let items = python::parse_list(text).map_err(|cause| {
            // A spreadsheet keeps no more of a cell.
            let note = if text.chars().count() == 32_767 {
                "; a spreadsheet has cut it short"
            } else {
                ""
            };
            self.error(format!(
                "`{name}` is not a list of strings ({cause}{note}): {}",
                excerpt(text)
            ))
        })?;
        match items.len() {
            ..=limits::ACTIONS => Ok(items),
            count => Err(self.error(format!(
                "`{name}` has {count} items, and the limit is {}",
                limits::ACTIONS
            ))),
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> InputError {
        InputError::at(self.path, self.place, cause)
    }
}

/// Converts each row that is not blank.
pub fn read_rows<T>(
    path: &Path,
    columns: &[Column<'_>],
    mut convert: impl FnMut(&Row<'_>) -> Result<T, InputError>,
) -> Result<Vec<T>, InputError> {
    let mut convert =
        |row: &Row<'_>| match row.record.iter().position(|it| it.len() > limits::CELL_BYTES) {
            Some(at) => Err(row.error(format!(
                "cell {} is over the limit of {} MiB",
                at + 1,
                limits::CELL_BYTES >> 20
            ))),
            None => convert(row),
        };
    if let Some(file) = records::read(path).transpose()? {
        let positions =
            positions(&file.header, columns).map_err(|cause| InputError::new(path, cause))?;
        if let Some(at) =
            (0..columns.len()).find(|at| columns[*at].is_required && positions[*at].is_none())
        {
            return Err(InputError::new(
                path,
                format!("no row has the field `{}`", columns[at].names[0]),
            ));
        }
        let row = |(place, record): &(Place, StringRecord)| {
            convert(&Row { path, columns, positions: &positions, record, place: *place })
        };
        return file.rows.iter().map(row).collect();
    }
    let text = read_text(path)?;
    let (mut reader, header) =
        find_header(&text, columns).map_err(|cause| InputError::new(path, cause))?;
    let positions = positions(&header, columns).map_err(|cause| InputError::new(path, cause))?;
    let (mut rows, mut record) = (Vec::new(), StringRecord::new());
    while reader.read_record(&mut record).map_err(|cause| InputError::new(path, cause))? {
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        // The reader's position can lie before the end of the previous line.
        let (start, line) = record.position().map_or((0, 1), |it| (it.byte() as usize, it.line()));
        let written = text.get(start..reader.position().byte() as usize).unwrap_or_default();
        let line_ends = written.bytes().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let line = line + line_ends.filter(|byte| *byte == b'\n').count() as u64;
        let place = Place { row: rows.len() + 1, line: Some(line) };
        let row = Row { path, columns, positions: &positions, record: &record, place };

        if start + written.len() == text.len() && ends_inside_quotes(written, &record) {
            return Err(row.error("the file ends inside a quoted cell, so it is cut short"));
        }
        if record.len() < header.len() || record.iter().skip(header.len()).any(|it| !it.is_empty())
        {
            let (found, expected) = (record.len(), header.len());
            return Err(row.error(format!("it has {found} cells, but the header has {expected}")));
        }
        rows.push(convert(&row)?);
    }
    Ok(rows)
}

pub fn has_header(path: &Path, columns: &[Column<'_>]) -> bool {
    read_text(path).is_ok_and(|text| find_header(&text, columns).is_ok())
}

/// Tries each usual delimiter until one gives a row that names every required column.
fn find_header<'t>(
    text: &'t str,
    columns: &[Column<'_>],
) -> Result<(Reader<&'t [u8]>, StringRecord), String> {
    let mut fewest_missing: Vec<_> = columns.iter().filter(|column| column.is_required).collect();
    for delimiter in [b',', b';', b'\t'] {
        let mut reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut record = StringRecord::new();
        for _ in 0..=MAX_ROWS_ABOVE_HEADER {
            if !reader.read_record(&mut record).map_err(|cause| cause.to_string())? {
                break;
            }
            let is_missing = |column: &&Column<'_>| {
                column.is_required && matches(&record, column).next().is_none()
            };
            let missing: Vec<_> = columns.iter().filter(is_missing).collect();
            if missing.is_empty() {
                return Ok((reader, record));
            }
            if missing.len() < fewest_missing.len() {
                fewest_missing = missing;
            }
        }
    }
    if text.trim().is_empty() {
        return Err("the file is empty".to_owned());
    }
    let names: Vec<_> =
        fewest_missing.iter().map(|column| format!("`{}`", column.names[0])).collect();
    Err(format!("the header has no column {}", names.join(" or ")))
}

fn positions(header: &StringRecord, columns: &[Column<'_>]) -> Result<Vec<Option<usize>>, String> {
    let position = |column| match matches(header, column).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        [first, second, ..] => Err(format!(
            "columns {} and {} of the header both stand for `{}`",
            first + 1,
            second + 1,
            column.names[0]
        )),
    };
    columns.iter().map(position).collect()
}

/// Letter case, outer spaces, and spaces or hyphens for underscores do not matter in a header.
fn matches<'a>(
    header: &'a StringRecord,
    column: &'a Column<'_>,
) -> impl Iterator<Item = usize> + 'a {
    let is_name = |cell: &str| {
        column.names.contains(&cell.trim().to_lowercase().replace([' ', '-'], "_").as_str())
    };
    header
        .iter()
        .enumerate()
        .filter(move |(_, cell)| cell.len() < 100 && is_name(cell))
        .map(|(at, _)| at)
}

/// The `csv` crate closes an open quote at the end of input, which would hide a truncation.
fn ends_inside_quotes(written: &str, record: &StringRecord) -> bool {
    let last_cell = record.iter().next_back().unwrap_or_default();
    let before = written.strip_suffix(&format!("\"{}", last_cell.replace('"', "\"\"")));
    before.is_some_and(|before| {
        before.ends_with([',', ';', '\t']) && before.matches('"').count() % 2 == 0
    })
}
