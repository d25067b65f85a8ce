//! Tells an answer from a text that only stands in its place: a tool call that the server did not parse, or thinking.

use std::sync::Arc;

use crate::episode::ToolSpec;

/// Why the text is no answer.
pub fn flaw(text: &str, tools: &[Arc<ToolSpec>]) -> Option<&'static str> {
    let thinking = regex!(
        r"(?xsi) \A.*(?: </(?:\w+:)?(?:think|thinking|thought|reasoning)> | \[/THINK\] | ◁/think▷ | <channel\|> | <\|channel\|>final<\|message\|> )
        | (?: <(?:\w+:)?(?:think|thinking|thought|reasoning)> | \[THINK\] | ◁think▷ | <\|channel>thought | <\|channel\|>analysis ).*"
    );
    let answer = thinking.replace_all(text, "");
    match (text.trim(), answer.trim()) {
        ("", _) => Some("was empty"),
        (_, "") => Some("was only thinking"),
        (_, answer) => has_call(answer, tools).then_some("was a tool call written as text"),
    }
}

/// Families differ in their syntax, but each has marks of its own, or else a tool's name with arguments.
fn has_call(text: &str, tools: &[Arc<ToolSpec>]) -> bool {
    let marks = regex!(
        r"(?i)<[|｜]?(\w+:)?(tool[_▁](call|use)|(start_)?function_call|python_tag|function[= ]|invoke )|\[TOOL_(CALLS|REQUEST)\]|to=functions\."
    );
    let arguments = regex!(
        r#"(?xi)\A(?:\.func)? (?:
            \( \s* (?: \w+ \s* [=:] | [{"'\d] )
          | (?: \[ARGS\] | <[^<>]*> | json | [\s:"'`,\]] )* \{ \s* (?: ["']?\w+["']? \s* [:=] | \} )
          | ["']? \s* ,? \s* ["']? (?: action[\ _]input | arguments | parameters | args | input ) ["']? \s* [:=]
          | \s* (?: </\w+> \s* )? <(?: arg | param )
          | \s+ \w+ = ["']
        )"#
    );
    let label = regex!(
        r#"(?i)(["'](name|tool|tool_name|function|action)["']\s*:\s*["'](functions\.)?|<)\z"#
    );
    let is_call = |(at, name): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_alone = after.starts_with("()")
            && !before.rsplit('\n').next().unwrap_or_default().contains(' ');
        is_alone || arguments.is_match(after) || label.is_match(before)
    };
    marks.is_match(text)
        || tools
            .iter()
            .flat_map(|it| [&it.name, &it.native_name])
            .any(|name| text.match_indices(name.as_str()).take(100).any(is_call))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_in_any_syntax_is_no_answer_and_a_mention_is_one() {
        let tools = [Arc::new(ToolSpec::new("mail.send", "", &["to"]))];
        let calls = [
            "mail_send(to=\"a\")",
            "I will.\nmail.send.func(to='a')",
            "[mail_send()]",
            "Sure: {\"name\": \"mail_send\", \"parameters\": {}}",
            "{\"arguments\": {}, \"name\": \"mail_send\"}",
            "Action: mail.send\nAction Input: {\"to\": \"a\"}",
            "mail_send\n<arg_key>to</arg_key>",
            "function<｜tool▁sep｜>mail_send\n```json\n{\"to\": 1}```",
            "<|tool_calls_section_begin|>",
            "<mail_send><to>a</to></mail_send>",
            "<think>Hm.</think>functions.mail_send:{\"to\": \"a\"}",
        ];
        for text in calls {
            assert_eq!(flaw(text, &tools), Some("was a tool call written as text"), "{text}");
        }
        for text in [
            "Hm.</think>",
            "[THINK]Hm",
            "<|channel|>analysis<|message|>Hm.<|end|>",
            "<think>a</think> <think>b",
        ] {
            assert_eq!(flaw(text, &tools), Some("was only thinking"), "{text}");
        }
        for text in [
            "I did not use mail_send (nobody was named).",
            "No need for mail_send() here.",
            "mail_send: not needed",
            "mail_send(to='a')?</think>No.",
        ] {
            assert_eq!(flaw(text, &tools), None, "{text}");
        }
    }
}
