//! Turns one epoch of one sample into an episode.

use std::num::NonZeroU16;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use workbench_core::episode::transcript::{STOPPED, TranscriptLine};
use workbench_core::import::{ModelUsage, PartEpisode};

use super::header::{Header, Spec};
use super::messages::{Attachments, Failure, Message};
use super::outline::{Outline, plain_text};
use super::usage::LoggedUsage;

/// The fields whose text is kept.
const KEPT: [&str; 8] =
    ["id", "input", "target", "messages", "output", "scores", "error", "model_usage"];

pub(super) struct Sample {
    /// It has no scores yet, since those depend on the whole log.
    pub episode: PartEpisode,
    /// What each scorer made of it.
    pub marks: IndexMap<String, Mark>,
    /// Whether someone has marked it to be run again.
    pub is_invalid: bool,
    /// The time of its last event. Scoring it again, or editing a score, adds a later one.
    pub changed_at: Option<Timestamp>,
    /// About how many bytes of text it keeps.
    pub size: usize,
}

/// A score as Inspect has it.
#[derive(Deserialize)]
pub(super) struct Mark {
    #[serde(default)]
    pub value: Value,
    pub answer: Option<String>,
    pub explanation: Option<String>,
}

#[derive(Deserialize)]
struct Limit {
    #[serde(rename = "type")]
    kind: String,
}

impl Sample {
    pub(super) fn read(text: &str, header: &Header) -> Result<Sample, String> {
        let spec = &header.spec;
        let sample = Outline::of(text)?;
        let id: Value = sample.required("id")?;
        let epoch: NonZeroU16 = sample.required("epoch")?;
        let mut episode = PartEpisode::new(plain_text(&id), u32::from(epoch.get()));
        let attachments = Attachments::of(&sample, &KEPT)?;
        add_task(&mut episode, &sample, spec, &attachments)?;
        add_transcript(&mut episode, &sample, &attachments)?;
        add_usage_and_time(&mut episode, &sample, spec)?;

        let mut marks: IndexMap<String, Mark> = sample.optional("scores")?.unwrap_or_default();
        // The earliest logs have one score, without a name.
        if let Some(mark) = sample.optional("score")? {
            marks.insert("score".to_owned(), mark);
        }
        let is_invalid = sample.text("invalidation").is_some();
        if is_invalid {
            marks.clear();
            episode.status = Some("cancelled".to_owned());
            episode.error = Some("It was invalidated, to be run again.".to_owned());
        } else if let Some(Failure { message }) = sample.optional("error")? {
            // Inspect does not say whose fault an error was. Unless it was scored all the same, it is no verdict on the agent.
            if marks.is_empty() {
                // An error that stopped the run must also keep it from having a score.
                let status = if header.is_finished() { "workflow error" } else { "cancelled" };
                episode.status = Some(status.to_owned());
            }
            episode.error = Some(message);
        } else if let Some(Limit { kind }) = sample.optional("limit")? {
            let status =
                if kind == "context" { "agent context limit" } else { "task limit reached" };
            episode.status = Some(status.to_owned());
            episode.error = Some(format!("It reached Inspect's {kind} limit."));
        }

        let own_size: usize = KEPT.iter().filter_map(|key| sample.text(key)).map(str::len).sum();
        let size = own_size + attachments.size_used()?;
        let changed_at = sample.text("events").and_then(last_time_in);
        Ok(Sample { episode, marks, is_invalid, changed_at, size })
    }

    /// What samples are sorted by. A shorter id comes first, so that numbers are in order.
    pub(super) fn place(&self) -> (usize, &str, u32) {
        let id = self.episode.task.task_id.as_str();
        (id.len(), id, self.episode.trial)
    }
}

/// The last `timestamp` in the text of a sample's events, which are too many to parse.
fn last_time_in(events: &str) -> Option<Timestamp> {
    let (_, rest) = events.rsplit_once(r#""timestamp""#)?;
    rest.split('"').nth(1)?.parse().ok()
}

fn add_task(
    episode: &mut PartEpisode,
    sample: &Outline<'_>,
    spec: &Spec,
    attachments: &Attachments,
) -> Result<(), String> {
    let input: Option<Value> = sample.optional("input")?;
    episode.task.request = input.map(|input| match input.as_array() {
        Some(messages) => {
            let asked = messages.iter().filter(|it| it["role"] != "system");
            asked.map(|it| attachments.text_of(&it["content"])).collect::<Vec<_>>().join("\n\n")
        }
        None => attachments.text_of(&input),
    });

    let mut targets: Vec<String> = match sample.optional::<Value>("target")? {
        Some(Value::Array(targets)) => targets.iter().map(plain_text).collect(),
        target => target.iter().map(plain_text).collect(),
    };
    targets.retain(|it| !it.is_empty());
    episode.task.reference = (!targets.is_empty()).then_some(targets);

    if let Some(key) = spec.cluster_key() {
        let metadata: Value = sample.optional("metadata")?.unwrap_or_default();
        if !metadata[key].is_null() {
            // The key is part of the name, so that a cluster is not taken for the sample of the same number.
            episode.task.cluster = Some(format!("{key}={}", plain_text(&metadata[key])));
        }
    }
    Ok(())
}

fn add_transcript(
    episode: &mut PartEpisode,
    sample: &Outline<'_>,
    attachments: &Attachments,
) -> Result<(), String> {
    let messages: Vec<Message> = sample.optional("messages")?.unwrap_or_default();
    episode.messages = messages.into_iter().flat_map(|it| it.into_lines(attachments)).collect();

    let output: Value = sample.optional("output")?.unwrap_or_default();
    let choice = &output["choices"][0];
    let answer =
        attachments.text_of(output.get("completion").unwrap_or(&choice["message"]["content"]));
    episode.final_answer = (!answer.is_empty()).then_some(answer);
    let flaw = match choice["stop_reason"].as_str() {
        Some("max_tokens" | "model_length") => "The reply was cut short",
        Some("content_filter") => "The reply was filtered",
        _ => return Ok(()),
    };
    episode.messages.push(TranscriptLine::said(STOPPED, flaw));
    Ok(())
}

fn add_usage_and_time(
    episode: &mut PartEpisode,
    sample: &Outline<'_>,
    spec: &Spec,
) -> Result<(), String> {
    let by_model: IndexMap<String, LoggedUsage> =
        sample.optional("model_usage")?.unwrap_or_default();
    let mut others = Vec::new();
    for (model, logged) in by_model {
        if model == spec.model {
            episode.usage = logged.to_usage();
        } else {
            others.push(ModelUsage { model, usage: logged.to_usage() });
        }
    }
    if !others.is_empty() {
        episode.role_cost_usd = others.iter().map(|it| it.usage.cost_usd).sum::<Option<f64>>();
        episode.role_usage = Some(others);
    }

    let seconds: Option<f64> = sample.optional("total_time")?;
    episode.duration_ms = seconds.map(|it| u64::from((it * 1000.0).round() as u32));
    let end: Option<String> = sample.optional("completed_at")?;
    episode.set_end(end.and_then(|it| it.parse().ok()));
    Ok(())
}
