//! Cuts text into the terms that upstream's Lucene 8.11 makes of it. That follows the word breaks of Unicode 9.

use super::stemmer::stem;

const STOP_WORDS: [&str; 33] = [
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these",
    "they", "this", "to", "was", "will", "with",
];
const MAX_UTF16_UNITS: usize = 255;

macro_rules! person {
    () => {
        r"[\p{Emoji_Modifier_Base}&&\p{Age=11.0}--[\x{1f46a}-\x{1f46d}\x{1f46f}\x{1f48f}\x{1f491}\x{1f91d}\x{1f93c}\x{1f9bb}]]"
    };
}

/// The kinds of character, as sets of today's Unicode with its changes since version 9 undone.
pub const CLASSES: [(&str, &str); 14] = [
    (
        "letter",
        r"[[\p{WB=ALetter}\p{WB=Hebrew_Letter}]&&\p{Age=9.0}--[\x{2c2}-\x{2c5}\x{2d2}-\x{2d7}\x{2de}\x{2df}\x{2e5}-\x{2eb}\x{2ed}\x{2ef}-\x{2ff}\x{55a}-\x{55e}\x{58a}\x{70f}\x{a708}-\x{a716}\x{a720}\x{a721}\x{a789}\x{a78a}\x{ab5b}\x{1cf2}\x{1cf3}]]",
    ),
    ("digit", r"[\p{WB=Numeric}&&\p{Age=9.0}--[\p{Cf}\x{19da}]]"),
    ("joiner", r"\p{WB=ExtendNumLet}"),
    ("mid_letter", r"[\p{WB=MidLetter}\x{2d7}--\x{55f}]"),
    ("mid_digit", r"[\p{WB=MidNum}\x{fe10}\x{fe14}]"),
    ("mid_both", r"[\p{WB=MidNumLet}']"),
    (
        "mark",
        r"[[\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}\p{Cf}\x{1cf2}\x{1cf3}]&&\p{Age=9.0}--[\p{Emoji_Modifier}\x{200b}\x{111c9}]]",
    ),
    ("katakana", r"[\p{WB=Katakana}&&\p{Age=9.0}]"),
    (
        "asian",
        r"[[\p{Thai}\p{Lao}\p{Myanmar}\p{Khmer}\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\p{Ahom}]&&[\p{L}\x{109e}\x{109f}\x{19da}\x{19de}\x{19df}\x{1aa0}-\x{1aad}\x{aa77}-\x{aa79}\x{aade}\x{aadf}\x{1173a}\x{1173b}\x{1173f}]&&\p{Age=9.0}]",
    ),
    ("single", r"[[\p{Han}\p{Hiragana}]&&\p{Age=9.0}--\p{WB=ALetter}]"),
    ("flag", r"\p{WB=Regional_Indicator}"),
    (
        "emoji",
        concat!(r"[\p{Extended_Pictographic}\x{1fb00}-\x{1fbff}--\p{WB=ALetter}--", person!(), "]"),
    ),
    ("person", person!()),
    ("tone", r"\p{Emoji_Modifier}"),
];

/// Each distinct term with its count, in order of first use.
pub fn counted_terms(text: &str) -> Vec<(String, u32)> {
    let mut counts = indexmap::IndexMap::<_, _, foldhash::fast::RandomState>::default();
    for term in terms(text) {
        *counts.entry(term).or_insert(0) += 1;
    }
    counts.into_iter().collect()
}

pub fn terms(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let pattern = regex!(&token_pattern());
    let mut terms = Vec::new();
    let mut rest = text.as_str();
    while let Some(found) = pattern.find(rest) {
        let mut token = found.as_str();
        if token.len() > MAX_UTF16_UNITS {
            let mut num_units = 0;
            let end = token.find(|it: char| {
                num_units += it.len_utf16();
                num_units > MAX_UTF16_UNITS
            });
            let start = &token[..end.unwrap_or(token.len())];
            token = pattern.find(start).map_or(start, |it| &start[..it.end()]);
        }
        rest = &rest[found.start() + token.len()..];
        let token = token
            .strip_suffix('s')
            .and_then(|it| it.strip_suffix(['\'', '’', '＇']))
            .unwrap_or(token);
        if !STOP_WORDS.contains(&token) {
            terms.push(stem(token));
        }
    }
    terms
}

fn token_pattern() -> String {
    let [
        letter,
        digit,
        joiner,
        mid_letter,
        mid_digit,
        mid_both,
        mark,
        katakana,
        asian,
        single,
        flag,
        emoji,
        person,
        tone,
    ] = CLASSES.map(|it| it.1);
    let marked = |class: &str| format!("(?:[{class}]{mark}*)");
    let run = |class: &str, mid: &str| {
        format!("{0}(?:{1}{0})*", marked(class), marked(&format!("{mid}{mid_both}")))
    };
    let part = format!("{}|{}", run(letter, mid_letter), run(digit, mid_digit));
    let joiner = marked(joiner);
    let plain_marks = format!(r"(?:\x{{200d}}*[{mark}--[\x{{200d}}\x{{fe0e}}\x{{fe0f}}]])*");
    let picture = format!(
        r"(?:(?:{person}{plain_marks})?{tone}{plain_marks}|[{emoji}{person}]{plain_marks}\x{{fe0f}}?)"
    );
    let [katakana, asian, single, flag] = [katakana, asian, single, flag].map(marked);
    format!(
        r"{joiner}*(?:{part})(?:{part}|{joiner})*|{katakana}+|{asian}+|{single}|{flag}{{2}}|{picture}(?:\x{{200d}}+{picture})*\x{{200d}}*"
    )
}
