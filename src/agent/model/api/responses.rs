//! OpenAI's Responses API. Nothing is stored there, so each reply's items go back with every later request.

use serde_json::{Value, json};

use super::{Manner, Request, items, without_system};
use crate::episode::text_of;

/// Where an assistant's message keeps the items that it was made from.
const ITEMS: &str = "response_items";

pub fn body(manner: &Manner, request: &Request<'_>) -> Value {
    let (instructions, messages) = without_system(&request.messages);
    let tool = |it: &Value| {
        let function = &it["function"];
        json!({"type": "function", "name": function["name"], "description": function["description"], "parameters": function["parameters"], "strict": false})
    };
    json!({
        "model": manner.model_id,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "instructions": instructions,
        "tools": (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect::<Value>()),
        "input": messages.iter().flat_map(input).collect::<Value>(),
        "reasoning": manner.effort.as_ref().map(|effort| json!({"effort": effort})),
    })
}

fn input(message: &Value) -> Vec<Value> {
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
        Some("reasoning") => item["encrypted_content"].is_string(),
        Some("function_call") => {
            item["status"] == "completed"
                || (item["status"].is_null() && reply["status"] != "incomplete")
        }
        _ => true,
    };
    let output: Vec<_> = items(&reply["output"]).filter(is_usable).collect();
    let of_type = |kind: &'static str| output.iter().filter(move |it| it["type"] == kind);
    let said = |field: &str| {
        let texts = of_type("message").map(|it| {
            items(&it["content"]).filter_map(|part| part[field].as_str()).collect::<String>()
        });
        texts.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n\n")
    };
    let call = |it: &&Value| json!({"id": it["call_id"], "type": "function", "function": {"name": it["name"], "arguments": it["arguments"]}});
    let calls: Vec<_> = of_type("function_call").map(call).collect();
    let finish_reason =
        match (reply["status"].as_str(), reply["incomplete_details"]["reason"].as_str()) {
            (Some("incomplete"), Some("content_filter")) => "content_filter",
            (Some("incomplete"), _) => "length",
            (Some("completed") | None, _) if calls.is_empty() => "stop",
            (Some("completed") | None, _) => "tool_calls",
            _ => "abort",
        };
    let mut message = json!({"role": "assistant", "content": said("text"), ITEMS: output});
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    if !said("refusal").is_empty() {
        message["refusal"] = said("refusal").into();
    }
    let usage = &reply["usage"];
    json!({
        "model": reply["model"],
        "choices": [{"message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": usage["input_tokens"],
            "completion_tokens": usage["output_tokens"],
            "prompt_tokens_details": usage["input_tokens_details"],
            "cost": usage["cost"],
        },
    })
}
