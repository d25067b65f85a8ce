//! Looks at the start of a file, to tell its format. A file is parsed only if its first bytes have the name that is sought.

use std::io::Read;
use std::path::Path;

use serde_json::{Map, Value};
use workbench_core::json_stream::Entries;
use workbench_core::{open_text, records};

/// How far into a file the name must come.
const HEAD_BYTES: u64 = 64 << 10;
/// How far into a document the field of that name must end.
const FIELD_BYTES: u64 = 4 << 20;

/// A top-level field of a JSON object.
pub(crate) fn field(path: &Path, name: &str) -> Option<Value> {
    if !mentions(path, b'{', name) {
        return None;
    }
    let text = open_text(path).ok()?.take(FIELD_BYTES);
    let mut entries = Entries::of_object(path, text).map_while(Result::ok);
    entries.find_map(|entry| entry.parse::<Map<String, Value>>().ok()?.remove(name))
}

/// The first item of a JSON list that mentions this name.
pub(crate) fn first_item(path: &Path, name: &str) -> Option<Value> {
    if !mentions(path, b'[', name) {
        return None;
    }
    let entry = Entries::of_list(path, open_text(path).ok()?).next()?.ok()?;
    entry.parse().ok()
}

/// The first row of Parquet, or of JSON Lines that mention this name.
pub(crate) fn first_row(path: &Path, name: &str) -> Option<Map<String, Value>> {
    let is_parquet = path.is_file() && path.extension().is_some_and(|it| it == "parquet");
    if !is_parquet && !mentions(path, b'{', name) {
        return None;
    }
    let (_, row) = records::read(path).ok()?.next()?.ok()?;
    Some(row)
}

/// Whether the file opens with this bracket, and has this name in quotes soon after.
fn mentions(path: &Path, bracket: u8, name: &str) -> bool {
    if !path.is_file() {
        return false;
    }
    let Ok(text) = open_text(path) else { return false };
    let mut head = Vec::new();
    // What comes before a fault is enough to tell by, and reading the file reports the fault.
    let _ = text.take(HEAD_BYTES).read_to_end(&mut head);
    head.trim_ascii_start().first() == Some(&bracket)
        && memchr::memmem::find(&head, format!("\"{name}\"").as_bytes()).is_some()
}
