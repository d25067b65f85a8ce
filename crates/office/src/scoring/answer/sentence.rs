//! Decides whether a reply that has no `Answer:` line states a value beyond doubt.
//!
//! The whole reply must have one of a few shapes, such as "You have 2 meetings" and "It is Mia", since any further
//! word could take the value back. Every text here has been through [`plain`](super::plain_text::plain).

use regex::Regex;

use super::plain_text::UNSPACED_LETTER;
use super::value::{Value, day_pattern, unquoted};

pub fn states(reply: &str, wanted: &Value) -> bool {
    let reply = unquoted(reply);
    if has_shape(reply, regex!(r"^(?:it's|(?:it|the answer) (?:is|was)) (.+)$"), wanted) {
        return true;
    }
    match wanted {
        Value::Number(_) => counts(reply, wanted),
        _ => names(reply, wanted),
    }
}

/// "You have 2 meetings on March 10." Only what is counted and a day may follow the number.
fn counts(reply: &str, wanted: &Value) -> bool {
    let reply = day_pattern().replace_all(reply, "today");
    let english = regex!(
        r"(?x) ^
        (?: there\x20(?:are|is|were|was) | you\x20(?:have|had) | i\x20(?:found|counted) | (?:the\x20)?total(?::|\x20is) )
        \x20 (?:exactly\x20)?
        (?: (\S+) (?:\x20[a-z]+[a-rtv-z]s)? | (1) \x20[a-z]+ )
        (?: \x20 (?:on\x20)? (?:today|tomorrow|yesterday) )? $"
    );
    let unspaced = regex!(&format!(
        r"^(?:today ?)?{UNSPACED_LETTER}*(?:[有が]|答案是) (\S+)(?: {UNSPACED_LETTER}+)?$"
    ));
    // A scale makes it another number.
    let scale = regex!(
        r"\b(?:hundred|thousand|[a-z]+illion|lakh|crore|dozen|half|third|quarter|percent|cent)s?\b|\d (?:[kmb]|[mb]n|mm)\b|[百千万萬亿億半]"
    );
    (has_shape(&reply, english, wanted) || has_shape(&reply, unspaced, wanted))
        && !scale.is_match(&reply)
}

/// "The organiser is Mia." A number cannot be given so, since "The limit is 5" is right too often by chance.
fn names(reply: &str, wanted: &Value) -> bool {
    let english = regex!(r"^the [a-z]+ (?:is|was) (.+)$");
    let unspaced = regex!(&format!(r"^{UNSPACED_LETTER}*?[是为為は](.+?)(?:です)?$"));
    has_shape(reply, english, wanted) || has_shape(reply, unspaced, wanted)
}

/// Whether the group that the shape captures is the wanted value, with no doubt in the words around it.
fn has_shape(reply: &str, shape: &Regex, wanted: &Value) -> bool {
    let Some(groups) = shape.captures(reply) else { return false };
    let Some(value) = groups.get(1).or(groups.get(2)) else { return false };
    Value::read(value.as_str()).gives(wanted)
        && !has_doubt(&reply[..value.start()])
        && !has_doubt(&reply[value.end()..])
}

/// Whether it denies, guesses, compares or gives up, in the few words that a shape leaves free.
fn has_doubt(text: &str) -> bool {
    let doubt = regex!(
        r"(?x) \b(?: more | fewer | less | guess | errors? | problems? | tools? )\b
        | [不没沒无無未非或但和与] | ない | ません | かも | または
        | 还是 | 可能 | 也许 | 大概 | 大约 | 左右 | 至少 | 最多 | 超过 | 以上 | 以下 | 抱歉
        | [二两三四五六七八九十][个個场件]"
    );
    doubt.is_match(text)
}
