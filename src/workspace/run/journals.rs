//! A run's journals, one for each domain: starting them, finding them again, and appending.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::{ToSpan, Zoned};
use serde_json::{Value, json};

use super::outputs;
use super::plan::{Fields, Plan};
use crate::agent::Assignment;
use crate::error::{Error, Result};
use crate::event::{Event, SharedObserver};
use crate::formats::journal::{self, Entry, Outline};
use crate::formats::results::{self, STAMP_FORMAT};
use crate::formats::{excerpt, layout, random_token, whole_file};
use crate::workspace::scan::{results_files, with_subfolders};

/// A line is with the system at once, where no kill can lose it. A power cut can lose this much.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub struct Journals {
    header: Fields,
    files: BTreeMap<String, Open>,
    finished: HashSet<(String, u32)>,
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

/// A run that is on disk.
pub struct Earlier {
    stem: String,
    header: Fields,
}

impl Journals {
    /// Starts a run, or carries one on. `resume` is a run's id, or empty for the latest that fits.
    pub fn open(
        root: &Path,
        plan: &Plan<'_>,
        resume: Option<&String>,
        observer: &SharedObserver,
    ) -> Result<Self> {
        let _turn = take_turn(root)?;
        let earlier = resume.map(|id| find(root, plan, id)).transpose()?.flatten();
        if resume.is_some() && earlier.is_none() {
            observer(Event::Notice(format!(
                "there is no run of `{}` to resume, so a new one starts",
                plan.options.name
            )));
        }
        Journals::take_up(root, plan, earlier)
    }

    /// The caller has its turn.
    pub fn take_up(root: &Path, plan: &Plan<'_>, earlier: Option<Earlier>) -> Result<Self> {
        outputs::copy_suite(root, plan)?;
        let Earlier { stem, header } = earlier.map_or_else(|| begin(root, plan), Ok)?;
        let lock_path = root.join(layout::LOCKS).join(&stem);
        let lock = File::create(&lock_path).map_err(Error::writing(&lock_path))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Setting(format!(
                "run `{}` is still going in another process",
                text(&header, "run_id")
            )));
        }
        let mut journals =
            Journals { header, files: BTreeMap::new(), finished: HashSet::new(), _lock: lock };
        for domain in plan.domains() {
            let results = root.join(layout::RESULTS).join(domain).join(format!("{stem}.csv"));
            let open = journals.open_one(results)?;
            journals.files.insert(domain.to_owned(), open);
        }
        Ok(journals)
    }

    pub fn has_finished(&self, task: &Assignment, trial: u32) -> bool {
        self.finished.contains(&(task.task_id.clone(), trial))
    }

    pub fn append(&mut self, task: &Assignment, entry: &Entry) -> Result<()> {
        let Some(open) = self.files.get_mut(&task.domain) else { return Ok(()) };
        let path = results::journal_of(&open.results);
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        open.file.write_all(&line).map_err(Error::writing(&path))?;
        if open.synced_at.elapsed() > SYNC_INTERVAL {
            open.file.sync_data().map_err(Error::writing(&path))?;
            open.synced_at = Instant::now();
        }
        if entry.outage.is_none() {
            self.finished.insert((entry.task_id.clone(), entry.trial));
        }
        Ok(())
    }

    /// Writes upstream's files from the journals. Returns what tells this run's files from any other's.
    pub fn close(self, plan: &Plan<'_>) -> Result<String> {
        use rayon::prelude::*;
        self.files.par_iter().try_for_each(|(domain, open)| {
            open.file.sync_data().map_err(Error::writing(&results::journal_of(&open.results)))?;
            outputs::write(plan, domain, &open.results, open.num_resumed)
        })?;
        Ok(text(&self.header, "instance").to_owned())
    }

    fn open_one(&mut self, results: PathBuf) -> Result<Open> {
        let path = results::journal_of(&results);
        if !path.exists() {
            whole_file::write(&path, |file| Ok(writeln!(file, "{}", json!(self.header))?))?;
        }
        let journal = journal::read::<Outline>(&path)?;
        let finished: Vec<_> = journal
            .entries
            .into_iter()
            .filter(|(_, it)| it.outage.is_none())
            .map(|(_, it)| (it.task_id, it.trial))
            .collect();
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

/// Runs that share a workspace take turns to choose their files. The turn ends when this is dropped.
pub fn take_turn(root: &Path) -> Result<File> {
    let folder = root.join(layout::LOCKS);
    let file = fs::create_dir_all(&folder)
        .and_then(|()| File::create(folder.join("turn")))
        .map_err(Error::writing(&folder))?;
    // A file system without locks gets by without turns.
    let _ = file.lock();
    Ok(file)
}

/// The run to carry on. One of this name whose settings differ is an error, unless another fits.
fn find(root: &Path, plan: &Plan<'_>, id: &str) -> Result<Option<Earlier>> {
    let mut runs = earlier_runs(root, plan)?;
    if id.is_empty() {
        runs.retain(|run| text(&run.header, "model_name") == plan.options.name);
    } else {
        let known = runs.iter().map(|run| text(&run.header, "run_id").to_owned()).collect();
        runs.retain(|run| text(&run.header, "run_id") == id);
        if runs.is_empty() {
            return Err(Error::Unknown { kind: "journalled run", name: id.to_owned(), known });
        }
    }
    let fitting = runs.iter().position(|run| run.difference(plan).is_none());
    match (fitting, runs.first().and_then(|latest| latest.difference(plan))) {
        (Some(at), _) => Ok(Some(runs.swap_remove(at))),
        (None, difference) => difference.map_or(Ok(None), Err),
    }
}

/// Of the plan's shard, latest first.
pub fn earlier_runs(root: &Path, plan: &Plan<'_>) -> Result<Vec<Earlier>> {
    let mut runs = BTreeMap::new();
    for folder in with_subfolders(&root.join(layout::RESULTS))? {
        if plan.options.is_by_domain && plan.domains().all(|domain| !folder.ends_with(domain)) {
            continue;
        }
        for file in results_files(&folder)? {
            let (name, path) = (
                file.file_name().unwrap_or_default().to_string_lossy(),
                results::journal_of(&file),
            );
            let (Some([name_in_file, _, stamp]), Some(stem), true) =
                (results::name_parts(&name), layout::csv_stem(&name), path.exists())
            else {
                continue;
            };
            let header = match journal::read_header(&path) {
                Err(problem) if name_in_file == file_safe(&plan.options.name) => {
                    return Err(problem.into());
                }
                other => other.unwrap_or_default(),
            };
            if header.get("shard") == Some(&plan.shard()) {
                runs.insert((stamp.to_owned(), stem.to_owned()), header);
            }
        }
    }
    Ok(runs.into_iter().rev().map(|((_, stem), header)| Earlier { stem, header }).collect())
}

impl Earlier {
    pub fn is_like(&self, plan: &Plan<'_>) -> bool {
        text(&self.header, "model_name") == plan.options.name && self.difference(plan).is_none()
    }

    fn difference(&self, plan: &Plan<'_>) -> Option<Error> {
        let (saved, given) =
            (self.header.get("settings").unwrap_or(&Value::Null), json!(plan.settings));
        let mut names =
            plan.settings.keys().chain(saved.as_object().into_iter().flat_map(Fields::keys));
        let name = names.find(|name| saved[name] != given[name])?;
        let [saved, given] = [&saved[name], &given[name]]
            .map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        // A long text is shown from shortly before where the two part.
        let num_same =
            saved.chars().zip(given.chars()).take_while(|(left, right)| left == right).count();
        let shown = |text: &str| match num_same.checked_sub(40) {
            Some(skipped) => {
                format!("…{}", excerpt(&text.chars().skip(skipped + 20).collect::<String>()))
            }
            None => excerpt(text),
        };
        Some(Error::SettingChanged {
            run_id: text(&self.header, "run_id").to_owned(),
            name: name.clone(),
            saved: shown(&saved),
            given: shown(&given),
        })
    }
}

/// Takes the first second from now that no file of this name has.
fn begin(root: &Path, plan: &Plan<'_>) -> Result<Earlier> {
    let (now, folders) = (Zoned::now().datetime(), with_subfolders(&root.join(layout::RESULTS))?);
    let stem = |stamp: &str| {
        format!("{}_{}_{stamp}", file_safe(&plan.options.name), plan.options.tool_selection.name())
    };
    let is_free = |stamp: &String| {
        let endings = [".csv", ".csv.gz", layout::JOURNAL_ENDING];
        folders
            .iter()
            .all(|folder| endings.iter().all(|ending| !folder.join(stem(stamp) + ending).exists()))
    };
    let stamp = now
        .series(1.second())
        .map(|time| time.strftime(STAMP_FORMAT).to_string())
        .find(is_free)
        .unwrap_or_default();
    let mut header = plan.header(&stamp, &random_token()?);
    header.insert("started_at".to_owned(), outputs::now());
    Ok(Earlier { stem: stem(&stamp), header })
}

fn file_safe(name: &str) -> String {
    let safe = name
        .chars()
        .take(120)
        .map(|it| if it.is_ascii_alphanumeric() || "._-+".contains(it) { it } else { '-' });
    let safe: String = safe.collect();
    if safe.starts_with('.') { format!("-{safe}") } else { safe }
}

fn text<'a>(header: &'a Fields, key: &str) -> &'a str {
    header.get(key).and_then(Value::as_str).unwrap_or_default()
}
