//! The events of OpenAI's Responses. The last one holds the whole reply, so the deltas only show that it is coming.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{CLOSING_EVENTS, PartialReply, take, update};

#[derive(Default)]
pub struct Reply {
    /// The latest state of the reply that was sent.
    response: Value,
    /// The finished items, which some servers leave out of the last event.
    items: BTreeMap<u64, Value>,
    has_ending: bool,
}

impl PartialReply for Reply {
    fn written<'a>(&self, event: &'a Value) -> &'a Value {
        event.get("item").unwrap_or(&event["delta"])
    }

    fn add(&mut self, mut event: Value) {
        if self.has_ending {
            return;
        }
        self.has_ending = CLOSING_EVENTS.iter().any(|it| event["type"] == *it);
        if event["type"] == "response.output_item.done" {
            let index = event["output_index"].as_u64().unwrap_or(self.items.len() as u64);
            self.items.insert(index, take(&mut event, "item"));
        } else if event["response"].is_object() {
            self.response = take(&mut event, "response");
        } else if event["output"].is_array() && event["type"].is_null() {
            // Some servers send the whole reply as one event.
            self.response = event;
            self.has_ending = true;
        }
    }

    fn has_ending(&self) -> bool {
        self.has_ending
    }

    fn finish(self: Box<Self>) -> Value {
        let Reply { mut response, items, .. } = *self;
        if response["output"][0].is_null() {
            let output: Vec<Value> = items.into_values().collect();
            update(&mut response, json!({"output": output}));
        }
        response
    }
}
