//! tau-bench's results: a JSON list with an item for each task and trial.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use workbench_core::episode::journal::Usage;
use workbench_core::error::InputError;
use workbench_core::import::{ModelUsage, PartEpisode, Reader, RunPart, Score};
use workbench_core::json_stream::Entries;
use workbench_core::{file_name, open_text, regex};

use crate::fields::{self, UNKNOWN, items, text};
use crate::keys::blank_out;
use crate::part::LoggedRun;
use crate::tally::{self, REWARD};
use crate::{chat, peek};

/// Reads a file of tau-bench's results as one run.
pub struct TauBenchReader;

/// What only the name of a file says.
struct Named {
    model: String,
    /// How the agent was prompted, unless it was by tool calls.
    strategy: Option<String>,
    user_model: String,
}

impl Reader for TauBenchReader {
    fn name(&self) -> &'static str {
        "tau-bench"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("tau-bench results")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let first = peek::first_item(path, "reward")?;
        (first["traj"].is_array() && first.get("task_id").is_some()).then(|| vec![path.to_owned()])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let named = Named::of(&file_name(path));
        let mut episodes = Vec::new();
        for entry in Entries::of_list(path, open_text(path)?) {
            let entry = entry?;
            let episode = episode_of(entry.parse()?, &named.user_model);
            episodes.push(episode.map_err(|cause| entry.error(cause))?);
        }
        let task_ids: HashSet<&str> = episodes.iter().map(|it| it.task.task_id.as_str()).collect();
        let trials: HashSet<u32> = episodes.iter().map(|it| it.trial).collect();
        let mut part = LoggedRun {
            harness: "tau-bench",
            benchmark: &episodes.iter().find_map(domain_of).unwrap_or_else(|| UNKNOWN.to_owned()),
            version: None,
            model: &match &named.strategy {
                Some(strategy) => format!("{strategy}+{}", named.model),
                None => named.model.clone(),
            },
            key: &tally::run_key(None, &episodes),
        }
        .into_part();
        part.scorer = REWARD.to_owned();
        part.priced_as = Some(named.model);
        part.started_at = fields::time_of_file(path);
        part.num_planned = Some(task_ids.len().saturating_mul(trials.len()));
        part.episodes = episodes;
        tally::tell_of_gaps(&mut part);
        Ok(vec![part])
    }
}

impl Named {
    /// Reads the name that tau-bench gives a file. Any other is the model's, less its ending and any domain.
    fn of(name: &str) -> Named {
        let usual = regex!(
            r"\A(?:tool-calling|(act|react|few-shot))-(.+)-[0-9.]+_range_[0-9]+--?[0-9]+_user-(.+)-[a-z]+_[0-9]+\."
        );
        if let Some(found) = usual.captures(name) {
            return Named {
                model: found[2].to_owned(),
                strategy: found.get(1).map(|it| it.as_str().to_owned()),
                user_model: found[3].to_owned(),
            };
        }
        let model = regex!(r"(?i)([-_](airline|retail))?(\.json)?(\.gz)?\z").replace(name, "");
        let model: &str = if model.is_empty() { UNKNOWN } else { &model };
        Named { model: model.to_owned(), strategy: None, user_model: UNKNOWN.to_owned() }
    }
}

fn episode_of(mut item: Value, user_model: &str) -> Result<PartEpisode, String> {
    let task_id = fields::id(&item["task_id"]).ok_or("it has no `task_id`")?;
    let reward = fields::reward(&item["reward"])?.ok_or("it has no `reward`")?;
    let mut episode = PartEpisode::new(task_id, fields::trial(&item["trial"])?);
    let cause = failed_check(&item["info"]["reward_info"]["info"]).filter(|_| reward < 1.0);
    episode.scores = vec![Score { cause, ..Score::new(REWARD, reward) }];
    episode.messages = chat::lines_of(item["traj"].take());
    episode.final_answer = chat::answer_in(&episode.messages);

    let info = &item["info"];
    episode.error = text(&info["error"]).map(str::to_owned);
    episode.task.request = text(&info["task"]["instruction"]).map(str::to_owned);
    let action =
        |it: &Value| format!("{}({})", text(&it["name"]).unwrap_or_default(), it["kwargs"]);
    let actions: Vec<String> = items(&info["task"]["actions"]).iter().map(action).collect();
    episode.task.reference = (!actions.is_empty()).then_some(actions);
    if let Some(cost) = fields::cost(&info["user_cost"]) {
        let user = ModelUsage { model: user_model.to_owned(), usage: Usage::default() };
        episode.role_usage = Some(vec![user]);
        episode.role_cost_usd = Some(cost);
    }
    blank_out(&mut episode, &[]);
    Ok(episode)
}

/// Why an episode that was checked has no reward. tau-bench checks what was said, if the task asks for that, and the database.
fn failed_check(checks: &Value) -> Option<String> {
    let outputs = checks.as_object()?.get("outputs").and_then(Value::as_object);
    let unsaid = outputs.into_iter().flatten().filter(|(_, is_said)| **is_said == false);
    let unsaid: Vec<_> = unsaid.map(|(output, _)| format!("`{output}`")).collect();
    if unsaid.is_empty() {
        return Some(tally::WRONG_DATABASE.to_owned());
    }
    Some(format!("It never said {}.", unsaid.join(", nor ")))
}

/// The domain, which only the title of the agent's policy names.
fn domain_of(episode: &PartEpisode) -> Option<String> {
    let found =
        regex!(r"(?i)#\s*(\w+) agent policy").captures(&episode.messages.first()?.content)?;
    Some(found[1].to_lowercase())
}
