//! The fields of a task's line that are about its conversation: `user`, `must_say` and `must_not_say`.

use serde::Deserialize;
use serde_json::Value;
use workbench_core::{excerpt, records};

use crate::conversation::{ScriptedReply, User, check_phrase};

/// How many phrases a field may have, and how many replies a user.
const MAX_ITEMS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `facts` or `replies`")]
struct UserFields {
    facts: Option<String>,
    #[serde(default)]
    replies: Vec<ReplyFields>,
    #[serde(default)]
    must_ask: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `when` and `say`")]
struct ReplyFields {
    #[serde(default)]
    when: Value,
    say: String,
}

pub fn user_of(value: Value) -> Result<User, String> {
    let UserFields { facts, replies: written, must_ask } =
        serde_json::from_value(value).map_err(|cause| cause.to_string())?;
    if facts.is_none() && written.is_empty() {
        return Err("it needs `facts` or `replies`".to_owned());
    }
    if facts.iter().chain(written.iter().map(|it| &it.say)).any(|it| it.trim().is_empty()) {
        return Err("`facts` and `say` may not be empty".to_owned());
    }
    if written.len() > MAX_ITEMS {
        return Err(format!("the limit is {MAX_ITEMS} replies"));
    }
    let mut replies = Vec::new();
    for ReplyFields { when, say } in written {
        let is_any_question = when.is_null() || when.as_array().is_some_and(Vec::is_empty);
        let when = if is_any_question { Vec::new() } else { phrase_groups(when)?.concat() };
        replies.push(ScriptedReply { when, say });
    }
    Ok(User { facts, replies, must_ask })
}

/// Reads a phrase, or a list in which each item is a phrase or a list of alternatives.
pub fn phrase_groups(value: Value) -> Result<Vec<Vec<String>>, String> {
    let mut groups = Vec::new();
    for group in items_of(value)? {
        groups.push(items_of(group)?.into_iter().map(phrase_of).collect::<Result<Vec<_>, _>>()?);
    }
    if groups.iter().map(Vec::len).sum::<usize>() > MAX_ITEMS {
        return Err(format!("the limit is {MAX_ITEMS} phrases"));
    }
    Ok(groups)
}

/// The items of a list. Anything else is one item.
fn items_of(value: Value) -> Result<Vec<Value>, String> {
    match value {
        Value::Array(items) if items.is_empty() => Err("a list is empty".to_owned()),
        Value::Array(items) => Ok(items),
        only => Ok(vec![only]),
    }
}

fn phrase_of(value: Value) -> Result<String, String> {
    if !value.is_string() && !value.is_number() {
        return Err(format!(
            "`{}` is no phrase; write text in quotes",
            excerpt(&value.to_string())
        ));
    }
    let phrase = records::cell(value);
    check_phrase(&phrase)?;
    Ok(phrase)
}
