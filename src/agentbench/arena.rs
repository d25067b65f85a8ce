//! A set of database or shell tasks as an [`Environment`].

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::attempt::{Attempt, Exercise, Protocol};
use super::{db, os};
use crate::agent::{Assignment, Environment, World};
use crate::error::{Error, Result};
use crate::formats::content_hash;

/// A suite that `run` and `serve` take.
#[derive(Clone, Copy)]
pub struct Runnable {
    pub suite: &'static str,
    pub environment: &'static str,
    /// How the ids of its tasks start.
    pub task_set: &'static str,
    /// Our own tasks, as a stream of JSON. Upstream's come from the store.
    built_in: Option<&'static str>,
}

pub const RUNNABLE: [Runnable; 4] = [
    Runnable { suite: "agentbench-db", environment: "db", task_set: "dbbench-std", built_in: None },
    Runnable { suite: "agentbench-os", environment: "os", task_set: "os-std", built_in: None },
    Runnable {
        suite: "starter-db",
        environment: "db",
        task_set: "db",
        built_in: Some(include_str!("../../data/starter/db.jsonl")),
    },
    Runnable {
        suite: "starter-os",
        environment: "os",
        task_set: "os",
        built_in: Some(include_str!("../../data/starter/os.json")),
    },
];

/// A task as its file has it.
#[derive(Deserialize, serde::Serialize)]
pub struct Definition {
    sample_index: String,
    definition: String,
}

pub struct Arena {
    pub runnable: Runnable,
    pub protocol: &'static Protocol,
    pub prompt: String,
    pub tasks_hash: String,
    tasks: IndexMap<String, Arc<dyn Exercise>>,
}

impl Runnable {
    pub fn named(suite: &str) -> Option<Runnable> {
        RUNNABLE.into_iter().find(|it| it.suite == suite)
    }

    pub fn of_task(task_id: &str) -> Option<Runnable> {
        RUNNABLE
            .into_iter()
            .find(|it| task_id.strip_prefix(it.task_set).is_some_and(|rest| rest.starts_with('-')))
    }

    /// What its scores are, and so what they can be compared with.
    pub fn label(self) -> &'static str {
        match self.built_in {
            None => "AgentBench tasks and grading, our prompts",
            Some(_) => "our tasks and prompts, AgentBench's grading",
        }
    }

    /// `imported` are the store's tasks for its environment. It fails if the environment cannot be had.
    pub fn arena(self, imported: Vec<Definition>, prompt: Option<&str>) -> Result<Arena> {
        let definitions = self.built_in.map_or(Ok(imported), definitions_in)?;
        if definitions.is_empty() {
            return Err(Error::Setting(format!(
                "the store has no tasks for `{}`; import a checkout of AgentBench's `main` branch, or try `--suite starter-{}`",
                self.suite, self.environment
            )));
        }
        let host = (self.environment == "os").then(os::Host::find).transpose()?.map(Arc::new);
        let task = |Definition { sample_index, definition }: &Definition| {
            let task_id = format!("{}-{sample_index}", self.task_set);
            let exercise = match &host {
                Some(host) => os::Task::read(definition, host.clone())
                    .map(|it| Arc::new(it) as Arc<dyn Exercise>),
                None => serde_json::from_str::<db::Task>(definition)
                    .map(|it| Arc::new(it) as _)
                    .map_err(|it| it.to_string()),
            };
            let exercise = exercise.map_err(|cause| {
                Error::Setting(format!("task `{task_id}` cannot be run: {cause}"))
            })?;
            Ok((task_id, exercise))
        };
        let protocol = if host.is_some() { &os::PROTOCOL } else { &db::PROTOCOL };
        Ok(Arena {
            runnable: self,
            protocol,
            prompt: prompt.unwrap_or(protocol.prompt).to_owned(),
            tasks_hash: content_hash(&definitions),
            tasks: definitions.iter().map(task).collect::<Result<_>>()?,
        })
    }
}

impl Arena {
    pub fn assignments(&self) -> Vec<Assignment> {
        let assignment = |(task_id, exercise): (&String, &Arc<dyn Exercise>)| Assignment {
            task_id: task_id.clone(),
            domain: self.runnable.suite.to_owned(),
            request: exercise.request(),
            toolkits: None,
        };
        self.tasks.iter().map(assignment).collect()
    }
}

impl Environment for Arena {
    fn start(&self, task: &Assignment) -> Box<dyn World> {
        // Every assignment is one of ours.
        Box::new(Attempt::new(
            self.protocol,
            self.prompt.clone(),
            self.tasks[&task.task_id].clone(),
        ))
    }
}

fn definitions_in(text: &str) -> Result<Vec<Definition>> {
    let values =
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>()?;
    let tasks =
        values.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    Ok(tasks
        .enumerate()
        .map(|(at, task)| Definition { sample_index: at.to_string(), definition: task.to_string() })
        .collect())
}
