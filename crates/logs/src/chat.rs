//! Turns a log's messages into a transcript, with a mark in place of each image, sound or file.

use std::borrow::Cow;

use serde_json::{Value, json};
use workbench_core::episode::transcript::{self, TranscriptLine};
use workbench_core::regex;

/// The words by which the `type` of a message's part shows that it is not text.
const MEDIA: [&str; 4] = ["image", "audio", "video", "file"];

/// The lines of a list of chat messages or Responses items.
pub(crate) fn lines_of(mut messages: Value) -> Vec<TranscriptLine> {
    for message in messages.as_array_mut().into_iter().flatten() {
        if message["type"] == "image_generation_call" {
            *message = json!({"role": "assistant", "content": mark("image")});
        }
        for name in ["content", "output"] {
            let parts = message.get_mut(name).and_then(Value::as_array_mut);
            for part in parts.into_iter().flatten() {
                let kind = part["type"].as_str().unwrap_or_default();
                if let Some(medium) = MEDIA.into_iter().find(|it| kind.contains(*it)) {
                    *part = json!({"type": "text", "text": mark(medium)});
                }
            }
        }
    }
    let mut lines = transcript::read(&messages);
    for line in &mut lines {
        line.content = without_media(&line.content).into_owned();
    }
    lines
}

/// What stands in a transcript for an image or the like.
pub(crate) fn mark(medium: &str) -> String {
    format!("[{medium} dropped]")
}

/// The text with a mark in place of each `data:` URL of an image, a sound or a film.
pub(crate) fn without_media(text: &str) -> Cow<'_, str> {
    regex!(r"data:(image|audio|video)/[a-zA-Z0-9.+-]+;base64,[a-zA-Z0-9+/=]*")
        .replace_all(text, mark("${1}"))
}

/// What the user said first.
pub(crate) fn request_in(lines: &[TranscriptLine]) -> Option<String> {
    lines.iter().find(|it| it.role == "user").map(|it| it.content.clone())
}

/// What the agent said last.
pub(crate) fn answer_in(lines: &[TranscriptLine]) -> Option<String> {
    let last = lines.iter().rfind(|it| it.role == "assistant" && it.tool.is_none());
    last.map(|it| it.content.clone())
}
