//! Chat Completions, with OpenRouter's additions.

use serde_json::{Value, json};

use super::{Request, RequestSettings, caching};

/// A request's fields but for the tools, which [`super::Api::encoded`] adds as they are.
pub fn body(settings: &RequestSettings, request: &Request<'_>) -> Value {
    let RequestSettings { model_id, effort, is_openrouter, .. } = settings;
    // Claude caches only when asked.
    let is_claude = model_id.starts_with("anthropic/");
    let mut body = json!({
        "model": model_id,
        "messages": request.messages,
        "reasoning_effort": if *is_openrouter { None } else { effort.as_ref() },
        "reasoning": if *is_openrouter { effort.as_ref().map(|effort| json!({"effort": effort})) } else { None },
        "cache_control": is_claude.then(caching::mark),
        // It keeps an episode on one host, and so on one cache.
        "session_id": is_openrouter.then_some(request.session),
        "stream": true,
        "stream_options": {"include_usage": true},
    });
    if is_claude && let Some(messages) = body["messages"].as_array_mut() {
        make_cacheable(messages, settings);
    }
    body
}

/// Marks the system prompt for Claude's cache, and splits the text loop's history into blocks.
fn make_cacheable(messages: &mut [Value], settings: &RequestSettings) {
    for message in messages {
        let Some(text) = message["content"].as_str().filter(|it| !it.trim().is_empty()) else {
            continue;
        };
        if message["role"] == "system" {
            message["content"] = caching::marked_system(text);
        } else {
            if settings.is_text_loop {
                message["content"] = caching::blocks_by_turn(text).into();
            }
            // Only the opening messages are shared or folded.
            return;
        }
    }
}
