//! ReAct, in which the model writes each action as JSON in its text.

use std::sync::Arc;

use serde_json::{Deserializer, Value, json};
use workbench_core::episode::{Episode, Reply, ToolSpec, without_thinking};
use workbench_core::json;

pub const FINAL_ANSWER: &str = "Final Answer";
const UNREADABLE: &str = "__parse_error__";
const FENCE: &str = "```";

/// What a reply asks for, in the terms of upstream's traces.
pub struct Action {
    /// A tool, [`FINAL_ANSWER`], or a mark for what cannot be read, whose input is then the complaint.
    pub name: String,
    pub input: Value,
    /// What the reply says after the action. That is not sent back, since models go on to invent the result.
    rest: String,
}

/// What the system prompt gains: the protocol's text, with these tools in it.
pub fn instructions(protocol: &str, tools: &[Arc<ToolSpec>]) -> String {
    let described: Vec<_> =
        tools.iter().map(|it| format!("{}: {} {}", it.name, it.description, it.schema)).collect();
    let names: Vec<_> = tools.iter().map(|it| it.name.as_str()).collect();
    protocol.replace("{tool_names}", &names.join(", ")).replace("{tools}", &described.join("\n"))
}

/// The messages to send: the system prompt, and one into which the transcript's other messages are folded.
pub fn request(messages: &[Value]) -> Vec<Value> {
    vec![
        json!(messages.first()),
        json!({"role": "user", "content": folded(messages).collect::<String>()}),
    ]
}

/// Each message after the system prompt, as its part of the one that they are folded into.
pub fn folded(messages: &[Value]) -> impl Iterator<Item = String> {
    messages.iter().enumerate().skip(1).map(|(at, message)| {
        let text = message["content"].as_str().unwrap_or_default();
        if at == 1 {
            format!("{text}\n\nThought:")
        } else if message["role"] == "assistant" {
            up_to_action(text).to_owned()
        } else {
            format!("\nObservation: {text}\nThought:")
        }
    })
}

/// A reply as it was written, without what follows its action.
fn up_to_action(reply: &str) -> &str {
    let rest = Action::read(reply).rest;
    let kept = reply.strip_suffix(rest.as_str());
    kept.or_else(|| reply.trim_end().strip_suffix(rest.as_str())).unwrap_or(reply)
}

/// Takes the reply's action, or gives the episode its answer.
pub async fn apply_reply(episode: &Episode, mut reply: Reply) {
    let written = reply.written_text();
    let message = Reply::saying(&written).ended(reply.finish).to_journal();
    episode.log().transcript.messages.push(message);
    let Action { name, input, .. } = Action::read(&written);
    if name == FINAL_ANSWER || !reply.finish.allows_calls() {
        reply.calls.clear();
        // In this loop, all that the model writes outside its final answer is thought.
        reply.commentary.clear();
        reply.text = if name == FINAL_ANSWER { as_text(&input) } else { String::new() };
        episode.step(reply).await;
        // The episode goes on if the user has answered.
        if episode.turn().await.is_some() {
            let answer = episode.unread_messages().await.text;
            episode.log().transcript.messages.push(json!({"role": "user", "content": answer}));
        }
        return;
    }
    let observation = if name == UNREADABLE {
        as_text(&input)
    } else {
        episode.call_async(&name, &named_arguments(episode, &name, &input)).await.text
    };
    episode.log().transcript.messages.push(json!({"role": "user", "content": observation}));
}

impl Action {
    /// Reads a reply as it was written. An action in its thinking does not count.
    pub fn read(written: &str) -> Action {
        let said = without_thinking(written);
        let action = |name: &str, input: Value, end: usize| Action {
            name: name.to_owned(),
            input,
            rest: said[end..].to_owned(),
        };
        match action_json(&said).map(|(text, end)| (json::parse(text), end)) {
            None => action(FINAL_ANSWER, said.trim().into(), said.len()),
            Some((Ok(object @ Value::Object(_)), end)) => {
                let input = &object["action_input"];
                match object.get("action").map(as_text).as_deref() {
                    // Without an action, the object itself is all that it had to say.
                    None if input.is_null() => action(FINAL_ANSWER, said.trim().into(), end),
                    None | Some(FINAL_ANSWER) => action(FINAL_ANSWER, as_text(input).into(), end),
                    Some(tool) => action(tool, input.clone(), end),
                }
            }
            Some((unreadable, end)) => {
                let cause = unreadable
                    .err()
                    .map_or("it is not an object".to_owned(), |cause| cause.to_string());
                let complaint = format!(
                    "That action cannot be read: {cause}. Write one JSON object with the keys \"action\" and \"action_input\"."
                );
                action(UNREADABLE, complaint.into(), end)
            }
        }
    }
}

/// The JSON of the first fenced block, or else of the first object that starts with `action`, and where it ends.
fn action_json(reply: &str) -> Option<(&str, usize)> {
    if let Some((_, inside)) = reply.split_once(FENCE) {
        let inside = inside.strip_prefix("json").unwrap_or(inside);
        // A fence inside one of its strings does not close it.
        let from = value_length(inside).unwrap_or(0);
        if let Some(length) = inside[from..].find(FENCE).map(|at| from + at) {
            return Some((
                inside[..length].trim(),
                reply.len() - inside.len() + length + FENCE.len(),
            ));
        }
    }
    let starts_action = |at: &usize| reply[at + 1..].trim_start().starts_with("\"action\"");
    let start = reply.match_indices('{').map(|(at, _)| at).find(starts_action)?;
    let end = value_length(&reply[start..]).map_or(reply.len(), |length| start + length);
    Some((&reply[start..end], end))
}

/// How long the JSON value at the start is. Mending surrogates keeps every length.
fn value_length(text: &str) -> Option<usize> {
    let mended = json::without_lone_surrogates(text);
    let mut values = Deserializer::from_str(&mended).into_iter::<serde::de::IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// An action's input as a call's arguments. One that is no object goes to the tool's first parameter.
fn named_arguments(episode: &Episode, tool: &str, input: &Value) -> Value {
    let spec = episode.tools().iter().find(|it| it.name == tool || it.native_name == tool);
    let first = spec
        .and_then(|it| it.schema["properties"].as_object()?.keys().next())
        .map_or("input", String::as_str);
    if input.is_object() || input.is_null() { input.clone() } else { json!({first: input}) }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
