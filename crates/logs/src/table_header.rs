//! Tells a plain table of scores by its columns.

use std::path::Path;
use std::slice;

use serde_json::Value;
use workbench_core::error::InputError;
use workbench_core::records::{self, Record};
use workbench_core::table_file::{self, Column, has_header, plain_name};

/// The names of the two columns that a table needs, in order of preference.
pub(crate) static IDS: [&str; 3] = ["task_id", "task", "id"];
pub(crate) static SCORES: [&str; 3] = ["score", "reward", "correct"];
/// A table with one of these is one of our own exports, whose runs are imported from their files.
const OUR_COLUMNS: [&str; 3] = ["task_set", "tool_selection", "predicted_actions"];
/// How many rows of JSON Lines are searched for fields, since some programs leave out an empty one.
const FIRST_ROWS: usize = 100;

/// Which of [`IDS`] and [`SCORES`] a table has. It has at least one of each.
pub(crate) struct Header {
    pub ids: Vec<&'static str>,
    pub scores: Vec<&'static str>,
}

impl Header {
    /// `None` unless the file is a table of scores.
    pub(crate) fn of(path: &Path) -> Option<Header> {
        let is_csv = !records::holds_records(path);
        let fields = if is_csv { Vec::new() } else { column_names(path).ok()? };
        // In CSV the two are looked for together, since titles may stand above the header.
        let has_both = |ids: &[&str], scores: &[&str]| {
            if is_csv {
                has_header(path, &[Column::required(ids), Column::required(scores)])
            } else {
                has_any(&fields, ids) && has_any(&fields, scores)
            }
        };
        if !has_both(&IDS, &SCORES) {
            return None;
        }
        let mut ids = IDS.to_vec();
        ids.retain(|it| has_both(slice::from_ref(it), &SCORES));
        let id = *ids.first()?;
        let mut scores = SCORES.to_vec();
        scores.retain(|it| has_both(&[id], slice::from_ref(it)));
        (!scores.is_empty()).then_some(Header { ids, scores })
    }
}

/// Whether a file is so plainly a table of scores that it is imported with its folder, and need not be named.
pub fn is_plainly_scores(path: &Path) -> bool {
    let Some(Header { ids, scores }) = Header::of(path) else { return false };
    let is_partition =
        path.parent().is_some_and(|it| workbench_core::file_name(it).starts_with("suite="));
    if is_partition || has_any(&column_names(path).unwrap_or_default(), &OUR_COLUMNS) {
        return false;
    }
    // Many data sets have an `id` and a `reward`, but those have lists or objects too.
    let is_nested =
        |(_, row): &Record| row.values().any(|it: &Value| it.is_array() || it.is_object());
    let may_be_data_set = ids == ["id"] && scores == ["reward"] && records::holds_records(path);
    !(may_be_data_set && first_rows(path).unwrap_or_default().iter().any(is_nested))
}

/// The column that keeps a file from being a table of scores, if it has the other. It fails if the file cannot be read.
pub fn missing_column(path: &Path) -> Result<Option<String>, InputError> {
    let names = column_names(path)?;
    let [usual, second, third] = match (has_any(&names, &IDS), has_any(&names, &SCORES)) {
        (true, false) => SCORES,
        (false, true) => IDS,
        (true, true) | (false, false) => return Ok(None),
    };
    Ok(Some(format!("`{usual}` (or `{second}` or `{third}`)")))
}

fn column_names(path: &Path) -> Result<Vec<String>, InputError> {
    if !records::holds_records(path) {
        return table_file::column_names(path);
    }
    let rows = first_rows(path)?;
    Ok(rows.iter().flat_map(|(_, row)| row.keys()).map(|it| plain_name(it)).collect())
}

/// A fault below the first row does not change what the file is. It is reported when the file is read.
fn first_rows(path: &Path) -> Result<Vec<Record>, InputError> {
    let mut rows = records::read(path)?.take(FIRST_ROWS);
    let Some(first) = rows.next().transpose()? else { return Ok(Vec::new()) };
    Ok([first].into_iter().chain(rows.map_while(Result::ok)).collect())
}

fn has_any(names: &[String], wanted: &[&str]) -> bool {
    names.iter().any(|it| wanted.contains(&it.as_str()))
}
