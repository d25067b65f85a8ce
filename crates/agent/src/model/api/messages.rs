//! Anthropic's Messages API, with caching on. Each reply's blocks go back as they came.

use serde_json::{Value, json};
use workbench_core::content_hash;
use workbench_core::episode::text_of;

use super::{Request, RequestSettings, add_text, caching, items, with_counts, without_system};

/// Where an assistant's message keeps its blocks, and a hash of all that was sent before it.
const BLOCKS: &str = "content_blocks";
const PREFIX_HASH: &str = "prefix_hash";
/// What is sent for a message with nothing in it, which the API would refuse.
const EMPTY_PLACEHOLDER: &str = "(empty)";

pub fn body(settings: &RequestSettings, request: &Request<'_>) -> Value {
    let (system, rest) = without_system(&request.messages);
    let tool = |it: &Value| json!({"name": it["function"]["name"], "description": it["function"]["description"], "input_schema": it["function"]["parameters"]});
    let mut tools: Vec<_> = request.tools.iter().map(tool).collect();
    // These two marks share the tools and the system prompt between episodes, and the request's own lets each turn read
    // the one before.
    if let Some(last) = tools.last_mut() {
        last["cache_control"] = caching::mark();
    }
    let system = text_of(system);
    let mut body = json!({
        "model": settings.model_id,
        "system": (!system.trim().is_empty()).then(|| caching::marked_system(&system)),
        "cache_control": caching::mark(),
        "tools": Some(tools).filter(|it| !it.is_empty()),
        "stream": true,
    });
    for (name, value) in &settings.thinking_fields {
        body[name] = value.clone();
    }

    let mut messages = Vec::<Value>::new();
    let mut prefix = prefix_hash(&body);
    let is_assistant = |message: &Value| message["role"] == "assistant";
    for group in rest.chunk_by(|left, right| is_assistant(left) == is_assistant(right)) {
        let mut content: Vec<Value> = match group {
            [history] if settings.is_text_loop && messages.is_empty() => {
                caching::blocks_by_turn(&text_of(&history["content"]))
            }
            _ => group.iter().flat_map(|it| blocks(it, &prefix)).collect(),
        };
        content.retain(|it| it["text"].as_str().is_none_or(|text| !text.trim().is_empty()));
        content.sort_by_key(|it| it["type"] != "tool_result");
        if content.iter().all(is_thinking) {
            content.push(json!({"type": "text", "text": EMPTY_PLACEHOLDER}));
        }
        let message = json!({"role": if is_assistant(&group[0]) { "assistant" } else { "user" }, "content": content});
        prefix = content_hash(&(&prefix, &message));
        messages.push(message);
    }
    body["messages"] = messages.into();
    body
}

/// A message's content blocks. A thinking block's signature holds only after the very messages that it was made after,
/// so it is left out if their hash is no longer `prefix`.
fn blocks(message: &Value, prefix: &str) -> Vec<Value> {
    if let Some(kept) = message[BLOCKS].as_array() {
        return kept
            .iter()
            .filter(|it| message[PREFIX_HASH] == prefix || !is_thinking(it))
            .cloned()
            .collect();
    }
    let text = text_of(&message["content"]);
    if message["role"] == "tool" {
        return vec![
            json!({"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}),
        ];
    }
    let calls = items(&message["tool_calls"]).map(|call| {
        let input = call["function"]["arguments"].as_str().and_then(|it| it.parse().ok()).unwrap_or_else(|| json!({}));
        json!({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": input})
    });
    [json!({"type": "text", "text": text})].into_iter().chain(calls).collect()
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// A hash of a request's system prompt, tools and messages.
fn prefix_hash(body: &Value) -> String {
    items(&body["messages"])
        .fold(content_hash(&(&body["system"], &body["tools"])), |hash, message| {
            content_hash(&(&hash, message))
        })
}

pub fn as_chat(reply: &Value, body: &Value) -> Value {
    let mut blocks: Vec<&Value> = items(&reply["content"]).collect();
    let reason = reply["stop_reason"].as_str();
    let finish_reason = reason.map(|reason| match reason {
        "tool_use" => "tool_calls",
        "end_turn" | "stop_sequence" => "stop",
        "pause_turn" => "abort",
        other => other,
    });
    match reason {
        // A call that was cut short is not made.
        Some("max_tokens" | "model_context_window_exceeded" | "refusal") => {
            blocks.pop_if(|it| it["type"] == "tool_use");
        }
        Some("schema_enforcement_failed") => blocks.retain(|it| it["type"] != "tool_use"),
        _ => {}
    }
    let call = |it: &&Value| json!({"id": it["id"], "type": "function", "function": {"name": it["name"], "arguments": it["input"].to_string()}});
    let calls: Vec<_> = blocks.iter().filter(|it| it["type"] == "tool_use").map(call).collect();
    let text: String = blocks.iter().filter_map(|it| it["text"].as_str()).collect();
    let mut message = json!({"role": "assistant", "content": text, BLOCKS: blocks, PREFIX_HASH: prefix_hash(body)});
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    let thoughts = blocks.iter().filter_map(|it| it["thinking"].as_str()).map(str::to_owned);
    add_text(&mut message, "reasoning_content", thoughts);
    json!({
        "model": reply["model"],
        "choices": [{"message": message, "finish_reason": finish_reason}],
        "usage": usage_as_chat(&reply["usage"]),
    })
}

pub fn usage_as_chat(usage: &Value) -> Value {
    let [read, written] = ["cache_read_input_tokens", "cache_creation_input_tokens"]
        .map(|name| usage[name].as_u64().unwrap_or(0));
    let counts = json!({
        // Its own count leaves the cache out.
        "prompt_tokens": usage["input_tokens"].as_u64().map(|rest| rest.saturating_add(read).saturating_add(written)),
        "completion_tokens": usage["output_tokens"],
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "completion_tokens_details": {"reasoning_tokens": usage["output_tokens_details"]["thinking_tokens"]},
    });
    with_counts(usage, counts)
}
