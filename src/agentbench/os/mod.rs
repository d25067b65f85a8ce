//! The Operating System environment: a question or a job, and root's bash in a throw-away Debian.
//!
//! No script of a task and no command of an agent is ever run outside a [`Sandbox`].

#[cfg_attr(not(target_os = "linux"), path = "no_host.rs")]
mod host;
mod sandbox;
mod scripts;

use std::sync::Arc;

use serde_json::Value;

pub use host::Host;

use super::attempt::{Exercise, Judgement, Protocol, Setback, Stage, Tool};
use crate::agent::Rounds;
use crate::formats::python::Literal;
use crate::formats::shortened;
use sandbox::{COMMAND_SECONDS, Sandbox};
use scripts::Script;

/// Output longer than the first is cut to the second.
const CUT: (usize, usize) = (800, 780);

pub const PROTOCOL: Protocol = Protocol {
    prompt: "You have a bash shell on a Debian system with no network. The user asks a question about it, or asks \
        for something to be done on it. You have 8 replies, and each must make exactly one tool call. Use \
        `bash_action` to run commands; they must end by themselves and ask for no input. End with \
        `answer_action` if there was a question, giving the bare value such as a number or a name, or with \
        `finish_action` if there was a job. Without one of these two, the work does not count.",
    tools: &[
        Tool {
            name: "bash_action",
            parameter: "script",
            description: "Types a script into the shell, which keeps its folder and variables. Returns its output, cut at 800 characters. It may take 30 seconds, and must not exit the shell, so avoid `exit` and `set -e`.",
        },
        Tool {
            name: "answer_action",
            parameter: "answer",
            description: "Ends the task with this answer, which must be only the value asked for.",
        },
        Tool {
            name: "finish_action",
            parameter: "thought",
            description: "Ends a task that asked for no answer.",
        },
    ],
    rounds: Rounds {
        limit: 8,
        is_one_call_each: true,
        reminder: "Your reply called no tool. Call `bash_action`, or `answer_action` or `finish_action` if you are done.",
    },
};

pub struct Task {
    host: Arc<Host>,
    description: String,
    init: Vec<Script>,
    start: Option<Script>,
    exact_answer: Option<String>,
    checks: Vec<Script>,
}

struct Session {
    task: Arc<Task>,
    sandbox: Sandbox,
}

impl Task {
    pub fn read(definition: &str, host: Arc<Host>) -> Result<Task, String> {
        let task: Value = serde_json::from_str(definition).map_err(|cause| cause.to_string())?;
        let evaluation = &task["evaluation"];
        let scripts = |value: &Value| match value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => items
                .iter()
                .map(|it| Script::read(if it.is_null() { &evaluation["example"] } else { it }))
                .collect(),
            only => Script::read(only).map(|it| vec![it]),
        };
        let (exact_answer, checks) =
            (evaluation["match"].as_str().map(str::to_owned), scripts(&evaluation["check"])?);
        if exact_answer.is_none() && checks.is_empty() {
            return Err("it has no `check`, and no `match` that is a string".to_owned());
        }
        Ok(Task {
            host,
            description: task["description"].as_str().ok_or("it has no `description`")?.to_owned(),
            init: scripts(&task["create"]["init"])?,
            start: scripts(&task["start"])?.pop(),
            exact_answer,
            checks,
        })
    }
}

impl Exercise for Task {
    fn request(&self) -> String {
        self.description.clone()
    }

    fn open(self: Arc<Self>) -> Result<Box<dyn Stage>, Setback> {
        let mut sandbox = Sandbox::start(&self.host).map_err(Setback::Machine)?;
        for script in &self.init {
            if let Script::Code(interpreter, code) = script
                && !sandbox.run(&[interpreter, "-c", code], false).map_err(Setback::Machine)?.is_ok
            {
                return Err(Setback::Task("The task's init script failed".to_owned()));
            }
        }
        if let Some(Script::Code(_, code)) = &self.start {
            sandbox.enter(code).map_err(Setback::Machine)?;
        }
        Ok(Box::new(Session { task: self, sandbox }))
    }
}

impl Stage for Session {
    fn act(&mut self, script: &str) -> Result<String, String> {
        let (started, reply) = (std::time::Instant::now(), self.sandbox.enter(script)?);
        let output = as_shown(&reply.output);
        let text = match output.trim_end() {
            "" => "The shell printed nothing.".to_owned(),
            output if output.chars().count() > CUT.0 => {
                format!(
                    "The shell printed:\n\n{}\n[cut short]",
                    output.chars().take(CUT.1).collect::<String>()
                )
            }
            output => format!("The shell printed:\n\n{output}"),
        };
        match (reply.is_ok, started.elapsed().as_secs()) {
            (true, _) => Ok(text),
            (false, ..COMMAND_SECONDS) => Err(format!(
                "The shell ended, as it does on `exit` or on a failure after `set -e`. {text}"
            )),
            (false, _) => {
                Err(format!("There was no prompt within {COMMAND_SECONDS} seconds. {text}"))
            }
        }
    }

    fn judge(&mut self, answer: &Value) -> Result<Judgement, String> {
        let answer = Literal::from(answer).into_text().trim().to_owned();
        if let Some(expected) = &self.task.exact_answer {
            return Ok(Judgement {
                is_right: answer == *expected,
                expected: vec![expected.clone()],
                cause: None,
            });
        }
        // Each script is given the answer and what those before it printed.
        let (mut values, mut cause) = (vec![answer], None);
        for (at, script) in self.task.checks.iter().enumerate() {
            let (is_ok, output) = match script {
                Script::Checker(check) => (
                    values.get(1).is_some_and(|expected| check(&values[0], expected)),
                    String::new(),
                ),
                Script::Code(interpreter, code) => {
                    let name = (*interpreter == "bash").then_some("check");
                    let arguments = [*interpreter, "-c", code]
                        .into_iter()
                        .chain(name)
                        .chain(values.iter().map(String::as_str));
                    let reply = self.sandbox.run(&arguments.collect::<Vec<_>>(), true)?;
                    (reply.is_ok, reply.output)
                }
            };
            if !is_ok {
                cause = Some(match script {
                    Script::Checker(_) => {
                        "The answer does not match what the reference script printed".to_owned()
                    }
                    Script::Code(_, code) => {
                        format!("Check {} failed:\n{}", at + 1, shortened(code, 1000))
                    }
                });
                break;
            }
            values.push(output);
        }
        let expected =
            values.get(1).map(|it| shortened(it.trim(), 1000)).filter(|it| !it.is_empty());
        Ok(Judgement { is_right: cause.is_none(), expected: expected.into_iter().collect(), cause })
    }
}

/// Of a line that was written over, as progress is, only the last state.
fn as_shown(output: &str) -> String {
    let output = without_escapes(output);
    let lines = output
        .split("\r\n")
        .map(|line| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
    lines.collect::<Vec<_>>().join("\r\n")
}

/// Takes out what was meant for the terminal: colours, movements and titles.
fn without_escapes(output: &str) -> String {
    let mut parts = output.split('\x1b');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| {
        let mut characters = part.chars();
        match characters.next() {
            Some('[') => drop(characters.find(|it| ('@'..='~').contains(it))),
            Some(']') => drop(characters.find(|it| *it == '\x07')),
            Some('(' | ')') => drop(characters.next()),
            _ => {}
        }
        characters.as_str()
    });
    [first].into_iter().chain(rest).collect()
}
