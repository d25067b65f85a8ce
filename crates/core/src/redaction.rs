//! Takes known secrets out of a text.

/// What is written in a secret's place.
pub const REDACTED: &str = "[key]";
/// The shortest secret that is blanked out. Anything shorter would also match ordinary words.
pub const MIN_LENGTH: usize = 8;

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
