//! Whose fault a failed request is. Endpoints agree on neither statuses nor shapes, so words count too.

use std::time::{Duration, SystemTime};

use crate::base::shortened;
use crate::episode::CONTEXT_EXCEEDED;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

/// Finish reasons that say that the server gave up.
const ABORTED: &[&str] =
    &["error", "abort", "aborted", "cancelled", "canceled", "insufficient_system_resource"];
const MODERATED: &[&str] = &[
    "moderation",
    "flagged",
    "content_filter",
    "content_policy",
    "invalid_prompt",
    "bio_policy",
    "policy_violation",
    "\"refusal\"",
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
    let reason = choice["finish_reason"].as_str().unwrap_or_default().to_lowercase();
    let lacks_calls = reason == "tool_calls" && choice["message"]["tool_calls"][0].is_null();
    let is_broken = lacks_calls || ABORTED.contains(&reason.as_str());
    if is_success && error.is_null() && reply["choices"].is_array() && !is_broken {
        return Ok(());
    }

    let inner = error["code"]
        .as_u64()
        .and_then(|code| u16::try_from(code).ok())
        .filter(|code| (400..600).contains(code));
    let ended = json!(is_broken.then(|| format!(
        "its reply ended with `{reason}`{}",
        if lacks_calls { ", and had no call" } else { "" }
    )));
    let message = [&error["message"], error, &reply["message"], &ended]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(text);
    let cause = [
        Some(message.to_owned()),
        providers_message(error),
        choice["native_finish_reason"].as_str().map(str::to_owned),
    ];
    let cause =
        cause.iter().flatten().map(|it| shortened(it.trim(), 500)).collect::<Vec<_>>().join(": ");
    let cause = format!("the endpoint answered {status}: {cause}");
    let status = if is_success { inner.unwrap_or(502) } else { status };
    // Neither the model's words nor the request's, where they are quoted, may be taken for the endpoint's.
    let is_flagged = !error["metadata"]["flagged_input"].is_null();
    let words = match error {
        _ if is_flagged => "flagged".to_owned(),
        Value::Null if choice.is_null() => text.to_owned(),
        _ => format!("{error} {} {}", reply["message"], choice["native_finish_reason"]),
    };
    let words = words.to_lowercase();
    let is_overflow = regex!(
        r"(?x)(exceed\w*|longer\ than|larger\ than|maximum)[\w'\ ]{0,30}?[\ _](context[\ _](length|window|size|limit)|(allowed|input|prompt|model)\ length|number\ of\ tokens)
        | context[\ _](length|window|size|limit)[\w\ ]{0,15}exceed | (prompt|input)\ (is\ )?too\ long"
    ).is_match(&words);
    let is_unknown_model = regex!(r"not a valid model|(invalid|unknown|no such)[ _]model\b|model[ _]not[ _]found|\bmodel\b.{0,80}(does not exist|not found)").is_match(&words);
    let says = |phrases: &[&str]| phrases.iter().any(|it| words.contains(it));
    let after = asked_wait(headers, error);
    let has_context_code =
        error["code"].as_str().is_some_and(|code| code.to_lowercase().contains("context"));

    let is_final = headers.get("x-should-retry").is_some_and(|it| it == "false");
    Err(match status {
        400 | 403 | 451 | 502 if says(MODERATED) => {
            Fault::Models(format!("The request was filtered; {cause}"))
        }
        _ if says(SPENT) => {
            Fault::Fatal(format!("the account's credit or quota is spent; {cause}"))
        }
        429 if is_final || says(&["request too large"]) => Fault::Refused(cause),
        429 => Fault::Retry { cause, after },
        _ if is_overflow || (status == 400 && has_context_code) => {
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
        _ if says(&["items are not persisted"]) => Fault::Refused(cause),
        400 | 422 if is_unknown_model => Fault::Fatal(cause),
        _ if says(NO_TOOLS) => {
            Fault::Fatal(format!("{cause}\n`--loop text` needs no tool support"))
        }
        400 | 422 if says(&["reasoning_effort"]) => Fault::Fatal(format!(
            "{cause}\n`--reasoning-effort` sets it, and `--api responses` takes tools with reasoning"
        )),
        400 | 422 if says(&["temperature"]) => {
            Fault::Fatal(format!("{cause}\n`--request-field temperature=null` leaves it out"))
        }
        402 if after.is_some() => Fault::Retry { cause, after },
        402 => Fault::Fatal(format!("the account's credit is spent; {cause}")),
        _ if status == 401 || says(BAD_KEY) => {
            Fault::Fatal(format!("the key is missing or was refused; {cause}"))
        }
        300..400 | 403..=405 => Fault::Fatal(cause),
        408 | 409 | 500.. if !is_final => Fault::Retry { cause, after },
        _ => Fault::Refused(cause),
    })
}

/// What OpenRouter passes on from the model's host, usually as JSON inside a string.
fn providers_message(error: &Value) -> Option<String> {
    let raw = Some(&error["metadata"]["raw"]).filter(|it| !it.is_null())?;
    let text = raw.as_str().map_or_else(|| raw.to_string(), str::to_owned);
    let inner: Value = text.parse().unwrap_or_default();
    let message = [&inner["error"]["message"], &inner["message"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(&text);
    Some(format!(
        "{} said: {message}",
        error["metadata"]["provider_name"].as_str().unwrap_or("the provider")
    ))
}

/// From `Retry-After`, as milliseconds, seconds or a date, or from Gemini's `retryDelay`.
fn asked_wait(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    if let Some(milliseconds) =
        headers.get("retry-after-ms").and_then(|it| it.to_str().ok()?.parse::<f64>().ok())
    {
        return Duration::try_from_secs_f64(milliseconds / 1000.0).ok();
    }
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
