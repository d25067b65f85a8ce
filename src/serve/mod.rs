//! Offers a task to an agent that we did not start: an MCP client, or a person.

mod client;
pub mod play;
mod relay;
mod stdio;
mod task;

pub use client::Transport;
pub use task::one_task;
