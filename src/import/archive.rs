//! Unpacks a `.tar.gz` or `.zip` file to import from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tempfile::TempDir;
use workbench_core::error::InputError;
use workbench_core::limits::ARCHIVE_BYTES;
use workbench_core::{file_name, whole_file};

use super::bundle::has_bundle_mark;
use crate::benchmarks::SUITE_READER;

const ENDINGS: [&str; 3] = [".tar.gz", ".tgz", ".zip"];

pub fn is_archive(path: &Path) -> bool {
    ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending)) || has_bundle_mark(path)
}

/// Unpacks into a temporary folder. Returns the folder that the files are in, which is named after the archive, and the
/// guard that removes it.
pub fn unpack(path: &Path) -> Result<(PathBuf, TempDir), InputError> {
    try_unpack(path)
        .map_err(|cause| InputError::new(path, format!("the archive cannot be used: {cause}")))
}

fn try_unpack(path: &Path) -> io::Result<(PathBuf, TempDir)> {
    let scratch = tempfile::tempdir()?;
    let stem = ENDINGS.iter().fold(file_name(path), |name, ending| name.replace(ending, ""));
    let root = scratch.path().join("archive").join(stem);
    fs::create_dir_all(&root)?;
    let mut bytes_left = ARCHIVE_BYTES;
    for_each_file(path, |name, content| {
        // A `config.yaml` can hold a key, and `..` could lead out of the folder.
        if name.ends_with("config.yaml") || name.components().any(|it| it == Component::ParentDir) {
            return Ok(());
        }
        let inner: PathBuf =
            name.components().filter(|it| matches!(it, Component::Normal(_))).collect();
        let file = root.join(inner);
        whole_file::make_parent(&file)?;
        let size = io::copy(&mut content.take(bytes_left + 1), &mut File::create(&file)?)?;
        if size > bytes_left {
            let cause = format!("it holds over {} GiB, which is the limit", ARCHIVE_BYTES >> 30);
            return Err(io::Error::other(cause));
        }
        bytes_left -= size;
        Ok(())
    })?;
    // An archive of a checkout usually has it in one folder.
    let folders: Vec<_> =
        root.read_dir()?.flatten().map(|it| it.path()).filter(|it| it.is_dir()).collect();
    match folders.as_slice() {
        [only] if SUITE_READER.is_checkout(only) => Ok((only.clone(), scratch)),
        _ => Ok((root, scratch)),
    }
}

/// Gives each plain file's path and content to `keep`. No link is followed, so none can lead to a file of this machine.
fn for_each_file(
    path: &Path,
    mut keep: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    if path.extension().is_some_and(|it| it == "zip") && !has_bundle_mark(path) {
        let mut archive = zip::ZipArchive::new(File::open(path)?)?;
        for at in 0..archive.len() {
            let mut entry = archive.by_index(at)?;
            if let Some(name) = entry.enclosed_name()
                && entry.is_file()
            {
                keep(&name, &mut entry)?;
            }
        }
        return Ok(());
    }
    let mut archive = tar::Archive::new(MultiGzDecoder::new(File::open(path)?));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        if entry.header().entry_type().is_file() {
            keep(&name, &mut entry)?;
        }
    }
    Ok(())
}
