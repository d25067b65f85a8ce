//! Unpacks a `.tar.gz` or `.zip` file to import from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tempfile::TempDir;
use workbench_core::error::InputError;
use workbench_core::limits::ARCHIVE_BYTES;

use crate::benchmarks::SUITE_READER;

const ENDINGS: [&str; 3] = [".tar.gz", ".tgz", ".zip"];

pub fn is_archive(path: &Path) -> bool {
    ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
        || super::bundle::has_our_mark(path)
}

/// Gives each plain file's path and content to `keep`. No link is followed, so none can lead to a file of this machine.
fn for_each_file(
    path: &Path,
    mut keep: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    if path.extension().is_some_and(|it| it == "zip") && !super::bundle::has_our_mark(path) {
        let mut archive = zip::ZipArchive::new(File::open(path)?)?;
        return (0..archive.len()).try_for_each(|at| {
            let mut entry = archive.by_index(at)?;
            match entry.enclosed_name() {
                Some(name) if entry.is_file() => keep(&name, &mut entry),
                _ => Ok(()),
            }
        });
    }
    tar::Archive::new(MultiGzDecoder::new(File::open(path)?)).entries()?.try_for_each(|entry| {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        if entry.header().entry_type().is_file() { keep(&name, &mut entry) } else { Ok(()) }
    })
}

/// Returns the folder that its files are in, which is named after the archive, and what removes it.
pub fn unpack(path: &Path) -> Result<(PathBuf, TempDir), InputError> {
    let unpack = || {
        let folder = tempfile::tempdir()?;
        let mut bytes_left = ARCHIVE_BYTES;
        let root = folder.path().join("archive").join(
            ENDINGS
                .iter()
                .fold(workbench_core::file_name(path), |name, ending| name.replace(ending, "")),
        );
        std::fs::create_dir_all(&root)?;
        for_each_file(path, |name, content| {
            if name.ends_with("config.yaml")
                || name.components().any(|it| it == Component::ParentDir)
            {
                return Ok(());
            }
            let file = root.join(
                name.components()
                    .filter(|it| matches!(it, Component::Normal(_)))
                    .collect::<PathBuf>(),
            );
            workbench_core::whole_file::make_parent(&file)?;
            let size = io::copy(&mut content.take(bytes_left + 1), &mut File::create(&file)?)?;
            let too_large = || {
                io::Error::other(format!(
                    "it holds over {} GiB, which is the limit",
                    ARCHIVE_BYTES >> 30
                ))
            };
            bytes_left = bytes_left.checked_sub(size).ok_or_else(too_large)?;
            Ok(())
        })?;
        // An archive of a checkout usually has it in one folder.
        let children: Vec<_> =
            root.read_dir()?.flatten().map(|it| it.path()).filter(|it| it.is_dir()).collect();
        match children.as_slice() {
            [only] if SUITE_READER.is_checkout(only) => Ok((only.clone(), folder)),
            _ => Ok((root, folder)),
        }
    };
    unpack().map_err(|cause: std::io::Error| {
        InputError::new(path, format!("the archive cannot be used: {cause}"))
    })
}
