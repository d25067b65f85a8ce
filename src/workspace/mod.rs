//! The library's front door: finds files and keeps the store up to date with them.

mod archive;
mod built_in;
mod git;
mod holdings;
mod import;
mod intake;
mod matching;
mod mixed_files;
mod remove;
mod run;
mod scan;
mod sources;
mod update;
mod upgrade;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use import::{Imported, is_checkout, is_results_file};
pub use run::{Resume, RunOptions, RunOutcome, Shard, ToolSelection};

use crate::error::{Error, InputError, Result};
use crate::event::{Event, SharedObserver};
use crate::formats::{layout, results};
use crate::report::{Export, Figures, Reports, Selection};
use crate::sandbox::Sandbox;
use crate::store::suites::StoredSuite;
use crate::store::{Rows, Store};
use holdings::Kind;

/// A folder in upstream's layout, and its store.
///
/// The store is held for reading until this is dropped. Other processes can read it meanwhile,
/// but none can update it.
pub struct Workspace {
    root: PathBuf,
    /// How the store knows this workspace.
    source: String,
    store: Store,
    observer: SharedObserver,
    may_add_built_in: bool,
    /// The store is held elsewhere, and lacks the workspace's latest changes.
    is_stale: bool,
    /// Holds a store that stands in for one that is held. It goes after the store does.
    scratch: Option<tempfile::TempDir>,
}

/// How to open a workspace.
#[derive(Default)]
pub struct Options {
    store: Option<PathBuf>,
    observer: Option<SharedObserver>,
    is_without_built_in: bool,
    is_even_if_held: bool,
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

    /// If another program holds the store for writing, makes do with a temporary one.
    pub fn even_if_held(self) -> Self {
        Options { is_even_if_held: true, ..self }
    }

    /// Is told of notices and progress.
    pub fn observer(self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Options { observer: Some(Arc::new(observer)), ..self }
    }
}

impl Workspace {
    /// Opens the workspace at `root`, and reads whatever is new or changed there.
    ///
    /// A file that cannot be used does not make this fail: see [`Workspace::problems`].
    pub fn open(root: impl AsRef<Path>, options: Options) -> Result<Workspace> {
        let root = root.as_ref().to_owned();
        if !root.is_dir() {
            return Err(InputError::new(&root, "there is no such folder").into());
        }
        let store = Store::new(&options.store.unwrap_or_else(|| root.join("workbench.duckdb")))?;
        let observer = options.observer.unwrap_or_else(|| Arc::new(drop));
        let may_add_built_in = !options.is_without_built_in;
        let mut workspace = Workspace {
            root,
            source: String::new(),
            store,
            observer,
            may_add_built_in,
            is_stale: false,
            scratch: None,
        };
        workspace.source = workspace.source_name(&workspace.root)?;
        match workspace.refresh() {
            Err(Error::StoreHeld { .. }) if options.is_even_if_held => {
                workspace.use_scratch_store()?
            }
            other => other?,
        }
        Ok(workspace)
    }

    /// The folder, as it was given.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Runs any SQL with the store read-only, and streams the result of the last statement.
    pub fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        self.store.stream(sql)
    }

    /// Leaderboards and exports.
    pub fn reports(&self) -> Reports<'_> {
        Reports::new(&self.store)
    }

    /// The six figures of 2026 are always of upstream's `v2` under the 2026 rules. The selection's
    /// rule set and suite are for the others.
    pub fn figures(&self, selection: &Selection) -> Result<Figures> {
        self.reports().figures(selection, self.current_suite()?.as_deref())
    }

    /// Writes the HTML report, and returns how many episodes it explains.
    pub fn export_report(&self, export: &Export) -> Result<u64> {
        let selection = Selection {
            rules: export.rules.clone(),
            suite: export.suite.clone(),
            ..Selection::default()
        };
        self.reports().export_report(export, &self.figures(&selection)?, &*self.observer)
    }

    /// What is wrong with the workspace's files, each naming the file, the place and the cause.
    pub fn problems(&self) -> Result<Vec<String>> {
        let mut holdings = self.store.holdings(&self.source)?;
        // A suite comes first, because its problem is often the cause of the others.
        holdings.sort_by_key(|holding| holding.kind);
        let problems = holdings.into_iter().filter_map(|holding| match holding.content_id {
            Some(_) => {
                Some(format!("{}; the store keeps what it read there before", holding.problem?))
            }
            None => holding.problem,
        });
        Ok(self.store.broken_keys(&self.source)?.into_iter().chain(problems).collect())
    }

    /// The files in `data/results` itself that hold results, but whose names do not say whose.
    pub(crate) fn misnamed_results(&self) -> Result<Vec<PathBuf>> {
        let (_, mut others) = scan::results_files(&self.root.join(layout::RESULTS))?;
        others.retain(|file| results::has_results_header(file));
        Ok(others)
    }

    /// The fresh sandbox of the named suite, or of [`Workspace::current_suite`].
    pub fn sandbox(&self, suite: Option<&str>) -> Result<Sandbox> {
        self.store.sandbox(&self.choose_suite(suite)?)
    }

    /// The suite at the top of the workspace's task folder, or else its only one, if it has any.
    pub fn current_suite(&self) -> Result<Option<String>> {
        let mut held = self.store.holdings(&self.source)?;
        held.retain(|holding| holding.kind == Kind::Suite);
        let only = if held.len() == 1 { held.first() } else { None };
        let id =
            held.iter().find(|it| it.path == layout::TASKS).or(only).and_then(|it| it.content_id);
        Ok(self.store.suites()?.into_iter().find(|it| Some(it.suite_id) == id).map(|it| it.suite))
    }

    fn choose_suite(&self, name: Option<&str>) -> Result<StoredSuite> {
        let suites = self.store.suites()?;
        let known = suites.iter().map(|it| it.suite.clone()).collect();
        match (name.map(str::to_owned).or(self.current_suite()?), suites.as_slice()) {
            (Some(name), _) => {
                let found = suites.iter().find(|it| it.suite == name).cloned();
                found.ok_or(Error::Unknown { kind: "suite", name, known })
            }
            (None, []) => Err(Error::Nothing("suite".to_owned())),
            (None, [only]) => Ok(only.clone()),
            (None, _) => Err(Error::SuiteNeeded { known }),
        }
    }

    /// A source is known by its full path. The folder that holds the store is `.`, so that the two
    /// can be moved together.
    fn source_name(&self, path: &Path) -> Result<String> {
        let path = path.canonicalize().map_err(|cause| InputError::new(path, cause))?;
        let is_home = self.store_folder().is_some_and(|folder| folder == path);
        Ok(if is_home { ".".to_owned() } else { path.to_string_lossy().into_owned() })
    }

    fn store_folder(&self) -> Option<PathBuf> {
        std::path::absolute(self.store.path()).ok()?.parent()?.canonicalize().ok()
    }

    fn notice(&self, text: String) {
        (self.observer)(Event::Notice(text));
    }
}
