//! Reads the first results files on a spare core while a new store is being set up on the other.

use std::collections::HashMap;
use std::sync::Mutex;

use workbench_core::error::InputError;
use workbench_office::files::results::ResultsFile;

use crate::import::scan::Entry;
use crate::import::source_files::Kind;

/// How many files are read together. Twice as many are held in memory.
pub const FILES_AT_ONCE: usize = 64;

/// A results file with its hash.
pub type Read = Result<(String, ResultsFile), InputError>;

#[derive(Default)]
pub struct ReadAhead(Mutex<HashMap<String, Read>>);

impl ReadAhead {
    pub fn fill(&self, entries: &[Entry]) {
        if let Ok(mut ready) = self.0.lock() {
            let first =
                entries.iter().filter(|entry| entry.kind == Kind::Results).take(FILES_AT_ONCE);
            ready.extend(first.map(|entry| (entry.path.clone(), read(entry))));
        }
    }

    /// For a file that is already read.
    pub fn put(&self, entry: &Entry, file: ResultsFile) {
        if let Ok(mut ready) = self.0.lock() {
            ready.insert(entry.path.clone(), Ok((file.hash(), file)));
        }
    }

    /// Reads the file now, unless that has been done.
    pub fn take(&self, entry: &Entry) -> Read {
        let ready = self.0.lock().ok().and_then(|mut ready| ready.remove(&entry.path));
        ready.unwrap_or_else(|| read(entry))
    }
}

fn read(entry: &Entry) -> Read {
    ResultsFile::read(&entry.location).map(|file| (file.hash(), file))
}
