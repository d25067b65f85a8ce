//! Finds the fields of a JSON object without parsing them.
//!
//! Most of a log is events, which are not needed. They may hold Python's `NaN`, and more values than a parser may make.

use serde::de::DeserializeOwned;
use serde_json::Value;
use workbench_core::{json, limits};

/// A JSON object as its keys, each with the text of its value.
pub(super) struct Outline<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Outline<'a> {
    pub(super) fn of(object: &'a str) -> Result<Self, String> {
        let field = |item: &'a str| {
            let (key, rest) = item.strip_prefix('"')?.split_once('"')?;
            Some((key, rest.trim_start().strip_prefix(':')?.trim_start()))
        };
        let fields: Option<Vec<_>> = items(object, b'{')?.into_iter().map(field).collect();
        fields.map(Outline).ok_or_else(|| "it has a field without a name".to_owned())
    }

    /// The text of a field, unless it is missing or null.
    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|it| it.0 == key && it.1 != "null").map(|it| it.1)
    }

    pub(super) fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, String> {
        let Some(text) = self.text(key) else { return Ok(None) };
        json::parse_as(text).map_err(|cause| format!("in `{key}`, {cause}"))
    }

    pub(super) fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T, String> {
        self.optional(key)?.ok_or_else(|| format!("it has no `{key}`"))
    }
}

/// The text of each item of a JSON list.
pub(super) fn list_items(list: &str) -> Result<Vec<&str>, String> {
    items(list, b'[')
}

/// A string as it is, and any other value as JSON. Inspect takes an id or a version in either form.
pub(super) fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Cuts a list or an object at the commas that are outside all strings and inner brackets.
fn items(json: &str, opening: u8) -> Result<Vec<&str>, String> {
    let json = json.trim();
    let bytes = json.as_bytes();
    if bytes.first() != Some(&opening) {
        return Err(format!("it does not start with `{}`", char::from(opening)));
    }
    let mut items = Vec::new();
    let mut start = 1;
    let mut depth = 0_usize;
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = closing_quote(bytes, at + 1),
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth > 0 => depth -= 1,
            b',' if depth == 0 => {
                if items.len() == limits::ROWS {
                    return Err(format!(
                        "it has over {} entries, which is the limit",
                        limits::ROWS
                    ));
                }
                items.push(json[start..at].trim());
                start = at + 1;
            }
            b']' | b'}' if at + 1 < bytes.len() => {
                return Err(format!("its JSON ends at byte {}, and more follows", at + 1));
            }
            b']' | b'}' => {
                let last = json[start..at].trim();
                if !last.is_empty() {
                    items.push(last);
                }
                return Ok(items);
            }
            _ => {}
        }
        at += 1;
    }
    Err("its JSON stops part-way, so it was cut short".to_owned())
}

/// Where the string whose text starts at `at` ends, or the length of the bytes if it never does.
fn closing_quote(bytes: &[u8], mut at: usize) -> usize {
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + offset] == b'"' {
            return at + offset;
        }
        at += offset + 2;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_end_outside_strings_and_brackets() {
        let outline =
            Outline::of(r#" {"a": ["é,\"]\\", NaN], "b" : {"a": 1}, "c": null} "#).unwrap();
        assert_eq!(outline.text("a"), Some(r#"["é,\"]\\", NaN]"#));
        assert_eq!(outline.text("b"), Some(r#"{"a": 1}"#));
        assert_eq!(outline.text("c"), None);
        assert_eq!(list_items("[ ]"), Ok(Vec::new()));
        for broken in ["", "[1, [2]", r#"["a\"#, "[1] 2", "{}"] {
            assert!(list_items(broken).is_err(), "{broken}");
        }
    }
}
