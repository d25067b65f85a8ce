//! AgentBench: its environments, to run, and other people's output folders, which `sql/outputs` grades.
//!
//! It knows nothing of WorkBench. No `config.yaml` is ever opened, since one can hold an API key.

#[macro_use]
extern crate workbench_core;

pub mod environments;
pub mod outputs;
pub mod report;
mod task_files;
mod task_sets;

use workbench_core::helper::Job;

/// The work that is done in helper processes.
pub const HELPERS: &[Job] = &[environments::database::HELPER];
