//! One episode of WorkBench.
//!
//! A call is written down first and then executed from that text, so a replay cannot differ from it.

use std::sync::Arc;

use tokio::runtime::{Handle, RuntimeFlavor};
use workbench_core::episode::{
    Call, Ending, Environment, Observation, Outage, Record, Reply, Turn, native_name,
};
use workbench_core::python::{self, Literal};

use crate::action::Action;
use crate::conversation::{Exchange, SAY, SimulatedUser, TEXT};
use crate::faults::{Fault, Faults};
use crate::sandbox::{Failure, Sandbox, Session};

/// One episode's copy of the company, and what the agent has done to it.
pub struct Workplace {
    session: OwnedSession,
    turn: Turn,
    actions: Vec<String>,
    has_changed: bool,
    /// Whether what the agent says is recorded among its actions.
    records_speech: bool,
    /// Without one, the agent is heard but never answered.
    user: Option<SimulatedUser>,
    faults: Option<Faults>,
}

self_cell::self_cell!(
    struct OwnedSession {
        owner: Arc<Sandbox>,
        #[covariant]
        dependent: Session,
    }
);

impl Environment for Workplace {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        self.remark(&reply.commentary);
        if reply.calls.is_empty() || reply.flaw.is_some() {
            return self.take_words(&reply).await;
        }
        self.remark(&reply.text);
        // The agent reads the user's reply only after all of these calls, so none may be recorded as if it came later.
        let mut results = Vec::new();
        for call in &reply.calls {
            results.push(if self.is_speech(call) { None } else { Some(self.execute(call)?) });
        }
        for (call, result) in reply.calls.iter().zip(results) {
            let observation = match result {
                Some(observation) => observation,
                None => self.speak(call).await?,
            };
            self.turn.answer(call, observation);
        }
        Ok(None)
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        Record::Actions { actions: self.actions.clone(), ending }
    }
}

impl Workplace {
    pub(crate) fn new(
        sandbox: Arc<Sandbox>,
        turn: Turn,
        user: Option<SimulatedUser>,
        faults: Option<Faults>,
    ) -> Self {
        Workplace {
            records_speech: sandbox.own.has_user,
            session: OwnedSession::new(sandbox, |sandbox| Session::new(sandbox)),
            turn,
            actions: Vec::new(),
            has_changed: false,
            user,
            faults,
        }
    }

    /// Takes a reply that makes no call. It ends the episode, unless the user answers it.
    async fn take_words(&mut self, reply: &Reply) -> Result<Option<Record>, Outage> {
        if reply.flaw.is_none()
            && let Some(answer) = self.users_reply_to(&reply.text).await?
        {
            self.record(&Exchange { text: reply.text.clone(), reply: Some(answer.clone()) });
            self.turn.say(answer);
            return Ok(None);
        }
        let ending = reply.ending(self.has_changed);
        // An episode that fails has no final answer, but its last words were still said.
        if !ending.error().is_empty() {
            self.remark(&reply.text);
        }
        Ok(Some(self.finish(ending).await))
    }

    /// Records words that wait for no reply, such as those beside a call.
    fn remark(&mut self, text: &str) {
        if !self.records_speech || text.trim().is_empty() {
            return;
        }
        if let Some(user) = &mut self.user {
            user.hear(text);
        }
        self.record(&Exchange { text: text.to_owned(), reply: None });
    }

    fn is_speech(&self, call: &Call) -> bool {
        self.records_speech && native_name(&call.name) == native_name(SAY)
    }

    async fn speak(&mut self, call: &Call) -> Result<Observation, Outage> {
        let given = call.arguments.as_ref().ok().and_then(|it| it.get(TEXT)?.as_str());
        let Some(text) = given.filter(|it| !it.trim().is_empty()) else {
            return Ok(Observation::error(format!("`{TEXT}` is required")));
        };
        let reply = self.users_reply_to(text).await?;
        let exchange = Exchange { text: text.to_owned(), reply };
        self.record(&exchange);
        Ok(Observation::data(exchange.result()))
    }

    async fn users_reply_to(&mut self, text: &str) -> Result<Option<String>, Outage> {
        match &mut self.user {
            Some(user) => user.reply_to(text).await,
            None => Ok(None),
        }
    }

    fn record(&mut self, exchange: &Exchange) {
        self.actions.push(exchange.action().to_string());
    }

    fn execute(&mut self, Call { name, arguments, .. }: &Call) -> Result<Observation, Outage> {
        let wanted = native_name(name);
        let offered = self.turn.tools.iter().find(|tool| tool.native_name == wanted);
        let sandbox = self.session.borrow_owner();
        let own = offered.and_then(|tool| sandbox.own_tool(&tool.name));
        // A suite's own tool may declare a name that Python reserves.
        let parameter = |name: &String| match own {
            Some(tool) if tool.parameters.iter().any(|it| it.name == *name) => name.clone(),
            _ => identifier(name),
        };
        let written = Action {
            // Without its dot, a tool that was not offered is unknown on replay too.
            tool: offered.map_or_else(|| identifier(&wanted), |tool| tool.name.clone()),
            arguments: match arguments {
                Ok(given) => {
                    let given = given.iter().filter(|(_, value)| !value.is_null());
                    given
                        .map(|(name, value)| (parameter(name), Literal::from(value).into_text()))
                        .collect()
                }
                Err(text) => vec![("unreadable_arguments".to_owned(), text.clone())],
            },
        };
        let fault = match (&mut self.faults, offered, arguments) {
            (Some(faults), Some(tool), Ok(_)) => faults.next(&tool.name),
            _ => None,
        };
        if fault == Some(Fault::Before) {
            return Ok(Observation::error(Fault::Before.message()));
        }
        let text = written.to_string();
        self.actions.push(text.clone());
        let Some(tool) = offered else {
            return Ok(Observation::unknown_tool(name, &self.turn.tools));
        };
        if arguments.is_err() {
            return Ok(Observation::error("the arguments are not one JSON object"));
        }
        // A suite's own tool waits for another process, and other episodes should not wait with it.
        let is_slow = self.session.borrow_owner().own_tool(&tool.name).is_some()
            && Handle::try_current()
                .is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
        let mut call = || {
            text.parse().and_then(|action: Action| {
                self.session.with_dependent_mut(|_, session| action.call(session))
            })
        };
        let outcome = if is_slow { tokio::task::block_in_place(call) } else { call() };
        self.has_changed |= outcome.is_ok() && !tool.is_read_only;
        match outcome {
            Err(Failure::Unavailable(cause)) => Err(Outage::Passing(cause)),
            _ if fault == Some(Fault::After) => Ok(Observation::error(Fault::After.message())),
            Ok(observed) => Ok(Observation::data(
                observed.as_str().map_or_else(|| observed.to_string(), str::to_owned),
            )),
            Err(failure) => Ok(Observation::error(failure)),
        }
    }
}

/// The name itself if Python would take it, or else one that no tool or parameter has.
fn identifier(name: &str) -> String {
    let probe = Action::new(name, &[(name, "")]);
    let text = probe.to_string();
    if name.is_ascii() && python::parse(&text).is_ok() && text.parse().as_ref() == Ok(&probe) {
        return name.to_owned();
    }
    format!("invalid_{}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}
