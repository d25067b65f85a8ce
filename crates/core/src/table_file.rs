//! Reads a CSV, JSON Lines or Parquet file by column name, and says where it is wrong.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;

use super::csv_rows::{CsvRows, check_cell};
use super::error::{InputError, Place};
use super::text_file::open_text;
use super::{cells, excerpt, limits, python, records, spreadsheet};

/// What pandas, and so upstream, reads as an empty cell.
pub const NO_VALUE: &[&str] = &[
    "None", "null", "NULL", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "nan", "NaN",
    "-nan", "-NaN", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
];

/// How far down a header is looked for, below titles and blank rows.
const MAX_ROWS_ABOVE_HEADER: usize = 10;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// How much of a file's start is searched for its header.
const MAX_BYTES_TO_HEADERS_END: u64 = 256 << 10;

/// A column to read. The first name is the usual one.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub names: &'a [&'a str],
    pub is_required: bool,
}

/// One row, whose cells are indexed like the columns that were asked for.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    path: &'a Path,
    columns: &'a [Column<'a>],
    /// Where each of those columns is in the record, if the file has it.
    positions: &'a [Option<usize>],
    record: &'a StringRecord,
    is_csv: bool,
    /// Whether its cells are read without the apostrophes that make CSV safe in a spreadsheet.
    is_escaped: bool,
    pub place: Place,
}

impl<'a> Column<'a> {
    pub const fn required(names: &'a [&'a str]) -> Self {
        Column { names, is_required: true }
    }

    pub const fn optional(names: &'a [&'a str]) -> Self {
        Column { names, is_required: false }
    }
}

impl Row<'_> {
    /// The cell's text, which is empty if the file lacks the column.
    pub fn text(&self, column: usize) -> &str {
        let cell = self.positions[column].and_then(|at| self.record.get(at)).unwrap_or_default();
        if self.is_escaped { spreadsheet::unescaped(cell) } else { cell }
    }

    /// The row as it was before it was made safe for a spreadsheet, if it was. Only CSV ever is.
    pub fn unescaped_if(&self, is_escaped: bool) -> Self {
        Row { is_escaped: is_escaped && self.is_csv, ..*self }
    }

    /// The cell's text, unless it is empty.
    pub fn filled(&self, column: usize) -> Option<String> {
        Some(self.text(column)).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The cell's value, unless it is empty. `form` says what it should look like.
    pub fn parsed<T: FromStr>(&self, column: usize, form: &str) -> Result<Option<T>, InputError> {
        let name = self.columns[column].names[0];
        let text = self.text(column).trim();
        if text.is_empty() || NO_VALUE.contains(&text) {
            return Ok(None);
        }
        if let Ok(value) = text.to_lowercase().parse::<T>() {
            return Ok(Some(value));
        }
        match cells::whole_number(text).and_then(|digits| digits.parse::<T>().ok()) {
            Some(value) => Ok(Some(value)),
            None => Err(self.error(format!("`{name}` is `{}`, not {form}", excerpt(text)))),
        }
    }

    /// The cell's date in any form that can mean only one, unless it is empty.
    pub fn date(&self, column: usize) -> Result<Option<jiff::civil::Date>, InputError> {
        let name = self.columns[column].names[0];
        let text = self.text(column).trim();
        if text.is_empty() || NO_VALUE.contains(&text) {
            return Ok(None);
        }
        cells::date_time(text).map(|it| Some(it.date())).map_err(|ambiguity| {
            let ambiguity = ambiguity.map(|it| format!(", since {it}")).unwrap_or_default();
            self.error(format!("`{name}` is `{}`, not `YYYY-MM-DD`{ambiguity}", excerpt(text)))
        })
    }

    /// The cell's list of strings, written as Python or as JSON.
    pub fn list(&self, column: usize) -> Result<Vec<String>, InputError> {
        let name = self.columns[column].names[0];
        let text = self.text(column);
        if text.trim().is_empty() {
            return Err(self.error(format!("`{name}` is empty; write `[]` for no actions")));
        }
        let items = python::parse_list(text).map_err(|cause| {
            // A spreadsheet keeps at most this many characters of a cell.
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
    let mut rows = Vec::new();
    let is_csv = !records::holds_records(path);
    let mut add = |positions: &[Option<usize>], record: &StringRecord, place| {
        let row = Row { path, columns, positions, record, is_csv, is_escaped: false, place };
        rows.push(convert(&row)?);
        Ok(())
    };
    if is_csv {
        visit_csv(path, columns, &mut add)?;
    } else {
        visit_records(path, columns, &mut add)?;
    }
    Ok(rows)
}

/// The names in a CSV file's header, as [`Column`] spells them. Blank ones are left out.
pub fn column_names(path: &Path) -> Result<Vec<String>, InputError> {
    let start = start_of(&mut open_text(path)?).map_err(|cause| InputError::new(path, cause))?;
    let header = |delimiter| header_below_titles(start.trim_ascii_start(), delimiter);
    let widest =
        DELIMITERS.into_iter().rev().map(header).max_by_key(StringRecord::len).unwrap_or_default();
    Ok(widest.iter().map(plain_name).filter(|name| !name.is_empty()).collect())
}

/// The first row that is no title. A spreadsheet saves a title as one cell, and pads it to the width of its table.
fn header_below_titles(start: &[u8], delimiter: u8) -> StringRecord {
    let mut rows = CsvRows::new(start, delimiter);
    let mut record = StringRecord::new();
    let mut first = None;
    for _ in 0..=MAX_ROWS_ABOVE_HEADER {
        if rows.read(&mut record) != Ok(true) {
            break;
        }
        // Excel takes the delimiter from such a line.
        if record.get(0).is_some_and(|it| it.starts_with("sep=")) {
            continue;
        }
        let width = first.get_or_insert_with(|| record.clone()).len();
        if record.len() == width && record.iter().skip(1).any(|it| !it.trim().is_empty()) {
            return record;
        }
    }
    first.unwrap_or_default()
}

/// A header's cell as [`Column`] spells names: in lower case, with underscores.
pub fn plain_name(cell: &str) -> String {
    cell.trim().to_lowercase().replace([' ', '-'], "_")
}

/// Whether the file has every required column. Only its start is read.
pub fn has_header(path: &Path, columns: &[Column<'_>]) -> bool {
    if records::holds_records(path) {
        let first = records::read(path).ok().and_then(|mut records| records.next()?.ok());
        return first.is_some_and(|(_, row)| missing(&row.keys().collect(), columns).is_empty());
    }
    let Ok(text) = open_text(path) else { return false };
    let mut start = Vec::new();
    // A fault below the header does not change what the file is. It is reported when the file is read.
    drop(text.take(MAX_BYTES_TO_HEADERS_END).read_to_end(&mut start));
    find_header(&start, columns).is_ok()
}

type Visitor<'a> =
    &'a mut dyn FnMut(&[Option<usize>], &StringRecord, Place) -> Result<(), InputError>;

fn visit_records(
    path: &Path,
    columns: &[Column<'_>],
    visit: Visitor<'_>,
) -> Result<(), InputError> {
    let mut rows = records::read(path)?;
    while let Some((place, row)) = rows.next().transpose()? {
        let header: StringRecord = row.keys().collect();
        let fail = |cause: String| InputError::at(path, place, cause);
        if let [column, ..] = missing(&header, columns)[..] {
            let name = column.names[0];
            let has_it =
                |(_, row): records::Record| matches(&row.keys().collect(), column).next().is_some();
            if place.row > 1 || rows.map_while(Result::ok).any(has_it) {
                return Err(fail(format!("it has no field `{name}`")));
            }
            return Err(InputError::new(path, format!("no row has the field `{name}`")));
        }
        let record: StringRecord = row.into_values().map(records::cell).collect();
        for (at, cell) in record.iter().enumerate() {
            check_cell(at, cell.len()).map_err(fail)?;
        }
        check_count(path, place.row)?;
        visit(&positions(&header, columns).map_err(fail)?, &record, place)?;
    }
    Ok(())
}

fn visit_csv(path: &Path, columns: &[Column<'_>], visit: Visitor<'_>) -> Result<(), InputError> {
    let mut text = open_text(path)?;
    let failed = |cause: String| InputError::new(path, cause);
    let start = start_of(&mut text).map_err(|cause| failed(cause.to_string()))?;
    let (delimiter, num_titles) = find_header(&start, columns).map_err(|cause| {
        // Damage or size says more about the file than a header that is missing.
        failed(io::copy(&mut text, &mut io::sink()).map_or_else(|it| it.to_string(), |_| cause))
    })?;
    let mut rows = CsvRows::new(Cursor::new(start).chain(text), delimiter);
    let mut header = StringRecord::new();
    for _ in 0..=num_titles {
        rows.read(&mut header).map_err(failed)?;
    }
    let positions = positions(&header, columns).map_err(failed)?;
    let mut record = StringRecord::new();
    let mut num_filled = 0;
    for count in 1.. {
        let has_row = rows.read(&mut record);
        let place = Place { row: num_filled + 1, line: Some(rows.line) };
        if !has_row.map_err(|cause| InputError::at(path, place, cause))? {
            break;
        }
        check_count(path, count)?;
        if record.as_slice().trim().is_empty() {
            continue;
        }
        if record.len() < header.len() || record.iter().skip(header.len()).any(|it| !it.is_empty())
        {
            let cause =
                format!("it has {} cells, but the header has {}", record.len(), header.len());
            return Err(InputError::at(path, place, cause));
        }
        visit(&positions, &record, place)?;
        num_filled += 1;
    }
    Ok(())
}

fn check_count(path: &Path, num_rows: usize) -> Result<(), InputError> {
    match num_rows {
        ..=limits::ROWS => Ok(()),
        _ => Err(InputError::new(
            path,
            format!("it has over {} rows, which is the limit; split it", limits::ROWS),
        )),
    }
}

fn start_of(text: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    text.take(MAX_BYTES_TO_HEADERS_END).read_to_end(&mut start).map(|_| start)
}

/// Tries each usual delimiter until one gives a row that names every required column. Returns that delimiter,
/// and how many rows stand above the header.
fn find_header(start: &[u8], columns: &[Column<'_>]) -> Result<(u8, usize), String> {
    let mut fewest_missing = missing(&StringRecord::new(), columns);
    for delimiter in DELIMITERS {
        let mut rows = CsvRows::new(start, delimiter);
        let mut record = StringRecord::new();
        for num_titles in 0..=MAX_ROWS_ABOVE_HEADER {
            if rows.read(&mut record) != Ok(true) {
                break;
            }
            match missing(&record, columns) {
                none if none.is_empty() => return Ok((delimiter, num_titles)),
                fewer if fewer.len() < fewest_missing.len() => fewest_missing = fewer,
                _ => {}
            }
        }
    }
    if start.trim_ascii().is_empty() {
        return Err("the file is empty".to_owned());
    }
    let names: Vec<_> =
        fewest_missing.iter().map(|column| format!("`{}`", column.names[0])).collect();
    Err(format!("the header has no column {}", names.join(" or ")))
}

/// The required columns that the header lacks.
fn missing<'a>(header: &StringRecord, columns: &'a [Column<'a>]) -> Vec<&'a Column<'a>> {
    columns.iter().filter(|it| it.is_required && matches(header, it).next().is_none()).collect()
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

/// The positions of the header's cells that name this column. Letter case, outer spaces, and spaces or hyphens for
/// underscores do not matter.
fn matches<'a>(
    header: &'a StringRecord,
    column: &'a Column<'_>,
) -> impl Iterator<Item = usize> + 'a {
    let is_name = |cell: &str| column.names.contains(&plain_name(cell).as_str());
    header
        .iter()
        .enumerate()
        .filter(move |(_, cell)| cell.len() < 100 && is_name(cell))
        .map(|(at, _)| at)
}
