//! Lists what there is to read in a workspace, and what the registry's readers and benchmarks claim under a path.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use workbench_core::episode::{Registry, journal, spending};
use workbench_core::error::InputError;
use workbench_core::import::{Input, Kind, Reader, listing};
use workbench_core::limits::FOLDER_DEPTH;
use workbench_core::{children, file_name, folders};

use crate::benchmarks::{JOURNAL_FOLDERS, JOURNAL_READER, SUITE_READER};

/// A file or folder that a reader or a benchmark takes for its own.
pub struct Claim {
    pub location: PathBuf,
    /// The files that it is read from.
    pub files: Vec<PathBuf>,
    /// `None` if it is a benchmark's data.
    reader: Option<Arc<dyn Reader>>,
}

impl Claim {
    pub fn into_input(self, root: &Path) -> Input {
        let kind = if self.reader.is_some() { Kind::ScoredRuns } else { Kind::Dataset };
        Input { reader: self.reader, ..Input::new(kind, root, &self.location, self.files, "") }
    }
}

/// All that is read from a workspace. No journal is opened, since every command does this.
pub fn workspace_inputs(root: &Path) -> Result<Vec<Input>, InputError> {
    let mut inputs = SUITE_READER.list_workspace(root)?;
    let reader: Arc<dyn Reader> = Arc::new(JOURNAL_READER);
    for top in JOURNAL_FOLDERS {
        for folder in listing::with_subfolders(&root.join(top))? {
            for location in listing::children(&folder)? {
                if file_name(&location).ends_with(journal::ENDING) {
                    let files = vec![location.clone(), spending::log_of(&location)];
                    let claim = Claim { location, files, reader: Some(Arc::clone(&reader)) };
                    inputs.push(claim.into_input(root));
                }
            }
        }
    }
    inputs.extend(Input::single(Kind::Models, root, &root.join(folders::MODELS_FILE)));
    inputs.extend(Input::single(Kind::Labels, root, &root.join(folders::LABELS_FILE)));
    Ok(inputs)
}

/// The claims at or below a path. Links to folders are not followed.
pub fn claims_under(path: &Path, registry: &Registry) -> Vec<Claim> {
    let folder = registry.readers().iter().find_map(|reader| {
        let folder = reader.folder_of(path)?;
        reader.files_at(folder).is_some().then_some(folder)
    });
    claims_within(folder.unwrap_or(path), registry, 0)
}

fn claims_within(path: &Path, registry: &Registry, depth: usize) -> Vec<Claim> {
    for reader in registry.readers() {
        if let Some(files) = reader.files_at(path) {
            let reader = Some(Arc::clone(reader));
            return vec![Claim { location: path.to_owned(), files, reader }];
        }
    }
    if let Some(files) = registry.iter().find_map(|it| it.data_files(path, depth == 0)) {
        return vec![Claim { location: path.to_owned(), files, reader: None }];
    }
    let mut claims = Vec::new();
    let mut read_with_another: HashSet<PathBuf> = HashSet::new();
    if depth < FOLDER_DEPTH {
        for child in children(path) {
            let is_hidden = file_name(&child).starts_with('.');
            let is_linked_folder = child.is_symlink() && child.is_dir();
            if !is_hidden && !is_linked_folder && !read_with_another.contains(&child) {
                for claim in claims_within(&child, registry, depth + 1) {
                    if claim.reader.is_some() {
                        read_with_another.extend(claim.files.iter().cloned());
                    }
                    claims.push(claim);
                }
            }
        }
    }
    claims
}
