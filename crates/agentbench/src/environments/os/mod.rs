//! Operating System: a question or a job, and root's bash in a throw-away Debian.
//!
//! No script of a task and no command of an agent is ever run outside a [`sandbox::Sandbox`].

mod files;
mod jobs;
#[cfg_attr(not(target_os = "linux"), path = "no_machine.rs")]
mod machine;
#[cfg(target_os = "linux")]
mod memory;
mod play;
mod prompts;
mod sandbox;
mod scripts;
mod task;
mod terminal;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jobs::Job;
pub use machine::Machine;
use play::ShellEpisode;
use task::{Grading, ShellTask};
use workbench_core::content_hash;
use workbench_core::episode::{
    Benchmark, Data, Definition, Importing, Outage, Rerun, RunSpec, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{InputError, Result};

use crate::task_sets::{self, FC, STARTER, V0_2};

const MAX_TURNS: u32 = 8;

pub struct OperatingSystem;

impl Benchmark for OperatingSystem {
    type Task = Arc<ShellTask>;
    type Environment = ShellEpisode;

    fn name(&self) -> &'static str {
        "os"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("os", "os", &[V0_2, FC])
    }

    fn prompts(&self) -> Vec<(String, String)> {
        task_sets::owned(prompts::PROMPTS)
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Self::Task>> {
        let definitions =
            task_sets::definitions(set, setup, include_str!("starter.json"), "os_interaction")?;
        let machine = Arc::new(Machine::find()?);
        let task = |Definition { sample_index, definition }: &Definition| {
            let index = sample_index.trim_start_matches(&format!("{}-", set.split));
            let mut task = ShellTask::read(definition, set.release == FC, machine.clone())
                .map_err(|cause| task_sets::cannot_run(set, index, cause))?;
            if set.split == STARTER {
                task.grading = Job::of_starter_task(index).map_or(Grading::Question, Grading::Job);
            }
            Ok(set.task(index, task.description.clone(), Arc::new(task)))
        };
        let mut tasks = Tasks::new(definitions.iter().map(task).collect::<Result<_>>()?, MAX_TURNS);
        tasks.hash = content_hash(&definitions);
        tasks.episode_bytes = sandbox::MAX_BYTES;
        if set.release == FC {
            tasks.system_prompt = setup.texts.get("fc.system").to_owned();
            tasks.tools = play::tools(&setup.texts);
        }
        Ok(tasks)
    }

    async fn start(&self, task: &Self::Task, services: Services) -> Result<ShellEpisode, Outage> {
        ShellEpisode::start(task.clone(), services.texts).await
    }

    fn rerun(&self, _: &RunSpec) -> Rerun {
        let why_unrepeatable = Some("a shell does not give the same output twice");
        Rerun { why_unrepeatable, ..Rerun::default() }
    }

    fn data_files(&self, path: &Path, _: bool) -> Option<Vec<PathBuf>> {
        files::data_files(path)
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        Ok(Data { tasks: files::read(path)?, ..Data::default() })
    }
}
