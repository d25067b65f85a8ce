//! What the program knows of particular benchmarks.

mod agentbench;
pub mod commands;
pub mod scoreboards;
pub mod views;
mod workbench;
