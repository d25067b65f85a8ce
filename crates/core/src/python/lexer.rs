//! Splits one Python expression into tokens, decoding its strings and numbers.

use super::{Literal, SyntaxError};
use crate::limits::TOKENS;

type Result<T> = std::result::Result<T, SyntaxError>;

/// Python's operators and punctuation. Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", ",", "...", ".", "==", "=", ":=", ":", "**", "*", "//", "/",
    "<<", "<=", "<", ">>", ">=", ">", "!=", "+", "-", "%", "@", "&", "|", "^", "~",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name or a keyword.
    Word(&'a str),
    Symbol(&'static str),
    Literal(Literal),
    FormattedString,
}

pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    if text.contains('\0') {
        return fail("it holds a NUL character");
    }
    if text.starts_with([' ', '\t']) {
        return fail("it starts with white space");
    }
    let mut lexer = Lexer { rest: text };
    let mut tokens = Vec::new();
    let mut depth = 0_i64;
    let mut has_line_ended = false;
    while let Some(next) = lexer.rest.chars().next() {
        match next {
            ' ' | '\t' | '\x0c' => drop(lexer.next()),
            '#' => drop(lexer.take_while(|it| !matches!(it, '\n' | '\r'))),
            '\n' | '\r' => {
                has_line_ended |= depth == 0 && !tokens.is_empty();
                lexer.next();
            }
            _ if lexer.eat("\\\n") || lexer.eat("\\\r") => {}
            _ if has_line_ended => return fail("it goes on after the end of a line"),
            _ => {
                let token = lexer.token(next)?;
                depth += i64::from(matches!(token, Token::Symbol("(" | "[" | "{")));
                depth -= i64::from(matches!(token, Token::Symbol(")" | "]" | "}")));
                tokens.push(token);
                if tokens.len() > TOKENS {
                    return fail(&format!("it has over {TOKENS} parts, which is the limit"));
                }
            }
        }
    }
    Ok(tokens)
}

/// The decoded string literal that `text` starts with, if it does.
pub fn leading_string(text: &str) -> Option<String> {
    if !text.starts_with(['\'', '"']) {
        return None;
    }
    let mut lexer = Lexer { rest: text };
    lexer.string_body(false, false).ok()
}

fn fail<T>(cause: &str) -> Result<T> {
    Err(SyntaxError(cause.to_owned()))
}

struct Lexer<'a> {
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    fn token(&mut self, first: char) -> Result<Token<'a>> {
        if self
            .rest
            .strip_prefix('.')
            .unwrap_or(self.rest)
            .starts_with(|it: char| it.is_ascii_digit())
        {
            return self.number().map(Token::Literal);
        }
        if first == '_' || unicode_ident::is_xid_start(first) {
            let word = self.take_while(unicode_ident::is_xid_continue);
            let prefixes = ["r", "u", "b", "br", "rb", "f", "fr", "rf"];
            return match prefixes.into_iter().find(|it| it.eq_ignore_ascii_case(word)) {
                Some(prefix) if self.rest.starts_with(['\'', '"']) => self.string(prefix),
                _ => Ok(Token::Word(word)),
            };
        }
        if matches!(first, '\'' | '"') {
            return self.string("");
        }
        match SYMBOLS.iter().find(|symbol| self.eat(symbol)) {
            Some(symbol) => Ok(Token::Symbol(symbol)),
            None => fail(&format!("`{first}` stands outside a string")),
        }
    }

    fn string(&mut self, prefix: &str) -> Result<Token<'a>> {
        let is_bytes = prefix.contains('b');
        let start = self.rest;
        let body = self.string_body(prefix.contains('r'), is_bytes)?;
        if prefix.contains('f') {
            Ok(Token::FormattedString)
        } else if !is_bytes {
            Ok(Token::Literal(Literal::Text(body)))
        } else if start[..start.len() - self.rest.len()].is_ascii() {
            Ok(Token::Literal(Literal::Bytes(body)))
        } else {
            fail("a bytes literal holds a character that is not ASCII")
        }
    }

    fn string_body(&mut self, is_raw: bool, is_bytes: bool) -> Result<String> {
        let closer =
            ["'''", "\"\"\"", "'", "\""].into_iter().find(|it| self.eat(it)).unwrap_or("\"");
        let mut body = String::new();
        loop {
            let width = memchr::memchr3(closer.as_bytes()[0], b'\\', b'\r', self.rest.as_bytes());
            let (plain, rest) = self.rest.split_at(width.unwrap_or(self.rest.len()));
            if closer.len() == 1 && plain.contains('\n') {
                return fail("a line ends inside a string");
            }
            body += plain;
            self.rest = rest;
            if self.eat(closer) {
                return Ok(body);
            }
            match self.next() {
                Some('\n') if closer.len() == 1 => return fail("a line ends inside a string"),
                Some('\\') if is_raw => body.extend(['\\'].into_iter().chain(self.next())),
                Some('\\') => self.escape(&mut body, is_bytes)?,
                Some(other) => body.push(other),
                None => return fail("a string is not closed"),
            }
        }
    }

    fn escape(&mut self, body: &mut String, is_bytes: bool) -> Result<()> {
        let octal_width =
            self.rest.bytes().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
        if octal_width > 0 {
            let code = self.escaped_character(octal_width, 8)?;
            body.push(if is_bytes { char::from(code as u8) } else { code });
            return Ok(());
        }
        let decoded = match self.next() {
            None | Some('\n') => return Ok(()),
            Some(same @ ('\\' | '\'' | '"')) => same,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some('x') => self.escaped_character(2, 16)?,
            Some('u') if !is_bytes => self.escaped_character(4, 16)?,
            Some('U') if !is_bytes => self.escaped_character(8, 16)?,
            Some('N') if !is_bytes => self.named_character()?,
            Some(other) => {
                body.push('\\');
                other
            }
        };
        body.push(decoded);
        Ok(())
    }

    /// Reads the `width` digits of an escape, and returns the character with that code.
    fn escaped_character(&mut self, width: usize, radix: u32) -> Result<char> {
        let digits =
            self.rest.get(..width).filter(|it| it.chars().all(|digit| digit.is_digit(radix)));
        match digits.and_then(|digits| u32::from_str_radix(digits, radix).ok()) {
            Some(code @ ..=0x10_ffff) => {
                self.rest = &self.rest[width..];
                // Python allows half of a surrogate pair, which UTF-8 cannot hold.
                Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
            }
            _ => fail("an escape is cut short or out of range"),
        }
    }

    fn named_character(&mut self) -> Result<char> {
        let is_opened = self.eat("{");
        let name = self.take_while(|it| it.is_ascii_alphanumeric() || matches!(it, ' ' | '-'));
        let is_name = is_opened && self.eat("}") && name.starts_with(char::is_alphabetic);
        if is_name && let Some(character) = unicode_names2::character(name) {
            return Ok(character);
        }
        fail("a `\\N` escape names no character")
    }

    fn number(&mut self) -> Result<Literal> {
        let radixes = [("0x", 16), ("0X", 16), ("0o", 8), ("0O", 8), ("0b", 2), ("0B", 2)];
        if let Some((_, radix)) = radixes.into_iter().find(|(prefix, _)| self.eat(prefix)) {
            self.eat("_");
            let value = u128::from_str_radix(&self.digits(radix)?, radix);
            return value
                .map(|it| Literal::Number(it.to_string()))
                .or_else(|_| fail("a number is malformed"));
        }
        let mut text = self.digits(10)?;
        let integer_width = text.len();
        if self.eat(".") {
            text = format!("{text}.{}", self.digits(10)?);
        }
        if let Some(power) = ["e+", "e-", "e", "E+", "E-", "E"].into_iter().find(|it| self.eat(it))
        {
            text = format!("{text}{power}{}", self.digits(10)?);
        }
        let is_imaginary = self.eat("j") || self.eat("J");
        if is_imaginary || text.len() > integer_width {
            let float = Literal::float(text.parse().or_else(|_| fail("a number is malformed"))?);
            let imaginary =
                || Literal::Number(format!("{}j", float.to_string().trim_end_matches(".0")));
            return Ok(if is_imaginary { imaginary() } else { float });
        }
        match text.trim_start_matches('0').len() {
            0 => Ok(Literal::Number("0".to_owned())),
            width if width == text.len() => Ok(Literal::Number(text)),
            _ => fail(&format!("the number `{text}` has leading zeros; put it in quotes")),
        }
    }

    fn digits(&mut self, radix: u32) -> Result<String> {
        let digits = self.take_while(|it| it.is_digit(radix) || it == '_');
        if !digits.is_empty() && digits.split('_').any(str::is_empty) {
            return fail("a number is malformed");
        }
        Ok(digits.replace('_', ""))
    }

    /// The next character, with every kind of line end read as a line feed.
    fn next(&mut self) -> Option<char> {
        if self.eat("\r\n") || self.eat("\r") {
            return Some('\n');
        }
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|it| !test(it)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
