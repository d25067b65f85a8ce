//! Finds the files that a stored run was read from, in an archive or a repository if need be.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::TempDir;
use workbench_core::error::{Error, Result};
use workbench_office::files::results;

use super::{Importer, archive, git};

/// A results file, a journal or an output folder.
#[derive(Deserialize)]
pub struct RunFile {
    pub content_id: i64,
    pub benchmark: String,
    /// Whether it is of one of the store's suites, whose rule sets score it.
    pub has_rule_sets: bool,
    /// What its folder and, without an ending, it itself would be called in a workspace.
    pub folder: String,
    pub name: String,
    pub ground_truth_version: String,
    pub sidecar: Option<String>,
    /// `None` if it is gone, or was cut out of a larger file.
    #[serde(skip)]
    pub location: Option<PathBuf>,
    source: String,
    path: String,
}

impl RunFile {
    /// The journal that it is, or that it was made from, if that is there.
    pub fn journal(&self) -> Option<PathBuf> {
        let location = self.location.as_ref()?;
        let is_journal = results::of_journal(location).is_some();
        let path = if is_journal { location.clone() } else { results::journal_of(location) };
        path.is_file().then_some(path)
    }

    pub fn gone(&self) -> Error {
        Error::Setting(format!(
            "`{}` is no longer in `{}`, where it was imported from; import it again",
            self.path, self.source
        ))
    }
}

impl Importer {
    /// The folders hold what had to be unpacked.
    pub fn files_of_run(&self, run_id: &str) -> Result<(Vec<RunFile>, Vec<TempDir>)> {
        let mut files: Vec<RunFile> =
            self.store.records(sql!("store/run_files", "files"), &[&run_id])?;
        let (home, mut copies) = (self.store_folder().unwrap_or_default(), HashMap::new());
        for file in &mut files {
            let source = home.join(&file.source);
            let source = match source.ancestors().find(|it| archive::is_archive(it) && it.is_file())
            {
                _ if git::is_url(&file.source) => continue,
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
            file.location = Some(path).filter(|it| it.exists() || results::journal_of(it).exists());
        }
        Ok((files, copies.into_values().map(|it| it.1).collect()))
    }
}
