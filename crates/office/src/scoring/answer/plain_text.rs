//! Takes out of a text the differences that only change how it looks.

use icu_normalizer::ComposingNormalizerBorrowed;
use regex::Regex;

/// A letter of a script that puts no space between a word and a number or a Latin name.
pub const UNSPACED_LETTER: &str = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]";

/// The text in lower case and without Markdown, with one kind of dash, quote and space. It keeps its lines,
/// and each bullet as `•`.
pub fn plain(text: &str) -> String {
    let rewrites: [(&Regex, &str); 16] = [
        // Characters that cannot be seen, such as a soft hyphen.
        (regex!(r"\p{Cf}"), ""),
        (regex!(r"[^\S\n]"), " "),
        // The marks of a quotation and a heading.
        (regex!(r"(?m)^ *(?:(?:>+|#+)(?: +|$))+"), ""),
        // A typographic dash is no bullet, since it may be a minus sign.
        (regex!(r"(?m)^ *(?:[-+*•] +)+"), "• "),
        // A code fence leaves an empty line, so that what it holds is a paragraph.
        (regex!(r"(?m)(?:```+|~~~+)[a-z]* *$"), ""),
        // A link leaves its text.
        (regex!(r"\[([^\[\]\n]*)\]\([^()\s]*\)"), "$1"),
        (regex!(r"<([^<>\s]+[@:][^<>\s]+)>"), "$1"),
        // LaTeX's box leaves what it holds, without the marks of the formula around it.
        (regex!(r"(?:(?:\$+|\\[(\[])\s*)?\\boxed\{([^{}]*)\}(?:\s*(?:\$+|\\[)\]]))?"), "$1"),
        (regex!(r"\\([$#%*_.-])"), "$1"),
        // Emphasis and inline code. A star between digits multiplies them, and stays.
        (regex!(r"(\d\*+\d)|[*`]|\b_+|_+\b"), "$1"),
        (regex!(r"[\p{Pd}−]"), "-"),
        (regex!("[‘’‚ʼ]"), "'"),
        (regex!("[“”„«»「」『』]"), "\""),
        (regex!(&format!("{UNSPACED_LETTER}+")), " $0 "),
        // The `T` of a timestamp.
        (regex!(r"(\d)t(\d\d:)"), "$1 $2"),
        (regex!(r"(\d) +%"), "$1%"),
    ];
    // NFKC makes plain digits of raised ones, which would turn 2⁵ into 25.
    let text = regex!(r"(\d[.,]?)([\p{No}⁺⁻])").replace_all(text, "$1^$2");
    let mut text = ComposingNormalizerBorrowed::new_nfkc().normalize(&text).to_lowercase();
    for (pattern, replacement) in rewrites {
        text = pattern.replace_all(&text, replacement).into_owned();
    }
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    text.trim().lines().map(tidy).collect::<Vec<_>>().join("\n")
}
