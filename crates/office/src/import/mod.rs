//! WorkBench's part in an import: finding its files, pairing episodes with tasks, and settling which files form a run.

mod bundle;
mod episode_rows;
mod find;
mod matching;
mod mixed_files;
mod own_runs;
mod results;
mod rules;
mod scan;
mod suites;
mod training_runs;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use scan::misnamed_results;
use serde_json::Value;
pub use suites::{choose_suite, current_suite};
use workbench_core::database::Database;
use workbench_core::episode::ToolSelection;
use workbench_core::error::{InputError, Result};
use workbench_core::file_name;
use workbench_core::import::{
    BundleFiles, Content, Found, Input, Intake, Kind, Reading, RunFile, Source, SourceFile,
    Sourced, Stale, SuiteEdit, SuiteReader,
};

use crate::files::{self, gym, items, layout, suite, summary, traces};
use crate::generate::{DEFAULT_SEED, Generated};

/// The reader of upstream's layout, and of the files that can stand in for parts of it.
pub struct WorkBenchReader;

impl SuiteReader for WorkBenchReader {
    fn is_results_file(&self, path: &Path) -> bool {
        files::results::name_parts(&file_name(path)).is_some()
    }

    fn is_checkout(&self, folder: &Path) -> bool {
        find::is_checkout_root(folder)
    }

    fn has_sandbox(&self, folder: &Path) -> bool {
        folder.join(layout::SANDBOX_FILES[0].1).exists()
            || !files::own::tool_files(folder).is_empty()
    }

    fn list_workspace(&self, root: &Path) -> Result<Vec<Input>, InputError> {
        Ok(scan::scan(root)?.into_workspace_inputs(root))
    }

    fn write_built_in(&self, root: &Path) -> Result<()> {
        Generated::new(DEFAULT_SEED).write(root, false)
    }

    fn suite_id(&self, intake: &Intake<'_>, name: &str) -> Result<i64> {
        Ok(choose_suite(intake, Some(name))?.suite_id)
    }

    fn may_replay(&self, file: &Path) -> bool {
        gym::model_of_rollouts(file).is_some()
    }

    fn can_replay(&self, intake: &Intake<'_>, file: &Path) -> Result<bool> {
        Ok(self.may_replay(file) && !mixed_files::keeps_its_rewards(intake, file)?)
    }

    fn find_single_runs(
        &self,
        intake: &Intake<'_>,
        targets: &[PathBuf],
        agent: Option<(&str, ToolSelection)>,
        suite_id: Option<i64>,
    ) -> Result<Vec<Option<Result<Found>>>> {
        mixed_files::find_single_runs(intake, targets, agent, suite_id)
    }

    fn find(
        &self,
        intake: &Intake<'_>,
        found: &mut Found,
        claimed: HashSet<PathBuf>,
        suite_id: Option<i64>,
    ) -> Result<()> {
        find::find(intake, found, claimed, suite_id)
    }

    fn advice_on(&self, file: &Path) -> Option<&'static str> {
        if files::results::has_results_header(file) {
            return Some("`workbench import FILE --model NAME` takes any name");
        }
        let stands_alone = items::is_item_level_file(file)
            || suite::is_task_file(file)
            || gym::model_of_rollouts(file).is_some();
        stands_alone.then_some("it can be imported by itself")
    }

    fn read_ahead(&self, source: &Source) {
        results::read_ahead(source);
    }

    fn take(&self, intake: &Intake<'_>, source: &Source, input: &Input) -> Result<Reading> {
        match input.kind {
            Kind::Suite => suites::take_suite(intake, source, input),
            Kind::Traces => take_traces(intake.store, source, input),
            Kind::Rules => rules::take_rules(intake.store, source, input),
            Kind::Summary => Ok(summary::read_sources(&input.location)
                .map(|names| Content { names, ..Content::default() })),
            Kind::Results | Kind::Models | Kind::ScoredRuns | Kind::Dataset | Kind::Labels => {
                Ok(Err(InputError::new(&input.location, "it is no part of a suite")))
            }
        }
    }

    fn name_suites(
        &self,
        intake: &Intake<'_>,
        recorded: &[SourceFile],
        before: &[SourceFile],
    ) -> Result<Vec<SuiteEdit>> {
        suites::name_suites(intake, recorded, before)
    }

    fn take_results(&self, intake: &Intake<'_>, stale: &[Stale<'_>]) -> Result<Vec<Reading>> {
        results::take_results(intake, stale)
    }

    fn follow_edit(&self, intake: &Intake<'_>, edit: &SuiteEdit) -> Result<()> {
        results::follow_edit(intake, edit)
    }

    fn merge_copies(&self, store: &Database) -> Result<bool> {
        let mut has_merged = false;
        for merge in [sql!("import/prefer_fullest_copy"), sql!("import/merge_copies")] {
            has_merged |= !store.values::<String>(merge, &[])?.is_empty();
        }
        store.run_script(sql!("import/form_batches"))?;
        Ok(has_merged)
    }

    fn before_sweep(&self, store: &Database) -> Result<()> {
        store.run_script(sql!("import/keep_runs_whole"))
    }

    fn sweep(&self, store: &Database) -> Result<()> {
        store.run_script(sql!("import/sweep"))
    }

    fn before_forming_runs(&self, store: &Database) -> Result<()> {
        store.run_script(sql!("import/form_runs"))
    }

    fn flaws_of_suites(&self, store: &Database, source: &str) -> Result<Vec<String>> {
        suites::broken_keys(store, source)
    }

    fn compare_verdicts(&self, intake: &Intake<'_>, source: &str, stated: &[Value]) -> Result<()> {
        mixed_files::compare_verdicts(intake, source, stated)
    }

    fn journal_of(&self, results_file: &Path) -> PathBuf {
        files::results::journal_of(results_file)
    }

    fn pack_suite(
        &self,
        intake: &Intake<'_>,
        suite: Option<&str>,
        files: &mut BundleFiles,
    ) -> Result<String> {
        bundle::pack_suite(intake, suite, files)
    }

    fn pack_results(
        &self,
        store: &Database,
        file: &RunFile,
        suite_name: &str,
        files: &mut BundleFiles,
    ) -> Result<()> {
        bundle::pack_results(store, file, suite_name, files)
    }
}

fn take_traces(store: &Database, source: &Source, input: &Input) -> Result<Reading> {
    let row = match traces::measure(&input.location) {
        Ok(sizes) => sizes,
        Err(problem) => return Ok(Err(problem)),
    };
    store.execute(sql!("import/results_files", "drop_traces"), &[&source.name, &input.path])?;
    store.append("traces", &[Sourced { source: &source.name, path: &input.path, row }])?;
    Ok(Ok(Content::default()))
}
