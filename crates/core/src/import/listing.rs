//! Lists folders for an import, in which one that cannot be read must not pass for empty.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::InputError;
use crate::file_name;
use crate::limits::FOLDER_DEPTH;

/// The folder and all below it in name order, without hidden ones or any that `enters` refuses.
pub fn folders_under(
    top: &Path,
    mut enters: impl FnMut(&Path) -> bool,
) -> Result<Vec<PathBuf>, InputError> {
    let is_wanted = |it: &DirEntry| {
        it.file_type().is_dir()
            && (it.depth() == 0 || !file_name(it.path()).starts_with('.'))
            && enters(it.path())
    };
    let mut folders = Vec::new();
    for found in WalkDir::new(top).follow_links(true).into_iter().filter_entry(is_wanted) {
        match found {
            Ok(folder) if folder.depth() > FOLDER_DEPTH => {
                let cause = format!("it lies over {FOLDER_DEPTH} folders down, which is the limit");
                return Err(InputError::new(folder.path(), cause));
            }
            Ok(folder) => folders.push(folder.into_path()),
            // Links that lead nowhere, or in a circle, hide nothing.
            Err(error)
                if error.io_error().is_none_or(|it| it.kind() != ErrorKind::PermissionDenied) => {}
            Err(error) => {
                let path = error.path().unwrap_or(top);
                return Err(InputError::new(path, ErrorKind::PermissionDenied));
            }
        }
    }
    folders.sort();
    Ok(folders)
}

/// The folder, and those directly in it.
pub fn with_subfolders(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let subfolders = children(folder)?.into_iter().filter(|path| path.is_dir());
    Ok([folder.to_owned()].into_iter().chain(subfolders).collect())
}

/// What a folder holds in name order, without what is hidden.
pub fn children(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let listing = fs::read_dir(folder).and_then(|it| it.map(|child| Ok(child?.path())).collect());
    let mut paths: Vec<PathBuf> = match listing {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        other => other.map_err(|cause| InputError::new(folder, cause))?,
    };
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    Ok(paths)
}
