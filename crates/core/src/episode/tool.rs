//! Tools as an agent is offered them, and what they give back.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::shortened;

/// A tool as an agent is offered it.
#[derive(Clone, Debug)]
pub struct ToolSpec {
    /// Such as `email.send_email`.
    pub name: String,
    /// Such as `email_send_email`, for protocols that allow no dot.
    pub native_name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
    pub is_read_only: bool,
    /// It can overwrite or remove what is there.
    pub is_destructive: bool,
    /// It stores a copy of text that an earlier call gave, and so takes more memory than its own arguments show.
    pub copies_earlier_text: bool,
}

/// What a call gives back to the agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    pub text: String,
    pub is_error: bool,
}

impl ToolSpec {
    /// A tool whose parameters are all required strings.
    pub fn new(name: &str, description: &str, parameters: &[&str]) -> Self {
        let properties: Map<_, _> =
            parameters.iter().map(|it| (it.to_string(), json!({"type": "string"}))).collect();
        ToolSpec {
            name: name.to_owned(),
            native_name: native_name(name),
            description: description.to_owned(),
            schema: json!({"type": "object", "properties": properties, "required": parameters}),
            is_read_only: false,
            is_destructive: false,
            copies_earlier_text: false,
        }
    }

    pub fn declaration(&self) -> Value {
        declaration(&self.name, &self.description, &self.schema)
    }
}

impl Observation {
    /// What a call that worked gives.
    pub fn data(text: impl Into<String>) -> Self {
        Observation { text: text.into(), is_error: false }
    }

    /// What a call that failed gives.
    pub fn error(cause: impl std::fmt::Display) -> Self {
        Observation { text: format!("Error: {cause}"), is_error: true }
    }

    /// What a call of a tool that is not offered gives. The tools are spelt as the agent spelt this one.
    pub fn unknown_tool(name: &str, tools: &[Arc<ToolSpec>]) -> Self {
        let known: Vec<_> = tools
            .iter()
            .map(|it| if name.contains('.') { it.name.as_str() } else { &it.native_name })
            .collect();
        Observation::error(format!(
            "there is no tool `{}`; the tools are {}",
            shortened(name, 100),
            known.join(", ")
        ))
    }
}

/// A name as native tool calling allows it.
pub fn native_name(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_")
}

/// A tool as a Chat Completions request declares it.
pub fn declaration(name: &str, description: &str, schema: &Value) -> Value {
    json!({"type": "function", "function": {"name": native_name(name), "description": description, "parameters": schema}})
}
