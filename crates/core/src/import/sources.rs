//! What there is to import, and the store's record of what was imported.

use std::any::Any;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;

use super::{Reader, RunNames};
use crate::error::InputError;
use crate::{content_hash, file_name};

/// All that can be imported from one path or URL.
#[derive(Default)]
pub struct Found {
    /// What was asked for, once it is on this machine.
    pub path: PathBuf,
    pub sources: Vec<Source>,
    /// Tables and archives that are in no known format, or not named like results files.
    pub passed_over: Vec<PathBuf>,
    /// Files that had to be read to be listed, and could not be.
    pub problems: Vec<InputError>,
    /// Each source's name with the verdicts that it states, which are to be compared with ours.
    pub stated_verdicts: Vec<(String, Vec<Value>)>,
    /// Holds a clone or an unpacked archive, whose path means nothing to the user.
    pub scratch: Option<TempDir>,
}

/// A workspace, or something to import.
#[derive(Default)]
pub struct Source {
    pub name: String,
    pub root: PathBuf,
    pub inputs: Vec<Input>,
    /// A file that is no longer in the source is removed from the store.
    pub prunes_deleted_files: bool,
    /// Unreadable files are recorded, so that every command warns of them.
    pub is_workspace: bool,
    /// It is read only because its reader has changed, and so its results keep their suites.
    pub is_read_again: bool,
    /// Its inputs were split out of a file whose name does not say which run it holds.
    pub is_split: bool,
    /// The suite for all its results, whatever they say themselves.
    pub suite_id: Option<i64>,
    /// The stored suite that lends its sandbox to task files that come without one.
    pub sandbox_suite_id: Option<i64>,
    /// What the user calls its runs, if it is a log or a table.
    pub names: RunNames,
    pub read_ahead: ReadAhead,
}

/// A suite, a file or a folder that is read as one thing.
#[derive(Clone)]
pub struct Input {
    pub kind: Kind,
    /// The file or the folder.
    pub location: PathBuf,
    /// The same from the source's root, with `/`.
    pub path: String,
    /// Changes whenever a file that it is read from does.
    pub fingerprint: String,
    /// The reader that claimed it, if it is [`Kind::ScoredRuns`].
    pub reader: Option<Arc<dyn Reader>>,
    /// A suite's task files.
    pub task_files: Vec<PathBuf>,
    /// What a suite is called by where it lies, which is known even if it cannot be read.
    pub suite_name: String,
    /// The domain of a task file that is a suite by itself, and no part of the one beside it. `path` then names the file.
    pub extra_domain: Option<String>,
}

/// What an input holds. The kinds are read in this order, and the store has their serialised names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Suite,
    /// Episodes on a stored suite, which rule sets score.
    Results,
    Traces,
    Rules,
    Models,
    Summary,
    /// What a [`Reader`] reads.
    #[serde(rename = "samples")]
    ScoredRuns,
    /// A benchmark's own data, such as its tasks.
    #[serde(rename = "labels")]
    Dataset,
    /// The user's labels on episodes.
    #[serde(rename = "episode_labels")]
    Labels,
}

/// The store's record of an input, as it was when it was last read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SourceFile {
    pub source: String,
    pub path: String,
    pub kind: Kind,
    pub fingerprint: String,
    pub reader_version: u32,
    /// The id of what was stored of it. A file with a problem has one in two cases: a suite keeps its last readable
    /// version, and results that have not changed stay although they no longer fit their suite.
    pub content_id: Option<i64>,
    /// The names that a sidecar may use for a suite, the files that a summary lists, or a log's [`RunNames`].
    pub names: Vec<String>,
    pub problem: Option<String>,
}

/// An input that is new or has changed, and the record of what was at its path.
pub struct Stale<'a> {
    pub source: &'a Source,
    pub input: &'a Input,
    pub old: Option<&'a SourceFile>,
}

/// What an input turned out to hold, as in a [`SourceFile`].
#[derive(Default)]
pub struct Content {
    pub id: Option<i64>,
    pub names: Vec<String>,
    /// Why a results file, which has not changed, stays with its suite as that was before an edit.
    pub misfit: Option<InputError>,
}

/// The outcome of reading one input, which can fail without stopping the others.
pub type Reading = Result<Content, InputError>;

/// What has been read of a source's inputs before their turn, by their paths and in their reader's own type.
#[derive(Default)]
pub struct ReadAhead {
    contents: Mutex<HashMap<String, Box<dyn Any + Send>>>,
    is_wanted: AtomicBool,
}

impl Found {
    /// Whether the input was asked for, or only comes along.
    pub fn is_asked_for(&self, input: &Input) -> bool {
        match input.kind {
            Kind::ScoredRuns | Kind::Dataset => true,
            Kind::Suite | Kind::Results => input.is_within(&self.path),
            Kind::Traces | Kind::Rules | Kind::Models | Kind::Summary | Kind::Labels => false,
        }
    }

    pub fn asked_for(&self) -> impl Iterator<Item = &Input> {
        self.sources.iter().flat_map(|it| &it.inputs).filter(|it| self.is_asked_for(it))
    }
}

impl Source {
    pub fn new(name: &str, root: &Path, inputs: Vec<Input>) -> Self {
        Source { name: name.to_owned(), root: root.to_owned(), inputs, ..Source::default() }
    }

    pub fn has_suite(&self) -> bool {
        self.inputs.iter().any(|it| it.kind == Kind::Suite)
    }
}

impl Input {
    /// The input at `location`. Its fingerprint covers `files`, which it is read from, and any `context` that it is read against.
    pub fn new(
        kind: Kind,
        root: &Path,
        location: &Path,
        files: impl IntoIterator<Item = PathBuf>,
        context: &str,
    ) -> Input {
        let names = location.strip_prefix(root).unwrap_or(location).iter();
        let stamps: Vec<_> = files
            .into_iter()
            .map(|file| (file_name(&file), fs::metadata(&file).ok().map(|it| stamp(&it))))
            .collect();
        Input {
            kind,
            location: location.to_owned(),
            path: names.map(|it| it.to_string_lossy()).collect::<Vec<_>>().join("/"),
            fingerprint: content_hash(&(stamps, context)),
            reader: None,
            task_files: Vec::new(),
            suite_name: String::new(),
            extra_domain: None,
        }
    }

    /// A file that is read by itself, if it is there.
    pub fn single(kind: Kind, root: &Path, file: &Path) -> Option<Input> {
        file.exists().then(|| Input::new(kind, root, file, [file.to_owned()], ""))
    }

    /// Whether importing this path asks for it. One task file stands for its whole suite.
    pub fn is_within(&self, path: &Path) -> bool {
        self.location.starts_with(path) || self.task_files.iter().any(|file| file == path)
    }
}

impl Kind {
    pub const ALL: [Kind; 9] = [
        Kind::Suite,
        Kind::Results,
        Kind::Traces,
        Kind::Rules,
        Kind::Models,
        Kind::Summary,
        Kind::ScoredRuns,
        Kind::Dataset,
        Kind::Labels,
    ];

    /// The version of the code that reads this kind. Raise it with any change to what that code makes of a file that it
    /// took before, so that stores read those files again.
    pub fn reader_version(self) -> u32 {
        match self {
            Kind::Traces | Kind::Rules | Kind::Summary | Kind::Labels => 1,
            Kind::Dataset => 2,
            Kind::Suite | Kind::Models | Kind::ScoredRuns => 3,
            Kind::Results => 4,
        }
    }

    pub fn has_episodes(self) -> bool {
        matches!(self, Kind::Results | Kind::ScoredRuns)
    }
}

impl SourceFile {
    /// Its source and its path.
    pub fn key(&self) -> (&str, &str) {
        (&self.source, &self.path)
    }

    /// Whether reading the input again would give the same.
    pub fn is_current_for(&self, input: &Input) -> bool {
        self.fingerprint == input.fingerprint && self.reader_version == self.kind.reader_version()
    }
}

impl ReadAhead {
    /// Keeps each content under its path, until [`ReadAhead::take`] is first called: from then on all cores read. That
    /// call waits for the content in hand, so that no file is read twice.
    pub fn fill<T: Any + Send>(&self, contents: impl IntoIterator<Item = (String, T)>) {
        let Ok(mut ready) = self.contents.lock() else { return };
        for (path, content) in contents {
            ready.insert(path, Box::new(content));
            if self.is_wanted.load(Ordering::Relaxed) {
                break;
            }
        }
    }

    pub fn take<T: Any>(&self, path: &str) -> Option<T> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let content = self.contents.lock().ok()?.remove(path)?;
        content.downcast::<T>().ok().map(|it| *it)
    }
}

/// A text that changes whenever the file does.
fn stamp(metadata: &Metadata) -> String {
    // Copying can keep a file's size and modification time, but not its change time.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = ();
    format!("{} {:?} {changed:?}", metadata.len(), metadata.modified().ok())
}
