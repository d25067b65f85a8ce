//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Read};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use super::error::{Error, Result};

/// A finished file that waits beside its destination. Dropped, it leaves no trace.
pub struct Staged {
    draft: TempPath,
    destination: PathBuf,
}

/// Replaces the file at `path` with what `fill` writes, if all of that succeeds.
pub fn write<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
    let (staged, outcome) = Staged::new(path, fill)?;
    staged.publish()?;
    Ok(outcome)
}

/// Replaces the file at `path` with these bytes, whole or not at all.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, |file| Ok(std::io::Write::write_all(file, bytes)?))
}

/// The folder that holds `path`, made if need be.
pub fn make_parent(path: &Path) -> std::io::Result<&Path> {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(parent).map(|()| parent)
}

pub fn has_duckdb_header(path: &Path) -> bool {
    let mut header = [0; 12];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.ends_with(b"DUCK")
}

impl Staged {
    /// Writes what `fill` gives to a draft beside `path`, and returns it with `fill`'s result.
    pub fn new<T>(
        path: &Path,
        fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>,
    ) -> Result<(Staged, T)> {
        // A link is written through, not replaced.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let failed = Error::writing(path);
        if destination.exists() && !destination.is_file() {
            return Err(failed(std::io::Error::other("it is not a plain file")));
        }
        if has_duckdb_header(&destination) {
            return Err(failed(std::io::Error::other("it is a DuckDB store")));
        }
        // Made like any other file, since a temporary one is readable by its owner alone.
        let draft = Builder::new()
            .prefix(".workbench-")
            .make_in(make_parent(&destination).map_err(&failed)?, |it| File::create_new(it));
        let (file, draft) = draft.map_err(&failed)?.into_parts();
        let mut writer = BufWriter::new(file);
        let outcome = fill(&mut writer).map_err(|error| match error {
            Error::Output(cause) => failed(cause),
            other => other,
        })?;
        writer
            .into_inner()
            .map_err(|error| failed(error.into_error()))?
            .sync_all()
            .map_err(&failed)?;
        Ok((Staged { draft, destination }, outcome))
    }

    /// Where the finished file waits.
    pub fn draft(&self) -> &Path {
        &self.draft
    }

    /// Moves the draft to its destination, in one step.
    pub fn publish(self) -> Result<()> {
        self.draft
            .persist(&self.destination)
            .map_err(|it| Error::writing(&self.destination)(it.error))
    }
}
