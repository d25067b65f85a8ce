//! One attempt at one task, as an agent sees it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::{Assignment, Ending, Environment, Observation, Outage, Rounds, ToolSpec, World};
use crate::formats::journal::{Entry, Grade, Transcript};
use crate::formats::results::Usage;

/// A handle on the attempt. Clones share it, and once it is over no call through any of them counts.
#[derive(Clone)]
pub struct Episode(Arc<Shared>);

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub calls: usize,
}

struct Shared {
    task: Assignment,
    trial: u32,
    limits: Limits,
    started: Instant,
    system_prompt: String,
    tools: Vec<Arc<ToolSpec>>,
    rounds: Option<Rounds>,
    state: Mutex<State>,
}

struct State {
    /// `None` once the episode is over.
    world: Option<Box<dyn World>>,
    num_calls: usize,
    /// Since a model's latest reply. Other agents have none.
    num_calls_in_reply: Option<usize>,
    usage: Usage,
    transcript: Transcript,
}

impl Episode {
    pub(crate) fn start(
        environment: &dyn Environment,
        task: Assignment,
        trial: u32,
        limits: Limits,
    ) -> Self {
        let world = environment.start(&task);
        let (system_prompt, tools, rounds) = (world.system_prompt(), world.tools(), world.rounds());
        let state = State {
            world: Some(world),
            num_calls: 0,
            num_calls_in_reply: None,
            usage: Usage::default(),
            transcript: Transcript::default(),
        };
        Episode(Arc::new(Shared {
            task,
            trial,
            limits,
            started: Instant::now(),
            system_prompt,
            tools,
            rounds,
            state: Mutex::new(state),
        }))
    }

    /// What the agent is asked to do.
    pub fn task(&self) -> &Assignment {
        &self.0.task
    }

    /// From 1.
    pub fn trial(&self) -> u32 {
        self.0.trial
    }

    /// What a model would be told first: the date, and the rules of the workplace.
    pub fn system_prompt(&self) -> &str {
        &self.0.system_prompt
    }

    /// The tools that this task offers.
    pub fn tools(&self) -> &[Arc<ToolSpec>] {
        &self.0.tools
    }

    /// How long the attempt may take in all.
    pub fn time_limit(&self) -> Duration {
        self.0.limits.time
    }

    /// Calls a tool, by either of its names, with a JSON object. A null is an argument left out.
    pub fn call(&self, tool: &str, arguments: &Value) -> Observation {
        match arguments {
            Value::Object(arguments) => self.call_with(tool, Ok(arguments)),
            Value::Null => self.call_with(tool, Ok(&Map::new())),
            other => self.call_with(tool, Err(&other.to_string())),
        }
    }

    /// Adds one reply's tokens to the episode's cost.
    pub fn count_tokens(&self, input_tokens: u32, output_tokens: u32) {
        let (input_tokens, output_tokens) = (Some(input_tokens), Some(output_tokens));
        self.add_usage(Usage { input_tokens, output_tokens, ..Usage::default() });
    }

    pub(crate) fn call_with(
        &self,
        tool: &str,
        arguments: Result<&Map<String, Value>, &str>,
    ) -> Observation {
        let state = &mut *self.state();
        state.num_calls += 1;
        state.num_calls_in_reply = state.num_calls_in_reply.map(|count| count + 1);
        let limit = match (self.0.rounds, state.num_calls_in_reply) {
            (Some(rounds), None) => self.0.limits.calls.min(rounds.limit as usize),
            (Some(rounds), Some(2..)) if rounds.is_one_call_each => {
                return Observation::error("only the first call of a reply is made");
            }
            _ => self.0.limits.calls,
        };
        let observation = match &mut state.world {
            Some(world) if state.num_calls <= limit => world.call(tool, arguments),
            Some(_) => {
                return Observation::error(format!("an episode may make only {limit} calls"));
            }
            None => return Observation::error("the episode is over"),
        };
        // Such a world cannot be replayed, so what it answered is kept.
        if self.0.rounds.is_some() && state.num_calls_in_reply.is_none() {
            let call =
                json!({"function": {"name": tool, "arguments": json!(arguments.ok()).to_string()}});
            state.transcript.messages.extend([
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "content": observation.text}),
            ]);
        }
        observation
    }

    pub(crate) fn prepare(&self) -> Result<(), Outage> {
        self.state().world.as_mut().map_or(Ok(()), |world| world.prepare())
    }

    pub(crate) fn text_protocol(&self) -> String {
        self.state().world.as_ref().map(|world| world.text_protocol()).unwrap_or_default()
    }

    pub(crate) fn rounds(&self) -> Option<Rounds> {
        self.0.rounds
    }

    pub(crate) fn begin_reply(&self) {
        self.state().num_calls_in_reply = Some(0);
    }

    pub(crate) fn grade(&self) -> Option<Grade> {
        self.state().world.as_ref()?.grade()
    }

    /// A total is known only if every reply gave its part.
    pub(crate) fn add_usage(&self, reply: Usage) {
        let total = &mut self.state().usage;
        let zero = Usage {
            num_requests: Some(0),
            input_tokens: Some(0),
            output_tokens: Some(0),
            billed_usd: Some(0.0),
        };
        let before = if total.num_requests.is_none() { zero } else { *total };
        let add = |before: Option<u32>, more: Option<u32>| Some(before?.saturating_add(more?));
        *total = Usage {
            num_requests: add(before.num_requests, Some(1)),
            input_tokens: add(before.input_tokens, reply.input_tokens),
            output_tokens: add(before.output_tokens, reply.output_tokens),
            billed_usd: before.billed_usd.zip(reply.billed_usd).map(|(before, more)| before + more),
        };
    }

    pub(crate) fn with_transcript<T>(&self, use_it: impl FnOnce(&mut Transcript) -> T) -> T {
        use_it(&mut self.state().transcript)
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.state().world.as_ref().is_some_and(|world| world.has_changed())
    }

    pub(crate) fn out_of_time(&self) -> Ending {
        Ending::Failed(format!(
            "Stopped at the time limit of {} s",
            self.time_limit().as_secs_f64()
        ))
    }

    /// Ends it. Whatever was done is kept, however it ended.
    pub(crate) fn close(&self, outcome: Result<Ending, Outage>) -> Entry {
        let grade = self.grade();
        let (Shared { task, trial, limits, started, .. }, mut state) = (&*self.0, self.state());
        // What was submitted stands, whatever befell the agent afterwards.
        let outcome = outcome.or_else(|outage| {
            grade.as_ref().map(|_| Ending::Answered(String::new())).ok_or(outage)
        });
        let (final_answer, error) = match &outcome {
            Ok(_) if state.num_calls > limits.calls => {
                (None, format!("Stopped at the limit of {} calls", limits.calls))
            }
            Ok(Ending::Answered(answer)) => (Some(answer.clone()), String::new()),
            // An empty error would read as none.
            Ok(Ending::Failed(cause)) if !crate::formats::results::is_error(cause) => {
                (None, format!("The agent failed: `{cause}`"))
            }
            Ok(Ending::Failed(cause)) => (None, cause.clone()),
            Err(_) => (None, String::new()),
        };
        let is_unsubmitted = self.0.rounds.is_some() && outcome.is_ok();
        Entry {
            grade: grade.or_else(|| is_unsubmitted.then(|| Grade::unsubmitted(&error))),
            task_id: task.task_id.clone(),
            trial: *trial,
            task: task.request.clone(),
            outage: outcome.err().map(|outage| outage.to_string()),
            actions: state.world.take().map(|world| world.actions()).unwrap_or_default(),
            error,
            final_answer,
            usage: state.usage,
            duration_ms: started.elapsed().as_millis() as u64,
            transcript: std::mem::take(&mut state.transcript),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
