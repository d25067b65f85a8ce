//! Offers tasks to agents that we did not start: an MCP client, a person or a trainer.

mod client;
pub mod play;
mod relay;
mod stdio;
mod task;
pub mod training;

pub use client::Transport;
pub use task::one_task;
use workbench_core::episode::journal::Entry;

/// Why an episode that has ended can be given neither a verdict nor a reward.
fn why_no_verdict(entry: &Entry) -> &str {
    entry.outage.as_deref().unwrap_or("its benchmark gives neither a grade nor answer keys")
}
