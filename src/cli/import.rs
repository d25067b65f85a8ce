//! `workbench import` and `workbench remove`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::Location;
use super::messages::{self, counted};
use crate::benchmarks::{self, SUITE_READER};
use crate::import::is_self_contained;
use crate::{Error, Imported, ToolSelection};

#[derive(Args)]
pub struct Import {
    /// A checkout or a folder of one, task files, results files, an item-level file, AgentBench's outputs, another harness's logs, a table of scores, an archive or a git URL
    #[arg(required = true, value_name = "PATH_OR_GIT_URL")]
    targets: Vec<PathBuf>,
    /// Score results against this suite, whatever their sidecars say; give its sandbox to task
    /// files that have none; name the suite of logs and tables
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Take results files of any name, in CSV, JSON Lines or Parquet, as this model's; name the model of logs and tables
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Which tools that model had
    #[arg(long, value_enum, value_name = "SELECTION", default_value = "all", requires = "model")]
    tool_selection: ToolSelection,
    /// Name each file that is passed over in a folder, and say why
    #[arg(long)]
    list_left_out: bool,
}

#[derive(Args)]
pub struct Remove {
    /// A path or URL that was imported, a run id, or a suite with its runs
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

impl Import {
    pub fn run(self, location: &Location) -> Result<()> {
        let mut options = location.options();
        let registry = options.registry();
        if self.targets.iter().any(|target| is_self_contained(target, &registry)) {
            options = options.without_built_in();
        }
        let mut workspace = location.open_quietly(options)?;
        workspace.importer.lists_left_out = self.list_left_out;
        let mut problems = Vec::new();
        let model = self.model.as_deref().map(|model| (model, self.tool_selection));
        // Each update of the store has a fixed cost, so results files go in together.
        for targets in self.targets.chunk_by(|left, right| {
            model.is_some()
                || (SUITE_READER.is_results_file(left) && SUITE_READER.is_results_file(right))
        }) {
            match workspace.importer.import_all(targets, model, self.suite.as_deref()) {
                Ok(imported) => {
                    messages::done(describe(&imported));
                    problems.extend(imported.problems);
                }
                Err(Error::Input(problem)) => problems.push(problem),
                Err(other) => return Err(other.into()),
            }
        }
        location.report_problems(&workspace)?;
        problems.dedup();
        if let [only] = problems.as_slice() {
            return Err(only.clone().into());
        }
        problems.iter().for_each(|problem| messages::error(problem, None));
        if !problems.is_empty() {
            bail!("{} could not be imported", counted(problems.len() as u64, "file"));
        }
        Ok(())
    }
}

impl Remove {
    pub fn run(self, location: &Location) -> Result<()> {
        let mut workspace = location.open()?;
        for name in &self.names {
            let count = workspace.remove(name)?;
            messages::done(format!("removed {} from the store", counted(count as u64, "item")));
        }
        Ok(())
    }
}

fn describe(imported: &Imported) -> String {
    let mut parts: Vec<_> = imported.suites.iter().map(|name| format!("suite `{name}`")).collect();
    if imported.num_results_files > 0 {
        let files = counted(imported.num_results_files, "results file");
        parts.push(format!("{} from {files}", counted(imported.num_episodes, "episode")));
    }
    let [episode, task] = if imported.has_logs {
        ["episode", "task"]
    } else {
        benchmarks::episode_and_task_nouns(&imported.benchmarks)
    };
    for (count, noun) in [
        (imported.num_samples, episode),
        (imported.num_labelled_tasks, task),
        (imported.num_flags, "flagged label"),
    ] {
        if count > 0 {
            parts.push(counted(count, noun));
        }
    }
    parts.extend(imported.other_data.iter().cloned());
    if parts.is_empty() {
        "nothing new to import".to_owned()
    } else {
        format!("imported {}", parts.join(", "))
    }
}
