//! Transcripts in Harbor's Agent Trajectory Interchange Format (ATIF).

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use workbench_core::episode::journal::Usage;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::InputError;
use workbench_core::import::{PartEpisode, RunPart};
use workbench_core::text_file::read_json;

use crate::fields::{self, UNKNOWN, items, text};
use crate::keys::blank_out;
use crate::part::LoggedRun;
use crate::tally::{REWARD, score_or};
use crate::{chat, peek};

pub(crate) const FILE: &str = "trajectory.json";
/// The folders of a trial in which its trajectory may lie.
const FOLDERS: [&str; 4] =
    ["agent", "artifacts", "artifacts/logs/agent", "artifacts/logs/artifacts"];

pub(crate) fn is_trajectory(path: &Path) -> bool {
    let version = peek::field(path, "schema_version");
    version.as_ref().and_then(Value::as_str).is_some_and(|it| it.starts_with("ATIF"))
}

/// The trajectory of a trial or of one of its steps, and then the files that carry it on after a summary.
pub(crate) fn files_in(trial: &Path) -> Vec<PathBuf> {
    let mut places = FOLDERS.into_iter().map(|it| trial.join(it).join(FILE));
    let Some(first) = places.find(|it| it.is_file()) else { return Vec::new() };
    let mut files = vec![first.clone()];
    let later = (1_u32..).map(|it| first.with_file_name(format!("trajectory.cont-{it}.json")));
    files.extend(later.take_while(|it| it.is_file()));
    files
}

pub(crate) fn read_lines(path: &Path) -> Result<Vec<TranscriptLine>, InputError> {
    lines_of(path, &read_json::<Value>(path)?)
}

/// A trajectory outside a job, as a run of one episode with no score.
pub(crate) fn read_alone(path: &Path) -> Result<RunPart, InputError> {
    let trajectory: Value = read_json(path)?;
    let key = fields::short_hash(&trajectory);
    let mut episode = PartEpisode::new(key.clone(), 1);
    episode.messages = lines_of(path, &trajectory)?;
    episode.task.request = chat::request_in(&episode.messages);
    episode.final_answer = chat::answer_in(&episode.messages);
    episode.scores = vec![score_or(REWARD, None, "A trajectory records no reward.")];
    let metrics = &trajectory["final_metrics"];
    episode.usage = Usage {
        input_tokens: fields::count(&metrics["total_prompt_tokens"]),
        output_tokens: fields::count(&metrics["total_completion_tokens"]),
        cache_read_tokens: fields::count(&metrics["total_cached_tokens"]),
        cost_usd: fields::cost(&metrics["total_cost_usd"]),
        ..Usage::default()
    };

    let agent = &trajectory["agent"];
    let model = text(&agent["model_name"]).map(|it| it.split_once('/').map_or(it, |it| it.1));
    let name = agent_name(text(&agent["name"]).unwrap_or(UNKNOWN), model);
    let run = LoggedRun {
        harness: "harbor",
        benchmark: "trajectories",
        version: None,
        model: &name,
        key: &key,
    };
    blank_out(&mut episode, &[]);
    let notice = format!(
        "`{}` is a transcript with no score; import its job's folder to get the rewards",
        path.display()
    );
    Ok(RunPart {
        scorer: REWARD.to_owned(),
        priced_as: model.map(str::to_owned),
        started_at: fields::time(&trajectory["steps"][0]["timestamp"]),
        episodes: vec![episode],
        notices: vec![notice],
        ..run.into_part()
    })
}

/// An agent with its model, since a score in Harbor is of the two together.
pub(crate) fn agent_name(agent: &str, model: Option<&str>) -> String {
    match model {
        Some(model) => format!("{agent}+{model}"),
        None => agent.to_owned(),
    }
}

fn lines_of(path: &Path, trajectory: &Value) -> Result<Vec<TranscriptLine>, InputError> {
    let Some(steps) = trajectory["steps"].as_array() else {
        return Err(InputError::new(path, "it has no list `steps`"));
    };
    let mut messages = Vec::new();
    for step in steps {
        let role = if step["source"] == "agent" {
            "assistant"
        } else {
            text(&step["source"]).unwrap_or(UNKNOWN)
        };
        let call = |it: &Value| json!({"function": {"name": it["function_name"], "arguments": it["arguments"]}});
        let calls: Vec<Value> = items(&step["tool_calls"]).iter().map(call).collect();
        messages.push(json!({
            "role": role,
            "content": step["message"],
            "reasoning_content": step["reasoning_content"],
            "tool_calls": calls,
        }));
        for result in items(&step["observation"]["results"]) {
            messages.push(json!({"role": "tool", "content": result["content"]}));
        }
    }
    Ok(chat::lines_of(Value::Array(messages)))
}
