//! One attempt at one task, as an agent sees it. It keeps the limits, and makes the journal's entry.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use serde_json::{Map, Value};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio_util::sync::CancellationToken;

use super::environment::OUT_OF_TIME;
use super::journal::{Entry, Transcript, Usage};
use super::meter::Meter;
use super::registry::AnyEnvironment;
use super::{
    Assignment, Ending, Message, Observation, Outage, ReadyTask, Record, Reply, Services, ToolSpec,
    Turn, arguments_of,
};
use crate::table_file::NO_VALUE;

/// The tool through which an agent that can only call tools says something.
const REPLY_TOOL: &str = "reply";
const HOW_TO_REPLY: &str =
    "Send each of your replies through the tool `reply`, until it says that the task is over.";
const NO_SCORER: &str = "the environment gave `Record::Actions`, but its benchmark has no scorer to judge them; give a `Grade`";

/// A handle on the attempt. Clones share it, and once it is over no call through any of them counts.
#[derive(Clone)]
pub struct Episode(Arc<Shared>);

/// The most time, calls and turns that an episode may take.
#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub calls: usize,
    pub turns: u32,
    /// Whether `turns` is the benchmark's rule. Each call of an agent that is no model then counts as a turn.
    pub is_cap_fixed: bool,
}

struct Shared {
    /// Its `request` holds the environment's opening messages, joined.
    task: Assignment,
    /// The task's own request, which the journal keeps.
    question: String,
    /// Whether the episode may end without a grade, since it is judged afterwards.
    has_scorer: bool,
    trial: u32,
    limits: Limits,
    started: Instant,
    system_prompt: String,
    tools: Vec<Arc<ToolSpec>>,
    services: Services,
    runtime: Handle,
    halted: CancellationToken,
    state: tokio::sync::Mutex<State>,
    log: Mutex<Log>,
}

struct State {
    /// `None` once the episode is closed, so that its processes end even if a handle lives on.
    environment: Option<Box<dyn AnyEnvironment>>,
    /// Set once a step has ended it.
    outcome: Option<Result<Record, Outage>>,
    num_calls: usize,
    num_turns: u32,
    /// The texts that [`Episode::call`] has passed on. Some games repeat their rules in every turn.
    shown: HashSet<String>,
    /// What the agent said beside the call that is to come.
    remark: String,
}

/// What the agent adds to the journal's entry.
#[derive(Default)]
pub struct Log {
    pub usage: Usage,
    /// The agent's own record of the conversation. If it has messages, they take the place of the environment's.
    pub transcript: Transcript,
    pub suspected_setup_fault: Option<&'static str>,
}

// No state is left half changed by a panic in an agent, which only ever holds the handle.
impl std::panic::UnwindSafe for Episode {}
impl std::panic::RefUnwindSafe for Episode {}

impl Episode {
    pub async fn start(
        task: &ReadyTask,
        trial: u32,
        limits: Limits,
        services: Services,
    ) -> Result<Self, Outage> {
        let environment = task.definition.start(services.clone()).await?;
        let Turn { messages, tools, reads_text, takes_answer, .. } = environment.turn();
        let mut tools = tools.clone();
        let mut system_prompt = String::new();
        if let Some(Message::System(text)) = services.as_sent(messages).first() {
            system_prompt.clone_from(text);
        }
        if *takes_answer {
            tools.push(Arc::new(ToolSpec::new(
                REPLY_TOOL,
                "Gives the user your final answer, and ends the task.",
                &["text"],
            )));
        } else if *reads_text {
            tools.push(Arc::new(ToolSpec::new(
                REPLY_TOOL,
                "Sends your reply, and returns the answer to it.",
                &["text"],
            )));
            system_prompt = format!("{system_prompt}\n\n{HOW_TO_REPLY}").trim_start().to_owned();
        }
        let outcome = environment.record_at_start().map(Ok);
        let mut state = State {
            environment: Some(environment),
            outcome,
            num_calls: 0,
            num_turns: 0,
            shown: HashSet::new(),
            remark: String::new(),
        };
        Ok(Episode(Arc::new(Shared {
            task: Assignment { request: state.unread_messages().text, ..task.assignment.clone() },
            question: task.assignment.request.clone(),
            has_scorer: task.definition.has_scorer(),
            trial,
            limits,
            started: Instant::now(),
            system_prompt,
            tools,
            services,
            runtime: Handle::current(),
            halted: CancellationToken::new(),
            state: state.into(),
            log: Mutex::default(),
        })))
    }

    /// What the agent is asked to do.
    pub fn task(&self) -> &Assignment {
        &self.0.task
    }

    /// Which attempt at the task this is, from 1.
    pub fn trial(&self) -> u32 {
        self.0.trial
    }

    /// What a model would be told first, such as the date and the rules of the workplace.
    pub fn system_prompt(&self) -> &str {
        &self.0.system_prompt
    }

    /// The tools that this task offers. A game that is played in text has one, `reply`.
    pub fn tools(&self) -> &[Arc<ToolSpec>] {
        &self.0.tools
    }

    /// How long the attempt may take in all.
    pub fn time_limit(&self) -> Duration {
        self.0.limits.time
    }

    /// Calls a tool, by either of its names, with a JSON object. A null is an argument left out.
    ///
    /// If the tool is slow this blocks, and other episodes go on in other threads.
    pub fn call(&self, tool: &str, arguments: &Value) -> Observation {
        let _context = self.0.runtime.enter();
        let mut call = pin!(self.call_async(tool, arguments));
        call.as_mut().now_or_never().unwrap_or_else(|| match self.0.runtime.runtime_flavor() {
            RuntimeFlavor::MultiThread => {
                tokio::task::block_in_place(|| futures::executor::block_on(call))
            }
            _ => futures::executor::block_on(call),
        })
    }

    /// Like [`Episode::call`], without blocking.
    pub async fn call_async(&self, tool: &str, arguments: &Value) -> Observation {
        self.call_with(tool, arguments_of(arguments.clone())).await
    }

    /// Adds one reply's tokens to the episode's cost.
    pub fn count_tokens(&self, input_tokens: u32, output_tokens: u32) {
        let usage = Usage {
            num_requests: Some(1),
            input_tokens: Some(input_tokens),
            output_tokens: Some(output_tokens),
            ..Usage::default()
        };
        let usage = self.meter().record(None, usage);
        self.log().usage.add(usage);
    }

    /// Like [`Episode::call_async`], for arguments that may be a text which could not be read as a JSON object.
    pub async fn call_with(
        &self,
        tool: &str,
        arguments: Result<Map<String, Value>, String>,
    ) -> Observation {
        let state = &mut *self.0.state.lock().await;
        let Limits { calls, turns, is_cap_fixed, .. } = self.0.limits;
        let Some(turn) = state.open_turn() else {
            return Observation::error("the episode is over");
        };
        if is_cap_fixed && state.num_turns >= turns {
            return Observation::error(format!("an episode may make only {turns} calls"));
        }
        let first_text = arguments.as_ref().ok().and_then(|it| it.values().next()?.as_str());
        let reply = match first_text {
            Some(text) if tool == REPLY_TOOL && (turn.reads_text || turn.takes_answer) => {
                Reply::from_text(text)
            }
            _ if turn.tools.is_empty() => {
                return Observation::error("the only tool is `reply`, which takes `text`");
            }
            _ => {
                let mut reply = Reply::calling(state.num_calls, tool, arguments);
                reply.text = std::mem::take(&mut state.remark);
                reply
            }
        };
        self.advance(state, reply).await;
        if state.num_calls > calls {
            return Observation::error(format!("an episode may make only {calls} calls"));
        }
        state.unread_messages()
    }

    /// Takes what the agent said beside its next call, where its words and its calls come apart.
    pub async fn remark(&self, text: &str) {
        self.0.state.lock().await.remark = text.to_owned();
    }

    /// The conversation as it stands, or `None` if the episode is over.
    pub async fn turn(&self) -> Option<Turn> {
        let state = self.0.state.lock().await;
        if state.num_calls > self.0.limits.calls {
            return None;
        }
        let turn = state.open_turn()?;
        Some(Turn {
            messages: self.0.services.as_sent(&turn.messages),
            tools: turn.tools.clone(),
            ..*turn
        })
    }

    /// How it ends, if a step has ended it or it has met a limit. That is for an agent which no loop of ours watches.
    pub async fn forced_ending(&self) -> Option<Ending> {
        let state = self.0.state.lock().await;
        let limits = self.0.limits;
        if state.outcome.is_some() || state.num_calls > limits.calls {
            // `close` knows the cause of either.
            Some(Ending::Answered(String::new()))
        } else if limits.is_cap_fixed && state.num_turns >= limits.turns {
            Some(self.out_of_turns())
        } else if self.0.started.elapsed() > limits.time {
            Some(self.out_of_time())
        } else {
            None
        }
    }

    /// Gives the environment a reply. It does nothing once the episode is over.
    pub async fn step(&self, reply: Reply) {
        self.advance(&mut *self.0.state.lock().await, reply).await;
    }

    /// Why a reply is neither a call nor an answer.
    pub fn flaw_of(&self, reply: &Reply) -> Option<&'static str> {
        let tool_names: Vec<_> = self.0.tools.iter().map(|it| it.name.as_str()).collect();
        reply.find_flaw(&tool_names)
    }

    /// The text that tells a model how to write its calls as ReAct.
    pub fn react_protocol(&self) -> &str {
        &self.0.services.react_protocol
    }

    /// What has been said since the agent last spoke, as one text.
    pub async fn unread_messages(&self) -> Observation {
        self.0.state.lock().await.unread_messages()
    }

    /// Whether the agent has made no call and given no reply.
    pub async fn is_untouched(&self) -> bool {
        self.0.state.lock().await.num_turns == 0
    }

    pub async fn transcript_length(&self) -> usize {
        let state = self.0.state.lock().await;
        state.environment.as_ref().map_or(0, |it| self.0.services.as_sent(it.transcript()).len())
    }

    pub fn meter(&self) -> &Meter {
        &self.0.services.meter
    }

    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// Whether its steps wait for other models, whose time is not the agent's.
    pub fn has_roles(&self) -> bool {
        self.0.services.has_roles()
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.0.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn out_of_time(&self) -> Ending {
        Ending::Failed(format!("{OUT_OF_TIME} of {} s", self.time_limit().as_secs_f64()))
    }

    pub fn out_of_turns(&self) -> Ending {
        Ending::Failed(format!("Stopped at the limit of {} turns", self.0.limits.turns))
    }

    /// Drops any step that is under way, and takes no more.
    pub fn halt(&self) {
        self.0.halted.cancel();
    }

    /// Ends the episode, and gives its journal entry. What a step decided stands, whatever befell the agent afterwards.
    pub async fn close(&self, outcome: Result<Ending, Outage>) -> Entry {
        self.halt();
        let Shared { task, question, trial, limits, started, services, .. } = &*self.0;
        let mut state = self.0.state.lock().await;
        let mut entry = Entry::open(
            &task.task_id,
            *trial,
            question,
            &Outage::Passing("the episode was over".to_owned()),
        );
        let Some(mut environment) = state.environment.take() else { return entry };
        let outcome = outcome.map(|ending| match ending {
            _ if state.num_calls > limits.calls => {
                Ending::Failed(format!("Stopped at the limit of {} calls", limits.calls))
            }
            // Such an error would read as none.
            Ending::Failed(cause) if cause.is_empty() || NO_VALUE.contains(&cause.as_str()) => {
                Ending::Failed(format!("The agent failed: `{cause}`"))
            }
            other => other,
        });
        let is_agents_ending = state.outcome.is_none();
        match (state.outcome.take(), outcome) {
            (Some(Ok(record)), _) => entry.set_record(record),
            (None, Ok(ending)) => {
                entry.error = ending.error().to_owned();
                entry.set_record(environment.finish(ending).await);
            }
            (Some(Err(outage)), _) | (None, Err(outage)) => {
                if let Some(Record::Actions { actions, .. }) =
                    environment.finish(Ending::Answered(String::new())).now_or_never()
                {
                    entry.actions = actions;
                }
                entry.leave_open(&outage);
            }
        }
        if entry.outage.is_none() && entry.grade.is_none() && !self.0.has_scorer {
            entry.leave_open(&Outage::Fatal(NO_SCORER.to_owned()));
        }
        let Log { usage, mut transcript, suspected_setup_fault } = std::mem::take(&mut *self.log());
        if transcript.messages.is_empty() {
            transcript.messages = services
                .as_sent(environment.transcript())
                .iter()
                .map(Message::to_journal)
                .collect();
        }
        transcript.role_calls = services.take_role_calls();
        Entry {
            usage,
            transcript,
            suspected_setup_fault,
            has_moved: state.num_turns > 0 || is_agents_ending,
            duration_ms: started.elapsed().as_millis() as u64,
            ..entry
        }
    }

    async fn advance(&self, state: &mut State, mut reply: Reply) {
        if state.outcome.is_some() {
            return;
        }
        let Some(environment) = state.environment.as_mut() else { return };
        let allowed = self.0.limits.calls.saturating_sub(state.num_calls);
        state.num_calls += reply.calls.len();
        state.num_turns += 1;
        if allowed == 0 && !reply.calls.is_empty() {
            return;
        }
        reply.calls.truncate(allowed);
        reply.flaw = self.flaw_of(&reply);
        if let Some(outcome) = self.0.halted.run_until_cancelled(environment.step(reply)).await {
            state.outcome = outcome.transpose();
        }
    }
}

impl State {
    /// The environment's conversation, unless a step has ended the episode or it is closed.
    fn open_turn(&self) -> Option<&Turn> {
        if self.outcome.is_some() {
            return None;
        }
        Some(self.environment.as_ref()?.turn())
    }

    fn unread_messages(&mut self) -> Observation {
        let messages = self.environment.as_ref().map_or(&[][..], |it| &it.turn().messages);
        let start = messages
            .iter()
            .rposition(|it| matches!(it, Message::Assistant(_)))
            .map_or(0, |at| at + 1);
        let mut texts = Vec::new();
        let mut is_error = false;
        for (at, message) in messages.iter().enumerate().skip(start) {
            match message {
                Message::System(_) => {}
                Message::Tool { observation, .. } => {
                    is_error |= observation.is_error;
                    texts.push(observation.text.clone());
                }
                // A text that was shown before is left out, unless it is the last.
                _ if !self.shown.insert(message.text().to_owned()) && at + 1 < messages.len() => {}
                Message::Example(text) => texts.push(format!("Example reply:\n{text}")),
                other => texts.push(other.text().to_owned()),
            }
        }
        if self.outcome.is_some()
            && !texts.last().is_some_and(|it| it.ends_with("The task is over."))
        {
            texts.push("The task is over.".to_owned());
        }
        Observation { text: texts.join("\n\n"), is_error }
    }
}
