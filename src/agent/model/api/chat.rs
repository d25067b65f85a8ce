//! Chat Completions, with OpenRouter's additions.

use serde_json::{Value, json};

use super::{Manner, Request};

/// All but the tools, which are sent as they are.
pub fn body(manner: &Manner, request: &Request<'_>) -> Value {
    let Manner { model_id, effort, is_openrouter } = manner;
    json!({
        "model": model_id,
        "messages": request.messages,
        "reasoning_effort": effort.as_ref().filter(|_| !is_openrouter),
        "reasoning": effort.as_ref().filter(|_| *is_openrouter).map(|effort| json!({"effort": effort})),
        // Claude caches only when asked.
        "cache_control": model_id.starts_with("anthropic/").then(|| json!({"type": "ephemeral"})),
        // It keeps an episode on one host, and so on one cache.
        "session_id": is_openrouter.then_some(request.session),
    })
}
