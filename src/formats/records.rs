//! Reads JSON Lines and Parquet as a header and rows of text, like a CSV file's.

use std::path::Path;

use csv::StringRecord;
use duckdb::{Config, Connection};
use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::text_file::too_large;
use super::{json, limits, read_text};
use crate::error::{InputError, Place};

pub const ENDINGS: [&str; 3] = [".jsonl", ".ndjson", ".parquet"];

pub struct Records {
    pub header: StringRecord,
    pub rows: Vec<(Place, StringRecord)>,
}

/// `None` for a file of another kind.
pub fn read(path: &Path) -> Option<Result<Records, InputError>> {
    let name = path.to_string_lossy().to_lowercase();
    let ending = ENDINGS.into_iter().find(|it| name.trim_end_matches(".gz").ends_with(it))?;
    Some(match ending {
        ".parquet" => parquet_as_json(path).and_then(|text| from_json_lines(path, &text, false)),
        _ => read_text(path).and_then(|text| from_json_lines(path, &text, true)),
    })
}

fn from_json_lines(path: &Path, text: &str, has_lines: bool) -> Result<Records, InputError> {
    let (mut names, mut rows) = (IndexSet::new(), Vec::new());
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let place = Place { row: rows.len() + 1, line: has_lines.then_some(line) };
        let object: Map<String, Value> = match json::parse(text) {
            Ok(Value::Object(object)) => object,
            Ok(_) => {
                return Err(InputError::at(
                    path,
                    place,
                    "it is not a JSON object; write one on each line",
                ));
            }
            Err(cause) => {
                return Err(InputError::at(path, place, format!("it is not JSON ({cause} of it)")));
            }
        };
        names.extend(
            object.keys().filter(|name| !names.contains(*name)).cloned().collect::<Vec<_>>(),
        );
        rows.push((
            place,
            names.iter().map(|name| object.get(name).map(cell).unwrap_or_default()).collect(),
        ));
    }
    Ok(Records { header: names.iter().collect(), rows })
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        // pandas turns a column of whole numbers with a gap into floats.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}

/// By DuckDB, which has every compression built in.
fn parquet_as_json(path: &Path) -> Result<String, InputError> {
    let whole = std::path::absolute(path).map_err(|cause| InputError::new(path, cause))?;
    let literal = |it: char| if "*?[".contains(it) { format!("[{it}]") } else { it.to_string() };
    let pattern: String = whole.to_string_lossy().chars().map(literal).collect();
    let read = || -> crate::Result<_> {
        let config = Config::default()
            .with("autoinstall_known_extensions", "false")?
            .with("temp_directory", "")?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        let size: Option<u64> =
            connection.query_row(sql!("store/parquet_size"), [&pattern], |row| row.get(0))?;
        if size > Some(limits::FILE_BYTES) {
            return Ok(None);
        }
        Ok(Some(connection.query_row(sql!("store/parquet_as_json"), [&pattern], |row| row.get(0))?))
    };
    let unreadable = |cause: crate::Error| {
        format!(
            "it cannot be read as Parquet ({})",
            cause.to_string().lines().next().unwrap_or_default()
        )
    };
    read()
        .map_err(unreadable)
        .and_then(|text| text.ok_or_else(too_large))
        .map_err(|cause| InputError::new(path, cause))
}
