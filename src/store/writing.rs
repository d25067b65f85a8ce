//! Changes the store's file, even while other programs read it.
//!
//! A reader shuts out every writer, so then a copy is changed and renamed into place. The reader keeps the old file.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};
use workbench_core::whole_file::make_parent;

use super::Store;
use super::file::{Access, log_folders, log_of, with_suffix};

/// How long we wait for the lock before the user is told.
const QUIET_WAIT: Duration = Duration::from_secs(2);

/// A lock that keeps every other `workbench` from changing the store. DuckDB's own lock cannot see to that, since two
/// processes could each change a copy.
pub struct WritersLock {
    file: File,
    path: PathBuf,
}

impl Drop for WritersLock {
    /// The file goes first, so that whoever locks it next sees that it is gone.
    fn drop(&mut self) {
        if cfg!(unix) {
            drop(fs::remove_file(&self.path));
        }
        drop(self.file.unlock());
    }
}

impl Store {
    pub fn lock_for_writing(&self, observer: &Observer) -> Result<WritersLock> {
        let store = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        if store.is_dir() {
            return Err(self.unavailable("it is not a file"));
        }
        let path = with_suffix(&store, ".lock");
        let start = Instant::now();
        let mut has_told = false;
        loop {
            // Another user may have made the file, and reading it is enough to lock it.
            let file = make_parent(&path)
                .and_then(|_| File::create(&path).or_else(|cause| File::open(&path).or(Err(cause))))
                .map_err(|cause| self.failed_write(cause))?;
            // On a file system without locks, DuckDB's own refusal is all there is.
            let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            if !is_taken && is_still_linked(&file) {
                return Ok(WritersLock { file, path });
            }
            if start.elapsed() > QUIET_WAIT && !has_told {
                has_told = true;
                let notice = "waiting for another `workbench`, which is updating the store";
                observer(Event::Notice(notice.to_owned()));
            }
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    /// Runs `work` with the store attached for writing, which is made if need be. Afterwards it is attached for reading.
    pub fn write<T>(
        &mut self,
        _lock: &WritersLock,
        work: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<T> {
        let path = self.path.clone();
        if !path.exists() {
            self.create()?;
        }
        let outcome = match self.attach(&path, Access::Write) {
            Ok(()) => work(self),
            Err(held @ Error::StoreHeld { .. }) => self.write_to_copy(held, work),
            Err(other) => return Err(other),
        };
        let reopened = self.open_under_lock();
        outcome.and_then(|outcome| reopened.map(|()| outcome))
    }

    /// Runs `work` on a copy, and renames that into place. It fails with `held` if the file's holder is a writer.
    fn write_to_copy<T>(
        &mut self,
        held: Error,
        work: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<T> {
        let path = self.path.canonicalize().map_err(|cause| self.unavailable(cause))?;
        // We read it too from here to the rename, so nobody can add a table that the copy would lack.
        let Ok(mut original) = open_as_reader(&path) else { return Err(held) };
        let folder = self.draft_folder(&path)?;
        let draft = folder.path().join("draft.duckdb");
        copy_with_log(&mut original, &path, &draft).map_err(|cause| self.failed_write(cause))?;

        self.attach(&draft, Access::Write)?;
        let outcome = work(self).and_then(|outcome| {
            self.run_script("checkpoint")?;
            Ok(outcome)
        });
        let detached = self.detach();
        let outcome = outcome?;
        detached?;

        fs::rename(&draft, &path).map_err(|cause| self.failed_write(cause))?;
        match fs::remove_file(log_of(&path)) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(self.failed_write(cause)),
            _ => Ok(outcome),
        }
    }
}

/// Whether the lock's last holder has not removed this file since we opened it.
#[cfg(unix)]
fn is_still_linked(file: &File) -> bool {
    !file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) == 0)
}

#[cfg(not(unix))]
fn is_still_linked(_: &File) -> bool {
    true
}

/// Takes the lock that a read-only DuckDB client takes. A process loses it on closing any handle to the file.
#[cfg(unix)]
fn open_as_reader(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::NonBlockingLockShared)?;
    Ok(file)
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
fn open_as_reader(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Copies the store with its log, in which a writer that was killed leaves its last commits.
fn copy_with_log(original: &mut File, path: &Path, draft: &Path) -> io::Result<()> {
    let mut copy = File::create(draft)?;
    io::copy(original, &mut copy)?;
    copy.set_permissions(original.metadata()?.permissions())?;
    copy.sync_all()?;
    if log_of(path).exists() {
        log_folders(draft).iter().try_for_each(fs::create_dir_all)?;
        fs::copy(log_of(path), log_of(draft))?;
    }
    Ok(())
}
