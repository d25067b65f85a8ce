//! Finds what the registry's benchmarks can read under a path, and lends them what the store keeps of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::episode::{Definition, Registry, StoredData};
use workbench_core::error::Result;
use workbench_core::limits::FOLDER_DEPTH;
use workbench_core::{children, file_name};

use super::source_files::Kind;
use crate::store::Store;

/// An output folder, a journal or a benchmark's data, which is read as a whole.
pub struct Claim {
    pub location: PathBuf,
    pub kind: Kind,
    /// The files that it is read from.
    pub inputs: Vec<PathBuf>,
}

/// Links to folders are not followed.
pub fn claims_under(path: &Path, benchmarks: &Registry) -> Vec<Claim> {
    let folder = benchmarks.readers().find_map(|it| it.folder_of(path));
    claims_within(folder.unwrap_or(path), benchmarks, 0)
}

fn claims_within(path: &Path, benchmarks: &Registry, depth: usize) -> Vec<Claim> {
    let claim = |kind, inputs| vec![Claim { location: path.to_owned(), kind, inputs }];
    if let Some(inputs) = benchmarks.readers().find_map(|it| it.files_at(path)) {
        return claim(Kind::Log, inputs);
    }
    if let Some(inputs) = benchmarks.iter().find_map(|it| it.data_files(path, depth == 0)) {
        return claim(Kind::Dataset, inputs);
    }
    let is_worth_a_look = |child: &&PathBuf| {
        depth < FOLDER_DEPTH
            && !file_name(child).starts_with('.')
            && !(child.is_symlink() && child.is_dir())
    };
    children(path)
        .iter()
        .filter(is_worth_a_look)
        .flat_map(|child| claims_within(child, benchmarks, depth + 1))
        .collect()
}

impl StoredData for Store {
    fn tasks(&self, benchmark: &str, release: &str, split: &str) -> Result<Vec<Definition>> {
        self.records(sql!("store/datasets", "definitions"), &[&benchmark, &release, &split])
    }

    fn assets(&self, benchmark: &str, prefix: &str) -> Result<BTreeMap<String, String>> {
        #[derive(Deserialize)]
        struct Asset {
            name: String,
            content: String,
        }
        let assets: Vec<Asset> =
            self.records(sql!("store/datasets", "assets"), &[&benchmark, &prefix])?;
        Ok(assets.into_iter().map(|it| (it.name, it.content)).collect())
    }

    fn folder(&self) -> PathBuf {
        self.data_folder()
    }

    fn database(&self) -> Option<&Database> {
        Some(&**self)
    }
}

impl Store {
    /// Deletes the files beside the store that no asset names any more.
    pub(super) fn sweep_data_folder(&self) -> Result<()> {
        for file in children(&self.data_folder()) {
            if self
                .values::<bool>(sql!("store/datasets", "is_file_needed"), &[&file_name(&file)])?
                .is_empty()
            {
                // One that cannot be deleted now is tried again after the next change.
                drop(std::fs::remove_file(&file).or_else(|_| std::fs::remove_dir_all(&file)));
            }
        }
        Ok(())
    }
}
