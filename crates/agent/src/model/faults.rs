//! Whose fault a failed request is. Endpoints agree on neither statuses nor shapes, so words count too.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use workbench_core::episode::{CONTEXT_EXCEEDED, Finish};
use workbench_core::shortened;

/// Finish reasons that say that the server gave up.
const ABORTED_REASONS: &[&str] = &[
    "error",
    "abort",
    "aborted",
    "cancelled",
    "canceled",
    "failed",
    "timeout",
    "network_error",
    "server_error",
    "internal_error",
    "insufficient_system_resource",
];
const MODERATION_WORDS: &[&str] = &[
    "moderation",
    "flagged",
    "content_filter",
    "content_policy",
    "content filtering",
    "contentpolicyviolation",
    "prohibited_content",
    "gemini blocked the request",
    "bio_policy",
    "cyber_policy",
    "policy_violation",
    "\"refusal\"",
];
const NO_CREDIT_WORDS: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit_exceeded",
    "credit balance",
    "api usage limits",
    "perday",
    "budget_exceeded",
    "budget has been exceeded",
    "key limit exceeded",
];
/// The words for an overflow that [`is_overflow`]'s pattern does not cover.
const OVERFLOW_WORDS: &[&str] = &[
    "exceeded model token limit",
    "input_too_large",
    "too many input tokens",
    // vLLM gives a reply what is left of the window.
    "max_tokens must be at least 1",
    "`inputs` tokens + `max_new_tokens`",
    "`inputs` must have less than",
    "contextwindowexceeded",
];
/// A 403 with these words is about the account. Any other may be about what one task says.
const NO_ACCESS_WORDS: &[&str] = &[
    "permission_error",
    "permission_denied",
    "unsupported_country",
    "api key",
    "authenticat",
    "security token",
    "not authorized to perform",
    "access to model",
    "access to the model",
];
const BAD_EFFORT_WORDS: &[&str] = &[
    "reasoning_effort",
    "reasoning.effort",
    "output_config",
    "effort parameter",
    "effort level",
    "thinking.type",
    "adaptive thinking",
    "budget_tokens",
    "reasoning is mandatory",
];
/// Until a request has succeeded, a refusal with these words is about a field that all of them have.
const BAD_FIELD_WORDS: &[&str] = &[
    "unsupported_parameter",
    "unsupported_value",
    "unknown_parameter",
    "unrecognized request argument",
    "extra inputs are not permitted",
    "max_tokens",
    "max_output_tokens",
    "thinking",
];
const BAD_KEY_WORDS: &[&str] =
    &["api key not valid", "api_key_invalid", "invalid_api_key", "valid api key"];
const NO_TOOLS_WORDS: &[&str] = &["support tool", "tool choice requires", "--jinja"];
/// The fields of a message that hold what a model wrote.
const WRITTEN_FIELDS: &[&str] = &[
    "content",
    "tool_calls",
    "commentary",
    "refusal",
    "reasoning",
    "reasoning_content",
    "reasoning_details",
];

/// Why a request got no reply, and so what is done about it.
pub enum Fault {
    /// The model itself failed, which is a verdict on its episode.
    ModelFailed(String),
    /// The reply was still being written long after its episode's time limit.
    NeverEnding,
    /// Another attempt may succeed, perhaps after a wait that the endpoint asked for.
    Retry { cause: String, after: Option<Duration> },
    /// Sending this request again will not help.
    Refused(String),
    /// No other request will do better, so the run stops.
    Fatal(String),
}

/// Fails unless an endpoint's answer is a usable reply. `reply` is null if the `text` is not JSON, and `has_succeeded`
/// is whether the endpoint has answered any request so far.
pub fn check(
    status: u16,
    headers: &HeaderMap,
    reply: &Value,
    text: &str,
    has_succeeded: bool,
) -> Result<(), Fault> {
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
    let native_reason = choice["native_finish_reason"].as_str().unwrap_or_default().to_lowercase();
    let is_broken = lacks_calls
        || [&reason, &native_reason].iter().any(|it| ABORTED_REASONS.contains(&it.as_str()));
    if is_success && error.is_null() && reply["choices"].is_array() && !is_broken {
        return Ok(());
    }

    // OpenRouter's own name for the error, which is in another place in each API.
    let error_type = [&error["metadata"]["error_type"], &error["error_type"], &reply["error_type"]]
        .into_iter()
        .find_map(Value::as_str);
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
    let status = if is_success { inner_status(error, error_type) } else { status };
    // Neither the model's words nor the request's, where they are quoted, may be taken for the endpoint's.
    let is_flagged = !error["metadata"]["flagged_input"].is_null();
    let words = match error {
        _ if is_flagged => "flagged".to_owned(),
        Value::Null if choice.is_null() => text.to_owned(),
        _ => json!([error, error_type, reply["code"], reply["message"], native_reason]).to_string(),
    };
    let words = words.to_lowercase();
    let is_unknown_model = regex!(r"not a valid model|(invalid|unknown|no such)[ _]model\b|model[ _]not[ _]found|\bmodel\b.{0,80}(does not exist|not found)").is_match(&words);
    let says = |phrases: &[&str]| phrases.iter().any(|it| words.contains(it));
    let after = asked_wait(headers, error);
    let has_context_code =
        error["code"].as_str().is_some_and(|code| code.to_lowercase().contains("context"));

    // At OpenAI `invalid_prompt` is moderation, and at OpenRouter it is a malformed request.
    let is_moderated =
        says(MODERATION_WORDS) || (error_type.is_none() && says(&["invalid_prompt"]));
    // A router passed this on from one of a model's hosts, and the next request may go to another.
    let is_from_one_host = error["metadata"]["provider_name"].is_string();
    let may_affect_all_requests = !has_succeeded && !is_from_one_host;
    // A firewall's page says more, and may be about what one task says.
    let is_only_forbidden = regex!(r"(?i)\A\W*(403\W*)?forbidden\W*\z")
        .is_match(reply["detail"].as_str().unwrap_or(message));
    let has_expired =
        regex!(r"\b(token|key|credentials?)\b.{0,60}\bexpired|expired[ _]?token").is_match(&words);

    let forbids_retry = headers.get("x-should-retry").is_some_and(|it| it == "false");
    Err(match status {
        400 | 403 | 451 | 502 if is_moderated => {
            Fault::ModelFailed(format!("The request was filtered; {cause}"))
        }
        _ if says(NO_CREDIT_WORDS) => {
            Fault::Fatal(format!("the account's credit or quota is spent; {cause}"))
        }
        // Its words may quote the task, so no others are looked for in them.
        403 if says(&["guardrail", "prompt injection"]) => Fault::Refused(cause),
        403 if has_expired && !is_from_one_host => {
            Fault::Fatal(format!("the key has expired; {cause}"))
        }
        429 if forbids_retry || says(&["request too large"]) => Fault::Refused(cause),
        429 => Fault::Retry { cause, after },
        _ if is_overflow(&words) || (status == 400 && has_context_code) => {
            Fault::ModelFailed(CONTEXT_EXCEEDED.to_owned())
        }
        _ if says(&[
            "error parsing tool call",
            "failed to parse tool call",
            "malformed_function_call",
            "tool_use_failed",
        ]) =>
        {
            Fault::ModelFailed(format!(
                "The model wrote a tool call that could not be read; {cause}"
            ))
        }
        _ if says(&["items are not persisted"]) => Fault::Refused(cause),
        400 | 422 if is_unknown_model && !is_from_one_host => Fault::Fatal(cause),
        // All requests have the same settings, so after a success these words are only quoted.
        _ if !has_succeeded && says(NO_TOOLS_WORDS) => {
            Fault::Fatal(format!("{cause}\n`--loop text` needs no tool support"))
        }
        400 | 422 if !has_succeeded && says(&["tools with reasoning_effort"]) => {
            Fault::Fatal(format!("{cause}\n`--api responses` takes tools with reasoning"))
        }
        400 | 422 if !has_succeeded && says(BAD_EFFORT_WORDS) => {
            Fault::Fatal(format!("{cause}\n`--reasoning-effort` sets it"))
        }
        400 | 422 if !has_succeeded && refuses_temperature(&words) => {
            Fault::Fatal(format!("{cause}\n`--request-field temperature=null` leaves it out"))
        }
        402 if after.is_some() => Fault::Retry { cause, after },
        402 => Fault::Fatal(format!("the account's credit is spent; {cause}")),
        _ if status == 401 || says(BAD_KEY_WORDS) => {
            Fault::Fatal(format!("the key is missing or was refused; {cause}"))
        }
        400 | 422 if may_affect_all_requests && says(BAD_FIELD_WORDS) => Fault::Fatal(format!(
            "{cause}\n`--request-field NAME=VALUE` sets a field, and `NAME=null` leaves it out"
        )),
        403 if may_affect_all_requests
            && (is_unknown_model || is_only_forbidden || says(NO_ACCESS_WORDS)) =>
        {
            Fault::Fatal(cause)
        }
        300..400 | 404 | 405 if may_affect_all_requests => Fault::Fatal(cause),
        408 | 409 | 500.. if !forbids_retry => Fault::Retry { cause, after },
        _ => Fault::Refused(cause),
    })
}

/// Whether nothing was generated in a reply that [`check`] passed, as happens while a host starts up.
pub fn is_empty(reply: &Value, output_tokens: Option<u32>) -> bool {
    let choice = &reply["choices"][0];
    let has = |value: &Value| match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => false,
    };
    let has_written = WRITTEN_FIELDS.iter().any(|field| has(&choice["message"][*field]));
    let reasons = [&choice["finish_reason"], &choice["native_finish_reason"]];
    let has_ending = reasons.iter().any(|it| has(it));
    let was_stopped = reasons
        .iter()
        .filter_map(|it| it.as_str())
        .any(|it| Finish::of_reason(it) != Finish::Whole);
    // A model that chooses to say nothing spends a token on that. Where none are counted, the ending is believed.
    let is_deliberate = was_stopped || (has_ending && reply["usage"]["completion_tokens"] != 0);
    choice.is_null() || (!has_written && !is_deliberate && output_tokens.unwrap_or(0) == 0)
}

/// Whether an error may be a refusal of `stream` or `stream_options`.
pub fn refuses_stream(status: u16, text: &str) -> bool {
    let names_it =
        regex!(r"(?i)\b(stream|streaming|stream_options|include_usage)\b").is_match(text);
    match status {
        400 | 403 | 404 | 422 | 501 => names_it,
        // A stream that broke behind a gateway is no refusal.
        500 => names_it && regex!(r"(?i)cannot use|not support|unsupported").is_match(text),
        _ => false,
    }
}

/// Whether an error refuses the `temperature` field. The word alone is not enough, since a task may be about one.
fn refuses_temperature(words: &str) -> bool {
    let refusal = regex!(
        r"support|deprecated|allowed|permitted|(must|should) be|only|range|unknown|unrecognized|(invalid|param).{0,12}temperature"
    );
    words.contains("temperature") && refusal.is_match(words)
}

fn is_overflow(words: &str) -> bool {
    let pattern = regex!(
        r"(?x)(exceed\w*|longer\ than|larger\ than|maximum)[\w'\ ]{0,30}?[\ _](context[\ _](length|window|size|limit)|(allowed|input|prompt|model)\ length|number\ of\ tokens)
        | context[\ _](length|window|size|limit)[\w\ ]{0,15}exceed | (prompt|input)\ (is\ )?too\ long"
    );
    pattern.is_match(words) || OVERFLOW_WORDS.iter().any(|it| words.contains(it))
}

/// The status that an error inside a 200, or inside a stream, stands for.
fn inner_status(error: &Value, error_type: Option<&str>) -> u16 {
    let code = error["code"].to_string();
    if let Ok(status @ 400..600) = code.trim_matches('"').parse::<u16>() {
        return status;
    }
    match error_type.or(error["type"].as_str()) {
        Some("invalid_request_error" | "invalid_request" | "invalid_prompt") => 400,
        Some("authentication_error" | "authentication") => 401,
        Some("billing_error" | "payment_required") => 402,
        Some("rate_limit_error" | "rate_limit_exceeded") => 429,
        _ => 502,
    }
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

/// How long the endpoint asks us to wait: by `Retry-After`, as milliseconds, seconds or a date, or by Gemini's
/// `retryDelay`.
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
