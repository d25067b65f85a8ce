//! Upstream's trace of an episode, made from its messages.
//!
//! Each step of a trace repeats the whole conversation before it, so a trace grows with the square of its calls. Past
//! a limit, a step only says how many characters it leaves out, which is all that upstream's cost estimate uses.

use serde_json::{Value, json};
use workbench_agent::model::react::{self, FINAL_ANSWER};
use workbench_core::episode::journal::Entry;
use workbench_core::episode::{native_name, text_of, without_thinking};
use workbench_core::json;
use workbench_core::python::Literal;

use crate::sandbox::Tool;

const MAX_REPEATED_BYTES: usize = 1 << 20;
const LEFT_OUT: &str = "[left out; the journal has every message]";

struct Steps {
    all: Vec<Value>,
    /// How much more the steps may repeat.
    bytes_left: usize,
    /// The conversation so far, as a step's `llm_input` has it.
    input: String,
    num_input_characters: usize,
}

pub fn trace(entry: &Entry, is_native: bool) -> Value {
    let messages = &entry.transcript.messages;
    let mut steps = Steps {
        all: Vec::new(),
        bytes_left: MAX_REPEATED_BYTES,
        input: String::new(),
        num_input_characters: 0,
    };
    if is_native {
        add_native(&mut steps, messages)
    } else {
        add_react(&mut steps, messages)
    }
    json!({"task": entry.task, "steps": steps.all})
}

fn add_native(steps: &mut Steps, messages: &[Value]) {
    for (at, message) in messages.iter().enumerate().skip(1) {
        let content = text_of(&message["content"]);
        let calls = message["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        if message["role"] == "assistant" && calls.is_empty() {
            steps.add("]", (&content, ""), FINAL_ANSWER, json!(without_thinking(&content)), "");
        }
        steps.extend_input(&format!(
            "{}{}",
            if at == 1 { "[" } else { ", " },
            Literal::from(message)
        ));
        let ending = format!(",\"content\":{}}}", json!(content));
        for (call, result) in calls.iter().zip(&messages[at + 1..]) {
            let name = call["function"]["name"].as_str().unwrap_or_default();
            let arguments = json::parse(call["function"]["arguments"].as_str().unwrap_or_default())
                .unwrap_or_default();
            let start = format!(
                "{{\"tool_call\":{}",
                json!({"id": call["id"], "name": name, "arguments": arguments})
            );
            let action =
                Tool::all().find(|it| native_name(it.name) == name).map_or(name, |it| it.name);
            steps.add(
                "]",
                (&start, &ending),
                action,
                arguments,
                result["content"].as_str().unwrap_or_default(),
            );
        }
    }
}

fn add_react(steps: &mut Steps, messages: &[Value]) {
    for ((at, message), part) in messages.iter().enumerate().skip(1).zip(react::folded(messages)) {
        if let Some(reply) = message["content"].as_str().filter(|_| message["role"] == "assistant")
        {
            let action = react::Action::read(reply);
            let observation = messages.get(at + 1).and_then(|it| it["content"].as_str());
            steps.add("", (reply, ""), &action.name, action.input, observation.unwrap_or_default());
        }
        steps.extend_input(&part);
    }
}

impl Steps {
    fn extend_input(&mut self, text: &str) {
        self.input += text;
        self.num_input_characters += text.chars().count();
    }

    /// Adds a step. What the model said comes in two parts: the step's own, and the one that other steps repeat.
    fn add(
        &mut self,
        input_end: &str,
        (own_output, repeated_output): (&str, &str),
        action: &str,
        action_input: Value,
        observation: &str,
    ) {
        let mut step = json!({"llm_input": LEFT_OUT, "llm_output": own_output, "action": action, "action_input": action_input, "observation": observation});
        if let Some(left) = self.bytes_left.checked_sub(self.input.len() + repeated_output.len()) {
            self.bytes_left = left;
            step["llm_input"] = json!(self.input.clone() + input_end);
            step["llm_output"] = json!([own_output, repeated_output].concat());
        } else {
            step["omitted_characters"] = json!([
                (self.num_input_characters + input_end.len()).saturating_sub(LEFT_OUT.len()),
                repeated_output.chars().count()
            ]);
        }
        self.all.push(step);
    }
}
