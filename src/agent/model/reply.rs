//! A successful reply, in whichever of its many shapes it came.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::episode::ToolSpec;
use crate::episode::journal::{Receipt, Usage};

pub struct Completion {
    /// Empty if the reply had no message, as a filtered one may not.
    pub message: Map<String, Value>,
    pub record: Receipt,
}

impl Completion {
    pub fn new(reply: Value, latency: Duration, num_attempts: u32) -> Self {
        let (choice, text) =
            (&reply["choices"][0], |value: &Value| value.as_str().map(str::to_owned));
        Completion {
            message: choice["message"].as_object().cloned().unwrap_or_default(),
            record: Receipt {
                model: text(&reply["model"]),
                finish_reason: text(&choice["finish_reason"]),
                latency_ms: latency.as_millis() as u64,
                num_attempts,
                usage: reply["usage"].clone(),
            },
        }
    }

    pub fn content(&self) -> String {
        self.message.get("content").map(crate::episode::text_of).unwrap_or_default()
    }

    /// Why `answer`, which is all that it says, must not pass for a decision to do nothing.
    pub fn flaw(&self, answer: &str, tools: &[Arc<ToolSpec>]) -> Option<&'static str> {
        let names_tool = || {
            tools.iter().any(|it| {
                [&it.name, &it.native_name]
                    .iter()
                    .any(|name| answer.contains(&format!("\"{name}\"")))
            })
        };
        self.cut().or_else(|| match answer.trim() {
            "" => Some("was empty"),
            // Some servers hand a call back as the reply's text.
            text => (text.contains("<tool_call>")
                || (text.starts_with(['{', '[', '`']) && names_tool()))
            .then_some("was a tool call written as text"),
        })
    }

    /// Cached and reasoning tokens are already in the counts, but for Gemini's, which only the total has.
    pub fn usage(&self) -> Usage {
        let usage = &self.record.usage;
        let [input, output, total] = ["prompt_tokens", "completion_tokens", "total_tokens"]
            .map(|name| u32::try_from(usage[name].as_u64()?).ok());
        let rest = total.zip(input).and_then(|(total, input)| total.checked_sub(input));
        let billed_usd = usage["cost"].as_f64().filter(|cost| (0.0..1e9).contains(cost));
        Usage {
            num_requests: Some(1),
            input_tokens: input,
            output_tokens: output.max(rest),
            billed_usd,
        }
    }

    /// Why the endpoint did not give the whole of what the model had to say.
    fn cut(&self) -> Option<&'static str> {
        let reason = self.record.finish_reason.as_deref().unwrap_or_default().to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        let has_refusal =
            self.message.get("refusal").and_then(Value::as_str).is_some_and(|it| !it.is_empty());
        if says(&["length", "max_tokens"]) {
            Some("was cut short")
        } else {
            (self.message.is_empty()
                || has_refusal
                || says(&["filter", "safety", "recitation", "refusal", "prohibited"]))
            .then_some("was filtered")
        }
    }
}
