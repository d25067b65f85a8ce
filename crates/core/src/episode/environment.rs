//! One episode's state and conversation, and the ways in which it can end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, Message, Observation, Reply, ToolSpec};

/// The `error` of an episode whose conversation outgrew its model. Reports count it by these words, which are upstream's.
pub const CONTEXT_EXCEEDED: &str = "Context window exceeded";
pub(super) const OUT_OF_TIME: &str = "Stopped at the time limit";

/// What one episode acts on. It keeps the conversation itself, since some games edit theirs or keep several.
pub trait Environment: Send + 'static {
    /// What the agent is shown next.
    fn turn(&self) -> &Turn;

    /// Acts on the agent's reply, and gives a record if that ended the episode. The future is dropped if the run is
    /// stopped or time runs out.
    fn step(&mut self, reply: Reply)
    -> impl Future<Output = Result<Option<Record>, Outage>> + Send;

    /// Ends an episode that no step ended: the agent left, failed or met a limit.
    fn finish(&mut self, ending: Ending) -> impl Future<Output = Record> + Send {
        async move { Grade::cut_short(&ending).into() }
    }

    /// The record of an episode that is over before the agent has been asked anything.
    fn record_at_start(&self) -> Option<Record> {
        None
    }

    /// How an agent gives up at once, where even that can score.
    fn idle_reply(&self) -> Option<Reply> {
        None
    }

    /// A legal move, chosen by chance alone, where there is such a thing. `audit` plays these for the score's floor.
    fn random_reply(&self, _seed: u64) -> Option<Reply> {
        None
    }

    /// All that was said, for the journal.
    fn transcript(&self) -> &[Message] {
        &self.turn().messages
    }
}

/// A conversation in which it is the agent's turn.
#[derive(Clone, Default)]
pub struct Turn {
    pub messages: Vec<Message>,
    pub tools: Vec<Arc<ToolSpec>>,
    /// Whether a model is sent only the first and the latest messages, as in AgentBench v0.2.
    pub is_windowed: bool,
    /// Whether a reply's text is a move. An agent that can only call tools then gets a tool to reply with.
    pub reads_text: bool,
    /// Whether the last reply's text is graded. Such an agent then gets that tool too.
    pub takes_answer: bool,
}

/// What the journal keeps of how an episode went.
#[derive(Clone, Debug)]
pub enum Record {
    /// The agent's calls, for a benchmark whose [`scorer`](super::Benchmark::scorer) judges them afterwards.
    Actions {
        actions: Vec<String>,
        ending: Ending,
    },
    Graded(Grade),
}

/// The verdict of an environment that grades itself.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grade {
    /// How the episode ended, and not whether it was right. It is one of AgentBench's statuses, such as `completed`.
    pub status: String,
    /// From 0 to 1.
    pub reward: f64,
    /// The environment's own account, as its benchmark defines it.
    #[serde(default)]
    pub result: Value,
    pub answer: Option<String>,
    pub expected: Vec<String>,
    /// Why the reward is what it is, where the answer and what was expected do not show that.
    pub cause: Option<String>,
}

/// How an agent's attempt ended. Either way it gets a verdict, and no second try.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With its last words.
    Answered(String),
    /// Through its own fault, so that it cannot be correct.
    Failed(String),
}

/// A failure that is not the agent's. The task stays open, and has no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Outage {
    /// The failure may not last, so the run goes on with other tasks.
    #[error("{0}")]
    Passing(String),
    /// Every task would meet it, so the run stops.
    #[error("{0}")]
    Fatal(String),
}

impl Turn {
    /// The start of a conversation in which the agent acts by calling tools.
    pub fn with_tools(system_prompt: &str, request: &str, tools: Vec<Arc<ToolSpec>>) -> Self {
        let messages =
            vec![Message::System(system_prompt.to_owned()), Message::User(request.to_owned())];
        Turn { messages, tools, ..Turn::default() }
    }

    /// The start of a windowed conversation in plain text. The texts are the user's and the agent's by turns.
    pub fn of_texts(texts: impl IntoIterator<Item: Into<String>>) -> Self {
        let message = |(at, text): (usize, String)| {
            if at % 2 == 0 { Message::User(text) } else { Message::Example(text) }
        };
        let messages = texts.into_iter().map(Into::into).enumerate().map(message).collect();
        Turn {
            messages,
            tools: Vec::new(),
            is_windowed: true,
            reads_text: true,
            takes_answer: false,
        }
    }

    /// Adds the agent's reply.
    pub fn hear(&mut self, reply: &Reply) {
        self.messages.push(Message::Assistant(reply.clone()));
    }

    /// Adds a message to the agent.
    pub fn say(&mut self, text: impl Into<String>) {
        self.messages.push(Message::User(text.into()));
    }

    /// Adds what a call gave. Endpoints insist on one for every call.
    pub fn answer(&mut self, call: &Call, observation: Observation) {
        self.messages.push(Message::Tool { call_id: call.id.clone(), observation });
    }
}

impl Grade {
    /// A grade with nothing to explain it yet.
    pub fn new(status: &str, reward: f64) -> Self {
        Grade {
            status: status.to_owned(),
            reward,
            result: Value::Null,
            answer: None,
            expected: Vec::new(),
            cause: None,
        }
    }

    /// No reward, for this reason.
    pub fn failed(status: &str, cause: impl Into<String>) -> Self {
        Grade::new(status, 0.0).because(cause)
    }

    /// No reward, since the episode ended before the task did.
    pub fn cut_short(ending: &Ending) -> Self {
        let status =
            if ending.is_context_limit() { "agent context limit" } else { "task limit reached" };
        Grade::failed(status, format!("Nothing was submitted. {}", ending.error()).trim_end())
    }

    /// The same with a cause.
    pub fn because(self, cause: impl Into<String>) -> Self {
        Grade { cause: Some(cause.into()), ..self }
    }

    /// The same with the environment's own result.
    pub fn with_result(self, result: Value) -> Self {
        Grade { result, ..self }
    }
}

impl From<Grade> for Record {
    fn from(grade: Grade) -> Self {
        Record::Graded(grade)
    }
}

impl Ending {
    /// Whether the conversation outgrew the model.
    pub fn is_context_limit(&self) -> bool {
        self.error() == CONTEXT_EXCEEDED
    }

    /// Whether the episode's time ran out.
    pub fn is_time_limit(&self) -> bool {
        self.error().starts_with(OUT_OF_TIME)
    }

    /// Why the attempt failed, or nothing if it did not.
    pub fn error(&self) -> &str {
        match self {
            Ending::Answered(_) => "",
            Ending::Failed(cause) => cause,
        }
    }
}
