//! Blanks secrets out of what a run writes.

use serde_json::Value;
use workbench_agent::secrets::{blank_out, blank_out_fields};
use workbench_core::episode::RunSpec;
use workbench_core::episode::journal::Entry;
use workbench_core::error::Result;
use workbench_core::redaction::redacted;

use super::suite::LoadedSet;

/// The fields that pair an entry with its task, or that are fixed words.
const KEPT: [&str; 3] = ["task_id", "task", "ended_at"];

/// An entry as its journal is to have it. It keeps a secret only if its verdict would change without that. The task or its
/// answer has it then, so it is no secret.
pub fn without_secrets(entry: &Entry, set: &LoadedSet, secrets: &[String]) -> Result<Value> {
    let mut value = serde_json::to_value(entry)?;
    for (name, field) in value.as_object_mut().into_iter().flatten() {
        if !KEPT.contains(&name.as_str()) {
            blank_out(field, secrets);
        }
    }
    let Some(files) = &set.files else { return Ok(value) };
    let actions: Vec<String> = serde_json::from_value(value["actions"].clone())?;
    let final_answer: Option<String> = serde_json::from_value(value["final_answer"].clone())?;
    let has_secret = actions != entry.actions || final_answer != entry.final_answer;
    if has_secret && files.would_change_verdict(entry, actions, final_answer)? {
        value["actions"] = entry.actions.clone().into();
        value["final_answer"] = entry.final_answer.clone().into();
    }
    Ok(value)
}

/// Blanks them out of each part of a spec that a user, an agent or a benchmark has words in.
pub fn blank_out_spec(spec: &mut RunSpec, secrets: &[String]) {
    let maps = [&mut spec.details, &mut spec.settings.0, &mut spec.set_settings.0];
    for fields in maps.into_iter().chain(&mut spec.prompts) {
        blank_out_fields(fields, secrets);
    }
    for text in spec.conditions.iter_mut().chain(&mut spec.sample_system_prompt) {
        *text = redacted(text, secrets);
    }
}
