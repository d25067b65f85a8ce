//! Turns Inspect's scores into numbers as it does, and checks their means against the figures that the log states.
//!
//! A score is named `SCORER`, or `SCORER/KEY` for one key of a map. `:REDUCER` follows where epochs are combined by
//! something other than their mean. Every epoch of a sample then has the combined value.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value;
use workbench_core::import::{ENVIRONMENT_SCORER, Score};
use workbench_core::{counted, excerpt, shortened};

use super::header::{Header, StatedScore};
use super::log_file::Log;
use super::outline::plain_text;
use super::sample::{Mark, Sample};

/// The most scores that a log may have, which is its scorers times its samples.
const MAX_SCORES: usize = 5_000_000;
/// How many characters of a scorer's explanation are kept.
const CAUSE_LENGTH: usize = 500;

/// Each sample's score by one scorer, once Inspect has combined its epochs.
#[derive(Deserialize)]
pub(super) struct Reduction {
    scorer: String,
    reducer: Option<String>,
    samples: Vec<ReducedScore>,
}

#[derive(Deserialize)]
struct ReducedScore {
    #[serde(default)]
    sample_id: Value,
    #[serde(default)]
    value: Value,
}

pub(super) struct Scoring {
    pub default_scorer: String,
    pub notices: Vec<String>,
}

/// Gives each sample's episode its scores.
pub(super) fn add_scores(log: &mut Log) -> Result<Scoring, String> {
    let Log { header, samples, reductions } = log;
    let header = &*header;
    let mut reduced = Vec::new();
    for Reduction { scorer, reducer, samples } in reductions.iter() {
        let suffix = reducer_suffix(reducer.as_deref());
        if !suffix.is_empty() {
            let by_id = samples.iter().map(|it| (plain_text(&it.sample_id), &it.value));
            reduced.push((scorer, suffix, by_id.collect::<HashMap<_, _>>()));
        }
    }

    let mut names: IndexSet<String> = IndexSet::new();
    let mut num_unreadable = 0;
    let num_samples = samples.len();
    for sample in samples.iter_mut() {
        let mut scores: IndexMap<String, Score> = IndexMap::new();
        for (scorer, mark) in &sample.marks {
            for (name, value) in named_values(scorer, &mark.value, "") {
                let mut score = score_of(&name, value, scorer, header);
                if score.cause.is_some() {
                    num_unreadable += u64::from(score.score.is_some());
                } else if score.score < Some(1.0) {
                    score.cause = cause_of(mark, sample);
                }
                scores.insert(name, score);
            }
        }
        for (scorer, suffix, by_id) in &reduced {
            if sample.marks.contains_key(scorer.as_str())
                && let Some(value) = by_id.get(&sample.episode.task.task_id)
            {
                for (name, value) in named_values(scorer, value, suffix) {
                    scores.insert(name.clone(), score_of(&name, value, scorer, header));
                }
            }
        }
        names.extend(scores.keys().cloned());
        if names.len().saturating_mul(num_samples) > MAX_SCORES {
            return Err(format!("it has over {MAX_SCORES} scores, which is the limit"));
        }
        sample.episode.scores = scores.into_values().collect();
    }

    let default_scorer = default_scorer(header, samples, &names);
    let mut notices = notices(header, samples, &names, &default_scorer);
    if num_unreadable > 0 {
        let count = counted(num_unreadable, "score");
        notices.push(format!("{count} could not be read as a number; like Inspect, we count 0"));
    }
    Ok(Scoring { default_scorer, notices })
}

/// What a reducer adds to a score's name. The mean adds nothing, since the store takes that itself.
pub(super) fn reducer_suffix(reducer: Option<&str>) -> String {
    match reducer {
        None | Some("mean") => String::new(),
        Some(other) => format!(":{other}"),
    }
}

/// A value under its scorer's name, or each value of a map under its own. Inspect leaves out `NaN`, which is null here.
fn named_values<'a>(scorer: &str, value: &'a Value, suffix: &str) -> Vec<(String, &'a Value)> {
    let mut named: Vec<(String, &Value)> = match value.as_object() {
        Some(map) => map.iter().map(|(key, it)| (format!("{scorer}/{key}{suffix}"), it)).collect(),
        None => vec![(format!("{scorer}{suffix}"), value)],
    };
    named.retain(|it| !it.1.is_null());
    named
}

/// It has a cause only if the value is no number. That counts as 0 if Inspect took its scorer's mean, and otherwise not at all.
fn score_of(name: &str, value: &Value, scorer: &str, header: &Header) -> Score {
    if let Some(number) = number_of(value) {
        return Score::new(name, number);
    }
    let is_averaged =
        header.results.scores.iter().any(|it| it.scorer == scorer && it.mean().is_some());
    Score {
        score: is_averaged.then_some(0.0),
        cause: Some(format!("Its score is `{}`, which is no number.", excerpt(&plain_text(value)))),
        ..Score::new(name, 0.0)
    }
}

/// What Inspect's `value_to_float` makes of a value.
fn number_of(value: &Value) -> Option<f64> {
    let text = match value {
        Value::Bool(is_true) => return Some(f64::from(u8::from(*is_true))),
        Value::String(text) => text,
        other => return other.as_f64(),
    };
    match (text.as_str(), text.to_lowercase().as_str()) {
        ("C", _) | (_, "yes" | "true") => Some(1.0),
        ("P", _) => Some(0.5),
        ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
        _ => text.trim().parse::<f64>().ok().filter(|it| it.is_finite()),
    }
}

/// Why a sample fell short. Many scorers give the model's own reply as their explanation, which explains nothing.
fn cause_of(mark: &Mark, sample: &Sample) -> Option<String> {
    if sample.episode.error.is_some() {
        return sample.episode.error.clone();
    }
    if mark.explanation.is_some() && mark.explanation != sample.episode.final_answer {
        return mark.explanation.as_deref().map(|it| shortened(it, CAUSE_LENGTH));
    }
    let answer = mark.answer.as_deref().filter(|it| !it.is_empty())?;
    Some(format!("Its scorer took its answer to be `{}`.", excerpt(answer)))
}

/// The score that Inspect shows first, or else the first that there is.
fn default_scorer(header: &Header, samples: &[Sample], names: &IndexSet<String>) -> String {
    let Some(stated) = header.headline_score() else {
        let first_mark = samples.iter().find_map(|it| it.marks.keys().next());
        return names.first().or(first_mark).map_or(ENVIRONMENT_SCORER, String::as_str).to_owned();
    };
    let name = name_of(stated, names);
    if names.contains(&name) {
        return name;
    }
    // A scorer may give maps, and have a metric of its own over them.
    let is_of_scorer = |it: &&String| it.split('/').next() == Some(stated.scorer.as_str());
    names.iter().find(is_of_scorer).cloned().unwrap_or(name)
}

fn name_of(stated: &StatedScore, names: &IndexSet<String>) -> String {
    let StatedScore { name, scorer, reducer, .. } = stated;
    let suffix = reducer_suffix(reducer.as_deref());
    let of_key = format!("{scorer}/{name}{suffix}");
    if name != scorer || names.contains(&of_key) { of_key } else { format!("{scorer}{suffix}") }
}

/// What the log lacks, and where Inspect's figures are not ours.
fn notices(
    header: &Header,
    samples: &[Sample],
    names: &IndexSet<String>,
    default: &str,
) -> Vec<String> {
    let num_planned = header.num_planned(samples.len());
    let is_scored = |it: &&Sample| value_of(it, default).is_some();
    let num_scored = samples.iter().filter(is_scored).count();
    let num_valid = samples.iter().filter(|it| !it.is_invalid).count();
    let scored = format!("{num_scored} of {num_planned} samples have a score by `{default}`");

    let mut notices = Vec::new();
    if !header.is_finished() {
        notices
            .push(format!("the log is unfinished, with the status `{}`; {scored}", header.status));
    } else if num_valid < num_planned || num_scored == 0 {
        notices.push(format!("only {scored}, so the run gets no score"));
    } else if num_scored < num_planned {
        notices.push(format!("{scored}; like Inspect, we leave out the rest"));
    }

    for stated in &header.results.scores {
        let mut name = name_of(stated, names);
        let mut metric = stated.mean();
        if header.headline_score().is_some_and(|it| std::ptr::eq(it, stated)) {
            let declared = header.spec.headline_metric.as_ref().and_then(|it| it.metric.as_ref());
            let declared = declared.and_then(|it| stated.metrics.get_key_value(it));
            metric = declared.or(metric).or(stated.metrics.first());
            name = default.to_owned();
        }
        let Some((metric_name, metric)) = metric else { continue };
        let Some(figure) = metric.value else { continue };
        let states =
            format!("Inspect states {figure:.4} as the `{metric_name}` of `{}`", stated.name);
        match mean_over_tasks(samples, &name) {
            Some(mean) if (mean - figure).abs() <= 1e-6 * figure.abs().max(1.0) => {}
            Some(mean) => {
                notices.push(format!("{states}, but the samples' mean by `{name}` is {mean:.4}"))
            }
            None => notices.push(format!("{states}, but no sample has a score by `{name}`")),
        }
    }
    notices
}

fn value_of(sample: &Sample, name: &str) -> Option<f64> {
    sample.episode.scores.iter().find(|it| it.scorer == name)?.score
}

/// The mean that the store will show. The samples must be in the order of their ids.
fn mean_over_tasks(samples: &[Sample], name: &str) -> Option<f64> {
    let mean = |values: Vec<f64>| {
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let tasks =
        samples.chunk_by(|left, right| left.episode.task.task_id == right.episode.task.task_id);
    let task_mean =
        |epochs: &[Sample]| mean(epochs.iter().filter_map(|it| value_of(it, name)).collect());
    mean(tasks.filter_map(task_mean).collect())
}
