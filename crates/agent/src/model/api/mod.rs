//! The APIs that models are spoken to in, one file each.
//!
//! Conversations and replies are kept in the form of Chat Completions. Each other API translates a request from that
//! form and its reply into it, and leaves in the assistant's message whatever must go back unchanged.

mod caching;
mod chat;
pub(super) mod claude;
mod messages;
pub(super) mod receive;
mod responses;
mod stream;

use std::time::Duration;

pub use responses::as_chat as responses_as_chat;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The API in which a model is spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, Serialize)]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// OpenAI's Chat Completions, which nearly every server takes
    Chat,
    /// OpenAI's Responses
    Responses,
    /// Anthropic's Messages
    Messages,
}

/// What is asked of a model, in the form of Chat Completions.
pub struct Request<'a> {
    pub messages: Vec<Value>,
    pub tools: &'a [Value],
    /// An id that is the same in all of an episode's requests.
    pub session: &'a str,
    /// How long its episode may still take.
    pub time_left: Duration,
}

/// What is the same in all of a model's requests.
pub struct RequestSettings {
    pub model_id: String,
    pub effort: Option<String>,
    pub is_openrouter: bool,
    /// Whether the history may be folded into the first message after the system prompt.
    pub is_text_loop: bool,
    /// How much the model may think and write, in the fields of Messages.
    pub thinking_fields: Map<String, Value>,
}

impl Api {
    /// What follows the base URL.
    pub(super) fn path(self) -> &'static str {
        match self {
            Api::Chat => "/chat/completions",
            Api::Responses => "/responses",
            Api::Messages => "/messages",
        }
    }

    /// A request's fields in this API. One that is null is not to be sent.
    pub(super) fn body(
        self,
        settings: &RequestSettings,
        request: &Request<'_>,
    ) -> Map<String, Value> {
        workbench_core::json::object(match self {
            Api::Chat => chat::body(settings, request),
            Api::Responses => responses::body(settings, request),
            Api::Messages => messages::body(settings, request),
        })
    }

    /// The bytes to send. Tools are most of them, so those that need no translation are not copied into `body`.
    pub(super) fn encoded(self, body: &Value, request: &Request<'_>) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(body).unwrap_or_default();
        if self == Api::Chat && !request.tools.is_empty() {
            // The body always has its `messages`, so the tools are one more field before its closing brace.
            bytes.pop();
            bytes.extend_from_slice(b",\"tools\":");
            bytes.append(&mut serde_json::to_vec(request.tools).unwrap_or_default());
            bytes.push(b'}');
        }
        bytes
    }

    /// The reply to `body` as Chat Completions would give it. An error stays as it is.
    ///
    /// A message's `content` is only the final answer. Remarks before it are in `commentary`, and thinking is in
    /// `reasoning_content`.
    pub(super) fn as_chat(self, reply: &Value, body: &Value) -> Value {
        match self {
            Api::Responses if reply["output"].is_array() && reply["error"].is_null() => {
                responses_as_chat(reply)
            }
            Api::Messages if reply["content"].is_array() && reply["error"].is_null() => {
                messages::as_chat(reply, body)
            }
            _ => reply.clone(),
        }
    }

    /// The `usage` of any reply, whole or not, as Chat Completions would give it.
    pub(super) fn usage_as_chat(self, reply: &Value) -> Value {
        match self {
            Api::Chat => reply["usage"].clone(),
            Api::Responses => responses::usage_as_chat(&reply["usage"]),
            Api::Messages => messages::usage_as_chat(&reply["usage"]),
        }
    }
}

/// A usage with its counts under other names too. What gateways add in every API, such as the bill, stays.
fn with_counts(usage: &Value, counts: Value) -> Value {
    let mut fields = workbench_core::json::object(usage.clone());
    fields.extend(workbench_core::json::object(counts).into_iter().filter(|it| !it.1.is_null()));
    Value::Object(fields)
}

/// Gives a message a field of these paragraphs, unless they are all empty.
fn add_text(message: &mut Value, field: &str, paragraphs: impl Iterator<Item = String>) {
    let paragraphs: Vec<String> = paragraphs.filter(|it| !it.is_empty()).collect();
    if !paragraphs.is_empty() {
        message[field] = paragraphs.join("\n\n").into();
    }
}

/// The items of a list. Anything else has none.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The leading system message's text, and the messages after it.
fn without_system(messages: &[Value]) -> (&Value, &[Value]) {
    match messages {
        [first, rest @ ..] if first["role"] == "system" && !rest.is_empty() => {
            (&first["content"], rest)
        }
        all => (&Value::Null, all),
    }
}
