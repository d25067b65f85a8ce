//! Where keys come from, and how they are kept out of everything that is written down.

use std::collections::HashMap;
use std::path::Path;

use reqwest::Url;
use serde_json::{Map, Value};
use workbench_core::read_text;

/// What is written in a secret's place.
pub const REDACTED: &str = "[key]";
/// The shortest secret that is blanked out. Anything shorter would also match ordinary words.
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

    /// The values of the variables that are named like secrets.
    pub fn secrets(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|(name, _)| names_a_secret(name))
            .map(|(_, value)| value.clone())
            .collect()
    }

    /// The secrets that no task or action could hold by chance, even once it is JSON.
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

pub(crate) fn names_a_secret(name: &str) -> bool {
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
    let mut shown = String::new();
    let mut done = 0;
    // One secret may hold another, or overlap it.
    for range in found {
        if range.start >= done {
            shown += text.get(done..range.start).unwrap_or_default();
            shown += REDACTED;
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

/// The secrets that are no part of the run's own `names`. Such a part is public, and the run is known by it.
pub fn without_public_names(mut secrets: Vec<String>, names: &[&str]) -> Vec<String> {
    let names = names.join("\n").to_lowercase();
    secrets.retain(|it| !names.contains(&it.to_lowercase()));
    secrets
}

/// Whether a request's field, or a part of a URL's query, is named like something that lets its holder in.
fn names_a_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_end_matches('s');
    let endings = ["auth", "authorization", "credential", "signature", "sig", "code"];
    !name.ends_with("cache_key")
        && (names_a_secret(name) || endings.iter().any(|it| name.ends_with(it)))
}

/// Whether it has a long stretch of letters and digits that is no word, no number and no model's name.
fn looks_random(text: &str) -> bool {
    text.split(|it: char| !it.is_ascii_alphanumeric()).any(|part| {
        part.len() >= 2 * MIN_LENGTH
            && part.contains(|it: char| it.is_ascii_digit())
            && part.contains(char::is_alphabetic)
    })
}

/// A URL's secrets: its password, the values in its query that are named like secrets, and any part that looks random.
pub(crate) fn in_url(url: &Url) -> Vec<String> {
    let in_path = url.path().split('/').filter(|it| looks_random(it)).map(str::to_owned);
    let in_query = url
        .query_pairs()
        .filter(|(name, value)| names_a_credential(name) || looks_random(value))
        .map(|(_, value)| value.into_owned());
    let user = Some(url.username()).filter(|it| looks_random(it));
    user.into_iter()
        .chain(url.password())
        .map(str::to_owned)
        .chain(in_path)
        .chain(in_query)
        .collect()
}

/// The texts, at any depth, under fields that are named like a secret, and the secrets of any URL.
pub(crate) fn in_fields(fields: &Map<String, Value>) -> Vec<String> {
    fields.iter().flat_map(|(name, value)| in_value(value, names_a_credential(name))).collect()
}

fn in_value(value: &Value, is_secret: bool) -> Vec<String> {
    match value {
        // A scheme such as `Bearer` is no part of it.
        Value::String(text) if is_secret => {
            Vec::from_iter(text.split_whitespace().last().map(str::to_owned))
        }
        Value::String(text) => Url::parse(text).map(|it| in_url(&it)).unwrap_or_default(),
        Value::Array(items) => items.iter().flat_map(|it| in_value(it, is_secret)).collect(),
        Value::Object(fields) if is_secret => {
            fields.values().flat_map(|it| in_value(it, true)).collect()
        }
        Value::Object(fields) => in_fields(fields),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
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
