//! Reads files into the store: a workspace's own as they change, and whatever the user imports.
//!
//! It runs no agent and prints nothing.

mod archive;
mod benchmark_files;
mod built_in;
mod bundle;
mod find;
mod git;
mod matching;
mod mixed_files;
mod paths;
mod refresh;
mod remove;
mod run_files;
pub mod scan;
mod source_files;
mod update;
mod upgrade;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use paths::{Imported, is_checkout, is_results_file};
pub use source_files::Kind;
use workbench_core::episode::Registry;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::folders;
use workbench_office::files::{layout, results};
use workbench_office::sandbox::Sandbox;
use workbench_office::stored::{self, StoredSuite};

use crate::store::Store;

/// A workspace's folder, and the store that is kept up to date with it.
pub struct Importer {
    pub root: PathBuf,
    /// The name under which the store knows this workspace.
    source: String,
    pub store: Store,
    pub benchmarks: Registry,
    pub observer: SharedObserver,
    may_add_built_in: bool,
    /// What [`Importer::notice_once`] has said.
    said_once: Mutex<HashSet<String>>,
}

impl Importer {
    /// Nothing is read until [`Importer::refresh`].
    pub fn new(
        root: &Path,
        store: Store,
        benchmarks: Registry,
        observer: SharedObserver,
        may_add_built_in: bool,
    ) -> Result<Self> {
        let (root, source) = (root.to_owned(), String::new());
        let said_once = Mutex::default();
        let importer =
            Importer { root, source, store, benchmarks, observer, may_add_built_in, said_once };
        Ok(Importer { source: importer.source_name(&importer.root)?, ..importer })
    }

    pub fn problems(&self) -> Result<Vec<String>> {
        let mut problems = self.store.broken_keys(&self.source)?;
        problems.extend(self.unreadable_files(&Kind::ALL)?);
        Ok(problems)
    }

    /// Fails if the workspace has a file of one of these kinds that cannot be used. It is for jobs whose answer would be
    /// wrong without that file.
    pub fn require_readable(&self, kinds: &[Kind]) -> Result<()> {
        match self.unreadable_files(kinds)?.into_iter().next() {
            Some(problem) => Err(Error::Unreadable(problem)),
            None => Ok(()),
        }
    }

    fn unreadable_files(&self, kinds: &[Kind]) -> Result<Vec<String>> {
        let mut files = self.store.files_of(&self.source)?;
        files.retain(|file| kinds.contains(&file.kind));
        // A suite comes first, because its problem is often the cause of the others.
        files.sort_by_key(|file| file.kind);
        Ok(files.into_iter().filter_map(|file| file.problem).collect())
    }

    /// The files in `data/results` itself that hold results, but whose names do not say whose.
    pub fn misnamed_results(&self) -> Result<Vec<PathBuf>> {
        let (_, mut others) = scan::results_files(&self.root.join(folders::RESULTS))?;
        others.retain(|file| results::has_results_header(file));
        Ok(others)
    }

    pub fn sandbox(&self, suite: Option<&str>) -> Result<Sandbox> {
        stored::sandbox(&self.store, &self.choose_suite(suite)?)
    }

    pub fn current_suite(&self) -> Result<Option<String>> {
        let mut held = self.store.files_of(&self.source)?;
        held.retain(|file| file.kind == Kind::Suite);
        let only = if held.len() == 1 { held.first() } else { None };
        let id =
            held.iter().find(|it| it.path == layout::TASKS).or(only).and_then(|it| it.content_id);
        Ok(stored::suites(&self.store)?
            .into_iter()
            .find(|it| Some(it.suite_id) == id)
            .map(|it| it.suite))
    }

    /// The named WorkBench suite, or the current one, or the only one.
    pub fn choose_suite(&self, name: Option<&str>) -> Result<StoredSuite> {
        let suites = stored::suites(&self.store)?;
        let known = suites.iter().map(|it| it.suite.clone()).collect();
        let name = name.map(str::to_owned).or(self.current_suite()?);
        // The suite that was meant may be one that cannot be read, and no other may stand in for it.
        if !suites.iter().any(|it| Some(&it.suite) == name.as_ref() && it.has_source) {
            self.require_readable(&[Kind::Suite])?;
        }
        match (name, suites.as_slice()) {
            (Some(name), _) => suites
                .iter()
                .find(|it| it.suite == name)
                .cloned()
                .ok_or(Error::Unknown { kind: "suite", name, known }),
            (None, []) => Err(Error::Nothing("suite".to_owned())),
            (None, [only]) => Ok(only.clone()),
            (None, _) => Err(Error::SuiteNeeded { known }),
        }
    }

    pub fn notice(&self, text: String) {
        (self.observer)(Event::Notice(text));
    }

    /// For a notice that one command can come upon several times.
    pub fn notice_once(&self, text: String) {
        let is_new =
            self.said_once.lock().unwrap_or_else(PoisonError::into_inner).insert(text.clone());
        if is_new {
            self.notice(text);
        }
    }

    /// A source is known by its full path. The folder that holds the store is `.`, so that the two can be moved together.
    fn source_name(&self, path: &Path) -> Result<String> {
        let path = path.canonicalize().map_err(|cause| InputError::new(path, cause))?;
        let is_home = self.store_folder().is_some_and(|folder| folder == path);
        Ok(if is_home { ".".to_owned() } else { path.to_string_lossy().into_owned() })
    }

    fn store_folder(&self) -> Option<PathBuf> {
        std::path::absolute(self.store.path()).ok()?.parent()?.canonicalize().ok()
    }
}
