//! What a results file's `full_response` cell says of an episode. Upstream fills it with a printed Python object.
//!
//! That is not parsed as a whole, since a tool's result may be no literal, such as `nan`. It is cut at its commas, and
//! only the parts that are wanted are read.

use serde::Deserialize;
use serde_json::{Map, Value};
use workbench_core::episode::native_name;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::python;

/// The role of the one message that holds a dump which cannot be read.
const UNREAD: &str = "dump";
/// What a trace has for its `action` where the model called no tool.
const NO_CALL: [&str; 2] = ["Final Answer", "__parse_error__"];

/// The agent's last words: the `output` of a printed Python object or of JSON, or else the whole text.
pub(super) fn final_answer(full_response: &str) -> Option<String> {
    let after = |key: &str| python::leading_string(full_response.split_once(key)?.1.trim_start());
    if regex!(r"\A\s*(\{|\w+\()").is_match(full_response)
        && let Some(output) = ["(output=", "'output':", "\"output\":"].into_iter().find_map(after)
    {
        return Some(output);
    }
    (!full_response.is_empty()).then(|| full_response.to_owned())
}

/// The conversation in the cell, if it has one.
pub(super) fn transcript(full_response: &str, request: &str) -> Option<Vec<TranscriptLine>> {
    /// A bundle's cell, for a run whose file is gone.
    #[derive(Deserialize)]
    struct Packed {
        messages: Vec<TranscriptLine>,
    }
    let dump = full_response.trim();
    if dump.starts_with("{\"output\":") {
        return serde_json::from_str::<Packed>(dump).ok().map(|it| it.messages);
    }
    if !dump.starts_with("{'input':") && !dump.starts_with("AgentResult(") {
        return None;
    }
    Some(read(dump, request).unwrap_or_else(|| vec![TranscriptLine::said(UNREAD, dump)]))
}

fn read(dump: &str, request: &str) -> Option<Vec<TranscriptLine>> {
    let fields = items(dump)?;
    let request = field(&fields, "input").map_or_else(|| request.to_owned(), text_of);
    let mut lines = vec![TranscriptLine::said("user", request)];
    let trace = items(field(&fields, "trace").unwrap_or("[]"))?;
    for step in &trace {
        add_traced_step(&items(step)?, &mut lines)?;
    }
    if trace.is_empty() {
        for step in items(field(&fields, "intermediate_steps").unwrap_or("[]"))? {
            let [action, observation] = items(step)?[..] else { return None };
            let action = items(action)?;
            add_words(field(&action, "log").map(text_of).unwrap_or_default(), &mut lines);
            lines.push(call(field(&action, "tool")?, field(&action, "tool_input")?));
            lines.push(TranscriptLine::said("tool", text_of(observation)));
        }
    }
    // A trace that reached an answer has it already, as the model wrote it.
    if lines.last().is_some_and(|it| it.role != "assistant") {
        add_words(text_of(field(&fields, "output")?), &mut lines);
    }
    Some(lines)
}

fn add_traced_step(step: &[&str], lines: &mut Vec<TranscriptLine>) -> Option<()> {
    let mut words = text_of(field(step, "llm_output")?);
    if let Ok(Value::Object(native)) = serde_json::from_str(&words)
        && native.contains_key("tool_call")
    {
        words = native.get("content").and_then(Value::as_str).unwrap_or_default().to_owned();
    }
    add_words(words, lines);
    let action = field(step, "action")?;
    let observation = field(step, "observation").filter(|it| *it != "None");
    let observation = observation.map(text_of).unwrap_or_default();
    if !NO_CALL.contains(&text_of(action).as_str()) {
        lines.push(call(action, field(step, "action_input")?));
        lines.push(TranscriptLine::said("tool", observation));
    } else if !observation.is_empty() {
        lines.push(TranscriptLine::said("user", observation));
    }
    Some(())
}

fn add_words(words: String, lines: &mut Vec<TranscriptLine>) {
    if !words.is_empty() {
        lines.push(TranscriptLine::said("assistant", words));
    }
}

/// A call, with its arguments as JSON if they are a dictionary.
fn call(tool: &str, input: &str) -> TranscriptLine {
    let arguments = match arguments_of(input) {
        Some(arguments) => Value::Object(arguments).to_string(),
        None => text_of(input),
    };
    TranscriptLine::call(&native_name(&text_of(tool)), arguments)
}

fn arguments_of(input: &str) -> Option<Map<String, Value>> {
    if !input.starts_with('{') {
        return None;
    }
    let mut arguments = Map::new();
    for entry in items(input)? {
        let (name, rest) = entry.split_at_checked(string_length(entry)?)?;
        let value = match rest.strip_prefix(':')?.trim() {
            "None" => Value::Null,
            "True" => true.into(),
            "False" => false.into(),
            other => other.parse().map_or_else(|_| text_of(other).into(), Value::Number),
        };
        arguments.insert(text_of(name), value);
    }
    Some(arguments)
}

/// What a string says, or any other value as it was printed.
fn text_of(value: &str) -> String {
    if string_length(value) == Some(value.len())
        && let Some(text) = python::leading_string(value)
    {
        return text;
    }
    value.to_owned()
}

/// The value of the item that is `name=value` or `'name': value`.
fn field<'a>(items: &[&'a str], name: &str) -> Option<&'a str> {
    items.iter().find_map(|item| {
        let value = match item.strip_prefix('\'') {
            Some(quoted) => quoted.strip_prefix(name)?.strip_prefix("':")?,
            None => item.strip_prefix(name)?.strip_prefix('=')?,
        };
        Some(value.trim_start())
    })
}

/// The items between the outer brackets of a list, a tuple, a dictionary or a call. `None` if those do not end the text.
fn items(text: &str) -> Option<Vec<&str>> {
    let mut found = Vec::new();
    let mut start = text.find(['(', '[', '{'])? + 1;
    let mut depth = 1_usize;
    let mut at = start;
    while depth > 0 {
        let byte = *text.as_bytes().get(at)?;
        match byte {
            b'\'' | b'"' => at += string_length(&text[at..])? - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && byte == b',') {
            found.push(text[start..at].trim());
            start = at + 1;
        }
        at += 1;
    }
    found.retain(|item| !item.is_empty());
    (at == text.len()).then_some(found)
}

/// How many bytes the string at the start of the text has, with its quotes.
fn string_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|it| matches!(it, b'\'' | b'"'))?;
    let mut at = 1;
    loop {
        at += memchr::memchr2(quote, b'\\', bytes.get(at..)?)?;
        if bytes[at] == quote {
            return Some(at + 1);
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    fn lines(dump: &str) -> Vec<String> {
        let lines = super::transcript(dump, "Asked").unwrap_or_default();
        lines.iter().map(|it| format!("{}: {}", it.speaker(), it.content)).collect()
    }

    #[test]
    fn a_dump_of_2024_has_what_the_model_wrote_and_saw() {
        let dump = r#"{'input': "Kofi's, (1", 'output': 'Done', 'intermediate_steps': [(AgentAction(tool='email.search_emails', tool_input={'query': 'a\'b', 'page': 2, 'date_min': None}, log='I look.\nNow'), [{'id': '1', 'due': nan}]), (AgentAction(tool='_Exception', tool_input='Bad', log=''), 'é]')]}"#;
        let expected = [
            "user: Kofi's, (1",
            "assistant: I look.\nNow",
            r#"assistant calls email_search_emails: {"query":"a'b","page":2,"date_min":null}"#,
            "tool: [{'id': '1', 'due': nan}]",
            "assistant calls _Exception: Bad",
            "tool: é]",
            "assistant: Done",
        ];
        assert_eq!(lines(dump), expected);
        for (cut, _) in dump.char_indices().skip(10) {
            assert_eq!(lines(&dump[..cut]), [format!("dump: {}", dump[..cut].trim())]);
        }
    }

    #[test]
    fn a_dump_of_2026_is_read_from_its_trace() {
        let dump = r#"AgentResult(output='Gone', intermediate_steps=[(1, 2)], trace=[TraceStep(llm_input='skip', llm_output='{"tool_call": {}, "content": "On it"}', action='email.delete_email', action_input={'email_id': '7'}, observation='Deleted'), TraceStep(llm_input='skip', llm_output='Gone', action='Final Answer', action_input='Gone', observation='')])"#;
        let expected = [
            "user: Asked",
            "assistant: On it",
            r#"assistant calls email_delete_email: {"email_id":"7"}"#,
            "tool: Deleted",
            "assistant: Gone",
        ];
        assert_eq!(lines(dump), expected);
    }

    #[test]
    fn plain_words_are_no_transcript() {
        assert!(lines("I deleted it (I think").is_empty());
        assert!(lines(r#"{"output": "Done"}"#).is_empty());
    }
}
