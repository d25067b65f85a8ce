//! As much of Python as upstream's files use: one expression is parsed, and literals are printed.
//! Nothing is ever executed.

mod lexer;
mod literal;
mod parser;

pub use lexer::leading_string;
pub use literal::Literal;
pub use parser::{Argument, Expression, parse};

/// Why a text is not a Python expression.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

/// Reads a list of strings, written as Python or as JSON.
pub fn parse_list(text: &str) -> Result<Vec<String>, SyntaxError> {
    // JSON goes first because it alone joins the two halves of an escaped emoji.
    if let Ok(items) = serde_json::from_str(text) {
        return Ok(items);
    }
    let Expression::Literal(Literal::List(items)) = parse(text.trim())? else {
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
