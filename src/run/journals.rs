//! A run's journals, one for each domain: opening them, and appending to them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use workbench_core::episode::journal::{self, Entry, Outline};
use workbench_core::episode::spending::{self, Payment, Settled};
use workbench_core::episode::{ClosedJournal, RunFiles, RunSpec};
use workbench_core::error::{Error, Place, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::folders::{self, RunName};
use workbench_core::import::listing::with_subfolders;
use workbench_core::{file_name, whole_file};

use super::earlier::{self, RunOnDisk};
use super::new_run;
use super::plan::{Plan, PlannedTask};
use super::redaction::{blank_out_spec, without_secrets};
use super::suite::LoadedSet;

/// A line is with the system at once, where no kill can lose it. A power cut can lose this much.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// The open journals of a run, and what they had when they were opened.
pub struct Journals {
    pub run: RunOnDisk,
    by_domain: BTreeMap<String, OpenJournal>,
    /// The task and trial of each attempt that has a verdict.
    finished: HashSet<(String, u32)>,
    /// What was paid for before this command, open episodes included.
    pub spent_usd: f64,
    /// By task id, what each episode that was finished at the start cost.
    earlier_costs: HashMap<String, Vec<f64>>,
    /// The model and the cost of requests that were paid for before. An episode gives its mean request.
    pub earlier_requests: Vec<(String, f64)>,
    /// Held so that no second process carries on the same run.
    _lock: File,
}

struct OpenJournal {
    path: PathBuf,
    /// Its first line, as it was when it was opened.
    spec: RunSpec,
    file: File,
    synced_at: Instant,
    /// How many episodes it had finished then.
    num_resumed: usize,
    /// What its benchmark keeps beside it.
    run_files: Option<Arc<dyn RunFiles>>,
}

impl Journals {
    /// Opens the journals of the run that the plan resumes, or else of a new one, and tells the user which it is.
    pub fn begin_or_resume(root: &Path, plan: &Plan, observer: &SharedObserver) -> Result<Self> {
        let _lock = lock_results_folder(root)?;
        let earlier = match new_run::results_to_carry_over(root, plan)? {
            Some(results) => Some(new_run::carry_over(root, plan, &results, observer)?),
            None => earlier::to_resume(root, plan)?,
        };
        if plan.options.resume.is_some() && earlier.is_none() {
            observer(Event::Notice(format!(
                "there is nothing of `{}` to resume, so it starts afresh",
                plan.options.name
            )));
        }
        if plan.options.resume.is_none()
            && let Some((run_id, num_finished)) = earlier::unfinished(root, plan)
        {
            observer(Event::Notice(format!(
                "run `{run_id}` has the same settings and is unfinished, with {num_finished} of these episodes done; this starts afresh, so to carry that one on, stop and add `--resume`"
            )));
        }
        // The run that is carried on must be the one that gates and the next `--resume` take for the newest.
        let ordered_at = match &earlier {
            Some(run) if run.was_started_over(root, plan)? => {
                Some(new_run::next_stamp(root, plan)?)
            }
            _ => None,
        };
        let mut journals = Journals::open(root, plan, earlier)?;
        journals.record_what_is_asked(plan, ordered_at)?;
        Ok(journals)
    }

    /// Opens the journals of an earlier run, or of a new one. The caller must hold the lock on the results folder.
    pub fn open(root: &Path, plan: &Plan, earlier: Option<RunOnDisk>) -> Result<Self> {
        let run = earlier.map_or_else(|| new_run::begin(root, plan), Ok)?;
        let lock_path = root.join(folders::LOCKS).join(&run.stem);
        let lock = File::create(&lock_path).map_err(Error::writing(&lock_path))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let run_id = &run.spec.run_id;
            return Err(Error::Setting(format!(
                "run `{run_id}` is still going in another process"
            )));
        }
        let mut journals = Journals {
            run,
            by_domain: BTreeMap::new(),
            finished: HashSet::new(),
            spent_usd: 0.0,
            earlier_costs: HashMap::new(),
            earlier_requests: Vec::new(),
            _lock: lock,
        };
        for (domain, set) in plan.domains() {
            let open = journals.open_one(root, plan, domain, set)?;
            journals.by_domain.insert(domain.to_owned(), open);
        }
        if plan.options.total_budget_usd.is_some() {
            journals.spent_usd += journals.spent_in_other_domains(plan)?;
        }
        Ok(journals)
    }

    pub fn spending_log(&self, task: &PlannedTask) -> PathBuf {
        spending::log_of(&self.run.journal_in(&task.assignment().domain))
    }

    pub fn earlier_costs(&self, task: &PlannedTask) -> &[f64] {
        self.earlier_costs.get(&task.assignment().task_id).map_or(&[], Vec::as_slice)
    }

    pub fn has_any_finished(&self) -> bool {
        !self.finished.is_empty()
    }

    pub fn has_finished(&self, task: &PlannedTask, trial: u32) -> bool {
        self.finished.contains(&(task.assignment().task_id.clone(), trial))
    }

    pub fn append(&mut self, plan: &Plan, task: &PlannedTask, entry: Entry) -> Result<()> {
        let Some(open) = self.by_domain.get_mut(&task.assignment().domain) else { return Ok(()) };
        let line = journal::line(&without_secrets(&entry, plan.set_of(task), &plan.secrets)?)
            .map_err(|cause| Error::writing(&open.path)(cause.into()))?;
        open.file.write_all(line.as_bytes()).map_err(Error::writing(&open.path))?;
        if open.synced_at.elapsed() > SYNC_INTERVAL {
            open.file.sync_data().map_err(Error::writing(&open.path))?;
            open.synced_at = Instant::now();
        }
        if entry.outage.is_none() {
            self.finished.insert((entry.task_id.clone(), entry.trial));
        }
        Ok(())
    }

    /// Puts an entry in the place of its attempt's earlier one. The journal is written anew, whole or not at all.
    pub fn replace(&mut self, plan: &Plan, task: &PlannedTask, entry: Entry) -> Result<()> {
        let Some(open) = self.by_domain.get_mut(&task.assignment().domain) else { return Ok(()) };
        let earlier = journal::read::<serde_json::Value>(&open.path)?;
        let mut text = journal::line(&earlier.header)?;
        for (_, other) in earlier.entries {
            if other["task_id"] != entry.task_id || other["trial"] != entry.trial {
                text += &journal::line(&other)?;
            }
        }
        text += &journal::line(&without_secrets(&entry, plan.set_of(task), &plan.secrets)?)?;
        whole_file::write_bytes(&open.path, text.as_bytes())?;
        open.reopen()
    }

    /// Has each benchmark write its own files from the journals. Returns the run's [`RunSpec::instance`].
    pub fn close(self, plan: &Plan) -> Result<String> {
        self.by_domain.par_iter().try_for_each(|(domain, open)| open.close(plan, domain))?;
        Ok(self.run.spec.instance.unwrap_or_default())
    }

    /// Opens a domain's journal, which is begun if need be, and takes note of what it has finished and spent.
    fn open_one(
        &mut self,
        root: &Path,
        plan: &Plan,
        domain: &str,
        set: &LoadedSet,
    ) -> Result<OpenJournal> {
        let path = self.run.journal_in(domain);
        if let Some(files) = &set.files {
            files.before_journal(root, &path)?;
        }
        if !path.exists() {
            // The run's spec may be that of another domain's journal.
            let mut spec = self.run.spec.clone();
            spec.sample_order = None;
            spec.carried_over_from = None;
            if spec.benchmark != set.benchmark || spec.task_set != set.task_set.name {
                plan.describe_set(set, &mut spec);
            }
            let line = journal::line(&spec.to_header()).map_err(|cause| {
                Error::Setting(format!("the run's settings cannot be recorded: {cause}"))
            })?;
            whole_file::write_bytes(&path, line.as_bytes())?;
        }
        let journal = journal::read::<Outline>(&path)?;
        let mut spec = RunSpec::of_header(&path, &journal.header)?;
        blank_out_spec(&mut spec, &plan.secrets);
        if let Some(change) = spec.set_settings.change_to(&set.settings, &spec.run_id) {
            return Err(change);
        }
        // This also cuts off a torn line of the log, to which the next would otherwise be joined.
        let other_payments = Settled::of(&journal.entries).shorten_log(&path)?;
        self.spent_usd += spent_usd(plan, &journal.entries, &other_payments);
        self.recall_costs(plan, &journal.entries, other_payments);
        self.finished.extend(journal.finished());
        let file = open_at_line_end(&path, journal.length).map_err(Error::writing(&path))?;
        Ok(OpenJournal {
            file,
            path,
            spec,
            synced_at: Instant::now(),
            num_resumed: journal.finished().count(),
            run_files: set.files.clone(),
        })
    }

    /// Keeps what earlier episodes and requests cost, from which a budget judges those to come.
    fn recall_costs(&mut self, plan: &Plan, entries: &[(Place, Outline)], others: Vec<Payment>) {
        for (_, entry) in entries.iter().filter(|it| it.1.outage.is_none()) {
            let costs = self.earlier_costs.entry(entry.task_id.clone()).or_default();
            costs.extend(episode_cost(plan, entry));
            if let Some(usd) = plan.cost_of(entry.usage, std::iter::empty())
                && let Some(count @ 1..) = entry.usage.num_requests
            {
                self.earlier_requests.push((plan.priced_as.clone(), usd / f64::from(count)));
            }
        }
        for payment in others {
            if let Some(usd) = payment.usage.cost_usd {
                let model = payment.role_model.unwrap_or_else(|| plan.priced_as.clone());
                self.earlier_requests.push((model, usd));
            }
        }
    }

    /// In dollars, what the run has spent in domains that are not asked for this time.
    fn spent_in_other_domains(&self, plan: &Plan) -> Result<f64> {
        let mut total = 0.0;
        for folder in with_subfolders(&self.run.folder)? {
            let path = folder.join(self.run.stem.clone() + journal::ENDING);
            if path.exists() && self.by_domain.values().all(|open| open.path != path) {
                let entries = journal::read::<Outline>(&path)?.entries;
                total += spent_usd(plan, &entries, &Settled::of(&entries).other_payments(&path)?);
            }
        }
        Ok(total)
    }

    /// Brings the first line of each journal up to date with what this command asks for, which can be more than the run began
    /// with, and with the order in which it is drawn.
    fn record_what_is_asked(&mut self, plan: &Plan, ordered_at: Option<String>) -> Result<()> {
        for (domain, open) in &mut self.by_domain {
            let mut spec = open.spec.clone();
            spec.num_asked = spec.num_asked.max(Some(plan.attempts().count() as u64));
            if plan.is_drawn_fairly {
                spec.sample_order = Some(plan.sample_order(domain));
                spec.settings = plan.settings.clone();
            }
            // Without them, the run's cost would follow every change of price.
            spec.prices.get_or_insert_with(|| plan.prices_in_use());
            if ordered_at.is_some() {
                spec.ordered_at = ordered_at.clone();
            }
            if spec != open.spec {
                journal::replace_header(&open.path, &spec.to_header())?;
                open.reopen()?;
            }
        }
        Ok(())
    }
}

impl OpenJournal {
    /// Appends to the file that has taken its place.
    fn reopen(&mut self) -> Result<()> {
        let file = File::options().append(true).open(&self.path);
        self.file = file.map_err(Error::writing(&self.path))?;
        Ok(())
    }

    fn close(&self, plan: &Plan, domain: &str) -> Result<()> {
        self.file.sync_data().map_err(Error::writing(&self.path))?;
        if spending::log_of(&self.path).exists() {
            Settled::of(&journal::read::<Outline>(&self.path)?.entries).shorten_log(&self.path)?;
        }
        let Some(files) = &self.run_files else { return Ok(()) };
        files.after_journal(&ClosedJournal {
            path: &self.path,
            domain,
            num_resumed: self.num_resumed,
            num_trials: plan.options.trials,
            writes_traces: plan.options.writes_traces,
            is_spreadsheet_safe: plan.options.is_spreadsheet_safe,
        })
    }
}

/// Whether a `run` in this workspace wrote the file that the store has from this source. A copy has no lock file.
pub fn was_written_in(root: &Path, source: &str, path: &str) -> bool {
    let name = file_name(Path::new(path));
    let has_lock = |run: RunName<'_>| root.join(folders::LOCKS).join(run.stem).exists();
    source == "." && RunName::of_file(&name).is_some_and(has_lock)
}

/// Runs that share a workspace take turns to choose their files. The lock is released when this is dropped.
pub fn lock_results_folder(root: &Path) -> Result<File> {
    let folder = root.join(folders::LOCKS);
    let file = fs::create_dir_all(&folder)
        .and_then(|()| File::create(folder.join("turn")))
        .map_err(Error::writing(&folder))?;
    // A file system without locks gets by without turns.
    let _ = file.lock();
    Ok(file)
}

/// Opens a journal after its `length` sound bytes. A line that a crash tore is cut off, and one that lacks only its end is
/// given that.
fn open_at_line_end(path: &Path, length: u64) -> std::io::Result<File> {
    let mut file = File::options().read(true).write(true).open(path)?;
    file.set_len(length)?;
    file.seek(SeekFrom::End(-1))?;
    let mut last = [0];
    file.read_exact(&mut last)?;
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

fn episode_cost(plan: &Plan, entry: &Outline) -> Option<f64> {
    plan.cost_of(entry.usage, entry.transcript.role_calls.iter().map(|it| (&it.model, it.usage)))
}

/// In dollars, what a journal's finished episodes and its other payments come to.
fn spent_usd(plan: &Plan, entries: &[(Place, Outline)], others: &[Payment]) -> f64 {
    let finished = entries.iter().map(|it| &it.1).filter(|it| it.outage.is_none());
    let of_episodes = finished.filter_map(|entry| episode_cost(plan, entry));
    let of_others = others.iter().filter_map(|it| plan.cost_of(it.usage, std::iter::empty()));
    of_episodes.chain(of_others).sum()
}
