//! Runs in the format of Every Eval Ever: a file of scores for each, and beside it one of samples.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use workbench_core::error::{Error, Result};
use workbench_core::{content_hash, records, whole_file};

use super::arguments_object;
use super::conversations::{ChosenRun, Conversation, THINKING};
use crate::report::{Export, Reports, spool_beside};

const SCHEMA_VERSION: &str = "0.3.0";

/// A score of a run.
#[derive(Deserialize)]
struct Metric {
    run_id: String,
    name: String,
    lower_is_better: bool,
    score: f64,
    low: Option<f64>,
    high: Option<f64>,
    min_score: f64,
    max_score: f64,
    model_id: String,
    open_weights: Option<bool>,
}

/// One run's two files, before they are written.
struct Evaluation<'a> {
    chosen: &'a ChosenRun,
    /// The run's scores, of which there is at least one.
    scores: &'a [Metric],
    model_id: String,
    /// `COLLECTION/DEVELOPER/MODEL`
    folder: String,
    timestamp: i64,
    /// Where each of its samples is in the spool: its start and its length.
    samples: Vec<(u64, usize)>,
}

impl Reports<'_> {
    /// Writes those of the runs that have a score into the folder `data` under the export's path. Returns how many.
    pub(crate) fn export_eee(self, runs: &[ChosenRun], export: &Export) -> Result<u64> {
        let scores: Vec<Metric> =
            self.store.records(sql!("report/training", "scores"), &[&export.runs.to_json()])?;
        let timestamp = jiff::Timestamp::now().as_second();
        let mut evaluations = HashMap::<&str, Evaluation<'_>>::new();
        for scores in scores.chunk_by(|left, right| left.run_id == right.run_id) {
            let Some(chosen) = runs.iter().find(|it| it.run.run_id == scores[0].run_id) else {
                continue;
            };
            let benchmark = chosen.run.benchmarks.first().map_or("unknown", String::as_str);
            let collection = self.scoreboard_of(&chosen.run).collection().unwrap_or(benchmark);
            let model_id = model_id(chosen, &scores[0]);
            let folder = format!("{}/{model_id}", folder_name(collection));
            let evaluation =
                Evaluation { chosen, scores, model_id, folder, timestamp, samples: Vec::new() };
            evaluations.insert(chosen.run.run_id.as_str(), evaluation);
        }
        if evaluations.is_empty() {
            return Err(Error::Nothing("run with a score to export".to_owned()));
        }

        // Episodes come by task, and there may be more runs than open files, so the samples of all wait in one.
        let mut spool = spool_beside(&export.path.join("data"))?;
        let mut spooled: u64 = 0;
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        let scored: Vec<&ChosenRun> = evaluations.values().map(|it| it.chosen).collect();
        self.for_each_conversation(
            &scored,
            &export.runs,
            |run| run.rules.as_deref(),
            &mut |mut episode| {
                let Some(evaluation) = evaluations.get_mut(episode.run_id.as_str()) else {
                    return Ok(());
                };
                let Some(metric) = evaluation.scores.iter().find(|it| it.name == episode.task_set)
                else {
                    return Ok(());
                };
                if withheld.stand_in(&episode.run_id, &episode.task_id).is_some() {
                    episode.leave_out_text();
                }
                let fields = sample(&episode, &evaluation.model_id, metric.max_score);
                let line = format!("{}\n", evaluation.with_schema_and_id(fields));
                evaluation.samples.push((spooled, line.len()));
                spooled += line.len() as u64;
                spool.write_all(line.as_bytes()).map_err(Error::writing(&export.path))
            },
        )?;
        spool.flush().map_err(Error::writing(&export.path))?;
        for evaluation in evaluations.values() {
            evaluation.write(spool.get_mut(), export)?;
        }
        Ok(evaluations.len() as u64)
    }
}

impl Evaluation<'_> {
    fn write(&self, spool: &mut File, export: &Export) -> Result<()> {
        let ChosenRun { run, is_scripted, rules, .. } = self.chosen;
        // Files that were exported earlier have this in their names' hash even if there are no rule sets.
        let hashed_rules = rules.as_deref().unwrap_or("2026");
        let stem = format!("data/{}/{}", self.folder, uuid_of(&(&run.run_id, hashed_rules)));
        let samples = format!("{stem}_samples.jsonl");
        whole_file::write(&export.path.join(&samples), |file| {
            for &(start, length) in &self.samples {
                let mut line = vec![0; length];
                spool.seek(SeekFrom::Start(start))?;
                spool.read_exact(&mut line)?;
                file.write_all(&line)?;
            }
            Ok(())
        })?;
        let availability = match self.scores[0].open_weights {
            Some(true) => "open_weights",
            Some(false) => "closed_weights",
            None => "unknown",
        };
        let mut details = json!({"run_id": run.run_id, "is_scripted": is_scripted.to_string()});
        if let Some(rules) = rules {
            details["rules"] = json!(rules);
        }
        let summary = self.with_schema_and_id(json!({
            "retrieved_timestamp": self.timestamp.to_string(),
            "source_metadata": {"source_type": "evaluation_run", "source_organization_name": "unknown", "evaluator_relationship": "third_party"},
            "eval_library": {"name": "workbench", "version": env!("CARGO_PKG_VERSION"), "additional_details": details},
            "model_info": {"name": run.model, "id": self.model_id, "additional_details": {"deployment_type": "unknown", "model_availability": availability}},
            "evaluation_results": self.scores.iter().map(|it| evaluation_result(it, &run.suite)).collect::<Value>(),
            "detailed_evaluation_results": {"format": "jsonl", "file_path": samples, "total_rows": self.samples.len()},
        }));
        whole_file::write(&export.path.join(stem + ".json"), |file| {
            Ok(writeln!(file, "{summary:#}")?)
        })
    }

    /// These fields, after the two with which the summary and every sample start.
    fn with_schema_and_id(&self, fields: Value) -> Value {
        let id = format!("{}/{}", self.folder, self.timestamp);
        let head = json!({"schema_version": SCHEMA_VERSION, "evaluation_id": id});
        let all: Map<String, Value> =
            [head, fields].into_iter().flat_map(workbench_core::json::object).collect();
        all.into()
    }
}

/// `DEVELOPER/MODEL`, each of which names a folder.
fn model_id(chosen: &ChosenRun, score: &Metric) -> String {
    let (developer, model) = if chosen.is_scripted {
        ("scripted", chosen.run.model.as_str())
    } else {
        score.model_id.split_once('/').unwrap_or(("unknown", score.model_id.as_str()))
    };
    format!("{}/{}", folder_name(developer), folder_name(model))
}

fn folder_name(name: &str) -> String {
    regex!(r"^\.|[^\w.+-]|^$").replace_all(name, "_").into_owned()
}

/// A UUID in the form of version 4, but made from a hash, so that a second export replaces the first.
fn uuid_of(value: &impl serde::Serialize) -> String {
    let hash = content_hash(value);
    format!(
        "{}-{}-4{}-8{}-{}",
        &hash[..8],
        &hash[8..12],
        &hash[12..15],
        &hash[15..18],
        &hash[18..30]
    )
}

fn evaluation_result(metric: &Metric, suite: &str) -> Value {
    let Metric { name, lower_is_better, score, low, high, min_score, max_score, .. } = metric;
    let mut details = json!({"score": score});
    if let (Some(lower), Some(upper)) = (low, high) {
        details["uncertainty"] = json!({"confidence_interval": {"lower": lower, "upper": upper, "confidence_level": 0.95}});
    }
    json!({
        "evaluation_name": name,
        "source_data": {"dataset_name": suite, "source_type": "other"},
        "metric_config": {"lower_is_better": lower_is_better, "score_type": "continuous", "min_score": min_score, "max_score": max_score},
        "score_details": details,
    })
}

fn sample(episode: &Conversation, model_id: &str, max_score: f64) -> Value {
    let as_texts = |text: &str| {
        let arguments = workbench_core::json::object(arguments_object(text));
        arguments.into_iter().map(|(name, value)| (name, records::cell(value))).collect()
    };
    let messages = episode.messages(as_texts);
    let mut attributions = Vec::new();
    if !episode.answer.is_empty()
        && messages.last().is_some_and(|it| it["content"] == episode.answer.as_str())
    {
        let at = messages.len() - 1;
        attributions.push(json!({
            "turn_idx": at,
            "source": format!("messages[{at}].content"),
            "extracted_value": episode.answer,
            "extraction_method": "final_reply",
            "is_terminal": true,
        }));
    }
    let messages = messages.into_iter().zip(0..).map(|(message, at)| {
        let mut turn = json!({"turn_idx": at, "role": message["role"], "content": message["content"]});
        if let Some(thinking) = message.get(THINKING) {
            turn["reasoning_trace"] = thinking.clone();
        }
        if let Some(calls) = message["tool_calls"].as_array() {
            let call = |it: &Value| json!({"id": it["id"], "name": it["function"]["name"], "arguments": it["function"]["arguments"]});
            turn["tool_calls"] = calls.iter().map(call).collect();
        } else if message["role"] == "tool" {
            turn["tool_call_id"] = json!([message["tool_call_id"]]);
        }
        turn
    });
    let mut metadata = json!({"trial": episode.trial.to_string()});
    if let Some(has_side_effect) = episode.has_side_effect {
        metadata["side_effect"] = has_side_effect.to_string().into();
    }
    json!({
        "model_id": model_id,
        "evaluation_name": episode.task_set,
        "sample_id": episode.task_id,
        "interaction_type": "agentic",
        "input": {"raw": episode.request, "reference": episode.reference},
        "messages": messages.collect::<Value>(),
        "answer_attribution": attributions,
        "evaluation": {"score": episode.reward, "is_correct": episode.reward >= max_score},
        "error": Some(&episode.error).filter(|it| !it.is_empty()),
        "metadata": metadata,
    })
}
