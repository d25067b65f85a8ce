//! Brings in data from outside the workspace. It stays until it is removed.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use workbench_core::episode::{Registry, ToolSelection};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::import::{Found, Input, Kind, RunNames, Source};

use super::scan::claims_under;
use super::{Importer, archive, git, tables};
use crate::benchmarks::{SUITE_READER, reads_logs};

/// What an import added to the store, and what it could not use.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Imported {
    pub suites: Vec<String>,
    /// The results files on stored suites.
    pub num_results_files: u64,
    /// The episodes in those.
    pub num_episodes: u64,
    /// The episodes of any other format, which come with their scores.
    pub num_samples: u64,
    /// Whether some of those are from another harness's log, or from a table.
    pub(crate) has_logs: bool,
    /// The tasks in benchmarks' own data.
    pub num_labelled_tasks: u64,
    /// The tasks that such data flags as wrongly labelled.
    pub num_flags: u64,
    /// The benchmarks that those episodes and tasks are of.
    pub benchmarks: Vec<String>,
    /// What else benchmarks took, in words.
    pub other_data: Vec<String>,
    #[serde(skip)]
    pub problems: Vec<InputError>,
}

impl Importer {
    /// Imports the targets in one update of the store, so none may need what another brings.
    pub(crate) fn import_all(
        &mut self,
        targets: &[PathBuf],
        agent: Option<(&str, ToolSelection)>,
        suite: Option<&str>,
    ) -> Result<Imported> {
        let model = agent.map(|(model, _)| model);
        if [model, suite].iter().flatten().any(|name| name.trim().is_empty()) {
            return Err(Error::Setting("`--model` and `--suite` each take a name".to_owned()));
        }
        let names = RunNames { model: model.map(str::to_owned), suite: suite.map(str::to_owned) };
        // A name that no stored suite has is still good for a log.
        let suite_id = suite.and_then(|name| SUITE_READER.suite_id(&self.intake(), name).ok());
        let mut all = Vec::new();
        let mut problems = Vec::new();
        for target in targets {
            let found = self.find_named(target, agent, &names, suite_id);
            match found.and_then(|found| self.check_found(target, found)) {
                Ok(found) => all.push(found),
                Err(Error::Input(problem)) if targets.len() > 1 => problems.push(problem),
                Err(other) => return Err(other),
            }
        }
        let mut imported = self.store_found(&all)?;
        imported.problems.extend(problems);
        Ok(imported)
    }

    /// What there is to import at a target, under the user's names. `suite_id` is set if a stored suite has the given name.
    fn find_named(
        &self,
        target: &Path,
        agent: Option<(&str, ToolSelection)>,
        names: &RunNames,
        suite_id: Option<i64>,
    ) -> Result<Found> {
        let require_suite = || -> Result<()> {
            match (&names.suite, suite_id) {
                (Some(name), None) => SUITE_READER.suite_id(&self.intake(), name).map(drop),
                _ => Ok(()),
            }
        };
        let is_plain_file = target.is_file() && !archive::is_archive(target);
        let is_suite_file = is_plain_file && tables::is_suite_file(target);
        let is_claimed = || !claims_under(target, &self.benchmarks).is_empty();
        if is_suite_file || (is_plain_file && !is_claimed() && !tables::is_table(target)) {
            let targets = [target.to_owned()];
            let runs = SUITE_READER.find_single_runs(&self.intake(), &targets, agent, suite_id);
            match runs.and_then(|mut it| it.pop().flatten().transpose()) {
                Ok(None) => {}
                Ok(Some(found)) => return require_suite().map(|()| found),
                Err(error) if is_suite_file => return require_suite().and(Err(error)),
                Err(Error::Input(it)) => return Err(self.unknown_format(target, Some(it)).into()),
                Err(_) => return Err(self.unknown_format(target, None).into()),
            }
        }

        let mut found = self.find(target, suite_id)?;
        let is_log = |input: &Input| input.reader.as_deref().is_some_and(reads_logs);
        let needs_suite =
            found.asked_for().any(|it| matches!(it.kind, Kind::Suite | Kind::Results));
        if needs_suite || !found.asked_for().any(is_log) {
            require_suite()?;
        }
        let has_named_runs = found.asked_for().any(|it| it.kind.has_episodes() && !is_log(it));
        if agent.is_some() && has_named_runs && !is_suite_file {
            let cause = "it holds runs that `--model` cannot name; that is for logs, tables and single results files";
            return Err(InputError::new(target, cause).into());
        }
        for source in found.sources.iter_mut().filter(|it| it.inputs.iter().any(is_log)) {
            source.names = names.clone();
        }
        Ok(found)
    }

    /// Tells of what is passed over, and fails if that is all there is.
    fn check_found(&self, target: &Path, mut found: Found) -> Result<Found> {
        self.tell_of_left_out(target, &found);
        if found.asked_for().next().is_some() {
            return Ok(found);
        }
        let nothing =
            InputError::new(target, format!("it holds nothing to import; {}", self.formats()));
        Err(found.problems.pop().unwrap_or(nothing).into())
    }

    /// Stores all that was found in one update, and says what was new.
    fn store_found(&mut self, all: &[Found]) -> Result<Imported> {
        let sources: Vec<&Source> = all.iter().flat_map(|it| &it.sources).collect();
        let asked_for: Vec<&Input> = all.iter().flat_map(|it| it.asked_for()).collect();
        let copies: Vec<_> = all.iter().filter(|it| it.scratch.is_some()).collect();
        let shown = |problem: InputError| {
            copies.iter().fold(problem, |problem, copy| problem.within(&copy.path))
        };

        let first_new_id = self.store.state()?.next_id;
        let mut problems = self.write(|update| {
            let failed = update.take(&sources)?;
            let is_one_file = asked_for.windows(2).all(|pair| pair[0].location == pair[1].location);
            let is_first = |input: &Input| {
                asked_for.first().is_some_and(|first| first.location == input.location)
            };
            let num_failed = failed.iter().filter(|(input, _)| is_first(input)).count();
            let mut problems: Vec<_> =
                failed.into_iter().map(|(_, problem)| shown(problem)).collect();
            // A suite that came along for the sake of one bad file does not stay either.
            if is_one_file && num_failed > 0 && num_failed == asked_for.len() {
                return Err(problems.remove(0).into());
            }
            Ok(problems)
        })?;
        problems.extend(all.iter().flat_map(|it| &it.problems).cloned().map(shown));

        let added: Option<Imported> = self.store.record(sql!("store/added"), &[&first_new_id])?;
        for source in sources.iter().filter(|it| it.name != self.source && it.has_suite()) {
            for flaw in SUITE_READER.flaws_of_suites(&self.store, &source.name)? {
                self.notice(flaw);
            }
        }
        for (source, verdicts) in all.iter().flat_map(|it| &it.stated_verdicts) {
            SUITE_READER.compare_verdicts(&self.intake(), source, verdicts)?;
        }
        // The workspace's own results may have been waiting for one of these suites.
        self.refresh()?;
        Ok(Imported { problems, ..added.unwrap_or_default() })
    }
}

/// Whether importing this can do without the built-in suite.
pub fn is_self_contained(target: &Path, registry: &Registry) -> bool {
    target.to_str().is_some_and(git::is_url)
        || archive::is_archive(target)
        || !(claims_under(target, registry).is_empty() || SUITE_READER.may_replay(target))
        || SUITE_READER.has_sandbox(target)
        || tables::is_table(target)
}
