//! Functions of text. Positions count characters, from 1.

use md5::{Digest, Md5};
use sha2::Sha256;

use super::super::value::Kind::{Number, Text};
use super::super::value::{Kind, collate};
use super::super::{Value, unsupported};
use super::Function;

/// `max_allowed_packet`. A longer result is null.
const MAX_BYTES: usize = 64 << 20;

pub const FUNCTIONS: &[Function] = &[
    ("concat", "t*", Text, |it| {
        Ok(null_if_too_long(it.iter().map(|it| it.text().len()).sum(), || {
            it.iter().map(Value::text).collect()
        }))
    }),
    ("concat_ws", "t_*", Text, |it| {
        Ok(it[1..]
            .iter()
            .filter(|it| !it.is_null())
            .map(Value::text)
            .collect::<Vec<_>>()
            .join(&it[0].text())
            .into())
    }),
    ("length|octet_length", "t", Number, |it| Ok(it[0].text().len().into())),
    ("bit_length", "t", Number, |it| Ok((8 * it[0].text().len()).into())),
    ("char_length|character_length", "t", Number, |it| Ok(it[0].text().chars().count().into())),
    ("lower|lcase", "t", Text, |it| {
        Ok(it[0]
            .text()
            .chars()
            .filter_map(|it| it.to_lowercase().next())
            .collect::<String>()
            .into())
    }),
    ("upper|ucase", "t", Text, |it| {
        let upper = |it: char| {
            if it.to_uppercase().len() == 1 { it.to_uppercase().next().unwrap_or(it) } else { it }
        };
        Ok(it[0].text().chars().map(upper).collect::<String>().into())
    }),
    ("reverse", "t", Text, |it| Ok(it[0].text().chars().rev().collect::<String>().into())),
    ("left", "tn", Text, |it| Ok(substring(&it[0].text(), 1, it[1].to_count()).into())),
    ("right", "tn", Text, |it| {
        Ok(substring(
            &it[0].text(),
            -it[1].to_count().min(it[0].text().chars().count() as i64),
            it[1].to_count(),
        )
        .into())
    }),
    ("substring|substr|mid", "tnN", Text, |it| {
        Ok(substring(&it[0].text(), it[1].to_count(), it.get(2).map_or(i64::MAX, Value::to_count))
            .into())
    }),
    ("substring_index", "ttn", Text, |it| {
        Ok(substring_index(&it[0].text(), &it[1].text(), it[2].to_count()).into())
    }),
    ("replace", "ttt", Text, |it| {
        let [text, old, new] = [0, 1, 2].map(|at| it[at].text());
        Ok(if old.is_empty() {
            text.as_ref().into()
        } else {
            null_if_too_long(text.matches(&*old).count() * new.len(), || text.replace(&*old, &new))
        })
    }),
    ("insert", "tnnt", Text, |it| {
        let text = it[0].text();
        let at = it[1].to_count();
        let length = it[2].to_count();
        let rest = if length < 0 { String::new() } else { substring(&text, at + length, i64::MAX) };
        Ok(if (1..=text.chars().count() as i64).contains(&at) {
            (substring(&text, 1, at - 1) + &it[3].text() + &rest).into()
        } else {
            text.as_ref().into()
        })
    }),
    ("trim both", "tT", Text, |it| {
        Ok(it[0]
            .text()
            .trim_start_matches(&*text_to_trim(it))
            .trim_end_matches(&*text_to_trim(it))
            .into())
    }),
    ("trim leading|ltrim", "tT", Text, |it| {
        Ok(it[0].text().trim_start_matches(&*text_to_trim(it)).into())
    }),
    ("trim trailing|rtrim", "tT", Text, |it| {
        Ok(it[0].text().trim_end_matches(&*text_to_trim(it)).into())
    }),
    ("lpad", "tnt", Text, |it| Ok(padded(it, |text, padding| padding + &text))),
    ("rpad", "tnt", Text, |it| Ok(padded(it, |text, padding| text + &padding))),
    ("repeat", "tn", Text, |it| Ok(repeated(&it[0].text(), it[1].to_count()))),
    ("space", "n", Text, |it| Ok(repeated(" ", it[0].to_count()))),
    ("locate", "ttN", Number, |it| {
        Ok(locate(&it[1], &it[0], it.get(2).map_or(1, Value::to_count)).into())
    }),
    ("instr", "tt", Number, |it| Ok(locate(&it[0], &it[1], 1).into())),
    ("strcmp", "tt", Number, |it| {
        Ok(Kind::Text
            .coerce(it[0].clone())
            .compare(&Kind::Text.coerce(it[1].clone()))
            .map(|order| order as i64)
            .into())
    }),
    ("find_in_set", "tt", Number, |it| {
        if it[1].text().is_empty() {
            return Ok(Value::Integer(0));
        }
        Ok(first_position(it[1].text().split(',').map(|item| is_same(it, item, &it[0].text()))))
    }),
    ("field", "__*", Number, |it| {
        Ok(first_position(
            it[1..].iter().map(|other| it[0].compare(other).is_some_and(|order| order.is_eq())),
        ))
    }),
    ("elt", "n_*", Text, |it| {
        Ok(usize::try_from(it[0].to_count())
            .ok()
            .and_then(|at| it[1..].get(at.checked_sub(1)?))
            .map(|it| Kind::Text.coerce(it.clone()))
            .into())
    }),
    ("like", "ttT", Number, |it| {
        Ok(is_like(
            &it[0],
            &it[1],
            it.get(2).map_or('\\', |it| it.text().chars().next().unwrap_or('\0')),
        )
        .into())
    }),
    ("ascii", "t", Number, |it| Ok(usize::from(it[0].text().bytes().next().unwrap_or(0)).into())),
    ("ord", "t", Number, |it| {
        Ok(substring(&it[0].text(), 1, 1)
            .bytes()
            .fold(0, |code, byte| code << 8 | usize::from(byte))
            .into())
    }),
    ("char", "_*", Text, |it| {
        let bytes = |code: &Value| {
            (code.to_integer() as u32)
                .to_be_bytes()
                .into_iter()
                .enumerate()
                .skip_while(|it| it.0 < 3 && it.1 == 0)
                .map(|it| it.1)
        };
        Ok(String::from_utf8_lossy(
            &it.iter().filter(|it| !it.is_null()).flat_map(bytes).collect::<Vec<_>>(),
        )
        .as_ref()
        .into())
    }),
    ("hex", "t", Text, |it| {
        Ok(if it[0].kind() == Number {
            format!("{:X}", it[0].to_integer() as u64)
        } else {
            it[0].text().bytes().map(|byte| format!("{byte:02X}")).collect()
        }
        .into())
    }),
    ("unhex", "t", Text, |it| Ok(unhex(&it[0].text()))),
    ("quote", "_", Text, |it| {
        Ok(if it[0].is_null() {
            "NULL".to_owned()
        } else {
            format!("'{}'", it[0].text().replace('\\', r"\\").replace('\'', r"\'"))
        }
        .into())
    }),
    ("md5", "t", Text, |it| Ok(format!("{:x}", Md5::digest(&*it[0].text())).into())),
    ("sha2", "tn", Text, |it| {
        if [0, 256].contains(&it[1].to_count()) {
            Ok(format!("{:x}", Sha256::digest(&*it[0].text())).into())
        } else {
            unsupported("SHA2 of another length")
        }
    }),
    ("charset", "_", Text, |it| Ok(if it[0].kind() == Text { "utf8mb4" } else { "binary" }.into())),
    ("collation", "_", Text, |it| {
        Ok(if it[0].kind() == Text { "utf8mb4_0900_ai_ci" } else { "binary" }.into())
    }),
];

/// Whether the text matches a `LIKE` pattern, character by character under the collation.
pub fn is_like(text: &Value, pattern: &Value, escape: char) -> bool {
    let operands = [text.clone(), pattern.clone()];
    let text = text.text();
    let pattern = pattern.text();
    // A part is a character to match, or `None` for any. Each piece lies between two `%`.
    let mut pieces = Vec::new();
    let mut piece = Vec::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            _ if character == escape => piece.push(characters.next().or(Some(escape))),
            '%' => pieces.push(std::mem::take(&mut piece)),
            _ => piece.push(Some(character).filter(|it| *it != '_')),
        }
    }
    let is_equal = |part: &Option<char>, found: &char| {
        part.is_none_or(|it| {
            it == *found
                || is_same(&operands, it.encode_utf8(&mut [0; 4]), found.encode_utf8(&mut [0; 4]))
        })
    };
    let text: Vec<_> = text.chars().collect();
    let mut start = 0;
    let fits = |piece: &[Option<char>], at: usize| {
        text.get(at..at + piece.len())
            .is_some_and(|found| piece.iter().zip(found).all(|(part, found)| is_equal(part, found)))
    };
    for (number, piece) in pieces.iter().enumerate() {
        match (start..=if number == 0 { 0 } else { text.len() }).find(|at| fits(piece, *at)) {
            Some(at) => start = at + piece.len(),
            None => return false,
        }
    }
    text.len()
        .checked_sub(piece.len())
        .is_some_and(|at| at >= start && (at == 0 || !pieces.is_empty()) && fits(&piece, at))
}

pub fn unhex(digits: &str) -> Value {
    let digits: Option<Vec<_>> = digits.chars().map(|it| it.to_digit(16)).collect();
    let bytes = digits.map(|digits| {
        digits
            .rchunks(2)
            .rev()
            .map(|pair| pair.iter().fold(0, |byte, digit| byte << 4 | *digit as u8))
            .collect::<Vec<_>>()
    });
    bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).into()
}

/// Whether two texts are equal under the collation of these operands.
fn is_same(operands: &[Value], left: &str, right: &str) -> bool {
    if operands.iter().any(|it| matches!(it, Value::Binary(_))) {
        left == right
    } else {
        collate(left, right).is_eq()
    }
}

/// The position of a part, or 0. MySQL compares as many bytes as the part has, so an accent that changes the length
/// does count.
fn locate(text: &Value, part: &Value, start: i64) -> usize {
    let operands = [text.clone(), part.clone()];
    let text = text.text();
    let part = part.text();
    let mut starts = text
        .char_indices()
        .map(|it| it.0)
        .chain([text.len()])
        .zip(1_usize..)
        .skip(usize::try_from(start - 1).unwrap_or(usize::MAX));
    starts
        .find(|(at, _)| {
            text.get(*at..at + part.len()).is_some_and(|found| is_same(&operands, found, &part))
        })
        .map_or(0, |it| it.1)
}

fn substring(text: &str, start: i64, length: i64) -> String {
    let skipped = if start < 0 { text.chars().count() as i64 + start } else { start - 1 };
    text.chars()
        .skip(skipped.try_into().unwrap_or(usize::MAX))
        .take(length.try_into().unwrap_or(0))
        .collect()
}

fn substring_index<'a>(text: &'a str, separator: &str, count: i64) -> &'a str {
    match count {
        _ if count == 0 || separator.is_empty() => "",
        1.. => {
            text.match_indices(separator).nth(count as usize - 1).map_or(text, |it| &text[..it.0])
        }
        _ => text
            .rmatch_indices(separator)
            .nth(-count as usize - 1)
            .map_or(text, |it| &text[it.0 + separator.len()..]),
    }
}

fn text_to_trim(arguments: &[Value]) -> std::borrow::Cow<'_, str> {
    arguments.get(1).map_or(" ".into(), Value::text)
}

fn padded(arguments: &[Value], join: fn(String, String) -> String) -> Value {
    let length = arguments[1].to_count();
    let text = substring(&arguments[0].text(), 1, arguments[1].to_count());
    let padding = || {
        arguments[2].text().chars().cycle().take(length as usize - text.chars().count()).collect()
    };
    null_if_too_long(length.try_into().unwrap_or(usize::MAX), || join(text.clone(), padding()))
}

fn repeated(text: &str, count: i64) -> Value {
    null_if_too_long(text.len().saturating_mul(count.max(0) as usize), || {
        text.repeat(count.max(0) as usize)
    })
}

fn null_if_too_long(num_bytes: usize, make: impl FnOnce() -> String) -> Value {
    (num_bytes <= MAX_BYTES).then(make).into()
}

/// The position, from 1, of the first test that holds, or else 0.
fn first_position(mut tests: impl Iterator<Item = bool>) -> Value {
    tests.position(|it| it).map_or(0, |at| at + 1).into()
}
