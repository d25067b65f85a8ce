//! The messages of a conversation, and their form in Chat Completions, which the journal uses too.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::{Observation, Reply, native_name};
use crate::json::{self, object};

/// One message of a conversation.
#[derive(Clone, Debug)]
pub enum Message {
    System(String),
    User(String),
    /// Words that the environment puts in the agent's mouth, as in a worked example.
    Example(String),
    Assistant(Reply),
    Tool {
        call_id: String,
        observation: Observation,
    },
}

/// A call of a tool, which need not exist.
#[derive(Clone, Debug)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// Its arguments, or the agent's own text if that is not a JSON object.
    pub arguments: Result<Map<String, Value>, String>,
}

impl Message {
    /// What it says, without any calls.
    pub fn text(&self) -> &str {
        match self {
            Message::System(text) | Message::User(text) | Message::Example(text) => text,
            Message::Assistant(reply) => &reply.text,
            Message::Tool { observation, .. } => &observation.text,
        }
    }

    pub fn to_chat(&self) -> Value {
        match self {
            Message::System(text) => json!({"role": "system", "content": text}),
            Message::User(text) => json!({"role": "user", "content": text}),
            Message::Example(text) => json!({"role": "assistant", "content": text}),
            Message::Assistant(reply) => reply.to_chat(),
            Message::Tool { call_id, observation } => {
                json!({"role": "tool", "tool_call_id": call_id, "content": observation.text})
            }
        }
    }

    pub(super) fn to_journal(&self) -> Value {
        match self {
            Message::Assistant(reply) => reply.to_journal(),
            other => other.to_chat(),
        }
    }
}

impl Call {
    /// The value of its first argument, whatever that is called, which is how AgentBench reads most calls.
    pub fn first_value(&self) -> Option<&Value> {
        self.arguments.as_ref().ok()?.values().next()
    }

    pub(super) fn arguments_text(&self) -> String {
        self.arguments.as_ref().map_or_else(String::clone, |it| json!(it).to_string())
    }

    pub(super) fn to_chat(&self) -> Value {
        json!({"id": self.id, "type": "function", "function": {"name": native_name(&self.name), "arguments": self.arguments_text()}})
    }
}

/// The text of a `content`, which may be a list of parts. Parts that are thinking are left out.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts
            .iter()
            .filter(|part| !is_thinking_part(part))
            .filter_map(|part| part["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

pub(super) fn is_thinking_part(part: &Value) -> bool {
    part["type"] == "thinking" || part["type"] == "reasoning"
}

/// An id for a call that has none. Mistral's models take nothing but nine letters and digits.
pub(super) fn call_id(number: usize) -> String {
    format!("c{number:08}")
}

/// Reads an assistant message's calls, and mends them where they stand.
pub(super) fn calls_in(message: &mut Map<String, Value>, first_number: usize) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut ids = HashSet::new();
    for written in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten()
    {
        let given =
            written["id"].as_str().filter(|id| !id.is_empty() && ids.insert(id.to_string()));
        let id = given.map_or_else(|| call_id(first_number + calls.len()), str::to_owned);
        calls.push(mend(id, written));
    }
    calls
}

/// Reads one call, and rewrites it with an id, a name and arguments that every endpoint takes back.
fn mend(id: String, written: &mut Value) -> Call {
    let mut fields = object(written.take());
    let mut function = object(fields.get("function").cloned().unwrap_or_default());
    let name = native_name(
        function
            .get("name")
            .and_then(Value::as_str)
            .filter(|it| !it.is_empty())
            .unwrap_or("unnamed"),
    );
    let given = function.get("arguments").cloned().unwrap_or_default();
    let value = match &given {
        Value::String(text) if text.trim().is_empty() => Ok(Value::Null),
        Value::String(text) => json::parse(text).map_err(|_| text.clone()),
        other => Ok(other.clone()),
    };
    let arguments = value.and_then(arguments_of);
    let is_sound =
        given.as_str().is_some_and(|text| serde_json::from_str::<Map<String, Value>>(text).is_ok());
    if !is_sound {
        function.insert(
            "arguments".to_owned(),
            json!(arguments.clone().unwrap_or_default()).to_string().into(),
        );
    }
    function.insert("name".to_owned(), json!(name));
    fields.extend(
        [("id", json!(id)), ("type", json!("function")), ("function", function.into())]
            .map(|(key, value)| (key.to_owned(), value)),
    );
    *written = fields.into();
    Call { id, name, arguments }
}

/// A value as a call's arguments, or its text if it is no object. A null stands for no arguments.
pub fn arguments_of(value: Value) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        other => Err(other.to_string()),
    }
}
