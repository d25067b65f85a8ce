//! The messages of a conversation, and their form in Chat Completions, which the journal uses too.

use serde_json::{Map, Value, json};

use super::{Observation, native_name};
use crate::base::json::{self, object};

/// One message of a conversation.
#[derive(Clone, Debug)]
#[non_exhaustive]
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

/// What an agent says in one turn.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    /// Why a reply with no call is no answer either, such as `was cut short`.
    pub flaw: Option<&'static str>,
    /// The message as its endpoint gave it. It goes back with every field, such as a thought's signature.
    original: Option<Map<String, Value>>,
}

/// A call of a tool, which need not exist.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    pub id: String,
    pub name: String,
    /// The agent's own text, if that is not a JSON object.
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

    pub(crate) fn to_chat(&self) -> Value {
        match self {
            Message::System(text) => json!({"role": "system", "content": text}),
            Message::User(text) => json!({"role": "user", "content": text}),
            Message::Example(text) => json!({"role": "assistant", "content": text}),
            Message::Assistant(Reply { original: Some(message), .. }) => {
                Value::Object(message.clone())
            }
            Message::Assistant(Reply { text, calls, .. }) if calls.is_empty() => {
                json!({"role": "assistant", "content": text})
            }
            Message::Assistant(Reply { text, calls, .. }) => {
                json!({"role": "assistant", "content": text, "tool_calls": calls.iter().map(Call::to_chat).collect::<Value>()})
            }
            Message::Tool { call_id, observation } => {
                json!({"role": "tool", "tool_call_id": call_id, "content": observation.text})
            }
        }
    }
}

impl Reply {
    /// A reply with no calls.
    pub fn saying(text: impl Into<String>) -> Self {
        Reply { text: text.into(), ..Reply::default() }
    }

    /// A reply that is one call. `number` makes its id.
    pub(crate) fn calling(
        number: usize,
        name: &str,
        arguments: Result<Map<String, Value>, String>,
    ) -> Self {
        Reply {
            calls: vec![Call { id: call_id(number), name: name.to_owned(), arguments }],
            ..Reply::default()
        }
    }

    /// Reads an assistant message, and mends it into a form that every endpoint takes back. Calls that lack an id of
    /// their own are numbered from `first_number`.
    pub(crate) fn from_chat(mut message: Map<String, Value>, first_number: usize) -> Self {
        message.insert("role".to_owned(), json!("assistant"));
        let content = message.entry("content").or_insert(Value::Null);
        if content.is_null() {
            *content = json!("");
        }
        let (text, mut calls, mut ids) =
            (text_of(content), Vec::new(), std::collections::HashSet::new());
        for written in
            message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten()
        {
            let given =
                written["id"].as_str().filter(|id| !id.is_empty() && ids.insert(id.to_string()));
            calls.push(mend(
                given.map_or_else(|| call_id(first_number + calls.len()), str::to_owned),
                written,
            ));
        }
        Reply { text, calls, flaw: None, original: Some(message) }
    }
}

impl Call {
    /// The value of its first argument, whatever that is called, which is how AgentBench reads most calls.
    pub fn first_value(&self) -> Option<&Value> {
        self.arguments.as_ref().ok()?.values().next()
    }

    fn to_chat(&self) -> Value {
        let arguments =
            self.arguments.as_ref().map_or_else(String::clone, |it| json!(it).to_string());
        json!({"id": self.id, "type": "function", "function": {"name": native_name(&self.name), "arguments": arguments}})
    }
}

/// The text of a `content`, which may be a list of parts.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => String::new(),
    }
}

/// Mistral's models take nothing but nine letters and digits.
fn call_id(number: usize) -> String {
    format!("c{number:08}")
}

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

/// A null stands for no arguments.
pub fn arguments_of(value: Value) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        other => Err(other.to_string()),
    }
}
