//! Unpacks a `.tar.gz` file to import from.

use std::fs::File;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use tempfile::TempDir;

use crate::error::InputError;

pub fn is_archive(path: &Path) -> bool {
    [".tar.gz", ".tgz"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

/// Only plain files are taken, so that no link can lead to a file of this machine.
pub fn unpack(path: &Path) -> Result<TempDir, InputError> {
    let unpack = || {
        let (folder, mut archive) =
            (tempfile::tempdir()?, tar::Archive::new(MultiGzDecoder::new(File::open(path)?)));
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.header().entry_type().is_file() && !entry.path()?.ends_with("config.yaml") {
                entry.unpack_in(folder.path())?;
            }
        }
        Ok(folder)
    };
    unpack().map_err(|cause: std::io::Error| {
        InputError::new(path, format!("the archive is cut short or damaged ({cause})"))
    })
}
