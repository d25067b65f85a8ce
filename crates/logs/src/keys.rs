//! Keeps the keys in a run's configuration out of its episodes, whose errors and transcripts may quote them.

use serde_json::Value;
use workbench_core::import::PartEpisode;
use workbench_core::redaction::redacted;
use workbench_core::regex;

/// A setting that is shorter than this is no key.
pub(crate) const SHORTEST_KEY: usize = 12;

/// The values, at any depth, whose names are like those of keys.
pub(crate) fn keys_in(config: &Value) -> Vec<String> {
    let key_name = regex!(r"(?i)(key|token|secret|password|authorization)$");
    let mut keys = Vec::new();
    let mut unvisited = vec![config];
    while let Some(value) = unvisited.pop() {
        unvisited.extend(value.as_array().into_iter().flatten());
        for (name, field) in value.as_object().into_iter().flatten() {
            match field.as_str() {
                Some(text) if key_name.is_match(name) => {
                    keys.push(text.trim_start_matches("Bearer ").to_owned());
                }
                Some(_) => {}
                None => unvisited.push(field),
            }
        }
    }
    keys.retain(|key| key.len() >= SHORTEST_KEY);
    keys
}

pub(crate) fn blank_out(episode: &mut PartEpisode, keys: &[String]) {
    let PartEpisode { error, final_answer, messages, scores, .. } = episode;
    let said = messages.iter_mut().map(|it| &mut it.content);
    let causes = scores.iter_mut().filter_map(|it| it.cause.as_mut());
    for text in error.iter_mut().chain(final_answer).chain(said).chain(causes) {
        *text = redacted(text, keys);
    }
}
