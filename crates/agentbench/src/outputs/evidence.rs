//! What an imported sample's own record says of its release, its environment and its reward.

use serde_json::Value;
use workbench_core::episode::transcript::TranscriptLine;

/// Each environment with the tools that only it has, and the keys of its v0.2 result. It is scored by the first of
/// those, and known by all together.
const MARKS: [(&str, &[&str], &[&str]); 8] = [
    ("os", &["bash_action", "answer_action", "finish_action"], &["result", "index_in_file"]),
    ("db", &["execute_sql", "commit_final_answer"], &["answer", "type"]),
    ("kg", &["get_relations", "get_neighbors", "get_attributes"], &["predict"]),
    ("dcg", &[], &["meta"]),
    ("ltp", &[], &["progress"]),
    ("hh", &["take_action"], &["result", "log"]),
    ("ws", &["search_action", "click_action"], &["reward", "history"]),
    ("wb", &[], &["final_prediction"]),
];
/// Where forks of the function-calling release keep a sample's reward, the likeliest first.
const REWARDS: [&str; 7] = [
    "/reward",
    "/score",
    "/metrics/score",
    "/metrics/reward",
    "/is_correct",
    "/result",
    "/success",
];

/// A sample's environment, told by the tools that it calls, or else by the keys of its result.
pub fn environment(messages: &[TranscriptLine], result: &Value) -> Option<&'static str> {
    let calls = |tools: &[&str]| {
        messages.iter().filter_map(|it| it.tool.as_deref()).any(|it| tools.contains(&it))
    };
    let by_result =
        || MARKS.iter().find(|(_, _, keys)| keys.iter().all(|key| result.get(key).is_some()));
    MARKS.iter().find(|(_, tools, _)| calls(tools)).or_else(by_result).map(|it| it.0)
}

/// The key of a v0.2 result that the environment is scored by.
pub fn scored_key(environment: &str) -> Option<&'static str> {
    MARKS.iter().find(|it| it.0 == environment).map(|it| it.2[0])
}

pub fn reward(result: &Value) -> Option<f64> {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
    REWARDS.iter().find_map(|path| number(result.pointer(path)?)).or_else(|| number(result))
}

/// Takes a chat transcript out of a result, under whatever key, with whether it is of the function-calling release.
pub fn take_transcript(result: &mut Value) -> Option<(Value, bool)> {
    let is_hybrid = result.get("reward").is_some() && result.get("messages").is_some();
    let entries = result.as_object_mut()?;
    let is_chat = |value: &Value| {
        value.as_array().is_some_and(|items| items.iter().any(|it| it.get("role").is_some()))
    };
    let chats =
        entries.iter().filter(|(key, value)| is_chat(value) || (is_hybrid && *key == "messages"));
    let key = chats.max_by_key(|(_, value)| has_calls(value)).map(|(key, _)| key.clone());
    let Some(key) = key else { return entries.values_mut().find_map(take_transcript) };
    let transcript = entries.shift_remove(&key)?;
    let is_fc = is_hybrid || has_calls(&transcript);
    Some((transcript, is_fc))
}

pub fn has_calls(transcript: &Value) -> bool {
    let is_call = |it: &Value| {
        it["tool_calls"].get(0).is_some() || it["role"] == "tool" || it["type"] == "function_call"
    };
    transcript.as_array().is_some_and(|items| items.iter().any(is_call))
}

/// The environment of a task set by how its name starts, for where its samples do not tell.
pub fn environment_by_name(task: &str) -> Option<&'static str> {
    const STARTS: [(&str, &[&str]); 8] = [
        ("os", &["os", "operating"]),
        ("db", &["db", "database"]),
        ("kg", &["kg", "knowledge"]),
        ("dcg", &["cg", "dcg"]),
        ("ltp", &["ltp", "literal"]),
        ("hh", &["alf"]),
        ("ws", &["ws", "webshop"]),
        ("wb", &["m2w", "mind2web"]),
    ];
    let task = task.to_lowercase();
    let named =
        STARTS.iter().find(|(_, starts)| starts.iter().any(|start| task.starts_with(start)));
    match named {
        Some((environment, _)) => Some(*environment),
        None if task.contains("card") => Some("dcg"),
        None => None,
    }
}
