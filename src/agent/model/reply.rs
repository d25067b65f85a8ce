//! A successful reply, in whichever of its many shapes it came.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::usage::usage_of;
use crate::episode::ToolSpec;
use crate::episode::journal::{Receipt, Usage};

pub struct Completion {
    /// Empty if the reply had no message, as a filtered one may not.
    pub message: Map<String, Value>,
    pub record: Receipt,
    pub usage: Usage,
    /// The finish reason with the provider's own, in lower case.
    reasons: String,
}

impl Completion {
    /// `reply` is in the form of Chat Completions, and `usage_as_sent` in its own API's.
    pub fn new(reply: &Value, usage_as_sent: Value, latency: Duration, num_attempts: u32) -> Self {
        let (choice, text) =
            (&reply["choices"][0], |value: &Value| value.as_str().map(str::to_owned));
        Completion {
            message: choice["message"].as_object().cloned().unwrap_or_default(),
            record: Receipt {
                model: text(&reply["model"]),
                finish_reason: text(&choice["finish_reason"]),
                latency_ms: latency.as_millis() as u64,
                num_attempts,
                usage: usage_as_sent,
            },
            usage: usage_of(&reply["usage"]),
            reasons: format!("{} {}", choice["finish_reason"], choice["native_finish_reason"])
                .to_lowercase(),
        }
    }

    pub fn content(&self) -> String {
        self.message.get("content").map(crate::episode::text_of).unwrap_or_default()
    }

    /// Why `answer`, which is all that it says, must not pass for a decision to do nothing.
    pub fn flaw(&self, answer: &str, tools: &[Arc<ToolSpec>]) -> Option<&'static str> {
        self.cut().or_else(|| super::no_answer::flaw(answer, tools))
    }

    /// Whether the window filled up while the model wrote.
    pub fn has_overflowed(&self) -> bool {
        self.reasons.contains("context_window")
    }

    /// Why the endpoint did not give the whole of what the model had to say.
    fn cut(&self) -> Option<&'static str> {
        let says = |words: &[&str]| words.iter().any(|word| self.reasons.contains(word));
        let has_refusal =
            self.message.get("refusal").and_then(Value::as_str).is_some_and(|it| !it.is_empty());
        if says(&["length", "max_tokens"]) {
            Some("was cut short")
        } else if says(&["malformed", "unexpected_tool_call"]) {
            Some("was a tool call that could not be read")
        } else {
            (self.message.is_empty()
                || has_refusal
                || says(&["filter", "safety", "recitation", "refusal", "prohibited"]))
            .then_some("was filtered")
        }
    }
}
