//! The suite and baselines that a store holds while it has no other suite.

use serde::Deserialize;
use workbench_core::error::Result;
use workbench_office::generate::{DEFAULT_SEED, Generated};

use super::scan::scan;
use super::source_files::Kind;
use super::update::{Source, Update};
use crate::store::Store;

/// Its name among the sources.
pub const SOURCE: &str = "built-in";
/// Its fingerprint, since another release may generate another suite.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What has to be done about the built-in suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Add,
    Drop,
    Nothing,
}

impl Store {
    pub(super) fn built_in_need(&self, workspace: &Source) -> Result<Need> {
        #[derive(Deserialize)]
        struct State {
            held_version: Option<String>,
            has_other_suite: bool,
            has_other_runs: bool,
        }
        let has_own_suite = workspace.entries.iter().any(|entry| entry.kind == Kind::Suite);
        // The usual case, which every command meets, is spared the longer query.
        if has_own_suite
            && self.values::<bool>(sql!("store/source_files", "has_source"), &[&SOURCE])?.is_empty()
        {
            return Ok(Need::Nothing);
        }
        let Some(state) =
            self.record::<State>(sql!("store/workbench/built_in"), &[&SOURCE, &workspace.name])?
        else {
            return Ok(Need::Nothing);
        };
        let is_wanted = state.has_other_runs || !(has_own_suite || state.has_other_suite);
        Ok(match (is_wanted, state.held_version.as_deref()) {
            (true, Some(VERSION)) | (false, None) => Need::Nothing,
            (true, _) => Need::Add,
            (false, Some(_)) => Need::Drop,
        })
    }
}

/// Its files exist only while they are read, so that no command writes to the workspace unasked.
pub fn add(update: &mut Update<'_>) -> Result<()> {
    let folder = tempfile::tempdir().map_err(crate::Error::writing(&std::env::temp_dir()))?;
    Generated::new(DEFAULT_SEED).write(folder.path(), false)?;
    let mut entries = scan(folder.path())?.entries;
    entries.iter_mut().for_each(|entry| entry.fingerprint = VERSION.to_owned());
    update
        .take(&[&Source {
            prunes_deleted_files: true,
            ..Source::new(SOURCE, folder.path(), entries)
        }])
        .map(drop)
}
