//! Lends the benchmarks what the store keeps of their own data.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::episode::{Definition, StoredData};
use workbench_core::error::Result;
use workbench_core::{children, file_name};

use crate::store::Store;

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
            let name = file_name(&file);
            let uses: Vec<bool> =
                self.values(sql!("store/datasets", "is_file_needed"), &[&name])?;
            if uses.is_empty() {
                // One that cannot be deleted now is tried again after the next change.
                drop(std::fs::remove_file(&file).or_else(|_| std::fs::remove_dir_all(&file)));
            }
        }
        Ok(())
    }
}
