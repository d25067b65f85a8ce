//! All that is done for the sake of the journals of earlier releases, which must still be read, resumed and verified.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::Deserialize;
use serde_json::Value;

use super::journal::{Entry, RoleUsage};
use super::reply::FINISH_FIELD;
use super::{Finish, RunSpec, Settings};
use crate::error::Error;
use crate::folders;

/// The benchmark of a journal of format 1 that has no `label`.
const FIRST_BENCHMARK: &str = "workbench";

/// The other suites of format 1, with their benchmarks and task sets.
const FIRST_SUITES: [[&str; 3]; 4] = [
    ["agentbench-db", "db", "dbbench-std"],
    ["agentbench-os", "os", "os-std"],
    ["starter-db", "db", "db"],
    ["starter-os", "os", "os"],
];

/// The condition of a shell of format 1, which may have had a root that fails a right solution.
const UNCHECKED_ROOT: &str = "unchecked Debian root";

/// What a model's `max_turns` is recorded as when none was chosen. It is still written so, since shards of two releases
/// find one another by a hash of their settings.
const UNCHOSEN_TURNS: u32 = 20;
/// The setting that tells a chosen cap of 20 from none.
const TURN_LIMIT: &str = "turn_limit";

/// Of a transcript, only what was said, and what other models used. Earlier releases recorded that the last reply was stopped only in its receipt, and
/// here the message says so too.
#[derive(Default, Deserialize)]
#[serde(from = "MessagesAndReceipts")]
pub struct Said {
    pub messages: Value,
    pub role_calls: Vec<RoleUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MessagesAndReceipts {
    messages: Value,
    replies: Vec<FinishReason>,
    role_calls: Vec<RoleUsage>,
}

#[derive(Deserialize)]
struct FinishReason {
    finish_reason: Option<String>,
}

/// Fills in what an earlier header leaves out. A resume writes the result back, so doing it twice must change nothing.
pub(super) fn fill_in(spec: &mut RunSpec) {
    if spec.benchmark.is_empty() && spec.comparability_note.is_none() {
        spec.benchmark = FIRST_BENCHMARK.to_owned();
    }
    if spec.benchmark == FIRST_BENCHMARK {
        if spec.task_set.is_empty() {
            spec.task_set = spec.suite.clone();
        }
        return;
    }
    if spec.journal_format != 1 {
        return;
    }
    let first_suite = FIRST_SUITES.into_iter().find(|[suite, ..]| *suite == spec.suite);
    if let Some([_, benchmark, task_set]) = first_suite {
        spec.benchmark = benchmark.to_owned();
        spec.task_set = task_set.to_owned();
    }
    spec.release.get_or_insert_with(|| "fc".to_owned());
    if spec.benchmark == "os" && !spec.conditions.iter().any(|it| it == UNCHECKED_ROOT) {
        spec.conditions.push(UNCHECKED_ROOT.to_owned());
    }
}

/// When an episode ended. Format 1 has only the time at which the run began, so there it is an estimate.
pub fn ended_at(spec: &RunSpec, entry: &Entry) -> Option<Timestamp> {
    if entry.ended_at.is_some() {
        return entry.ended_at;
    }
    let started_at: DateTime = spec.started_at.as_ref()?.parse().ok()?;
    let started_at = jiff::tz::Offset::UTC.to_timestamp(started_at).ok()?;
    started_at.checked_add(Duration::from_millis(entry.duration_ms)).ok()
}

/// Where the journals may be of a task set that writes to `folder`. Those of outside benchmarks were among AgentBench's.
pub fn journal_folders(folder: &'static str) -> Vec<&'static str> {
    if folder == folders::RUNS { vec![folder, folders::AGENTBENCH_RUNS] } else { vec![folder] }
}

/// A model's cap on turns, as its settings record it.
pub fn recorded_turns(chosen: Option<u32>) -> u32 {
    chosen.unwrap_or(UNCHOSEN_TURNS)
}

/// Adds to a task set's settings that its own cap was lowered to `turns`, if [`recorded_turns`] cannot show that.
pub fn mark_lowered_turns(settings: &mut Settings, turns: u32, own_turns: u32) {
    if turns == UNCHOSEN_TURNS && turns < own_turns {
        settings.set(TURN_LIMIT, turns);
    }
}

/// The cap on turns that was chosen for a run's model.
pub fn chosen_turns(spec: &RunSpec) -> Option<u32> {
    let turns: u32 = spec.settings.typed("max_turns")?;
    let is_chosen = turns != UNCHOSEN_TURNS || spec.setting(TURN_LIMIT).is_some();
    is_chosen.then_some(turns)
}

/// Whether a run cannot be resumed because it records no `api`. It was then begun in Chat Completions, which was once the
/// only API, and is carried on in that.
pub fn was_begun_in_chat(error: &Error) -> bool {
    matches!(error, Error::SettingChanged { name, saved, .. } if name == "api" && saved == "none")
}

impl From<MessagesAndReceipts> for Said {
    fn from(
        MessagesAndReceipts { mut messages, replies, role_calls }: MessagesAndReceipts,
    ) -> Self {
        let reason = replies.last().and_then(|it| it.finish_reason.as_deref());
        let finish = Finish::of_reason(reason.unwrap_or_default());
        if finish != Finish::Whole
            && let Some(Value::Object(last)) = messages.as_array_mut().and_then(|it| it.last_mut())
            && last.get("role").is_some_and(|it| it == "assistant")
        {
            last.entry(FINISH_FIELD).or_insert(serde_json::json!(finish));
        }
        Said { messages, role_calls }
    }
}
