//! What a request used, from the `usage` of its reply in the form of Chat Completions.

use serde_json::Value;

use crate::episode::journal::Usage;

/// Cached and reasoning tokens are already in the counts, but for Gemini's reasoning, which only the total has.
pub fn usage_of(usage: &Value) -> Usage {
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
        cost_usd: None,
        cache_read_tokens: read,
        cache_write_tokens: written.min(input.map(|input| input - read.unwrap_or(0))),
    }
}
