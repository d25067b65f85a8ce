//! Decides whether a reply that has no `Answer:` line states a value beyond doubt.
//!
//! Only a few shapes of sentence count, such as "You have 2 meetings" and "It is Mia". The reply must name no rival
//! value, and have no word of doubt. Every text here has been through [`plain`](super::plain_text::plain).

use bigdecimal::{One, Zero};
use regex::Regex;

use super::plain_text::UNSPACED_LETTER;
use super::value::{Day, Number, Value, day_pattern, read_time, time_pattern, unquoted};

pub fn states(reply: &str, wanted: &Value) -> bool {
    match wanted {
        Value::Number(number) => {
            states_number(reply, number) || (number.amount.is_zero() && states_none(reply))
        }
        Value::Moment(day, time) => {
            let has_day = day.as_ref().is_none_or(|wanted| {
                let is_wanted = |text: &str| Day::read(text).is_some_and(|it| it.equals(wanted));
                states_only(reply, day_pattern(), is_wanted)
            });
            let has_time =
                time.is_none() || states_only(reply, time_pattern(), |it| read_time(it) == *time);
            has_day && has_time && !has_doubt(reply)
        }
        Value::Text(text) if text == "yes" => opens_with(reply, "yes") && !has_denial(reply),
        Value::Text(text) if text == "no" => opens_with(reply, "no"),
        Value::Text(text) => ends_in(reply, text) || is_only_latin_text(reply, wanted),
    }
}

/// "You have 2 meetings on March 10." Days and times aside, it is the only number.
fn states_number(reply: &str, wanted: &Number) -> bool {
    let reply = day_pattern().replace_all(reply, "then");
    let reply = time_pattern().replace_all(&reply, "then");
    let mut first_start = None;
    for word in regex!(r"\S+").find_iter(&reply) {
        let text = word.as_str().trim_start_matches('(').trim_end_matches([',', ';', ':', ')']);
        match Number::read(unquoted(text)) {
            Some(number) if number.equals(wanted) => {}
            None if !text.contains(char::is_numeric) => continue,
            _ => return false,
        }
        first_start.get_or_insert(word.start());
    }
    let is_stated = match first_start {
        None => false,
        // A reply can open with a one that counts nothing, as in "One moment" or a numbered list.
        Some(0) => !wanted.amount.is_one(),
        Some(start) => ends_in_link(&reply[..start]),
    };
    // A scale makes it another number.
    let scale = regex!(
        r"\b(?:hundred|thousand|[a-z]+illion|lakh|crore|dozen|half|thirds?|quarters?|percent|cent)\b|\d (?:[kmb]|[mb]n|mm)\b|[百千万萬亿億半]"
    );
    is_stated && !scale.is_match(&reply) && !has_doubt(&reply)
}

/// "There are none", or "You have no meetings tomorrow".
fn states_none(reply: &str) -> bool {
    let shape = regex!(
        r"^(?:none|(?:there (?:are|is|were|was)|you (?:have|had)) (?:none|no [a-z]+[a-rt-z]s)((?: [a-z]+){0,3}))$"
    );
    let reply = day_pattern().replace_all(unquoted(reply), "then");
    let Some(found) = shape.captures(&reply) else { return false };
    !has_hedge(&reply) && !found.get(1).is_some_and(|rest| has_denial(rest.as_str()))
}

/// "It is on March 12." Each day or time that the pattern finds is the wanted one.
fn states_only(reply: &str, pattern: &Regex, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Some(first) = pattern.find(reply) else { return false };
    let before = day_pattern().replace_all(&reply[..first.start()], "on");
    let is_stated = before.is_empty()
        || ends_in_link(&before)
        || regex!(r"\b(?:on|at|for|due),? $").is_match(&before);
    is_stated && pattern.find_iter(reply).all(|it| is_wanted(it.as_str()))
}

/// "No, he is not free." The "no" of an agent that speaks of itself may be a refusal.
fn opens_with(reply: &str, yes_or_no: &str) -> bool {
    let Some(rest) = reply.strip_prefix(yes_or_no) else { return false };
    rest.starts_with([',', '.', '!'])
        && !has_hedge(rest)
        && !regex!(r"\b(?:yes|i)\b").is_match(rest)
}

/// "The organiser is Mia." The reply is one clause, which ends in the text.
fn ends_in(reply: &str, text: &str) -> bool {
    let reply = unquoted(reply).trim_end_matches("です");
    let Some(before) = unquoted(reply).strip_suffix(text) else { return false };
    let link = regex!(r#"(?:\b(?:is|was|are|were|it's|that's) |: |[是为為は] ?)(?:" ?)?$"#);
    link.is_match(before) && is_one_clause(before) && !has_doubt(before)
}

/// "会议由Mia主持。" The text is all that one clause has outside a script with no spaces.
fn is_only_latin_text(reply: &str, wanted: &Value) -> bool {
    let rest = regex!(UNSPACED_LETTER).replace_all(reply, "");
    Value::read(&rest).gives(wanted) && is_one_clause(unquoted(reply)) && !has_doubt(reply)
}

/// Whether a value that comes next is what the sentence asserts, unlike one after "about", "than" or "room".
fn ends_in_link(before: &str) -> bool {
    let link = regex!(&format!(
        r"(?:\b(?:is|was|are|were|it's|that's|there's|have|has|had|found|counted|costs?|totals?|total of|comes to)|:|{UNSPACED_LETTER}) (?:exactly |only |just )?$"
    ));
    link.is_match(before)
}

fn is_one_clause(text: &str) -> bool {
    !regex!(r"[,;!\n。、和与と]|\. |\band\b").is_match(text)
}

fn has_doubt(text: &str) -> bool {
    has_denial(text) || has_hedge(text)
}

fn has_denial(text: &str) -> bool {
    regex!(r"\b(?:no|not|none|never|neither|nor)\b|n't\b|[不没沒无無未非않없]|ない|ません|ไม่")
        .is_match(text)
}

/// Whether it asks, guesses, offers a choice or gives up.
fn has_hedge(text: &str) -> bool {
    let hedge = regex!(
        r"(?x) \? | \b(?:
            or | either | but | however | if | unless | whether | instead | actually | except
          | maybe | perhaps | probably | possibly | likely | might | could | may\x20(?:be|have) | think | guess | believe | seems? | assum[a-z]+
          | roughly | approximately | at\x20(?:least|most) | so\x20far | unknown | unsure | unclear | wrong | incorrect
          | sorry | unfortunately | cannot | can't | unable | impossible | failed | error | problem | tools? | access | permissions? | i\x20have
        )\b
        | 或 | 还是 | 可能 | 也许 | 大概 | 约\x20 | 約\x20 | 左右 | 至少 | 最多 | 超过 | 以上 | 以下 | 第\x20 | 但 | 抱歉 | かも | または
        | [二两三四五六七八九十][个個场件]"
    );
    // This closing offer says nothing about the answer.
    hedge.is_match(&text.replace("let me know if", ""))
}
