//! The library's front door. It only hands each job to the folder that does it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use workbench_agent::{Agent, ModelAgent, ModelOptions};
use workbench_core::database::Rows;
use workbench_core::episode::{Benchmark, Registry, ToolSelection};
use workbench_core::error::{InputError, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::import::Reader;

use crate::import::{Imported, Importer};
use crate::report::{Export, FigureStyle, Figures, Reports, Run, Selection};
use crate::run::verify::{self, Verification};
use crate::run::{self, RunOptions, RunOutcome};
use crate::serve::{self, Transport};
use crate::store::Store;

/// A folder in upstream's layout, and its store.
///
/// It answers from the files as they were when it was opened or last refreshed, whatever other processes do meanwhile.
pub struct Workspace {
    pub(crate) importer: Importer,
}

/// How to open a workspace.
#[derive(Clone, Default)]
pub struct Options {
    store: Option<PathBuf>,
    observer: Option<SharedObserver>,
    benchmarks: Registry,
    is_without_built_in: bool,
}

impl Options {
    /// Uses this file in place of the workspace's `workbench.duckdb`.
    pub fn store(self, path: impl Into<PathBuf>) -> Self {
        Options { store: Some(path.into()), ..self }
    }

    /// Does not generate the built-in suite for a store that has no other.
    pub fn without_built_in(self) -> Self {
        Options { is_without_built_in: true, ..self }
    }

    /// Sets the function that is told of notices and progress.
    pub fn observer(self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Options { observer: Some(Arc::new(observer)), ..self }
    }

    /// Adds a benchmark of your own to those that can be run.
    pub fn benchmark(self, benchmark: impl Benchmark) -> Self {
        Options { benchmarks: self.benchmarks.with(benchmark), ..self }
    }

    /// Adds a format of results to those that can be imported.
    pub fn reader(self, reader: impl Reader) -> Self {
        Options { benchmarks: self.benchmarks.with_reader(reader), ..self }
    }

    /// The built-in benchmarks and readers, and then these.
    pub(crate) fn registry(&self) -> Registry {
        crate::benchmarks::built_in().and(self.benchmarks.clone())
    }
}

impl Workspace {
    /// Opens the workspace at `root`, and reads whatever is new or changed there.
    ///
    /// A file that cannot be used is left out, and [`Workspace::problems`] names it. But if it is part of a suite that the
    /// store already has, this fails, since that suite is out of date.
    pub fn open(root: impl AsRef<Path>, options: Options) -> Result<Workspace> {
        let root = root.as_ref();
        if !root.is_dir() {
            return Err(InputError::new(root, "there is no such folder").into());
        }
        let benchmarks = options.registry();
        let store = Store::new(&options.store.unwrap_or_else(|| root.join("workbench.duckdb")))?;
        let observer = options.observer.unwrap_or_else(|| Arc::new(drop));
        let mut importer =
            Importer::new(root, store, benchmarks, observer, !options.is_without_built_in)?;
        importer.refresh()?;
        Ok(Workspace { importer })
    }

    /// The folder, as it was given.
    pub fn root(&self) -> &Path {
        &self.importer.root
    }

    /// Reads what is new or changed in the workspace, and forgets what was deleted from it.
    pub fn refresh(&mut self) -> Result<()> {
        self.importer.refresh()
    }

    /// Imports a checkout or a part of one, task files, results files, an archive, or a git repository's URL.
    ///
    /// `suite` names the suite that results are scored against, whatever their sidecars say, and
    /// the one whose sandbox is used by task files that come without one.
    pub fn import(&mut self, target: impl AsRef<Path>, suite: Option<&str>) -> Result<Imported> {
        self.importer.import_all(&[target.as_ref().to_owned()], None, suite)
    }

    /// Imports one file of any name as a run of `model` on the named suite, or on the current one. It may hold several
    /// domains. The run's time is when the file was last changed, in UTC.
    pub fn import_as(
        &mut self,
        file: impl AsRef<Path>,
        model: &str,
        tool_selection: ToolSelection,
        suite: Option<&str>,
    ) -> Result<Imported> {
        self.importer.import_all(&[file.as_ref().to_owned()], Some((model, tool_selection)), suite)
    }

    /// Forgets a run, a suite with its runs, or whatever came from a URL or from under a path.
    /// Returns how many files and suites that was.
    pub fn remove(&mut self, name: &str) -> Result<usize> {
        self.importer.remove(name)
    }

    /// Runs any SQL with the store read-only, and streams the result of the last statement.
    pub fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        self.importer.store.stream(sql)
    }

    /// Like [`Workspace::query`], for one statement in which `$name` stands for a value. The first `?` is named `1`.
    pub fn query_with(
        &mut self,
        sql: &str,
        values: &serde_json::Map<String, serde_json::Value>,
    ) -> Result<Rows<'_>> {
        self.importer.store.stream_with(sql, values)
    }

    /// Leaderboards and exports.
    pub fn reports(&self) -> Reports<'_> {
        Reports::new(&self.importer.store)
    }

    /// Draws the figures. The six of 2026 are always of upstream's `v2` under the 2026 rules, and the selection's
    /// rule set and suite are for the others.
    pub fn figures(&self, selection: &Selection) -> Result<Figures> {
        self.styled_figures(selection, &FigureStyle::default())
    }

    /// As [`Workspace::figures`], at another width, without titles, or with more models highlighted.
    pub fn styled_figures(&self, selection: &Selection, style: &FigureStyle) -> Result<Figures> {
        self.reports().figures(selection, self.current_suite()?.as_deref(), style)
    }

    /// Writes the HTML report, and returns how many episodes it explains.
    pub fn export_report(&self, export: &Export) -> Result<u64> {
        self.reports().export_report(export, &*self.importer.observer)
    }

    /// Packs the files of these runs, with their suite, the workspace's rule sets, the prices and checksums.
    pub fn export_bundle(&self, runs: &[Run], export: &Export) -> Result<()> {
        self.importer.write_bundle(runs, export)
    }

    /// What is wrong with the workspace's files, each naming the file, the place and the cause.
    pub fn problems(&self) -> Result<Vec<String>> {
        self.importer.problems()
    }

    /// The suite at the top of the workspace's task folder, or else its only one, if it has any.
    pub fn current_suite(&self) -> Result<Option<String>> {
        self.importer.current_suite()
    }

    /// Chooses the model's route from the registry and the keys that are set. Nothing is sent yet.
    pub fn model_agent(&self, options: ModelOptions) -> Result<ModelAgent> {
        run::model_agent(&self.importer, options)
    }

    /// Runs the agent, journals each episode as it ends, and scores the run. It blocks until then.
    pub fn run<A: Agent>(&mut self, agent: A, options: &RunOptions) -> Result<RunOutcome> {
        let mut outcomes = self.run_side_by_side(vec![(agent, options)])?;
        Ok(outcomes.swap_remove(0))
    }

    /// Like [`Workspace::run`], for several runs that advance together, task by task. They share the first one's
    /// workers and budget.
    pub fn run_side_by_side<A: Agent>(
        &mut self,
        runs: Vec<(A, &RunOptions)>,
    ) -> Result<Vec<RunOutcome>> {
        run::side_by_side(&mut self.importer, runs)
    }

    /// What [`Workspace::run`] would begin by saying. Nothing is sent or written.
    pub fn describe_run(&mut self, agent: &impl Agent, options: &RunOptions) -> Result<String> {
        run::describe(&mut self.importer, agent, options).map(|it| it.announcement)
    }

    /// Plays a run's recorded replies again, and checks that they lead to what it recorded. Nothing is sent or written.
    pub fn verify(&mut self, run: &Run) -> Result<Verification> {
        verify::verify(&self.importer, run)
    }

    /// Serves the first task that the options choose, and blocks until the client leaves. `announce` is
    /// told an HTTP server's URL. Returns the id of the run that the episode joined, if a client came.
    ///
    /// That is the latest served run of the same name and settings, unless it has the task already.
    pub fn serve(
        &mut self,
        options: &RunOptions,
        transport: Transport,
        announce: impl FnOnce(&str) + Send,
    ) -> Result<Option<String>> {
        serve::one_task(&mut self.importer, options, transport, announce)
    }
}
