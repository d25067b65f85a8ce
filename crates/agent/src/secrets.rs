//! Where keys come from, and how they are kept out of everything that is written down.

use std::collections::HashMap;
use std::path::Path;

use reqwest::Url;
use serde_json::{Map, Value};
use workbench_core::read_text;
use workbench_core::redaction::{MIN_LENGTH, redacted};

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
