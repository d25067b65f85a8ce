//! Regular expressions. They heed accents, and case only under a binary collation or when told to.

use std::cell::RefCell;

use regex::Regex;

use super::super::value::Kind::{Number, Text};
use super::super::{Result, Value, refuse, unsupported};
use super::Function;

/// ICU's classes take in all of Unicode, and the `regex` crate's only ASCII.
const CLASSES: [(&str, &str); 6] = [
    ("[:alpha:]", r"\p{Alphabetic}"),
    ("[:alnum:]", r"\p{Alphabetic}\d"),
    ("[:upper:]", r"\p{Uppercase}"),
    ("[:lower:]", r"\p{Lowercase}"),
    ("[:space:]", r"\s"),
    ("[:punct:]", r"\p{P}"),
];

pub const FUNCTIONS: &[Function] = &[
    ("regexp_like", "ttT", Number, |it| Ok(compiled(it, 2)?.is_match(&it[0].text()).into())),
    ("regexp_substr", "ttNNT", Text, |it| {
        Ok(find_match(it, 4)?.map(|range| it[0].text()[range].to_owned()).into())
    }),
    ("regexp_instr", "ttNNNT", Number, |it| {
        let end = |range: std::ops::Range<usize>| {
            if it.get(4).is_some_and(Value::is_true) { range.end } else { range.start }
        };
        Ok(find_match(it, 5)?
            .map_or(0, |range| it[0].text()[..end(range)].chars().count() + 1)
            .into())
    }),
    ("regexp_replace", "tttNNT", Text, |it| {
        let text = it[0].text();
        let with = it[2].text();
        let wanted = it.get(4).map_or(0, Value::to_count);
        let mut number = 0;
        let (kept, rest) = text.split_at(byte_offset(&text, it.get(3))?);
        let with = regex!(r"\$(\d)|\\(.)").replace_all(&with, |part: &regex::Captures<'_>| {
            part.get(2)
                .map_or_else(|| format!("${{{}}}", &part[1]), |it| it.as_str().replace('$', "$$"))
        });
        let replaced = compiled(it, 5)?.replace_all(rest, |found: &regex::Captures<'_>| {
            let mut text = String::new();
            number += 1;
            found.expand(if wanted <= 0 || wanted == number { &with } else { "$0" }, &mut text);
            text
        });
        Ok(format!("{kept}{replaced}").into())
    }),
];

/// The match that the third and fourth arguments ask for.
fn find_match(arguments: &[Value], flags_at: usize) -> Result<Option<std::ops::Range<usize>>> {
    let text = arguments[0].text();
    let number = arguments.get(3).map_or(1, Value::to_count).max(1) as usize;
    let start = byte_offset(&text, arguments.get(2))?;
    Ok(compiled(arguments, flags_at)?
        .find_iter(&text[start..])
        .nth(number - 1)
        .map(|it| start + it.start()..start + it.end()))
}

fn byte_offset(text: &str, position: Option<&Value>) -> Result<usize> {
    let at = usize::try_from(position.map_or(1, Value::to_count) - 1)
        .ok()
        .and_then(|it| text.char_indices().map(|it| it.0).chain([text.len()]).nth(it));
    at.map_or_else(|| refuse("Index out of bounds in regular expression search"), Ok)
}

/// The pattern in the second argument, with the flags in the one at `flags_at`. The latest few are kept compiled.
fn compiled(arguments: &[Value], flags_at: usize) -> Result<Regex> {
    thread_local!(static RECENT: RefCell<Vec<Regex>> = const { RefCell::new(Vec::new()) });
    let written = arguments[1].text();
    let flags = arguments.get(flags_at).map(Value::text).unwrap_or_default();
    let heeds_case = flags
        .chars()
        .rfind(|it| matches!(it, 'c' | 'i'))
        .map_or(arguments.iter().any(|it| matches!(it, Value::Binary(_))), |it| it == 'c');
    let flags: String =
        [(!heeds_case, 'i'), (flags.contains('m'), 'm'), (flags.contains('n'), 's')]
            .iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .collect();
    let pattern = CLASSES.iter().fold(format!("(?u{flags}){written}"), |pattern, (class, same)| {
        pattern.replace(class, same)
    });
    // ICU takes any character after a backslash that is no letter or digit as itself.
    let pattern = regex!(r"\\([^\x00-\x7f]|[<>])|(\\.)").replace_all(&pattern, "$1$2");
    RECENT.with_borrow_mut(|recent| {
        match recent
            .iter()
            .find(|it| it.as_str() == pattern)
            .cloned()
            .map_or_else(|| Regex::new(&pattern), Ok)
        {
            _ if written.is_empty()
                || written.contains("[[:<:]]")
                || written.contains("[[:>:]]") =>
            {
                refuse("Illegal argument to a regular expression")
            }
            Ok(regex) => {
                recent.retain(|it| it.as_str() != pattern);
                recent.insert(0, regex.clone());
                recent.truncate(16);
                Ok(regex)
            }
            Err(cause)
                if ["look-around", "backreferences"]
                    .iter()
                    .any(|it| cause.to_string().contains(it)) =>
            {
                unsupported("Look-around or a back-reference in a regular expression")
            }
            Err(_) => refuse("Syntax error in regular expression"),
        }
    })
}
