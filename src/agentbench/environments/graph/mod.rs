//! Knowledge Graph: questions that are answered by walking Freebase.

use std::path::{Path, PathBuf};

use crate::agentbench::task_files::{self, ELSEWHERE, Home};
use crate::agentbench::task_sets::V0_2;
use crate::base::error::{InputError, Result};
use crate::base::python::Literal;
use crate::episode::{Benchmark, Data, Importing, Outage, Services, Setup, TaskSet, Tasks};

const FILES: [Home; 2] =
    [("knowledgegraph/std.json", V0_2, "std"), ("knowledgegraph/dev.json", V0_2, "dev")];

/// Its task files grade imported runs. It has no task set to run.
pub struct KnowledgeGraph;

impl Benchmark for KnowledgeGraph {
    type Task = std::convert::Infallible;
    type Environment = super::household::Attempt;

    fn name(&self) -> &'static str {
        "kg"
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
        task_files::claim(path, is_named, &FILES, ["question", "answer_argument"])
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        let items = task_files::read_items(path)?;
        let mut tasks = task_files::stored(
            &items,
            task_files::home_of(path, &FILES).unwrap_or(ELSEWHERE),
            "question",
        );
        for (position, (task, item)) in tasks.iter_mut().zip(&items).enumerate() {
            let label = |it: &serde_json::Value| {
                Some(Literal::from(it.get("answer_argument")?).into_text())
            };
            let labels = item["answer"].as_array().and_then(|all| all.iter().map(label).collect());
            task.labels = labels.ok_or_else(|| {
                task_files::error_at(path, position, "it has no label to grade by")
            })?;
        }
        Ok(Data { tasks, ..Data::default() })
    }
}
