//! The APIs that models are spoken to in, one file each.
//!
//! Conversations and replies are kept in the form of Chat Completions. Each other API translates a request from that
//! form and its reply into it, and leaves in the assistant's message whatever must go back unchanged.

mod chat;
mod messages;
mod responses;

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
    /// The same in all of an episode's requests.
    pub session: &'a str,
}

/// What is the same in all of a model's requests.
pub struct Manner {
    pub model_id: String,
    pub effort: Option<String>,
    pub is_openrouter: bool,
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

    /// A field that is null is not sent.
    pub(super) fn body(self, manner: &Manner, request: &Request<'_>) -> Map<String, Value> {
        crate::base::json::object(match self {
            Api::Chat => chat::body(manner, request),
            Api::Responses => responses::body(manner, request),
            Api::Messages => messages::body(manner, request),
        })
    }

    /// The bytes to send. Tools are most of them, so those that need no translation are not copied into `body`.
    pub(super) fn encoded(self, body: &Value, request: &Request<'_>) -> Vec<u8> {
        #[derive(Serialize)]
        struct Sent<'a> {
            #[serde(flatten)]
            body: &'a Value,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            tools: &'a [Value],
        }
        let tools = if self == Api::Chat { request.tools } else { &[] };
        serde_json::to_vec(&Sent { body, tools }).unwrap_or_default()
    }

    /// The reply to `body` as Chat Completions would give it. An error stays as it is.
    pub(super) fn as_chat(self, reply: &Value, body: &Value) -> Value {
        match self {
            Api::Responses if reply["output"].is_array() && reply["error"].is_null() => {
                responses::as_chat(reply)
            }
            Api::Messages if reply["content"].is_array() => messages::as_chat(reply, body),
            _ => reply.clone(),
        }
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
