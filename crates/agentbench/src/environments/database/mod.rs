//! Database: one table, a question about it or a change to it, and MySQL to do it in.

pub mod answers;
mod connection;
mod engine;
mod grading;
mod play;
mod prompts;
mod task;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use engine::HELPER;
use play::DatabaseEpisode;
use serde_json::Value;
use task::TableTask;
pub use task::explain_write;
use workbench_core::content_hash;
use workbench_core::episode::{
    Benchmark, Data, Definition, Importing, Outage, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{InputError, Result};
use workbench_core::python::Literal;
use workbench_core::table_file::{Column, read_rows};

use crate::task_files::{self, KnownFile, OTHER_FILE};
use crate::task_sets::{self, FC, V0_2};

const FILES: [KnownFile; 3] = [
    ("dbbench/standard.jsonl", V0_2, "std"),
    ("dbbench/standard.fc.jsonl", FC, "std"),
    ("dbbench/dev.jsonl", V0_2, "dev"),
];
/// The file that lists the tasks whose labels are wrong. It is no part of AgentBench.
const AUDIT: &str = "dbbench/audit.csv";

pub struct Database;

impl Benchmark for Database {
    /// A task and the release that it is played under.
    type Task = (&'static str, Arc<TableTask>);
    type Environment = DatabaseEpisode;

    fn name(&self) -> &'static str {
        "db"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("db", "dbbench", &[V0_2, FC])
    }

    fn prompts(&self) -> Vec<(String, String)> {
        task_sets::owned(prompts::PROMPTS)
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Self::Task>> {
        let definitions =
            task_sets::definitions(set, setup, include_str!("starter.jsonl"), "dbbench")?;
        let task = |Definition { sample_index, definition }: &Definition| {
            let task: TableTask = serde_json::from_str(definition)
                .map_err(|cause| task_sets::cannot_run(set, sample_index, cause))?;
            Ok(set.task(sample_index, task.request(), (set.release, Arc::new(task))))
        };
        // In v0.2 the cap is on statements, and the answer comes after them.
        let max_turns = play::MAX_ROUNDS + u32::from(set.release == V0_2);
        let mut tasks = Tasks::new(definitions.iter().map(task).collect::<Result<_>>()?, max_turns);
        tasks.hash = content_hash(&definitions);
        // Each has a process of its own, which is 4 MB with a usual table.
        tasks.episode_bytes = 8 << 20;
        if set.release == FC {
            tasks.system_prompt = setup.texts.get("fc.system").to_owned();
            tasks.tools = play::tools(&setup.texts);
        }
        Ok(tasks)
    }

    async fn start(
        &self,
        (release, task): &Self::Task,
        services: Services,
    ) -> Result<DatabaseEpisode, Outage> {
        DatabaseEpisode::start(task.clone(), release, services.texts).await
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        task_files::data_files(path, is_named, &FILES, ["description", "table_info"])
            .or_else(|| path.ends_with(AUDIT).then(|| vec![path.to_owned()]))
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        if path.ends_with(AUDIT) {
            return Ok(Data { flagged: read_audit(path)?, ..Data::default() });
        }
        let items = task_files::read_items(path)?;
        let (name, release, split) = task_files::known_file(path, &FILES).unwrap_or(OTHER_FILE);
        let release = if split == "std" && is_fc_set(&items) { FC } else { release };
        let mut tasks = task_files::stored_tasks(&items, (name, release, split), "description");
        for (position, (task, item)) in tasks.iter_mut().zip(&items).enumerate() {
            task.kind = item["type"][0].as_str().map(str::to_owned);
            let labels = match task.kind.as_deref() {
                Some("INSERT" | "UPDATE" | "DELETE") => {
                    item["answer_md5"].as_str().map(|hash| vec![hash.to_owned()])
                }
                _ => item["label"]
                    .as_array()
                    .map(|all| all.iter().map(|it| Literal::from(it).into_text()).collect()),
            };
            task.labels = labels.ok_or_else(|| {
                task_files::error_at(path, position, "it has no label to grade by")
            })?;
        }
        Ok(Data { tasks, ..Data::default() })
    }
}

/// The indexes of the tasks whose labels the audit calls wrong.
fn read_audit(path: &Path) -> Result<Vec<String>, InputError> {
    let columns = [Column::required(&["index"]), Column::required(&["label_status"])];
    let flags = read_rows(path, &columns, |row| {
        let index = row.parsed::<u32>(0, "a whole number")?;
        let is_wrong = row.text(1).trim().eq_ignore_ascii_case("wrong");
        Ok(if is_wrong { index } else { None })
    })?;
    Ok(flags.into_iter().flatten().map(|index| index.to_string()).collect())
}

/// Whether these are the function-calling release's tasks. Both releases call their 300 tasks `standard.jsonl`, but
/// in v0.2's the table of task 13 has a column twice.
fn is_fc_set(items: &[Value]) -> bool {
    let columns = items.get(13).and_then(|it| it["table"]["table_info"]["columns"].as_array());
    let mut names = HashSet::new();
    items.len() == 300
        && columns.is_some_and(|columns| {
            columns.iter().all(|it| names.insert(it["name"].to_string().to_lowercase()))
        })
}
