//! Brings in data from outside the workspace. It stays until it is removed.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use workbench_core::episode::{Registry, ToolSelection};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::import::{Found, Input, Source};

use super::scan::claims_under;
use super::{Importer, archive, git};
use crate::benchmarks::SUITE_READER;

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
        let suite_id = suite.map(|name| SUITE_READER.suite_id(&self.intake(), name)).transpose()?;
        let single_runs =
            SUITE_READER.find_single_runs(&self.intake(), targets, agent, suite_id)?;
        let mut all = Vec::new();
        let mut problems = Vec::new();
        for (target, single_run) in targets.iter().zip(single_runs) {
            let found = single_run.unwrap_or_else(|| self.find(target, suite_id));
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

    /// Names what is passed over, and fails if that is all there is.
    fn check_found(&self, target: &Path, mut found: Found) -> Result<Found> {
        for file in &found.passed_over {
            let advice = match SUITE_READER.advice_on(file) {
                Some(advice) => format!("; {advice}"),
                None if archive::is_archive(file) => "; it can be imported by itself".to_owned(),
                None => String::new(),
            };
            let shown = match file.strip_prefix(&found.path) {
                Ok(inner) if inner != Path::new("") => target.join(inner),
                _ => target.to_owned(),
            };
            self.notice(format!(
                "`{}` is not named like a results file, and is left out{advice}",
                shown.strip_prefix(".").unwrap_or(&shown).display()
            ));
        }
        if found.asked_for().next().is_some() {
            return Ok(found);
        }
        let nothing = InputError::new(target, "it holds no task files and no results files");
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
}
