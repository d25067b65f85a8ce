//! The real episodes of the reference data.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::{check, run};

/// The folder that `WORKBENCH_REFERENCE` names, if it is set.
pub fn reference() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("WORKBENCH_REFERENCE")?).ok()
}

/// A workspace whose store has all 10,694: WorkBench's 7,590 and AgentBench's 3,104.
pub fn import_all(reference: &Path) -> Result<TempDir> {
    let mut paths = vec![reference.join("workbench/upstream-2026"), reference.join("agentbench")];
    for entry in reference.join("agentbench/outputs").read_dir()? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "gz") {
            paths.push(path);
        }
    }
    let folder = tempfile::tempdir()?;
    for path in paths {
        run(folder.path(), &["import", &path.to_string_lossy()])?;
    }
    let has_all = "select count(*) = 7590 and (select count(*) = 3104 from agentbench.samples) \
                   from item_level_results";
    check(folder.path(), has_all)?;
    Ok(folder)
}
