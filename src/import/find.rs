//! Finds all that can be imported from a path or a URL. It changes nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::folders;
use workbench_office::files::items::{self, StatedVerdict};
use workbench_office::files::results::{self, Header, traces_of};
use workbench_office::files::{gym, layout, suite};
use workbench_office::stored::StoredSuite;

use super::Importer;
use super::benchmark_files::claims_under;
use super::mixed_files::Owner;
use super::scan::{Entry, Scan, folders_under, results_files, scan, task_files};
use super::source_files::Kind;
use super::update::Source;
use super::{archive, git, mixed_files};

/// A folder with any of these is a checkout.
const PARTS: [&str; 3] = [folders::RESULTS, layout::TASKS, layout::TASKS_IN_2024];

#[derive(Default)]
pub struct Found {
    /// What was asked for, once it is on this machine.
    pub path: PathBuf,
    pub sources: Vec<Source>,
    pub passed_over: Vec<PathBuf>,
    /// Files that had to be read to be listed, and could not be.
    pub problems: Vec<InputError>,
    /// By the name of the source that states them.
    pub verdicts: Vec<(String, Vec<StatedVerdict>)>,
    /// Holds a clone or an unpacked archive, whose path means nothing to the user.
    pub scratch: Option<TempDir>,
}

impl Found {
    /// A results file of any name.
    pub fn of_owner(file: &Path, owner: &Owner) -> Result<Found> {
        let source = mixed_files::cut_by_domain(file, owner)?;
        Ok(Found { path: source.name.clone().into(), sources: vec![source], ..Found::default() })
    }

    /// Whether it was asked for, or only comes along. One task file stands for its whole suite.
    pub fn is_asked_for(&self, entry: &Entry) -> bool {
        matches!(entry.kind, Kind::Log | Kind::Dataset)
            || (matches!(entry.kind, Kind::Suite | Kind::Results) && is_within(entry, &self.path))
    }

    pub fn add_items(&mut self, file: &Path, suite_id: Option<i64>) {
        match mixed_files::cut_by_run(file) {
            Ok((source, verdicts)) => {
                self.verdicts.push((source.name.clone(), verdicts));
                self.sources.push(Source { suite_id, ..source });
            }
            Err(problem) => self.problems.push(problem),
        }
    }

    /// Each file is a source of its own, so that it is the same one however much was imported around it.
    fn add_results(&mut self, file: &Path, suite_id: Option<i64>) {
        let root = file.parent().unwrap_or(file);
        self.sources.push(Source {
            suite_id,
            ..Source::new(&file.to_string_lossy(), root, Entry::results(root, file, ""))
        });
    }
}

impl Importer {
    pub fn find(&self, target: &Path, suite: Option<&StoredSuite>) -> Result<Found> {
        if let Some(url) = target.to_str().filter(|text| git::is_url(text)) {
            let name = git::without_credentials(url);
            self.notice(format!("cloning `{name}`"));
            let clone = git::shallow_clone(url)?;
            let folder = clone.path().to_owned();
            return self.find_in_copy(&name, &folder, clone, suite);
        }
        let path = target.canonicalize().map_err(|cause| InputError::new(target, cause))?;
        if archive::is_archive(&path) {
            let (folder, scratch) = archive::unpack(&path)?;
            return self.find_in_copy(&path.to_string_lossy(), &folder, scratch, suite);
        }
        self.find_at(&path, suite)
    }

    /// NeMo Gym's, whose rewards are then compared with our verdicts.
    pub fn find_rollouts(&self, file: &Path, owner: &Owner) -> Result<Found> {
        let mut found = Found::of_owner(file, owner)?;
        let mut rollouts = gym::read_rollouts(file)?;
        owner.answer_keys.name_repeated_tasks(rollouts.iter_mut().map(|it| &mut it.0));
        let stated = rollouts.into_iter().map(StatedVerdict::of).collect();
        found.verdicts.push((found.path.to_string_lossy().into_owned(), stated));
        if owner.suite.mail_domain.as_deref() == Some(gym::MAIL_DOMAIN) {
            self.notice(gym::DIFFERENCES.to_owned());
        }
        Ok(found)
    }

    fn find_in_copy(
        &self,
        name: &str,
        folder: &Path,
        scratch: TempDir,
        suite: Option<&StoredSuite>,
    ) -> Result<Found> {
        let folder = folder.canonicalize().map_err(|cause| InputError::new(folder, cause))?;
        let prices = self.open_bundle(name, &folder)?;
        let mut found = Found { scratch: Some(scratch), ..self.find_at(&folder, suite)? };
        let inner = |source: &str| {
            Path::new(source)
                .strip_prefix(&folder)
                .map_or_else(|_| String::new(), |it| it.to_string_lossy().into_owned())
        };
        let renamed =
            |source: &str| format!("{name}/{}", inner(source)).trim_end_matches('/').to_owned();
        found.verdicts.iter_mut().for_each(|(source, _)| *source = renamed(source));
        for source in &mut found.sources {
            source.name = match source.entries.as_mut_slice() {
                [entry @ Entry { kind: Kind::Log | Kind::Dataset, .. }] => {
                    entry.path = inner(&source.name);
                    name.to_owned()
                }
                _ => renamed(&source.name),
            };
        }
        if let Some(prices) = prices {
            found.passed_over.retain(|file| prices.entries.iter().all(|it| it.location != *file));
            found.sources.push(prices);
        }
        Ok(found)
    }

    fn find_at(&self, path: &Path, suite: Option<&StoredSuite>) -> Result<Found> {
        let suite_id = suite.map(|it| it.suite_id);
        let mut found = Found {
            path: results::of_journal(path).unwrap_or_else(|| path.to_owned()),
            ..Found::default()
        };
        let mut claimed = HashSet::new();
        // The workspace's own journals have been read already.
        let own =
            [folders::AGENTBENCH_RUNS, folders::RUNS].map(|it| self.root.join(it).canonicalize());
        for it in claims_under(path, &self.benchmarks) {
            claimed.extend(it.inputs.iter().chain([&it.location]).cloned());
            if !own.iter().flatten().any(|own| it.location.starts_with(own)) {
                let (name, root) = (
                    it.location.to_string_lossy().into_owned(),
                    it.location.parent().unwrap_or(path).to_owned(),
                );
                found.sources.push(Source::new(&name, &root, vec![Entry::claimed(&root, it)]));
            }
        }
        if claimed.contains(path) {
            return Ok(found);
        }
        if path.is_file() && items::is_item_level_file(path) {
            found.add_items(path, suite_id);
            return Ok(found);
        }

        let path = found.path.clone();
        let is_around = |root: &&Path| {
            PARTS
                .iter()
                .map(|it| root.join(it))
                .any(|it| it.is_dir() && (path.starts_with(&it) || it.starts_with(&path)))
        };
        match path.ancestors().find(is_around) {
            Some(root) => {
                self.add_checkout(&mut found, root, suite_id)?;
                if root != path {
                    return Ok(found);
                }
            }
            None => claimed.extend(self.add_loose_suite(&mut found, suite)?),
        }
        if !path.is_dir() {
            if claimed.is_empty() {
                found.add_results(&path, suite_id);
            }
            return Ok(found);
        }

        let is_checkouts_own = |folder: &Path| {
            ["data", "retro"].iter().any(|it| folder.ends_with(it))
                && folder.parent().is_some_and(is_checkout_root)
        };
        for folder in folders_under(&path, |it| !claimed.contains(it) && !is_checkouts_own(it))? {
            if folder != path && is_checkout_root(&folder) {
                self.add_checkout(&mut found, &folder, suite_id)?;
            }
            let (files, others) = results_files(&folder)?;
            files
                .iter()
                .filter(|it| !claimed.contains(&results::journal_of(it)))
                .for_each(|file| found.add_results(file, suite_id));
            for file in others
                .into_iter()
                .filter(|it| !claimed.contains(it) && !claimed.contains(&results::journal_of(it)))
            {
                if items::is_item_level_file(&file) {
                    found.add_items(&file, suite_id);
                } else {
                    found.passed_over.push(file);
                }
            }
        }
        Ok(found)
    }

    /// The part of it that was asked for, with the suites that its results need and the summary.
    fn add_checkout(&self, found: &mut Found, root: &Path, suite_id: Option<i64>) -> Result<()> {
        let (Scan { mut entries, passed_over }, path) = (scan(root)?, found.path.as_path());
        let results = entries.iter().filter(|it| it.kind == Kind::Results && is_within(it, path));
        let headers = results.filter_map(|entry| Header::read(&entry.location).ok());
        let versions: HashSet<_> = headers.map(|header| header.ground_truth_version).collect();
        let is_needed = |entry: &Entry| {
            let name =
                suite::Manifest::read(&entry.location).ok().and_then(|manifest| manifest.name);
            let names = name
                .map(|it| entry.own_name(it))
                .into_iter()
                .chain([entry.version()])
                .collect::<Vec<_>>();
            suite_id.is_none()
                && versions.iter().any(|version| names.contains(&entry.own_name(version.clone())))
        };
        entries.retain(|entry| match entry.kind {
            Kind::Suite => is_within(entry, path) || is_needed(entry),
            Kind::Results => is_within(entry, path),
            Kind::Traces => entry.location.starts_with(path) || entry.location == traces_of(path),
            Kind::Summary => !versions.is_empty(),
            // Somebody else's SQL is not run unasked, and their prices do not replace one's own.
            Kind::Rules | Kind::Models | Kind::Log | Kind::Dataset => false,
        });

        let name = self.source_name(root)?;
        if name == self.source {
            if suite_id.is_some() {
                let cause = "it is in the workspace, where the sidecar's `ground_truth_version` names the suite";
                return Err(InputError::new(path, cause).into());
            }
            // It has been read already. Reading it again reports its problems.
            let held = self.store.files_of(&self.source)?;
            let sound: HashSet<_> =
                held.iter().filter(|it| it.problem.is_none()).map(|it| &it.path).collect();
            entries
                .iter_mut()
                .filter(|it| !sound.contains(&it.path))
                .for_each(|it| it.fingerprint.clear());
        }
        found.passed_over.extend(passed_over.into_iter().filter(|it| it.starts_with(&found.path)));
        found.sources.push(Source { suite_id, ..Source::new(&name, root, entries) });
        Ok(())
    }

    /// As in a checkout, one task file stands for all those of its folder. Returns them.
    fn add_loose_suite(
        &self,
        found: &mut Found,
        suite: Option<&StoredSuite>,
    ) -> Result<Vec<PathBuf>> {
        let path = found.path.as_path();
        let Some(folder) = (if path.is_dir() {
            Some(path)
        } else {
            path.parent().filter(|_| suite::is_task_file(path))
        }) else {
            return Ok(Vec::new());
        };
        // NeMo Gym keeps its training and validation tasks side by side, so each file is a suite.
        let is_alone = !path.is_dir() && gym::is_task_file(path);
        let mut task_files = if is_alone { Vec::new() } else { task_files(folder)? };
        task_files.retain(|file| suite::is_task_file(file));
        if !path.is_dir() && !task_files.iter().any(|file| file == path) {
            task_files.push(path.to_owned());
        }
        if !task_files.is_empty() {
            let sandbox =
                self.sandbox(suite.map(|it| it.suite.as_str())).map_err(|error| match error {
                    Error::Nothing(_) => {
                        Error::Nothing("sandbox for these tasks to use".to_owned())
                    }
                    other => other,
                })?;
            if let Some(file) = task_files.iter().find(|it| gym::is_task_file(it)) {
                suite::read_tasks(std::slice::from_ref(file), Path::new(""))?;
                // On another company's tables, every answer key would change nothing or the wrong rows.
                if sandbox.mail_domain() != Some(gym::MAIL_DOMAIN) {
                    let cause = "NeMo Gym's tasks are about upstream's company; import upstream's checkout, and name its suite with `--suite`";
                    return Err(InputError::new(file, cause).into());
                }
                self.notice(gym::DIFFERENCES.to_owned());
            }
            let (name, location) = match is_alone {
                true => (path, path.with_file_name(suite::domain_of(path))),
                false => (folder, folder.to_owned()),
            };
            let root = location.parent().unwrap_or(&location);
            let entries = Entry::suites(root, &location, task_files.clone());
            let source = Source::new(&name.to_string_lossy(), root, entries);
            found.sources.push(Source {
                suite_id: suite.map(|it| it.suite_id),
                sandbox: Some(sandbox),
                ..source
            });
        }
        Ok(task_files)
    }
}

pub fn is_checkout_root(folder: &Path) -> bool {
    PARTS.iter().any(|part| folder.join(part).is_dir())
}

fn is_within(entry: &Entry, path: &Path) -> bool {
    entry.location.starts_with(path) || entry.task_files.iter().any(|file| file == path)
}
