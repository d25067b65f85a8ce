//! A DuckDB file beside the store, for a benchmark's data that is too large for it. It is written once, and then any
//! number of runs can read it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use duckdb::{Config, Connection, InterruptHandle};

use crate::episode::Outage;
use crate::error::{Error, Result};

/// An open data file, whose tables are in the catalogue `data`. Clones share it.
#[derive(Clone)]
pub struct DataFile(Arc<Mutex<Connection>>);

/// Stops the query of an episode that has ended.
struct Interrupter(Arc<InterruptHandle>);

impl DataFile {
    /// Writes a file into `folder` and gives its name, which is the one that `fill` returns. `fill` starts in a
    /// catalogue for scratch work, and puts what is to be kept into `data`.
    pub fn write(
        folder: &Path,
        memory_limit: &str,
        fill: impl FnOnce(&Connection) -> Result<String>,
    ) -> Result<String> {
        let failed = |cause| Error::Write { path: folder.to_owned(), cause };
        let scratch = std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempdir_in(folder))
            .map_err(failed)?;
        let kept = scratch.path().join("data.duckdb");
        let connection = Connection::open_with_flags(
            scratch.path().join("scratch.duckdb"),
            config(memory_limit)?,
        )?;
        // A lookup reads a whole row group, so they are kept small.
        connection.execute_batch(&(attach(&kept) + " (row_group_size 16384)"))?;
        let name = fill(&connection)? + ".duckdb";
        connection.execute_batch("detach data")?;
        drop(connection);
        std::fs::rename(kept, folder.join(&name)).map_err(failed).map(|()| name)
    }

    /// Like [`DataFile::write`], for data that is small enough to be made anew for each run.
    pub fn in_memory(fill: impl FnOnce(&Connection) -> Result<String>) -> Result<Self> {
        let connection = Connection::open_in_memory_with_flags(config("1GB")?)?;
        connection.execute_batch(&attach(Path::new(":memory:")))?;
        fill(&connection).map(|_| DataFile(Arc::new(connection.into())))
    }

    pub fn open(path: &Path, memory_limit: &str) -> Result<Self> {
        let spill =
            std::env::temp_dir().join(format!("workbench-data-spill-{}", std::process::id()));
        let open = || {
            let connection = Connection::open_in_memory_with_flags(
                config(memory_limit)?.with("temp_directory", spill.to_string_lossy())?,
            )?;
            connection.execute_batch(&(attach(path) + " (read_only)")).map(|()| connection)
        };
        let connection = open().map_err(|cause: duckdb::Error| {
            Error::Setting(format!("its data cannot be opened ({cause}); `remove` the files that it came from, and import them again"))
        })?;
        Ok(DataFile(Arc::new(connection.into())))
    }

    /// A connection of its own, whose temporary tables no other sees.
    pub fn connect(&self) -> duckdb::Result<Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).try_clone()
    }

    /// Does the work in another thread, so that it holds up no other episode.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T, Outage> {
        let failed = |cause: &dyn std::fmt::Display| {
            Outage::Passing(format!("its data cannot be read: {cause}"))
        };
        let connection = self.connect().map_err(|cause| failed(&cause))?;
        let _interrupter = Interrupter(connection.interrupt_handle());
        let done = tokio::task::spawn_blocking(move || work(&connection)).await;
        done.map_err(|cause| failed(&cause))?.map_err(|cause| failed(&cause))
    }
}

impl Drop for Interrupter {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

fn config(memory_limit: &str) -> duckdb::Result<Config> {
    Config::default()
        .with("autoinstall_known_extensions", "false")?
        .with("memory_limit", memory_limit)
}

/// The statement that attaches a file as `data`. The path is quoted here, since `attach` takes no parameter.
fn attach(path: &Path) -> String {
    format!("attach '{}' as data", path.to_string_lossy().replace('\'', "''"))
}
