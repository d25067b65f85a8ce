//! What a run is of: a WorkBench suite or an AgentBench one, in the terms that a plan needs.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::options::{RunOptions, ToolSelection};
use super::plan::Fields;
use crate::agent::office::{Office, toolkit_named};
use crate::agent::{Assignment, Environment, Prompts, ToolSpec, object};
use crate::agentbench::Runnable;
use crate::error::{Error, Result};
use crate::formats::layout;
use crate::formats::suite::{Suite, Task};
use crate::sandbox::with_clock;
use crate::workspace::Workspace;

pub struct Subject {
    /// In this store, and wherever it has no namesake.
    pub name: String,
    pub wanted_name: String,
    pub suite_hash: String,
    pub requests_hash: String,
    /// What scores on it can be compared with.
    pub standing: &'static str,
    /// It has a folder of journals for each domain.
    pub folder: &'static str,
    pub environment: Arc<dyn Environment>,
    pub system_prompt: String,
    pub tools: Vec<Arc<ToolSpec>>,
    pub tasks: Vec<Offer>,
    /// What else a run records of it.
    pub details: Fields,
    /// A run on this also leaves upstream's files, and a copy of it.
    pub office: Option<Suite>,
}

#[derive(Clone)]
pub struct Offer {
    pub assignment: Assignment,
    /// A guess at how many steps it takes.
    pub length: usize,
    /// Why it cannot be run.
    pub obstacle: Option<String>,
}

impl Workspace {
    pub(super) fn subject(&mut self, options: &RunOptions) -> Result<Subject> {
        let stored = self.store.suites()?;
        let is_free = |name: &&str| stored.iter().all(|it| it.suite != *name);
        match options.suite.as_deref().filter(is_free).and_then(Runnable::named) {
            Some(runnable) => self.agentbench_subject(runnable, options),
            None => self.office_subject(options),
        }
    }

    fn office_subject(&mut self, options: &RunOptions) -> Result<Subject> {
        // The state that a held store last had may not have the workspace's suite as it now is.
        if self.is_stale && options.suite.is_none() && self.current_suite()?.is_some() {
            self.use_scratch_store()?;
        }
        let stored = self.choose_suite(options.suite.as_deref())?;
        let suite = self.store.suite(&stored)?;
        let office = Office::new(suite.sandbox.clone(), &options.prompts);
        Ok(Subject {
            standing: match stored.upstream_version.as_deref() {
                Some("v2") => {
                    "scores on it can stand beside the published ones, though our prompts are not upstream's"
                }
                _ => {
                    "it is not upstream's `v2`, so scores on it do not compare with the published ones"
                }
            },
            details: object(json!({
                "act_without_confirmation": !options.prompts.autonomy.is_empty(),
                "datetime_prefix": with_clock(&options.prompts.system, stored.clock),
            })),
            name: stored.suite,
            wanted_name: stored.wanted_name,
            suite_hash: stored.suite_hash,
            requests_hash: stored.requests_hash,
            folder: layout::RESULTS,
            system_prompt: office.system_prompt.clone(),
            tools: office.tools.clone(),
            environment: Arc::new(office),
            tasks: offers(&suite, options.tool_selection),
            office: Some(suite),
        })
    }

    fn agentbench_subject(&self, runnable: Runnable, options: &RunOptions) -> Result<Subject> {
        if options.tool_selection != ToolSelection::All {
            return Err(Error::Setting(format!(
                "`{}` has no toolkits to select from",
                runnable.suite
            )));
        }
        let prompt =
            Some(options.prompts.system.as_str()).filter(|it| *it != Prompts::default().system);
        let arena = runnable.arena(
            self.store.records(sql!("agentbench/definitions"), &[&runnable.environment])?,
            prompt,
        )?;
        let tasks: Vec<_> = arena
            .assignments()
            .into_iter()
            .map(|assignment| Offer { assignment, length: 0, obstacle: None })
            .collect();
        Ok(Subject {
            name: runnable.suite.to_owned(),
            wanted_name: runnable.suite.to_owned(),
            suite_hash: arena.tasks_hash.clone(),
            requests_hash: arena.tasks_hash.clone(),
            standing: runnable.label(),
            folder: layout::AGENTBENCH_RUNS,
            system_prompt: arena.prompt.clone(),
            tools: arena.protocol.tool_specs(),
            environment: Arc::new(arena),
            details: object(json!({"label": runnable.label(), "num_tasks": tasks.len()})),
            tasks,
            office: None,
        })
    }
}

fn offers(suite: &Suite, selection: ToolSelection) -> Vec<Offer> {
    let mut texts = HashMap::new();
    suite.tasks.iter().for_each(|task| *texts.entry((&task.domain, &task.task)).or_insert(0) += 1);
    let offer = |task: &Task| {
        // A task that lists none has the one that its domain is named after.
        let listed = || task.task_domains.clone().unwrap_or_else(|| vec![task.domain.clone()]);
        let toolkits = (selection == ToolSelection::Domains).then(listed);
        let obstacle = match &task.key_error {
            Some(cause) => Some(format!("has a broken answer key: {cause}")),
            None if texts.get(&(&task.domain, &task.task)) > Some(&1) => {
                Some("has the same text as another".to_owned())
            }
            None if toolkits.iter().flatten().any(|it| toolkit_named(it).is_none()) => {
                Some("does not list its toolkits by their registered names".to_owned())
            }
            None => None,
        };
        Offer {
            assignment: Assignment {
                task_id: task.task_id.clone(),
                domain: task.domain.clone(),
                request: task.task.clone(),
                toolkits,
            },
            length: [&task.ground_truth_actions, &task.task_domains]
                .into_iter()
                .flatten()
                .map(Vec::len)
                .sum(),
            obstacle,
        }
    };
    suite.tasks.iter().map(offer).collect()
}
