//! Reads files into the store: a workspace's own as they change, and whatever the user imports.
//!
//! It drives the readers and knows no format itself. It runs no agent and prints nothing.

mod archive;
mod built_in;
mod bundle;
mod datasets;
mod find;
mod git;
mod labels;
mod paths;
mod refresh;
mod remove;
mod run_files;
mod scan;
mod source_files;
mod tables;
mod update;
mod upgrade;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use paths::{Imported, is_self_contained};
use workbench_core::episode::Registry;
use workbench_core::error::Result;
use workbench_core::event::{Event, Observer, SharedObserver};
use workbench_core::import::Intake;
pub use workbench_core::import::Kind;

use crate::benchmarks::SUITE_READER;
use crate::store::{Store, engine_hash};

/// A workspace's folder, and the store that is kept up to date with it.
pub struct Importer {
    pub root: PathBuf,
    /// The name under which the store knows this workspace.
    source: String,
    pub store: Store,
    pub benchmarks: Registry,
    pub observer: SharedObserver,
    /// Whether an import names each file that it passes over, in place of counting them.
    pub lists_left_out: bool,
    /// What a store records once it has this program's views and scorers.
    engine_hash: String,
    may_add_built_in: bool,
    /// What [`Importer::notice_once`] has said.
    said_once: Mutex<HashSet<String>>,
}

impl Importer {
    /// Makes an importer. Nothing is read until [`Importer::refresh`].
    pub fn new(
        root: &Path,
        store: Store,
        benchmarks: Registry,
        observer: SharedObserver,
        may_add_built_in: bool,
    ) -> Result<Self> {
        let source = intake_of(&store, &*observer, "").source_name(root)?;
        let engine_hash = engine_hash(&benchmarks.scorers());
        Ok(Importer {
            root: root.to_owned(),
            source,
            store,
            benchmarks,
            observer,
            lists_left_out: false,
            engine_hash,
            may_add_built_in,
            said_once: Mutex::default(),
        })
    }

    pub fn intake(&self) -> Intake<'_> {
        intake_of(&self.store, &*self.observer, &self.source)
    }

    /// What is wrong with the workspace's files.
    pub fn problems(&self) -> Result<Vec<String>> {
        let mut problems = SUITE_READER.flaws_of_suites(&self.store, &self.source)?;
        problems.extend(self.intake().unreadable_files(&Kind::ALL)?);
        problems.extend(labels::problems(&self.store, &self.source)?);
        Ok(problems)
    }

    /// Fails if the workspace has a file of one of these kinds that cannot be used. It is for jobs whose answer would be
    /// wrong without that file.
    pub fn require_readable(&self, kinds: &[Kind]) -> Result<()> {
        self.intake().require_readable(kinds)
    }

    pub fn notice(&self, text: String) {
        (self.observer)(Event::Notice(text));
    }

    /// Gives a notice unless it has been given before, since one command can come upon it several times.
    pub fn notice_once(&self, text: String) {
        let is_new =
            self.said_once.lock().unwrap_or_else(PoisonError::into_inner).insert(text.clone());
        if is_new {
            self.notice(text);
        }
    }
}

fn intake_of<'a>(store: &'a Store, observer: &'a Observer, workspace: &'a str) -> Intake<'a> {
    Intake { store, observer, workspace, home: store.home() }
}
