//! Commands under upstream's names, with its flags and defaults, for scripts that call them.

use std::process::ExitCode;

use clap::Parser;

use super::evaluate::Evaluate;
use super::generate::Generate;
use super::{Location, run};

/// Score the latest runs in each domain. Without --all_tools, these are the `domains` runs.
#[derive(Parser)]
#[command(name = "workbench-evaluate", version, max_term_width = 100)]
struct UpstreamEvaluate {
    #[command(flatten)]
    command: Evaluate,
    #[command(flatten)]
    location: Location,
}

/// Write a fresh sandbox and its tasks. Replacing files needs --force.
#[derive(Parser)]
#[command(name = "workbench-generate-data", version, max_term_width = 100)]
struct UpstreamGenerate {
    #[command(flatten)]
    command: Generate,
    #[command(flatten)]
    location: Location,
}

/// The `workbench-generate-data` command.
pub fn generate_data() -> ExitCode {
    let UpstreamGenerate { command, location } = UpstreamGenerate::parse();
    run(|_| command.run(&location))
}

/// The `workbench-evaluate` command.
pub fn evaluate() -> ExitCode {
    let UpstreamEvaluate { command, location } = UpstreamEvaluate::parse();
    run(|output| command.with_upstreams_defaults().run(&location, output))
}
