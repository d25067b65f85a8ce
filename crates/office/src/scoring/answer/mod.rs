//! Reads a final reply for a task's expected answer.
//!
//! The agent is asked for an `Answer:` line, and the last one is compared whole. A reply that has none must be the
//! answer alone, or a sentence that leaves no doubt.

mod plain_text;
mod sentence;
#[cfg(test)]
mod tests;
mod value;

pub use plain_text::{UNSPACED_LETTER, plain};
use value::Value;
use workbench_core::episode::without_thinking;

/// Why the reply gives none of the task's expected answers, if it has any.
///
/// `sql/views/workbench/diagnoses.sql` knows a wrong answer by the words that the reason starts with.
pub fn missed_answer(reply: Option<&str>, expected: Option<&[String]>) -> Option<String> {
    let expected = expected.filter(|all| !all.is_empty())?;
    let reply = plain(&without_thinking(reply.unwrap_or_default()));
    let line = answer_line(&reply);
    let whole = line.unwrap_or(&reply);
    let item = without_list_mark(whole);
    let given = Value::read(item);
    for answer in expected {
        let wanted = Value::read(&plain(answer));
        // What looks like a list's mark may be part of the answer, as in "1. FC Köln".
        let is_equal = given.gives(&wanted) || Value::read(whole).gives(&wanted);
        if is_equal || (line.is_none() && sentence::states(item, &wanted)) {
            return None;
        }
    }

    let answers = expected.join(" or ");
    let is_prose = matches!(given, Value::Text(text) if !text.is_empty());
    if line.is_none() && is_prose {
        return Some(format!(
            "Its final reply has no `Answer:` line, and does not state the expected answer, {answers}, beyond doubt."
        ));
    }
    Some(format!("Its final reply does not give the expected answer, {answers}."))
}

pub fn has_answer_line(reply: &str) -> bool {
    answer_line(&plain(reply)).is_some()
}

/// What follows the last `Answer:` on its line, or the next line if nothing does. If the answer goes on past that line,
/// it is all the rest of the reply.
///
/// The label starts a line, a list item or a sentence. As a heading, it needs no colon.
fn answer_line(reply: &str) -> Option<&str> {
    let label = regex!(r"(?m)(?:^|[.!?)•] |。 ?)(?:final )?(?:answer|答案)(?: ?:|$)");
    let rest = &reply[label.find_iter(reply).last()?.end()..];
    let is_below_label = rest.starts_with('\n');
    let rest = rest.trim_start();
    let Some((line, after)) = rest.split_once('\n') else { return Some(rest) };
    let offers_another = regex!(r"^[\s•(]*or\b").is_match(after);
    if offers_another || (is_below_label && is_list(line, after)) {
        return Some(rest);
    }
    Some(line)
}

/// Whether the line is the first of several items: the next has a mark too, or is right below it and is no sentence.
fn is_list(line: &str, after: &str) -> bool {
    let mark = regex!(r"^\s*(?:•|\d+[.)]) ");
    if mark.is_match(line) && mark.is_match(after) {
        return true;
    }
    let below = after.lines().next().unwrap_or_default();
    !below.is_empty() && !regex!(r"(?: .+ .+[.!?:]|。)$").is_match(below)
}

/// The text without the bullet or the number that starts a list.
fn without_list_mark(text: &str) -> &str {
    ["• ", "1. ", "1) "].into_iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text)
}
