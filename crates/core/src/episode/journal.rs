//! A journal: a line of JSON that describes a run, then one for each episode as it ends.
//!
//! It is only ever appended to, so a crash can harm nothing but its last line.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroU16;
use std::path::Path;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Ending, Grade, Outage, Record};
use crate::error::{InputError, Place};
use crate::{json, whole_file};

/// The version that this release writes, and the latest that it reads. Format 1 repeated each message in `steps`,
/// and had no `ended_at`.
pub const FORMAT: u64 = 2;
/// How the name of a journal ends.
pub const ENDING: &str = "_journal.jsonl";
/// How deep a line may be nested. It holds JSON that was parsed at up to 128 levels, a few levels further down.
const MAX_DEPTH: usize = 256;

/// An attempt at a task. With an `outage` it has no verdict, and the task is still open.
#[derive(Debug, Deserialize, Serialize)]
pub struct Entry {
    pub task_id: String,
    #[serde(deserialize_with = "trial_from_1")]
    pub trial: u32,
    pub task: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<String>,
    pub actions: Vec<String>,
    pub error: String,
    pub final_answer: Option<String>,
    pub usage: Usage,
    /// The id under which the log of spending has its requests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt_id: Option<String>,
    pub duration_ms: u64,
    pub ended_at: Option<jiff::Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    #[serde(default)]
    pub transcript: Transcript,
    /// Whether its outage would meet every other task too.
    #[serde(skip)]
    pub is_fatal: bool,
    /// Set if this failure may be the set-up's, and says how. The verdict waits until another episode works.
    #[serde(skip)]
    pub suspected_setup_fault: Option<&'static str>,
    /// Whether the agent got to do anything.
    #[serde(skip)]
    pub has_moved: bool,
}

/// What an endpoint reported for an episode, where that was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Usage {
    pub num_requests: Option<u32>,
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub billed_usd: Option<f64>,
    /// In dollars: for each request what was billed, or else its tokens at that day's prices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// How many of `input_tokens` were read from a cache, and how many were written to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_read_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write_tokens: Option<u32>,
}

/// What was said in an episode. Messages are in the form of Chat Completions.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Transcript {
    pub messages: Vec<Value>,
    pub replies: Vec<Receipt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub role_calls: Vec<RoleCall>,
}

/// What an endpoint said about one of its replies.
#[derive(Debug, Deserialize, Serialize)]
pub struct Receipt {
    pub model: Option<String>,
    pub finish_reason: Option<String>,
    pub latency_ms: u64,
    pub num_attempts: u32,
    /// The reply's `usage`, as the endpoint sent it.
    pub usage: Value,
}

/// A question of the environment's to a second model, and the answer.
#[derive(Debug, Deserialize, Serialize)]
pub struct RoleCall {
    pub role: String,
    /// The model's name in the registry.
    pub model: String,
    pub messages: Vec<Value>,
    pub text: String,
    pub usage: Usage,
}

/// An [`Entry`] with only a part of its transcript, which can be huge.
#[derive(Deserialize)]
pub struct Outline<T: Default = RoleSpending> {
    pub task_id: String,
    #[serde(deserialize_with = "trial_from_1")]
    pub trial: u32,
    pub outage: Option<String>,
    pub task: String,
    pub actions: Vec<String>,
    pub error: String,
    pub final_answer: Option<String>,
    pub usage: Usage,
    pub attempt_id: Option<String>,
    pub duration_ms: Option<u64>,
    #[serde(default)]
    pub transcript: T,
}

/// Of a transcript, only what the other models used.
#[derive(Default, Deserialize)]
pub struct RoleSpending {
    #[serde(default)]
    pub role_calls: Vec<RoleUsage>,
}

#[derive(Debug, Deserialize)]
pub struct RoleUsage {
    pub model: String,
    pub usage: Usage,
}

/// A journal that has been read, with each entry as a `T`.
pub struct Journal<T> {
    /// Its first line as the file has it. [`RunSpec::of_header`](super::RunSpec::of_header) reads that.
    pub header: Map<String, Value>,
    pub entries: Vec<(Place, T)>,
    /// How many bytes are sound. Any after them are a line that a crash tore.
    pub length: u64,
}

impl Entry {
    /// An attempt that got nowhere, and so leaves its task open.
    pub fn open(task_id: &str, trial: u32, request: &str, outage: &Outage) -> Self {
        Entry {
            task_id: task_id.to_owned(),
            trial,
            task: request.to_owned(),
            outage: Some(outage.to_string()),
            is_fatal: matches!(outage, Outage::Fatal(_)),
            actions: Vec::new(),
            error: String::new(),
            final_answer: None,
            usage: Usage::default(),
            attempt_id: None,
            duration_ms: 0,
            ended_at: Some(jiff::Timestamp::now()),
            grade: None,
            transcript: Transcript::default(),
            suspected_setup_fault: None,
            has_moved: false,
        }
    }

    /// A copy with only what its verdict rests on.
    pub fn without_transcript(&self) -> Self {
        Entry {
            outage: self.outage.clone(),
            actions: self.actions.clone(),
            error: self.error.clone(),
            final_answer: self.final_answer.clone(),
            ..Entry::open(&self.task_id, self.trial, "", &Outage::Passing(String::new()))
        }
    }

    /// Takes its verdict away, and keeps what it did and cost.
    pub fn leave_open(&mut self, outage: &Outage) {
        self.grade = None;
        self.outage = Some(outage.to_string());
        self.is_fatal = matches!(outage, Outage::Fatal(_));
    }

    pub(super) fn set_record(&mut self, record: Record) {
        self.outage = None;
        match record {
            Record::Actions { actions, ending: Ending::Answered(text) } => {
                self.actions = actions;
                self.final_answer = Some(text);
            }
            Record::Actions { actions, ending: Ending::Failed(cause) } => {
                self.actions = actions;
                self.error = cause;
            }
            Record::Graded(grade) if (0.0..=1.0).contains(&grade.reward) => {
                self.final_answer = grade.answer.clone();
                self.grade = Some(grade);
            }
            Record::Graded(Grade { reward, .. }) => {
                self.leave_open(&Outage::Fatal(format!(
                    "the environment gave the reward {reward}, which is not from 0 to 1"
                )));
            }
        }
    }
}

impl Usage {
    /// Adds that of one request, or of several. A total is known only if every reply gave its part.
    pub fn add(&mut self, reply: Usage) {
        let zero = Usage {
            num_requests: Some(0),
            input_tokens: Some(0),
            output_tokens: Some(0),
            billed_usd: Some(0.0),
            cost_usd: Some(0.0),
            ..Usage::default()
        };
        let before = if self.num_requests.is_none() { zero } else { *self };
        let add = |before: Option<u32>, more: Option<u32>| Some(before?.saturating_add(more?));
        let add_part =
            |before: Option<u32>, more: Option<u32>| add(before, more).or(before).or(more);
        *self = Usage {
            cache_read_tokens: add_part(before.cache_read_tokens, reply.cache_read_tokens),
            cache_write_tokens: add_part(before.cache_write_tokens, reply.cache_write_tokens),
            num_requests: add(before.num_requests, reply.num_requests.or(Some(1))),
            cost_usd: before.cost_usd.zip(reply.cost_usd).map(|(before, more)| before + more),
            input_tokens: add(before.input_tokens, reply.input_tokens),
            output_tokens: add(before.output_tokens, reply.output_tokens),
            billed_usd: before.billed_usd.zip(reply.billed_usd).map(|(before, more)| before + more),
        };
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

/// A header or an entry as a line. It fails on any that could not be read back.
pub fn line(value: &impl Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string(value)?;
    check_depth(text.as_bytes())?;
    Ok(text + "\n")
}

pub fn read_header(path: &Path) -> Result<Map<String, Value>, InputError> {
    header_from(path, &mut open(path)?).map(|(header, _)| header)
}

/// Writes the journal anew with another first line, whole or not at all.
pub fn replace_header(path: &Path, header: &Map<String, Value>) -> crate::error::Result<()> {
    let mut entries = open(path)?;
    header_from(path, &mut entries)?;
    whole_file::write(path, |file| {
        file.write_all(line(header)?.as_bytes())?;
        Ok(std::io::copy(&mut entries, file).map(drop)?)
    })
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Journal<T>, InputError> {
    let mut reader = open(path)?;
    let (header, length) = header_from(path, &mut reader)?;
    let mut journal = Journal { header, entries: Vec::new(), length };
    let mut bytes = Vec::new();
    for line in 2.. {
        bytes.clear();
        if reader.read_until(b'\n', &mut bytes).map_err(|cause| InputError::new(path, cause))? == 0
        {
            break;
        }
        let place = Place { row: journal.entries.len() + 1, line: Some(line) };
        match parse(&bytes) {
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

/// Parses a line, even one that is nested deeper than serde's own limit.
fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(line).or_else(|_| {
        check_depth(line)?;
        let mut reader = serde_json::Deserializer::from_slice(line);
        reader.disable_recursion_limit();
        T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value))
    })
}

fn check_depth(line: &[u8]) -> serde_json::Result<()> {
    if json::depth(line) > MAX_DEPTH {
        Err(serde_json::Error::custom(format!("it is nested over {MAX_DEPTH} deep")))
    } else {
        Ok(())
    }
}

fn trial_from_1<'de, D: Deserializer<'de>>(field: D) -> Result<u32, D::Error> {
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
    let header: Map<String, Value> = parse(line.trim_start_matches('\u{feff}').as_bytes())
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
