//! A journal: a line of JSON that describes a run, then one for each episode as it ends.
//!
//! It is only ever appended to, so a crash can harm nothing but its last line.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::num::NonZeroU16;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::results::{Episode, Usage};
use crate::error::{InputError, Place};

/// The version that this release writes, and the latest that it reads.
pub const FORMAT: u64 = 1;
/// The `error` of an episode whose conversation outgrew its model, in upstream's words, which reports count.
pub const CONTEXT_EXCEEDED: &str = "Context window exceeded";

/// An attempt at a task. With an `outage` it has no verdict, and the task is still open.
#[derive(Debug, Deserialize, Serialize)]
pub struct Entry {
    pub task_id: String,
    #[serde(deserialize_with = "trial")]
    pub trial: u32,
    pub task: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<String>,
    pub actions: Vec<String>,
    pub error: String,
    pub final_answer: Option<String>,
    pub usage: Usage,
    pub duration_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    #[serde(default)]
    pub transcript: Transcript,
}

/// The verdict of an AgentBench environment, which cannot be had again by replay.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grade {
    /// One of AgentBench's.
    pub status: String,
    pub reward: f64,
    pub answer: Option<String>,
    pub expected: Vec<String>,
    /// Why it is wrong, where the answer and what was expected do not show that.
    pub cause: Option<String>,
}

/// What passed between the harness and a model.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Transcript {
    pub messages: Vec<Value>,
    pub replies: Vec<Reply>,
    pub steps: Vec<Step>,
}

/// What an endpoint said about one of its replies.
#[derive(Debug, Deserialize, Serialize)]
pub struct Reply {
    pub model: Option<String>,
    pub finish_reason: Option<String>,
    pub latency_ms: u64,
    pub num_attempts: u32,
    /// As it was sent.
    pub usage: Value,
}

/// A step of upstream's trace. Its `llm_input` is made from the first `num_messages` messages.
#[derive(Debug, Deserialize, Serialize)]
pub struct Step {
    pub num_messages: usize,
    pub llm_output: String,
    pub action: String,
    pub action_input: Value,
    pub observation: String,
}

/// An [`Entry`] without its transcript, which can be huge.
#[derive(Deserialize)]
pub struct Outline {
    pub task_id: String,
    #[serde(deserialize_with = "trial")]
    pub trial: u32,
    pub outage: Option<String>,
    task: String,
    actions: Vec<String>,
    error: String,
    final_answer: Option<String>,
    usage: Usage,
}

pub struct Journal<T> {
    pub header: Map<String, Value>,
    pub entries: Vec<(Place, T)>,
    /// How many bytes are sound. Any after them are a line that a crash tore.
    pub length: u64,
}

impl Grade {
    pub fn failed(status: &str, cause: String) -> Self {
        Grade {
            status: status.to_owned(),
            reward: 0.0,
            answer: None,
            expected: Vec::new(),
            cause: Some(cause),
        }
    }

    /// For an episode that ended with this error, or with none.
    pub fn unsubmitted(error: &str) -> Self {
        let status =
            if error == CONTEXT_EXCEEDED { "agent context limit" } else { "task limit reached" };
        Grade::failed(status, format!("Nothing was submitted. {error}").trim_end().to_owned())
    }
}

impl Journal<Outline> {
    /// The task and trial of each attempt that has a verdict.
    pub fn finished(&self) -> impl Iterator<Item = (String, u32)> {
        self.entries
            .iter()
            .filter(|(_, it)| it.outage.is_none())
            .map(|(_, it)| (it.task_id.clone(), it.trial))
    }
}

impl Outline {
    /// The episode, unless its task was left open.
    pub fn into_episode(self, place: Place) -> Option<Episode> {
        let Outline { trial, task, actions, error, final_answer, usage, .. } = self;
        self.outage.is_none().then_some(Episode {
            task,
            task_id: None,
            trial,
            actions,
            error,
            final_answer,
            usage,
            place: Some(place),
        })
    }
}

pub fn read_header(path: &Path) -> Result<Map<String, Value>, InputError> {
    header_from(path, &mut open(path)?).map(|(header, _)| header)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Journal<T>, InputError> {
    let mut reader = open(path)?;
    let (header, length) = header_from(path, &mut reader)?;
    let (mut journal, mut bytes) = (Journal { header, entries: Vec::new(), length }, Vec::new());
    for line in 2.. {
        bytes.clear();
        if reader.read_until(b'\n', &mut bytes).map_err(|cause| InputError::new(path, cause))? == 0
        {
            break;
        }
        let place = Place { row: journal.entries.len() + 1, line: Some(line) };
        match serde_json::from_slice(&bytes) {
            Ok(entry) => journal.entries.push((place, entry)),
            Err(_) if bytes.trim_ascii().is_empty() => {}
            Err(_) if !bytes.ends_with(b"\n") => break,
            Err(cause) => {
                return Err(InputError::at(
                    path,
                    place,
                    format!(
                        "it is damaged ({cause}); delete this line, and `--resume` runs its task again"
                    ),
                ));
            }
        }
        journal.length += bytes.len() as u64;
    }
    Ok(journal)
}

fn trial<'de, D: Deserializer<'de>>(field: D) -> Result<u32, D::Error> {
    NonZeroU16::deserialize(field).map(|it| it.get().into())
}

fn open(path: &Path) -> Result<BufReader<File>, InputError> {
    File::open(path).map(BufReader::new).map_err(|cause| InputError::new(path, cause))
}

fn header_from(
    path: &Path,
    reader: &mut impl BufRead,
) -> Result<(Map<String, Value>, u64), InputError> {
    let mut line = String::new();
    let length = reader.read_line(&mut line).map_err(|cause| InputError::new(path, cause))?;
    let header: Map<String, Value> = serde_json::from_str(line.trim_start_matches('\u{feff}'))
        .map_err(|cause| {
            InputError::new(path, format!("its first line does not describe a run ({cause})"))
        })?;
    match header.get("journal_format").and_then(Value::as_u64) {
        Some(..=FORMAT) => Ok((header, length as u64)),
        Some(format) => Err(InputError::new(
            path,
            format!("it has format {format}, and this release reads up to {FORMAT}; upgrade"),
        )),
        None => Err(InputError::new(path, "its first line has no `journal_format`")),
    }
}
