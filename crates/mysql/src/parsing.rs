//! Splits a call into statements, and parses each as MySQL would. The parser takes other dialects too, and lacks a
//! little of MySQL's, so tokens are checked and respelt first.

use sqlparser::ast::{Ident, ObjectName, Statement};
use sqlparser::dialect::MySqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Failure, Result, bad_syntax, refuse, unsupported};

/// The longest call that is parsed, which also bounds how deep an expression can be.
const MAX_BYTES: usize = 20_000;
/// Those of MySQL's reserved words that the parser would take for a name.
const RESERVED: &str = "add all alter analyze and as asc before between bigint binary blob both by call cascade case \
    change char character check collate column condition constraint continue convert create cross cube cursor database \
    dec decimal declare default delayed delete dense_rank desc describe distinct div double drop each else empty except \
    exists exit explain fetch float for force foreign from function generated get grant group grouping groups having if \
    ignore in index inner insert int integer intersect interval into is join key keys kill lag lateral lead leading leave \
    left like limit linear lines load lock long loop match mod natural not numeric of on option or order out outer over \
    partition precision primary procedure purge range rank read real recursive references release rename repeat replace \
    require restrict return right rlike row rows schema select separator set show signal spatial sql starting stored \
    system table then to trigger union unique unlock unsigned update usage use using values virtual when where while \
    window with write xor";
/// The first words of statements of which MySQL has forms that we do not. Any other that cannot be parsed is wrong
/// there too.
const OTHER_STATEMENTS: &str = "show alter create drop call do handler prepare execute deallocate analyze check \
    checksum optimize repair flush grant revoke load table set";

pub fn statements(text: &str) -> Result<Vec<Result<Statement>>> {
    if text.len() > MAX_BYTES {
        return unsupported(format!("A query of over {MAX_BYTES} bytes"));
    }
    let mut tokens = Tokenizer::new(&MySqlDialect {}, text).tokenize().or_else(bad_syntax)?;
    tokens.retain(|it| !matches!(it, Token::Whitespace(_)));
    Ok(tokens.split(|it| *it == Token::SemiColon).filter(|it| !it.is_empty()).map(parse).collect())
}

/// The text of a name that stands first, where a reserved word or a string cannot.
pub fn name(name: &Ident) -> Result<String> {
    match name.quote_style {
        Some('`') => Ok(name.value.clone()),
        None if !RESERVED.split_whitespace().any(|word| word.eq_ignore_ascii_case(&name.value)) => {
            Ok(name.value.clone())
        }
        _ => bad_syntax(name),
    }
}

pub fn parts(object: &ObjectName) -> Result<Vec<String>> {
    dotted(object.0.iter().filter_map(|it| it.as_ident()))
}

/// The texts of a dotted name's parts. After a dot, no word is reserved.
pub fn dotted<'a>(parts: impl IntoIterator<Item = &'a Ident>) -> Result<Vec<String>> {
    let part = |(at, part): (usize, &Ident)| {
        if at > 0 && part.quote_style.is_none() { Ok(part.value.clone()) } else { name(part) }
    };
    parts.into_iter().enumerate().map(part).collect()
}

fn parse(tokens: &[Token]) -> Result<Statement> {
    let mut parser = Parser::new(&MySqlDialect {}).with_tokens(respelt(tokens)?);
    match parser.parse_statement() {
        Ok(statement) if parser.peek_token().token == Token::EOF => Ok(statement),
        _ if OTHER_STATEMENTS.split_whitespace().any(|word| is_keyword(tokens.first(), word))
            && !is_keyword(tokens.get(1), "columns") =>
        {
            Err(Failure::Unsupported(format!(
                "This form of {}",
                tokens[0].to_string().to_uppercase()
            )))
        }
        Ok(_) => bad_syntax(parser.peek_token()),
        Err(cause)
            if regex!(
                r"(?i)found: (year|day|hour|minute|second)_(month|hour|minute|second|microsecond)\b"
            )
            .is_match(&cause.to_string()) =>
        {
            unsupported("This unit of time")
        }
        Err(cause) => refuse(format!(
            "You have an error in your SQL syntax: {}",
            cause.to_string().trim_start_matches("sql parser error: ")
        )),
    }
}

/// Refuses the tokens that only other dialects have, and puts MySQL's own in a form that the parser knows.
fn respelt(tokens: &[Token]) -> Result<Vec<Token>> {
    let mut respelt = Vec::new();
    let mut depth = 0_isize;
    let mut is_in_update_tables = false;
    for (at, token) in tokens.iter().enumerate() {
        let before = tokens[..at].last();
        let next = tokens.get(at + 1);
        let is_word = |keyword| is_keyword(Some(token), keyword);
        depth += isize::from(*token == Token::LParen) - isize::from(*token == Token::RParen);
        if depth == 0 && (is_word("update") || is_word("set")) {
            is_in_update_tables =
                is_word("update") && !is_keyword(before, "key") && !is_keyword(before, "for");
        }
        match token {
            Token::DoubleColon | Token::DoubleEq | Token::LBracket | Token::Placeholder(_) => {
                return bad_syntax(token);
            }
            _ if is_word("returning")
                || (is_word("nulls")
                    && (is_keyword(next, "first") || is_keyword(next, "last"))) =>
            {
                return bad_syntax(token);
            }
            Token::Comma if is_in_update_tables && depth == 0 => {
                respelt.extend(["CROSS", "JOIN"].map(Token::make_keyword))
            }
            Token::StringConcat => respelt.push(Token::make_keyword("OR")),
            Token::ExclamationMark => respelt.push(Token::make_keyword("NOT")),
            Token::Assignment if depth == 0 && is_keyword(tokens.first(), "set") => {
                respelt.push(Token::Eq)
            }
            _ if is_word("mod") && next != Some(&Token::LParen) => respelt.push(Token::Mod),
            // Both `CHAR(… USING x)` and `CONVERT(… USING x)` give text.
            _ if is_word("using") && tokens.get(at + 2) == Some(&Token::RParen) => {
                respelt.extend([Token::Comma, Token::make_keyword("NCHAR")])
            }
            _ if is_keyword(before, "using") && next == Some(&Token::RParen) => {}
            _ => respelt.push(token.clone()),
        }
    }
    Ok(respelt)
}

fn is_keyword(token: Option<&Token>, keyword: &str) -> bool {
    matches!(token, Some(Token::Word(word)) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(keyword))
}
