//! Makes, locks and lets go of the store's file. It is never deleted.
//!
//! A process that writes a DuckDB file shuts out all others, and readers shut out writers.

use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;

use super::Store;
use crate::base::error::{Error, Result};
use crate::base::event::{Event, Observer};
use crate::base::whole_file::{has_duckdb_header, make_parent};

/// The name under which the file is attached, so that its own name cannot clash with a schema's.
pub const CATALOG: &str = "workbench";

/// A new store starts as a copy of this, since making the views takes as long as importing upstream's runs. If it is
/// out of date, it is brought up to date like any other store. A test writes it.
const EMPTY_STORE: &[u8] = include_bytes!("../../data/empty-store.gz");

const SHORT_WAIT: Duration = Duration::from_secs(2);
/// Another `workbench` that is writing lets go as soon as it is done, so it is worth waiting for.
const LONG_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Store {
    /// Attaches the file, which is made if need be, and waits a moment if it is held.
    pub fn attach(&mut self, access: Access, observer: &Observer) -> Result<()> {
        self.detach()?;
        if !self.path.exists() {
            self.create()?;
        } else if !self.path.is_file() {
            return Err(self.unavailable("it is not a file"));
        }
        let (start, mut has_told) = (Instant::now(), false);
        while let Err(error) = self.attach_file(access) {
            let Some(holder) = holder_in(&error.to_string()) else {
                return Err(if error.is_damage() { error } else { self.unavailable(error) });
            };
            let will_let_go = access == Access::Read && holder.starts_with("`workbench");
            if start.elapsed() > if will_let_go { LONG_WAIT } else { SHORT_WAIT } {
                return Err(Error::StoreHeld { path: self.path.clone(), holder });
            }
            if start.elapsed() > SHORT_WAIT && !std::mem::replace(&mut has_told, true) {
                observer(Event::Notice(format!(
                    "waiting for {holder}, which is updating the store"
                )));
            }
            sleep(Duration::from_millis(25));
        }
        self.is_attached = true;
        if access == Access::Write {
            self.run_script(sql!("store/state", "write_settings"))?;
            if let Some(folder) = self.log_folders().first() {
                fs::create_dir_all(folder).map_err(Error::writing(folder))?;
            }
        }
        self.run_script(&format!("use {CATALOG}"))
    }

    pub fn detach(&mut self) -> Result<()> {
        self.schemas.get_mut().clear();
        if std::mem::take(&mut self.is_attached) {
            self.run_script(&format!("use memory; detach {CATALOG}"))?;
            // Only empty ones go, so a log that is still needed stays.
            self.log_folders().iter().for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }

    /// DuckDB takes a `?` for the start of a URL's query, and keeps the log of `why?/store` in `why.wal?/`.
    /// These are the folders that this needs, innermost first.
    fn log_folders(&self) -> Vec<PathBuf> {
        let path = self.path.canonicalize().ok().filter(|_| cfg!(unix)).unwrap_or_default();
        let log = PathBuf::from(path.to_string_lossy().replacen('?', ".wal?", 1));
        log.ancestors()
            .skip(1)
            .take_while(|it| it.to_string_lossy().contains('?'))
            .map(Path::to_owned)
            .collect()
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
        match fs::rename(with_suffix(&self.path, ".wal"), with_suffix(&aside, ".wal")) {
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

    /// Makes the file under another name first, or a second process could take it for damaged.
    fn create(&self) -> Result<()> {
        let folder = make_parent(&self.path).map_err(|cause| self.unavailable(cause))?;
        let scratch = tempfile::Builder::new().prefix(".workbench-").tempdir_in(folder);
        let scratch = scratch.map_err(|cause| self.unavailable(cause.kind()))?;
        let draft = scratch.path().join("draft.duckdb");
        let fill = |mut file| std::io::copy(&mut GzDecoder::new(EMPTY_STORE), &mut file);
        fs::File::create(&draft).and_then(fill).map_err(|cause| self.unavailable(cause))?;
        // Unlike a rename, a link never replaces. Not every file system has links.
        match fs::hard_link(&draft, &self.path) {
            Err(_) if !self.path.exists() => {
                fs::rename(&draft, &self.path).map_err(|cause| self.unavailable(cause))
            }
            _ => Ok(()),
        }
    }

    fn attach_file(&self, access: Access) -> Result<()> {
        // Adding a run writes each table's last group of rows again, so those are kept small.
        let option = if access == Access::Read {
            "read_only true"
        } else {
            "read_only false, row_group_size 16384"
        };
        // Absolute, so that DuckDB cannot take it for a URL or for `:memory:`.
        let path = std::path::absolute(&self.path).map_err(|cause| self.unavailable(cause))?;
        let path = path.to_str().ok_or_else(|| self.unavailable("its path is not UTF-8"))?;
        // `attach` takes no parameters.
        let path = path.replace('\'', "''");
        self.run_script(&format!("attach '{path}' as {CATALOG} (type duckdb, {option})"))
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

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
