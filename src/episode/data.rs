//! A benchmark's data on its way into the store, and back out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::event::{Event, Observer};

/// What a benchmark reads from one of the user's files or folders.
#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct Data {
    pub tasks: Vec<StoredTask>,
    /// Anything else that its tasks need, by name.
    pub assets: Vec<(String, String)>,
    /// The indices of standard tasks whose label is wrong.
    pub flagged: Vec<String>,
    /// What `import` says it took besides tasks, such as `125 household games`.
    pub summary: Option<String>,
}

/// A task as the store keeps it.
#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct StoredTask {
    pub release: &'static str,
    pub split: &'static str,
    pub sample_index: String,
    pub question: String,
    pub kind: Option<String>,
    /// The right answer, where other people's runs are graded by it.
    pub labels: Vec<String>,
    /// What [`Setup::stored_tasks`](super::Setup::stored_tasks) gives back.
    pub definition: String,
}

/// A stored task's index and definition.
#[derive(Clone, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Definition {
    pub sample_index: String,
    pub definition: String,
}

/// What a benchmark may use while it reads its data.
pub struct Importing<'a> {
    pub(crate) observer: &'a Observer,
    pub(crate) folder: &'a Path,
}

/// The store, as far as benchmarks see it.
pub trait StoredData {
    fn tasks(&self, benchmark: &str, release: &str, split: &str) -> Result<Vec<Definition>>;

    fn assets(&self, benchmark: &str, prefix: &str) -> Result<BTreeMap<String, String>>;

    fn folder(&self) -> PathBuf;
}

impl Importing<'_> {
    /// Shows how far long work has come.
    pub fn progress(&self, stage: &'static str, done: u64, total: u64) {
        (self.observer)(Event::Progress { stage, done, total });
    }

    /// A place beside the store for data that is too large for it. A run can read there without holding the store.
    /// The file is deleted once no asset has its name as content.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}
