//! Finds the files that a stored run was read from, in an archive if need be.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use workbench_core::episode::journal;
use workbench_core::error::Result;
use workbench_core::file_name;
use workbench_core::import::RunFile;

use super::{Importer, archive, git};
use crate::benchmarks::SUITE_READER;

impl Importer {
    /// The run's files, and the folders that hold those which had to be unpacked.
    pub fn files_of_run(&self, run_id: &str) -> Result<(Vec<RunFile>, Vec<TempDir>)> {
        let mut files: Vec<RunFile> =
            self.store.records(sql!("store/run_files", "files"), &[&run_id])?;
        let home = self.store.home().unwrap_or_default();
        let mut copies: HashMap<PathBuf, (PathBuf, TempDir)> = HashMap::new();
        for file in &mut files {
            if git::is_url(&file.source) {
                continue;
            }
            let source = home.join(&file.source);
            let packed = source.ancestors().find(|it| archive::is_archive(it) && it.is_file());
            let source = match packed {
                Some(packed) => {
                    let (folder, _) = match copies.entry(packed.to_owned()) {
                        Occupied(copy) => copy.into_mut(),
                        Vacant(slot) => slot.insert(archive::unpack(packed)?),
                    };
                    folder.join(source.strip_prefix(packed).unwrap_or(Path::new("")))
                }
                None => source,
            };
            // A file that was imported by itself is its own source.
            let path = if source.ends_with(&file.path) { source } else { source.join(&file.path) };
            let is_journal = file_name(&path).ends_with(journal::ENDING);
            let journal = if is_journal { path.clone() } else { SUITE_READER.journal_of(&path) };
            file.journal = Some(journal).filter(|it| it.is_file());
            if path.exists() || file.journal.is_some() {
                file.location = Some(path);
            }
        }
        Ok((files, copies.into_values().map(|it| it.1).collect()))
    }
}
