//! Commands under upstream's names, with its flags and defaults, for scripts that call them.

use std::process::ExitCode;

use clap::Parser;

use super::evaluate::Evaluate;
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

/// The `workbench-evaluate` command.
pub fn evaluate() -> ExitCode {
    let UpstreamEvaluate { command, location } = UpstreamEvaluate::parse();
    run(|output| command.with_upstreams_defaults().run(&location, output))
}
