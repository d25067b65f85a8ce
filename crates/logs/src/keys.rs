//! Keeps keys out of a run's episodes, whose errors and transcripts may quote them.
//!
//! Some are known from the run's configuration. A harness may have taken them out of that, so they are also known by their form.

use regex::Captures;
use serde_json::Value;
use workbench_core::import::PartEpisode;
use workbench_core::redaction::{REDACTED, redacted};
use workbench_core::regex;

/// A setting that is shorter than this is no key.
pub(crate) const SHORTEST_KEY: usize = 12;

/// The values, at any depth, whose names are like those of keys.
pub(crate) fn keys_in(config: &Value) -> Vec<String> {
    let key_name = regex!(
        r"(?i)(key|token|secret|password|authorization|credentials|(^|[_-])(pat|auth|pass))$"
    );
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
        *text = without_evident_keys(&redacted(text, keys));
    }
}

/// The text with a mark for each token that has a provider's prefix, each bearer token and each URL's password.
fn without_evident_keys(text: &str) -> String {
    let token = regex!(
        r"(?-u:\b)(?:(Bearer |(?i-u:api[-_]key)['\x22]? ?[:=] ?['\x22]?)|sk-|gh[opsu]_|github_pat_|glpat-|hf_|xox[abp]-|AKIA|AIza)[A-Za-z0-9_-][A-Za-z0-9_+/=.-]{14,}[A-Za-z0-9_=-]"
    );
    let text = token.replace_all(text, |found: &Captures<'_>| {
        // A name such as `hf_hub_download_with_retries` has no digit and no long run of letters.
        if !regex!("[0-9]|[A-Za-z]{24}").is_match(&found[0]) {
            return found[0].to_owned();
        }
        format!("{}{REDACTED}", found.get(1).map_or("", |it| it.as_str()))
    });
    let password = regex!(r"(://[^\s:/@]*:)[^\s/@]{8,}@");
    password.replace_all(&text, format!("${{1}}{REDACTED}@")).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_is_known_by_its_form() {
        for (text, expected) in [
            ("401: bad key sk-proj-Ab0123456789abcdef.", "401: bad key [key]."),
            (
                "'Authorization': 'Bearer eyJhbGciOi.J9abcdef.123'",
                "'Authorization': 'Bearer [key]'",
            ),
            ("GH=ghp_0123456789abcdefABCDEF\n", "GH=[key]\n"),
            ("hf_abcdefghijKLMNOPqrstuvwxyzABCDEFGH", "[key]"),
            ("{'X-Api-Key': '0123456789abcdef01'}", "{'X-Api-Key': '[key]'}"),
            ("postgres://me:pass1234word@db/main", "postgres://me:[key]@db/main"),
        ] {
            assert_eq!(super::without_evident_keys(text), expected);
        }
        for text in [
            "hf_hub_download_with_retries(repo)",
            "api_key=os.environ.get(name)",
            "task-0123456789abcdef01",
            "http://localhost:8000/v1/users/me@mail.test",
        ] {
            assert_eq!(super::without_evident_keys(text), text);
        }
    }
}
