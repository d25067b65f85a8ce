//! How a reply ended, from the many words that endpoints have for it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The finish reasons that say that the model came to its own end, in lower case. So does giving none.
const GOOD_REASONS: [&str; 22] = [
    "",
    "none",
    "null",
    "stop",
    "stop_sequence",
    "stop_token",
    "stop_word",
    "end",
    "end_turn",
    "end_of_turn",
    "eos",
    "eos_token",
    "eot",
    "complete",
    "completed",
    "done",
    "finished",
    "normal",
    "tool_call",
    "tool_calls",
    "tool_use",
    "function_call",
];

/// Words that are found in the other reasons. They only name the flaw: a reason that has none of them is one too.
const FLAWED_REASONS: [(Finish, &[&str]); 4] = [
    (Finish::Overflowed, &["context_window"]),
    (Finish::CutShort, &["length", "max_tokens", "max_output_tokens", "incomplete"]),
    (Finish::UnreadableCall, &["malformed", "unexpected_tool_call"]),
    (
        Finish::Filtered,
        &[
            "filter",
            "safety",
            "recitation",
            "refusal",
            "prohibited",
            "blocklist",
            "spii",
            "sensitive",
            "guardrail",
        ],
    ),
];

/// How a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model came to its own end. In every other case it was stopped.
    #[default]
    Whole,
    /// It reached the limit of tokens for one reply.
    CutShort,
    /// The context window filled up while the model wrote.
    Overflowed,
    /// Moderation stopped it.
    Filtered,
    /// The server could not parse its tool call.
    UnreadableCall,
    /// The endpoint gave a reason that is not known to be good.
    Unknown,
}

impl Finish {
    /// Reads one of the `choices` of Chat Completions. A gateway adds the provider's own reason, and both must be good.
    pub fn of_choice(choice: &Value) -> Finish {
        let flawed = ["finish_reason", "native_finish_reason"]
            .into_iter()
            .filter_map(|name| choice[name].as_str())
            .map(Finish::of_reason)
            .filter(|it| *it != Finish::Whole)
            .min_by_key(|it| match it {
                Finish::Overflowed => 0,
                Finish::Unknown => 2,
                _ => 1,
            });
        let message = &choice["message"];
        let has_refusal = message["refusal"].as_str().is_some_and(|it| !it.is_empty());
        let has_message = message.as_object().is_some_and(|it| !it.is_empty());
        match flawed {
            Some(finish) => finish,
            None if has_refusal || !has_message => Finish::Filtered,
            None => Finish::Whole,
        }
    }

    /// Reads a `finish_reason`, in any endpoint's words.
    pub fn of_reason(reason: &str) -> Finish {
        let reason = reason.trim().to_lowercase();
        if GOOD_REASONS.contains(&reason.as_str()) {
            return Finish::Whole;
        }
        let named =
            FLAWED_REASONS.iter().find(|(_, words)| words.iter().any(|it| reason.contains(it)));
        named.map_or(Finish::Unknown, |it| it.0)
    }

    /// What is wrong with a reply that ended so.
    pub fn flaw(self) -> Option<&'static str> {
        match self {
            Finish::Whole => None,
            Finish::CutShort | Finish::Overflowed => Some("was cut short"),
            Finish::Filtered => Some("was filtered"),
            Finish::UnreadableCall => Some("was a tool call that could not be read"),
            Finish::Unknown => Some("ended for an unknown reason"),
        }
    }

    /// Whether the reply's calls may be made. A call that was complete before the tokens ran out is still sound.
    pub fn allows_calls(self) -> bool {
        matches!(self, Finish::Whole | Finish::CutShort)
    }
}
