//! Runs agents: models behind an endpoint, commands that speak MCP, and your own.
//!
//! An [`Agent`] works on one [`Episode`] at a time, and `Workspace::run` does
//! the rest: workers, trials, the journal and resuming. `examples/agent.rs` has a whole one.
//!
//! Nothing here knows of any one benchmark, and no agent is ever shown an answer key.

#[macro_use]
extern crate workbench_core;

pub mod mcp;
pub mod model;
pub mod rollout;
pub mod secrets;
pub mod signals;

pub use mcp::CommandAgent;
pub use model::{Api, Loop, ModelAgent, ModelOptions};
use serde_json::{Map, Value};
use workbench_core::episode::{Ending, Episode, Outage};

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

    /// How many replies the user allows an episode. `None` leaves that to the benchmark, whose rules it cannot loosen.
    fn max_turns(&self) -> Option<u32> {
        None
    }

    /// Its keys, which are blanked out of everything that its run writes.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// What else to record with the run.
    fn details(&self) -> Map<String, Value> {
        Map::new()
    }
}
