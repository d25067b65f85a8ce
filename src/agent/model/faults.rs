//! Whose fault a failed request is. Endpoints agree on neither statuses nor shapes, so words count too.

use std::time::{Duration, SystemTime};

use crate::base::shortened;
use crate::episode::CONTEXT_EXCEEDED;
use reqwest::header::HeaderMap;
use serde_json::Value;

const OVERFLOW: &[&str] = &[
    "maximum context length",
    "maximum input length",
    "exceeds the context window",
    "prompt is too long",
    "exceeds the maximum number of tokens allowed",
    "exceed_context_size_error",
    "context size has been exceeded",
    "context_length_exceeded",
];
const SPENT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit_exceeded",
    "credit balance",
    "api usage limits",
    "perday",
];
const BAD_KEY: &[&str] =
    &["api key not valid", "api_key_invalid", "invalid_api_key", "valid api key"];
const NO_TOOLS: &[&str] = &["support tool", "tool choice requires", "--jinja"];

pub enum Fault {
    /// The model's own, which is a verdict.
    Models(String),
    /// It may pass, perhaps after a wait that the endpoint asked for.
    Retry { cause: String, after: Option<Duration> },
    /// Sending this request again will not help.
    Refused(String),
    /// No request will do better.
    Fatal(String),
}

/// `reply` is null if the `text` is not JSON.
pub fn check(status: u16, headers: &HeaderMap, reply: &Value, text: &str) -> Result<(), Fault> {
    // Gemini wraps its error in a list.
    let reply = reply.get(0).unwrap_or(reply);
    let choice = &reply["choices"][0];
    let error = [&reply["error"], &choice["error"]]
        .into_iter()
        .find(|it| !it.is_null())
        .unwrap_or(&Value::Null);
    let is_success = (200..300).contains(&status);
    if is_success
        && error.is_null()
        && reply["choices"].is_array()
        && choice["finish_reason"] != "error"
    {
        return Ok(());
    }

    let inner = error["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok())
        .filter(|code| (400..600).contains(code));
    let message = [&error["message"], error, &reply["message"], &choice["native_finish_reason"]]
        .into_iter()
        .find_map(Value::as_str);
    let cause = format!(
        "the endpoint answered {status}: {}",
        shortened(message.unwrap_or(text).trim(), 500)
    );
    let status = if is_success { inner.unwrap_or(502) } else { status };
    // A model's own words beside the error must not be taken for the endpoint's.
    let words = if choice.is_null() {
        text.to_owned()
    } else {
        format!("{error} {}", choice["native_finish_reason"])
    }
    .to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|it| words.contains(it));
    let after = asked_wait(headers, error);
    let has_context_code =
        error["code"].as_str().is_some_and(|code| code.to_lowercase().contains("context"));

    Err(match status {
        _ if says(SPENT) => {
            Fault::Fatal(format!("the account's credit or quota is spent; {cause}"))
        }
        429 if says(&["request too large"]) => Fault::Refused(cause),
        429 => Fault::Retry { cause, after },
        _ if says(OVERFLOW) || (status == 400 && has_context_code) => {
            Fault::Models(CONTEXT_EXCEEDED.to_owned())
        }
        _ if says(&[
            "error parsing tool call",
            "failed to parse tool call",
            "malformed_function_call",
            "tool_use_failed",
        ]) =>
        {
            Fault::Models(format!("The model wrote a tool call that could not be read; {cause}"))
        }
        400 | 403 if says(&["moderation", "flagged", "content_filter"]) => {
            Fault::Models(format!("The request was filtered; {cause}"))
        }
        _ if says(NO_TOOLS) => {
            Fault::Fatal(format!("{cause}\n`--loop text` needs no tool support"))
        }
        400 | 422 if says(&["reasoning_effort"]) => {
            Fault::Fatal(format!("{cause}\n`--request-field reasoning_effort=none` sets it"))
        }
        400 | 422 if says(&["temperature"]) => {
            Fault::Fatal(format!("{cause}\n`--request-field temperature=null` leaves it out"))
        }
        402 if after.is_some() => Fault::Retry { cause, after },
        402 => Fault::Fatal(format!("the account's credit is spent; {cause}")),
        _ if status == 401 || says(BAD_KEY) => {
            Fault::Fatal(format!("the key is missing or was refused; {cause}"))
        }
        300..400 | 403..=405 => Fault::Fatal(cause),
        408 | 409 | 500.. => Fault::Retry { cause, after },
        _ => Fault::Refused(cause),
    })
}

/// From `Retry-After`, as seconds or a date, or from Gemini's `retryDelay`.
fn asked_wait(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let in_body = || {
        error["details"]
            .as_array()?
            .iter()
            .find_map(|it| it["retryDelay"].as_str()?.strip_suffix('s'))
    };
    let text = headers.get("retry-after").and_then(|it| it.to_str().ok()).or_else(in_body)?.trim();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(
            httpdate::parse_http_date(text)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        ),
    }
}
