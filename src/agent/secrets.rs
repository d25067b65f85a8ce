//! Where keys come from, and how they are kept out of everything that is written down.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Map, Value};

use crate::base::read_text;

/// What is written in a secret's place.
pub const STAND_IN: &str = "[key]";
/// Anything shorter would also match ordinary words.
const MIN_LENGTH: usize = 8;

/// The environment, topped up from `.env` files. Empty counts as unset.
pub struct Variables(HashMap<String, String>);

impl Variables {
    /// An earlier folder's file wins. A line that cannot be read is skipped, since an error would quote it.
    pub fn load(folders: &[&Path]) -> Self {
        let of_file = |folder: &&Path| {
            let text = read_text(&folder.join(".env")).unwrap_or_default();
            dotenvy::from_read_iter(text.as_bytes()).flatten().collect::<Vec<_>>()
        };
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        folders.iter().rev().flat_map(of_file).chain(own).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The values of those that are named like secrets.
    pub fn secrets(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|(name, _)| names_a_secret(name))
            .map(|(_, value)| value.clone())
            .collect()
    }

    /// Those that no task or action could hold by chance, even once it is JSON.
    pub fn long_secrets(&self) -> Vec<String> {
        self.secrets()
            .into_iter()
            .filter(|it| it.len() >= 2 * MIN_LENGTH && !it.contains(['"', '\\', ' ']))
            .collect()
    }
}

impl FromIterator<(String, String)> for Variables {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(pairs: T) -> Self {
        Variables(
            pairs
                .into_iter()
                .map(|(name, value)| (name, value.trim().to_owned()))
                .filter(|it| !it.1.is_empty())
                .collect(),
        )
    }
}

pub fn names_a_secret(name: &str) -> bool {
    ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.to_uppercase().ends_with(word))
}

/// The text with `[key]` for each secret, in any letter case, and however JSON or a URL escapes it.
pub fn redacted(text: &str, secrets: &[String]) -> String {
    let secrets = secrets.iter().filter(|it| it.len() >= MIN_LENGTH && it.len() <= text.len());
    let secrets: Vec<_> = secrets.map(|it| Unescaped::new(it).bytes).collect();
    if secrets.is_empty() {
        return text.to_owned();
    }
    let plain = Unescaped::new(text);
    let mut found = Vec::new();
    for secret in secrets.iter().filter(|it| it.len() >= MIN_LENGTH) {
        let starts = memchr::memmem::find_iter(&plain.bytes, secret);
        found.extend(starts.map(|at| plain.offsets[at]..plain.offsets[at + secret.len()]));
    }
    found.sort_by_key(|it| it.start);
    let (mut shown, mut done) = (String::new(), 0);
    // One secret may hold another, or overlap it.
    for range in found {
        if range.start >= done {
            shown += text.get(done..range.start).unwrap_or_default();
            shown += STAND_IN;
        }
        done = done.max(range.end);
    }
    shown + text.get(done..).unwrap_or_default()
}

/// Blanks the secrets out of every text in a value, the names of its fields included.
pub fn blank_out(value: &mut Value, secrets: &[String]) {
    match value {
        Value::String(text) => *text = redacted(text, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| blank_out(item, secrets)),
        Value::Object(fields) => blank_out_fields(fields, secrets),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

pub fn blank_out_fields(fields: &mut Map<String, Value>, secrets: &[String]) {
    if secrets.is_empty() {
        return;
    }
    for (name, mut field) in std::mem::take(fields) {
        blank_out(&mut field, secrets);
        fields.insert(redacted(&name, secrets), field);
    }
}

/// The texts, at any depth, in fields that are named like a secret or like a header that carries one.
pub fn in_fields(fields: &Map<String, Value>) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in fields {
        let is_secret = names_a_secret(name) || name.to_lowercase().ends_with("authorization");
        match value {
            // A scheme such as `Bearer` is no part of it.
            Value::String(text) if is_secret => {
                secrets.extend(text.split_whitespace().last().map(str::to_owned))
            }
            Value::Object(inner) => secrets.extend(in_fields(inner)),
            Value::Array(items) => {
                secrets.extend(items.iter().filter_map(Value::as_object).flat_map(in_fields))
            }
            _ => {}
        }
    }
    secrets
}

/// A text in lower case, with `\/`, `\u002d` and `%2F` as the characters that they stand for.
struct Unescaped {
    bytes: Vec<u8>,
    /// Where each byte starts in the text, and then the text's length.
    offsets: Vec<usize>,
}

impl Unescaped {
    fn new(text: &str) -> Self {
        let mut plain = Unescaped { bytes: Vec::new(), offsets: Vec::new() };
        let mut at = 0;
        while let Some(rest @ [first, ..]) = text.as_bytes().get(at..) {
            let (byte, length) = escape_at_start(rest).unwrap_or((*first, 1));
            plain.bytes.push(byte.to_ascii_lowercase());
            plain.offsets.push(at);
            at += length;
        }
        plain.offsets.push(text.len());
        plain
    }
}

/// The ASCII character that an escape stands for, and the escape's length. JSON inside JSON doubles its backslashes.
fn escape_at_start(bytes: &[u8]) -> Option<(u8, usize)> {
    let hex = |digits: [u8; 2]| {
        u8::from_str_radix(std::str::from_utf8(&digits).ok()?, 16).ok().filter(u8::is_ascii)
    };
    let num_slashes = bytes.iter().take(16).take_while(|it| **it == b'\\').count();
    match (num_slashes, &bytes[num_slashes..]) {
        (0, [b'%', high, low, ..]) => Some((hex([*high, *low])?, 3)),
        (1.., [b'/', ..]) => Some((b'/', num_slashes + 1)),
        (1.., [b'u', b'0', b'0', high, low, ..]) => Some((hex([*high, *low])?, num_slashes + 5)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_goes_whole_however_it_is_spelt() {
        let secrets = ["12345678", "12345678-and-more", "sk-Ab/Cd+ef"].map(str::to_owned);
        for (text, expected) in [
            ("12345678-and-more, 12345678", "[key], [key]"),
            ("é sk-ab/cd+EF@b.test", "é [key]@b.test"),
            (r#""sk\u002dAb\/Cd+ef""#, r#""[key]""#),
            (r"sk\\u002DAb\\\/Cd+ef.", "[key]."),
            ("/v1/sk-Ab%2FCd%2bef/", "/v1/[key]/"),
            ("100% sk-Ab/Cd", "100% sk-Ab/Cd"),
        ] {
            assert_eq!(super::redacted(text, &secrets), expected);
        }
    }
}
