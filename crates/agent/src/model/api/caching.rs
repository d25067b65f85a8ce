//! Claude caches a prompt only up to a block that is marked, and finds it again only at the end of a block.

use serde_json::{Value, json};

/// How each request of the text loop ends.
const END_OF_TURN: &str = "\nThought:";

/// The `cache_control` that asks for everything up to its block to be cached.
pub fn mark() -> Value {
    json!({"type": "ephemeral"})
}

/// A system prompt that episodes share, with the tools that come before it.
pub fn marked_system(text: &str) -> Value {
    json!([{"type": "text", "text": text, "cache_control": mark()}])
}

/// The text loop's one growing message, with a block's end wherever an earlier request ended.
pub fn blocks_by_turn(history: &str) -> Vec<Value> {
    history.split_inclusive(END_OF_TURN).map(|turn| json!({"type": "text", "text": turn})).collect()
}
