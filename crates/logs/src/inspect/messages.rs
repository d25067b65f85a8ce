//! Turns Inspect's chat messages into the lines of a transcript.

use std::cell::Cell;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::limits::ENTRY_BYTES;

use super::outline::Outline;

/// How a text begins that stands for one of its sample's attachments.
const REFERENCE: &str = "attachment://";

#[derive(Deserialize)]
pub(super) struct Message {
    role: String,
    /// A text, or a list of parts.
    #[serde(default)]
    content: Value,
    tool_calls: Option<Vec<ToolCall>>,
    /// Why a tool gave no result.
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct ToolCall {
    function: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Deserialize)]
pub(super) struct Failure {
    pub message: String,
}

/// The long texts that a sample holds once, and refers to by their hashes.
pub(super) struct Attachments {
    texts: HashMap<String, String>,
    /// How much text the references have stood for so far. Many can name one text, so this is limited.
    num_bytes_used: Cell<usize>,
}

impl Message {
    pub(super) fn into_lines(mut self, attachments: &Attachments) -> Vec<TranscriptLine> {
        let mut lines = Vec::new();
        let mut said = attachments.text_of(&self.content);
        if let Some(parts) = self.content.as_array() {
            let text = |part: &Value, key: &str| attachments.text_of(&part[key]);
            for part in parts {
                match part["type"].as_str() {
                    Some("reasoning") => {
                        // Redacted reasoning is ciphertext.
                        let key = if part["redacted"] == true { "summary" } else { "reasoning" };
                        let mut reasoning = text(part, key);
                        if reasoning.is_empty() {
                            reasoning = text(part, "summary");
                        }
                        lines.push(TranscriptLine::said("reasoning", reasoning));
                    }
                    // A tool that the model's provider ran, such as its web search.
                    Some("tool_use") => {
                        let key = if part["error"].is_string() { "error" } else { "result" };
                        lines.push(TranscriptLine::call(
                            &text(part, "name"),
                            text(part, "arguments"),
                        ));
                        lines.push(TranscriptLine::said("tool", text(part, key)));
                    }
                    _ => {}
                }
            }
        }
        if let Some(Failure { message }) = self.error {
            let start = if said.is_empty() { "" } else { "\n" };
            said += &format!("{start}Error: {message}");
        }
        lines.push(TranscriptLine::said(&self.role, said));
        lines.retain(|it| it.tool.is_some() || it.role == "tool" || !it.content.is_empty());
        for call in self.tool_calls.iter_mut().flatten() {
            attachments.resolve_within(&mut call.arguments);
            lines.push(TranscriptLine::call(&call.function, call.arguments.to_string()));
        }
        lines
    }
}

impl Attachments {
    /// Most attachments belong to events, so they are parsed only if one of the fields `users` refers to any.
    pub(super) fn of(sample: &Outline<'_>, users: &[&str]) -> Result<Attachments, String> {
        let is_used =
            users.iter().filter_map(|key| sample.text(key)).any(|it| it.contains(REFERENCE));
        let texts = if is_used { sample.optional("attachments")? } else { None };
        Ok(Attachments { texts: texts.unwrap_or_default(), num_bytes_used: Cell::new(0) })
    }

    /// How much text the references stood for. It fails if that was too much to give.
    pub(super) fn size_used(&self) -> Result<usize, String> {
        let size = self.num_bytes_used.get();
        if size > ENTRY_BYTES {
            let limit = ENTRY_BYTES >> 20;
            return Err(format!("its attachments come to over {limit} MiB, which is the limit"));
        }
        Ok(size)
    }

    /// What is said in a text or a list of parts, with a mark in place of each image, sound, video or document.
    pub(super) fn text_of(&self, content: &Value) -> String {
        let text_of_part = |part: &Value| match part["type"].as_str() {
            Some("text") => Some(self.text_of(&part["text"])),
            Some("reasoning" | "tool_use") | None => None,
            Some(kind) => Some(format!("[{kind}]")),
        };
        match content {
            Value::String(text) => self.resolved(text).to_owned(),
            Value::Array(parts) => {
                parts.iter().filter_map(text_of_part).collect::<Vec<_>>().join("\n")
            }
            _ => String::new(),
        }
    }

    fn resolved<'a>(&'a self, text: &'a str) -> &'a str {
        let attached = text.strip_prefix(REFERENCE).and_then(|hash| self.texts.get(hash));
        let whole = attached.map_or(text, String::as_str);
        if whole.starts_with("data:image/") {
            return "[image]";
        }
        if whole.starts_with("data:audio/") {
            return "[audio]";
        }
        let size = self.num_bytes_used.get() + attached.map_or(0, String::len);
        self.num_bytes_used.set(size);
        if size > ENTRY_BYTES { "" } else { whole }
    }

    fn resolve_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.resolved(text.as_str()).to_owned(),
            Value::Array(items) => items.iter_mut().for_each(|it| self.resolve_within(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.resolve_within(it)),
            _ => {}
        }
    }
}
