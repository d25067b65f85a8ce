//! A suite as the scorer needs it: the sandbox, and each task with the replay of its answer key.

use std::collections::HashMap;
use std::sync::OnceLock;

use workbench_core::error::{Error, Result};

use super::replay::{Execution, Replay};
use crate::files::suite::{Suite, Task};
use crate::sandbox::Sandbox;

/// What a suite's episodes are scored against.
pub struct SuiteKey {
    pub(super) name: String,
    pub(super) sandbox: Sandbox,
    pub(super) mail_domain: Option<String>,
    task_by_id: HashMap<String, KeyedTask>,
}

/// A task, with the replay of its answer key once that has been needed.
pub(super) struct KeyedTask {
    pub task: Task,
    key_replay: OnceLock<Replay>,
}

impl SuiteKey {
    pub fn new(name: &str, suite: Suite) -> Self {
        let mut task_by_id = HashMap::new();
        for task in suite.tasks {
            task_by_id
                .insert(task.task_id.clone(), KeyedTask { task, key_replay: OnceLock::new() });
        }
        SuiteKey {
            name: name.to_owned(),
            mail_domain: suite.sandbox.mail_domain().map(str::to_owned),
            sandbox: suite.sandbox,
            task_by_id,
        }
    }

    pub(super) fn task(&self, task_id: &str) -> Result<&KeyedTask> {
        self.task_by_id.get(task_id).ok_or_else(|| {
            let mut ids: Vec<_> = self.task_by_id.keys().cloned().collect();
            ids.sort();
            Error::unknown_task(task_id, &ids)
        })
    }
}

impl KeyedTask {
    /// The answer key's actions. There are none if it cannot be read.
    pub fn key_actions(&self) -> Vec<&str> {
        self.task.ground_truth_actions.iter().flatten().map(String::as_str).collect()
    }

    pub fn key_replay(&self, sandbox: &Sandbox) -> Result<&Replay> {
        if let Some(replay) = self.key_replay.get() {
            return Ok(replay);
        }
        let execution = Execution::of(sandbox, &self.key_actions())?;
        let replay = execution.into_replay(Some(&self.task), None)?;
        Ok(self.key_replay.get_or_init(|| replay))
    }
}
