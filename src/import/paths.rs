//! Brings in data from outside the workspace. It stays until it is removed.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use workbench_core::episode::{Registry, ToolSelection};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::file_name;
use workbench_office::files::{gym, items, layout, results, suite};
use workbench_office::stored;

use super::Importer;
use super::benchmark_files::claims_under;
use super::find::Found;
use super::matching::AnswerKeys;
use super::mixed_files::Owner;
use super::source_files::Kind;
use super::{archive, git};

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
    /// What else benchmarks took, in words.
    pub other_data: Vec<String>,
    #[serde(skip)]
    pub problems: Vec<InputError>,
}

impl Importer {
    /// In one update of the store, so none may need what another brings.
    pub(crate) fn import_all(
        &mut self,
        targets: &[PathBuf],
        model: Option<(&str, ToolSelection)>,
        suite: Option<&str>,
    ) -> Result<Imported> {
        let chosen = suite.map(|name| self.choose_suite(Some(name))).transpose()?;
        let owner = |(model, tool_selection): (&str, _)| -> Result<_> {
            let suite = self.choose_suite(suite)?;
            Ok(Owner {
                model: model.to_owned(),
                tool_selection,
                answer_keys: AnswerKeys::load(&self.store, suite.suite_id, &suite.suite)?,
                suite,
            })
        };
        let named = model.map(owner).transpose()?;
        let find = |target: &PathBuf| match (&named, gym::model_of_rollouts(target)) {
            (Some(named), Some(_)) => self.find_rollouts(target, named),
            (None, Some(model)) => {
                self.find_rollouts(target, &owner((&model, ToolSelection::All))?)
            }
            (Some(named), None) if !items::is_item_level_file(target) => {
                Found::of_owner(target, named)
            }
            (Some(_), None) => {
                self.notice(format!(
                    "`{}` names its own models, so `--model` is not used",
                    target.display()
                ));
                self.find(target, chosen.as_ref())
            }
            (None, None) => self.find(target, chosen.as_ref()),
        };

        let (mut all, mut problems) = (Vec::new(), Vec::new());
        for target in targets {
            match find(target).and_then(|found| self.check_found(target, found)) {
                Ok(found) => all.push(found),
                Err(Error::Input(problem)) if targets.len() > 1 => problems.push(problem),
                Err(other) => return Err(other),
            }
        }
        let mut imported = self.take_in(&all)?;
        imported.problems.extend(problems);
        Ok(imported)
    }

    /// Names what is passed over, and fails if that is all there is.
    fn check_found(&self, target: &Path, mut found: Found) -> Result<Found> {
        for file in &found.passed_over {
            let advice = if results::has_results_header(file) {
                "; `workbench import FILE --model NAME` takes any name"
            } else if items::is_item_level_file(file)
                || archive::is_archive(file)
                || suite::is_task_file(file)
                || gym::model_of_rollouts(file).is_some()
            {
                "; it can be imported by itself"
            } else {
                ""
            };
            let shown = file
                .strip_prefix(&found.path)
                .ok()
                .filter(|it| *it != Path::new(""))
                .map_or(target.to_owned(), |it| target.join(it));
            self.notice(format!(
                "`{}` is not named like a results file, and is left out{advice}",
                shown.strip_prefix(".").unwrap_or(&shown).display()
            ));
        }
        if found.sources.iter().flat_map(|it| &it.entries).any(|it| found.is_asked_for(it)) {
            return Ok(found);
        }
        Err(found
            .problems
            .pop()
            .unwrap_or_else(|| {
                InputError::new(target, "it holds no task files and no results files")
            })
            .into())
    }

    /// The suite and the domain of a task file, which is imported unless it is the workspace's own.
    pub(crate) fn place_of_task_file(&mut self, file: &Path) -> Result<(String, String)> {
        let file = if file.exists() { file.to_owned() } else { self.root.join(file) };
        let path = file.canonicalize().map_err(|cause| InputError::new(&file, cause))?;
        let sources = self.find(&path, None)?.sources;
        let found = sources.iter().find_map(|source| {
            Some((source, source.entries.iter().find(|it| it.task_files.contains(&path))?))
        });
        let (source, entry) =
            found.ok_or_else(|| InputError::new(&file, "it is not a task file"))?;
        if source.name != self.source {
            self.import_all(std::slice::from_ref(&path), None, None)?;
        }
        let held = self
            .store
            .files_of(&source.name)?
            .into_iter()
            .find(|it| it.path == entry.path && it.problem.is_none());
        let suite = stored::suites(&self.store)?
            .into_iter()
            .find(|it| held.as_ref().is_some_and(|held| held.content_id == Some(it.suite_id)));
        Ok((
            suite.ok_or_else(|| InputError::new(&file, "its suite cannot be read"))?.suite,
            suite::domain_of(&path),
        ))
    }

    fn take_in(&mut self, all: &[Found]) -> Result<Imported> {
        let sources: Vec<_> = all.iter().flat_map(|it| &it.sources).collect();
        let asked_for: Vec<_> = all
            .iter()
            .flat_map(|found| {
                found.sources.iter().flat_map(|it| &it.entries).filter(|it| found.is_asked_for(it))
            })
            .collect();
        let copies: Vec<_> = all.iter().filter(|it| it.scratch.is_some()).collect();
        let shown = |problem: InputError| {
            copies.iter().fold(problem, |problem, copy| problem.within(&copy.path))
        };

        let first_new_id = self.store.state()?.next_id;
        let mut problems = self.write(|update| {
            let failed = update.take(&sources)?;
            let is_one_file = asked_for.windows(2).all(|pair| pair[0].location == pair[1].location);
            let num_failed = failed
                .iter()
                .filter(|(entry, _)| {
                    asked_for.first().is_some_and(|it| it.location == entry.location)
                })
                .count();
            let mut problems: Vec<_> =
                failed.into_iter().map(|(_, problem)| shown(problem)).collect();
            // A suite that came along for the sake of one bad file does not stay either.
            if is_one_file && num_failed > 0 && num_failed == asked_for.len() {
                Err(problems.remove(0).into())
            } else {
                Ok(problems)
            }
        })?;
        problems.extend(all.iter().flat_map(|it| &it.problems).cloned().map(shown));

        let added: Option<Imported> = self.store.record(sql!("store/added"), &[&first_new_id])?;
        for source in sources.iter().filter(|it| {
            it.name != self.source && it.entries.iter().any(|it| it.kind == Kind::Suite)
        }) {
            self.store.broken_keys(&source.name)?.into_iter().for_each(|text| self.notice(text));
        }
        for (source, verdicts) in all.iter().flat_map(|it| &it.verdicts) {
            self.tell_of_other_verdicts(source, verdicts)?;
        }
        // The workspace's own results may have been waiting for one of these suites.
        self.refresh()?;
        Ok(Imported { problems, ..added.unwrap_or_default() })
    }

    fn tell_of_other_verdicts(&self, source: &str, stated: &[items::StatedVerdict]) -> Result<()> {
        #[derive(Deserialize)]
        struct Differences {
            num_differing: u64,
            first: String,
        }
        let parameters: [&dyn duckdb::ToSql; 2] = [&source, &serde_json::to_string(stated)?];
        if let Some(Differences { num_differing, first }) =
            self.store.record(sql!("store/workbench/stated_verdicts"), &parameters)?
        {
            self.notice(format!(
                "our verdict under the 2026 rules differs from that of `{source}` in {num_differing} of its {} rows, first in {first}",
                stated.len()
            ));
        }
        Ok(())
    }
}

/// Whether its name says that it is one, in which case it brings nothing that another import could need.
pub fn is_results_file(target: &Path) -> bool {
    results::name_parts(&file_name(target)).is_some()
}

/// Whether importing this can do without the built-in suite.
pub fn is_checkout(target: &Path, registry: &Registry) -> bool {
    target.to_str().is_some_and(git::is_url)
        || archive::is_archive(target)
        || claims_under(target, registry).iter().any(|it| it.kind == Kind::Log)
        || target.join(layout::SANDBOX_FILES[0].1).exists()
}
