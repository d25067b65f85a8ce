//! NeMo Gym's task rows and rollouts, which are JSON Lines of Responses requests and replies.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use workbench_agent::rollout::{OUT_OF_STEPS, REQUEST, Rollout, drop_paging, request_of};
use workbench_core::episode::journal::Usage;
use workbench_core::episode::{Ending, native_name, text_of, transcript};
use workbench_core::error::InputError;
use workbench_core::{json, limits, records};

use super::results::RecordedEpisode;
use super::task_lines::action_of;
use crate::sandbox::Tool;

/// The mail domain of upstream's company, which Gym's tasks are about.
pub const MAIL_DOMAIN: &str = "atlas.com";
/// The notice that comes with Gym's tasks and rollouts.
pub const DIFFERENCES: &str = "NeMo Gym's tools are not quite ours, so verdicts here can differ from its rewards: its searches \
    are paged and take regular expressions, its replies gain `RE: `, it passes over failed calls, its clock is at 23:59, and its \
    customers and 15 of its visits differ from upstream's";

pub fn is_task_row(row: &Map<String, Value>) -> bool {
    row.contains_key(REQUEST) && row.get("response").is_none_or(Value::is_null)
}

pub fn is_task_file(path: &Path) -> bool {
    first_row(path).is_some_and(|row| is_task_row(&row))
}

/// A task row as a line of our own task files.
pub fn as_task_line(row: Map<String, Value>) -> Result<Value, &'static str> {
    let row = Value::Object(row);
    if row["environment_name"] == "workbench" {
        return Err(
            "`export nemo-gym` wrote it, and it lacks its sandbox; import the workspace that it came from",
        );
    }
    let key = row
        .get("ground_truth")
        .filter(|it| it.is_array())
        .ok_or("it has no list `ground_truth`")?;
    Ok(json!({"task": request_of(&row).ok_or("it has no user's message")?, "outcome": key}))
}

/// The model that made them, if this is a file of rollouts.
pub fn model_of_rollouts(path: &Path) -> Option<String> {
    let row = first_row(path).filter(|it| it.contains_key(REQUEST) && !is_task_row(it))?;
    let model = row["response"]["model"].as_str().filter(|it| !it.trim().is_empty());
    Some(model.unwrap_or("unknown").to_owned())
}

pub fn has_rewards(path: &Path) -> bool {
    first_row(path).is_some_and(|row| row.contains_key("reward"))
}

/// Whether every rollout that can be read is of a known task.
pub fn asks_only(path: &Path, is_known: impl Fn(&str) -> bool) -> bool {
    let Ok(rows) = records::read(path) else { return false };
    rows.map_while(Result::ok)
        .all(|(_, row)| request_of(&Value::Object(row)).is_some_and(|task| is_known(&task)))
}

/// Each rollout, with whether Gym gave it the full reward. A task that comes again is its next trial.
pub fn read_rollouts(path: &Path) -> Result<Vec<(RecordedEpisode, Option<bool>)>, InputError> {
    let mut trials = HashMap::new();
    let mut num_actions = 0;
    let episode = |record: Result<records::Record, InputError>| {
        let (place, row) = record?;
        let row = Value::Object(row);
        let fail = |cause: &str| InputError::at(path, place, cause);
        let task = request_of(&row).ok_or_else(|| fail("it has no user's message"))?;
        let rollout = Rollout::of(&row).ok_or_else(|| fail("it has no list `response.output`"))?;
        let ending = ending_of(&rollout, &row);
        let calls = rollout.calls;
        num_actions += calls.len();
        if calls.len() > limits::ACTIONS || num_actions > limits::ACTIONS_IN_FILE {
            return Err(fail(&format!(
                "the limits are {} calls for a rollout, and {} for a file",
                limits::ACTIONS,
                limits::ACTIONS_IN_FILE
            )));
        }
        let trial: &mut u16 = trials.entry(task.clone()).or_default();
        *trial =
            trial.checked_add(1).ok_or_else(|| fail("the limit is 65535 rollouts of a task"))?;
        let mut messages = transcript::read(&row[REQUEST]["input"]);
        messages.extend(transcript::read(&row["response"]["output"]));
        let episode = RecordedEpisode {
            task,
            task_id: None,
            trial: (*trial).into(),
            actions: calls.iter().map(|it| action(it, row["task_id"].is_null())).collect(),
            error: ending.error().to_owned(),
            final_answer: if let Ending::Answered(text) = ending { Some(text) } else { None },
            // A rollout has only the usage of its last request.
            usage: Usage::default(),
            messages: Some(messages),
            duration_ms: None,
            role_usage: None,
            role_cost_usd: None,
            place: Some(place),
            stated_key: row["ground_truth"]
                .as_array()
                .and_then(|calls| calls.iter().map(action_of).collect()),
        };
        Ok((episode, row["correct"].as_bool().or(row["reward"].as_f64().map(|it| it >= 1.0))))
    };
    records::read(path)?.map(episode).collect()
}

/// How a rollout ended, as far as its line shows without its calls being played.
fn ending_of(rollout: &Rollout, line: &Value) -> Ending {
    if let Some(cause) = rollout.forfeit() {
        return Ending::Failed(cause);
    }
    let Some(mut reply) = rollout.last_reply.clone() else {
        return Ending::Failed(OUT_OF_STEPS.to_owned());
    };
    let tool_names: Vec<_> = Tool::all().map(|it| it.name).collect();
    reply.flaw = reply.find_flaw(&tool_names);
    reply.ending(has_written(line))
}

/// Whether one of the built-in tools that write was called, and did not report an error.
fn has_written(line: &Value) -> bool {
    let writing: Vec<_> =
        Tool::all().filter(|it| it.is_write()).map(|it| native_name(it.name)).collect();
    let error = regex!(r#"\A(\{"output":\s*")?Error|\A\{"error""#);
    let mut write_ids = Vec::new();
    for item in line["response"]["output"].as_array().into_iter().flatten() {
        let id = &item["call_id"];
        if item["type"] == "function_call" {
            if writing.contains(&native_name(&text_of(&item["name"]))) {
                write_ids.push(id);
            }
        } else if item["type"] == "function_call_output"
            && error.is_match(&text_of(&item["output"]))
            && let Some(at) = write_ids.iter().rposition(|it| *it == id)
        {
            write_ids.remove(at);
        }
    }
    !write_ids.is_empty()
}

/// A call as an action. Gym's own tools take arguments for paging, which ours lack.
fn action((tool, text): &(String, String), has_gyms_tools: bool) -> String {
    let mut arguments = match json::parse(text) {
        Ok(Value::Object(arguments)) => arguments,
        _ if text.trim().is_empty() => Map::new(),
        _ => json::object(json!({"unreadable_arguments": text})),
    };
    if has_gyms_tools {
        drop_paging(tool, &mut arguments);
    }
    action_of(&json!({"name": native_name(tool), "arguments": arguments})).unwrap_or_default()
}

/// The first row of a JSON Lines or Parquet file, if that can be read.
pub(super) fn first_row(path: &Path) -> Option<Map<String, Value>> {
    if !records::is_records_file(path) {
        return None;
    }
    let (_, row) = records::read(path).ok()?.next()?.ok()?;
    Some(row)
}
