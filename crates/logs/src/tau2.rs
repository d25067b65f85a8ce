//! tau2's results: one JSON document, or a `results.json` beside a folder with a file for each simulation.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use workbench_core::episode::journal::Usage;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::InputError;
use workbench_core::import::{ModelUsage, PartEpisode, PartTask, Reader, RunPart};
use workbench_core::json_stream::Entries;
use workbench_core::text_file::read_json;
use workbench_core::{children, content_hash, file_name, json, open_text, regex};

use crate::fields::{self, UNKNOWN, items, text};
use crate::keys::{blank_out, keys_in};
use crate::part::LoggedRun;
use crate::tally::{self, REWARD};
use crate::{chat, peek};

const RESULTS: &str = "results.json";
const SIMULATIONS: &str = "simulations";

/// Reads tau2's results, in either form, as one run.
pub struct Tau2Reader;

impl Reader for Tau2Reader {
    fn name(&self) -> &'static str {
        "tau2"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("tau2 results")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        if !path.is_dir() {
            return is_results(path).then(|| vec![path.to_owned()]);
        }
        if !path.join(SIMULATIONS).is_dir() || !is_results(&path.join(RESULTS)) {
            return None;
        }
        let mut files = simulation_files(path);
        files.push(path.join(RESULTS));
        Some(files)
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let results_file = if path.is_dir() { path.join(RESULTS) } else { path.to_owned() };
        let (results, mut episodes) = read_results(&results_file)?;
        if path.is_dir() && episodes.is_empty() {
            for file in simulation_files(path) {
                let episode = episode_of(&read_json::<Value>(&file)?);
                episodes.push(episode.map_err(|cause| InputError::new(&file, cause))?);
            }
        }
        if episodes.is_empty() {
            return Err(InputError::new(path, "it holds tau2's settings, but no simulations"));
        }
        Ok(vec![part_of(&results, episodes)])
    }

    fn folder_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let folder = file.parent()?;
        if file.ends_with(RESULTS) {
            return Some(folder);
        }
        if folder.ends_with(SIMULATIONS) { folder.parent() } else { None }
    }
}

fn is_results(file: &Path) -> bool {
    peek::field(file, "info")
        .is_some_and(|info| info["agent_info"].is_object() && info["environment_info"].is_object())
}

fn simulation_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = children(&folder.join(SIMULATIONS));
    files.retain(|it| it.is_file() && regex!(r"\A[^.].*\.json(\.gz)?\z").is_match(&file_name(it)));
    files
}

/// A document less its simulations, and those as episodes. They are parsed one at a time, since they are most of it.
fn read_results(path: &Path) -> Result<(Value, Vec<PartEpisode>), InputError> {
    let mut results = Map::new();
    let mut episodes = Vec::new();
    for field in Entries::of_object(path, open_text(path)?) {
        let field = field.map_err(|problem| InputError::new(path, problem.cause))?;
        let Some(start) = regex!(r#"\A\{\s*"simulations"\s*:"#).find(&field.text) else {
            let parsed = json::parse(&field.text).map_err(|cause| InputError::new(path, cause))?;
            results.extend(json::object(parsed));
            continue;
        };
        for entry in Entries::of_list(path, &field.text.as_bytes()[start.end()..]) {
            let entry = entry?;
            episodes
                .push(episode_of(&entry.parse::<Value>()?).map_err(|cause| entry.error(cause))?);
        }
    }
    Ok((Value::Object(results), episodes))
}

fn part_of(results: &Value, mut episodes: Vec<PartEpisode>) -> RunPart {
    let info = &results["info"];
    let model = text(&info["agent_info"]["llm"]).unwrap_or(UNKNOWN);
    let user_model = text(&info["user_info"]["llm"]).unwrap_or(UNKNOWN);
    let tasks: HashMap<String, &Value> = items(&results["tasks"])
        .iter()
        .filter_map(|it| Some((fields::id(&it["id"])?, it)))
        .collect();
    for episode in &mut episodes {
        if let Some(task) = tasks.get(&episode.task.task_id) {
            describe_task(&mut episode.task, task);
        }
        for user in episode.role_usage.iter_mut().flatten() {
            user.model = user_model.to_owned();
        }
    }

    let started_at = fields::time(&results["timestamp"]);
    // A run that is carried on keeps its time and its first simulation, and so stays the same run.
    let first =
        episodes.iter().filter_map(|it| it.details.as_ref().map(|id| (it.ended_at, id))).min();
    let key = match first {
        Some((_, id)) => tally::run_key(started_at, id),
        None => tally::run_key(started_at, &episodes),
    };
    let benchmark = text(&info["environment_info"]["domain_name"]).unwrap_or(UNKNOWN);
    let mut part =
        LoggedRun { harness: "tau2", benchmark, version: None, model, key: &key }.into_part();
    let played: HashSet<&str> = episodes.iter().map(|it| it.task.task_id.as_str()).collect();
    let last_trial = episodes.iter().map(|it| it.trial).max();
    let num_trials = fields::count(&info["num_trials"]).max(last_trial).unwrap_or(1);
    part.num_trials = Some(num_trials);
    part.num_planned = Some(tasks.len().max(played.len()).saturating_mul(num_trials as usize));
    part.scorer = REWARD.to_owned();
    part.pools_trials = true;
    part.started_at = started_at;
    part.priced_as = model.rsplit('/').next().map(str::to_owned);
    part.conditions = text(&info["user_info"]["llm"]).map(|it| format!("user played by {it}"));
    part.episodes = episodes;
    let keys = keys_in(info);
    part.episodes.iter_mut().for_each(|episode| blank_out(episode, &keys));
    tally::tell_of_gaps(&mut part);
    part
}

fn describe_task(described: &mut PartTask, task: &Value) {
    let instructions = &task["user_scenario"]["instructions"];
    let parts = ["reason_for_call", "known_info", "unknown_info", "task_instructions"];
    let paragraphs: Vec<&str> = text(instructions)
        .into_iter()
        .chain(parts.into_iter().filter_map(|it| text(&instructions[it])))
        .collect();
    let action =
        |it: &Value| format!("{}({})", text(&it["name"]).unwrap_or_default(), it["arguments"]);
    let actions: Vec<String> =
        items(&task["evaluation_criteria"]["actions"]).iter().map(action).collect();
    // Only these two are hashed, since each release of tau2 adds other fields to the same tasks.
    described.checksum = Some(content_hash(&(&paragraphs, &actions)));
    described.request = (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"));
    described.reference = (!actions.is_empty()).then_some(actions);
}

/// The kinds of check that cost a simulation its reward, in sentences.
fn failed_checks(reward_info: &Value) -> Option<String> {
    let unmet = |checks: &str, field: &str| {
        let failed = items(&reward_info[checks]).iter().filter(|it| it["met"] == false);
        failed.filter_map(|it| text(&it[field])).map(|it| format!(" (`{it}`)")).collect::<String>()
    };
    let mut sentences = Vec::new();
    for (kind, reward) in reward_info["reward_breakdown"].as_object()? {
        if reward.as_f64().is_some_and(|it| it < 1.0) {
            sentences.push(match kind.as_str() {
                "DB" => tally::WRONG_DATABASE.to_owned(),
                "ACTION" => "It did not make every expected call.".to_owned(),
                "COMMUNICATE" => format!(
                    "It did not tell the user all that it had to{}.",
                    unmet("communicate_checks", "info")
                ),
                "NL_ASSERTION" => format!(
                    "tau2's judge found an assertion unmet{}.",
                    unmet("nl_assertions", "nl_assertion")
                ),
                other => format!("It failed tau2's `{other}` check."),
            });
        }
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn episode_of(simulation: &Value) -> Result<PartEpisode, String> {
    let task_id = fields::id(&simulation["task_id"]).ok_or("it has no `task_id`")?;
    let mut episode = PartEpisode::new(task_id, fields::trial(&simulation["trial"])?);
    let mut reward = fields::reward(&simulation["reward_info"]["reward"])?;
    match text(&simulation["termination_reason"]) {
        None | Some("user_stop" | "agent_stop") => {}
        Some("max_steps" | "timeout") => episode.status = Some("task limit reached".to_owned()),
        Some("context_window_exceeded") => episode.status = Some("agent context limit".to_owned()),
        // tau2 leaves these out of its own figures.
        Some("infrastructure_error") => {
            episode.status = Some("server error".to_owned());
            reward = None;
        }
        Some(other) => episode.error = Some(format!("It ended with `{other}`.")),
    }
    let mut score = tally::score_or(REWARD, reward, "The simulation was not scored.");
    if reward.is_some_and(|it| it < 1.0) {
        score.cause = failed_checks(&simulation["reward_info"]);
    }
    episode.scores = vec![score];
    episode.details = text(&simulation["id"]).map(|id| json!({"id": id}).to_string());
    episode.duration_ms =
        simulation["duration"].as_f64().map(|seconds| (seconds * 1000.0).round() as u64);
    episode.ended_at = fields::time(&simulation["end_time"]);

    let messages = items(&simulation["messages"]);
    episode.messages = if messages.is_empty() {
        spoken_lines(items(&simulation["ticks"]))
    } else {
        messages.iter().flat_map(lines_of).collect()
    };
    episode.final_answer = chat::answer_in(&episode.messages);
    episode.usage = Usage {
        cost_usd: fields::cost(&simulation["agent_cost"]),
        ..usage_of(messages, "assistant")
    };
    episode.role_cost_usd = fields::cost(&simulation["user_cost"]);
    let user = ModelUsage { model: UNKNOWN.to_owned(), usage: usage_of(messages, "user") };
    if episode.role_cost_usd.is_some() || user.usage.input_tokens.is_some() {
        episode.role_usage = Some(vec![user]);
    }
    Ok(episode)
}

fn usage_of(messages: &[Value], role: &str) -> Usage {
    let usages = || {
        messages
            .iter()
            .filter(|it| it["role"] == role && it["usage"].is_object())
            .map(|it| &it["usage"])
    };
    Usage {
        num_requests: u32::try_from(usages().count()).ok().filter(|it| *it > 0),
        input_tokens: fields::total(usages().map(|it| &it["prompt_tokens"])),
        output_tokens: fields::total(usages().map(|it| &it["completion_tokens"])),
        ..Usage::default()
    }
}

fn lines_of(message: &Value) -> Vec<TranscriptLine> {
    if let Some(results) = message["tool_messages"].as_array() {
        return results.iter().flat_map(lines_of).collect();
    }
    let role = text(&message["role"]).unwrap_or(UNKNOWN);
    let mut lines = chat::lines_of(json!([{"role": role, "content": message["content"]}]));
    if message["is_audio"] == true {
        lines.push(TranscriptLine::said(role, chat::mark("audio")));
    }
    lines.extend(items(&message["tool_calls"]).iter().map(|it| call_of(role, it)));
    lines
}

/// A call by either side, since in some domains the user has tools too.
fn call_of(role: &str, call: &Value) -> TranscriptLine {
    let tool = text(&call["name"]).unwrap_or(UNKNOWN).to_owned();
    TranscriptLine { tool: Some(tool), ..TranscriptLine::said(role, call["arguments"].to_string()) }
}

/// The words of a voice call, which is recorded as what each side said and did in each tick of a clock.
fn spoken_lines(ticks: &[Value]) -> Vec<TranscriptLine> {
    if ticks.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![TranscriptLine::said("system", chat::mark("audio"))];
    for tick in ticks {
        for (side, role) in [("user", "user"), ("agent", "assistant")] {
            let words = tick[format!("{side}_chunk")]["content"].as_str().unwrap_or_default();
            let goes_on = lines.last().is_some_and(|it| it.role == role && it.tool.is_none());
            if !goes_on && !words.trim().is_empty() {
                lines.push(TranscriptLine::said(role, words));
            } else if goes_on && let Some(last) = lines.last_mut() {
                last.content.push_str(words);
            }
            lines.extend(
                items(&tick[format!("{side}_tool_calls")]).iter().map(|it| call_of(role, it)),
            );
            lines.extend(items(&tick[format!("{side}_tool_results")]).iter().flat_map(lines_of));
        }
    }
    lines
}
