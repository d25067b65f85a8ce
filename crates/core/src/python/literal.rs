//! Python's literal values and the way it prints them.

use std::fmt::{self, Write};

use unicode_general_category::{GeneralCategory, get_general_category};

/// A value that can be written without running any code. It displays as Python's `repr`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Text(String),
    /// A bytes literal, in which each character stands for one byte.
    Bytes(String),
    /// A number as Python prints it, since only that text is ever used.
    Number(String),
    /// `None`, `True`, `False` or `Ellipsis`.
    Constant(&'static str),
    List(Vec<Literal>),
    Tuple(Vec<Literal>),
    Set(Vec<Literal>),
    Dict(Vec<(Literal, Literal)>),
}

impl Literal {
    pub fn float(value: f64) -> Literal {
        let scientific = format!("{value:e}");
        let parts = scientific.split_once('e');
        Literal::Number(
            match parts.and_then(|(digits, power)| Some((digits, power.parse().ok()?))) {
                Some((_, -4..16)) if value.fract() == 0.0 => format!("{value}.0"),
                Some((_, -4..16)) => value.to_string(),
                Some((digits, power)) => format!("{digits}e{power:+03}"),
                None => scientific,
            },
        )
    }

    /// What Python's `str` makes of it.
    pub fn into_text(self) -> String {
        match self {
            Literal::Text(text) => text,
            other => other.to_string(),
        }
    }

    /// Whether Python takes it as false.
    pub fn is_falsy(&self) -> bool {
        match self {
            Literal::Text(text) | Literal::Bytes(text) => text.is_empty(),
            Literal::Number(number) => number.parse() == Ok(0.0),
            Literal::Constant(name) => ["None", "False"].contains(name),
            Literal::List(items) | Literal::Tuple(items) | Literal::Set(items) => items.is_empty(),
            Literal::Dict(entries) => entries.is_empty(),
        }
    }

    pub(super) fn is_hashable(&self) -> bool {
        match self {
            Literal::Text(_) | Literal::Bytes(_) | Literal::Number(_) | Literal::Constant(_) => {
                true
            }
            Literal::Tuple(items) => items.iter().all(Literal::is_hashable),
            Literal::List(_) | Literal::Set(_) | Literal::Dict(_) => false,
        }
    }
}

impl From<&serde_json::Value> for Literal {
    /// The value as Python's `json` reads it.
    fn from(value: &serde_json::Value) -> Self {
        use serde_json::Value;
        match value {
            Value::Null => Literal::Constant("None"),
            Value::Bool(truth) => Literal::Constant(if *truth { "True" } else { "False" }),
            Value::Number(number) => match number.as_f64() {
                Some(float) if number.is_f64() => Literal::float(float),
                _ => Literal::Number(number.to_string()),
            },
            Value::String(text) => Literal::Text(text.clone()),
            Value::Array(items) => Literal::List(items.iter().map(Literal::from).collect()),
            Value::Object(entries) => Literal::Dict(
                entries
                    .iter()
                    .map(|(key, value)| (Literal::Text(key.clone()), value.into()))
                    .collect(),
            ),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined =
            |items: &[Literal]| items.iter().map(Literal::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Literal::Text(text) => quote(f, text, is_printable),
            Literal::Bytes(bytes) => f.write_char('b').and_then(|()| quote(f, bytes, |_| false)),
            Literal::Number(number) => f.write_str(number),
            Literal::Constant(name) => f.write_str(name),
            Literal::List(items) => write!(f, "[{}]", joined(items)),
            Literal::Tuple(items) if items.len() == 1 => write!(f, "({},)", joined(items)),
            Literal::Tuple(items) => write!(f, "({})", joined(items)),
            Literal::Set(items) => write!(f, "{{{}}}", joined(items)),
            Literal::Dict(entries) => {
                let entries: Vec<_> =
                    entries.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
        }
    }
}

/// Writes a string literal. A character outside printable ASCII is escaped unless `is_kept` holds of it.
fn quote(f: &mut fmt::Formatter<'_>, text: &str, is_kept: fn(char) -> bool) -> fmt::Result {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    f.write_char(quote)?;
    for character in text.chars() {
        let code = u32::from(character);
        match character {
            '\t' => f.write_str("\\t"),
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            _ if character == quote || character == '\\' => write!(f, "\\{character}"),
            ' '..='~' => f.write_char(character),
            _ if is_kept(character) => f.write_char(character),
            ..='\u{ff}' => write!(f, "\\x{code:02x}"),
            '\u{100}'..='\u{ffff}' => write!(f, "\\u{code:04x}"),
            _ => write!(f, "\\U{code:08x}"),
        }?;
    }
    f.write_char(quote)
}

fn is_printable(character: char) -> bool {
    use GeneralCategory::{
        Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, SpaceSeparator, Unassigned,
    };
    !matches!(
        get_general_category(character),
        Control
            | Format
            | PrivateUse
            | Unassigned
            | LineSeparator
            | ParagraphSeparator
            | SpaceSeparator
    )
}
