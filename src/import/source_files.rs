//! The store's record of what each source held when it was last read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use workbench_core::error::Result;

use super::scan::Entry;
use crate::store::Store;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SourceFile {
    pub source: String,
    pub path: String,
    pub kind: Kind,
    pub fingerprint: String,
    pub reader_version: u32,
    /// The suite or results file. Beside a problem, it is the last suite that could be read, or results that have not
    /// changed but no longer fit their suite.
    pub content_id: Option<i64>,
    /// The names that a sidecar may use for a suite, or the files that a summary lists.
    pub names: Vec<String>,
    pub problem: Option<String>,
}

/// In the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Suite,
    Results,
    Traces,
    Rules,
    Models,
    Summary,
    /// What a reader claims, such as a journal or another harness's output.
    #[serde(rename = "samples")]
    Log,
    /// A benchmark's own data, such as a file of its tasks.
    #[serde(rename = "labels")]
    Dataset,
}

impl Kind {
    pub const ALL: [Kind; 8] = [
        Kind::Suite,
        Kind::Results,
        Kind::Traces,
        Kind::Rules,
        Kind::Models,
        Kind::Summary,
        Kind::Log,
        Kind::Dataset,
    ];

    /// Raise one with any change to what its reader makes of a file that it took before. Stores then read those again.
    pub fn reader_version(self) -> u32 {
        match self {
            Kind::Traces | Kind::Rules | Kind::Summary => 1,
            Kind::Dataset => 2,
            Kind::Suite | Kind::Results | Kind::Models | Kind::Log => 3,
        }
    }
}

impl SourceFile {
    pub fn key(&self) -> (&str, &str) {
        (&self.source, &self.path)
    }

    /// Whether reading the entry again would give the same.
    pub fn stands_for(&self, entry: &Entry) -> bool {
        self.fingerprint == entry.fingerprint && self.reader_version == self.kind.reader_version()
    }
}

impl Store {
    pub(super) fn files_of(&self, source: &str) -> Result<Vec<SourceFile>> {
        self.files_of_sources(&[source])
    }

    pub(super) fn files_of_sources(&self, sources: &[&str]) -> Result<Vec<SourceFile>> {
        self.records(sql!("store/source_files", "of_sources"), &[&serde_json::to_string(sources)?])
    }

    /// What an earlier version of its reader read, outside the named sources.
    pub(super) fn outdated_files(&self, except: [&str; 2]) -> Result<Vec<SourceFile>> {
        let versions: BTreeMap<_, _> = Kind::ALL.map(|kind| (kind, kind.reader_version())).into();
        self.records(
            sql!("store/outdated"),
            &[&serde_json::to_string(&versions)?, &except[0], &except[1]],
        )
    }

    /// Records files, in place of any at the same paths.
    pub(super) fn put_files(&self, files: &[SourceFile]) -> Result<()> {
        self.drop_files(&files.iter().map(SourceFile::key).collect::<Vec<_>>())?;
        self.append("source_files", files)
    }

    /// Each is a source and a path.
    pub(super) fn drop_files(&self, keys: &[(&str, &str)]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        self.execute(sql!("store/source_files", "drop"), &[&serde_json::to_string(keys)?])
    }

    /// A message for each of the source's suites that has a broken answer key.
    pub(super) fn broken_keys(&self, source: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Broken {
            suite: String,
            num_broken_keys: u64,
            first_error: String,
        }
        let describe = |Broken { suite, num_broken_keys, first_error }| match num_broken_keys {
            1 => format!("suite `{suite}` has a broken answer key: {first_error}"),
            count => format!(
                "suite `{suite}` has {count} broken answer keys, the first at {first_error}"
            ),
        };
        Ok(self
            .records(sql!("store/workbench/broken_keys"), &[&source])?
            .into_iter()
            .map(describe)
            .collect())
    }
}
