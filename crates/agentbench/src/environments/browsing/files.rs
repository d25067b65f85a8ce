//! Reads the first steps of Mind2Web's task files, and their candidates' ranks.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use workbench_core::episode::{Data, Importing, StoredTask};
use workbench_core::error::{InputError, Result};
use workbench_core::json_stream::Entries;
use workbench_core::python::strip;
use workbench_core::{children, file_name};

use super::Sample;
use super::pickle::{self, Ranks};
use crate::task_sets::V0_2;

const NUM_SAMPLES: usize = 100;
/// How many of a step's best-ranked candidates are kept.
const NUM_RANKS: i64 = 10;
/// The folders that may hold each split. It is read from the first of them that lies beside the ranks.
const FOLDERS: [(&str, &[&str]); 2] =
    [("std", &["data_std", "test_domain", "test/test_domain", "tasks"]), ("dev", &["data_dev"])];

#[derive(Deserialize)]
struct Task {
    annotation_id: String,
    confirmed_task: String,
    actions: Vec<Step>,
    action_reprs: Vec<String>,
}

#[derive(Deserialize)]
struct Step {
    action_uid: String,
    cleaned_html: String,
    operation: Operation,
    pos_candidates: Vec<Candidate>,
    neg_candidates: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Operation {
    op: String,
    value: String,
}

#[derive(Deserialize)]
struct Candidate {
    backend_node_id: String,
}

/// All of Mind2Web's files, if the path is its file of ranks or a folder of tasks that the user named.
pub fn data_files(path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
    let is_tasks =
        is_named && ["data_std", "data_dev", "test_domain"].iter().any(|it| path.ends_with(it));
    let is_ranks_file = is_ranks(path);
    if !is_tasks && !is_ranks_file {
        return None;
    }
    let tasks: Vec<_> = FOLDERS.iter().flat_map(|(_, folders)| task_files(path, folders)).collect();
    if !is_named && tasks.is_empty() {
        return None;
    }
    Some(ranks_file(path).into_iter().chain(tasks).collect())
}

fn is_ranks(path: &Path) -> bool {
    regex!(r"^scores(_all_data)?\.pkl(\.gz)?$").is_match(&file_name(path))
}

fn ranks_file(claimed: &Path) -> Option<PathBuf> {
    [claimed.to_owned()].into_iter().chain(children(claimed.parent()?)).find(|it| is_ranks(it))
}

fn task_files(claimed: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let is_json = |it: &PathBuf| regex!(r"^[^.].*\.json(\.gz)?$").is_match(&file_name(it));
    let files = |folder| {
        children(&claimed.with_file_name(folder)).into_iter().filter(is_json).collect::<Vec<_>>()
    };
    folders.iter().map(files).find(|it| !it.is_empty()).unwrap_or_default()
}

pub fn read(path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
    let ranks_file = ranks_file(path)
        .ok_or_else(|| InputError::new(path, "`scores_all_data.pkl` must be beside this folder"))?;
    let mut splits = Vec::new();
    for (split, folders) in FOLDERS {
        let mut steps = Vec::new();
        for file in task_files(path, folders) {
            add_steps(&mut steps, &file, importing.open_text("Reading web tasks (MiB)", &file)?)?;
        }
        splits.push((split, steps));
    }
    let wanted: HashSet<_> = splits.iter().flat_map(|it| &it.1).map(|it| it.0.as_str()).collect();
    if wanted.is_empty() {
        return Err(InputError::new(
            path,
            "a folder `test_domain`, `data_std` or `data_dev` with task files must be beside it",
        ));
    }
    let failed = |cause| InputError::new(&ranks_file, cause);
    let ranks = pickle::read_ranks(importing.open("Reading ranks (MiB)", &ranks_file)?, &wanted)
        .map_err(failed)?;
    let mut data = Data::default();
    for (split, steps) in splits {
        for (index, step) in steps.into_iter().enumerate() {
            let sample = ranked(step, &ranks).map_err(failed)?;
            let definition = serde_json::json!(sample).to_string();
            data.tasks.push(StoredTask {
                release: V0_2,
                split,
                sample_index: index.to_string(),
                question: sample.task,
                definition,
                ..StoredTask::default()
            });
        }
    }
    Ok(data)
}

pub fn starter() -> Result<Vec<Sample>> {
    let path = Path::new("starter");
    let mut steps = Vec::new();
    let ranks = serde_json::from_str(include_str!("starter/ranks.json"))?;
    add_steps(&mut steps, path, &include_bytes!("starter/tasks.json")[..])?;
    steps
        .into_iter()
        .map(|step| Ok(ranked(step, &ranks).map_err(|cause| InputError::new(path, cause))?))
        .collect()
}

/// Adds a task file's steps until there are enough. Each has its key in the ranks, and still has all its candidates.
fn add_steps(
    steps: &mut Vec<(String, Sample)>,
    path: &Path,
    text: impl BufRead,
) -> Result<(), InputError> {
    let mut entries = Entries::of_list(path, text);
    while steps.len() < NUM_SAMPLES
        && let Some(entry) = entries.next()
    {
        let Task { annotation_id, confirmed_task, actions, action_reprs } = entry?.parse()?;
        for (position, step) in actions.into_iter().enumerate().take(NUM_SAMPLES - steps.len()) {
            let [right_ids, wrong_ids] = [step.pos_candidates, step.neg_candidates]
                .map(|it| it.into_iter().map(|it| it.backend_node_id).collect());
            let Operation { op, value } = step.operation;
            let value = if op == "CLICK" { "" } else { value.split('\n').next().map_or("", strip) };
            let previous = action_reprs
                .iter()
                .take(position)
                .skip(position.saturating_sub(5))
                .cloned()
                .collect();
            let sample = Sample {
                task: confirmed_task.clone(),
                previous,
                html: step.cleaned_html,
                right_ids,
                wrong_ids,
                action: format!("{op} {value}"),
            };
            steps.push((format!("{annotation_id}_{}", step.action_uid), sample));
        }
    }
    Ok(())
}

/// Keeps only the candidates of a step that rank best.
fn ranked((key, mut sample): (String, Sample), ranks: &Ranks) -> Result<Sample, String> {
    let rank = |id: &String| ranks.get(&key)?.get(id);
    if let Some(id) = sample.ids().find(|id| rank(id).is_none()) {
        return Err(format!("it has no rank for element `{id}` of the step `{key}`"));
    }
    for ids in [&mut sample.right_ids, &mut sample.wrong_ids] {
        ids.retain(|id| rank(id) < Some(&NUM_RANKS));
    }
    Ok(sample)
}
