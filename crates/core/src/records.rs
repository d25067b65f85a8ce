//! Reads JSON Lines and Parquet as one JSON object for each row.

use std::fs::File;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field};
use arrow::json::WriterBuilder;
use arrow::json::writer::LineDelimited;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Map, Value};

use super::error::{InputError, Place};
use super::text_file::{lines, open_text, too_large};
use super::{json, limits};

/// How the names of such files end, before any `.gz`.
pub const ENDINGS: [&str; 3] = [".jsonl", ".ndjson", ".parquet"];
/// How many rows of Parquet are decoded at a time. They are few, since a dictionary can repeat a huge cell in every row.
const PARQUET_ROWS_AT_ONCE: usize = 4;

/// A row, and where it stands in its file.
pub type Record = (Place, Map<String, Value>);
type Lines = Box<dyn Iterator<Item = io::Result<Vec<u8>>>>;

pub fn is_records_file(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    ENDINGS.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}

/// Whether the file is named as one of these, or else is not named as CSV and begins like one.
pub fn holds_records(path: &Path) -> bool {
    let may_hold = || !regex!(r"(?i)\.[ct]sv(\.gz)?$").is_match(&path.to_string_lossy());
    is_records_file(path) || (may_hold() && (is_parquet(path) || begins_with(path, b"{\"")))
}

fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("parquet"))
        || begins_with(path, b"PAR1")
}

fn begins_with(path: &Path, start: &[u8]) -> bool {
    let mut found = vec![0; start.len()];
    path.is_file()
        && File::open(path).and_then(|mut it| it.read_exact(&mut found)).is_ok()
        && found == start
}

/// Each row of the file. Blank lines are skipped.
pub fn read(path: &Path) -> Result<impl Iterator<Item = Result<Record, InputError>>, InputError> {
    let is_parquet = is_parquet(path);
    let lines: Lines = if is_parquet {
        parquet_lines(path).map_err(|cause| InputError::new(path, cause))?
    } else {
        Box::new(lines(open_text(path)?))
    };
    let filled = (1..)
        .zip(lines)
        .filter(|(_, text)| !text.as_ref().is_ok_and(|it| it.trim_ascii().is_empty()));
    Ok(filled.zip(1..).map(move |((line, text), row)| {
        let place = Place { row, line: (!is_parquet).then_some(line) };
        let fail = |cause: String| InputError::at(path, place, cause);
        let text = String::from_utf8(text.map_err(|cause| InputError::new(path, cause))?);
        let text = text.map_err(|_| fail("it is not UTF-8; save the file as UTF-8".to_owned()))?;
        // Files that were joined end to end have a mark at the start of each part.
        match json::parse(text.trim_start_matches('\u{feff}').trim_end()) {
            Ok(Value::Object(object)) => Ok((place, object)),
            Ok(_) => Err(fail("it is not a JSON object; write one on each line".to_owned())),
            Err(cause) if cause.is_data() => Err(fail(cause.to_string())),
            Err(cause) => {
                Err(fail(format!("it is not JSON ({cause} of it); write one object on each line")))
            }
        }
    }))
}

/// A value as a CSV file would hold it.
pub fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        // pandas turns a column of whole numbers with a gap into floats.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}

/// The rows of a Parquet file as JSON Lines.
fn parquet_lines(path: &Path) -> io::Result<Lines> {
    let file = File::open(path)?;
    let builder = catching_panics(|| ParquetRecordBatchReaderBuilder::try_new(file))?;
    let sizes =
        builder.metadata().row_groups().iter().map(|it| it.total_byte_size().unsigned_abs());
    if sizes.fold(0, u64::saturating_add) > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut batches = catching_panics(|| builder.with_batch_size(PARQUET_ROWS_AT_ONCE).build())?;
    let texts = std::iter::from_fn(move || {
        catching_panics(|| batches.next().map(|batch| as_json(&batch?)).transpose()).transpose()
    });
    let mut size = 0;
    Ok(Box::new(texts.flat_map(move |text| {
        size += text.as_ref().map_or(0, Vec::len) as u64;
        match text {
            Ok(_) if size > limits::FILE_BYTES => vec![Err(too_large())],
            Ok(text) => lines(text.as_slice()).collect(),
            Err(cause) => vec![Err(cause)],
        }
    })))
}

/// Turns a failure or a panic of `read` into an error. The `parquet` crate panics on some damaged files.
fn catching_panics<T, E: ToString>(read: impl FnOnce() -> Result<T, E>) -> io::Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(|| read().map_err(|cause| cause.to_string())));
    outcome
        .unwrap_or_else(|_| Err("it is damaged".to_owned()))
        .map_err(|cause| io::Error::other(format!("it cannot be read as Parquet ({cause})")))
}

fn as_json(batch: &RecordBatch) -> Result<Vec<u8>, arrow::error::ArrowError> {
    // Older writers do not mark their strings as text.
    fn as_text(kind: &DataType) -> DataType {
        match kind {
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => DataType::Utf8,
            DataType::List(item) => DataType::List(Arc::new(
                Field::clone(item).with_data_type(as_text(item.data_type())),
            )),
            other => other.clone(),
        }
    }
    let columns =
        batch.columns().iter().map(|it| arrow::compute::cast(it, &as_text(it.data_type())));
    let names = batch.schema_ref().fields().iter().map(|field| field.name());
    let batch = RecordBatch::try_from_iter(names.zip(columns.collect::<Result<Vec<_>, _>>()?))?;
    let mut writer =
        WriterBuilder::new().with_explicit_nulls(true).build::<_, LineDelimited>(Vec::new());
    writer.write(&batch)?;
    Ok(writer.into_inner())
}
