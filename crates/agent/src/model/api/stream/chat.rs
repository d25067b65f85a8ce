//! Chat Completions' chunks. Fields that we do not know are put together too, since they may have to go back.

use serde_json::{Map, Value, json};
use workbench_core::json::object;

use super::{
    PartialReply, append, has_written_text, keep_flawed_ending, take, update, update_usage,
};

/// The types of list items whose text comes in pieces.
const TEXT_ITEM_TYPES: [&str; 4] = ["text", "thinking", "reasoning.text", "reasoning.summary"];

#[derive(Default)]
pub struct Reply {
    /// The reply's fields but for its choices and its usage.
    head: Value,
    usage: Value,
    /// The first choice's fields but for its deltas. It is null until a chunk has a choice.
    choice: Value,
    /// The message's fields but for its calls.
    message: Map<String, Value>,
    calls: Vec<Call>,
}

/// A tool call, or one chunk's piece of it.
#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    /// Its type, and additions such as Gemini's thought signature.
    rest: Map<String, Value>,
}

impl PartialReply for Reply {
    fn written<'a>(&self, event: &'a Value) -> &'a Value {
        let choice = &event["choices"][0];
        choice.get("delta").unwrap_or(&choice["message"])
    }

    fn add(&mut self, mut event: Value) {
        let choices = take(&mut event, "choices");
        update_usage(&mut self.usage, event["x_groq"]["usage"].clone());
        update_usage(&mut self.usage, take(&mut event, "usage"));
        update(&mut self.head, event);
        let Value::Array(choices) = choices else { return };
        let is_first = |choice: &Value| choice["index"].as_u64().unwrap_or(0) == 0;
        for mut choice in choices.into_iter().filter(is_first) {
            let mut delta = take(&mut choice, "delta");
            if let Value::Array(pieces) = take(&mut delta, "tool_calls") {
                pieces.into_iter().for_each(|piece| self.add_call(Call::read(piece)));
            }
            merge(&mut self.message, object(delta));
            // Moonshot puts the usage in the choice.
            update_usage(&mut self.usage, take(&mut choice, "usage"));
            keep_flawed_ending(&self.choice, &mut choice, "finish_reason");
            keep_flawed_ending(&self.choice, &mut choice, "native_finish_reason");
            update(&mut self.choice, choice);
        }
    }

    fn has_ending(&self) -> bool {
        !self.choice["finish_reason"].is_null()
    }

    fn awaits_usage(&self) -> bool {
        self.usage["prompt_tokens"].as_u64().unwrap_or(0) == 0
    }

    fn finish(self: Box<Self>) -> Value {
        let Reply { mut head, usage, mut choice, mut message, calls } = *self;
        let mut choices = Vec::new();
        if !choice.is_null() {
            if !calls.is_empty() {
                let calls: Value = calls.into_iter().map(Call::finish).collect();
                message.insert("tool_calls".to_owned(), calls);
            }
            // Some servers send the whole message in place of deltas.
            let message = Value::Object(message);
            if has_written_text(&message) || !choice["message"].is_object() {
                update(&mut choice, json!({"message": message}));
            }
            choices.push(choice);
        }
        update(&mut head, json!({"choices": choices, "usage": usage}));
        head
    }
}

impl Reply {
    /// Adds a piece to the call that it belongs to, or starts a new one. Servers leave out or repeat any of a call's
    /// index, id and name, so each of them is only a sign.
    fn add_call(&mut self, piece: Call) {
        let last = self.calls.len().checked_sub(1);
        let found = if piece.index.is_some() {
            self.calls.iter().rposition(|it| it.index == piece.index)
        } else if piece.id.is_empty() {
            last
        } else {
            self.calls.iter().rposition(|it| it.id == piece.id)
        };
        let is_anonymous = piece.id.is_empty() && piece.name.is_empty();
        let found = if is_anonymous { found.or(last) } else { found };
        match found.and_then(|at| self.calls.get_mut(at)) {
            Some(held) if held.is_repeated_by(&piece) => merge(&mut held.rest, piece.rest),
            Some(held) if !held.is_followed_by(&piece) => held.extend(piece),
            _ => self.calls.push(piece),
        }
    }
}

impl Call {
    fn read(mut piece: Value) -> Call {
        let text = |value: Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let mut function = take(&mut piece, "function");
        let index = take(&mut piece, "index").as_u64();
        let id = text(take(&mut piece, "id"));
        let name = text(take(&mut function, "name"));
        let arguments = text(take(&mut function, "arguments"));
        let mut rest = object(piece);
        rest.insert("function".to_owned(), Value::Object(object(function)));
        Call { index, id, name, arguments, rest }
    }

    fn has_whole_arguments(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<serde::de::IgnoredAny>(&self.arguments).is_ok()
    }

    /// Whether the piece is this whole call once more, which must not be made twice.
    fn is_repeated_by(&self, piece: &Call) -> bool {
        !piece.id.is_empty()
            && (&self.id, &self.name, &self.arguments) == (&piece.id, &piece.name, &piece.arguments)
            && self.has_whole_arguments()
    }

    /// Whether the piece starts another call, though it has this one's place.
    fn is_followed_by(&self, piece: &Call) -> bool {
        if piece.name.is_empty() || self.name.is_empty() {
            return false;
        }
        let has_other_id = !piece.id.is_empty() && !self.id.is_empty() && piece.id != self.id;
        let has_other_name = piece.name != self.name;
        if self.has_whole_arguments() {
            has_other_id || has_other_name || piece.arguments.trim_start().starts_with('{')
        } else {
            has_other_id || (has_other_name && !self.arguments.is_empty())
        }
    }

    fn extend(&mut self, piece: Call) {
        if self.id.is_empty() {
            self.id = piece.id;
        }
        if self.name != piece.name {
            self.name.push_str(&piece.name);
        }
        self.arguments.push_str(&piece.arguments);
        merge(&mut self.rest, piece.rest);
    }

    fn finish(self) -> Value {
        let mut call = object(json!({
            "id": self.id,
            "type": "function",
            "function": {"name": self.name, "arguments": self.arguments},
        }));
        merge(&mut call, self.rest);
        Value::Object(call)
    }
}

/// Whether a field's text comes whole, and perhaps in every chunk, where other texts come in pieces.
pub fn comes_whole(name: &str) -> bool {
    ["role", "type", "id", "name", "format", "channel", "thought_signature"].contains(&name)
}

/// Adds a delta's fields to those that are held. Texts and lists grow, and anything else is replaced.
fn merge(held: &mut Map<String, Value>, delta: Map<String, Value>) {
    for (name, piece) in delta {
        if piece.is_null() {
            continue;
        }
        let is_whole = comes_whole(&name);
        match (held.entry(name).or_insert(Value::Null), piece) {
            (Value::String(_) | Value::Array(_), Value::String(more)) if more.is_empty() => {}
            (Value::Object(fields), Value::Object(more)) => merge(fields, more),
            (Value::Array(items), Value::Array(more)) => extend_list(items, more),
            // Mistral's content is a list of parts while the model thinks, and a text before and after.
            (Value::Array(parts), Value::String(more)) => {
                extend_list(parts, vec![json!({"type": "text", "text": more})]);
            }
            (field, Value::Array(mut parts)) => {
                if let Some(text) = field.as_str().filter(|it| !it.is_empty()) {
                    parts.insert(0, json!({"type": "text", "text": text}));
                }
                *field = Value::Array(parts);
            }
            (field, Value::String(more)) if !is_whole => append(field, &more),
            (field, whole) => *field = whole,
        }
    }
}

/// Adds items to a list. One is merged into the last if both are parts of the same text, and no signature has closed
/// it.
fn extend_list(items: &mut Vec<Value>, more: Vec<Value>) {
    for item in more {
        let goes_on = items.last().is_some_and(|last| {
            TEXT_ITEM_TYPES.iter().any(|it| last["type"] == *it && item["type"] == *it)
                && last["index"] == item["index"]
                && (item["id"].is_null() || last["id"] == item["id"])
                && last["signature"].as_str().is_none_or(str::is_empty)
        });
        match items.last_mut() {
            Some(Value::Object(last)) if goes_on => merge(last, object(item)),
            _ => items.push(item),
        }
    }
}
