//! The protocol that the function-calling environments share: act for some rounds, then submit once.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::agent::{Observation, Outage, Rounds, ToolSpec, World};
use crate::formats::journal::Grade;
use crate::formats::python::Literal;
use crate::formats::shortened;

pub struct Protocol {
    pub prompt: &'static str,
    /// The first acts, and any other submits.
    pub tools: &'static [Tool],
    pub rounds: Rounds,
}

pub struct Tool {
    pub name: &'static str,
    /// Its only one. A name in the plural is a list.
    pub parameter: &'static str,
    pub description: &'static str,
}

/// A task that can be run.
pub trait Exercise: Send + Sync {
    fn request(&self) -> String;

    fn open(self: Arc<Self>) -> Result<Box<dyn Stage>, Setback>;
}

/// What one attempt works in. An error is a `task error`, which ends it.
pub trait Stage: Send {
    fn act(&mut self, text: &str) -> Result<String, String>;

    fn judge(&mut self, answer: &Value) -> Result<Judgement, String>;
}

pub enum Setback {
    /// The task's own set-up failed, which upstream counts against the agent.
    Task(String),
    /// This machine's, so the task stays open.
    Machine(String),
}

pub struct Judgement {
    pub is_right: bool,
    pub expected: Vec<String>,
    pub cause: Option<String>,
}

pub struct Attempt {
    protocol: &'static Protocol,
    prompt: String,
    exercise: Arc<dyn Exercise>,
    stage: Option<Box<dyn Stage>>,
    actions: Vec<String>,
    grade: Option<Grade>,
}

impl Protocol {
    pub fn tool_specs(&self) -> Vec<Arc<ToolSpec>> {
        let spec = |(at, tool): (usize, &Tool)| {
            let text = json!({"type": "string"});
            let kind = if tool.parameter.ends_with('s') {
                json!({"type": "array", "items": text})
            } else {
                text
            };
            ToolSpec {
                name: tool.name.to_owned(),
                native_name: tool.name.to_owned(),
                description: tool.description.to_owned(),
                schema: json!({"type": "object", "properties": {tool.parameter: kind}, "required": [tool.parameter]}),
                is_read_only: false,
                is_destructive: at == 0,
            }
        };
        self.tools.iter().enumerate().map(spec).map(Arc::new).collect()
    }
}

impl Attempt {
    pub fn new(protocol: &'static Protocol, prompt: String, exercise: Arc<dyn Exercise>) -> Self {
        Attempt { protocol, prompt, exercise, stage: None, actions: Vec::new(), grade: None }
    }

    fn end(&mut self, grade: Grade) {
        blocking(|| self.stage = None);
        self.grade = Some(grade);
    }
}

impl World for Attempt {
    fn system_prompt(&self) -> String {
        self.prompt.clone()
    }

    fn tools(&self) -> Vec<Arc<ToolSpec>> {
        self.protocol.tool_specs()
    }

    fn rounds(&self) -> Option<Rounds> {
        Some(self.protocol.rounds)
    }

    fn prepare(&mut self) -> Result<(), Outage> {
        match blocking(|| self.exercise.clone().open()) {
            Ok(stage) => self.stage = Some(stage),
            Err(Setback::Task(cause)) => self.end(Grade::failed("unknown", cause)),
            Err(Setback::Machine(cause)) => return Err(Outage::Passing(cause)),
        }
        Ok(())
    }

    fn call(&mut self, name: &str, arguments: Result<&Map<String, Value>, &str>) -> Observation {
        let Some(stage) = &mut self.stage else { return Observation::error("the episode is over") };
        self.actions.push(format!(
            "{name}({})",
            arguments.map_or_else(str::to_owned, |it| json!(it).to_string())
        ));
        let tools = self.protocol.tools;
        let Some(at) = tools.iter().position(|it| it.name == name) else {
            let known: Vec<_> = tools.iter().map(|it| it.name).collect();
            return Observation::error(format!(
                "there is no tool `{}`; the tools are {}",
                shortened(name, 100),
                known.join(", ")
            ));
        };
        // As upstream, the first argument counts, whatever its name.
        let Some(value) = arguments.ok().and_then(|it| it.values().next()) else {
            return Observation::error(format!(
                "the arguments must be a JSON object with `{}`",
                tools[at].parameter
            ));
        };
        let text = Literal::from(value).into_text();
        let outcome = match at {
            0 => blocking(|| stage.act(&text)),
            _ => blocking(|| stage.judge(value)).map(|Judgement { is_right, expected, cause }| {
                let reward = u8::from(is_right).into();
                self.end(Grade {
                    status: "completed".to_owned(),
                    reward,
                    answer: Some(text),
                    expected,
                    cause,
                });
                "Submitted. The task is over.".to_owned()
            }),
        };
        outcome.map(Observation::data).unwrap_or_else(|cause| {
            self.end(Grade::failed("task error", cause.clone()));
            Observation::error(cause)
        })
    }

    fn actions(&self) -> Vec<String> {
        self.actions.clone()
    }

    fn has_changed(&self) -> bool {
        !self.actions.is_empty()
    }

    fn grade(&self) -> Option<Grade> {
        self.grade.clone()
    }
}

/// A query or a command can take seconds, and other episodes must go on meanwhile.
fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|it| it.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
