//! An episode of a shell task, under either release's protocol.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use tokio::task::spawn_blocking;
use workbench_core::episode::{
    Ending, Environment, Grade, Observation, Outage, Record, Reply, Texts, ToolSpec, Turn,
};
use workbench_core::python::Literal;

use super::sandbox::{COMMAND_SECONDS, Killer, Sandbox};
use super::task::{Baseline, ShellTask};
use super::terminal::as_shown;
use crate::task_sets::{self, SUBMITTED};

/// The longest output that is shown whole, in characters.
const MAX_OUTPUT_CHARACTERS: usize = 800;
/// How much of a longer output is shown.
const CUT_OUTPUT_CHARACTERS: usize = 780;

/// One episode: the agent's conversation, and the sandbox that its commands run in.
pub struct ShellEpisode {
    task: Arc<ShellTask>,
    texts: Texts,
    sandbox: Arc<Mutex<Sandbox>>,
    killer: Killer,
    is_set_up: bool,
    baseline: Baseline,
    turn: Turn,
}

#[derive(Debug, PartialEq)]
enum Move {
    Run(String),
    Submit(String),
}

pub fn tools(texts: &Texts) -> Vec<Arc<ToolSpec>> {
    let bash =
        ToolSpec { is_destructive: true, ..task_sets::tool(texts, "bash_action", &["script"]) };
    [
        bash,
        task_sets::tool(texts, "answer_action", &["answer"]),
        task_sets::tool(texts, "finish_action", &["thought"]),
    ]
    .map(Arc::new)
    .into()
}

impl ShellEpisode {
    pub async fn start(task: Arc<ShellTask>, texts: Texts) -> Result<Self, Outage> {
        let machine = task.machine.clone();
        let sandbox = spawn_blocking(move || Sandbox::start(&machine))
            .await
            .unwrap_or_else(|cause| Err(cause.to_string()))
            .map_err(Outage::Passing)?;
        let turn = if task.is_fc {
            Turn::with_tools(texts.get("fc.system"), &task.description, tools(&texts))
        } else {
            let request = texts.fill("v0.2.task", &[("task", &task.description)]);
            Turn::of_texts([texts.messages("v0.2.opening"), vec![request]].concat())
        };
        let mut attempt = ShellEpisode {
            task,
            texts,
            killer: sandbox.killer(),
            sandbox: Arc::new(sandbox.into()),
            is_set_up: false,
            baseline: Baseline::default(),
            turn,
        };
        attempt.is_set_up = attempt.in_sandbox(ShellTask::set_up).await.map_err(Outage::Passing)?;
        if attempt.is_set_up {
            attempt.baseline =
                attempt.in_sandbox(ShellTask::take_baseline).await.map_err(Outage::Passing)?;
        }
        Ok(attempt)
    }

    /// Does work in the sandbox, on a thread that may block. If the future is dropped meanwhile, the sandbox is
    /// killed.
    async fn in_sandbox<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ShellTask, &mut Sandbox) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let task = self.task.clone();
        let sandbox = self.sandbox.clone();
        let guard = self.killer.arm();
        let outcome = spawn_blocking(move || {
            work(&task, &mut sandbox.lock().unwrap_or_else(PoisonError::into_inner))
        })
        .await;
        guard.disarm();
        outcome.unwrap_or_else(|cause| Err(cause.to_string()))
    }

    /// Makes a move, and gives what the shell printed. The `Err` is the grade, if the move ended the episode.
    async fn make_move(&self, chosen: Move) -> Result<String, Grade> {
        let outcome = match chosen {
            Move::Run(script) => self.run(script).await,
            Move::Submit(answer) => {
                let baseline = self.baseline.clone();
                match self.in_sandbox(|task, sandbox| task.grade(sandbox, baseline, answer)).await {
                    Ok(grade) => return Err(grade),
                    Err(cause) => Err(cause),
                }
            }
        };
        outcome.map_err(|cause| Grade::failed("task error", cause))
    }

    async fn run(&self, script: String) -> Result<String, String> {
        let started = Instant::now();
        let reply =
            self.in_sandbox(move |task, sandbox| sandbox.type_script(&script, task.is_fc)).await?;
        let text = match as_shown(&reply.output).trim_end() {
            "" => self.texts.get("no_output").to_owned(),
            output if output.chars().count() > MAX_OUTPUT_CHARACTERS => {
                let start: String = output.chars().take(CUT_OUTPUT_CHARACTERS).collect();
                self.texts.fill("output", &[("text", &self.texts.fill("cut", &[("text", &start)]))])
            }
            output => self.texts.fill("output", &[("text", output)]),
        };
        // v0.2 carries on even if the shell's prompt did not come back.
        if reply.is_ok || !self.task.is_fc {
            Ok(text)
        } else if started.elapsed().as_secs() < COMMAND_SECONDS {
            Err(format!(
                "The shell ended, as it does on `exit` or on a failure after `set -e`. {text}"
            ))
        } else {
            Err(format!("There was no prompt within {COMMAND_SECONDS} seconds. {text}"))
        }
    }

    /// Says what was expected even if nothing was submitted, where that is known beforehand.
    fn with_expected(&self, mut grade: Grade) -> Record {
        if grade.expected.is_empty() {
            grade.expected.extend(self.task.known_answer(&self.baseline));
        }
        grade.into()
    }

    async fn step_in_fc(&mut self, reply: &Reply) -> Option<Grade> {
        let Some((call, others)) = reply.calls.split_first() else {
            self.turn.say(self.texts.get("fc.no_call"));
            return None;
        };
        let outcome = match task_sets::first_argument(call, &self.turn.tools)
            .map(|it| Literal::from(it).into_text())
        {
            Ok(script) if call.name == "bash_action" => {
                self.make_move(Move::Run(script)).await.map(Observation::data)
            }
            Ok(answer) => self.make_move(Move::Submit(answer)).await.map(Observation::data),
            Err(complaint) => Ok(complaint),
        };
        self.turn.answer(
            call,
            match &outcome {
                Ok(observation) => observation.clone(),
                Err(Grade { status, cause: Some(cause), .. }) if status == "task error" => {
                    Observation::error(cause)
                }
                Err(_) => Observation::data(SUBMITTED),
            },
        );
        for call in others {
            self.turn.answer(call, task_sets::extra_call_error());
        }
        outcome.err()
    }

    async fn step_in_v0_2(&mut self, reply: &str) -> Option<Grade> {
        let Some(chosen) = move_in(reply) else {
            return Some(Grade::failed(
                "agent invalid action",
                "The reply has no `Act:` with `bash`, `finish` or `answer(…)`",
            ));
        };
        self.make_move(chosen).await.map(|text| self.turn.say(text)).err()
    }
}

impl Environment for ShellEpisode {
    fn idle_reply(&self) -> Option<Reply> {
        Some(if self.task.is_fc {
            task_sets::calling("finish_action", "thought", "")
        } else {
            Reply::saying("Act: finish")
        })
    }

    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        let grade = if self.task.is_fc {
            self.step_in_fc(&reply).await
        } else {
            self.step_in_v0_2(reply.whole_text()).await
        };
        Ok(grade.map(|it| self.with_expected(it)))
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        self.with_expected(Grade::cut_short(&ending))
    }

    /// Ends the episode at once if its init script failed, which upstream counts against the agent.
    fn record_at_start(&self) -> Option<Record> {
        (!self.is_set_up).then(|| Grade::failed("unknown", "The task's init script failed").into())
    }
}

/// The last action of a v0.2 reply that can be read.
fn move_in(reply: &str) -> Option<Move> {
    let lines: Vec<_> =
        regex!(r"Act:\s*(.+)").captures_iter(reply).filter_map(|found| found.get(1)).collect();
    lines.iter().rev().find_map(|line| match line.as_str().to_lowercase() {
        action if action.starts_with("bash") => {
            let blocks: Vec<_> = regex!("(?s)```bash\n(.*?)\n```")
                .captures_iter(reply)
                .map(|found| found[1].to_owned())
                .collect();
            Some(Move::Run(blocks.join("\n\n")))
        }
        // Upstream's checks get Python's word for no answer.
        action if action.starts_with("finish") => Some(Move::Submit("None".to_owned())),
        action if action.starts_with("answer") => {
            Some(Move::Submit(line.as_str().split_once('(')?.1.rsplit_once(')')?.0.to_owned()))
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::{Move, move_in};

    #[test]
    fn the_last_action_that_can_be_read_counts() {
        let blocks =
            "```bash\nls\n```\nAct: finish\nAct:\n\n BASH\n```bash\npwd\n```\nAct: answer 3";
        assert_eq!(move_in(blocks), Some(Move::Run("ls\n\npwd".to_owned())));
        assert_eq!(move_in("Act: Answer(f(x)) thanks"), Some(Move::Submit("f(x)".to_owned())));
        assert_eq!(move_in("act: finish"), None);
    }
}
