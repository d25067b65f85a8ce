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
        Ok(found(it, 4)?.map(|range| it[0].text()[range].to_owned()).into())
    }),
    ("regexp_instr", "ttNNNT", Number, |it| {
        let end = |range: std::ops::Range<usize>| {
            if it.get(4).is_some_and(Value::is_true) { range.end } else { range.start }
        };
        Ok(found(it, 5)?.map_or(0, |range| it[0].text()[..end(range)].chars().count() + 1).into())
    }),
    ("regexp_replace", "tttNNT", Text, |it| {
        let (text, with, wanted, mut number) =
            (it[0].text(), it[2].text(), it.get(4).map_or(0, Value::int), 0);
        let (kept, rest) = text.split_at(start(&text, it.get(3))?);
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
fn found(arguments: &[Value], flags_at: usize) -> Result<Option<std::ops::Range<usize>>> {
    let (text, number) =
        (arguments[0].text(), arguments.get(3).map_or(1, Value::int).max(1) as usize);
    let start = start(&text, arguments.get(2))?;
    Ok(compiled(arguments, flags_at)?
        .find_iter(&text[start..])
        .nth(number - 1)
        .map(|it| start + it.start()..start + it.end()))
}

fn start(text: &str, position: Option<&Value>) -> Result<usize> {
    let at = usize::try_from(position.map_or(1, Value::int) - 1)
        .ok()
        .and_then(|it| text.char_indices().map(|it| it.0).chain([text.len()]).nth(it));
    at.map_or_else(|| refuse("Index out of bounds in regular expression search"), Ok)
}

fn compiled(arguments: &[Value], flags_at: usize) -> Result<Regex> {
    thread_local!(static KNOWN: RefCell<Vec<Regex>> = const { RefCell::new(Vec::new()) });
    let (written, flags) =
        (arguments[1].text(), arguments.get(flags_at).map(Value::text).unwrap_or_default());
    let is_exact = flags
        .chars()
        .rfind(|it| matches!(it, 'c' | 'i'))
        .map_or(arguments.iter().any(|it| matches!(it, Value::Exact(_))), |it| it == 'c');
    let flags: String = [(!is_exact, 'i'), (flags.contains('m'), 'm'), (flags.contains('n'), 's')]
        .iter()
        .filter(|it| it.0)
        .map(|it| it.1)
        .collect();
    let pattern = CLASSES.iter().fold(format!("(?u{flags}){written}"), |pattern, (class, same)| {
        pattern.replace(class, same)
    });
    // ICU takes any character after a backslash that is no letter or digit as itself.
    let pattern = regex!(r"\\([^\x00-\x7f]|[<>])|(\\.)").replace_all(&pattern, "$1$2");
    KNOWN.with_borrow_mut(|known| {
        match known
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
                known.retain(|it| it.as_str() != pattern);
                known.insert(0, regex.clone());
                known.truncate(16);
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
