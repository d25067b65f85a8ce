//! Upstream's spreadsheets of puzzles, and their copies in JSON Lines.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};

use calamine::{DataType, Reader, Xlsx};
use serde_json::{Value, json};
use workbench_core::episode::StoredTask;
use workbench_core::error::InputError;
use workbench_core::limits::DOCUMENT_BYTES;
use workbench_core::{file_name, python};

use crate::task_files::{self, KnownFile, OTHER_FILE};
use crate::task_sets::V0_2;

const FILES: [KnownFile; 4] = [
    ("lateralthinkingpuzzle/standard.xlsx", V0_2, "std"),
    ("lateralthinkingpuzzle/dev.xlsx", V0_2, "dev"),
    ("ltp/standard.jsonl", V0_2, "std"),
    ("ltp/dev.jsonl", V0_2, "dev"),
];
/// A puzzle's fields. In a spreadsheet they are told by their place, since the header may be in Chinese.
const COLUMNS: [&str; 4] = ["story", "answer", "story_keys", "answer_keys"];

pub fn data_files(path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
    task_files::data_files(path, is_named, &FILES, ["story", "answer_keys"])
}

pub fn read(path: &Path) -> Result<Vec<StoredTask>, InputError> {
    let rows = if file_name(path).ends_with(".xlsx") {
        read_sheet(path).map_err(|cause| {
            InputError::new(path, format!("it cannot be read as a workbook: {cause}"))
        })?
    } else {
        task_files::read_items(path)?
    };
    let puzzle = |(position, row): (usize, &Value)| {
        let cell = |name: &str| {
            let text = row[name].as_str().map(python::strip).filter(|it| !it.is_empty());
            let text = text.ok_or_else(|| {
                task_files::error_at(path, position, format!("it has no `{name}`"))
            })?;
            Ok((name.to_owned(), json!(text.replace("\r\n", "\n"))))
        };
        COLUMNS.into_iter().map(cell).collect::<Result<_, InputError>>().map(Value::Object)
    };
    let puzzles: Vec<_> = rows.iter().enumerate().map(puzzle).collect::<Result<_, _>>()?;
    Ok(task_files::stored_tasks(
        &puzzles,
        task_files::known_file(path, &FILES).unwrap_or(OTHER_FILE),
        "story",
    ))
}

/// The rows of the first sheet that hold anything, without its header.
fn read_sheet(path: &Path) -> Result<Vec<Value>, Box<dyn Error>> {
    if zip::ZipArchive::new(File::open(path)?)?
        .decompressed_size()
        .is_none_or(|size| size > u128::from(DOCUMENT_BYTES))
    {
        return Err(
            format!("it holds over {} MiB, which is the limit", DOCUMENT_BYTES >> 20).into()
        );
    }
    let mut workbook: Xlsx<_> = calamine::open_workbook(path)?;
    let sheet = workbook.sheet_names().into_iter().next().ok_or("it has no sheet")?;
    let mut cells = workbook.worksheet_cells_reader(&sheet)?;
    let mut rows = BTreeMap::<u32, Value>::new();
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        if row > 0
            && let Some(name) = COLUMNS.get(column as usize)
            && let Some(text) = cell.get_value().as_string()
        {
            rows.entry(row).or_default()[name] = json!(text);
        }
    }
    Ok(rows.into_values().collect())
}
