//! The suite and baselines that a store has while it has no other suite.

use serde::Deserialize;
use workbench_core::error::{Error, Result};
use workbench_core::import::Source;

use super::scan::workspace_inputs;
use super::update::Update;
use crate::benchmarks::SUITE_READER;
use crate::store::Store;

/// The built-in suite's name among the sources.
pub const SOURCE: &str = "built-in";
/// The fingerprint of its files, since another release may generate another suite.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What has to be done about the built-in suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Add,
    Drop,
    Nothing,
}

pub fn need(store: &Store, workspace: &Source) -> Result<Need> {
    #[derive(Deserialize)]
    struct State {
        stored_version: Option<String>,
        has_other_suite: bool,
        has_other_runs: bool,
    }
    let has_own_suite = workspace.has_suite();
    // The usual case, which every command meets, is spared the longer query.
    if has_own_suite
        && store.values::<bool>(sql!("store/source_files", "has_source"), &[&SOURCE])?.is_empty()
    {
        return Ok(Need::Nothing);
    }
    let Some(state) = store.record::<State>(sql!("store/built_in"), &[&SOURCE, &workspace.name])?
    else {
        return Ok(Need::Nothing);
    };
    let is_wanted = state.has_other_runs || !(has_own_suite || state.has_other_suite);
    Ok(match (is_wanted, state.stored_version.as_deref()) {
        (true, Some(VERSION)) | (false, None) => Need::Nothing,
        (true, _) => Need::Add,
        (false, Some(_)) => Need::Drop,
    })
}

/// Generates and stores the built-in suite. Its files exist only while they are read, so that no command writes to the workspace unasked.
pub fn add(update: &mut Update<'_>) -> Result<()> {
    let folder = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
    SUITE_READER.write_built_in(folder.path())?;
    let mut source = Source::new(SOURCE, folder.path(), workspace_inputs(folder.path())?);
    source.prunes_deleted_files = true;
    for input in &mut source.inputs {
        input.fingerprint = VERSION.to_owned();
    }
    update.take(&[&source])?;
    Ok(())
}
