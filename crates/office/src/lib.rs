//! WorkBench: its sandbox and tools, its files, its generator, and the benchmark that puts agents to work on them.
//!
//! It records what an agent did, and leaves the verdict to `scoring`.

#[macro_use]
extern crate workbench_core;

pub mod action;
mod answer_keys;
pub mod benchmark;
mod companies;
pub mod conversation;
mod faults;
pub mod files;
pub mod generate;
pub mod import;
mod prompts;
pub mod report;
mod run_files;
pub mod sandbox;
pub mod scoring;
pub mod stored;
mod workplace;

pub use benchmark::{Office, WorkBench};
pub use prompts::Prompts;
