//! Action strings, such as `email.delete_email.func(email_id="00000057")`.

use std::fmt::{self, Write};
use std::str::FromStr;

use indexmap::IndexMap;
use workbench_core::python::{self, Argument, Expression, Literal};

use super::conversation::Exchange;
use super::sandbox::{Failure, Sandbox, Session, Tool};

/// A call of a tool, which need not exist. Parsing one never executes anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub tool: String,
    /// Names and values, in the order written, each name once.
    pub arguments: Vec<(String, String)>,
}

/// The action with each line feed spelled as `\n`. Upstream does this before anything else with an action.
pub fn prepare(action: &str) -> String {
    action.replace('\n', "\\n")
}

impl Action {
    /// A call with these names and values. Its text, from `to_string`, is what results files hold.
    pub fn new(tool: &str, arguments: &[(&str, &str)]) -> Self {
        let arguments = arguments.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Action { tool: tool.to_owned(), arguments: arguments.collect() }
    }

    /// Makes the call, and returns what the agent sees.
    pub fn call(&self, session: &mut Session<'_>) -> Result<serde_json::Value, Failure> {
        if session.sandbox().is_speech(&self.tool) {
            return Ok(Exchange::of(self).result().into());
        }
        match session.sandbox().own_tool(&self.tool) {
            Some(own) => session.call_own(own, &self.arguments),
            None => session.call(Tool::named(&self.tool)?, &self.arguments),
        }
    }

    /// Reads an action as the 2024 scorer did, which ran it as Python: `.func` is needed,
    /// positional arguments count, a name cannot repeat, and values keep their types.
    pub fn parse_as_in_2024(text: &str) -> Result<Self, Failure> {
        Action::parse_plain(text).map_or_else(|| Action::parse_python_as_in_2024(text), Ok)
    }

    /// Reads an action of the usual form: a tool that exists, and each argument once, in double quotes and with no
    /// escape. Every edition reads those alike, and they need no Python parser. The store's views read them
    /// too, in `internal.plain_arguments`.
    pub(crate) fn parse_plain(text: &str) -> Option<Self> {
        let (callee, mut rest) = text.strip_suffix(')')?.split_once('(')?;
        let name = callee.strip_suffix(".func")?;
        let tool = Tool::all().find(|tool| tool.name == name)?;
        // A fold with no early exit lets the compiler test many bytes at once.
        let needs_parser =
            rest.bytes().fold(false, |found, it| found | (it < b' ') | (it == b'\\'));
        if needs_parser {
            return None;
        }
        let mut arguments = Vec::<(String, String)>::with_capacity(tool.parameters.len());
        while !rest.is_empty() {
            let (name, after) = rest.split_once('=')?;
            let (value, after) = after.strip_prefix('"')?.split_once('"')?;
            let is_known = tool.parameters.iter().any(|it| it.name == name);
            if !is_known || arguments.iter().any(|it| it.0 == name) {
                return None;
            }
            arguments.push((name.to_owned(), value.to_owned()));
            rest = if after.is_empty() { after } else { after.strip_prefix(", ")? };
        }
        Some(Action { tool: name.to_owned(), arguments })
    }

    /// Reads an action as upstream does, unless it calls one of the sandbox's own tools, whose names Python may reserve.
    pub(crate) fn parse_in(text: &str, sandbox: &Sandbox) -> Result<Self, Failure> {
        let action: Action = text.parse()?;
        if Tool::named(&action.tool).is_err() && sandbox.own_tool(&action.tool).is_none() {
            python::parse(text).map_err(unreadable)?;
        }
        Ok(action)
    }

    fn parse_python(text: &str) -> Result<Self, Failure> {
        let (callee, written) = parse_call(text)?;
        let mut arguments = IndexMap::new();
        for argument in written {
            // Upstream drops the arguments that have no name.
            if let Argument::Named(name, value) = argument {
                let value = literal(&name, value)?.into_text();
                arguments.insert(name, value);
            }
        }
        let tool = callee.strip_suffix(".func").unwrap_or(&callee).to_owned();
        Ok(Action { tool, arguments: arguments.into_iter().collect() })
    }

    fn parse_python_as_in_2024(text: &str) -> Result<Self, Failure> {
        let (callee, arguments) = parse_call(text.trim_start_matches([' ', '\t']))?;
        let tool = Tool::named(
            callee.strip_suffix(".func").ok_or_else(|| unreadable("`.func` is missing"))?,
        )?;
        let mut parameters = tool.parameters.iter();
        let mut seen = Vec::new();
        let mut given = Vec::new();
        for argument in arguments {
            let (name, value) = match argument {
                Argument::Named(name, value) => (name, value),
                Argument::Positional(value) => {
                    let parameter =
                        parameters.next().ok_or_else(|| unreadable("too many arguments"))?;
                    (parameter.name.to_owned(), value)
                }
                Argument::Unpacked => return Err(unreadable("an argument is unpacked")),
            };
            if seen.contains(&name) || tool.parameters.iter().all(|it| it.name != name) {
                return Err(unreadable(format!("`{name}` is repeated or unknown")));
            }
            seen.push(name.clone());
            match literal(&name, value)? {
                Literal::Text(text) => given.push((name, text)),
                other if other.is_falsy() => {}
                // Cells are text here, so this keeps `30` from equalling `"30"`.
                other => given.push((name, format!("{other} (not text)"))),
            }
        }
        Ok(Action { tool: tool.name.to_owned(), arguments: given })
    }
}

impl FromStr for Action {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        Action::parse_plain(text).map_or_else(|| Action::parse_python(text), Ok)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.func(", self.tool)?;
        for (at, (name, value)) in self.arguments.iter().enumerate() {
            write!(f, "{}{name}=\"", if at == 0 { "" } else { ", " })?;
            value.chars().try_for_each(|character| match character {
                '\\' | '"' => write!(f, "\\{character}"),
                '\n' => f.write_str("\\n"),
                // Upstream leaves these two raw, and then cannot read its own action.
                '\r' => f.write_str("\\r"),
                '\0' => f.write_str("\\x00"),
                _ => f.write_char(character),
            })?;
            f.write_char('"')?;
        }
        f.write_char(')')
    }
}

fn parse_call(text: &str) -> Result<(String, Vec<Argument>), Failure> {
    // A suite's own tool or parameter may be named `return` or `from`. The office's never are.
    let parsed = python::parse(text).or_else(|cause| match python::parse_with_any_names(text) {
        Ok(Expression::Call { callee, arguments })
            if Tool::named(callee.trim_end_matches(".func")).is_err() =>
        {
            Ok(Expression::Call { callee, arguments })
        }
        _ => Err(cause),
    });
    match parsed.map_err(unreadable)? {
        Expression::Call { callee, arguments } => Ok((callee, arguments)),
        _ => Err(unreadable("it is not one call such as `toolkit.tool(name=\"value\")`")),
    }
}

fn literal(name: &str, value: Expression) -> Result<Literal, Failure> {
    value
        .into_literal()
        .ok_or_else(|| unreadable(format!("the value of `{name}` is not a literal")))
}

fn unreadable(cause: impl fmt::Display) -> Failure {
    Failure::Raised(format!("cannot read the action: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_of(literal: &str) -> Option<String> {
        Some(format!("a.b(x={literal})").parse::<Action>().ok()?.arguments[0].1.clone())
    }

    #[test]
    fn literals_become_text_as_python_prints_them() {
        for (literal, expected) in [
            (r#"'a' "b" u'''c'd'''"#, "abc'd"),
            (r"'\x41\101\u00e9\N{BULLET}\q\n'", "AAé•\\q\n"),
            (r"R'\n\''", r"\n\'"),
            (r"b'a\xff'", r"b'a\xff'"),
            ("(+6_0)", "60"),
            ("-0x3c", "-60"),
            ("000", "0"),
            ("6e1", "60.0"),
            ("1e16", "1e+16"),
            (".00001", "1e-05"),
            ("None", "None"),
            (
                r#"["it's", (2,), {'a': 1, 'a': ()}, "\u00a0"]"#,
                r#"["it's", (2,), {'a': ()}, '\xa0']"#,
            ),
        ] {
            assert_eq!(value_of(literal).as_deref(), Some(expected), "{literal}");
        }
    }

    #[test]
    fn a_plain_action_is_read_as_the_parser_reads_it() {
        let pieces = [
            r#"query="a""#,
            r#"date_min="""#,
            r#"nope="b""#,
            "query=",
            ", ",
            "\"",
            "'",
            "\\",
            "\n",
            "\0",
            "#",
            "é",
            ")",
        ];
        let mut num_plain = 0;
        for number in 0..pieces.len().pow(4) {
            let digits = std::iter::successors(Some(number), |it| Some(it / pieces.len()));
            let inside: String =
                digits.take_while(|it| *it > 0).map(|it| pieces[(it - 1) % pieces.len()]).collect();
            let text = format!("email.search_emails.func({inside})");
            if let Some(plain) = Action::parse_plain(&text) {
                assert_eq!(Action::parse_python(&text).as_ref(), Ok(&plain), "{text}");
                assert_eq!(Action::parse_python_as_in_2024(&text), Ok(plain), "{text}");
                num_plain += 1;
            }
        }
        assert!(num_plain > 10, "{num_plain}");
    }

    #[test]
    fn other_values_fail() {
        for literal in [
            "null",
            "'a'+'b'",
            "f'a'",
            "007",
            "--1",
            r"'\x4'",
            "'a\rb'",
            "{[]: 1}",
            "1_",
            "open('f')",
        ] {
            assert_eq!(value_of(literal), None, "{literal}");
        }
    }

    #[test]
    fn unnamed_arguments_are_dropped_and_the_last_repeat_wins() {
        let text =
            "(a . b.func(f(1)[2:], lambda y=1: y, [z for z in q if z], x=1, x=2, *p, **k,)) # c";
        assert_eq!(text.parse(), Ok(Action::new("a.b", &[("x", "2")])));
    }

    #[test]
    fn anything_but_one_call_fails() {
        for text in ["", " a.b()", "a.b();", "a.b", "a.b()()", "a.b(x=1, 2)", "a.b(),"] {
            assert!(text.parse::<Action>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_reserved_name_is_read_only_where_a_suite_could_have_declared_it() {
        assert_eq!("a.return(from=1)".parse(), Ok(Action::new("a.return", &[("from", "1")])));
        assert!("email.send_email(from=1)".parse::<Action>().is_err());
    }

    #[test]
    fn no_kind_of_nesting_overflows_the_stack() {
        for (opener, closer) in [
            ("[", "]"),
            ("{1:", "}"),
            ("f(", ")"),
            ("x[", "]"),
            ("lambda:", ""),
            ("lambda x=", ":1"),
            ("1 if 1 else ", ""),
            ("[x for ", " in y]"),
            ("[x for x in ", "]"),
            ("[x for x in y if ", "]"),
        ] {
            let nested = |depth| format!("a.b({}x{})", opener.repeat(depth), closer.repeat(depth));
            assert!(nested(3).parse::<Action>().is_ok(), "{opener}");
            let failure = nested(5_000).parse::<Action>().unwrap_err();
            assert!(failure.to_string().contains("nested more than"), "{opener}: {failure}");
        }
    }

    #[test]
    fn in_2024_positions_count_and_types_stay() {
        let parse = |text| Action::parse_as_in_2024(text).ok();
        let delete = |id| Some(Action::new("email.delete_email", &[("email_id", id)]));
        assert_eq!(parse("email.delete_email.func('7')"), delete("7"));
        assert_eq!(parse("email.delete_email.func(email_id=7)"), delete("7 (not text)"));
        assert_eq!(parse("email.delete_email(email_id='7')"), None);
        assert_eq!(parse("email.delete_email.func('7', email_id='7')"), None);
    }
}
