//! `item_level_results.csv.gz`, in upstream's exact text.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use flate2::read::GzDecoder;
use flate2::{Compression, GzBuilder};
use serde_json::{Map, Value};
use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};
use workbench_core::spreadsheet::{self, EXACT_TEXT_COLUMN};
use workbench_core::{python, whole_file};

use crate::{Export, Reports};

/// The view's first columns are upstream's.
const NUM_COLUMNS: usize = 24;
/// Marks a file as ours. It goes in the gzip header, where it changes nothing in the text.
const OUR_MARK: &[u8] = b"written by workbench";

/// How text that looks like a formula is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Escaping {
    /// Safe to open in a spreadsheet.
    Safe,
    Exact,
    /// With one more column, which tells `import` that the apostrophes are a part of the text.
    MarkedExact,
}

impl Reports<'_> {
    /// Writes every episode of every results file, zipped if the path ends in `.gz`. Returns how many.
    pub fn export_items(self, export: &Export) -> Result<u64> {
        self.names()?.check_selection(&export.runs)?;
        let rows = || self.store.select(sql!("report/items"), &[&export.runs.to_json()]);
        let escaping = if export.is_spreadsheet_safe {
            Escaping::Safe
        } else if has_text_that_looks_escaped(rows()?)? {
            Escaping::MarkedExact
        } else {
            Escaping::Exact
        };
        if export.path.extension().is_none_or(|ending| ending != "gz") {
            // Plain CSV has no place for a mark, so it is ours only if it would not change.
            export.check_replaceable(&export.path, |path| {
                let mut text = Vec::new();
                rows().and_then(|it| write_csv(it, escaping, &mut text)).is_ok()
                    && fs::read(path).is_ok_and(|old| old == text)
            })?;
            return whole_file::write(&export.path, |file| write_csv(rows()?, escaping, file));
        }
        export.check_replaceable(&export.path, has_our_mark)?;
        whole_file::write(&export.path, |file| {
            let mut zipped = GzBuilder::new().comment(OUR_MARK).write(file, Compression::default());
            let count = write_csv(rows()?, escaping, &mut zipped)?;
            zipped.try_finish()?;
            Ok(count)
        })
    }
}

fn has_text_that_looks_escaped(rows: Rows<'_>) -> Result<bool> {
    let mut is_found = false;
    rows.try_for_each_record(|row: Map<String, Value>| {
        let mut texts = row.values().take(NUM_COLUMNS).filter_map(Value::as_str);
        is_found |= texts.any(spreadsheet::looks_escaped);
        Ok(())
    })?;
    Ok(is_found)
}

fn write_csv(rows: Rows<'_>, escaping: Escaping, output: impl Write) -> Result<u64> {
    let mut writer = csv::Writer::from_writer(output);
    let schema = rows.schema();
    let mut names: Vec<&str> =
        schema.fields().iter().take(NUM_COLUMNS).map(|field| field.name().as_str()).collect();
    if escaping == Escaping::MarkedExact {
        names.push(EXACT_TEXT_COLUMN);
    }
    writer.write_record(names)?;
    let mut count = 0;
    rows.try_for_each_record(|row: Map<String, Value>| {
        count += 1;
        let mut cells =
            row.into_values().take(NUM_COLUMNS).map(as_python).collect::<Result<Vec<_>>>()?;
        match escaping {
            Escaping::Safe => cells = cells.iter().map(|it| spreadsheet::escaped(it)).collect(),
            Escaping::Exact => {}
            Escaping::MarkedExact => cells.push("True".to_owned()),
        }
        Ok(writer.write_record(cells)?)
    })?;
    writer.flush()?;
    if count == 0 { Err(Error::Nothing("episodes to export".to_owned())) } else { Ok(count) }
}

fn as_python(value: Value) -> Result<String> {
    Ok(match value {
        Value::Null => String::new(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::String(text) => text,
        Value::Array(_) => python::print_list(serde_json::from_value(value)?),
        Value::Number(_) | Value::Object(_) => value.to_string(),
    })
}

fn has_our_mark(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| {
        GzDecoder::new(file).header().and_then(|it| it.comment()) == Some(OUR_MARK)
    })
}
