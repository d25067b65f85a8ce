//! What the runner needs of a benchmark.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::Outage;
use crate::formats::journal::Grade;

/// Gives each attempt at a task a world of its own.
pub trait Environment: Send + Sync + 'static {
    fn start(&self, task: &Assignment) -> Box<dyn World>;
}

/// What one episode acts on.
pub trait World: Send {
    fn system_prompt(&self) -> String;

    fn tools(&self) -> Vec<Arc<ToolSpec>>;

    /// What the text loop adds to the system prompt. Not every world can be worked by that loop.
    fn text_protocol(&self) -> String {
        String::new()
    }

    /// Makes and records a call. `arguments` is the agent's own text if that could not be read.
    fn call(&mut self, tool: &str, arguments: Result<&Map<String, Value>, &str>) -> Observation;

    /// Every call so far, as it was executed.
    fn actions(&self) -> Vec<String>;

    /// Whether any call has changed something.
    fn has_changed(&self) -> bool;

    /// `None` where an episode ends when the agent stops calling tools.
    fn rounds(&self) -> Option<Rounds> {
        None
    }

    /// Slow set-up, which is done before anything is paid for.
    fn prepare(&mut self) -> Result<(), Outage> {
        Ok(())
    }

    /// A world that grades itself has this once the episode is over.
    fn grade(&self) -> Option<Grade> {
        None
    }
}

/// The rules of a world in which an agent must submit through a tool. A round is a model's reply, or any other agent's call.
#[derive(Clone, Copy)]
pub struct Rounds {
    pub limit: u32,
    pub is_one_call_each: bool,
    /// Answers a reply that calls no tool.
    pub reminder: &'static str,
}

/// A task as an agent may see it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assignment {
    pub task_id: String,
    pub domain: String,
    pub request: String,
    /// `None` for every toolkit.
    pub toolkits: Option<Vec<String>>,
}

/// A tool as an agent is offered it.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
}

/// What a call gives back to the agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observation {
    pub text: String,
    pub is_error: bool,
}

impl Observation {
    pub(crate) fn data(text: String) -> Self {
        Observation { text, is_error: false }
    }

    pub(crate) fn error(cause: impl std::fmt::Display) -> Self {
        Observation { text: format!("Error: {cause}"), is_error: true }
    }
}
