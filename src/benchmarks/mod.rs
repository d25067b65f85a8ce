//! All that the program knows of particular benchmarks. No other folder names one.

mod agentbench;
pub mod commands;
pub mod scoreboards;
mod workbench;
