//! Offers tasks to agents that we did not start: an MCP client, a person or a trainer.

mod client;
pub mod play;
mod relay;
mod stdio;
mod task;
pub mod training;

pub use client::Transport;
pub use task::one_task;
