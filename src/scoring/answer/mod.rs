//! Reads a final reply for a task's expected answer.
//!
//! The agent is asked for an `Answer:` line, and the last one is compared whole. A reply that has none must be the
//! answer alone, or a sentence that leaves no doubt.

mod plain_text;
mod sentence;
#[cfg(test)]
mod tests;
mod value;

use crate::episode::without_thinking;
use plain_text::plain;
use value::Value;

/// Why the reply gives none of the task's expected answers, if it has any.
///
/// `sql/views/failures.sql` knows a wrong answer by the words that the reason starts with.
pub fn missed_answer(reply: Option<&str>, expected: Option<&[String]>) -> Option<String> {
    let expected = expected.filter(|all| !all.is_empty())?;
    let reply = plain(&without_thinking(reply.unwrap_or_default()));
    let line = answer_line(&reply);
    let given = Value::read(line.unwrap_or(&reply));
    for answer in expected {
        let wanted = Value::read(&plain(answer));
        if given.gives(&wanted) || (line.is_none() && sentence::states(&reply, &wanted)) {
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

/// What follows the last `Answer:` on its line, or the next paragraph if nothing does.
///
/// The label starts a line or a sentence. As a heading, it needs no colon.
fn answer_line(reply: &str) -> Option<&str> {
    let label = regex!(r"(?m)(?:^|[.!?)] |。 ?)(?:final )?answer(?: ?:|$)");
    let rest = &reply[label.find_iter(reply).last()?.end()..];
    match rest.split_once('\n') {
        Some(("", below)) => below.trim_start().split("\n\n").next(),
        Some((line, _)) => Some(line),
        None => Some(rest),
    }
}
