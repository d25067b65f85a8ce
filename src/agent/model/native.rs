//! A turn of the loop that uses the endpoint's own tool calling.

use serde_json::{Value, json};

use super::reply::Completion;
use crate::agent::{Episode, object};
use crate::formats::journal::Step;
use crate::formats::json;
use crate::sandbox::{declaration, native_name};

pub fn declarations(episode: &Episode) -> Value {
    episode.tools().iter().map(|it| declaration(&it.name, &it.description, &it.schema)).collect()
}

/// Makes the reply's calls, whatever its finish reason. With none, it returns the answer.
pub fn take_turn(episode: &Episode, completion: &Completion) -> Option<String> {
    // The message goes back with every field that the endpoint gave it, such as a thought's signature.
    let (mut message, content) = (Value::Object(completion.message.clone()), completion.content());
    message["role"] = json!("assistant");
    if message["content"].is_null() {
        message["content"] = json!("");
    }
    let mut calls = message["tool_calls"].as_array().cloned().unwrap_or_default();
    let (num_messages, num_steps) =
        episode.with_transcript(|it| (it.messages.len(), it.steps.len()));
    let (mut results, mut steps) = (Vec::<Value>::new(), Vec::new());
    for call in &mut calls {
        let (name, arguments) = mend(call);
        if call["id"].as_str().is_none_or(str::is_empty)
            || results.iter().any(|it| it["tool_call_id"] == call["id"])
        {
            // Mistral's models take nothing but nine letters and digits.
            call["id"] = json!(format!("c{:08}", num_steps + steps.len()));
        }
        let observation = match &arguments {
            Ok(arguments) => episode.call(&name, arguments),
            Err(text) => episode.call_with(&name, Err(text)),
        };
        let arguments = arguments.unwrap_or_else(Value::String);
        let output = json!({"tool_call": {"id": call["id"], "name": name, "arguments": arguments}, "content": content});
        results
            .push(json!({"role": "tool", "tool_call_id": call["id"], "content": observation.text}));
        steps.push(Step {
            num_messages: num_messages + 1,
            llm_output: output.to_string(),
            action: episode
                .tools()
                .iter()
                .find(|it| it.native_name == name)
                .map_or(name, |it| it.name.clone()),
            action_input: if arguments.is_object() {
                arguments
            } else {
                json!({"input": arguments})
            },
            observation: observation.text,
        });
    }
    let answer = calls.is_empty().then_some(content);
    match &answer {
        Some(answer) => steps.push(super::text::final_step(num_messages, answer, answer)),
        None => message["tool_calls"] = calls.into(),
    }
    episode.with_transcript(|it| {
        it.messages.extend([message].into_iter().chain(results));
        it.steps.extend(steps);
    });
    answer
}

/// Some servers hand a call back as the reply's text.
pub fn is_call_as_text(episode: &Episode, text: &str) -> bool {
    let names_tool = || {
        episode.tools().iter().any(|it| {
            [&it.name, &it.native_name].iter().any(|name| text.contains(&format!("\"{name}\"")))
        })
    };
    text.contains("<tool_call>") || (text.starts_with(['{', '[', '`']) && names_tool())
}

/// Gives the call a form that every endpoint takes back. Returns its name, and its arguments or their text.
fn mend(call: &mut Value) -> (String, Result<Value, String>) {
    let mut function = object(call["function"].clone());
    let name = native_name(
        function
            .get("name")
            .and_then(Value::as_str)
            .filter(|it| !it.is_empty())
            .unwrap_or("unnamed"),
    );
    let given = function.get("arguments").cloned().unwrap_or_default();
    let arguments = match &given {
        Value::Null => Ok(json!({})),
        Value::String(text) if matches!(text.trim(), "" | "null") => Ok(json!({})),
        Value::String(text) => json::parse(text).map_err(|_| text.clone()),
        other => Ok(other.clone()),
    };
    let is_sound = given
        .as_str()
        .is_some_and(|text| serde_json::from_str::<Value>(text).is_ok_and(|it| it.is_object()));
    if !is_sound {
        let sent = arguments
            .as_ref()
            .ok()
            .filter(|it| it.is_object())
            .map_or("{}".to_owned(), Value::to_string);
        function.insert("arguments".to_owned(), sent.into());
    }
    function.insert("name".to_owned(), name.clone().into());
    let mut fields = object(call.take());
    fields
        .extend([("type".to_owned(), json!("function")), ("function".to_owned(), function.into())]);
    *call = fields.into();
    (name, arguments)
}
