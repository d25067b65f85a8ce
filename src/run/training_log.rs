//! The journals of a training run, in which any task of any number of suites may come up again and again.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use workbench_core::episode::journal::{self, Entry};
use workbench_core::error::{Error, Result};
use workbench_core::{folders, whole_file};

use super::earlier::RunOnDisk;
use super::journals::lock_results_folder;
use super::new_run::begin;
use super::plan::{Plan, PlannedTask};
use super::redaction::without_secrets;

/// Appends episodes to their journals. No file stays open, since there can be one for each of thousands of suites.
pub struct TrainingLog {
    root: PathBuf,
    run: RunOnDisk,
    /// For each journal, how many trials each of its tasks has had.
    trials: HashMap<PathBuf, HashMap<Box<str>, u16>>,
    /// Set once a write has failed. That may have left half a line, which nothing may follow.
    is_broken: bool,
}

impl TrainingLog {
    /// Begins a run. `first` is the plan of any of its suites.
    pub fn new(root: &Path, first: &Plan) -> Result<Self> {
        let _lock = lock_results_folder(root)?;
        let mut log = TrainingLog {
            root: root.to_owned(),
            run: begin(root, first)?,
            trials: HashMap::new(),
            is_broken: false,
        };
        let lock = root.join(folders::LOCKS).join(&log.run.stem);
        File::create(&lock).map_err(Error::writing(&lock))?;
        // This keeps any other run from taking the same name.
        if let Some(task) = first.tasks().first() {
            log.journal_of(first, task)?;
        }
        Ok(log)
    }

    /// Journals the entry as its task's next trial.
    pub fn append(&mut self, plan: &Plan, task: &PlannedTask, mut entry: Entry) -> Result<()> {
        if self.is_broken {
            return Err(Error::Setting("the journal cannot be written".to_owned()));
        }
        let path = self.journal_of(plan, task)?;
        let count = self
            .trials
            .entry(path.clone())
            .or_default()
            .entry(entry.task_id.as_str().into())
            .or_default();
        *count = count.checked_add(1).ok_or_else(|| {
            Error::Setting(format!("a journal holds at most {} trials of a task", u16::MAX))
        })?;
        entry.trial = (*count).into();
        let line = journal::line(&without_secrets(&entry, plan.set_of(task), &plan.secrets)?)?;
        let written = File::options()
            .append(true)
            .open(&path)
            .and_then(|mut it| it.write_all(line.as_bytes()));
        self.is_broken = written.is_err();
        written.map_err(Error::writing(&path))
    }

    /// The journal of a task's domain, which is begun if need be.
    fn journal_of(&mut self, plan: &Plan, task: &PlannedTask) -> Result<PathBuf> {
        let path = self.run.journal_in(&task.assignment().domain);
        if self.trials.contains_key(&path) {
            return Ok(path);
        }
        let set = plan.set_of(task);
        if let Some(files) = &set.files {
            files.before_journal(&self.root, &path)?;
        }
        let mut spec = plan.spec(self.run.spec.run_key.as_deref().unwrap_or_default());
        plan.describe_set(set, &mut spec);
        spec.instance = self.run.spec.instance.clone();
        spec.started_at = self.run.spec.started_at.clone();
        spec.num_asked = None;
        let line = journal::line(&spec.to_header())?;
        whole_file::write_bytes(&path, line.as_bytes())?;
        self.trials.insert(path.clone(), HashMap::new());
        Ok(path)
    }
}
