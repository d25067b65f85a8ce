//! A shell task: the scripts that set its sandbox up, and those that check it afterwards.

use std::sync::Arc;

use serde_json::Value;
use workbench_core::episode::Grade;
use workbench_core::shortened;

use super::Machine;
use super::jobs::Job;
use super::sandbox::{Capture, Files, Sandbox};
use super::scripts::Script;

pub struct ShellTask {
    pub machine: Arc<Machine>,
    pub is_fc: bool,
    pub description: String,
    pub grading: Grading,
    init: Vec<Script>,
    start: Option<Script>,
    exact_answer: Option<String>,
    checks: Vec<Script>,
}

/// When and where a task's checks are run.
pub enum Grading {
    /// Every script runs after the agent, on whatever it left.
    Upstream,
    /// A starter task whose reference script, if it has one, runs before the agent.
    Question,
    /// A starter task whose checks are confirmed from outside.
    Job(Job),
}

/// What was noted for the grade before the agent acted.
#[derive(Clone, Default)]
pub struct Baseline {
    /// What the first check printed, if it was run then.
    expected: Option<String>,
    originals: Files,
}

impl ShellTask {
    pub fn read(definition: &str, is_fc: bool, machine: Arc<Machine>) -> Result<Self, String> {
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
        let exact_answer = evaluation["match"].as_str().map(str::to_owned);
        let checks = scripts(&evaluation["check"])?;
        if exact_answer.is_none() && checks.is_empty() {
            return Err("it has no `check`, and no `match` that is a string".to_owned());
        }
        Ok(ShellTask {
            machine,
            is_fc,
            description: task["description"].as_str().ok_or("it has no `description`")?.to_owned(),
            grading: Grading::Upstream,
            init: scripts(&task["create"]["init"])?,
            start: scripts(&task["start"])?.pop(),
            exact_answer,
            checks,
        })
    }

    /// Runs the task's init and start scripts, and returns whether the init scripts succeeded.
    pub fn set_up(&self, sandbox: &mut Sandbox) -> Result<bool, String> {
        for script in &self.init {
            if let Script::Code(interpreter, code) = script
                && !sandbox.run(&[interpreter, "-c", code], Capture::Nothing)?.is_ok
            {
                return Ok(false);
            }
        }
        if let Some(Script::Code(_, code)) = &self.start {
            sandbox.type_script(code, self.is_fc)?;
        }
        Ok(true)
    }

    /// Notes what the grade will be compared with. Call it after the set-up, and before the agent's first command.
    pub fn take_baseline(&self, sandbox: &mut Sandbox) -> Result<Baseline, String> {
        let mut baseline = Baseline::default();
        match self.grading {
            Grading::Upstream => {}
            Grading::Question => {
                if let Some(Script::Code(interpreter, code)) = self.checks.first() {
                    let reply = sandbox.run(&[interpreter, "-c", code], Capture::Output)?;
                    if !reply.is_ok {
                        return Err("The task's reference script failed".to_owned());
                    }
                    baseline.expected = Some(reply.output);
                }
            }
            Grading::Job(job) => {
                sandbox.seal()?;
                baseline.originals = sandbox
                    .read_files(job.originals())?
                    .ok_or("The task's files cannot be read")?;
            }
        }
        Ok(baseline)
    }

    /// The right answer, unless it takes the checks to tell.
    pub fn known_answer(&self, baseline: &Baseline) -> Option<String> {
        let printed = baseline.expected.as_deref().map(|it| shortened(it.trim(), 1000));
        self.exact_answer.clone().or(printed).filter(|it| !it.is_empty())
    }

    pub fn grade(
        &self,
        sandbox: &mut Sandbox,
        baseline: Baseline,
        answer: String,
    ) -> Result<Grade, String> {
        let grade = |is_right: bool, expected| Grade {
            answer: Some(answer.clone()),
            expected,
            ..Grade::new("completed", is_right.into())
        };
        if let Some(expected) = &self.exact_answer {
            return Ok(grade(answer.trim() == expected, vec![expected.clone()]));
        }
        // Each script is given the answer and what those before it printed.
        let mut values = vec![answer.trim().to_owned()];
        let mut cause = None;
        let num_run_before = usize::from(baseline.expected.is_some());
        values.extend(baseline.expected);
        for (at, script) in self.checks.iter().enumerate().skip(num_run_before) {
            let (is_ok, output) = match script {
                Script::Checker(check) => (
                    values.get(1).is_some_and(|expected| check(&values[0], expected)),
                    String::new(),
                ),
                Script::Code(interpreter, code) => {
                    let mut arguments = vec![*interpreter, "-c", code.as_str()];
                    if *interpreter == "bash" {
                        // bash takes the first argument for the script's name.
                        arguments.push("check");
                    }
                    arguments.extend(values.iter().map(String::as_str));
                    let kept = if self.is_fc { Capture::Output } else { Capture::OutputAndErrors };
                    let reply = sandbox.run(&arguments, kept)?;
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
        if cause.is_none()
            && let Grading::Job(job) = self.grading
            && !job.is_done(&baseline.originals, sandbox)?
        {
            cause = Some(
                "The check passed inside the sandbox, but seen from outside the job is not done or an original has changed".to_owned(),
            );
        }
        let expected =
            values.get(1).map(|it| shortened(it.trim(), 1000)).filter(|it| !it.is_empty());
        Ok(Grade { cause: cause.clone(), ..grade(cause.is_none(), expected.into_iter().collect()) })
    }
}
