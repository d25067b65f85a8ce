//! The one reading of what an agent said in a turn. Every API, environment, role, trainer and export goes by it.

use serde_json::{Map, Value, json};

use super::journal::Usage;
use super::message::{call_id, calls_in, is_thinking_part};
use super::thinking::{Divided, joined};
use super::written_calls::has_call;
use super::{Call, Ending, Finish, text_of};

/// The field in which a journal's message has its [`Finish`], unless the reply was whole.
pub(super) const FINISH_FIELD: &str = "finish";

/// What an agent says in one turn.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// What it said, without its thinking and its commentary.
    pub text: String,
    /// What it thought, whether that came apart or between marks such as `<think>`. It is never a move or an answer.
    pub thinking: String,
    /// Remarks on its work, where the API tells those from the answer.
    pub commentary: String,
    pub calls: Vec<Call>,
    pub finish: Finish,
    /// Why a reply with no call is no answer either, such as `was cut short`.
    pub flaw: Option<&'static str>,
    /// What the requests for it used.
    pub usage: Usage,
    /// The message as its endpoint gave it. It goes back with every field, such as a thought's signature.
    original: Option<Box<Map<String, Value>>>,
}

impl Reply {
    /// A reply with no calls, which says exactly this.
    pub fn saying(text: impl Into<String>) -> Self {
        Reply { text: text.into(), ..Reply::default() }
    }

    /// What it said if the model came to its own end, and otherwise nothing. A move is read from this, since half a
    /// move can look like another one.
    pub fn whole_text(&self) -> &str {
        if self.finish == Finish::Whole { &self.text } else { "" }
    }

    /// A reply that is one call. `number` makes its id.
    pub fn calling(
        number: usize,
        name: &str,
        arguments: Result<Map<String, Value>, String>,
    ) -> Self {
        Reply {
            calls: vec![Call { id: call_id(number), name: name.to_owned(), arguments }],
            ..Reply::default()
        }
    }

    /// Reads a text that an agent wrote, which may have thinking in it.
    pub fn from_text(text: &str) -> Self {
        Reply::from_chat(Map::from_iter([("content".to_owned(), json!(text))]), 0)
    }

    /// Reads one of the `choices` of Chat Completions, into which every other API's reply is translated.
    pub fn from_choice(choice: &Value, first_number: usize) -> Self {
        let message = choice["message"].as_object().cloned().unwrap_or_default();
        Reply::from_chat(message, first_number).ended(Finish::of_choice(choice))
    }

    /// Reads what [`Reply::to_journal`] wrote.
    pub fn from_journal(message: &Value) -> Self {
        let mut fields = message.as_object().cloned().unwrap_or_default();
        fields.shift_remove(FINISH_FIELD);
        Reply::from_chat(fields, 0).ended(recorded_finish(message))
    }

    /// Reads an assistant message, and mends it into a form that every endpoint takes back. Calls that lack an id of
    /// their own are numbered from `first_number`.
    pub fn from_chat(mut message: Map<String, Value>, first_number: usize) -> Self {
        message.insert("role".to_owned(), json!("assistant"));
        let content = message.entry("content").or_insert(Value::Null);
        if content.is_null() {
            *content = json!("");
        }
        let Divided { thinking, said } = Divided::of(&text_of(content));
        Reply {
            text: said,
            thinking: joined(&[thinking_apart(&message).as_str(), thinking.as_str()]),
            commentary: message.get("commentary").map(text_of).unwrap_or_default(),
            calls: calls_in(&mut message, first_number),
            original: Some(Box::new(message)),
            ..Reply::default()
        }
    }

    /// The same reply with this ending. Calls that the ending puts in doubt lose their arguments, so that no
    /// environment makes them.
    pub fn ended(mut self, finish: Finish) -> Self {
        self.finish = finish;
        if !finish.allows_calls() {
            for call in &mut self.calls {
                call.arguments = Err(call.arguments_text());
            }
        }
        self
    }

    /// Why it is neither a call nor an answer. `tool_names` are those of the tools that it was offered.
    pub fn find_flaw(&self, tool_names: &[&str]) -> Option<&'static str> {
        if !self.calls.is_empty() && self.finish.allows_calls() {
            None
        } else if self.finish != Finish::Whole {
            self.finish.flaw()
        } else if !self.text.trim().is_empty() {
            has_call(&self.text, tool_names).then_some("was a tool call written as text")
        } else if !self.commentary.trim().is_empty() {
            Some("was only commentary")
        } else if !self.thinking.is_empty() {
            Some("was only thinking")
        } else {
            Some("was empty")
        }
    }

    /// How an episode ends if this is its last reply, and it is judged by what it changed.
    ///
    /// A model that was stopped had not finished, as at any other limit, so that is always an error. One that ended by
    /// itself without an answer is judged by its changes, but must not pass for having decided to do nothing.
    pub fn ending(&self, has_changed: bool) -> Ending {
        let flaw = if has_changed { self.finish.flaw() } else { self.finish.flaw().or(self.flaw) };
        match flaw {
            Some(flaw) => Ending::Failed(format!("The last reply {flaw}")),
            None => Ending::Answered(self.text.clone()),
        }
    }

    /// Its text as it came, with any thinking that was in it.
    pub fn written_text(&self) -> String {
        let content = self.original.as_ref().and_then(|it| it.get("content"));
        content.map_or_else(|| self.text.clone(), text_of)
    }

    /// The message that goes back to the endpoint.
    pub(super) fn to_chat(&self) -> Value {
        if let Some(message) = self.original.as_deref() {
            return Value::Object(message.clone());
        }
        let mut message = json!({"role": "assistant", "content": self.text});
        if !self.calls.is_empty() {
            message["tool_calls"] = self.calls.iter().map(Call::to_chat).collect();
        }
        message
    }

    /// That message with how it ended, which a replay and an export need to read it the same way.
    pub fn to_journal(&self) -> Value {
        let mut message = self.to_chat();
        if self.finish != Finish::Whole {
            message[FINISH_FIELD] = json!(self.finish);
        }
        message
    }
}

/// How the reply in a journal's message ended.
pub(super) fn recorded_finish(message: &Value) -> Finish {
    serde_json::from_value(message[FINISH_FIELD].clone()).unwrap_or_default()
}

/// The thinking that a message has outside its text. A server that fills several of these places repeats itself.
pub(super) fn thinking_apart(message: &Map<String, Value>) -> String {
    let in_fields = ["reasoning_content", "reasoning"]
        .into_iter()
        .filter_map(|name| message.get(name))
        .map(text_of)
        .find(|it| !it.trim().is_empty());
    in_fields.unwrap_or_else(|| {
        let parts = message.get("content").and_then(Value::as_array).into_iter().flatten();
        parts
            .filter(|part| is_thinking_part(part))
            .map(|part| text_of(part.get("thinking").unwrap_or(&part["text"])))
            .collect()
    })
}
