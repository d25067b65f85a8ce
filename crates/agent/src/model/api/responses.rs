//! OpenAI's Responses API. Nothing is stored there, so each reply's items go back with every later request.

use serde_json::{Value, json};
use workbench_core::episode::text_of;

use super::{Request, RequestSettings, add_text, items, with_counts, without_system};

/// Where an assistant's message keeps the items that it was made from.
const ITEMS: &str = "response_items";

pub fn body(settings: &RequestSettings, request: &Request<'_>) -> Value {
    let (instructions, messages) = without_system(&request.messages);
    let tool = |it: &Value| {
        let function = &it["function"];
        json!({"type": "function", "name": function["name"], "description": function["description"], "parameters": function["parameters"], "strict": false})
    };
    json!({
        "model": settings.model_id,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "instructions": instructions,
        "tools": (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect::<Value>()),
        "input": messages.iter().flat_map(input_items).collect::<Value>(),
        "reasoning": settings.effort.as_ref().map(|effort| json!({"effort": effort})),
        "stream": true,
    })
}

/// The items of `input` that a message becomes.
fn input_items(message: &Value) -> Vec<Value> {
    if let Some(kept) = message[ITEMS].as_array() {
        return kept.clone();
    }
    let text = text_of(&message["content"]);
    if message["role"] == "tool" {
        return vec![
            json!({"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}),
        ];
    }
    let calls = items(&message["tool_calls"]).map(|call| {
        json!({"type": "function_call", "call_id": call["id"], "name": call["function"]["name"], "arguments": call["function"]["arguments"]})
    });
    [json!({"role": message["role"], "content": text})].into_iter().chain(calls).collect()
}

pub fn as_chat(reply: &Value) -> Value {
    let is_usable = |item: &&Value| match item["type"].as_str() {
        // Without its content it would be looked up, and not found.
        Some("reasoning") => item["encrypted_content"].is_string() || !item["content"][0].is_null(),
        Some("function_call") => {
            item["status"] == "completed"
                || (item["status"].is_null() && why_incomplete(reply).is_none())
        }
        _ => true,
    };
    let output: Vec<&Value> = items(&reply["output"]).filter(is_usable).collect();
    let of_type = |kind: &'static str| items(&reply["output"]).filter(move |it| it["type"] == kind);
    let (remarks, answers): (Vec<&Value>, Vec<&Value>) =
        of_type("message").partition(|it| it["phase"] == "commentary");

    let mut message = json!({"role": "assistant", "content": "", ITEMS: output});
    add_text(&mut message, "content", answers.into_iter().map(|it| message_text(it, "text")));
    add_text(&mut message, "commentary", remarks.into_iter().map(|it| message_text(it, "text")));
    add_text(&mut message, "refusal", of_type("message").map(|it| message_text(it, "refusal")));
    add_text(&mut message, "reasoning_content", of_type("reasoning").flat_map(thoughts));
    let call = |it: &Value| json!({"id": it["call_id"], "type": "function", "function": {"name": it["name"], "arguments": it["arguments"]}});
    let calls: Vec<Value> = of_type("function_call").filter(is_usable).map(call).collect();
    let finish_reason = finish_reason(reply, !calls.is_empty());
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    json!({
        "model": reply["model"],
        "choices": [{"message": message, "finish_reason": finish_reason}],
        "usage": usage_as_chat(&reply["usage"]),
    })
}

/// A message's `text` or its `refusal`.
fn message_text(item: &Value, field: &str) -> String {
    match &item["content"] {
        Value::String(text) if field == "text" => text.clone(),
        parts => items(parts).filter_map(|part| part[field].as_str()).collect(),
    }
}

/// The paragraphs of a reasoning item's own text, or else of its summary.
fn thoughts(item: &Value) -> Vec<String> {
    let parts = if item["content"][0].is_null() { &item["summary"] } else { &item["content"] };
    items(parts).filter_map(|part| part["text"].as_str()).map(str::to_owned).collect()
}

/// Why the reply was cut short, if it was. Any one sign counts, since servers call a reply `completed` though its
/// details or its message say otherwise.
fn why_incomplete(reply: &Value) -> Option<&str> {
    let reason = reply["incomplete_details"]["reason"].as_str().filter(|it| !it.is_empty());
    let has_half_message =
        items(&reply["output"]).any(|it| it["type"] == "message" && it["status"] == "incomplete");
    let is_incomplete = reply["status"] == "incomplete" || has_half_message;
    reason.or(is_incomplete.then_some("incomplete"))
}

fn finish_reason(reply: &Value, has_calls: bool) -> Option<&str> {
    match (reply["status"].as_str(), why_incomplete(reply)) {
        (Some("completed" | "incomplete") | None, Some("max_output_tokens")) => Some("length"),
        (Some("completed" | "incomplete") | None, Some(reason)) => Some(reason),
        (Some("completed") | None, _) if has_calls => Some("tool_calls"),
        // The status is the request's. With no output, nothing says that the model chose to stop.
        (Some("completed") | None, _) if reply["output"][0].is_null() => None,
        (Some("completed") | None, _) => Some("stop"),
        _ => Some("abort"),
    }
}

pub fn usage_as_chat(usage: &Value) -> Value {
    let counts = json!({
        "prompt_tokens": usage["input_tokens"],
        "completion_tokens": usage["output_tokens"],
        "prompt_tokens_details": usage["input_tokens_details"],
        "completion_tokens_details": usage["output_tokens_details"],
    });
    with_counts(usage, counts)
}
