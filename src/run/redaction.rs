//! Blanks secrets out of a journal's entry.

use serde_json::Value;
use workbench_agent::secrets::blank_out;
use workbench_core::episode::journal::Entry;
use workbench_core::error::Result;
use workbench_office::scoring::{Attempt, BUILT_IN_RULES, Judge};

use super::plan::Plan;

/// The fields that pair an entry with its task, or that are fixed words.
const KEPT: [&str; 3] = ["task_id", "task", "ended_at"];

/// An episode keeps a secret only if its verdict would change without it. The sandbox or the answer key has it then, so it is
/// no secret.
pub fn without_secrets(plan: &Plan, entry: &Entry) -> Result<Value> {
    let mut value = serde_json::to_value(entry)?;
    for (name, field) in value.as_object_mut().into_iter().flatten() {
        if !KEPT.contains(&name.as_str()) {
            blank_out(field, &plan.secrets);
        }
    }
    let Some(suite) = &plan.suite.office else { return Ok(value) };
    let attempt = |actions, final_answer| {
        let mut attempt = Attempt::new(&entry.task_id, actions);
        attempt.final_answer = final_answer;
        attempt
    };
    let as_done = attempt(entry.actions.clone(), entry.final_answer.clone());
    let blanked = attempt(
        serde_json::from_value(value["actions"].clone())?,
        serde_json::from_value(value["final_answer"].clone())?,
    );
    if as_done.actions == blanked.actions && as_done.final_answer == blanked.final_answer {
        return Ok(value);
    }
    let attempts = [as_done, blanked];
    for (_, rules) in BUILT_IN_RULES {
        let verdicts = Judge::new(&plan.suite.name, suite.clone(), rules)?.verdicts(&attempts)?;
        if verdicts[0] != verdicts[1] {
            value["actions"] = entry.actions.clone().into();
            value["final_answer"] = entry.final_answer.clone().into();
            break;
        }
    }
    Ok(value)
}
