//! Runs agents: models behind a chat-completions endpoint, commands that speak MCP, and your own.
//!
//! An [`Agent`] works on one [`Episode`] at a time, and [`Workspace::run`](crate::Workspace::run) does
//! the rest: workers, trials, the journal and resuming. `examples/agent.rs` has a whole one.
//!
//! Nothing here knows of the store, and no agent is ever shown an answer key.

mod environment;
mod episode;
pub(crate) mod mcp;
pub(crate) mod model;
pub(crate) mod office;
mod prompts;
pub(crate) mod runner;
pub(crate) mod secrets;
pub(crate) mod signals;

use serde_json::{Map, Value};

pub use environment::{Assignment, Observation, ToolSpec};
pub(crate) use environment::{Environment, Rounds, World};
pub use episode::Episode;
pub use mcp::CommandAgent;
pub use model::{Loop, ModelAgent, ModelOptions};
pub use prompts::Prompts;

/// Something that does tasks by calling tools.
pub trait Agent: Send + Sync + 'static {
    /// Whether it watches [`Episode::time_limit`] itself. If not, it is cut off there.
    const KEEPS_TIME: bool = false;

    /// Works on one episode. Many run at once, so it should not block.
    fn solve(&self, episode: &Episode) -> impl Future<Output = Result<Ending, Outage>> + Send;

    /// What its scores depend on. They are recorded, and a run is resumed only if they are the same.
    fn settings(&self) -> Map<String, Value> {
        Map::new()
    }

    /// What else to record with the run.
    fn details(&self) -> Map<String, Value> {
        Map::new()
    }
}

/// How an agent's attempt ended. Either way it gets a verdict, and no second try.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// With its last words, which are never scored.
    Answered(String),
    /// Through its own fault, so that it cannot be correct.
    Failed(String),
}

/// A failure that is not the agent's. The task stays open, and has no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Outage {
    /// Other tasks may fare better.
    #[error("{0}")]
    Passing(String),
    /// Every task would meet it, so the run stops.
    #[error("{0}")]
    Fatal(String),
}

/// The entries of a JSON object.
pub(crate) fn object(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(entries) => entries,
        _ => Map::new(),
    }
}
