//! Finds the run on disk that a command carries on, or says why none fits.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::json;
use workbench_core::episode::journal::{self, Outline};
use workbench_core::episode::{RunSpec, SampleSpec, setting_changed, upgrade};
use workbench_core::error::{Error, Result};
use workbench_core::file_name;
use workbench_core::folders::{RunName, file_safe};
use workbench_core::import::listing::{children, with_subfolders};

use super::new_run::results_to_carry_over;
use super::options::Resume;
use super::plan::Plan;
use super::redaction::blank_out_spec;

/// Where a run's journals are, and the first line of one of them.
pub struct RunOnDisk {
    /// It has a subfolder for each domain.
    pub folder: PathBuf,
    /// How the names of its files start.
    pub stem: String,
    pub spec: RunSpec,
}

/// The run that the plan resumes, if any. One of its name whose settings differ is an error, unless another fits.
pub fn to_resume(root: &Path, plan: &Plan) -> Result<Option<RunOnDisk>> {
    let name = &plan.options.name;
    if plan.options.resume.is_none() && plan.options.shard.is_none() {
        return Ok(None);
    }
    // A results file that is newer than every journal is carried over into a new one.
    if results_to_carry_over(root, plan)?.is_some() {
        return Ok(None);
    }
    let mut runs = all(root, plan)?;
    match &plan.options.resume {
        // Shards find one another by their settings, so a second one would be mixed in with the first.
        None if runs.iter().any(|run| run.fits(plan)) => {
            return Err(Error::Setting(format!(
                "this shard of `{name}` is here already; pass `--resume`, or another `--name`"
            )));
        }
        None => return Ok(None),
        Some(Resume::Latest) => runs.retain(|run| run.spec.name == *name),
        Some(Resume::Run(id)) => {
            let known: IndexSet<_> = runs.iter().map(|run| run.spec.run_id.clone()).collect();
            runs.retain(|run| lasting_part(&run.spec.run_id) == lasting_part(id));
            if runs.is_empty() {
                let known = known.into_iter().collect();
                return Err(Error::Unknown { kind: "journalled run", name: id.to_owned(), known });
            }
        }
    }
    let (mut fitting, others): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|run| run.difference(plan).is_none());
    if fitting.len() == 1 {
        return Ok(fitting.pop());
    }
    if let Some((run, _)) = furthest_on(plan, fitting)? {
        return Ok(Some(run));
    }
    if others.iter().any(|run| run.is_other_shard_of(plan)) {
        return Ok(None);
    }
    match others.first().and_then(|latest| latest.difference(plan)) {
        Some(difference) => Err(difference),
        None => Ok(None),
    }
}

/// The id of the run that `--resume` would carry on, if it has finished some of the plan's attempts but not all, and how many.
pub fn unfinished(root: &Path, plan: &Plan) -> Option<(String, usize)> {
    let mut runs = all(root, plan).ok()?;
    runs.retain(|run| run.fits(plan));
    let (run, num_finished) = furthest_on(plan, runs).ok()??;
    let is_under_way = (1..plan.attempts().count()).contains(&num_finished);
    is_under_way.then_some((run.spec.run_id, num_finished))
}

/// The runs that have journals where the plan's would be, latest first.
pub fn all(root: &Path, plan: &Plan) -> Result<Vec<RunOnDisk>> {
    let mut runs = BTreeMap::new();
    for (folder, file) in files_of_runs(root, plan)? {
        let name = file_name(&file);
        let Some(stem) = name.strip_suffix(journal::ENDING) else { continue };
        let Some(run_name) = RunName::of_file(stem).filter(|it| it.stem == stem) else { continue };
        // Without a run key, each domain is resumed by itself.
        let is_in = |domain: &str| file.parent().is_some_and(|it| it.ends_with(domain));
        if plan.options.omits_run_key && !plan.domains().any(|(domain, _)| is_in(domain)) {
            continue;
        }
        match RunSpec::read(&file) {
            Ok(mut spec) => {
                blank_out_spec(&mut spec, &plan.secrets);
                let order = (spec.ordering_stamp(run_name.stamp).to_owned(), stem.to_owned());
                runs.insert(order, RunOnDisk { folder, stem: stem.to_owned(), spec });
            }
            Err(problem) if run_name.model == file_safe(&plan.options.name) => {
                return Err(problem.into());
            }
            // Another run's damage is reported with the workspace's problems.
            Err(_) => {}
        }
    }
    Ok(runs.into_values().rev().collect())
}

/// Every file where runs of the plan's suite are kept, each after the folder that its domain's folder is in.
pub fn files_of_runs(root: &Path, plan: &Plan) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut files = Vec::new();
    for folder in upgrade::journal_folders(plan.suite.folder) {
        let top = root.join(folder);
        for subfolder in with_subfolders(&top)? {
            files.extend(children(&subfolder)?.into_iter().map(|file| (top.clone(), file)));
        }
    }
    Ok(files)
}

/// Which of the runs that fit to carry on, and how many of the plan's attempts it has finished. That is the latest, unless
/// it was started over an unfinished one which is further on, as happens when `--resume` is forgotten.
fn furthest_on(plan: &Plan, runs: Vec<RunOnDisk>) -> Result<Option<(RunOnDisk, usize)>> {
    let mut best: Option<(RunOnDisk, usize)> = None;
    for run in runs {
        let num_finished = run.finished(plan)?.len();
        if num_finished == plan.attempts().count() {
            return Ok(best.or(Some((run, num_finished))));
        }
        let was_carried_over = run.spec.carried_over_from.is_some();
        if best.as_ref().is_none_or(|(_, most)| num_finished > *most) {
            best = Some((run, num_finished));
        }
        // It carries on the newest results of its day, so it was not started over any older run.
        if was_carried_over {
            break;
        }
    }
    Ok(best)
}

/// A run's id without its suite, which the store may have given a longer name since, and without a number at its end.
fn lasting_part(run_id: &str) -> Option<&str> {
    let (_, rest) = run_id.split('~').next()?.split_once('/')?;
    Some(rest)
}

impl RunOnDisk {
    pub fn journal_in(&self, domain: &str) -> PathBuf {
        self.folder.join(domain).join(self.stem.clone() + journal::ENDING)
    }

    /// Whether it has the plan's name and settings.
    pub fn fits(&self, plan: &Plan) -> bool {
        self.spec.name == plan.options.name && self.difference(plan).is_none()
    }

    /// Whether it is unfinished, and a run with the same settings was begun after it.
    pub fn was_started_over(&self, root: &Path, plan: &Plan) -> Result<bool> {
        let runs = all(root, plan)?;
        let mut later = runs.iter().take_while(|run| run.stem != self.stem);
        Ok(later.any(|run| run.fits(plan)) && self.finished(plan)?.len() < plan.attempts().count())
    }

    /// The task and trial of each of the plan's attempts that it has finished.
    pub fn finished(&self, plan: &Plan) -> Result<HashSet<(String, u32)>> {
        let mut finished = HashSet::new();
        for (domain, _) in plan.domains() {
            let path = self.journal_in(domain);
            if path.exists() {
                finished.extend(journal::read::<Outline>(&path)?.finished());
            }
        }
        Ok(plan
            .attempts()
            .filter_map(|(task, trial)| finished.take(&(task.assignment().task_id.clone(), trial)))
            .collect())
    }

    fn is_other_shard_of(&self, plan: &Plan) -> bool {
        let (Some(saved), Some(given)) = (&self.spec.shard, plan.options.shard) else {
            return false;
        };
        saved.ends_with(&format!("/{}", given.count)) && self.spec.settings == plan.settings
    }

    /// Why the plan cannot carry it on.
    fn difference(&self, plan: &Plan) -> Option<Error> {
        let RunSpec { settings, run_id, shard, .. } = &self.spec;
        let mut given = plan.settings.clone();
        if let Some(sample) = settings.sample()
            && can_grow(&sample, plan)
        {
            given.set_sample(&sample);
        }
        let Some(change) = settings.change_to(&given, run_id) else {
            if *shard == plan.shard() {
                return None;
            }
            return Some(setting_changed(run_id, "shard", &json!(shard), &json!(plan.shard())));
        };
        // A suite is shown by the name that `--suite` takes, if the store still has it.
        if matches!(&change, Error::SettingChanged { name, .. } if name == "suite")
            && let Some(saved) = self.stored_suite_name(plan)
        {
            return Some(setting_changed(run_id, "suite", &json!(saved), &json!(plan.suite.name)));
        }
        Some(change)
    }

    fn stored_suite_name<'p>(&self, plan: &'p Plan) -> Option<&'p String> {
        let hash = self.spec.requests_hash.as_ref()?;
        let mut sets = plan.suite.stored_sets.iter();
        let set =
            sets.find(|set| set.version.as_ref().is_some_and(|it| it.requests_hash == *hash))?;
        set.suites.first()
    }
}

/// Whether the plan is a larger sample of the same draw, or else the whole suite.
fn can_grow(sample: &SampleSpec, plan: &Plan) -> bool {
    if !plan.is_drawn_fairly {
        return false;
    }
    match plan.settings.sample() {
        Some(given) => {
            given.seed == sample.seed
                && given.domains == sample.domains
                && given.size >= sample.size
        }
        None => sample.seed == plan.options.seed,
    }
}
