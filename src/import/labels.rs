//! Reads the user's labels, and matches them to episodes again whenever the runs change.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use workbench_core::error::{Error, InputError, Place, Result};
use workbench_core::import::{Content, Input, Reading, Source};
use workbench_core::table_file::{Column, read_rows};
use workbench_core::{counted, folders, limits};

use crate::report::Reports;
use crate::store::Store;

/// How many rows that match no episode are named in warnings.
const MAX_REPORTED: u64 = 10;

const COLUMNS: [Column<'static>; 5] = [
    Column::required(&["run", "run_id"]),
    Column::required(&["task_id"]),
    Column::optional(&["trial"]),
    Column::required(&["label"]),
    Column::optional(&["note", "notes"]),
];

/// A row of `internal.labels`.
#[derive(Deserialize, Serialize)]
struct Label {
    source: String,
    row_number: usize,
    line: Option<u64>,
    run: String,
    task_id: String,
    trial: Option<u32>,
    label: String,
    note: Option<String>,
    run_id: Option<String>,
    episode_ids: Option<Vec<i64>>,
}

#[derive(Deserialize)]
struct Unmatched {
    row_number: usize,
    line: Option<u64>,
    problem: String,
    num_unmatched: u64,
}

impl Label {
    /// What makes it the same row after the file is edited or sorted.
    fn key(&self) -> (&str, &str, Option<u32>, &str) {
        (&self.run, &self.task_id, self.trial, &self.label)
    }
}

/// Replaces the source's labels. A row that was there before remembers what it matched.
pub fn take(store: &Store, source: &Source, input: &Input) -> Result<Reading> {
    let mut labels = match read(&input.location, &source.name) {
        Ok(labels) => labels,
        Err(problem) => return Ok(Err(problem)),
    };
    let earlier: Vec<Label> = store.records(sql!("store/labels", "of_source"), &[&source.name])?;
    let earlier: HashMap<_, _> = earlier.iter().map(|it| (it.key(), it)).collect();
    for label in &mut labels {
        let same_row = earlier.get(&label.key());
        let matched = same_row.map(|it| (it.run_id.clone(), it.episode_ids.clone()));
        (label.run_id, label.episode_ids) = matched.unwrap_or_default();
    }
    store.execute(sql!("store/labels", "drop"), &[&source.name])?;
    store.append("labels", &labels)?;
    Ok(Ok(Content::default()))
}

/// Gives each label its episodes, or the reason why it has none. The runs must have been formed.
pub fn match_episodes(store: &Store) -> Result<()> {
    let mut names = Vec::new();
    for name in store.values::<String>(sql!("store/labels", "run_names"), &[])? {
        names.push(match Reports::new(store).find_run(&name, None) {
            Ok(run) => json!({"run": name, "run_id": run.whole_id(), "task_set": run.task_set}),
            Err(Error::Ambiguous { runs, .. }) => {
                let problem =
                    format!("`{name}` could be `{}`, so write a run's id", runs.join("` or `"));
                json!({"run": name, "problem": problem})
            }
            Err(error @ Error::Unknown { .. }) => {
                json!({"run": name, "problem": error.to_string()})
            }
            Err(other) => return Err(other),
        });
    }
    if names.is_empty() {
        return Ok(());
    }
    store.execute(sql!("store/labels", "match"), &[&serde_json::to_string(&names)?])
}

/// The source's rows that match no episode, each with its place and the cause.
pub fn problems(store: &Store, source: &str) -> Result<Vec<String>> {
    let rows: Vec<Unmatched> =
        store.records(sql!("store/labels", "unmatched"), &[&source, &MAX_REPORTED])?;
    let path = Path::new(folders::LABELS_FILE);
    let mut problems = Vec::new();
    for row in &rows {
        let place = Place { row: row.row_number, line: row.line };
        problems.push(InputError::at(path, place, &row.problem).to_string());
    }
    let num_more = rows.first().map_or(0, |it| it.num_unmatched.saturating_sub(MAX_REPORTED));
    if num_more > 0 {
        let more = counted(num_more, "more row");
        let cause = format!("{more} cannot be used; the `unmatched_labels` view lists them all");
        problems.push(InputError::new(path, cause).to_string());
    }
    Ok(problems)
}

fn read(path: &Path, source: &str) -> Result<Vec<Label>, InputError> {
    let mut labels = read_rows(path, &COLUMNS, |row| {
        let row = row.unescaped_if(true);
        let text = |at: usize| row.text(at).trim().to_owned();
        Ok(Label {
            source: source.to_owned(),
            row_number: row.place.row,
            line: row.place.line,
            run: text(0),
            task_id: text(1),
            trial: row.parsed(2, "a whole number")?,
            label: text(3),
            note: Some(text(4)).filter(|it| !it.is_empty()),
            run_id: None,
            episode_ids: None,
        })
    })?;
    // People export a list of episodes, and fill it in bit by bit.
    labels.retain(|it| !it.label.is_empty() || it.note.is_some());
    let num_names = labels.iter().map(|it| &it.run).collect::<HashSet<_>>().len();
    if num_names > limits::LABELLED_RUNS {
        let cause =
            format!("it names {num_names} runs, and the limit is {}", limits::LABELLED_RUNS);
        return Err(InputError::new(path, cause));
    }
    Ok(labels)
}
