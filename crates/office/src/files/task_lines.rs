//! Tasks as JSON Lines, which can ask for more than an answer key does.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use workbench_core::episode::native_name;
use workbench_core::error::InputError;
use workbench_core::python::Literal;
use workbench_core::{excerpt, limits, records};

use super::suite::{Probe, Task};
use super::{gym, speech};
use crate::action::{Action, prepare};
use crate::sandbox::Tool;

/// One task's line. Unknown fields are refused, since a misspelt one would leave a task that anything passes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    task: String,
    outcome: Option<Vec<Value>>,
    expected_answer: Option<Value>,
    check: Option<String>,
    user: Option<Value>,
    must_say: Option<Value>,
    must_not_say: Option<Value>,
    ignore_columns: Option<Vec<String>>,
    may_pass: Option<Vec<Probe>>,
    base_template: Option<String>,
    chosen_template: Option<String>,
    domains: Option<Vec<String>>,
    #[serde(rename = "comment")]
    _comment: Option<Value>,
}

/// Whether it is JSON Lines, and not plainly of something else.
pub fn is_task_lines(path: &Path) -> bool {
    if !records::is_records_file(path) {
        return false;
    }
    let Some(row) = gym::first_row(path) else { return true };
    let is_ours =
        ["task", "outcome", "expected_answer", "check"].iter().any(|it| row.contains_key(*it));
    gym::is_task_row(&row) || (is_ours && !row.contains_key("function_calls"))
}

pub fn read(path: &Path, domain: &str, root: &Path) -> Result<Vec<Task>, InputError> {
    let task = |record: Result<records::Record, InputError>| {
        let (place, fields) = record?;
        let fail = |cause: &dyn std::fmt::Display| InputError::at(path, place, cause);
        let fields = if gym::is_task_row(&fields) {
            gym::as_task_line(fields).map_err(|cause| fail(&cause))?
        } else {
            Value::Object(fields)
        };
        let line: Line = serde_json::from_value(fields).map_err(|cause| fail(&cause))?;
        let expected_answers: Option<Vec<String>> = match line.expected_answer {
            Some(Value::Array(all)) => Some(all.into_iter().map(records::cell).collect()),
            Some(only) => Some(vec![records::cell(only)]),
            None => None,
        };
        let in_field = |name: &str, cause: String| fail(&format!("in `{name}`, {cause}"));
        let phrases = |name: &str, value: Option<Value>| {
            value.map(speech::phrase_groups).transpose().map_err(|cause| in_field(name, cause))
        };
        let must_say = phrases("must_say", line.must_say)?;
        let must_not_say = phrases("must_not_say", line.must_not_say)?.map(|it| it.concat());
        let user = line.user.map(speech::user_of).transpose();
        let simulated_user = user.map_err(|cause| in_field("user", cause))?;
        let judges_words =
            expected_answers.is_some() || must_say.is_some() || must_not_say.is_some();
        if line.task.trim().is_empty()
            || (line.outcome.is_none() && line.check.is_none() && !judges_words)
        {
            return Err(fail(
                &"it needs a `task`, and an `outcome`, an `expected_answer`, a `check`, `must_say` or `must_not_say`; `\"outcome\": []` asks for no change",
            ));
        }
        if expected_answers.as_ref().is_some_and(|all| {
            all.is_empty() || all.iter().any(|it| !it.contains(char::is_alphanumeric))
        }) {
            return Err(fail(&"`expected_answer` has no letter or digit"));
        }
        let calls = line.outcome.unwrap_or_default();
        if calls.len() > limits::ACTIONS || place.row > limits::ROWS {
            return Err(fail(&format!(
                "the limits are {} tasks, and {} calls for each",
                limits::ROWS,
                limits::ACTIONS
            )));
        }
        let action = |call: &Value| {
            action_of(call).ok_or_else(|| {
                fail(&format!(
                    "`{}` is no call; write {{\"tool\": NAME, \"arguments\": {{…}}}}",
                    excerpt(&call.to_string())
                ))
            })
        };
        Ok(Task {
            domain: domain.to_owned(),
            task_id: format!("{domain}-{:03}", place.row - 1),
            task: line.task,
            base_template: line.base_template,
            chosen_template: line.chosen_template,
            task_domains: line.domains,
            ground_truth_actions: Some(calls.iter().map(action).collect::<Result<_, _>>()?),
            expected_answers,
            check_sql: line.check,
            simulated_user,
            must_say,
            must_not_say,
            ignore_columns: line.ignore_columns,
            may_pass: line.may_pass,
            origin: Some(fail(&"").within(root).to_string()),
            ..Task::default()
        })
    };
    records::read(path)?.map(task).collect()
}

/// An action's own text, or a call with a `tool` or a `name`, and with `arguments` as an object or as JSON text.
pub fn action_of(call: &Value) -> Option<String> {
    if let Value::String(text) = call {
        return Some(prepare(text));
    }
    let name = call.get("tool").or(call.get("name"))?.as_str()?;
    let arguments: Map<_, _> = match call.get("arguments") {
        Some(Value::String(text)) => serde_json::from_str(text).ok()?,
        Some(other) => other.as_object()?.clone(),
        None if call.as_object()?.len() == 1 => Map::new(),
        None => return None,
    };
    let tool =
        Tool::all().find(|it| native_name(it.name) == name).map_or(name, |it| it.name).to_owned();
    let given = arguments.into_iter().filter(|it| !it.1.is_null());
    let arguments = given.map(|(name, value)| (name, Literal::from(&value).into_text())).collect();
    Some(Action { tool, arguments }.to_string())
}

/// A task as a line of such a file.
pub fn line(task: &Task) -> String {
    let mut fields = json!({
        "task": task.task, "outcome": task.ground_truth_actions, "expected_answer": task.expected_answers, "check": task.check_sql,
        "base_template": task.base_template, "chosen_template": task.chosen_template, "domains": task.task_domains,
    });
    let rarer = [
        ("user", json!(task.simulated_user)),
        ("must_say", json!(task.must_say)),
        ("must_not_say", json!(task.must_not_say)),
        ("ignore_columns", json!(task.ignore_columns)),
        ("may_pass", json!(task.may_pass)),
    ];
    for (name, value) in rarer.into_iter().filter(|(_, value)| !value.is_null()) {
        fields[name] = value;
    }
    format!("{fields}\n")
}
