//! Carries on a run that has a results file but no journal, as upstream's own command leaves one.
//!
//! The finished rows begin a new journal, whose header names the file. That file is never written to.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use workbench_agent::model::USUAL_MAX_TURNS;
use workbench_core::episode::journal::{self, Entry};
use workbench_core::episode::{Assignment, Outage};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::{counted, excerpt, file_name, whole_file};
use workbench_office::files::results::{self, Header, RecordedEpisode, ResultsFile};

use super::earlier::{Earlier, change, changed_setting, file_safe};
use super::journals::begin;
use super::options::Resume;
use super::plan::{Fields, Plan};
use super::redaction::without_secrets;
use crate::import::scan::results_files;

/// The keys of upstream's sidecar that decide what a model is sent. Our headers have the same. `model_id` is not among
/// them, since upstream spells some of OpenRouter's ids in another way.
const SIDECAR_SETTINGS: [&str; 4] =
    ["structured_outputs", "act_without_confirmation", "provider", "supports_temperature"];

/// A results file without a journal that fits a plan.
pub struct PlainResults {
    path: PathBuf,
    finished: Vec<Entry>,
    /// How many rows are run again, since they have an error.
    num_failed: usize,
}

impl PlainResults {
    /// The file that `workbench-inference --resume` goes on from, if that has no journal. One that does not fit is an error.
    pub fn to_carry_over(root: &Path, plan: &Plan) -> Result<Option<Self>> {
        if !plan.options.omits_run_key || plan.options.resume != Some(Resume::Latest) {
            return Ok(None);
        }
        let Some(path) = newest_file(root, plan)? else { return Ok(None) };
        if results::journal_of(&path).exists() {
            return Ok(None);
        }
        let header = Header::read(&path)?;
        // A file of `workbench run` belongs with that run's other domains, and must not be taken from them.
        if header.own.run_key.is_some() {
            return Ok(None);
        }
        check_suite(&path, &header, plan)?;
        check_settings(path.strip_prefix(root).unwrap_or(&path), &header, plan)?;

        // Upstream records an outage as an error, where each error in a file of ours is a verdict.
        let keeps_errors = header.own.instance.is_some();
        let file = ResultsFile::read_as(&path, header)?;
        let mut answered = HashSet::new();
        let mut finished = Vec::new();
        for (place, row) in file.placed() {
            let Some(task) = task_of(row, plan) else {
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

    /// Writes the new journal, whole or not at all. The caller must hold the lock on the results folder.
    pub fn carry_over(
        self,
        root: &Path,
        plan: &Plan,
        observer: &SharedObserver,
    ) -> Result<Earlier> {
        let name = file_name(&self.path);
        let mut run = begin(root, plan)?;
        run.header.insert(results::CARRIED_OVER_FROM.to_owned(), json!(name));
        let mut text = journal::line(&run.header)?;
        for entry in &self.finished {
            text += &journal::line(&without_secrets(plan, entry)?)?;
        }
        let path = self.path.with_file_name(run.stem.clone() + journal::ENDING);
        whole_file::write(&path, |file| Ok(file.write_all(text.as_bytes())?))?;
        observer(Event::Notice(format!(
            "carried over {} from `{name}`, and left out {} with an error; that file stays as it is, and this run takes its place",
            counted(self.finished.len() as u64, "finished row"),
            self.num_failed
        )));
        Ok(run)
    }
}

/// Of the plan's model, tool selection and domain. Like upstream, it passes over zipped files, which are published runs.
fn newest_file(root: &Path, plan: &Plan) -> Result<Option<PathBuf>> {
    let Some((domain, _)) = plan.domains().next() else { return Ok(None) };
    let model = file_safe(&plan.options.name);
    let tool_selection = plan.options.tool_selection.name();
    let is_candidate = |path: &PathBuf| {
        let name = file_name(path);
        let is_namesake =
            results::name_parts(&name).is_some_and(|it| it[0] == model && it[1] == tool_selection);
        is_namesake && (name.ends_with(".csv") || results::journal_of(path).exists())
    };
    let (files, _) = results_files(&root.join(plan.suite.folder).join(domain))?;
    Ok(files.into_iter().filter(is_candidate).max())
}

/// Two suites can ask the same things of different sandboxes, so matching the tasks' texts is not enough.
fn check_suite(path: &Path, header: &Header, plan: &Plan) -> Result<()> {
    let version = header.ground_truth_version.as_str();
    let (name, wanted_name) = (plan.suite.name.as_str(), plan.suite.wanted_name.as_str());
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

fn check_settings(shown_path: &Path, header: &Header, plan: &Plan) -> Result<()> {
    let mut sidecar: Fields = serde_json::from_str(header.sidecar.as_deref().unwrap_or("{}"))?;
    sidecar.insert("run_id".to_owned(), json!(shown_path.display().to_string()));
    let difference = if header.own.instance.is_some() {
        changed_setting(&sidecar, "settings", &plan.settings)
    } else {
        difference_from_upstream(&sidecar, plan)
    };
    difference.map_or(Ok(()), Err)
}

/// The first setting of the plan's that upstream's run did not have. A key that its sidecar lacks is taken to agree.
fn difference_from_upstream(sidecar: &Fields, plan: &Plan) -> Option<Error> {
    let header = plan.header("", "");
    for name in SIDECAR_SETTINGS {
        if let (Some(saved), Some(given)) = (sidecar.get(name), header.get(name))
            && saved != given
        {
            return Some(change(sidecar, name, [saved.clone(), given.clone()]));
        }
    }
    // Upstream has no flags for these, so its sidecar does not list them.
    let fixed_settings = [
        ("api", Value::Null),
        ("reasoning_effort", Value::Null),
        ("request_fields", json!({})),
        ("max_turns", json!(USUAL_MAX_TURNS)),
    ];
    for (name, saved) in fixed_settings {
        if let Some(given) = plan.settings.get(name)
            && *given != saved
        {
            return Some(change(sidecar, name, [saved, given.clone()]));
        }
    }
    None
}

fn task_of<'a>(row: &RecordedEpisode, plan: &'a Plan) -> Option<&'a Assignment> {
    let mut tasks = plan.tasks().iter().map(|it| it.assignment());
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
