//! Finds the results that upstream's own command left without a journal, so that a run can go on from them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use workbench_core::episode::journal::Entry;
use workbench_core::episode::{Assignment, Outage, PlainResults, RunSpec, setting_changed};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::folders::file_safe;
use workbench_core::import::listing::children;
use workbench_core::{excerpt, file_name};

use crate::benchmark::MAX_TURNS;
use crate::files::results::{self, Header, RecordedEpisode, ResultsFile};
use crate::stored::StoredSuite;

/// The keys of upstream's sidecar that decide what a model is sent. Our headers have the same. `model_id` is not among
/// them, since upstream spells some of OpenRouter's ids in another way.
const SIDECAR_SETTINGS: [&str; 4] =
    ["structured_outputs", "act_without_confirmation", "provider", "supports_temperature"];

/// The file in `folder` that `workbench-inference --resume` goes on from, if that has no journal. One that does not fit
/// is an error.
pub fn find(
    suite: &StoredSuite,
    root: &Path,
    folder: &Path,
    spec: &RunSpec,
    tasks: &[&Assignment],
) -> Result<Option<PlainResults>> {
    let Some(path) = newest_file(folder, spec)? else { return Ok(None) };
    if results::journal_of(&path).exists() {
        return Ok(None);
    }
    let header = Header::read(&path)?;
    // A file of `workbench run` belongs with that run's other domains, and must not be taken from them.
    if header.own.run_key.is_some() {
        return Ok(None);
    }
    check_suite(&path, &header, suite)?;
    check_settings(path.strip_prefix(root).unwrap_or(&path), &header, spec)?;

    // Upstream records an outage as an error, where each error in a file of ours is a verdict.
    let keeps_errors = header.own.instance.is_some();
    let file = ResultsFile::read_as(&path, header)?;
    let mut answered = HashSet::new();
    let mut finished = Vec::new();
    for (place, row) in file.placed() {
        let Some(task) = task_of(row, tasks) else {
            let cause = format!(
                "the task `{}` is not in the task file, so these results cannot be carried on; omit `--resume` to start a new run",
                excerpt(&row.task)
            );
            return Err(InputError::at(&path, place, cause).into());
        };
        if !answered.insert(&task.task_id) {
            let cause = format!("task `{}` is answered twice", task.task_id);
            return Err(InputError::at(&path, place, cause).into());
        }
        if keeps_errors || row.error.is_empty() {
            finished.push(entry_of(task, row));
        }
    }
    let num_failed = file.episodes.len() - finished.len();
    Ok(Some(PlainResults { path, finished, num_failed }))
}

/// The latest results file of the run's model and tool selection, which need not exist if its journal does. Like upstream,
/// this passes over zipped files, which are published runs.
fn newest_file(folder: &Path, spec: &RunSpec) -> Result<Option<PathBuf>> {
    let model = file_safe(&spec.name);
    let is_candidate = |path: &PathBuf| {
        let name = file_name(path);
        let is_namesake = results::name_parts(&name)
            .is_some_and(|it| it[0] == model && it[1] == spec.tool_selection.name());
        is_namesake
            && name.ends_with(".csv")
            && (results::journal_of(path).exists() || !path.with_extension("csv.gz").exists())
    };
    let files = children(folder)?.into_iter().map(|it| results::of_journal(&it).unwrap_or(it));
    Ok(files.filter(is_candidate).max())
}

/// Two suites can ask the same things of different sandboxes, so matching the tasks' texts is not enough.
fn check_suite(path: &Path, header: &Header, suite: &StoredSuite) -> Result<()> {
    let version = header.ground_truth_version.as_str();
    let name = suite.suite.as_str();
    let wanted_name = suite.wanted_name.as_str();
    // An extra task file is a suite such as `v2+mine`, which upstream's sidecar calls `v2`.
    let main_name = wanted_name.split_once('+').map_or(wanted_name, |it| it.0);
    if [name, wanted_name, main_name].contains(&version) {
        return Ok(());
    }
    let reason = if header.sidecar.is_none() { " (as is any file without a sidecar)" } else { "" };
    let cause = format!(
        "it is of suite `{version}`{reason}, but the task file is of `{name}`; omit `--resume` to start a new run or, if it was run on these tasks, give `{wanted_name}` as `ground_truth_version` in its sidecar"
    );
    Err(InputError::new(path, cause).into())
}

fn check_settings(shown_path: &Path, header: &Header, spec: &RunSpec) -> Result<()> {
    let sidecar = header.sidecar.as_deref().unwrap_or("{}");
    let run_id = shown_path.display().to_string();
    let difference = match RunSpec::of_json(sidecar) {
        Some(saved) => saved.settings.change_to(&spec.settings, &run_id),
        None => {
            let sidecar: Map<String, Value> = serde_json::from_str(sidecar)?;
            difference_from_upstream(&sidecar, spec, &run_id)
        }
    };
    difference.map_or(Ok(()), Err)
}

/// The first of the run's settings that upstream's run did not have. A key that its sidecar lacks is taken to agree.
fn difference_from_upstream(
    sidecar: &Map<String, Value>,
    spec: &RunSpec,
    run_id: &str,
) -> Option<Error> {
    for name in SIDECAR_SETTINGS {
        if let (Some(saved), Some(given)) = (sidecar.get(name), spec.details.get(name))
            && saved != given
        {
            return Some(setting_changed(run_id, name, saved, given));
        }
    }
    // Upstream has no flags for these, so its sidecar does not list them.
    let fixed_settings = [
        ("api", Value::Null),
        ("reasoning_effort", Value::Null),
        ("request_fields", json!({})),
        ("max_turns", json!(MAX_TURNS)),
    ];
    for (name, saved) in fixed_settings {
        if let Some(given) = spec.settings.get(name)
            && *given != saved
        {
            return Some(setting_changed(run_id, name, &saved, given));
        }
    }
    None
}

fn task_of<'a>(row: &RecordedEpisode, tasks: &[&'a Assignment]) -> Option<&'a Assignment> {
    let mut tasks = tasks.iter().copied();
    if row.task.is_empty() {
        tasks.find(|it| row.task_id.as_ref() == Some(&it.task_id))
    } else {
        tasks.find(|it| it.request == row.task)
    }
}

/// It has no transcript and no time, since a results file records neither.
fn entry_of(task: &Assignment, row: &RecordedEpisode) -> Entry {
    let blank = Entry::open(&task.task_id, 1, &task.request, &Outage::Passing(String::new()));
    Entry {
        outage: None,
        actions: row.actions.clone(),
        error: row.error.clone(),
        final_answer: row.final_answer.clone(),
        usage: row.usage,
        ended_at: None,
        ..blank
    }
}
