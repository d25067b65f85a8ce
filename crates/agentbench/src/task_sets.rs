//! What AgentBench's environments have in common: their releases, their task sets, and a few rules of play.

use std::sync::Arc;

use serde_json::Value;
use workbench_core::episode::{
    Call, Definition, Observation, Reply, Setup, TaskSet, Texts, ToolSpec,
};
use workbench_core::error::{Error, Result};
use workbench_core::folders;

/// The paper's release, which is played in text.
pub const V0_2: &str = "v0.2";
/// The release of 2025, which is played by calling tools.
pub const FC: &str = "fc";
/// The split of our own tasks.
pub const STARTER: &str = "starter";

/// What a score on upstream's tasks is said to rest on.
pub const UPSTREAM_TASKS_LABEL: &str = "AgentBench tasks and grading, our prompts";
/// What a score on our own tasks is said to rest on.
pub const STARTER_TASKS_LABEL: &str = "our tasks and prompts, AgentBench's grading";

/// What the agent is told once it has handed in its answer.
pub const SUBMITTED: &str = "Submitted. The task is over.";

/// An environment's sets: v0.2's two, the other release's if `releases` has it, and our own, which is played as in
/// the last of `releases`. `stem` starts upstream's names for them.
///
/// A name such as `starter-db` chooses the same set as `--suite starter --environments db`. Its runs are listed under
/// that name, by which users look for them afterwards.
pub fn task_sets(environment: &str, stem: &str, releases: &[&'static str]) -> Vec<TaskSet> {
    let set = |name: &str, release: &'static str| TaskSet {
        release,
        folder: folders::AGENTBENCH_RUNS,
        system_text: (release == FC).then_some("fc.system"),
        needs_native_calls: release == FC,
        ..TaskSet::new(name)
    };
    let upstream_set = |release: &'static str, split: &'static str| TaskSet {
        suites: vec![format!("agentbench-{release}")],
        split,
        label: UPSTREAM_TASKS_LABEL,
        ..set(&format!("{stem}-{split}"), release)
    };
    let mut sets = vec![upstream_set(V0_2, "std"), upstream_set(V0_2, "dev")];
    if releases.contains(&FC) {
        let mut standard = upstream_set(FC, "std");
        standard.suites.push(format!("agentbench-{environment}"));
        sets.push(standard);
    }
    sets.push(TaskSet {
        suites: vec![format!("{STARTER}-{environment}"), STARTER.to_owned()],
        split: STARTER,
        label: STARTER_TASKS_LABEL,
        ..set(environment, releases.last().copied().unwrap_or(V0_2))
    });
    sets
}

/// The set's tasks. Ours are in `starter`, as a JSON list or JSON Lines. Upstream's are in the store, once they have been
/// imported from its `data/{file}`.
pub fn definitions(
    set: &TaskSet,
    setup: &Setup<'_>,
    starter: &str,
    file: &str,
) -> Result<Vec<Definition>> {
    if set.split == STARTER {
        let values = serde_json::Deserializer::from_str(starter)
            .into_iter()
            .collect::<Result<Vec<Value>, _>>()?;
        let tasks = values
            .iter()
            .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let definition = |(at, task): (usize, &Value)| Definition {
            sample_index: at.to_string(),
            definition: task.to_string(),
        };
        return Ok(tasks.enumerate().map(definition).collect());
    }
    let stored = setup.stored_tasks(set.release, set.split)?;
    if stored.is_empty() {
        let branch = if set.release == FC { "main" } else { V0_2 };
        return Err(Error::Setting(format!(
            "the store has no tasks for `{}`; import a checkout of AgentBench's `{branch}` branch (github.com/THUDM/AgentBench), which has them in `data/{file}`, or try `--suite {STARTER}-{}`",
            set.name, setup.benchmark
        )));
    }
    Ok(stored)
}

pub fn cannot_run(set: &TaskSet, index: &str, cause: impl std::fmt::Display) -> Error {
    Error::Setting(format!("task `{}-{index}` cannot be run: {cause}", set.name))
}

/// Prompts as [`Benchmark::prompts`](workbench_core::episode::Benchmark::prompts) gives them.
pub fn owned(prompts: &[(&str, &str)]) -> Vec<(String, String)> {
    prompts.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect()
}

/// A tool that the prompt `fc.tool.NAME` describes.
pub fn tool(texts: &Texts, name: &str, parameters: &[&str]) -> ToolSpec {
    ToolSpec::new(name, texts.get(&format!("fc.tool.{name}")), parameters)
}

/// The value of a call's first argument, whatever its name, or what to tell the agent.
pub fn first_argument<'a>(
    call: &'a Call,
    tools: &[Arc<ToolSpec>],
) -> Result<&'a Value, Observation> {
    let tool = tools
        .iter()
        .find(|it| it.name == call.name)
        .ok_or_else(|| Observation::unknown_tool(&call.name, tools))?;
    let parameter = tool.schema["required"][0].as_str().unwrap_or_default();
    call.first_value().ok_or_else(|| {
        Observation::error(format!("the arguments must be a JSON object with `{parameter}`"))
    })
}

/// A reply that calls a tool with one argument.
pub fn calling(tool: &str, parameter: &str, value: &str) -> Reply {
    Reply::calling(0, tool, Ok([(parameter.to_owned(), value.into())].into_iter().collect()))
}

pub fn extra_call_error() -> Observation {
    Observation::error("only the first call of a reply is made")
}
