//! A benchmark's data on its way into the store, and back out.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use serde::{Deserialize, Serialize};

use crate::database::Database;
use crate::error::{InputError, Result};
use crate::event::{Event, Observer};
use crate::text_file::{GZIP_MAGIC, decoded};

/// What a benchmark reads from one of the user's files or folders.
#[derive(Default, Serialize)]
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
pub struct Definition {
    pub sample_index: String,
    pub definition: String,
}

/// What a benchmark may use while it reads its data.
pub struct Importing<'a> {
    pub observer: &'a Observer,
    pub folder: &'a Path,
}

/// The store, as far as benchmarks see it. They read it through the methods of [`Setup`](super::Setup).
pub trait StoredData {
    fn tasks(&self, benchmark: &str, release: &str, split: &str) -> Result<Vec<Definition>>;

    fn assets(&self, benchmark: &str, prefix: &str) -> Result<BTreeMap<String, String>>;

    fn folder(&self) -> PathBuf;

    /// The store's connection, for a benchmark that has tables of its own.
    fn database(&self) -> Option<&Database>;
}

/// Stands for the store where there is none.
pub struct NoData;

impl StoredData for NoData {
    fn tasks(&self, _: &str, _: &str, _: &str) -> Result<Vec<Definition>> {
        Ok(Vec::new())
    }

    fn assets(&self, _: &str, _: &str) -> Result<BTreeMap<String, String>> {
        Ok(BTreeMap::new())
    }

    fn folder(&self) -> PathBuf {
        PathBuf::new()
    }

    fn database(&self) -> Option<&Database> {
        None
    }
}

/// A file that tells how many of its bytes have been read.
struct ProgressReader<F> {
    file: File,
    done: u64,
    show: F,
}

impl<F: Fn(u64)> Read for ProgressReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.done += length as u64;
        (self.show)(self.done);
        Ok(length)
    }
}

impl Importing<'_> {
    /// Shows how far long work has come.
    pub fn progress(&self, stage: &'static str, done: u64, total: u64) {
        (self.observer)(Event::Progress { stage, done, total });
    }

    /// Opens a file of any size, gzipped or not, and shows how much of it has been read.
    pub fn open(&self, stage: &'static str, path: &Path) -> Result<impl BufRead, InputError> {
        let open = || -> io::Result<_> {
            let file = File::open(path)?;
            let total = file.metadata()?.len().div_ceil(1 << 20);
            let mut bytes = BufReader::with_capacity(
                1 << 20,
                ProgressReader {
                    file,
                    done: 0,
                    show: move |done: u64| self.progress(stage, done.div_ceil(1 << 20), total),
                },
            );
            let is_zipped = bytes.fill_buf()?.starts_with(GZIP_MAGIC);
            let bytes: Box<dyn BufRead> = if is_zipped {
                Box::new(BufReader::with_capacity(1 << 20, MultiGzDecoder::new(bytes)))
            } else {
                Box::new(bytes)
            };
            Ok(bytes)
        };
        open().map_err(|cause| InputError::new(path, cause))
    }

    /// The same for a file of text, which comes as UTF-8.
    pub fn open_text(&self, stage: &'static str, path: &Path) -> Result<impl BufRead, InputError> {
        decoded(self.open(stage, path)?).map_err(|cause| InputError::new(path, cause))
    }

    /// A place beside the store for data that is too large for it. A run can read there without holding the store.
    /// The file is deleted once no asset has its name as content.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

/// A task's only label as a number, if it is a finite one.
pub fn label_number(labels: &[String]) -> Option<f64> {
    let [only] = labels else { return None };
    only.trim().parse().ok().filter(|it: &f64| it.is_finite())
}
