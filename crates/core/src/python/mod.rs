//! As much of Python as upstream's files use: one expression is parsed, and literals are printed.
//! Nothing is ever executed.

mod lexer;
mod literal;
mod parser;
mod random;

use lexer::Token;
pub use lexer::leading_string;
pub use literal::Literal;
pub use parser::{Argument, Expression, parse, parse_with_any_names};
pub use random::Random;
use serde::de::IgnoredAny;

use super::limits::TOKENS;

/// Why a text is not a Python expression.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

/// Reads a list of strings, written as Python or as JSON.
pub fn parse_list(text: &str) -> Result<Vec<String>, SyntaxError> {
    // Counting takes no memory. What is too long is left for the lexer to refuse.
    let is_short = text.len() < TOKENS
        || serde_json::from_str::<Vec<IgnoredAny>>(text).is_ok_and(|items| items.len() < TOKENS);
    // JSON goes first because it alone joins the two halves of an escaped emoji.
    if is_short && let Ok(items) = serde_json::from_str(text) {
        return Ok(items);
    }
    let tokens = lexer::tokenize(text.trim())?;
    // Python would join such strings into one action, which then fails.
    if tokens.windows(2).any(|pair| matches!(pair, [Token::Literal(_), Token::Literal(_)])) {
        return Err(SyntaxError(
            "a comma is missing between two items, as when NumPy prints an array".to_owned(),
        ));
    }
    let Expression::Literal(Literal::List(items)) = parser::parse_tokens(tokens)? else {
        return Err(SyntaxError("expected a list such as `[]` or `['text']`".to_owned()));
    };
    let text_of = |item| match item {
        Literal::Text(text) => Ok(text),
        other => Err(SyntaxError(format!("the item `{other}` is not a string"))),
    };
    items.into_iter().map(text_of).collect()
}

/// Prints a list of strings as Python does.
pub fn print_list(items: Vec<String>) -> String {
    Literal::List(items.into_iter().map(Literal::Text).collect()).to_string()
}

/// White space as Python's `strip` and `split` see it.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

/// What Python's `text.strip()` gives.
pub fn strip(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// What Python's `text.split()` gives.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// What `int(text)` gives, or the nearest that fits.
pub fn parse_integer(text: &str) -> Option<i64> {
    let digits = regex!(r"^[+-]?[0-9]+(_[0-9]+)*$").find(strip(text))?.as_str().replace('_', "");
    Some(digits.parse().unwrap_or(if digits.starts_with('-') { i64::MIN } else { i64::MAX }))
}
