//! Upstream's item-level file, which holds the episodes of many results files, each with its verdict.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;
use workbench_core::cells;
use workbench_core::error::InputError;
use workbench_core::folders::{self, STAMP_FORMAT};
use workbench_core::table_file::{Column, Row, has_header, read_rows};

use super::layout;
use super::results::{self, Header, RecordedEpisode, ResultsFile, Split, SplitFrom};

/// The columns that an item-level file has after those of a results file. The first eight say which file a row is from.
const COLUMNS: [Column<'_>; 10] = [
    Column::required(&["model"]),
    Column::optional(&["tool_selection"]),
    Column::optional(&["run_timestamp"]),
    Column::optional(&["ground_truth_version"]),
    Column::optional(&["run_group"]),
    Column::optional(&["results_file"]),
    Column::optional(&["domain"]),
    Column::optional(&["run_id"]),
    Column::optional(&["correct"]),
    Column::optional(&["unwanted_side_effects"]),
];
/// The index in a row of the first of [`COLUMNS`].
const FIRST: usize = results::COLUMNS.len();

/// The results files that an item-level file was made from, by their paths, and its verdict on each episode.
#[derive(Default)]
pub struct Items {
    pub files: IndexMap<String, ResultsFile>,
    pub verdicts: Vec<StatedVerdict>,
}

/// The verdict that a file gives an episode, to be compared with ours.
#[derive(Serialize)]
pub struct StatedVerdict {
    /// `None` if the source is one run, in which the task and the trial tell the episode.
    path: Option<String>,
    row: usize,
    task: String,
    task_id: Option<String>,
    trial: u32,
    correct: Option<bool>,
    unwanted_side_effects: Option<bool>,
}

impl StatedVerdict {
    pub fn of_rollout((episode, correct): (RecordedEpisode, Option<bool>)) -> Self {
        let RecordedEpisode { task, task_id, trial, place, .. } = episode;
        let row = place.map_or(0, |it| it.row);
        StatedVerdict {
            path: None,
            row,
            task,
            task_id,
            trial,
            correct,
            unwanted_side_effects: None,
        }
    }
}

pub fn is_item_level_file(path: &Path) -> bool {
    has_header(path, &columns()) && !results::has_results_header(path)
}

pub fn read(path: &Path) -> Result<Items, InputError> {
    let mut items = Items::default();
    let mut paths = HashMap::new();
    let mut trials = HashMap::new();
    let mut num_actions = 0;
    read_rows(path, &columns(), |row| {
        let row = &results::unescaped(row);
        let labels: [String; 8] = std::array::from_fn(|at| row.text(FIRST + at).trim().to_owned());
        if !paths.contains_key(&labels) {
            let (mut path, file) = results_file(row, &labels)?;
            if items.files.contains_key(&path) {
                path = format!("{path}#{}", items.files.len());
            }
            items.files.insert(path.clone(), file);
            paths.insert(labels.clone(), path);
        }
        let path = &paths[&labels];
        let mut episode = RecordedEpisode::read(row, &mut num_actions)?;
        // Upstream's columns have no trial, so a task that comes again is its next one.
        let count = trials
            .entry((path.clone(), episode.task_id.clone(), episode.task.clone()))
            .or_insert(0);
        *count += 1;
        if row.text(4).is_empty() {
            episode.trial = *count;
        }
        items.verdicts.push(StatedVerdict {
            path: Some(path.clone()),
            row: row.place.row,
            task: episode.task.clone(),
            task_id: episode.task_id.clone(),
            trial: episode.trial,
            correct: row.parsed(FIRST + 8, "`True` or `False`")?,
            unwanted_side_effects: row.parsed(FIRST + 9, "`True` or `False`")?,
        });
        let file = &mut items.files[path];
        file.header.num_trials = file.header.num_trials.max(episode.trial);
        file.episodes.push(episode);
        Ok(())
    })?;
    if items.files.is_empty() {
        return Err(InputError::new(path, "it holds no episodes"));
    }
    keep_runs_apart(&mut items.files);
    Ok(items)
}

fn columns() -> Vec<Column<'static>> {
    let mut columns = [&results::COLUMNS[..], &COLUMNS].concat();
    columns[1] = Column::required(&["predicted_actions"]);
    columns
}

/// The path and the header of the results file that a row is from.
fn results_file(row: &Row<'_>, labels: &[String; 8]) -> Result<(String, ResultsFile), InputError> {
    let [model, selection, stamp, version, run_group, file, domain, run_id] =
        labels.each_ref().map(|label| Some(label.as_str()).filter(|it| !it.is_empty()));
    let model = model.ok_or_else(|| row.error("`model` is empty"))?;
    let selection = selection.unwrap_or("all");
    if !["all", "domains"].contains(&selection) {
        return Err(row.error("`tool_selection` is not `all` or `domains`"));
    }
    let written = stamp.unwrap_or("1970-01-01_00-00-00");
    let time = jiff::civil::DateTime::strptime(STAMP_FORMAT, written)
        .ok()
        .or_else(|| cells::date_time(written).ok());
    let time = time
        .ok_or_else(|| row.error("`run_timestamp` is not `YYYY-MM-DD_HH-MM-SS`"))?
        .strftime(STAMP_FORMAT)
        .to_string();
    let domain = domain.or_else(|| Some(row.text(7).rsplit_once('-')?.0));
    let usual_path = || {
        format!(
            "{}/{}/{model}_{selection}_{time}.csv",
            folders::RESULTS,
            domain.unwrap_or_default()
        )
    };
    let header = Header {
        sidecar: Some(json!({"run_group": run_group}).to_string()),
        ..Header::of([model, selection, &time], version.unwrap_or(layout::CURRENT_VERSION))
    };
    let split = Split {
        domain: domain.map(str::to_owned),
        split_from: Some(SplitFrom::Items),
        parent_file_hash: run_id.map(str::to_owned),
    };
    let path = file.map_or_else(usual_path, |it| it.trim_start_matches('/').to_owned());
    Ok((path, ResultsFile { header, episodes: Vec::new(), split, other_payments: Vec::new() }))
}

/// Marks which files of a model are one run. `export items` writes one run after another, and that order is all that
/// says so. A file that is in order of domains instead is left to the usual rule.
fn keep_runs_apart(files: &mut IndexMap<String, ResultsFile>) {
    let agent = |it: &ResultsFile| {
        [&it.header.model, &it.header.tool_selection, &it.header.ground_truth_version]
            .map(String::clone)
    };
    let mut files: Vec<_> = files.values_mut().collect();
    for files in files.chunk_by_mut(|left, right| agent(left) == agent(right)) {
        if files.windows(2).any(|pair| pair[0].split.domain == pair[1].split.domain) {
            continue;
        }
        let mut seen = HashSet::new();
        let mut number = 0;
        for file in files {
            if !seen.insert(file.split.domain.clone()) {
                seen = HashSet::from([file.split.domain.clone()]);
                number += 1;
            }
            file.split.parent_file_hash.get_or_insert(number.to_string());
        }
    }
}
