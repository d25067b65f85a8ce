//! The folders of the v0.2 client, `RUN/AGENT/TASK`, whichever release's environments it talked to.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use workbench_core::episode::transcript::{self, TranscriptLine};
use workbench_core::error::InputError;
use workbench_core::reader::in_utc;
use workbench_core::text_file::{not_utf8, open_log};
use workbench_core::{children, file_name, json, lines, read_text};

use super::{Sample, SampleSet, evidence};
use crate::environments::database::answers::Answer;

pub const FILES: [&str; 3] = ["runs.jsonl", "error.jsonl", "overall.json"];

pub fn is_in(folder: &Path) -> bool {
    let [runs, errors, overall] = FILES.map(|name| folder.join(name));
    runs.is_file()
        || errors.is_file()
        || read_text(&overall).is_ok_and(|text| text.contains("\"custom\""))
}

pub(super) fn read(folder: &Path) -> Result<SampleSet, InputError> {
    let [task, agent, run] =
        [0, 1, 2].map(|up| folder.ancestors().nth(up).map(file_name).unwrap_or_default());
    let [runs, errors, overall] = FILES.map(|name| folder.join(name));
    let mut set = SampleSet {
        folder: run,
        release: "v0.2",
        layout: "v0.2",
        agent,
        task,
        ..SampleSet::default()
    };
    let mut samples = Vec::new();
    let mut seen = HashSet::new();
    let mut is_fc = false;

    // As upstream does on resuming, a line that cannot be read is skipped and the first of an index counts.
    set.num_torn_lines = for_each_line(&runs, |mut line| {
        let sample_index = index_of(&line["index"])?;
        let status = line["output"]["status"].as_str()?.to_owned();
        if !seen.insert(sample_index.clone()) {
            set.num_repeats += 1;
            return Some(());
        }
        let (result, messages, has_calls) = take_apart(&mut line);
        is_fc |= has_calls;
        samples.push(Sample {
            sample_index,
            trial: 1,
            status,
            ended_at: line["time"]["timestamp"]
                .as_i64()
                .and_then(|it| jiff::Timestamp::from_millisecond(it).ok())
                .and_then(in_utc),
            recorded_reward: evidence::reward(&result),
            answer: None,
            result: Some(result).filter(|it| !it.is_null()),
            messages,
        });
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
        set.release = "fc";
        set.layout = "hybrid";
    }
    let recorded = samples.iter().find_map(|it| {
        evidence::environment(&it.messages, it.result.as_ref().unwrap_or(&Value::Null))
    });
    set.environment = recorded.or(evidence::environment_by_name(&set.task));
    if !is_fc {
        set.flaw = flaw_of(&samples, set.environment);
        for sample in &mut samples {
            sample.recorded_reward = None;
            if set.environment == Some("db") {
                sample.answer = result_field(sample, "answer").map(Answer::read);
            }
        }
    }
    set.samples = samples;
    Ok(set)
}

/// Why v0.2's samples cannot be scored, if none that was completed has what its environment is scored by.
fn flaw_of(samples: &[Sample], environment: Option<&str>) -> Option<String> {
    let key = evidence::scored_key(environment?)?;
    let completed: Vec<_> = samples.iter().filter(|it| it.status == "completed").collect();
    let is_flawed =
        !completed.is_empty() && completed.iter().all(|it| result_field(it, key).is_none());
    is_flawed.then(|| format!("its results have no `{key}`, which AgentBench's do"))
}

fn result_field<'a>(sample: &'a Sample, key: &str) -> Option<&'a Value> {
    sample.result.as_ref()?.get(key)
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
