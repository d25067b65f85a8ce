//! Shows how two texts differ when they look the same.

/// How many characters are shown on each side of the difference.
const CONTEXT: usize = 15;

/// If two texts differ only in spacing or in characters that have no width, this quotes both where they first part,
/// with such characters written out. A line break also looks like the two characters `\n`, once it is printed.
pub fn hidden_difference(expected: &str, actual: &str) -> Option<String> {
    if visible(expected) != visible(actual) {
        return None;
    }
    let left: Vec<char> = expected.chars().collect();
    let right: Vec<char> = actual.chars().collect();
    let folded = |text: &[char], at: usize| text.get(at).map(|it| it.to_lowercase().to_string());
    let at =
        (0..left.len().max(right.len())).find(|at| folded(&left, *at) != folded(&right, *at))?;
    let quoted = |text: &[char]| {
        let start = at.saturating_sub(CONTEXT);
        let part: String = text.iter().take(at + CONTEXT).skip(start).collect();
        let before = if start > 0 { "…" } else { "" };
        let after = if text.len() > at + CONTEXT { "…" } else { "" };
        // A plain space would be lost where a line is wrapped.
        format!("{before}{part:?}{after}").replace(' ', "␣")
    };
    Some(format!("the spacing differs: expected {}, and got {}", quoted(&left), quoted(&right)))
}

/// What a reader sees of a text, whatever its letter case.
fn visible(text: &str) -> String {
    regex!(r"\\n|[\s\p{Cf}]").replace_all(text, "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::hidden_difference;

    #[test]
    fn only_a_difference_that_cannot_be_seen_is_quoted() {
        assert_eq!(
            hidden_difference("See you on Monday.\nSam", "see you on Monday.\nSam  ").unwrap(),
            r#"the spacing differs: expected …"␣on␣Monday.\nSam", and got …"␣on␣Monday.\nSam␣␣""#
        );
        assert_eq!(
            hidden_difference("a b", "a\u{a0}b").unwrap(),
            r#"the spacing differs: expected "a␣b", and got "a\u{a0}b""#
        );
        assert_eq!(
            [hidden_difference("Sam", "sam"), hidden_difference("Sam", "Pam ")],
            [None, None]
        );
    }
}
