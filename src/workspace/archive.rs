//! Unpacks a `.tar.gz` file to import from.

use std::fs::File;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tempfile::TempDir;

use crate::error::InputError;
use crate::formats::limits::ARCHIVE_BYTES;

pub fn is_archive(path: &Path) -> bool {
    [".tar.gz", ".tgz"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

/// Only plain files are taken, so that no link can lead to a file of this machine.
/// Returns the folder that they are in, which is named after the archive, and what removes it.
pub fn unpack(path: &Path) -> Result<(PathBuf, TempDir), InputError> {
    let unpack = || {
        let (folder, mut archive) =
            (tempfile::tempdir()?, tar::Archive::new(MultiGzDecoder::new(File::open(path)?)));
        let root = folder
            .path()
            .join("archive")
            .join(super::scan::file_name(path).replace(".tar.gz", "").replace(".tgz", ""));
        std::fs::create_dir_all(&root)?;
        let mut size = 0_u64;
        for entry in archive.entries()? {
            let mut entry = entry?;
            size = size.saturating_add(entry.size());
            if size > ARCHIVE_BYTES {
                return Err(std::io::Error::other(format!(
                    "it holds over {} GiB, which is the limit",
                    ARCHIVE_BYTES >> 30
                )));
            }
            if entry.header().entry_type().is_file() && !entry.path()?.ends_with("config.yaml") {
                entry.unpack_in(&root)?;
            }
        }
        // An archive of a checkout usually has it in one folder.
        let children: Vec<_> =
            root.read_dir()?.flatten().map(|it| it.path()).filter(|it| it.is_dir()).collect();
        match children.as_slice() {
            [only] if super::sources::is_checkout_root(only) => Ok((only.clone(), folder)),
            _ => Ok((root, folder)),
        }
    };
    unpack().map_err(|cause: std::io::Error| {
        InputError::new(path, format!("the archive cannot be used: {cause}"))
    })
}
