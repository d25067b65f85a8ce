//! The output folders of upstream's two clients, and the SQL that grades all runs on AgentBench once they are stored.

mod agentrl;
mod client;
mod evidence;
mod sample_set;

use std::path::{Path, PathBuf};

use workbench_core::children;
use workbench_core::database::Database;
use workbench_core::error::{InputError, Result};
use workbench_core::import::{Reader, RunPart};

/// The reader of AgentBench's output folders.
pub struct OutputReader;

impl Reader for OutputReader {
    fn name(&self) -> &'static str {
        "agentbench"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("AgentBench's outputs and data")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        if !path.is_dir() {
            return None;
        }
        if agentrl::is_in(path) {
            return Some(vec![path.join(agentrl::FILE)]);
        }
        if !client::is_in(path) {
            return None;
        }
        // A folder of folders can have a summary that is called `overall.json` too.
        if !path.join(client::FILES[0]).exists() && children(path).iter().any(|it| it.is_dir()) {
            return None;
        }
        Some(client::FILES.map(|name| path.join(name)).to_vec())
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let sets =
            if agentrl::is_in(path) { agentrl::read(path)? } else { vec![client::read(path)?] };
        Ok(sets.into_iter().map(|set| set.into_part()).collect())
    }

    fn folder_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let is_output_file =
            client::FILES.iter().chain([&agentrl::FILE]).any(|name| file.ends_with(name));
        if is_output_file { file.parent() } else { None }
    }

    fn before_forming_runs(&self, store: &Database) -> Result<()> {
        if has_parts(store)? {
            store.run_script(sql!("outputs/fit_task_files"))?;
            store.run_script(sql!("outputs/grade"))?;
            store.run_script(sql!("outputs/form_runs"))?;
        }
        Ok(())
    }

    fn after_forming_runs(&self, store: &Database) -> Result<()> {
        if has_parts(store)? {
            store.run_script(sql!("outputs/set_metrics"))?;
        }
        Ok(())
    }
}

fn has_parts(store: &Database) -> Result<bool> {
    Ok(!store.values::<bool>(sql!("outputs/has_parts"), &[])?.is_empty())
}
