//! Reads AgentBench's task files, which are JSON lists or JSON Lines.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;
use workbench_core::episode::StoredTask;
use workbench_core::error::{InputError, Place};
use workbench_core::{file_name, json, open_text, read_text};

/// How a task file's path ends in a checkout, with its release and its split.
pub type Home = (&'static str, &'static str, &'static str);

/// For a file of any other name. It is no standard set.
pub const ELSEWHERE: Home = ("", super::task_sets::V0_2, "other");

pub fn home_of(path: &Path, homes: &[Home]) -> Option<Home> {
    homes.iter().copied().find(|home| path.ends_with(home.0))
}

/// The path, if it is one of `homes`, or was named outright and has both `keys`.
pub fn claim(path: &Path, is_named: bool, homes: &[Home], keys: [&str; 2]) -> Option<Vec<PathBuf>> {
    let has_keys = || {
        let mut start = String::new();
        let is_json = [".json", ".jsonl"].iter().any(|it| file_name(path).ends_with(it));
        // The limit may cut the last character in two.
        drop(open_text(Some(path).filter(|_| is_json)?).ok()?.take(1 << 20).read_line(&mut start));
        let text = if start.len() > 100 { start } else { read_text(path).ok()? };
        Some(keys.iter().all(|key| text.contains(&format!("\"{key}\":"))))
    };
    (home_of(path, homes).is_some() || (is_named && has_keys() == Some(true)))
        .then(|| vec![path.to_owned()])
}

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

/// The items as tasks, numbered from 0, whose questions are under `key`.
pub fn stored(items: &[Value], (_, release, split): Home, key: &str) -> Vec<StoredTask> {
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
