//! A request that was answered: the reply, and what the endpoint said about it.

use std::time::Duration;

use serde_json::Value;
use workbench_core::episode::Reply;
use workbench_core::episode::journal::{Receipt, Usage};

use super::usage::usage_of;

pub struct Completion {
    /// The first of the reply's `choices`, or null.
    choice: Value,
    pub record: Receipt,
    pub usage: Usage,
    pub was_streamed: bool,
}

impl Completion {
    /// `reply` is in the form of Chat Completions, and `usage_as_sent` in its own API's.
    pub fn new(
        reply: &Value,
        usage_as_sent: Value,
        latency: Duration,
        num_attempts: u32,
        was_streamed: bool,
    ) -> Self {
        let choice = &reply["choices"][0];
        Completion {
            choice: choice.clone(),
            record: Receipt {
                model: reply["model"].as_str().map(str::to_owned),
                finish_reason: choice["finish_reason"].as_str().map(str::to_owned),
                latency_ms: latency.as_millis() as u64,
                num_attempts,
                usage: usage_as_sent,
            },
            usage: usage_of(&reply["usage"]),
            was_streamed,
        }
    }

    /// Calls that lack an id are numbered from `first_number`. `used` is what all attempts at the request used.
    pub fn reply(&self, first_number: usize, used: Usage) -> Reply {
        let mut reply = Reply::from_choice(&self.choice, first_number);
        reply.usage = used;
        reply
    }
}
