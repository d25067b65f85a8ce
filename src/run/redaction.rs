//! Blanks secrets out of a journal's entry, without changing what it is scored as.

use serde_json::Value;

use super::plan::Plan;
use crate::agent::secrets::redacted;
use crate::base::error::Result;
use crate::episode::journal::Entry;
use crate::scoring::{Attempt, BUILT_IN_RULES, Judge};

/// The fields that pair an entry with its task, or that are fixed words.
const KEPT: [&str; 4] = ["task_id", "task", "status", "ended_at"];

/// An action keeps a secret only if blanking it would change the verdict, in which case it is part of the task.
pub fn without_secrets(plan: &Plan, entry: &Entry, secrets: &[String]) -> Result<Value> {
    let secrets = [secrets, &entry.secrets].concat();
    let mut value = serde_json::to_value(entry)?;
    blank_out(&mut value, &secrets);
    if let Some(suite) =
        plan.suite.office.as_ref().filter(|_| value["actions"] != serde_json::json!(entry.actions))
    {
        let as_done = Attempt {
            final_answer: entry.final_answer.clone(),
            ..Attempt::new(&entry.task_id, entry.actions.clone())
        };
        let attempts = [
            Attempt {
                actions: serde_json::from_value(value["actions"].clone())?,
                ..as_done.clone()
            },
            as_done,
        ];
        for (_, rules) in BUILT_IN_RULES {
            let verdicts =
                Judge::new(&plan.suite.name, suite.clone(), rules)?.verdicts(&attempts)?;
            if verdicts[0] != verdicts[1] {
                value["actions"] = entry.actions.clone().into();
                break;
            }
        }
    }
    Ok(value)
}

fn blank_out(value: &mut Value, secrets: &[String]) {
    match value {
        Value::String(text) if secrets.iter().any(|it| text.contains(it)) => {
            *text = redacted(text, secrets)
        }
        Value::Array(items) => items.iter_mut().for_each(|item| blank_out(item, secrets)),
        Value::Object(fields) => {
            fields
                .iter_mut()
                .filter(|(name, _)| !KEPT.contains(&name.as_str()))
                .for_each(|(_, field)| blank_out(field, secrets));
        }
        _ => {}
    }
}
