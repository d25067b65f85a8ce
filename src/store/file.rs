//! Makes, attaches and lets go of the store's file. It is never deleted.
//!
//! A process that writes a DuckDB file shuts out all others, and readers shut out writers. `writing` works around that.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use tempfile::TempDir;
use workbench_core::database::CATALOG;
use workbench_core::error::{Error, Result, is_lack_of_room};
use workbench_core::event::Observer;
use workbench_core::whole_file::{has_duckdb_header, make_parent};

use super::Store;

/// A new store starts as a copy of this, since making the views takes as long as importing upstream's runs. If it is
/// out of date, it is brought up to date like any other store. A test writes it.
const EMPTY_STORE: &[u8] = include_bytes!("../../data/empty-store.gz");

/// How long another program gets to let go of the file.
const WAIT_FOR_HOLDER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Store {
    /// Attaches the file for reading. It waits for an update by another `workbench`, and a moment for any other writer.
    pub fn open(&mut self, observer: &Observer) -> Result<()> {
        let path = self.path.clone();
        match self.attach(&path, Access::Read) {
            Err(Error::StoreHeld { .. }) => {
                let _lock = self.lock_for_writing(observer)?;
                self.open_under_lock()
            }
            other => other,
        }
    }

    /// Attaches the file for reading. The caller must hold the writers' lock, so whoever holds the file is another program.
    pub(super) fn open_under_lock(&mut self) -> Result<()> {
        let path = self.path.clone();
        let start = Instant::now();
        loop {
            match self.attach(&path, Access::Read) {
                Err(Error::StoreHeld { .. }) if start.elapsed() < WAIT_FOR_HOLDER => {
                    sleep(Duration::from_millis(25))
                }
                other => return other,
            }
        }
    }

    /// Attaches `path`, which is the store's file or a copy that is to replace it.
    pub(super) fn attach(&mut self, path: &Path, access: Access) -> Result<()> {
        self.detach()?;
        if !path.is_file() {
            return Err(self.unavailable("it is not a file"));
        }
        // Adding a run writes each table's last group of rows again, so those are kept small.
        let option = match access {
            Access::Read => "read_only true",
            Access::Write => "read_only false, row_group_size 16384",
        };
        // Absolute, so that DuckDB cannot take it for a URL or for `:memory:`.
        let absolute = std::path::absolute(path).map_err(|cause| self.unavailable(cause))?;
        let text = absolute.to_str().ok_or_else(|| self.unavailable("its path is not UTF-8"))?;
        // `attach` takes no parameters.
        let text = text.replace('\'', "''");
        self.run_script(&format!("attach '{text}' as {CATALOG} (type duckdb, {option})"))
            .map_err(|error| self.failure_to_attach(error))?;
        self.attached = Some(absolute);
        if access == Access::Write {
            self.run_script(sql!("store/state", "write_settings"))?;
            if let Some(folder) = log_folders(path).first() {
                fs::create_dir_all(folder).map_err(Error::writing(folder))?;
            }
        }
        self.run_script(&format!("use {CATALOG}"))
    }

    pub fn detach(&mut self) -> Result<()> {
        self.forget_table_columns();
        if let Some(path) = self.attached.take() {
            self.run_script(&format!("use memory; detach {CATALOG}"))?;
            // Only empty ones go, so a log that is still needed stays.
            log_folders(&path).iter().for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }

    /// Renames a damaged store, and its log with it, and starts DuckDB afresh.
    pub fn set_aside(&mut self) -> Result<PathBuf> {
        // A mistyped `--store` must not move somebody's notes.
        if self.path.extension().is_none_or(|it| it != "duckdb") && !has_duckdb_header(&self.path) {
            return Err(self.unavailable("it is not a DuckDB file"));
        }
        *self = Store::new(&self.path)?;
        let mut names = (1..).map(|number| with_suffix(&self.path, &format!(".damaged-{number}")));
        let aside = names.find(|name| !name.exists()).unwrap_or_default();
        fs::rename(&self.path, &aside).map_err(|cause| self.unavailable(cause))?;
        match fs::rename(log_of(&self.path), with_suffix(&aside, ".wal")) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(self.unavailable(cause)),
            _ => Ok(aside),
        }
    }

    /// Where data lies that is too large for the store, such as a shop's catalogue.
    pub fn data_folder(&self) -> PathBuf {
        with_suffix(&self.path, ".data")
    }

    pub(super) fn unavailable(&self, cause: impl Display) -> Error {
        Error::StoreUnavailable { path: self.path.clone(), cause: cause.to_string() }
    }

    pub(super) fn failed_write(&self, cause: io::Error) -> Error {
        if is_lack_of_room(&cause) {
            Error::DiskFull(self.unavailable(cause.kind()).to_string())
        } else {
            self.unavailable(cause.kind())
        }
    }

    /// A hidden folder beside `path`, for a file that is to take that name.
    pub(super) fn draft_folder(&self, path: &Path) -> Result<TempDir> {
        let folder = make_parent(path).map_err(|cause| self.failed_write(cause))?;
        let draft = tempfile::Builder::new().prefix(".workbench-").tempdir_in(folder);
        draft.map_err(|cause| self.failed_write(cause))
    }

    /// Makes an empty store. It is written under another name first, or a second process could take it for damaged.
    pub(super) fn create(&self) -> Result<()> {
        let folder = self.draft_folder(&self.path)?;
        let draft = folder.path().join("draft.duckdb");
        let fill = |mut file| io::copy(&mut GzDecoder::new(EMPTY_STORE), &mut file);
        fs::File::create(&draft).and_then(fill).map_err(|cause| self.failed_write(cause))?;
        // Unlike a rename, a link never replaces. Not every file system has links.
        match fs::hard_link(&draft, &self.path) {
            Err(_) if !self.path.exists() => {
                fs::rename(&draft, &self.path).map_err(|cause| self.failed_write(cause))
            }
            _ => Ok(()),
        }
    }

    /// Our error for DuckDB's refusal to attach. Its wording can be trusted, since `attach` reads no row that it could quote.
    fn failure_to_attach(&self, error: Error) -> Error {
        let Error::Sql { message, .. } = error else { return error };
        if let Some(holder) = holder_in(&message) {
            Error::StoreHeld { path: self.path.clone(), holder }
        } else if message.contains("is not a valid DuckDB database file")
            || message.contains("Failure while replaying WAL")
        {
            Error::StoreDamaged(message)
        } else {
            self.unavailable(message)
        }
    }
}

/// Who holds the file, if that is what DuckDB's message is about.
fn holder_in(message: &str) -> Option<String> {
    if !message.contains("Could not set lock") && !message.contains("already open in") {
        return None;
    }
    let named = || {
        let (program, rest) = message.split_once("is held in ")?.1.split_once(" (PID ")?;
        let program = Path::new(program).file_name()?.to_string_lossy();
        Some(format!("`{program}` (process {})", rest.split_once(')')?.0))
    };
    Some(named().unwrap_or_else(|| "another process".to_owned()))
}

/// Where DuckDB keeps what was committed, but is not yet in the file itself. It takes a `?` for the start of a URL's
/// query, and so keeps the log of `why?/store` in `why.wal?/`.
pub(super) fn log_of(path: &Path) -> PathBuf {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let text = path.to_string_lossy();
    if cfg!(unix) && text.contains('?') {
        text.replacen('?', ".wal?", 1).into()
    } else {
        with_suffix(&path, ".wal")
    }
}

/// The folders that must be made for the log of a path with a `?` in it, innermost first.
pub(super) fn log_folders(path: &Path) -> Vec<PathBuf> {
    let log = log_of(path);
    let folders = log.ancestors().skip(1).take_while(|it| it.to_string_lossy().contains(".wal?"));
    folders.map(Path::to_owned).collect()
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
