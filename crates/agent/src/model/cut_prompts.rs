//! Notices a server that answers a prompt which it has cut to fit, as Ollama does. Only its token counts show that.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::api::Request;

/// A count that gives more characters to a token than this is suspect. About four is usual.
const MAX_CHARACTERS_PER_TOKEN: usize = 8;

/// What is known of one server's counts of input tokens.
#[derive(Default)]
pub struct TokenCounts {
    first: OnceLock<u32>,
    /// Whether any count differed from the first. A server that always gives the same is not counting.
    have_varied: AtomicBool,
}

/// What is known of an episode's requests so far.
#[derive(Default)]
pub struct Previous {
    /// The last one's messages, and its count.
    last: Option<(Vec<Value>, u32)>,
    /// The tools' length, which is measured once: every request has the same tools, and they are most of it.
    length_of_tools: Option<usize>,
}

impl TokenCounts {
    /// Why the request seems to have been cut.
    pub fn sign_of_cut(
        &self,
        request: Request<'_>,
        count: u32,
        previous: &mut Previous,
    ) -> Option<String> {
        self.have_varied.fetch_or(*self.first.get_or_init(|| count) != count, Ordering::Relaxed);
        let length_of = |items: &[Value]| items.iter().map(counted_length).sum::<usize>();
        let length = length_of(&request.messages)
            + *previous.length_of_tools.get_or_insert_with(|| length_of(request.tools));
        // Some servers drop earlier thinking when the user speaks.
        let may_shrink = request.messages.last().is_some_and(|it| it["role"] == "user")
            && request.messages.iter().any(has_thinking);
        let has_grown = |before: &[Value]| {
            request.messages.len() > before.len() && request.messages.starts_with(before)
        };
        let stalled = previous
            .last
            .take()
            .filter(|(before, its_count)| has_grown(before) && count <= *its_count && !may_shrink);
        previous.last = Some((request.messages, count));
        if (count as usize) < length / MAX_CHARACTERS_PER_TOKEN {
            return Some(format!("counted {count} tokens in a request of {length} characters"));
        }
        if let Some((_, before)) = stalled
            && self.have_varied.load(Ordering::Relaxed)
        {
            return Some(format!(
                "counted {before} tokens in a conversation, and {count} once it had grown"
            ));
        }
        None
    }
}

/// How many characters of a value a server is sure to count. A run of one character, as in padding, counts once, and
/// thinking and signatures not at all.
fn counted_length(value: &Value) -> usize {
    match value {
        Value::String(text) => {
            text.rsplit("</think>").next().unwrap_or_default().as_bytes().chunk_by(u8::eq).count()
        }
        Value::Array(items) => items.iter().map(counted_length).sum(),
        Value::Object(fields) if value["role"] == "assistant" => ["content", "tool_calls"]
            .iter()
            .filter_map(|it| fields.get(*it))
            .map(counted_length)
            .sum(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| name.len() + 4 + counted_length(field)).sum()
        }
        _ => 1,
    }
}

fn has_thinking(message: &Value) -> bool {
    message["role"] == "assistant"
        && ["reasoning", "think"].iter().any(|it| message.to_string().contains(it))
}
