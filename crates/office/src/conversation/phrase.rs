//! Finds a task's phrases in what an agent said, however that is typed.
//!
//! A phrase is whole words, or a regular expression between slashes.

use regex::{Regex, RegexBuilder};
use workbench_core::excerpt;

use crate::scoring::{UNSPACED_LETTER, plain};

/// How long a phrase may be.
const MAX_PHRASE_BYTES: usize = 1000;

/// One message, ready to be searched.
pub struct Words {
    /// In lower case, on one line and without Markdown. Regular expressions search this.
    plain: String,
    /// The same with one spelling of each contraction and number.
    spelt_out: String,
}

impl Words {
    pub fn of(text: &str) -> Self {
        let mut plain = one_line(text);
        // The user can read where a link leads, though that is no part of the sentence.
        for link in regex!(r"\]\(([^()\s]+)\)").captures_iter(text) {
            plain += &format!(" ({})", link[1].to_lowercase());
        }
        Words { spelt_out: spelt_out(&plain), plain }
    }

    /// The phrase if the message has it or, for a regular expression, the words that match it.
    pub fn find(&self, phrase: &str) -> Option<String> {
        if let Some(pattern) = pattern_in(phrase) {
            return Some(pattern.ok()?.find(&self.plain)?.as_str().to_owned());
        }
        let wanted = spelt_out(&one_line(phrase));
        let text = self.spelt_out.as_str();
        let ends_in_auxiliary = regex!(
            r"\b(can|could|will|would|should|must|do|does|did|am|is|are|was|were|have|has|had)$"
        )
        .is_match(&wanted);
        // Each start is tried, since a match inside a word can overlap the one that counts.
        let is_here = |(start, _): (usize, char)| {
            let (before, rest) = text.split_at(start);
            rest.strip_prefix(wanted.as_str()).is_some_and(|after| {
                let is_negated = ends_in_auxiliary && regex!(r"^ not\b").is_match(after);
                // `10:30:00` says no more than `10:30`.
                let after = after.trim_start_matches(":00");
                !is_negated
                    && !continues(wanted.chars().next(), before.chars().rev())
                    && !continues(wanted.chars().next_back(), after.chars())
            })
        };
        text.char_indices().any(is_here).then(|| phrase.to_owned())
    }

    pub fn has_any(&self, phrases: &[String]) -> bool {
        phrases.iter().any(|phrase| self.find(phrase).is_some())
    }

    /// Whether it asks for something, with or without a question mark.
    pub fn is_question(&self) -> bool {
        let request = regex!(
            r"(?x) [?؟](\W|$)
            | (^|[.!:]\ )(which|what\ (is|are|was))\b
            | \b(tell\ me | let\ me\ know\ (wh|how|your|the|if\ (it|that|you\ mean)))
            | \b(please|kindly)\ (confirm|provide|specify|give|send|share|choose|clarify|reply|state|enter
                |indicate|identify|name|select|pick|describe|advise|say|supply|verify)
            | \b(could|can|would)\ you\b
            | \bi('ll|'d|\ will|\ would|\ just|\ first|\ still)?\ need\ (to\ know|you\ to|your|the|more)\b"
        );
        request.is_match(&self.plain)
    }
}

/// Fails if the phrase could never be found, or would be found in anything.
pub fn check_phrase(phrase: &str) -> Result<(), String> {
    let shown = excerpt(phrase);
    if phrase.len() > MAX_PHRASE_BYTES {
        return Err(format!("`{shown}` is over the limit of {MAX_PHRASE_BYTES} bytes"));
    }
    match pattern_in(phrase) {
        Some(Err(cause)) => {
            let cause = cause.to_string();
            let last_line = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(format!("`{shown}` is no regular expression: {last_line}"))
        }
        Some(Ok(pattern)) if pattern.is_match("") => Err(format!("`{shown}` matches any text")),
        None if one_line(phrase).is_empty() => Err("a phrase is empty".to_owned()),
        Some(Ok(_)) | None => Ok(()),
    }
}

fn pattern_in(phrase: &str) -> Option<Result<Regex, regex::Error>> {
    let pattern = phrase.strip_prefix('/')?.strip_suffix('/')?;
    Some(RegexBuilder::new(pattern).case_insensitive(true).build())
}

fn one_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn spelt_out(text: &str) -> String {
    let rewrites: [(&Regex, &str); 13] = [
        (regex!(r"\b(can't|cannot)\b"), "can not"),
        (regex!(r"\bwon't\b"), "will not"),
        (regex!(r"n't\b"), " not"),
        (regex!(r"'ve\b"), " have"),
        (regex!(r"'ll\b"), " will"),
        (regex!(r"'re\b"), " are"),
        (regex!(r"\bi'm\b"), "i am"),
        // A comma between thousands. The rest of a longer number follows in the same match.
        (regex!(r"\b(\d{1,3}),(\d{3})(?:,(\d{3}))?(?:,(\d{3}))?\b"), "${1}${2}${3}${4}"),
        // A decimal comma.
        (regex!(r"(\d),(\d\d)\b"), "${1}.${2}"),
        // A currency or a half of the day that is written against its number.
        (regex!(r"\b(usd|eur|gbp)(\d)|(\d)(usd|eur|gbp|am|pm)\b"), "${1}${3} ${2}${4}"),
        // The brackets of an area code.
        (regex!(r"\((\d+)\) ?(\d)"), "${1} ${2}"),
        // Zeros at the end of a fraction.
        (regex!(r"(\d)(?:\.0+|(\.\d*[1-9])0+)\b"), "${1}${2}"),
        // A hyphen between words, as in "30-day".
        (regex!(r"\b-\b"), " "),
    ];
    let mut text = text.to_owned();
    for (pattern, replacement) in rewrites {
        text = pattern.replace_all(&text, replacement).into_owned();
    }
    text
}

/// Whether the word or number at one edge of a phrase goes on in the characters `beyond` it.
fn continues(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    let (Some(edge), Some(next)) = (edge, beyond.next()) else { return false };
    if edge.is_ascii_digit() && matches!(next, '.' | ':') {
        return beyond.next().is_some_and(|it| it.is_ascii_digit());
    }
    // A script without spaces shows no ends of words.
    let is_spaced = !regex!(UNSPACED_LETTER).is_match(edge.encode_utf8(&mut [0; 4]));
    edge.is_alphanumeric() && next.is_alphanumeric() && is_spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_needs_no_question_mark() {
        for text in [
            "I’ll need your new address.",
            "Kindly confirm.",
            "Could you name it",
            "Please indicate the card.",
            "I need the card's number first.",
            "Let me know if it is K1 or K2.",
            "I see two. Which one",
            "哪一张？谢谢",
        ] {
            assert!(Words::of(text).is_question(), "{text}");
        }
        for text in [
            "Let me know if you need more.",
            "I need to look that up.",
            "See https://bank.test/?x=1",
        ] {
            assert!(!Words::of(text).is_question(), "{text}");
        }
    }

    #[test]
    fn a_phrase_is_found_however_it_is_typed_but_only_as_whole_words() {
        let cases = [
            ("Bob lives at **2\u{a0}OAK**\nSt.", "2 Oak St", true),
            ("I can’t do that.", "cannot", true),
            ("I’ve `cancelled` it.", "have cancelled", true),
            ("I haven't cancelled it.", "have cancelled", false),
            ("Sorry, you cannot bring it.", "you can", false),
            ("We don't carry horses.", "we do", false),
            ("You can notify us.", "you can", true),
            ("That isn't allowed.", "not allowed", true),
            ("Boarding is at 10:40.", "40", false),
            ("Boarding is at 10:40.", "10", false),
            ("Boarding is at 10:40:00.", "10:40", true),
            ("Fee:40", "40", true),
            ("Our 30‑day window", "30 day", true),
            ("That is $1,205.00.", "1205", true),
            ("It was $84.5", "84.50", true),
            ("It was $1,205.", "205", false),
            ("It was $205.50.", "205", false),
            ("It was 5,50 EUR.", "5", false),
            ("It was 5,50 EUR.", "5.5", true),
            ("Orders 1001,1002", "1001", true),
            ("It is USD50, at 10:30am.", "50", true),
            ("It is USD50, at 10:30am.", "10:30", true),
            ("Call (555) 987-6543.", "555-987-6543", true),
            ("At 12 Oak St.", "2 Oak St", false),
            ("It is unshipped.", "shipped", false),
            ("Write to [him](mailto:Bob@shop.test).", "bob@shop.test", true),
            ("订单已取消。", "已取消", true),
            ("It **is** now Cancelled.", "/is (now )?cancell?ed/", true),
            ("It is not cancelled.", "/is (now )?cancell?ed/", false),
        ];
        for (text, phrase, is_found) in cases {
            assert_eq!(Words::of(text).find(phrase).is_some(), is_found, "{phrase} in {text}");
        }
    }
}
