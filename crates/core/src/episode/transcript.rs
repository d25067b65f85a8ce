//! A transcript in one form, whether it came as a history, as chat messages or as Responses items.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::message::is_thinking_part;
use super::reply::{recorded_finish, thinking_apart};

/// The role of a line that says that the reply before it was stopped, and how.
pub const STOPPED: &str = "stopped";
/// In an explanation, the role of a line that the harness wrote in the agent's name, as in a worked example.
pub const SCRIPTED: &str = "scripted";

/// Something said, or a call, whose content is its arguments.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TranscriptLine {
    pub role: String,
    pub content: String,
    pub tool: Option<String>,
}

impl TranscriptLine {
    pub fn said(role: &str, content: impl Into<String>) -> Self {
        TranscriptLine { role: role.to_owned(), content: content.into(), tool: None }
    }

    pub fn call(tool: &str, arguments: impl Into<String>) -> Self {
        TranscriptLine { tool: Some(tool.to_owned()), ..Self::said("assistant", arguments) }
    }

    pub fn speaker(&self) -> String {
        self.tool
            .as_ref()
            .map_or_else(|| self.role.clone(), |tool| format!("{} calls {tool}", self.role))
    }
}

/// The lines of a list of messages or items.
pub fn read(transcript: &Value) -> Vec<TranscriptLine> {
    transcript.as_array().into_iter().flatten().flat_map(of_item).collect()
}

fn of_item(item: &Value) -> Vec<TranscriptLine> {
    let said = |role: &str, content: &Value| TranscriptLine::said(role, text_of(content));
    let call = |it: &Value| TranscriptLine::call(&text_of(&it["name"]), text_of(&it["arguments"]));
    let mut messages = match (item["type"].as_str(), item["role"].as_str()) {
        (Some("function_call"), _) => vec![call(item)],
        (Some("function_call_output"), _) => vec![said("tool", &item["output"])],
        (Some("reasoning"), _) => vec![said("reasoning", &item["summary"])],
        (_, Some("agent")) => vec![said("assistant", &item["content"])],
        (_, Some("assistant")) if item["phase"] == "commentary" => {
            vec![said("commentary", &item["content"])]
        }
        (_, Some("assistant")) => vec![
            TranscriptLine::said(
                "reasoning",
                item.as_object().map(thinking_apart).unwrap_or_default(),
            ),
            said("commentary", &item["commentary"]),
            said("assistant", &item["content"]),
        ],
        (_, Some(role)) => vec![said(role, &item["content"])],
        (kind, None) => vec![said(kind.unwrap_or("unknown"), item)],
    };
    messages.retain(|it| it.tool.is_some() || it.role == "tool" || !it.content.is_empty());
    messages.extend(
        item["tool_calls"].as_array().into_iter().flatten().map(|it| call(&it["function"])),
    );
    if let Some(flaw) = recorded_finish(item).flaw() {
        messages.push(TranscriptLine::said(STOPPED, format!("The reply {flaw}")));
    }
    messages
}

/// Unlike [`super::text_of`], this keeps what is not text, as JSON, so that a reader misses nothing.
fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            let said = parts.iter().filter(|part| !is_thinking_part(part));
            said.map(|part| text_of(part.get("text").unwrap_or(part))).collect()
        }
        other => other.to_string(),
    }
}
