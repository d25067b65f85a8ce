//! Reads JSON as Python writes it.

use serde::de::Error as _;
use serde_json::{Error, Map, Value};

use super::limits::JSON_VALUES;

/// Reads what Python's `json` writes beyond the standard. Half of a surrogate pair becomes U+FFFD, and
/// `NaN` and the infinities become null.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    parse_as(text)
}

/// Like [`parse`], into any type, which need not hold all that the text does.
pub fn parse_as<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    // A value takes far more memory than its text, so they are counted before any is made.
    let commas = || outside_strings(text.as_bytes()).filter(|(_, byte)| *byte == b',');
    if text.len() > JSON_VALUES && commas().nth(JSON_VALUES).is_some() {
        return Err(Error::custom(format!(
            "it holds over {JSON_VALUES} values, which is the limit"
        )));
    }
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_non_numbers(&without_lone_surrogates(text))))
}

/// The entries of an object, and none for any other value.
pub fn object(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(entries) => entries,
        _ => Map::new(),
    }
}

/// How deeply a JSON text's lists and objects are nested.
pub fn depth(json: &[u8]) -> usize {
    let depths = outside_strings(json).scan(0_usize, |depth, (_, byte)| {
        *depth += usize::from(b"[{".contains(&byte));
        *depth = depth.saturating_sub(b"]}".contains(&byte).into());
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// The JSON with U+FFFD in place of each escape that is half of a surrogate pair.
pub fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::new();
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        mended.extend([before, if is_lone { "\\ufffd" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    mended + rest
}

/// The JSON with `null` in place of `NaN` and the infinities.
fn without_non_numbers(json: &str) -> String {
    let mut mended = String::new();
    let mut copied = 0;
    for (at, _) in outside_strings(json.as_bytes()).filter(|(_, byte)| b"N-I".contains(byte)) {
        let word = ["NaN", "-Infinity", "Infinity"].iter().find(|it| json[at..].starts_with(**it));
        if let Some(word) = word
            && at >= copied
        {
            mended.extend([&json[copied..at], "null"]);
            copied = at + word.len();
        }
    }
    mended + &json[copied..]
}

/// Each byte that is not part of a string, with its position.
fn outside_strings(json: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut is_inside = false;
    let mut is_escaped = false;
    json.iter().copied().enumerate().filter(move |&(_, byte)| {
        let is_quote = byte == b'"' && !is_escaped;
        is_escaped = is_inside && !is_escaped && byte == b'\\';
        is_inside ^= is_quote;
        !is_inside && !is_quote
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn pythons_non_numbers_are_null_outside_strings_only() {
        let text = r#"[NaN, -Infinity, Infinity, -1, "NaN \" NaN\\", NaN]"#;
        assert_eq!(
            super::parse(text).unwrap(),
            json!([null, null, null, -1, "NaN \" NaN\\", null])
        );
        assert_eq!(super::depth(br#"[{"[[": []}, []]"#), 3);
    }
}
