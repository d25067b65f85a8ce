//! Knows a log by its content, and reads it in any form: a zip, that zip unpacked, or one JSON document.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;
use walkdir::WalkDir;
use workbench_core::error::InputError;
use workbench_core::import::Progress;
use workbench_core::limits::{ARCHIVE_BYTES, ENTRY_BYTES, FILE_BYTES, FOLDER_DEPTH};
use workbench_core::{excerpt, json, open_text, printable};
use zip::ZipArchive;

use super::header::Header;
use super::outline::{Outline, list_items};
use super::sample::Sample;
use super::scores::{Reduction, reducer_suffix};

/// The entry that is written last, when the run ends.
const HEADER: &str = "header.json";
/// The entry that describes a run until then.
const START: &str = "_journal/start.json";
const REDUCTIONS: &str = "reductions.json";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Where a zip has the name of its first entry.
const FIRST_NAME_AT: usize = 30;
/// How much of a file is looked at to tell whether it is a log.
const START_BYTES: u64 = 16 << 10;

pub(super) struct Log {
    pub header: Header,
    /// In the order of their ids and epochs.
    pub samples: Vec<Sample>,
    /// Empty unless epochs are combined by something other than their mean.
    pub reductions: Vec<Reduction>,
}

/// A place in a file that several threads read at once.
#[derive(Clone)]
struct SharedFile<'a> {
    file: &'a Mutex<File>,
    position: u64,
}

/// The files of the log at this path, if there is one.
pub(super) fn files_at(path: &Path) -> Option<Vec<PathBuf>> {
    if path.is_dir() {
        let is_log = is_json_log(&path.join(START))
            || (path.join("samples").is_dir() && is_json_log(&path.join(HEADER)));
        return is_log.then(|| files_under(path));
    }
    let is_log = path.is_file() && (is_zipped_log(path) || is_json_log(path));
    is_log.then(|| vec![path.to_owned()])
}

pub(super) fn read(path: &Path, progress: Progress<'_>) -> Result<Log, InputError> {
    let log = if path.is_dir() {
        read_folder(path, progress)
    } else if start_of_zip(path).is_some() {
        read_zip(path, progress)
    } else {
        read_document(&whole_text(path)?, progress)
    };
    log.map_err(|cause| InputError::new(path, cause))
}

fn start_of_zip(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    start.starts_with(ZIP_MAGIC).then_some(start)
}

fn is_zipped_log(path: &Path) -> bool {
    let Some(start) = start_of_zip(path) else { return false };
    // A log that was cut short has lost its directory, but still starts with one of its entries.
    let first_name = String::from_utf8_lossy(start.get(FIRST_NAME_AT..).unwrap_or_default());
    if first_name.starts_with(START) || is_sample(&first_name) {
        return true;
    }
    let Ok(file) = File::open(path) else { return false };
    let Ok(archive) = ZipArchive::new(BufReader::new(file)) else { return false };
    let has = |name: &str| archive.index_for_name(name).is_some();
    has(START) || (has(HEADER) && archive.file_names().any(is_sample))
}

/// Whether the file starts as an object whose own field `eval` describes a run. An eval set's index has such fields further in.
fn is_json_log(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let Ok(text) = open_text(path) else { return false };
    let mut start = Vec::new();
    // What comes before a fault is enough to go by. Reading the log then reports the fault.
    let _ = text.take(START_BYTES).read_to_end(&mut start);
    let start = String::from_utf8_lossy(&start);
    start.match_indices(r#""eval""#).take(8).any(|(at, _)| {
        let (before, after) = start.split_at(at);
        let is_own_field = Outline::of(&format!("{before}}}")).is_ok();
        let is_object =
            after.chars().filter(|it| !it.is_whitespace()).take(8).eq(r#""eval":{"#.chars());
        let has = |key: &str| after.contains(&format!("\"{key}\""));
        is_own_field && is_object && has("created") && (has("run_id") || has("dataset"))
    })
}

fn is_sample(name: &str) -> bool {
    name.starts_with("samples/") && name.contains("_epoch_")
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let found = WalkDir::new(folder).max_depth(FOLDER_DEPTH).sort_by_file_name();
    found.into_iter().flatten().map(|it| it.into_path()).filter(|it| it.is_file()).collect()
}

fn whole_text(path: &Path) -> Result<String, InputError> {
    io::read_to_string(open_text(path)?).map_err(|cause| InputError::new(path, cause))
}

fn read_document(text: &str, progress: Progress<'_>) -> Result<Log, String> {
    let log = Outline::of(text)?;
    let header = Header::read(&log)?;
    let texts = list_items(log.text("samples").unwrap_or("[]"))
        .map_err(|cause| format!("in `samples`, {cause}"))?;
    let samples = read_samples(texts.len(), progress, |at| {
        Sample::read(texts[at], &header).map_err(|cause| format!("sample {}: {cause}", at + 1))
    })?;
    let reductions = if has_other_reducer(&header) { log.optional("reductions")? } else { None };
    Ok(Log { header, samples, reductions: reductions.unwrap_or_default() })
}

fn read_folder(folder: &Path, progress: Progress<'_>) -> Result<Log, String> {
    let files = files_under(folder);
    let inner = files.iter().filter_map(|it| it.strip_prefix(folder).ok());
    let names: Vec<_> = inner.map(|it| it.to_string_lossy().replace('\\', "/")).collect();
    read_entries(&names, progress, |name| whole_text(&folder.join(name)).map_err(|it| it.cause))
}

fn read_zip(path: &Path, progress: Progress<'_>) -> Result<Log, String> {
    let file = Mutex::new(File::open(path).map_err(|cause| cause.to_string())?);
    let archive = ZipArchive::new(SharedFile { file: &file, position: 0 })
        .map_err(|cause| format!("the log is cut short or damaged ({cause})"))?;
    // Of a sample that was written twice, this lists only the later.
    let names: Vec<_> = archive.file_names().map(str::to_owned).collect();
    let total_size = AtomicU64::new(0);
    read_entries(&names, progress, |name| {
        let mut archive = archive.clone();
        let entry = archive.by_name(name).map_err(|cause| cause.to_string())?;
        let size = entry.size();
        if size > ENTRY_BYTES as u64 {
            return Err(format!("it holds over {} MiB, which is the limit", ENTRY_BYTES >> 20));
        }
        if total_size.fetch_add(size, Ordering::Relaxed) + size > ARCHIVE_BYTES {
            return Err(format!(
                "the log holds over {} GiB, which is the limit",
                ARCHIVE_BYTES >> 30
            ));
        }
        // The stated size may be false, so no more than that is unpacked.
        let mut text = String::with_capacity(size as usize + 1);
        match entry.take(size + 1).read_to_string(&mut text) {
            Ok(length) if length as u64 == size => Ok(text),
            Ok(_) => Err("it is damaged, since it has another size than it states".to_owned()),
            Err(cause) => Err(format!("it is damaged ({cause})")),
        }
    })
}

/// Reads a log that has these entries, whose texts `text_of` gives.
fn read_entries(
    names: &[String],
    progress: Progress<'_>,
    text_of: impl Fn(&str) -> Result<String, String> + Sync,
) -> Result<Log, String> {
    let has = |name: &str| names.iter().any(|it| it == name);
    let blame = |name: &str, cause: String| format!("`{}`: {cause}", printable(&excerpt(name)));

    let header_name = if has(HEADER) { HEADER } else { START };
    let header = text_of(header_name)
        .and_then(|text| Header::read(&Outline::of(&text)?))
        .map_err(|cause| blame(header_name, cause))?;

    let sample_names: Vec<_> =
        names.iter().filter(|it| is_sample(it) && it.ends_with(".json")).collect();
    let samples = read_samples(sample_names.len(), progress, |at| {
        let name = sample_names[at].as_str();
        let sample = text_of(name).and_then(|text| Sample::read(&text, &header));
        sample.map_err(|cause| blame(name, cause))
    })?;

    let mut reductions = Vec::new();
    if has_other_reducer(&header) && has(REDUCTIONS) {
        let text = text_of(REDUCTIONS).map_err(|cause| blame(REDUCTIONS, cause))?;
        reductions = json::parse_as(&text).map_err(|cause| blame(REDUCTIONS, cause.to_string()))?;
    }
    Ok(Log { header, samples, reductions })
}

/// Reads this many samples side by side, and stops once they have too much text to keep.
fn read_samples(
    count: usize,
    progress: Progress<'_>,
    read: impl Fn(usize) -> Result<Sample, String> + Sync,
) -> Result<Vec<Sample>, String> {
    let total_size = AtomicU64::new(0);
    let num_read = AtomicU64::new(0);
    let read_within_limit = |at: usize| -> Result<Sample, String> {
        let sample = read(at)?;
        progress(num_read.fetch_add(1, Ordering::Relaxed) as f64 / count as f64);
        let size = sample.size as u64;
        if total_size.fetch_add(size, Ordering::Relaxed) + size > FILE_BYTES {
            return Err(format!(
                "its messages hold over {} GiB, which is the limit",
                FILE_BYTES >> 30
            ));
        }
        Ok(sample)
    };
    let mut samples =
        (0..count).into_par_iter().map(read_within_limit).collect::<Result<Vec<_>, String>>()?;
    // Both forms of a log then give the same part, which counts once.
    samples.sort_by(|left, right| left.place().cmp(&right.place()));
    Ok(samples)
}

fn has_other_reducer(header: &Header) -> bool {
    header.results.scores.iter().any(|it| !reducer_suffix(it.reducer.as_deref()).is_empty())
}

impl SharedFile<'_> {
    /// The file, moved to this place.
    fn lock(&self) -> io::Result<MutexGuard<'_, File>> {
        let mut file = self.file.lock().map_err(|cause| io::Error::other(cause.to_string()))?;
        file.seek(SeekFrom::Start(self.position))?;
        Ok(file)
    }
}

impl Read for SharedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.lock()?.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for SharedFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = self.lock()?.seek(to)?;
        self.position = position;
        Ok(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}
