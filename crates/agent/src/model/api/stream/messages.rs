//! The events of Anthropic's Messages.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use workbench_core::json;

use super::{PartialReply, append, keep_flawed_ending, take, update, update_usage};

#[derive(Default)]
pub struct Reply {
    /// The reply's fields but for its usage, and the content that comes in blocks.
    message: Value,
    usage: Value,
    blocks: BTreeMap<u64, Block>,
}

struct Block {
    fields: Map<String, Value>,
    /// A call's input, as JSON.
    input: String,
}

impl PartialReply for Reply {
    fn written<'a>(&self, event: &'a Value) -> &'a Value {
        event.get("content_block").unwrap_or(&event["delta"])
    }

    fn add(&mut self, mut event: Value) {
        let index = event["index"].as_u64().unwrap_or(0);
        match take(&mut event, "type").as_str() {
            Some("message_start") => {
                self.message = take(&mut event, "message");
                self.usage = take(&mut self.message, "usage");
            }
            // Some servers send the whole reply as one event.
            Some("message") => {
                self.usage = take(&mut event, "usage");
                self.message = event;
            }
            Some("content_block_start") => {
                let fields = json::object(take(&mut event, "content_block"));
                self.blocks.insert(index, Block { fields, input: String::new() });
            }
            Some("content_block_delta") => {
                if let Some(block) = self.blocks.get_mut(&index) {
                    block.add(&event["delta"]);
                }
            }
            Some("message_delta") => {
                let mut delta = take(&mut event, "delta");
                keep_flawed_ending(&self.message, &mut delta, "stop_reason");
                update(&mut self.message, delta);
                update_usage(&mut self.usage, take(&mut event, "usage"));
            }
            _ => {}
        }
    }

    fn has_ending(&self) -> bool {
        !self.message["stop_reason"].is_null()
    }

    fn finish(self: Box<Self>) -> Value {
        let Reply { mut message, usage, blocks } = *self;
        if !blocks.is_empty() || !message["content"].is_array() {
            let content: Vec<Value> = blocks.into_values().map(Block::finish).collect();
            update(&mut message, json!({"content": content}));
        }
        update(&mut message, json!({"usage": usage}));
        message
    }
}

impl Block {
    fn add(&mut self, delta: &Value) {
        for name in ["text", "thinking"] {
            if let Some(more) = delta[name].as_str() {
                append(self.fields.entry(name).or_insert(Value::Null), more);
            }
        }
        if let Some(signature) = delta.get("signature") {
            self.fields.insert("signature".to_owned(), signature.clone());
        }
        self.input.push_str(delta["partial_json"].as_str().unwrap_or_default());
        if let Some(citation) = delta.get("citation") {
            match self.fields.entry("citations").or_insert(Value::Null) {
                Value::Array(citations) => citations.push(citation.clone()),
                none => *none = json!([citation]),
            }
        }
    }

    fn finish(mut self) -> Value {
        if !self.input.trim().is_empty() {
            // The API takes back only an object. No tool has this argument, so the call fails and the model is told.
            let input = json::parse(&self.input).ok().filter(Value::is_object);
            let input = input.unwrap_or_else(|| json!({"unreadable_arguments": self.input}));
            self.fields.insert("input".to_owned(), input);
        }
        Value::Object(self.fields)
    }
}
