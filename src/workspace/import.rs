//! Brings in data from outside the workspace. It stays until it is removed.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::holdings::Kind;
use super::intake::Source;
use super::scan::{Entry, csv_files, file_name, results_files, scan, with_subfolders};
use super::{Workspace, archive, git};
use crate::agentbench::{self, Found};
use crate::error::{Error, InputError, Result};
use crate::formats::results::{self, Header, name_parts, traces_of};
use crate::formats::{layout, suite};

/// What an import added to the store, and what it could not use.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Imported {
    pub suites: Vec<String>,
    pub num_results_files: u64,
    pub num_episodes: u64,
    /// These three are AgentBench's: samples, tasks, and tasks flagged as wrongly labelled.
    pub num_samples: u64,
    pub num_labelled_tasks: u64,
    pub num_flags: u64,
    #[serde(skip)]
    pub problems: Vec<InputError>,
}

impl Workspace {
    /// Imports a checkout or a part of one, task files, results files, or a git repository's URL.
    ///
    /// `suite` names the suite that results are scored against, whatever their sidecars say, and
    /// the one whose sandbox is used by task files that come without one.
    pub fn import(&mut self, target: impl AsRef<Path>, suite: Option<&str>) -> Result<Imported> {
        let target = target.as_ref();
        if let Some(url) = target.to_str().filter(|text| git::is_url(text)) {
            let name = git::without_credentials(url);
            self.notice(format!("cloning `{name}`"));
            return self.import_copy(&name, git::shallow_clone(url)?.path(), suite);
        }
        let path = target.canonicalize().map_err(|cause| InputError::new(target, cause))?;
        if archive::is_archive(&path) {
            let (folder, _scratch) = archive::unpack(&path)?;
            return self.import_copy(&path.to_string_lossy(), &folder, suite);
        }
        // Each is a source of its own, so that it is the same one however much was imported around it.
        let source = |found: Found| {
            let (name, root) = (
                found.location.to_string_lossy().into_owned(),
                found.location.parent().unwrap_or(&path).to_owned(),
            );
            Source::new(&name, &root, vec![Entry::agentbench(&root, found)])
        };
        let mut found = agentbench::find(&path);
        // The workspace's own journals have been read already.
        let own = self.root.join(layout::AGENTBENCH_RUNS).canonicalize();
        found.retain(|it| !own.as_ref().is_ok_and(|own| it.location.starts_with(own)));
        let mut sources: Vec<_> = found.into_iter().map(source).collect();
        let path = results::of_journal(&path).unwrap_or(path);
        if sources.is_empty() || path.join(layout::RESULTS).is_dir() {
            sources.extend(self.sources_at(&path, suite)?);
        }
        self.take_in(target, &path, sources)
    }

    /// From a temporary folder, whose path means nothing to the user.
    fn import_copy(&mut self, name: &str, folder: &Path, suite: Option<&str>) -> Result<Imported> {
        let mut source =
            Source { name: name.to_owned(), ..self.part_of_checkout(folder, folder, suite)? };
        source.entries.extend(
            agentbench::find(folder).into_iter().map(|found| Entry::agentbench(folder, found)),
        );
        let within = |problem: InputError| problem.within(folder);
        match self.take_in(name.as_ref(), folder, vec![source]) {
            Ok(it) => {
                Ok(Imported { problems: it.problems.into_iter().map(within).collect(), ..it })
            }
            Err(Error::Input(problem)) => Err(within(problem).into()),
            Err(other) => Err(other),
        }
    }

    /// The suite and the domain of a task file, which is imported unless it is the workspace's own.
    pub(crate) fn place_of_task_file(&mut self, file: &Path) -> Result<(String, String)> {
        let file = if file.exists() { file.to_owned() } else { self.root.join(file) };
        let path = file.canonicalize().map_err(|cause| InputError::new(&file, cause))?;
        let sources = self.sources_at(&path, None)?;
        let found = sources.iter().find_map(|source| {
            Some((source, source.entries.iter().find(|it| it.task_files.contains(&path))?))
        });
        let (source, entry) =
            found.ok_or_else(|| InputError::new(&file, "it is not a task file"))?;
        if source.name != self.source {
            self.import(&path, None)?;
        }
        let held = self
            .store
            .holdings(&source.name)?
            .into_iter()
            .find(|it| it.path == entry.path && it.problem.is_none());
        let suite = self
            .store
            .suites()?
            .into_iter()
            .find(|it| held.as_ref().is_some_and(|held| held.content_id == Some(it.suite_id)));
        Ok((
            suite.ok_or_else(|| InputError::new(&file, "its suite cannot be read"))?.suite,
            suite::domain_of(&path),
        ))
    }

    pub(super) fn take_in(
        &mut self,
        target: &Path,
        path: &Path,
        sources: Vec<Source>,
    ) -> Result<Imported> {
        let is_asked_for = |entry: &&Entry| {
            matches!(entry.kind, Kind::Samples | Kind::Labels)
                || (matches!(entry.kind, Kind::Suite | Kind::Results) && is_within(entry, path))
        };
        let num_asked_for = sources.iter().flat_map(|it| &it.entries).filter(is_asked_for).count();
        if num_asked_for == 0 {
            return Err(
                InputError::new(target, "it holds no task files and no results files").into()
            );
        }
        let first_new_id = self.store.state()?.next_id;
        let problems = self.write(|intake| {
            let (mut problems, mut num_failed) = (Vec::new(), 0);
            for source in &sources {
                for (path, problem) in intake.take(source)? {
                    num_failed += source
                        .entries
                        .iter()
                        .filter(|it| it.path == path)
                        .filter(is_asked_for)
                        .count();
                    problems.push(problem);
                }
            }
            // A suite that came along for the sake of one bad file does not stay either.
            if num_asked_for == 1 && num_failed == 1 {
                Err(problems.remove(0).into())
            } else {
                Ok(problems)
            }
        })?;

        let added: Option<Imported> = self.store.record(sql!("store/added"), &[&first_new_id])?;
        for source in sources.iter().filter(|source| source.name != self.source) {
            self.store.broken_keys(&source.name)?.into_iter().for_each(|text| self.notice(text));
        }
        // The workspace's own results may have been waiting for one of these suites.
        self.refresh()?;
        Ok(Imported { problems, ..added.unwrap_or_default() })
    }

    fn sources_at(&self, path: &Path, suite: Option<&str>) -> Result<Vec<Source>> {
        let parts = [layout::RESULTS, layout::TASKS, layout::TASKS_IN_2024];
        let is_root = |root: &&Path| {
            let mut folders = parts.iter().map(|part| root.join(part));
            folders.any(|folder| {
                folder.is_dir() && (path.starts_with(&folder) || folder.starts_with(path))
            })
        };
        if let Some(root) = path.ancestors().find(is_root) {
            let mut source = self.part_of_checkout(root, path, suite)?;
            if source.name == self.source {
                // It has been read already. Reading it again reports its problems.
                if suite.is_some() {
                    let cause = "it is in the workspace, where the sidecar's `ground_truth_version` names the suite";
                    return Err(InputError::new(path, cause).into());
                }
                let held = self.store.holdings(&self.source)?;
                let is_sound = |entry: &Entry| {
                    held.iter().any(|it| it.path == entry.path && it.problem.is_none())
                };
                source
                    .entries
                    .iter_mut()
                    .filter(|it| !is_sound(it))
                    .for_each(|it| it.fingerprint.clear());
            }
            return Ok(vec![source]);
        }

        // As in a checkout, one task file stands for all those of its folder.
        let folder = if path.is_dir() {
            Some(path)
        } else {
            path.parent().filter(|_| suite::is_task_file(path))
        };
        if let Some(folder) = folder {
            let mut task_files = csv_files(folder)?;
            task_files.retain(|file| suite::is_task_file(file));
            if !path.is_dir() && !task_files.iter().any(|file| file == path) {
                task_files.push(path.to_owned());
            }
            if !task_files.is_empty() {
                return Ok(vec![self.loose_suite(folder, task_files, suite)?]);
            }
        }
        if !path.is_dir() {
            return Ok(vec![self.loose_results(path, suite)?]);
        }
        let files = with_subfolders(path)?
            .iter()
            .map(|it| results_files(it))
            .collect::<Result<Vec<_>, _>>()?;
        let (named, others): (Vec<_>, Vec<_>) =
            files.concat().into_iter().partition(|it| name_parts(&file_name(it)).is_some());
        for other in others {
            self.notice(format!(
                "`{}` is not named like a results file, and is left out",
                other.display()
            ));
        }
        named.iter().map(|file| self.loose_results(file, suite)).collect()
    }

    /// What lies at or under `path`, with the suites that its results need and the summary.
    fn part_of_checkout(&self, root: &Path, path: &Path, suite: Option<&str>) -> Result<Source> {
        let mut entries = scan(root)?;
        let results = entries.iter().filter(|it| it.kind == Kind::Results && is_within(it, path));
        let headers = results.filter_map(|entry| Header::read(&entry.location).ok());
        let versions: Vec<_> = headers.map(|header| header.ground_truth_version).collect();
        let is_needed = |entry: &Entry| {
            let name =
                suite::Manifest::read(&entry.location).ok().and_then(|manifest| manifest.name);
            suite.is_none()
                && name.into_iter().chain([entry.version()]).any(|it| versions.contains(&it))
        };
        entries.retain(|entry| match entry.kind {
            Kind::Suite => is_within(entry, path) || is_needed(entry),
            Kind::Results => is_within(entry, path),
            Kind::Traces => entry.location.starts_with(path) || entry.location == traces_of(path),
            Kind::Summary => !versions.is_empty(),
            // Somebody else's SQL is not run unasked, and their prices do not replace one's own.
            Kind::Rules | Kind::Models | Kind::Samples | Kind::Labels => false,
        });
        Ok(Source {
            suite_id: self.suite_id(suite)?,
            ..Source::new(&self.source_name(root)?, root, entries)
        })
    }

    fn loose_suite(
        &self,
        folder: &Path,
        task_files: Vec<PathBuf>,
        suite: Option<&str>,
    ) -> Result<Source> {
        let root = folder.parent().unwrap_or(folder);
        let sandbox = self.sandbox(suite).map_err(|error| match error {
            Error::Nothing(_) => Error::Nothing("sandbox for these tasks to use".to_owned()),
            other => other,
        })?;
        let entry = Entry::suite(root, folder, task_files);
        let source = Source::new(&folder.to_string_lossy(), root, vec![entry]);
        Ok(Source { suite_id: self.suite_id(suite)?, sandbox: Some(sandbox), ..source })
    }

    fn loose_results(&self, file: &Path, suite: Option<&str>) -> Result<Source> {
        let root = file.parent().unwrap_or(file);
        let source = Source::new(&file.to_string_lossy(), root, Entry::results(root, file, ""));
        Ok(Source { suite_id: self.suite_id(suite)?, ..source })
    }

    fn suite_id(&self, suite: Option<&str>) -> Result<Option<i64>> {
        suite.map(|name| Ok(self.choose_suite(Some(name))?.suite_id)).transpose()
    }
}

/// One task file stands for its whole suite.
fn is_within(entry: &Entry, path: &Path) -> bool {
    entry.location.starts_with(path) || entry.task_files.iter().any(|file| file == path)
}

/// Whether importing this can do without the built-in suite.
pub fn is_checkout(target: &Path) -> bool {
    target.to_str().is_some_and(git::is_url)
        || archive::is_archive(target)
        || agentbench::find(target).iter().any(|it| it.is_output)
        || target.join(layout::SANDBOX_FILES[0].1).exists()
}
