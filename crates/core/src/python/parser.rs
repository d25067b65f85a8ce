//! Python's expression grammar.
//!
//! Only literals, dotted names and calls are kept. The rest is checked and forgotten, because
//! upstream accepts any well-formed expression as a positional argument and then drops it. With
//! nothing to compute, operator precedence does not matter.

use indexmap::IndexMap;

use super::lexer::{Token, tokenize};
use super::{Literal, SyntaxError};
use crate::limits::NESTING;

type Result<T> = std::result::Result<T, SyntaxError>;

const KEYWORDS: &[&str] = &[
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield",
];
const BINARY_OPERATORS: &[&str] = &[
    "+", "-", "*", "/", "//", "%", "@", "**", "<<", ">>", "&", "|", "^", "<", ">", "<=", ">=",
    "==", "!=", "in", "is", "and", "or",
];

/// What is kept of a Python expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Literal(Literal),
    /// A name, or names joined by dots.
    Path(String),
    /// A call of a path.
    Call {
        callee: String,
        arguments: Vec<Argument>,
    },
    /// Any other expression that is well formed.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Positional(Expression),
    Named(String, Expression),
    /// `*items` or `**entries`.
    Unpacked,
}

/// Parses a text that holds exactly one expression.
pub fn parse(text: &str) -> Result<Expression> {
    parse_tokens(tokenize(text)?)
}

/// The same, but a name may be one of Python's keywords, as in `orders.return(from="A")`.
pub fn parse_with_any_names(text: &str) -> Result<Expression> {
    parse_reserving(tokenize(text)?, &[])
}

pub(super) fn parse_tokens(tokens: Vec<Token<'_>>) -> Result<Expression> {
    parse_reserving(tokens, KEYWORDS)
}

fn parse_reserving(mut tokens: Vec<Token<'_>>, reserved: &'static [&str]) -> Result<Expression> {
    tokens.reverse();
    let mut parser = Parser { tokens, depth: 0, reserved };
    let expression = parser.expression()?;
    if parser.tokens.is_empty() { Ok(expression) } else { Err(parser.unexpected()) }
}

impl Expression {
    pub fn into_literal(self) -> Option<Literal> {
        if let Expression::Literal(literal) = self { Some(literal) } else { None }
    }
}

struct Parser<'a> {
    /// The tokens still to be read, in reverse, so that the next is popped.
    tokens: Vec<Token<'a>>,
    depth: usize,
    /// The words that cannot be names.
    reserved: &'static [&'static str],
}

impl<'a> Parser<'a> {
    /// Applies a rule one level deeper. All recursion leads through this, so that no text can overflow the stack.
    fn nested(&mut self, rule: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        self.depth += 1;
        if self.depth > NESTING {
            return Err(SyntaxError(format!("it is nested more than {NESTING} deep")));
        }
        let expression = rule(self)?;
        self.depth -= 1;
        Ok(expression)
    }

    fn expression(&mut self) -> Result<Expression> {
        self.nested(|parser| {
            if parser.eat("lambda") {
                parser.items(":", Self::lambda_parameter)?;
            } else {
                let operation = parser.operation()?;
                if !parser.eat("if") {
                    return Ok(operation);
                }
                parser.operation()?;
                parser.expect("else")?;
            }
            parser.expression().map(|_| Expression::Other)
        })
    }

    fn operation(&mut self) -> Result<Expression> {
        let mut expression = self.operand()?;
        while self.eat_any(BINARY_OPERATORS).is_some()
            || (self.is_next(1, "in") && self.eat("not") && self.eat("in"))
        {
            self.operand()?;
            expression = Expression::Other;
        }
        Ok(expression)
    }

    fn operand(&mut self) -> Result<Expression> {
        let prefixes: Vec<_> =
            std::iter::from_fn(|| self.eat_any(&["+", "-", "~", "not"])).collect();
        Ok(match (prefixes.as_slice(), self.primary()?) {
            ([], expression) => expression,
            ([sign @ ("+" | "-")], Expression::Literal(Literal::Number(number)))
                if !number.starts_with('-') =>
            {
                let sign = if *sign == "+" || number == "0" { "" } else { "-" };
                Expression::Literal(Literal::Number(format!("{sign}{number}")))
            }
            _ => Expression::Other,
        })
    }

    fn primary(&mut self) -> Result<Expression> {
        let mut expression = self.atom()?;
        while let Some(opener) = self.eat_any(&[".", "(", "["]) {
            let path = if let Expression::Path(path) = expression { Some(path) } else { None };
            let extended = match opener {
                "." => {
                    let name = self.name()?;
                    path.map(|path| Expression::Path(path + "." + name))
                }
                "(" => {
                    let arguments = self.arguments()?;
                    path.map(|callee| Expression::Call { callee, arguments })
                }
                _ if self.is_next(0, "]") => return Err(self.unexpected()),
                _ => self.items("]", Self::slice).map(|_| None)?,
            };
            expression = extended.unwrap_or(Expression::Other);
        }
        Ok(expression)
    }

    fn atom(&mut self) -> Result<Expression> {
        let literal = match self.eat_any(&["(", "[", "{", "...", "None", "True", "False"]) {
            Some("(") => return self.parenthesized(),
            Some("[") => literals(self.items("]", Self::element)?).map(Literal::List),
            Some("{") => self.braced()?,
            Some("...") => Some(Literal::Constant("Ellipsis")),
            Some(constant) => Some(Literal::Constant(constant)),
            None if self.has_literal_next() => self.adjacent_literals()?,
            None => return Ok(Expression::Path(self.name()?.to_owned())),
        };
        Ok(literal.map_or(Expression::Other, Expression::Literal))
    }

    /// A number, or strings that stand side by side and so are one.
    fn adjacent_literals(&mut self) -> Result<Option<Literal>> {
        let mut joined = self.tokens.pop();
        while self.has_literal_next() {
            use Literal::{Bytes, Text};
            use Token::{FormattedString, Literal as Plain};
            joined = Some(match (joined, self.tokens.pop()) {
                (Some(Plain(Text(left))), Some(Plain(Text(right)))) => Plain(Text(left + &right)),
                (Some(Plain(Bytes(left))), Some(Plain(Bytes(right)))) => {
                    Plain(Bytes(left + &right))
                }
                (
                    Some(Plain(Text(_)) | FormattedString),
                    Some(Plain(Text(_)) | FormattedString),
                ) => FormattedString,
                _ => return Err(SyntaxError("a comma is missing between two values".to_owned())),
            });
        }
        Ok(if let Some(Token::Literal(literal)) = joined { Some(literal) } else { None })
    }

    fn parenthesized(&mut self) -> Result<Expression> {
        let mut elements = Vec::new();
        if !self.is_next(0, ")") {
            let first = self.element()?;
            if self.eat(")") {
                return Ok(first);
            }
            self.expect(",")?;
            elements.push(first);
        }
        elements.extend(self.items(")", Self::element)?);
        Ok(literals(elements)
            .map_or(Expression::Other, |it| Expression::Literal(Literal::Tuple(it))))
    }

    /// A set or a dictionary.
    fn braced(&mut self) -> Result<Option<Literal>> {
        let entries = self.items("}", |parser| {
            let key = if parser.is_next(0, "**") { Expression::Other } else { parser.element()? };
            let has_value = parser.eat(":") || parser.eat("**");
            let value = if has_value { Some(parser.element()?) } else { None };
            Ok((key, value))
        })?;
        let is_dict = entries.first().is_none_or(|(_, value)| value.is_some());
        if entries.iter().any(|(_, value)| value.is_some() != is_dict) {
            return Err(SyntaxError("only some keys have a value".to_owned()));
        }
        let mut distinct = IndexMap::new();
        for (key, value) in entries {
            let key = key.into_literal().filter(Literal::is_hashable);
            let value = value.map_or(Some(Literal::Constant("None")), Expression::into_literal);
            let (Some(key), Some(value)) = (key, value) else { return Ok(None) };
            distinct.insert(key, value);
        }
        Ok(Some(if is_dict {
            Literal::Dict(distinct.into_iter().collect())
        } else {
            Literal::Set(distinct.into_keys().collect())
        }))
    }

    /// What can stand between commas: an expression, starred, assigned or in a comprehension.
    fn element(&mut self) -> Result<Expression> {
        let is_starred_or_assigned =
            self.eat("*") || (self.is_next(1, ":=") && self.name().is_ok() && self.eat(":="));
        let mut element = self.expression()?;
        while self.eat("for") {
            self.items("in", |parser| parser.nested(Self::primary))?;
            self.nested(Self::operation)?;
            while self.eat("if") {
                self.nested(Self::operation)?;
            }
            element = Expression::Other;
        }
        Ok(if is_starred_or_assigned { Expression::Other } else { element })
    }

    fn arguments(&mut self) -> Result<Vec<Argument>> {
        let mut has_named = false;
        let mut has_double_star = false;
        self.items(")", |parser| {
            if parser.is_next(1, "=") {
                has_named = true;
                let name = parser.name()?.to_owned();
                parser.expect("=")?;
                return Ok(Argument::Named(name, parser.expression()?));
            }
            match parser.eat_any(&["*", "**"]) {
                Some("**") => has_double_star = true,
                Some(_) if !has_double_star => {}
                None if !has_named && !has_double_star => {
                    return parser.element().map(Argument::Positional);
                }
                _ => {
                    return Err(SyntaxError(
                        "an argument without a name follows one with a name".to_owned(),
                    ));
                }
            }
            parser.expression().map(|_| Argument::Unpacked)
        })
    }

    fn slice(&mut self) -> Result<()> {
        if !self.is_next(0, ":") {
            self.element()?;
        }
        for _ in 0..2 {
            if self.eat(":") && ![":", ",", "]"].iter().any(|it| self.is_next(0, it)) {
                self.expression()?;
            }
        }
        Ok(())
    }

    fn lambda_parameter(&mut self) -> Result<()> {
        self.eat_any(&["*", "**"]);
        self.name()?;
        if self.eat("=") { self.expression().map(drop) } else { Ok(()) }
    }

    /// Items separated by commas, with an optional last one, up to and including `closer`.
    fn items<T>(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.is_next(0, closer) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<&'a str> {
        match self.tokens.last() {
            Some(&Token::Word(word)) if !self.reserved.contains(&word) => {
                self.tokens.pop();
                Ok(word)
            }
            _ => Err(self.unexpected()),
        }
    }

    fn has_literal_next(&self) -> bool {
        matches!(self.tokens.last(), Some(Token::Literal(_) | Token::FormattedString))
    }

    /// Whether this word or symbol comes after `ahead` other tokens.
    fn is_next(&self, ahead: usize, text: &str) -> bool {
        matches!(self.tokens.iter().nth_back(ahead), Some(Token::Word(it) | Token::Symbol(it)) if *it == text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.is_next(0, text) && self.tokens.pop().is_some()
    }

    fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> SyntaxError {
        SyntaxError(match self.tokens.last() {
            Some(Token::Word(text) | Token::Symbol(text)) => format!("`{text}` is out of place"),
            Some(Token::Literal(_) | Token::FormattedString) => {
                "a value is out of place".to_owned()
            }
            None => "it ends too soon".to_owned(),
        })
    }
}

fn literals(elements: Vec<Expression>) -> Option<Vec<Literal>> {
    elements.into_iter().map(Expression::into_literal).collect()
}
