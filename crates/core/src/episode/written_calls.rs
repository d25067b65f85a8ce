//! Recognises a tool call that a server left in a reply's text, because it did not parse it.

use super::native_name;

/// Whether the text has a call in it. Families of models differ in their syntax, but each has marks of its own, or else
/// a tool's name with arguments.
pub fn has_call(text: &str, tool_names: &[&str]) -> bool {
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
        let before = &text[..at];
        let after = &text[at + name.len()..];
        let is_alone = after.starts_with("()")
            && !before.rsplit('\n').next().unwrap_or_default().contains(' ');
        is_alone || arguments.is_match(after) || label.is_match(before)
    };
    let is_called = |name: &str| text.match_indices(name).take(100).any(is_call);
    marks.is_match(text)
        || tool_names.iter().copied().any(|name| is_called(name) || is_called(&native_name(name)))
}

#[cfg(test)]
mod tests {
    use crate::episode::Reply;

    #[test]
    fn a_call_in_any_syntax_is_no_answer_and_a_mention_is_one() {
        let flaw = |text: &str| Reply::from_text(text).find_flaw(&["mail.send"]);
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
            assert_eq!(flaw(text), Some("was a tool call written as text"), "{text}");
        }
        for text in [
            "I did not use mail_send (nobody was named).",
            "No need for mail_send() here.",
            "mail_send: not needed",
            "mail_send(to='a')?</think>No.",
        ] {
            assert_eq!(flaw(text), None, "{text}");
        }
    }
}
