//! NeMo Gym's rollouts of any environment, with the rewards that Gym gave them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::{Value, json};
use workbench_core::episode::journal::Usage;
use workbench_core::error::InputError;
use workbench_core::import::{PartEpisode, Reader, RunPart};
use workbench_core::{content_hash, records};

use crate::fields::{self, UNKNOWN, items, text};
use crate::keys::blank_out;
use crate::part::LoggedRun;
use crate::tally::{self, LEFT_OUT, REWARD};
use crate::{chat, harbor, peek};

const REQUEST: &str = "responses_create_params";

/// Reads a file of rollouts as a run for each environment and model in it.
pub struct GymReader;

/// A rollout, with as much as it says of its run.
struct Rollout {
    environment: Option<String>,
    model: Option<String>,
    /// Which of its task's rollouts it is.
    index: Option<u32>,
    episode: PartEpisode,
}

impl Reader for GymReader {
    fn name(&self) -> &'static str {
        "nemo-gym"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("NeMo Gym rollouts")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let row = peek::first_row(path, REQUEST).or_else(|| peek::first_row(path, "response"))?;
        let has_response = row.get("response").is_some_and(Value::is_object);
        (has_response && row.contains_key(REQUEST) && row.contains_key(REWARD))
            .then(|| vec![path.to_owned()])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let mut rollouts = Vec::new();
        for record in records::read(path)? {
            let (place, row) = record?;
            let rollout = rollout_of(&Value::Object(row));
            rollouts.push(rollout.map_err(|cause| InputError::at(path, place, cause))?);
        }
        // Gym writes rollouts as they end, which is not the order of their trials.
        rollouts.sort_by_key(|it| it.index);
        // A rollout that failed early names no model, and is still part of the run.
        let usual_model =
            rollouts.iter().find_map(|it| it.model.clone()).unwrap_or_else(|| UNKNOWN.to_owned());
        let mut runs: IndexMap<(Option<String>, String), Vec<PartEpisode>> = IndexMap::new();
        for Rollout { environment, model, episode, .. } in rollouts {
            let model = model.unwrap_or_else(|| usual_model.clone());
            runs.entry((environment, model)).or_default().push(episode);
        }
        let mut parts = Vec::new();
        for ((environment, model), episodes) in runs {
            parts.push(part_of(environment, &model, episodes));
        }
        Ok(parts)
    }
}

fn part_of(environment: Option<String>, model: &str, mut episodes: Vec<PartEpisode>) -> RunPart {
    tally::number_trials(&mut episodes);
    // Rollouts that name no environment are ranked only with others of the same tasks.
    let benchmark = environment.unwrap_or_else(|| {
        let tasks: BTreeSet<_> = episodes.iter().map(|it| &it.task.checksum).collect();
        format!("tasks-{}", fields::short_hash(&tasks))
    });
    let started_at = episodes.iter().filter_map(|it| it.ended_at).min();
    let key = tally::run_key(started_at, &episodes);
    let run =
        LoggedRun { harness: "nemo-gym", benchmark: &benchmark, version: None, model, key: &key };
    let mut part = RunPart {
        scorer: REWARD.to_owned(),
        pools_trials: true,
        started_at,
        episodes,
        ..run.into_part()
    };
    part.priced_as = model.rsplit('/').next().map(str::to_owned);
    part.notices.push(format!(
        "run `{}` is not replayed, so its scores are NeMo Gym's own rewards",
        part.run_id
    ));
    part.episodes.iter_mut().for_each(|episode| blank_out(episode, &[]));
    tally::tell_of_gaps(&mut part);
    part
}

fn rollout_of(row: &Value) -> Result<Rollout, String> {
    let response = &row["response"];
    let input = &row[REQUEST]["input"];
    if input.is_null() {
        return Err(format!("it has no `{REQUEST}.input`"));
    }
    let prompt =
        if input.is_string() { json!([{"role": "user", "content": input}]) } else { input.clone() };
    let mut messages = chat::lines_of(prompt);

    // Some agents put their conversation into the input, which then differs between the rollouts of a task.
    let checksum = match text(&row["metadata"]["task_checksum"]) {
        Some(checksum) => checksum.to_owned(),
        None if row["task"].is_object() => content_hash(&row["task"]),
        None => content_hash(input),
    };
    let own_id = ["instance_id", "_ng_task_index", "task_id"]
        .into_iter()
        .find_map(|it| fields::id(&row[it]));
    let mut episode =
        PartEpisode::new(own_id.unwrap_or_else(|| checksum.chars().take(16).collect()), 1);
    episode.task.checksum = Some(checksum);
    episode.task.request = chat::request_in(&messages);
    messages.extend(chat::lines_of(response["output"].clone()));
    episode.final_answer = chat::answer_in(&messages);
    episode.messages = messages;
    episode.usage = usage_of(row);
    episode.error = text(&response["error"]["message"]).map(str::to_owned);
    let created =
        response["created_at"].as_f64().and_then(|it| Timestamp::from_second(it as i64).ok());
    episode.ended_at =
        created.filter(|it| it.as_second() > 0).map(|it| Offset::UTC.to_datetime(it));

    let mut reward = fields::reward(&row[REWARD])?;
    if reward.is_none() || row["mask_sample"] == true {
        episode.status = Some(LEFT_OUT.to_owned());
        reward = None;
    }
    episode.scores =
        vec![tally::score_or(REWARD, reward, "The rollout is masked, or has no reward.")];

    let names = [&row["agent_ref"]["name"], &row["environment_name"], &row["metadata"]["source"]];
    Ok(Rollout {
        environment: names.into_iter().find_map(text).map(str::to_owned),
        model: text(&response["model"]).or(text(&row[REQUEST]["model"])).map(str::to_owned),
        index: fields::count(&row["_ng_rollout_index"]),
        episode,
    })
}

/// What the whole rollout used, where that is certain. After a tool's output, `usage` may be that of the last request alone.
fn usage_of(row: &Value) -> Usage {
    if row["metadata"]["agent_result"].is_object() {
        return harbor::usage_of(&row["metadata"]);
    }
    if items(&row["response"]["output"])
        .iter()
        .any(|it| it["type"] == "function_call_output" || it["role"] == "user")
    {
        return Usage::default();
    }
    let usage = &row["response"]["usage"];
    Usage {
        input_tokens: fields::count(&usage["input_tokens"]),
        output_tokens: fields::count(&usage["output_tokens"]),
        cache_read_tokens: fields::count(&usage["input_tokens_details"]["cached_tokens"]),
        ..Usage::default()
    }
}
