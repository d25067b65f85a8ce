//! Reads AgentBench's task files, which are JSON lists or JSON Lines.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use workbench_core::episode::StoredTask;
use workbench_core::error::{InputError, Place};
use workbench_core::{file_name, json, open_text, read_text};

/// A task file of an AgentBench checkout: how its path ends, its release and its split.
pub type KnownFile = (&'static str, &'static str, &'static str);

/// Stands for a task file of any other name, whose tasks are in no standard split.
pub const OTHER_FILE: KnownFile = ("", super::task_sets::V0_2, "other");

pub fn known_file(path: &Path, known: &[KnownFile]) -> Option<KnownFile> {
    known.iter().copied().find(|(end, _, _)| path.ends_with(end))
}

/// The path alone, if it is a known file, or if the user named it and it has both `keys`.
pub fn data_files(
    path: &Path,
    is_named: bool,
    known: &[KnownFile],
    keys: [&str; 2],
) -> Option<Vec<PathBuf>> {
    let is_task_file = known_file(path, known).is_some() || (is_named && has_keys(path, keys));
    is_task_file.then(|| vec![path.to_owned()])
}

/// Whether a JSON file has both keys in its first line, or anywhere if that line is too short to hold a task.
fn has_keys(path: &Path, keys: [&str; 2]) -> bool {
    if ![".json", ".jsonl"].iter().any(|it| file_name(path).ends_with(it)) {
        return false;
    }
    let Ok(reader) = open_text(path) else { return false };
    let mut text = String::new();
    // An error is ignored, since the limit may cut the last character in two.
    drop(reader.take(1 << 20).read_line(&mut text));
    if text.len() <= 100 {
        text = read_text(path).unwrap_or_default();
    }
    keys.iter().all(|key| text.contains(&format!("\"{key}\":")))
}

/// Reads the items of a list or of JSON Lines. A file with any other JSON value is one item.
pub fn read_items(path: &Path) -> Result<Vec<Value>, InputError> {
    let text = read_text(path)?;
    if file_name(path).ends_with(".jsonl") {
        let lines = text.lines().filter(|line| !line.trim().is_empty()).enumerate();
        return lines
            .map(|(position, line)| {
                json::parse(line).map_err(|cause| error_at(path, position, cause))
            })
            .collect();
    }
    Ok(match json::parse(&text).map_err(|cause| InputError::new(path, cause))? {
        Value::Array(items) => items,
        only => vec![only],
    })
}

/// Makes tasks of the items, numbered from 0. Each item has its question under `key`.
pub fn stored_tasks(items: &[Value], (_, release, split): KnownFile, key: &str) -> Vec<StoredTask> {
    let task = |(position, item): (usize, &Value)| StoredTask {
        release,
        split,
        sample_index: position.to_string(),
        question: item[key].as_str().unwrap_or_default().to_owned(),
        definition: item.to_string(),
        ..StoredTask::default()
    };
    items.iter().enumerate().map(task).collect()
}

pub fn error_at(path: &Path, position: usize, cause: impl std::fmt::Display) -> InputError {
    InputError::at(path, Place { row: position + 1, line: None }, cause)
}
