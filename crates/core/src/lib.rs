//! What the other crates of `workbench` share: errors, limits, files, the connection to DuckDB, and in [`episode`] the
//! seam between benchmarks and agents.
//!
//! It knows of no particular benchmark.

/// The text of a file in the calling crate's `sql/`, or of the statement that follows `-- name: NAME` in it.
#[macro_export]
macro_rules! sql {
    ($file:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $file, ".sql"))
    };
    ($file:literal, $name:literal) => {
        const { $crate::named_statement($crate::sql!($file), concat!("-- name: ", $name, "\n")) }
    };
}

/// A regular expression that is compiled once.
#[macro_export]
macro_rules! regex {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("the pattern is a constant, and tested")
        });
        &*PATTERN
    }};
}

pub mod cells;
mod csv_rows;
pub mod database;
pub mod episode;
pub mod error;
pub mod event;
pub mod folders;
pub mod helper;
pub mod http;
pub mod import;
pub mod json;
pub mod json_stream;
pub mod limits;
pub mod machine;
pub mod python;
pub mod records;
pub mod redaction;
pub mod report;
pub mod spreadsheet;
pub mod table_file;
mod text;
pub mod text_file;
pub mod whole_file;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
pub use text::{counted, excerpt, printable, shortened};
pub use text_file::{lines, open_text, read_text};

/// The SHA-256 of a value's JSON form, in hexadecimal.
pub fn content_hash(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(value).unwrap_or_default();
    format!("{:x}", Sha256::digest(json))
}

/// Rows as the bytes of a CSV file that is safe to open in a spreadsheet.
pub fn csv_text<R: IntoIterator<Item: AsRef<str>>>(
    rows: impl IntoIterator<Item = R>,
    quoting: csv::QuoteStyle,
) -> crate::error::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().quote_style(quoting).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| spreadsheet::escaped(cell.as_ref())))?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

/// The last part of a path.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What a folder holds, in name order. It is empty for anything that cannot be listed.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// The part of a SQL file from `marker` to the next one. A marker that is not there stops the build.
pub const fn named_statement(file: &'static str, marker: &str) -> &'static str {
    const fn find(text: &str, part: &str) -> usize {
        let text = text.as_bytes();
        let part = part.as_bytes();
        let mut start = 0;
        let mut length = 0;
        while length < part.len() && start + length < text.len() {
            if text[start + length] == part[length] {
                length += 1;
            } else {
                start += 1;
                length = 0;
            }
        }
        if length == part.len() { start } else { text.len() }
    }
    let rest = file.split_at(find(file, marker) + marker.len()).1;
    rest.split_at(find(rest, "-- name: ")).0
}

/// 128 bits that nobody can guess, in hexadecimal.
pub fn random_token() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| std::io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
