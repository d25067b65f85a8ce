//! The folders of the v0.2 client, `RUN/AGENT/TASK`, whichever release's environments it talked to.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use workbench_core::episode::transcript::{self, TranscriptLine};
use workbench_core::error::InputError;
use workbench_core::text_file::{not_utf8, open_log};
use workbench_core::{children, file_name, json, lines, read_text};

use super::evidence;
use super::sample_set::{Sample, SampleSet};
use crate::environments::database::answers::Answer;

pub const FILES: [&str; 3] = ["runs.jsonl", "error.jsonl", "overall.json"];

pub fn is_in(folder: &Path) -> bool {
    let [runs, errors, overall] = FILES.map(|name| folder.join(name));
    runs.is_file()
        || errors.is_file()
        || read_text(&overall).is_ok_and(|text| text.contains("\"custom\""))
}

pub fn read(folder: &Path) -> Result<SampleSet, InputError> {
    let [task_set, agent, run] =
        [0, 1, 2].map(|up| folder.ancestors().nth(up).map(file_name).unwrap_or_default());
    let [runs, errors, overall] = FILES.map(|name| folder.join(name));
    let mut set = SampleSet {
        folder: run,
        release: "v0.2",
        layout: "v0.2",
        agent,
        task_set,
        ..SampleSet::default()
    };
    let mut samples: Vec<Sample> = Vec::new();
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
        let (result, messages, has_calls) = split_line(&mut line);
        is_fc |= has_calls;
        samples.push(Sample {
            sample_index,
            trial: 1,
            status,
            ended_at: line["time"]["timestamp"]
                .as_i64()
                .and_then(|it| jiff::Timestamp::from_millisecond(it).ok()),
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
    let has_fc_sibling = |agent: &Path| children(agent).iter().any(|it| starts_as_fc(it));
    if is_fc || (samples.is_empty() && folder.parent().is_some_and(has_fc_sibling)) {
        set.release = "fc";
        set.layout = "hybrid";
    }
    let recorded = samples.iter().find_map(|it| {
        evidence::environment(&it.messages, it.result.as_ref().unwrap_or(&Value::Null))
    });
    set.environment = recorded.or(evidence::environment_by_name(&set.task_set));

    if !is_fc {
        set.flaw = lacking_key(&samples, set.environment)
            .map(|key| format!("its results have no `{key}`, which AgentBench's do"));
        for sample in &mut samples {
            sample.recorded_reward = None;
            if set.environment == Some("db") {
                let answer = sample.result.as_ref().and_then(|it| it.get("answer"));
                sample.answer = answer.map(Answer::read);
            }
        }
    }
    set.samples = samples;
    Ok(set)
}

/// The key that the environment is scored by, if there are completed samples and none has it in its result.
fn lacking_key(samples: &[Sample], environment: Option<&str>) -> Option<&'static str> {
    let key = evidence::scored_key(environment?)?;
    let completed: Vec<&Sample> = samples.iter().filter(|it| it.status == "completed").collect();
    let has_key =
        completed.iter().any(|it| it.result.as_ref().is_some_and(|it| it.get(key).is_some()));
    (!completed.is_empty() && !has_key).then_some(key)
}

/// A line's result and its transcript, and whether they are of the function-calling release.
fn split_line(line: &mut Value) -> (Value, Vec<TranscriptLine>, bool) {
    let mut result = line.pointer_mut("/output/result").map(Value::take).unwrap_or_default();
    let history = &line["output"]["history"];
    match evidence::take_transcript(&mut result) {
        Some((transcript, is_fc)) if is_fc || history.get(0).is_none() => {
            (result, transcript::read(&transcript), is_fc)
        }
        _ => (result, transcript::read(history), evidence::has_calls(history)),
    }
}

/// Whether the first sample in this folder is of the function-calling release.
fn starts_as_fc(folder: &Path) -> bool {
    let Ok(log) = open_log(&folder.join(FILES[0])) else { return false };
    let Some(Ok(first)) = lines(log).next() else { return false };
    let Ok(mut line) = json::parse(&String::from_utf8_lossy(&first)) else { return false };
    let (_, _, is_fc) = split_line(&mut line);
    is_fc
}

/// Visits each line of a file that may be absent. Returns how many were not JSON, or made the visit give up.
pub fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(Value) -> Option<()>,
) -> Result<usize, InputError> {
    if !path.exists() {
        return Ok(0);
    }
    let failed = |cause| InputError::new(path, cause);
    let mut num_torn = 0;
    for (number, line) in (1..).zip(lines(open_log(path)?)) {
        let line = line.map_err(failed)?;
        let text = String::from_utf8_lossy(&line);
        // Files that were joined end to end have a byte order mark at the start of each part.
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

/// A sample's index as text, which a file may give as a string or as a whole number.
pub fn index_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_i64().map(|number| number.to_string()))
}
