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

/// Cached and reasoning tokens are already in the counts, but for Gemini's reasoning, which only the total has.
fn usage_of(usage: &Value) -> Usage {
    let count = |value: &Value| u32::try_from(value.as_u64()?).ok();
    let [input, output, total] =
        ["prompt_tokens", "completion_tokens", "total_tokens"].map(|name| count(&usage[name]));
    let rest = total.zip(input).and_then(|(total, input)| total.checked_sub(input));
    let [read, written] = ["cached_tokens", "cache_write_tokens"]
        .map(|name| count(&usage["prompt_tokens_details"][name]));
    let read = read.or(count(&usage["prompt_cache_hit_tokens"])).min(input);
    // With the user's own key, OpenRouter's figure is only its fee.
    let upstream = if usage["is_byok"] == true {
        usage["cost_details"]["upstream_inference_cost"].as_f64()
    } else {
        Some(0.0)
    };
    Usage {
        num_requests: Some(1),
        input_tokens: input,
        output_tokens: output.max(rest),
        billed_usd: usage["cost"]
            .as_f64()
            .zip(upstream)
            .map(|(fee, rest)| fee + rest)
            .filter(|cost| (0.0..1e9).contains(cost)),
        cache_read_tokens: read,
        cache_write_tokens: written.min(input.map(|input| input - read.unwrap_or(0))),
    }
}
