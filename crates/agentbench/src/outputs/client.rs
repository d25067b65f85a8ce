//! The folders of the v0.2 client, `RUN/AGENT/TASK`, whichever release's environments it talked to.

use std::collections::HashSet;
use std::path::Path;

use jiff::civil::DateTime;
use serde::Serialize;
use serde_json::Value;
use workbench_core::episode::journal::Usage;
use workbench_core::episode::transcript::{self, TranscriptLine};
use workbench_core::error::InputError;
use workbench_core::text_file::{not_utf8, open_log};
use workbench_core::{children, file_name, json, lines, read_text};

use super::{Contents, evidence};
use crate::environments::database::answers::Answer;

pub const FILES: [&str; 3] = ["runs.jsonl", "error.jsonl", "overall.json"];

/// One agent on one task set in one folder.
#[derive(Default, Serialize)]
pub struct SampleSet {
    pub suite: String,
    pub run_id: String,
    pub folder: String,
    pub release: String,
    pub layout: &'static str,
    pub agent: String,
    pub task: String,
    pub environment: Option<String>,
    pub num_torn_lines: usize,
    pub num_repeats: usize,
    pub num_error_rows: usize,
    /// Samples that only ever met an error.
    pub num_lost: usize,
    pub num_unread_traces: usize,
    pub overall: Option<String>,
    /// Why its samples cannot be scored.
    pub flaw: Option<String>,
    /// These are recorded by our own runs only.
    pub declared_split: Option<String>,
    pub conditions: Option<String>,
    pub header: Option<String>,
    pub num_declared: Option<usize>,
    pub instance: Option<String>,
    pub priced_as: Option<String>,
}

#[derive(Serialize)]
pub struct Sample {
    pub agent: String,
    pub task: String,
    pub sample_index: String,
    pub trial: u32,
    pub status: String,
    /// In UTC.
    pub ended_at: Option<DateTime>,
    pub recorded_reward: Option<f64>,
    pub result: Option<String>,
    #[serde(flatten)]
    pub answer: Option<Answer>,
    pub messages: Vec<TranscriptLine>,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(flatten)]
    pub own: Option<OwnSample>,
}

/// What only our own runs record.
#[derive(Serialize)]
pub struct OwnSample {
    pub role_usage: Vec<RoleUsage>,
    /// What that came to on its day, if the journal says.
    pub role_cost_usd: Option<f64>,
    pub transcript: String,
    pub system_messages: Vec<TranscriptLine>,
    pub duration_ms: u64,
}

#[derive(Serialize)]
pub struct RoleUsage {
    pub model: String,
    #[serde(flatten)]
    pub usage: Usage,
}

pub fn is_in(folder: &Path) -> bool {
    let [runs, errors, overall] = FILES.map(|name| folder.join(name));
    runs.is_file()
        || errors.is_file()
        || read_text(&overall).is_ok_and(|text| text.contains("\"custom\""))
}

pub fn read(folder: &Path) -> Result<Contents, InputError> {
    let [task, agent, run] =
        [0, 1, 2].map(|up| folder.ancestors().nth(up).map(file_name).unwrap_or_default());
    let [runs, errors, overall] = FILES.map(|name| folder.join(name));
    let mut set = SampleSet {
        folder: run,
        release: "v0.2".to_owned(),
        layout: "v0.2",
        agent,
        task,
        ..SampleSet::default()
    };
    let (mut samples, mut results, mut seen, mut is_fc) =
        (Vec::new(), Vec::new(), HashSet::new(), false);

    // As upstream does on resuming, a line that cannot be read is skipped and the first of an index counts.
    set.num_torn_lines = for_each_line(&runs, |mut line| {
        let (sample_index, status) =
            (index_of(&line["index"])?, line["output"]["status"].as_str()?.to_owned());
        if !seen.insert(sample_index.clone()) {
            set.num_repeats += 1;
            return Some(());
        }
        let (result, messages, has_calls) = take_apart(&mut line);
        is_fc |= has_calls;
        samples.push(Sample {
            agent: set.agent.clone(),
            task: set.task.clone(),
            sample_index,
            trial: 1,
            status,
            ended_at: line["time"]["timestamp"]
                .as_i64()
                .and_then(|it| jiff::Timestamp::from_millisecond(it).ok())
                .and_then(in_utc),
            recorded_reward: evidence::reward(&result),
            answer: None,
            result: (!result.is_null()).then(|| result.to_string()),
            messages,
            usage: Usage::default(),
            own: None,
        });
        results.push(result);
        Some(())
    })?;
    if samples.is_empty() && set.num_torn_lines > 0 {
        return Err(InputError::new(&runs, "no line of it is an AgentBench sample"));
    }
    // Only the index of an error is kept, since its text can quote a key.
    set.num_torn_lines += for_each_line(&errors, |line| {
        set.num_lost += usize::from(seen.insert(index_of(&line["index"])?));
        set.num_error_rows += 1;
        Some(())
    })?;
    if seen.is_empty() && set.num_torn_lines > 0 {
        return Err(InputError::new(&errors, "no line of it is an AgentBench sample"));
    }
    if overall.exists() {
        set.overall = json::parse(&read_text(&overall)?).ok().map(|it| it.to_string());
        set.num_torn_lines += usize::from(set.overall.is_none());
    }
    // Errors alone do not tell the release, but the agent's other task sets do.
    if is_fc
        || (samples.is_empty()
            && folder.parent().map(children).iter().flatten().any(|it| starts_as_fc(it)))
    {
        (set.release, set.layout) = ("fc".to_owned(), "hybrid");
    }
    let recorded = samples
        .iter()
        .zip(&results)
        .find_map(|(it, result)| evidence::environment(&it.messages, result));
    let environment = recorded.or(evidence::environment_by_name(&set.task));
    set.environment = environment.map(str::to_owned);

    let mut completed =
        samples.iter().zip(&results).filter(|(it, _)| it.status == "completed").peekable();
    if let Some(key) =
        environment.filter(|_| !is_fc && completed.peek().is_some()).and_then(evidence::scored_key)
        && completed.all(|(_, result)| result.get(key).is_none())
    {
        set.flaw = Some(format!("its results have no `{key}`, which AgentBench's do"));
    }
    for (sample, result) in samples.iter_mut().zip(&results).filter(|_| !is_fc) {
        sample.recorded_reward = None;
        sample.answer =
            result.get("answer").filter(|_| environment == Some("db")).map(Answer::read);
    }
    Ok(Contents { sets: vec![set], samples, other_payments: Vec::new() })
}

/// A line's result and its transcript, and whether they are of the function-calling release.
fn take_apart(line: &mut Value) -> (Value, Vec<TranscriptLine>, bool) {
    let mut result = line.pointer_mut("/output/result").map(Value::take).unwrap_or_default();
    let history = &line["output"]["history"];
    match evidence::take_transcript(&mut result) {
        Some((transcript, is_fc)) if is_fc || history.get(0).is_none() => {
            (result, transcript::read(&transcript), is_fc)
        }
        _ => (result, transcript::read(history), evidence::has_calls(history)),
    }
}

fn starts_as_fc(folder: &Path) -> bool {
    let first = || {
        json::parse(&String::from_utf8_lossy(
            &lines(open_log(&folder.join(FILES[0])).ok()?).next()?.ok()?,
        ))
        .ok()
    };
    first().is_some_and(|mut line| take_apart(&mut line).2)
}

/// Visits each line of a file that may be absent. Returns how many were not JSON, or made the visit give up.
pub fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(Value) -> Option<()>,
) -> Result<usize, InputError> {
    if !path.exists() {
        return Ok(0);
    }
    let (failed, mut num_torn) = (|cause| InputError::new(path, cause), 0);
    for (number, line) in (1..).zip(lines(open_log(path)?)) {
        let line = line.map_err(failed)?;
        let text = String::from_utf8_lossy(&line);
        // Files that were joined end to end have a mark at the start of each part.
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        // A torn line can end in half a character, which must not cost the rest of the file.
        let Ok(value) = json::parse(text) else {
            num_torn += 1;
            continue;
        };
        if std::str::from_utf8(&line).is_err() {
            return Err(failed(not_utf8(number)));
        }
        num_torn += usize::from(visit(value).is_none());
    }
    Ok(num_torn)
}

pub fn index_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_i64().map(|number| number.to_string()))
}

pub fn in_utc(time: jiff::Timestamp) -> Option<DateTime> {
    Some(jiff::tz::Offset::UTC.to_datetime(time)).filter(|it| it.year() > 1900)
}
