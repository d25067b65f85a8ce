//! Harbor's jobs: a folder with a `result.json`, and in it a folder with another for each trial.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use jiff::civil::DateTime;
use serde_json::Value;
use workbench_core::episode::journal::Usage;
use workbench_core::error::InputError;
use workbench_core::import::{PartEpisode, Progress, Reader, RunPart, Score};
use workbench_core::text_file::read_json;
use workbench_core::{children, file_name};

use crate::fields::{self, items, text};
use crate::keys::{SHORTEST_KEY, blank_out, keys_in};
use crate::part::LoggedRun;
use crate::tally::{self, LEFT_OUT, REWARD};
use crate::{atif, chat, peek};

const RESULT: &str = "result.json";
const CONFIG: &str = "config.json";
const CANCELLED: &str = "cancelled";

/// Reads a Harbor job as a run for each agent, model and benchmark in it, or a trajectory by itself.
pub struct HarborReader;

/// Whose trials make up one run.
#[derive(PartialEq, Eq, Hash)]
struct Entrant {
    agent: String,
    model: Option<String>,
    benchmark: String,
    /// A hash of its provider and its arguments, if only those tell it from another agent of the job.
    variant: Option<String>,
}

struct Trial {
    episode: PartEpisode,
    started_at: Option<DateTime>,
    rewards: IndexMap<String, f64>,
    /// Whether Harbor counts it in the job's mean.
    is_counted: bool,
    notices: Vec<String>,
}

impl Reader for HarborReader {
    fn name(&self) -> &'static str {
        "harbor"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("Harbor jobs")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        if !path.is_dir() {
            return (atif::is_trajectory(path) || is_trial(path)).then(|| vec![path.to_owned()]);
        }
        if !is_job(path) {
            return None;
        }
        let mut files = vec![path.join(RESULT), path.join(CONFIG)];
        for trial in trials_of(path) {
            files.push(trial.join(RESULT));
            files.extend(atif::files_in(&trial));
            files.extend(children(&trial.join("steps")).iter().flat_map(|it| atif::files_in(it)));
        }
        Some(files)
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        self.read_with_progress(path, &|_| {})
    }

    fn read_with_progress(
        &self,
        path: &Path,
        progress: Progress<'_>,
    ) -> Result<Vec<RunPart>, InputError> {
        if path.is_dir() {
            return read_job(path, progress);
        }
        if is_trial(path) {
            let cause = "it is one trial of a Harbor job; import the job's folder, which has a `result.json` of its own";
            return Err(InputError::new(path, cause));
        }
        Ok(vec![atif::read_alone(path)?])
    }

    fn folder_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        if !file.ends_with(RESULT) && !file.ends_with(atif::FILE) {
            return None;
        }
        file.ancestors().skip(1).take(3).find(|it| is_job(it))
    }
}

fn is_job(folder: &Path) -> bool {
    peek::field(&folder.join(RESULT), "n_total_trials").is_some()
}

fn is_trial(file: &Path) -> bool {
    peek::field(file, "trial_uri").is_some()
}

/// The folders of the trials that have ended.
fn trials_of(job: &Path) -> Vec<PathBuf> {
    children(job).into_iter().filter(|it| it.join(RESULT).is_file()).collect()
}

fn read_job(folder: &Path, progress: Progress<'_>) -> Result<Vec<RunPart>, InputError> {
    let job: Value = read_json(&folder.join(RESULT))?;
    let config_path = folder.join(CONFIG);
    let config: Value = if config_path.is_file() { read_json(&config_path)? } else { Value::Null };
    let mut runs: IndexMap<Entrant, Vec<Trial>> = IndexMap::new();
    let trial_folders = trials_of(folder);
    for (at, trial_folder) in trial_folders.iter().enumerate() {
        progress(at as f64 / trial_folders.len() as f64);
        let (entrant, trial) = read_trial(trial_folder, items(&config["agents"]))?;
        runs.entry(entrant).or_default().push(trial);
    }
    if runs.is_empty() {
        return Err(InputError::new(
            folder,
            "it is a Harbor job, but no trial in it has a `result.json`",
        ));
    }

    let num_in_job = fields::count(&job["n_total_trials"]).unwrap_or(0) as usize;
    let num_missing = num_in_job.saturating_sub(runs.values().map(Vec::len).sum());
    let num_agents = runs.len().max(items(&config["agents"]).len());
    let benchmarks: IndexSet<&str> = runs.keys().map(|it| it.benchmark.as_str()).collect();
    let has_one_benchmark = benchmarks.len() == 1 && items(&config["datasets"]).len() <= 1;
    let mut parts = Vec::new();
    for (entrant, trials) in runs {
        let mut part = part_of(&job, &config, &entrant, trials);
        // A job records only its total. With several benchmarks, any run may be the one that lacks trials.
        part.num_planned = Some(if has_one_benchmark && num_missing > 0 {
            num_in_job / num_agents
        } else {
            part.episodes.len() + num_missing
        });
        tally::tell_of_gaps(&mut part);
        if num_missing == 0 && entrant.variant.is_none() && !job["finished_at"].is_null() {
            check_stated(&mut part, &job, &entrant);
        }
        parts.push(part);
    }
    Ok(parts)
}

fn part_of(job: &Value, config: &Value, entrant: &Entrant, mut trials: Vec<Trial>) -> RunPart {
    let started_at = fields::time(&job["started_at"]);
    let dataset =
        items(&config["datasets"]).iter().find(|it| it["name"] == entrant.benchmark.as_str());
    let mut model = atif::agent_name(&entrant.agent, entrant.model.as_deref());
    if let Some(variant) = &entrant.variant {
        model += &format!("+{variant}");
    }
    let mut part = LoggedRun {
        harness: "harbor",
        benchmark: &entrant.benchmark,
        version: dataset.and_then(|it| text(&it["version"])),
        model: &model,
        key: &tally::run_key(started_at, &job["id"]),
    }
    .into_part();
    part.started_at = started_at;
    part.priced_as = entrant.model.clone();
    part.pools_trials = true;

    trials.sort_by_key(|it| it.started_at);
    let counted = trials.iter().filter(|it| it.is_counted);
    let mut scorers: IndexSet<String> = counted.flat_map(|it| it.rewards.keys().cloned()).collect();
    part.scorer = match scorers.first() {
        Some(first) if !scorers.contains(REWARD) => first.clone(),
        _ => REWARD.to_owned(),
    };
    scorers.insert(part.scorer.clone());
    for mut trial in trials {
        let scores: Vec<Score> = scorers.iter().map(|scorer| trial.score(scorer)).collect();
        trial.episode.scores = scores;
        part.episodes.push(trial.episode);
        part.notices.extend(trial.notices);
    }
    tally::number_trials(&mut part.episodes);
    let num_played = part.episodes.iter().map(|it| it.trial).max();
    part.num_trials = num_played.max(fields::count(&config["n_attempts"]));
    part
}

/// Compares each reward's mean with the job's. Harbor calls it `mean` if there is one reward, and else by the reward's name.
fn check_stated(part: &mut RunPart, job: &Value, entrant: &Entrant) {
    let names = [Some(&entrant.agent), entrant.model.as_ref(), Some(&entrant.benchmark)];
    let names: Vec<&str> = names.into_iter().flatten().map(String::as_str).collect();
    let metrics = &job["stats"]["evals"][names.join("__")]["metrics"][0];
    for (name, value) in metrics.as_object().into_iter().flatten() {
        let scorer = if name == "mean" { part.scorer.clone() } else { name.clone() };
        if let Some(stated) = value.as_f64() {
            tally::check_stated(part, &scorer, stated);
        }
    }
}

/// Harbor counts agents of one name and model as one, even if they have other providers or arguments.
fn variant_of(agent: &Value, jobs_agents: &[Value]) -> Option<String> {
    let names = |it: &'_ Value| {
        let model = text(&it["model_name"]).and_then(|name| name.rsplit('/').next());
        (it["name"].clone(), model.map(str::to_owned))
    };
    let setup = |it: &'_ Value| fields::short_hash(&(&it["model_name"], &it["kwargs"]));
    let namesakes = jobs_agents.iter().filter(|it| names(it) == names(agent));
    let setups: IndexSet<String> = namesakes.map(setup).collect();
    (setups.len() > 1).then(|| setup(agent))
}

fn read_trial(folder: &Path, jobs_agents: &[Value]) -> Result<(Entrant, Trial), InputError> {
    let path = folder.join(RESULT);
    let result: Value = read_json(&path)?;
    let lacks = |name: &str| InputError::new(&path, format!("it has no `{name}`"));
    let agent = &result["agent_info"];
    let entrant = Entrant {
        agent: text(&agent["name"]).ok_or_else(|| lacks("agent_info.name"))?.to_owned(),
        model: text(&agent["model_info"]["name"]).map(str::to_owned),
        benchmark: text(&result["source"]).unwrap_or("adhoc").to_owned(),
        variant: variant_of(&result["config"]["agent"], jobs_agents),
    };
    let mut rewards = IndexMap::new();
    for (name, value) in result["verifier_result"]["rewards"].as_object().into_iter().flatten() {
        let fail = || InputError::new(&path, format!("its reward `{name}` is not a number"));
        rewards.insert(name.clone(), value.as_f64().ok_or_else(fail)?);
    }

    let task_name = text(&result["task_name"]).ok_or_else(|| lacks("task_name"))?;
    let mut episode = PartEpisode::new(task_name, 1);
    episode.task.checksum = text(&result["task_checksum"]).map(str::to_owned);
    episode.usage = usage_of(&result);
    let started_at = fields::time(&result["started_at"]);
    episode.ended_at = fields::time(&result["finished_at"]);
    if let (Some(start), Some(end)) = (started_at, episode.ended_at) {
        episode.duration_ms = u64::try_from(end.duration_since(start).as_millis()).ok();
    }

    let steps = items(&result["step_results"]);
    let exception = [&result]
        .into_iter()
        .chain(steps)
        .map(|it| &it["exception_info"])
        .find(|it| it.is_object());
    episode.error = exception.map(|it| error_of(it, &result["config"]));
    // A Harbor that writes `reward_valid` leaves out the trials for which it is false. An earlier one counts them all.
    if exception.is_some_and(|it| it["exception_type"] == "CancelledError") {
        episode.status = Some(CANCELLED.to_owned());
    } else if result["reward_valid"] == false {
        episode.status = Some(LEFT_OUT.to_owned());
    }
    let is_counted = episode.status.is_none();

    let mut step_folders = children(&folder.join("steps"));
    step_folders.sort_by_key(|it| {
        steps.iter().position(|step| step["step_name"] == file_name(it).as_str())
    });
    let mut trajectories = atif::files_in(folder);
    trajectories.extend(step_folders.iter().flat_map(|it| atif::files_in(it)));
    let mut notices = Vec::new();
    for trajectory in trajectories {
        match atif::read_lines(&trajectory) {
            Ok(lines) => episode.messages.extend(lines),
            Err(problem) => notices.push(format!("{problem}; its trial is kept without it")),
        }
    }
    episode.task.request = chat::request_in(&episode.messages);
    episode.final_answer = chat::answer_in(&episode.messages);
    blank_out(&mut episode, &keys_in(&result["config"]));
    Ok((entrant, Trial { episode, started_at, rewards, is_counted, notices }))
}

/// What a trial's agent used. A trial of several steps records that for each.
pub(crate) fn usage_of(result: &Value) -> Usage {
    let contexts: Vec<&Value> = if result["agent_result"].is_object() {
        vec![&result["agent_result"]]
    } else {
        items(&result["step_results"]).iter().map(|it| &it["agent_result"]).collect()
    };
    let total = |name: &str| fields::total(contexts.iter().map(|it| &it[name]));
    let costs = contexts.iter().filter_map(|it| fields::cost(&it["cost_usd"]));
    Usage {
        input_tokens: total("n_input_tokens"),
        output_tokens: total("n_output_tokens"),
        cache_read_tokens: total("n_cache_tokens"),
        cost_usd: costs.reduce(|sum, cost| sum + cost),
        ..Usage::default()
    }
}

/// An exception in words. Its message may quote a command, so the values of the trial's variables are taken out.
fn error_of(exception: &Value, config: &Value) -> String {
    let mut message = text(&exception["exception_message"]).unwrap_or_default().to_owned();
    for owner in ["agent", "user_agent", "environment", "verifier"] {
        for (name, value) in config[owner]["env"].as_object().into_iter().flatten() {
            if let Some(value) = value.as_str()
                && value.len() >= SHORTEST_KEY
            {
                message = message.replace(value, &format!("${name}"));
            }
        }
    }
    format!("{}: {message}", text(&exception["exception_type"]).unwrap_or("Error"))
}

impl Trial {
    fn score(&self, scorer: &str) -> Score {
        if !self.is_counted {
            return tally::score_or(scorer, None, "The trial has no valid reward.");
        }
        let reward = self.rewards.get(scorer).copied();
        let lacking =
            reward.is_none().then_some("The trial has no such reward, which Harbor counts as 0.");
        let error = self.episode.error.as_deref().filter(|_| reward < Some(1.0));
        let causes: Vec<&str> = lacking.into_iter().chain(error).collect();
        let cause = (!causes.is_empty()).then(|| causes.join(" "));
        Score { cause, ..Score::new(scorer, reward.unwrap_or(0.0)) }
    }
}
