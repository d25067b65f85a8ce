//! What a request used, from the `usage` of its reply in the form of Chat Completions.

use serde_json::Value;
use workbench_core::episode::journal::Usage;

/// Reads a reply's `usage`. Counts that are all zero are unknown, since a server that does not count sends those.
pub fn usage_of(usage: &Value) -> Usage {
    let input = count(&usage["prompt_tokens"]);
    let output = output_tokens(usage);
    let billed_usd = bill(usage);
    if input.unwrap_or(0) == 0 && output.unwrap_or(0) == 0 {
        let billed_usd = billed_usd.filter(|cost| *cost > 0.0);
        return Usage { num_requests: Some(1), billed_usd, ..Usage::default() };
    }
    let [read, written] = ["cached_tokens", "cache_write_tokens"]
        .map(|name| count(&usage["prompt_tokens_details"][name]));
    let read = read.or(count(&usage["prompt_cache_hit_tokens"])).min(input);
    Usage {
        num_requests: Some(1),
        input_tokens: input,
        output_tokens: output,
        billed_usd,
        cost_usd: None,
        cache_read_tokens: read,
        cache_write_tokens: written.min(input.map(|input| input - read.unwrap_or(0))),
    }
}

/// Whether the endpoint gave a count or a bill.
pub fn is_reported(usage: &Usage) -> bool {
    usage.input_tokens.or(usage.output_tokens).is_some() || usage.billed_usd.is_some()
}

/// The output tokens, reasoning included. Where an endpoint counts reasoning apart, that shows in the total, or in its
/// being more than the output.
fn output_tokens(usage: &Value) -> Option<u32> {
    let mut output = count(&usage["completion_tokens"]);
    let reasoning = count(&usage["completion_tokens_details"]["reasoning_tokens"]).unwrap_or(0);
    if reasoning > output.unwrap_or(0) {
        output = Some(reasoning.saturating_add(output.unwrap_or(0)));
    }
    match (count(&usage["total_tokens"]), count(&usage["prompt_tokens"])) {
        (Some(total), Some(input)) => output.max(total.checked_sub(input)),
        _ => output,
    }
}

/// What the endpoint says that it charged, in dollars.
fn bill(usage: &Value) -> Option<f64> {
    let cost = if usage["is_byok"] == true {
        // With the user's own key, OpenRouter's figure is only its fee.
        let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
        upstream.filter(|it| *it > 0.0)? + usage["cost"].as_f64().unwrap_or(0.0)
    } else {
        usage["cost"].as_f64()?
    };
    (0.0..1e9).contains(&cost).then_some(cost)
}

fn count(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok()
}

/// What a request would use with the longest reply that it allows or, if it sets no limit, that is at all likely.
pub fn usage_at_most(body: &Value, num_request_bytes: usize) -> Usage {
    const LONG_REPLY_TOKENS: u64 = 32_000;
    const LEAST_BYTES_IN_A_TOKEN: usize = 3;
    let limits = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
    let output = limits.iter().find_map(|it| body[it].as_u64()).unwrap_or(LONG_REPLY_TOKENS);
    let input = num_request_bytes / LEAST_BYTES_IN_A_TOKEN;
    Usage {
        input_tokens: Some(input.try_into().unwrap_or(u32::MAX)),
        output_tokens: Some(output.try_into().unwrap_or(u32::MAX)),
        ..Usage::default()
    }
}
