//! Lateral Thinking Puzzles: a story, and questions to a host who knows what lies behind it.

use std::path::{Path, PathBuf};

use crate::agentbench::task_files::{self, ELSEWHERE, Home};
use crate::agentbench::task_sets::V0_2;
use crate::base::error::{InputError, Result};
use crate::episode::{Benchmark, Data, Importing, Outage, Services, Setup, TaskSet, Tasks};

const FILES: [Home; 2] = [("ltp/standard.jsonl", V0_2, "std"), ("ltp/dev.jsonl", V0_2, "dev")];

/// Its task files give imported runs their questions. It has no task set to run.
pub struct Puzzles;

impl Benchmark for Puzzles {
    type Task = std::convert::Infallible;
    type Environment = super::household::Attempt;

    fn name(&self) -> &'static str {
        "ltp"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        Vec::new()
    }

    fn load(&self, _: &TaskSet, _: &Setup<'_>) -> Result<Tasks<Self::Task>> {
        Ok(Tasks::new(Vec::new(), 0))
    }

    async fn start(&self, task: &Self::Task, _: Services) -> Result<Self::Environment, Outage> {
        match *task {}
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        task_files::claim(path, is_named, &FILES, ["story", "answer_keys"])
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        let home = task_files::home_of(path, &FILES).unwrap_or(ELSEWHERE);
        Ok(Data {
            tasks: task_files::stored(&task_files::read_items(path)?, home, "story"),
            ..Data::default()
        })
    }
}
