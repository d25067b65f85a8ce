//! Offers tasks to agents that we did not start: an MCP client, a person or a trainer.

mod client;
pub mod play;
mod relay;
mod stdio;
mod task;
pub mod training;

pub use client::Transport;
pub use task::one_task;
use workbench_office::files::suite::Suite;

use crate::run::plan::Plan;

/// The plan's suite with its answer keys, if it is WorkBench's.
fn office_suite(plan: &Plan) -> Option<&Suite> {
    workbench_office::suite_of(plan.first_set().files.as_deref()?)
}
