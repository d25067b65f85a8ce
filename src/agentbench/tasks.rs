//! The task files of an AgentBench checkout: each sample's question and, where grading needs them, its labels.

use std::collections::HashSet;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::{Contents, answers, children, name_of};
use crate::error::{InputError, Place};
use crate::formats::python::Literal;
use crate::formats::table_file::{Column, read_rows};
use crate::formats::{json, open_text, read_text};

#[derive(Serialize)]
pub struct Task {
    release: &'static str,
    environment: &'static str,
    split: &'static str,
    sample_index: String,
    question: String,
    kind: Option<String>,
    labels: Vec<String>,
    label_number: Option<f64>,
    /// As its file has it.
    definition: Option<String>,
}

/// A task of the standard database set whose label is wrong.
#[derive(Serialize)]
pub struct Flag {
    sample_index: String,
}

/// A file's release, environment and split.
type Home = (&'static str, &'static str, &'static str);

const AUDIT: &str = "dbbench/audit.csv";
const OS_FOLDER: &str = "os_interaction/data";
const FILES: [(&str, Home); 10] = [
    ("dbbench/standard.jsonl", ("v0.2", "db", "std")),
    ("dbbench/standard.fc.jsonl", ("fc", "db", "std")),
    ("dbbench/dev.jsonl", ("v0.2", "db", "dev")),
    ("knowledgegraph/std.json", ("v0.2", "kg", "std")),
    ("knowledgegraph/dev.json", ("v0.2", "kg", "dev")),
    ("ltp/standard.jsonl", ("v0.2", "ltp", "std")),
    ("ltp/dev.jsonl", ("v0.2", "ltp", "dev")),
    ("alfworld/standard.json", ("v0.2", "hh", "std")),
    ("alfworld/new_std.json", ("fc", "hh", "std")),
    ("alfworld/dev.json", ("v0.2", "hh", "dev")),
];

/// The files to read, if this path is one that we know.
pub fn inputs_of(path: &Path) -> Option<Vec<PathBuf>> {
    if path.ends_with(OS_FOLDER) {
        return Some(os_files(path).into_iter().map(|(_, _, file)| file).collect());
    }
    (path.ends_with(AUDIT) || FILES.iter().any(|(name, _)| path.ends_with(name)))
        .then(|| vec![path.to_owned()])
}

/// For a database or graph task file of any name. It is no standard set unless its path says so.
pub fn home_by_content(path: &Path) -> Option<Home> {
    let mut start = String::new();
    let is_json = [".json", ".jsonl"].iter().any(|it| name_of(path).ends_with(it));
    // The last character may be cut in two.
    drop(open_text(Some(path).filter(|_| is_json)?).ok()?.take(1 << 20).read_line(&mut start));
    let text = if start.len() > 100 { start } else { read_text(path).ok()? };
    let has = |keys: [&str; 2]| keys.iter().all(|key| text.contains(&format!("\"{key}\":")));
    let environment =
        [("db", ["description", "table_info"]), ("kg", ["question", "answer_argument"])]
            .into_iter()
            .find(|it| has(it.1))?
            .0;
    Some(("v0.2", environment, "other"))
}

pub fn read(path: &Path) -> Result<Contents, InputError> {
    if path.ends_with(AUDIT) {
        let columns =
            [&["index"], &["label_status"]].map(|names| Column { names, is_required: true });
        let flags = read_rows(path, &columns, |row| {
            let index = row
                .parsed::<u32>(0, "a whole number")?
                .filter(|_| row.text(1).trim().eq_ignore_ascii_case("wrong"));
            Ok(index.map(|it| Flag { sample_index: it.to_string() }))
        })?;
        return Ok(Contents {
            flags: flags.into_iter().flatten().collect(),
            ..Contents::default()
        });
    }
    let tasks = match FILES
        .iter()
        .find(|(name, _)| path.ends_with(name))
        .map(|it| it.1)
        .or_else(|| home_by_content(path))
    {
        Some(home) => read_file(path, home, |at| at.to_string())?,
        None => read_os(path)?,
    };
    Ok(Contents { tasks, ..Contents::default() })
}

/// For both releases. FC's own numbering depends on the order of a folder, so its tasks keep v0.2's ids here.
fn read_os(folder: &Path) -> Result<Vec<Task>, InputError> {
    let mut tasks = Vec::new();
    for (split, group, file) in os_files(folder) {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let index = |at| format!("{group:0>3}-{stem}-{at:05}");
        tasks.extend(read_file(&file, ("v0.2", "os", split), |at| {
            format!("{split}-{}", index(at))
        })?);
        if split == "std" {
            let reworded = folder.with_file_name("data-fc").join(&group).join(name_of(&file));
            tasks.extend(read_file(
                if reworded.is_file() { &reworded } else { &file },
                ("fc", "os", split),
                index,
            )?);
        }
    }
    Ok(tasks)
}

/// Each with its split and group.
fn os_files(folder: &Path) -> Vec<(&'static str, String, PathBuf)> {
    let groups = (1..=7).flat_map(|group: u8| {
        children(&folder.join(group.to_string()))
            .into_iter()
            .map(move |file| ("std", group.to_string(), file))
    });
    let files = groups.chain([("dev", "1".to_owned(), folder.join("dev.json"))]);
    files.filter(|(_, _, file)| file.is_file() && name_of(file).ends_with(".json")).collect()
}

fn read_file(
    path: &Path,
    (release, environment, split): Home,
    index: impl Fn(usize) -> String,
) -> Result<Vec<Task>, InputError> {
    let text = read_text(path)?;
    let at = |position: usize, cause: String| {
        InputError::at(path, Place { row: position + 1, line: None }, cause)
    };
    let items = if name_of(path).ends_with(".jsonl") {
        let lines = text.lines().filter(|line| !line.trim().is_empty()).enumerate();
        lines
            .map(|(position, line)| {
                json::parse(line).map_err(|cause| at(position, cause.to_string()))
            })
            .collect::<Result<_, _>>()?
    } else {
        match json::parse(&text).map_err(|cause| InputError::new(path, cause))? {
            Value::Array(items) => items,
            Value::Object(kinds) if environment == "hh" => {
                kinds.values().filter_map(Value::as_array).flatten().cloned().collect()
            }
            only => vec![only],
        }
    };
    let release = if environment == "db" && is_mended_set(&items) { "fc" } else { release };
    let task = |(position, item): (usize, &Value)| {
        let question = ["description", "question", "story"]
            .iter()
            .find_map(|key| item[key].as_str())
            .or(item.as_str());
        let kind = item["type"][0].as_str();
        let labels = labels_of(environment, kind, item)
            .ok_or_else(|| at(position, "it has no label to grade by".to_owned()))?;
        Ok(Task {
            release,
            environment,
            split,
            sample_index: index(position),
            question: question.unwrap_or_default().to_owned(),
            kind: kind.map(str::to_owned),
            label_number: if let [only] = labels.as_slice() { answers::float(only) } else { None },
            labels,
            definition: (environment != "hh").then(|| item.to_string()),
        })
    };
    items.iter().enumerate().map(task).collect()
}

fn labels_of(environment: &str, kind: Option<&str>, item: &Value) -> Option<Vec<String>> {
    let text = |value: &Value| Literal::from(value).into_text();
    match (environment, kind) {
        ("db", Some("INSERT" | "UPDATE" | "DELETE")) => {
            Some(vec![item["answer_md5"].as_str()?.to_owned()])
        }
        ("db", _) => Some(item["label"].as_array()?.iter().map(text).collect()),
        ("kg", _) => item["answer"]
            .as_array()?
            .iter()
            .map(|it| it.get("answer_argument").map(text))
            .collect(),
        _ => Some(Vec::new()),
    }
}

/// Both releases call their 300 tasks `standard.jsonl`. In v0.2's, the table of task 13 has a column twice.
fn is_mended_set(items: &[Value]) -> bool {
    let columns = items.get(13).and_then(|it| it["table"]["table_info"]["columns"].as_array());
    let mut names = HashSet::new();
    items.len() == 300
        && columns.is_some_and(|columns| {
            columns.iter().all(|it| names.insert(it["name"].to_string().to_lowercase()))
        })
}
