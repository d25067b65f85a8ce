//! A turn of the ReAct loop, in which the model writes each action as JSON in its text.

use serde_json::{Deserializer, Value, json};

use super::reply::Completion;
use crate::agent::Episode;
use crate::formats::journal::Step;
use crate::formats::json;

const FINAL_ANSWER: &str = "Final Answer";
const FENCE: &str = "```";

/// The transcript keeps a message for each reply and observation, and a request folds them into one.
pub fn request(messages: &[Value]) -> Value {
    json!([messages.first(), {"role": "user", "content": user_message(messages)}])
}

pub fn user_message(messages: &[Value]) -> String {
    let part = |(at, message): (usize, &Value)| match (
        at,
        message["content"].as_str().unwrap_or_default(),
    ) {
        (1, task) => format!("{task}\n\nThought:"),
        (_, reply) if message["role"] == "assistant" => reply.to_owned(),
        (_, observation) => format!("\nObservation: {observation}\nThought:"),
    };
    messages.iter().enumerate().skip(1).map(part).collect()
}

pub fn final_step(num_messages: usize, reply: &str, answer: &str) -> Step {
    Step {
        num_messages,
        llm_output: reply.to_owned(),
        action: FINAL_ANSWER.to_owned(),
        action_input: answer.into(),
        observation: String::new(),
    }
}

/// Takes the reply's action, or returns its answer.
pub fn take_turn(episode: &Episode, completion: &Completion) -> Option<String> {
    let (reply, num_messages) =
        (completion.content(), episode.with_transcript(|it| it.messages.len()));
    let step = |action: &str, action_input, observation| Step {
        num_messages,
        llm_output: reply.clone(),
        action: action.to_owned(),
        action_input,
        observation,
    };
    let (step, end) = match candidate(&reply).map(|(text, end)| (json::parse(text), end)) {
        None => (final_step(num_messages, &reply, reply.trim()), reply.len()),
        Some((Ok(action @ Value::Object(_)), end)) => {
            let input = &action["action_input"];
            let step = match action.get("action").map(as_text).as_deref() {
                // Without an action, the object itself is all that it had to say.
                None if input.is_null() => final_step(num_messages, &reply, reply.trim()),
                None | Some(FINAL_ANSWER) => final_step(num_messages, &reply, &as_text(input)),
                Some(tool) => {
                    step(tool, input.clone(), episode.call(tool, &named(episode, tool, input)).text)
                }
            };
            (step, end)
        }
        Some((unreadable, end)) => {
            let cause = unreadable
                .err()
                .map_or("it is not an object".to_owned(), |cause| cause.to_string());
            let complaint = format!(
                "That action cannot be read: {cause}. Write one JSON object with the keys \"action\" and \"action_input\"."
            );
            (step("__parse_error__", json!(complaint), complaint), end)
        }
    };
    let answer = (step.action == FINAL_ANSWER).then(|| as_text(&step.action_input));
    episode.with_transcript(|it| {
        // What follows the action is dropped, since models go on to invent its result.
        it.messages.push(json!({"role": "assistant", "content": reply[..end]}));
        it.messages
            .extend(answer.is_none().then(|| json!({"role": "user", "content": step.observation})));
        it.steps.push(step);
    });
    answer
}

/// The JSON of the first fenced block, or else of the first object that starts with `action`, and where it ends.
fn candidate(reply: &str) -> Option<(&str, usize)> {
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

/// An input that is no object goes to the tool's first parameter.
fn named(episode: &Episode, tool: &str, input: &Value) -> Value {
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
