//! Runs in the format of Every Eval Ever: a file of scores for each, and beside it one of samples.

use std::io::Write;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use workbench_core::error::{Error, Result};
use workbench_core::{content_hash, records, whole_file};

use super::arguments_object;
use super::conversations::{ChosenRun, Conversation, THINKING};
use crate::report::{Export, Reports};

const SCHEMA_VERSION: &str = "0.3.0";

#[derive(Deserialize)]
struct Score {
    run_id: String,
    name: String,
    lower_is_better: bool,
    score: f64,
    low: Option<f64>,
    high: Option<f64>,
    model_id: String,
    open_weights: Option<bool>,
}

impl Reports<'_> {
    /// Writes those of the runs that have a score into the folder `data` under the export's path. Returns how many.
    pub(crate) fn export_eee(self, runs: &[ChosenRun], export: &Export) -> Result<u64> {
        let scores: Vec<Score> =
            self.select(sql!("report/training", "scores"), &export.runs)?.records()?;
        let mut count = 0;
        for scores in scores.chunk_by(|left, right| left.run_id == right.run_id) {
            if let Some(run) = runs.iter().find(|it| it.run_id == scores[0].run_id) {
                self.write_run(run, scores, export)?;
                count += 1;
            }
        }
        if count == 0 {
            Err(Error::Nothing("run with a score to export".to_owned()))
        } else {
            Ok(count)
        }
    }

    fn write_run(self, run: &ChosenRun, scores: &[Score], export: &Export) -> Result<()> {
        let (collection, model_id) =
            (if run.has_rule_sets { "workbench" } else { "agentbench" }, model_id(run, &scores[0]));
        let now = jiff::Timestamp::now().as_second();
        let head = json!({"schema_version": SCHEMA_VERSION, "evaluation_id": format!("{collection}/{model_id}/{now}")});
        let with_head = |fields: Value| -> Map<_, _> {
            [head.clone(), fields].into_iter().flat_map(workbench_core::json::object).collect()
        };
        let rules = self.rules_for(&export.runs.rules, Some(&run.suite))?;
        let stem = format!(
            "data/{collection}/{model_id}/{}",
            uuid_of(&(&run.run_id, if run.has_rule_sets { rules.as_str() } else { "2026" }))
        );
        let (samples, mut num_rows) = (format!("{stem}_samples.jsonl"), 0);
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        whole_file::write(&export.path.join(&samples), |file| {
            self.for_each_conversation(std::slice::from_ref(run), &rules, &mut |mut episode| {
                if scores.iter().all(|it| it.name != episode.task_set) {
                    return Ok(());
                }
                if withheld.is_in_sample(&episode.run_id, &episode.task_id) {
                    episode.leave_out_text();
                }
                num_rows += 1;
                Ok(writeln!(file, "{}", json!(with_head(sample(&episode, &model_id))))?)
            })
        })?;
        let availability = scores[0]
            .open_weights
            .map_or("unknown", |it| if it { "open_weights" } else { "closed_weights" });
        let mut details = json!({"run_id": run.run_id, "is_scripted": run.is_scripted.to_string()});
        if run.has_rule_sets {
            details["rules"] = json!(rules);
        }
        let summary = with_head(json!({
            "retrieved_timestamp": now.to_string(),
            "source_metadata": {"source_type": "evaluation_run", "source_organization_name": "unknown", "evaluator_relationship": "third_party"},
            "eval_library": {"name": "workbench", "version": env!("CARGO_PKG_VERSION"), "additional_details": details},
            "model_info": {"name": run.model, "id": model_id, "additional_details": {"deployment_type": "unknown", "model_availability": availability}},
            "evaluation_results": scores.iter().map(|it| result(it, &run.suite)).collect::<Value>(),
            "detailed_evaluation_results": {"format": "jsonl", "file_path": samples, "total_rows": num_rows},
        }));
        whole_file::write(&export.path.join(stem + ".json"), |file| {
            Ok(writeln!(file, "{:#}", json!(summary))?)
        })
    }
}

/// `DEVELOPER/MODEL`, each of which names a folder.
fn model_id(run: &ChosenRun, score: &Score) -> String {
    let (developer, model) = match score.model_id.split_once('/') {
        _ if run.is_scripted => ("scripted", run.model.as_str()),
        parts => parts.unwrap_or(("unknown", &score.model_id)),
    };
    let safe = |name: &str| regex!(r"^\.|[^\w.+-]|^$").replace_all(name, "_").into_owned();
    format!("{}/{}", safe(developer), safe(model))
}

/// In the form of version 4, but from a hash, so that a second export replaces the first.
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

fn result(Score { name, lower_is_better, score, low, high, .. }: &Score, suite: &str) -> Value {
    let mut details = json!({"score": score});
    if let Some((lower, upper)) = low.zip(*high) {
        details["uncertainty"] = json!({"confidence_interval": {"lower": lower, "upper": upper, "confidence_level": 0.95}});
    }
    json!({
        "evaluation_name": name,
        "source_data": {"dataset_name": suite, "source_type": "other"},
        "metric_config": {"lower_is_better": lower_is_better, "score_type": "continuous", "min_score": 0, "max_score": 1},
        "score_details": details,
    })
}

fn sample(episode: &Conversation, model_id: &str) -> Value {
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
        "evaluation": {"score": episode.reward, "is_correct": episode.reward >= 1.0},
        "error": Some(&episode.error).filter(|it| !it.is_empty()),
        "metadata": metadata,
    })
}
