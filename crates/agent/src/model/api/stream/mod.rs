//! Puts a stream of server-sent events together into the JSON that its API gives in one piece.
//!
//! The lines are read here because servers stray from the standard in ways that its parsers refuse or drop: an
//! `error:` field, or events with no blank line after them.

mod chat;
mod messages;
mod responses;

use serde_json::{Value, json};
use workbench_core::episode::Finish;
use workbench_core::json;

use super::Api;

/// The types of the events that close a stream. Chat Completions has `[DONE]` in their place.
const CLOSING_EVENTS: [&str; 5] = [
    "message_stop",
    "response.completed",
    "response.done",
    "response.incomplete",
    "response.failed",
];

/// One API's reply, as far as it has come.
trait PartialReply: Send {
    /// The part of an event that holds what the model wrote.
    fn written<'a>(&self, event: &'a Value) -> &'a Value;

    fn add(&mut self, event: Value);

    /// Whether the server has said how the reply ended.
    fn has_ending(&self) -> bool;

    /// Whether the usage may still follow the ending.
    fn awaits_usage(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Value;
}

/// Reads the bytes of a stream into events, and adds those to its reply.
pub struct Stream {
    api: Api,
    reply: Box<dyn PartialReply>,
    /// The line and the event that are being read.
    line: Vec<u8>,
    data: String,
    error: Option<Value>,
    /// Roughly how many bytes the reply has. The events that carry it are many times larger.
    size: usize,
    is_closed: bool,
    has_unreadable_event: bool,
}

impl Stream {
    pub fn new(api: Api) -> Self {
        let reply: Box<dyn PartialReply> = match api {
            Api::Chat => Box::new(chat::Reply::default()),
            Api::Responses => Box::new(responses::Reply::default()),
            Api::Messages => Box::new(messages::Reply::default()),
        };
        Stream {
            api,
            reply,
            line: Vec::new(),
            data: String::new(),
            error: None,
            size: 0,
            is_closed: false,
            has_unreadable_event: false,
        }
    }

    /// Returns whether the model wrote anything in these bytes. Keep-alives and white space are nothing.
    pub fn read(&mut self, bytes: &[u8]) -> bool {
        let mut has_written = false;
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                has_written |= self.end_line();
            }
        }
        has_written
    }

    /// Takes in what is left when the body ends.
    pub fn end(&mut self) {
        self.read(b"\n\n");
    }

    /// Roughly how many bytes it holds.
    pub fn size(&self) -> usize {
        self.size + self.line.len() + self.data.len()
    }

    /// Whether the server has sent its last event, or an error.
    pub fn is_over(&self) -> bool {
        self.is_closed || self.error.is_some()
    }

    /// Whether it holds all of a reply, or an error.
    pub fn is_whole(&self) -> bool {
        // Some servers give no finish reason, in one piece either.
        let has_ended = self.reply.has_ending() || (self.api == Api::Chat && self.is_closed);
        self.error.is_some() || (has_ended && !self.has_unreadable_event)
    }

    /// Whether the reply and its usage have come, so that nothing is lost if the stream is never closed.
    pub fn lacks_only_closing(&self) -> bool {
        self.is_whole() && !self.reply.awaits_usage()
    }

    pub fn finish(self) -> Value {
        let mut reply = json::object(self.reply.finish());
        if let Some(error) = self.error {
            reply.insert("error".to_owned(), error);
        }
        Value::Object(reply)
    }

    fn end_line(&mut self) -> bool {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        match line.split_once(':') {
            None if line.is_empty() => return self.end_event(),
            Some(("data", data)) => return self.add_data(data.trim()),
            // Older versions of llama.cpp.
            Some(("error", text)) => {
                self.error = Some(json::parse(text).unwrap_or_else(|_| text.into()));
            }
            _ => {}
        }
        false
    }

    /// Takes in a `data:` line. One that is an event by itself is taken at once, since no blank line may follow it.
    fn add_data(&mut self, data: &str) -> bool {
        if self.data.is_empty() {
            if !data.starts_with('{') {
                self.is_closed |= data == "[DONE]";
                return false;
            }
            if let Ok(event) = json::parse(data) {
                return self.add_event(event);
            }
        }
        self.data.extend([data, "\n"]);
        false
    }

    fn end_event(&mut self) -> bool {
        let data = std::mem::take(&mut self.data);
        if data.is_empty() {
            return false;
        }
        let Ok(event) = json::parse(&data) else {
            self.has_unreadable_event = true;
            return false;
        };
        self.add_event(event)
    }

    fn add_event(&mut self, event: Value) -> bool {
        if !event["error"].is_null() {
            self.error = Some(event["error"].clone());
        } else if event["type"] == "error" || event["object"] == "error" {
            self.error = Some(event.clone());
        }
        self.is_closed |= CLOSING_EVENTS.iter().any(|it| event["type"] == *it);
        let written = self.reply.written(&event);
        let has_written = has_written_text(written);
        self.size += size_of_value(written);
        self.reply.add(event);
        has_written
    }
}

/// Whether a value holds any text but white space and labels such as ids.
fn has_written_text(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => items.iter().any(has_written_text),
        Value::Object(fields) => {
            fields.iter().any(|(name, field)| !chat::comes_whole(name) && has_written_text(field))
        }
        _ => false,
    }
}

fn size_of_value(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(|it| 8 + size_of_value(it)).sum(),
        Value::Object(fields) => fields.values().map(|it| 8 + size_of_value(it)).sum(),
        _ => 0,
    }
}

/// Puts each field of `newer` that says anything over the one in `held`, which becomes an object.
fn update(held: &mut Value, newer: Value) {
    if !held.is_object() {
        *held = json!({});
    }
    for (name, value) in json::object(newer) {
        if !value.is_null() && value != "" {
            held[name] = value;
        }
    }
}

/// Puts newer counts over those in `held`, since each is a total. A zero is only a filler where a count has been given.
fn update_usage(held: &mut Value, newer: Value) {
    match newer {
        Value::Null => {}
        Value::Object(fields) if held.is_object() => {
            for (name, value) in fields {
                update_usage(&mut held[name], value);
            }
        }
        zero if zero.as_f64() == Some(0.0) && !held.is_null() => {}
        other => *held = other,
    }
}

/// Takes the finish reason `name` out of `newer` if `held` has a flawed one, which no later event makes good.
fn keep_flawed_ending(held: &Value, newer: &mut Value, name: &str) {
    if held[name].as_str().is_some_and(|it| Finish::of_reason(it) != Finish::Whole) {
        take(newer, name);
    }
}

/// Adds to a text, which may not have begun.
fn append(held: &mut Value, more: &str) {
    match held {
        Value::String(text) => text.push_str(more),
        other => *other = more.into(),
    }
}

/// Takes a field out of a value, which need not be an object.
fn take(value: &mut Value, name: &str) -> Value {
    value.as_object_mut().and_then(|fields| fields.shift_remove(name)).unwrap_or_default()
}
