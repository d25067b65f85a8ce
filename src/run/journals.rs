//! A run's journals, one for each domain: starting them, finding them again, and appending.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::civil::DateTime;
use jiff::{ToSpan, Zoned};
use serde_json::Value;
use workbench_agent::secrets::blank_out_fields;
use workbench_core::episode::journal::{self, Entry, Outline};
use workbench_core::episode::spending::{self, Settled};
use workbench_core::error::{Error, InputError, Place, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::{random_token, whole_file};
use workbench_office::files::layout;
use workbench_office::files::results::{self, STAMP_FORMAT};

use super::carry_over::PlainResults;
use super::earlier::{self, Earlier, file_safe, text};
use super::plan::{Fields, Plan, PlannedTask};
use super::redaction::without_secrets;
use super::results_files;
use super::suite::Part;
use crate::import::scan::{results_files as results_files_in, with_subfolders};

/// A line is with the system at once, where no kill can lose it. A power cut can lose this much.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub struct Journals {
    /// How the names of its files start.
    pub stem: String,
    header: Fields,
    files: BTreeMap<String, Open>,
    finished: HashSet<(String, u32)>,
    /// What the episodes that were there at the start cost, open ones included.
    pub spent_usd: f64,
    /// By task id, what each episode that was finished at the start cost.
    earlier_costs: HashMap<String, Vec<f64>>,
    /// The model and the cost of requests that were paid for before. An episode gives its mean request.
    pub earlier_requests: Vec<(String, f64)>,
    /// Held so that no second process carries on the same run.
    _lock: File,
}

struct Open {
    /// The results file that it stands for.
    results: PathBuf,
    file: File,
    synced_at: Instant,
    num_resumed: usize,
}

impl Journals {
    /// Starts a run, or carries one on.
    pub fn open(root: &Path, plan: &Plan, observer: &SharedObserver) -> Result<Self> {
        let _turn = lock_results_folder(root)?;
        let earlier = match PlainResults::to_carry_over(root, plan)? {
            Some(results) => Some(results.carry_over(root, plan, observer)?),
            None => earlier::to_carry_on(root, plan)?,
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
            Some(run) if run.was_started_over(root, plan)? => Some(next_stamp(root, plan)?),
            _ => None,
        };
        let mut journals = Journals::take_up(root, plan, earlier)?;
        journals.record_what_is_asked(plan, ordered_at)?;
        Ok(journals)
    }

    /// Brings the first line of each journal up to date with what this command asks for, which can be more than the run began
    /// with, and with the order in which it is drawn.
    fn record_what_is_asked(&mut self, plan: &Plan, ordered_at: Option<String>) -> Result<()> {
        for (domain, open) in &mut self.files {
            let path = results::journal_of(&open.results);
            let old = journal::read_header(&path)?;
            let mut header = old.clone();
            let num_asked = header.get("num_asked").and_then(Value::as_u64).unwrap_or(0);
            header.insert(
                "num_asked".to_owned(),
                num_asked.max(plan.attempts().count() as u64).into(),
            );
            if plan.is_drawn_fairly {
                header.insert("sample_order".to_owned(), plan.sample_order(domain).into());
                header.insert("settings".to_owned(), plan.settings.clone().into());
            }
            // A journal of an earlier release has none, and would follow every change of price.
            if !header.contains_key("prices") {
                header.insert("prices".to_owned(), plan.prices_in_use());
            }
            if let Some(stamp) = &ordered_at {
                header.insert(results::ORDERED_AT.to_owned(), stamp.as_str().into());
            }
            if header != old {
                journal::replace_header(&path, &header)?;
                open.file =
                    File::options().append(true).open(&path).map_err(Error::writing(&path))?;
            }
        }
        Ok(())
    }

    /// The caller must hold the lock on the results folder.
    pub fn take_up(root: &Path, plan: &Plan, earlier: Option<Earlier>) -> Result<Self> {
        results_files::copy_suite(root, plan)?;
        let Earlier { stem, header } = earlier.map_or_else(|| begin(root, plan), Ok)?;
        let lock_path = root.join(layout::LOCKS).join(&stem);
        let lock = File::create(&lock_path).map_err(Error::writing(&lock_path))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Setting(format!(
                "run `{}` is still going in another process",
                text(&header, "run_id")
            )));
        }
        let mut journals = Journals {
            header,
            files: BTreeMap::new(),
            finished: HashSet::new(),
            spent_usd: 0.0,
            earlier_costs: HashMap::new(),
            earlier_requests: Vec::new(),
            stem: stem.clone(),
            _lock: lock,
        };
        for (domain, part) in plan.domains() {
            let results = root.join(plan.suite.folder).join(domain).join(format!("{stem}.csv"));
            let open = journals.open_one(
                plan,
                results,
                plan.suite.has_several_environments.then_some(part),
            )?;
            journals.files.insert(domain.to_owned(), open);
        }
        if plan.options.total_budget_usd.is_some() {
            // Those of domains that are not asked for this time count too.
            for folder in with_subfolders(&root.join(plan.suite.folder))? {
                journals.spent_usd += spent_in(&folder.join(stem.clone() + journal::ENDING), plan)?;
            }
        }
        Ok(journals)
    }

    pub fn spending_log(&self, task: &PlannedTask) -> PathBuf {
        let open = self.files.get(&task.assignment().domain);
        open.map(|it| spending::log_of(&results::journal_of(&it.results))).unwrap_or_default()
    }

    pub fn earlier_costs(&self, task: &PlannedTask) -> &[f64] {
        self.earlier_costs.get(&task.assignment().task_id).map_or(&[], Vec::as_slice)
    }

    fn recall_costs(
        &mut self,
        plan: &Plan,
        path: &Path,
        entries: &[(Place, Outline)],
    ) -> Result<()> {
        let own_cost = |usage| plan.cost_of(usage, std::iter::empty());
        for (_, entry) in entries.iter().filter(|it| it.1.outage.is_none()) {
            let costs = self.earlier_costs.entry(entry.task_id.clone()).or_default();
            costs.extend(cost_of(plan, entry));
            if let (Some(usd), Some(count @ 1..)) =
                (own_cost(entry.usage), entry.usage.num_requests)
            {
                self.earlier_requests.push((plan.priced_as.clone(), usd / f64::from(count)));
            }
        }
        for payment in Settled::of(entries).other_payments(path)? {
            let model = payment.role_model.unwrap_or_else(|| plan.priced_as.clone());
            self.earlier_requests.extend(payment.usage.cost_usd.map(|usd| (model, usd)));
        }
        Ok(())
    }

    pub fn has_any_finished(&self) -> bool {
        !self.finished.is_empty()
    }

    pub fn has_finished(&self, task: &PlannedTask, trial: u32) -> bool {
        self.finished.contains(&(task.assignment().task_id.clone(), trial))
    }

    pub fn append(&mut self, plan: &Plan, task: &PlannedTask, entry: Entry) -> Result<()> {
        let Some(open) = self.files.get_mut(&task.assignment().domain) else { return Ok(()) };
        let path = results::journal_of(&open.results);
        let line = journal::line(&without_secrets(plan, &entry)?)
            .map_err(|cause| Error::writing(&path)(cause.into()))?;
        open.file.write_all(line.as_bytes()).map_err(Error::writing(&path))?;
        if open.synced_at.elapsed() > SYNC_INTERVAL {
            open.file.sync_data().map_err(Error::writing(&path))?;
            open.synced_at = Instant::now();
        }
        if entry.outage.is_none() {
            self.finished.insert((entry.task_id.clone(), entry.trial));
        }
        Ok(())
    }

    /// Puts an entry in the place of its attempt's earlier one. The journal is written anew, whole or not at all.
    pub fn replace(&mut self, plan: &Plan, task: &PlannedTask, entry: Entry) -> Result<()> {
        let Some(open) = self.files.get_mut(&task.assignment().domain) else { return Ok(()) };
        let path = results::journal_of(&open.results);
        let journal::Journal { header, entries, .. } = journal::read::<serde_json::Value>(&path)?;
        let others = entries
            .into_iter()
            .map(|it| it.1)
            .filter(|it| it["task_id"] != entry.task_id || it["trial"] != entry.trial);
        let mut lines =
            [header.into()].into_iter().chain(others).chain([without_secrets(plan, &entry)?]);
        whole_file::write(&path, |file| {
            lines.try_for_each(|it| Ok(file.write_all(journal::line(&it)?.as_bytes())?))
        })?;
        open.file = File::options().append(true).open(&path).map_err(Error::writing(&path))?;
        Ok(())
    }

    /// Writes upstream's files from the journals. Returns what tells this run's files from any other's.
    pub fn close(self, plan: &Plan) -> Result<String> {
        use rayon::prelude::*;
        self.files.par_iter().try_for_each(|(domain, open)| {
            open.file.sync_data().map_err(Error::writing(&results::journal_of(&open.results)))?;
            let journal = results::journal_of(&open.results);
            if spending::log_of(&journal).exists() {
                Settled::of(&journal::read::<Outline>(&journal)?.entries).shorten_log(&journal)?;
            }
            results_files::write(plan, domain, &open.results, open.num_resumed)
        })?;
        Ok(text(&self.header, "instance").to_owned())
    }

    /// A `part` of a suite that has several is described by its own journal.
    fn open_one(&mut self, plan: &Plan, results: PathBuf, part: Option<&Part>) -> Result<Open> {
        let (path, mut header) = (results::journal_of(&results), self.header.clone());
        if let Some(part) = part {
            part.describe(&mut header);
        }
        // The header may be that of another domain's journal.
        header.shift_remove("sample_order");
        header.shift_remove(results::CARRIED_OVER_FROM);
        if !path.exists() {
            if results.exists() {
                return Err(InputError::new(&results, "its journal is missing, so carrying on would replace it; put that back, or move this file away").into());
            }
            let line = journal::line(&header).map_err(|cause| {
                Error::Setting(format!("the run's settings cannot be recorded: {cause}"))
            })?;
            whole_file::write(&path, |file| Ok(file.write_all(line.as_bytes())?))?;
        }
        let mut journal = journal::read::<Outline>(&path)?;
        blank_out_fields(&mut journal.header, &plan.secrets);
        if let Some(error) = part.and_then(|part| {
            earlier::changed_setting(&journal.header, "part_settings", &part.settings)
        }) {
            return Err(error);
        }
        // This also cuts off a torn line, to which the next would otherwise be joined.
        Settled::of(&journal.entries).shorten_log(&path)?;
        self.recall_costs(plan, &path, &journal.entries)?;
        let finished: Vec<_> = journal.finished().collect();
        let num_resumed = finished.len();
        self.finished.extend(finished);

        // A line that a crash tore is cut off, and one that lacks only its end is given it.
        let mend = || {
            let (mut file, mut last) = (File::options().read(true).write(true).open(&path)?, [0]);
            file.set_len(journal.length)?;
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
            file.write_all(if last == *b"\n" { b"" } else { b"\n" }).map(|()| file)
        };
        Ok(Open {
            file: mend().map_err(Error::writing(&path))?,
            results,
            synced_at: Instant::now(),
            num_resumed,
        })
    }
}

fn cost_of(plan: &Plan, entry: &Outline) -> Option<f64> {
    plan.cost_of(entry.usage, entry.transcript.role_calls.iter().map(|it| (&it.model, it.usage)))
}

/// In dollars, all that was paid for in a journal, if there is one.
fn spent_in(path: &Path, plan: &Plan) -> Result<f64> {
    if !path.exists() {
        return Ok(0.0);
    }
    let entries = journal::read::<Outline>(path)?.entries;
    let finished = entries.iter().map(|it| &it.1).filter(|it| it.outage.is_none());
    let of_episodes = finished.filter_map(|entry| cost_of(plan, entry));
    let others = Settled::of(&entries).other_payments(path)?;
    let of_others = others.iter().filter_map(|it| plan.cost_of(it.usage, std::iter::empty()));
    Ok(of_episodes.chain(of_others).sum())
}

/// Whether a `run` in this workspace wrote the file that the store has from this source. A copy has no lock file.
pub fn was_written_in(root: &Path, source: &str, path: &str) -> bool {
    let name = workbench_core::file_name(Path::new(path));
    let stem = name.strip_suffix(journal::ENDING).or(layout::csv_stem(&name));
    source == "." && stem.is_some_and(|stem| root.join(layout::LOCKS).join(stem).exists())
}

/// Runs that share a workspace take turns to choose their files. The lock is released when this is dropped.
pub fn lock_results_folder(root: &Path) -> Result<File> {
    let folder = root.join(layout::LOCKS);
    let file = fs::create_dir_all(&folder)
        .and_then(|()| File::create(folder.join("turn")))
        .map_err(Error::writing(&folder))?;
    // A file system without locks gets by without turns.
    let _ = file.lock();
    Ok(file)
}

pub(super) fn begin(root: &Path, plan: &Plan) -> Result<Earlier> {
    let stamp = next_stamp(root, plan)?;
    let mut header = plan.header(&stamp, &random_token()?);
    header.insert("started_at".to_owned(), results_files::now());
    header.insert(results::ORDERED_AT.to_owned(), stamp.as_str().into());
    let (name, tool_selection) =
        (file_safe(&plan.options.name), plan.options.tool_selection.name());
    Ok(Earlier { stem: format!("{name}_{tool_selection}_{stamp}"), header })
}

/// Now, or else a second after the newest run of this name. Stamps are local time, so that run's may be ahead of this clock.
fn next_stamp(root: &Path, plan: &Plan) -> Result<String> {
    let (name, mut next) = (file_safe(&plan.options.name), Zoned::now().datetime());
    for folder in with_subfolders(&root.join(plan.suite.folder))? {
        for file in results_files_in(&folder)?.0 {
            let file_name = workbench_core::file_name(&file);
            let Some([_, _, stamp]) = results::name_parts(&file_name).filter(|it| it[0] == name)
            else {
                continue;
            };
            let header = journal::read_header(&results::journal_of(&file)).unwrap_or_default();
            let after = DateTime::strptime(STAMP_FORMAT, results::ordered_at(&header, stamp))
                .and_then(|it| it.checked_add(1.second()));
            next = next.max(after.unwrap_or(next));
        }
    }
    Ok(next.strftime(STAMP_FORMAT).to_string())
}
