//! lm-eval's output: a `results_TIME.json`, and beside it a `samples_TASK_TIME.jsonl` for each task.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use jiff::civil::DateTime;
use serde_json::Value;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::InputError;
use workbench_core::import::{PartEpisode, Reader, RunPart, Score, StatedScore};
use workbench_core::text_file::read_json;
use workbench_core::{children, counted, file_name, records, regex};

use crate::fields::{self, UNKNOWN, items, text};
use crate::part::LoggedRun;
use crate::{chat, peek, tally};

/// The filter of a task that has no others.
const NO_FILTER: &str = "none";

/// Reads each task's samples as a run, with a scorer for each metric and filter.
pub struct LmEvalReader;

impl Reader for LmEvalReader {
    fn name(&self) -> &'static str {
        "lm-eval"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("lm-eval samples")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let mut files = vec![path.to_owned()];
        if is_results(path) {
            files.extend(samples_beside(path));
        } else if is_samples(path) {
            files.extend(results_beside(path));
        } else {
            return None;
        }
        Some(files)
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        if !is_results(path) {
            let results: Value = match results_beside(path).first() {
                Some(file) => read_json(file)?,
                None => Value::Null,
            };
            return Ok(vec![read_samples(path, &results)?]);
        }
        let results: Value = read_json(path)?;
        let files = samples_beside(path);
        let mut parts =
            files.iter().map(|it| read_samples(it, &results)).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = parts.first_mut() else {
            let cause = "no `samples_TASK_TIME.jsonl` of the same time lies beside it; run lm-eval with `--log_samples`";
            return Err(InputError::new(path, cause));
        };
        let num_tasks = results["configs"].as_object().map_or(0, |it| it.len());
        if num_tasks > files.len() {
            let tasks = counted((num_tasks - files.len()) as u64, "task");
            first
                .notices
                .push(format!("left out {tasks} of `{}`, for lack of samples", path.display()));
        }
        Ok(parts)
    }
}

/// Whether the file has figures by task, under names such as `acc,none`.
fn is_results(file: &Path) -> bool {
    let Some(Value::Object(tasks)) = peek::field(file, "results") else { return false };
    tasks.values().filter_map(Value::as_object).flat_map(|it| it.keys()).any(|it| it.contains(','))
}

fn is_samples(file: &Path) -> bool {
    peek::first_row(file, "doc_id")
        .is_some_and(|row| row.contains_key("doc_id") && row.contains_key("filtered_resps"))
}

fn samples_beside(results: &Path) -> Vec<PathBuf> {
    written_with(results, |it| file_name(it).starts_with("samples_") || is_samples(it))
}

fn results_beside(samples: &Path) -> Vec<PathBuf> {
    written_with(samples, |it| file_name(it).starts_with("results_") || is_results(it))
}

/// The files of a kind that lie beside this one and have the same time in their names, which is all that links them.
/// The start of its name is enough to tell the kind, so that a damaged file is refused and not taken to be missing.
fn written_with(file: &Path, is_of_kind: fn(&Path) -> bool) -> Vec<PathBuf> {
    let (_, Some(time)) = split_name(file) else { return Vec::new() };
    let mut files = children(file.parent().unwrap_or(file));
    files.retain(|it| split_name(it).1.as_ref() == Some(&time) && is_of_kind(it));
    files
}

/// The task and the time in a file's name.
fn split_name(file: &Path) -> (String, Option<String>) {
    let name = file_name(file);
    let pattern = regex!(
        r"(?s)\A(?:samples_)?(.+?)(?:_([0-9-]{10}T[0-9-]{8}(?:\.[0-9]+)?))?(?:\.jsonl?|\.parquet)?(?:\.gz)?\z"
    );
    match pattern.captures(&name) {
        Some(found) => (found[1].to_owned(), found.get(2).map(|it| it.as_str().to_owned())),
        None => (UNKNOWN.to_owned(), None),
    }
}

/// One task's run. `results` is null if that file is missing.
fn read_samples(path: &Path, results: &Value) -> Result<RunPart, InputError> {
    let (task, time) = split_name(path);
    let task = task.as_str();
    let mut episodes: IndexMap<u32, PartEpisode> = IndexMap::new();
    let mut scorers: IndexSet<(String, String)> = IndexSet::new();
    for record in records::read(path)? {
        let (place, row) = record?;
        let row = Value::Object(row);
        let fail = |cause: &str| InputError::at(path, place, cause);
        let doc_id =
            fields::count(&row["doc_id"]).ok_or_else(|| fail("it has no whole number `doc_id`"))?;
        let (Some(filter), Some(metrics)) = (text(&row["filter"]), row["metrics"].as_array())
        else {
            return Err(fail(
                "it lacks `filter` or `metrics`, which only early releases of lm-eval leave out",
            ));
        };
        let episode = episodes.entry(doc_id).or_insert_with(|| episode_of(doc_id, &row));
        for metric in metrics.iter().filter_map(text) {
            let scorer = scorer_name(metric, filter);
            if episode.scores.iter().any(|it| it.scorer == scorer) {
                return Err(fail(&format!("document {doc_id} has a second `{scorer}`")));
            }
            let value = &row[metric];
            let number = value.as_f64().or(value.as_bool().map(|it| f64::from(u8::from(it))));
            let score = if is_averaged(&results["configs"][task], metric) { number } else { None };
            episode.scores.push(tally::score_or(
                &scorer,
                score,
                "The metric has no score for one document.",
            ));
            scorers.insert((metric.to_owned(), filter.to_owned()));
        }
    }
    if episodes.is_empty() {
        return Err(InputError::new(path, "it has no samples"));
    }

    let num_numbered = episodes.keys().max().map_or(0, |it| *it as usize + 1);
    let episodes: Vec<PartEpisode> = episodes.into_values().collect();
    let started_at =
        time.as_deref().and_then(|it| DateTime::strptime("%Y-%m-%dT%H-%M-%S", it.get(..19)?).ok());
    let key = if results.is_null() {
        tally::run_key(started_at, &episodes)
    } else {
        tally::run_key(started_at, &(&time, &results["date"]))
    };
    let model = text(&results["model_name"]).unwrap_or(UNKNOWN);
    let version = fields::id(&results["versions"][task]).filter(|it| it != "N/A");
    let mut part = LoggedRun {
        harness: "lm-eval",
        benchmark: task,
        version: version.as_deref(),
        model,
        key: &key,
    }
    .into_part();
    part.episodes = episodes;
    part.started_at = started_at;
    part.conditions = conditions_of(results, task);
    let num_evaluated = fields::count(&results["n-samples"][task]["effective"]);
    part.num_planned = Some(num_evaluated.map_or(num_numbered, |it| it as usize));
    if results.is_null() {
        part.notices.push(format!(
            "no `results_TIME.json` lies beside `{}`, so its model and its number of documents are not known",
            path.display()
        ));
    }
    set_scorers(&mut part, &scorers, results, task);
    tally::tell_of_gaps(&mut part);
    Ok(part)
}

/// Chooses the default scorer, and sets each one's stated score beside ours.
fn set_scorers(
    part: &mut RunPart,
    scorers: &IndexSet<(String, String)>,
    results: &Value,
    task: &str,
) {
    let is_by_document = |(metric, filter): &&(String, String)| {
        !tally::scores_by(part, &scorer_name(metric, filter)).is_empty()
    };
    let by_document: Vec<_> = scorers.iter().filter(is_by_document).collect();
    // Runs are ranked and gated by the default, highest first.
    let can_rank = by_document.iter().find(|it| results["higher_is_better"][task][&it.0] != false);
    let default = can_rank.or(by_document.first()).copied().or(scorers.first());
    part.scorer = default.map(|(metric, filter)| scorer_name(metric, filter)).unwrap_or_default();
    if can_rank.is_none() && !by_document.is_empty() {
        reverse_default(part);
    }
    for (metric, filter) in scorers {
        let Some(score) = results["results"][task][format!("{metric},{filter}")].as_f64() else {
            continue;
        };
        let scorer = scorer_name(metric, filter);
        if Some(part.episodes.len()) >= part.num_planned {
            tally::check_stated(part, &scorer, score);
        }
        part.stated_scores.push(StatedScore { scorer, score });
    }
}

/// Makes one less the default scorer's value the default, since lower is better by that scorer.
fn reverse_default(part: &mut RunPart) {
    let reversed = format!("1-{}", part.scorer);
    for episode in &mut part.episodes {
        let own = episode.scores.iter().find(|it| it.scorer == part.scorer);
        if let Some(score) = own.and_then(|it| it.score) {
            episode.scores.push(Score::new(&reversed, 1.0 - score));
        }
    }
    part.notices.push(format!(
        "lower is better by `{}`, so run `{}` is ranked and gated by `{reversed}`",
        part.scorer, part.run_id
    ));
    part.scorer = reversed;
}

fn scorer_name(metric: &str, filter: &str) -> String {
    if filter == NO_FILTER { metric.to_owned() } else { format!("{metric},{filter}") }
}

/// Whether a task's figure for this metric is the mean of its documents' values.
fn is_averaged(config: &Value, metric: &str) -> bool {
    let listed = items(&config["metric_list"]).iter().find(|it| it["metric"] == metric);
    match listed.and_then(|it| text(&it["aggregation"])) {
        Some(aggregation) => ["mean", "nanmean"].contains(&aggregation),
        None => metric != "perplexity",
    }
}

/// The settings that change a task's score without changing its version.
fn conditions_of(results: &Value, task: &str) -> Option<String> {
    let mut conditions = Vec::new();
    if let Some(num_shots @ 1..) = fields::count(&results["n-shot"][task]) {
        conditions.push(format!("{num_shots}-shot"));
    }
    let sizes = &results["n-samples"][task];
    if let (Some(used), Some(all)) =
        (fields::count(&sizes["effective"]), fields::count(&sizes["original"]))
        && used < all
    {
        conditions.push(format!("limited to {used} of {all} documents"));
    }
    (!conditions.is_empty()).then(|| conditions.join("; "))
}

fn episode_of(doc_id: u32, row: &Value) -> PartEpisode {
    let cell = |value: &Value| chat::without_media(&records::cell(value.clone())).into_owned();
    let request = |at: usize| &row["arguments"][format!("gen_args_{at}")];
    let mut episode = PartEpisode::new(doc_id.to_string(), 1);
    let prompt = cell(&request(0)["arg_0"]);
    episode.task.checksum = text(&row["doc_hash"]).map(str::to_owned);
    episode.task.reference = Some(vec![cell(&row["target"])]);
    episode.task.request = Some(prompt.clone());
    episode.final_answer =
        row["filtered_resps"][0].is_string().then(|| cell(&row["filtered_resps"][0]));
    episode.messages.push(TranscriptLine::said("user", prompt));
    for (at, responses) in items(&row["resps"]).iter().enumerate() {
        for response in items(responses) {
            // A multiple-choice task has the model rate each choice, and not write.
            let said = match request(at)["arg_1"].as_str() {
                Some(choice) if response.is_array() => {
                    format!("{} (log-likelihood {})", choice.trim(), cell(&response[0]))
                }
                _ => cell(response),
            };
            episode.messages.push(TranscriptLine::said("assistant", said));
        }
    }
    episode
}
