//! Commands under upstream's names, with its flags and defaults, for scripts that call them.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use super::generate::Generate;
use crate::cli::evaluate::Evaluate;
use crate::cli::run::Inference;
use crate::cli::{Location, execute};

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

/// Run a model on one task file. These defaults are not the settings of the published runs.
#[derive(Parser)]
#[command(name = "workbench-inference", version, max_term_width = 100)]
struct UpstreamInference {
    #[command(flatten)]
    command: Inference,
    #[command(flatten)]
    location: Location,
}

/// The command whose name this program was started under. The wheel and the archive have one binary for all of them.
pub fn named_by_program() -> Option<fn() -> ExitCode> {
    let program = PathBuf::from(std::env::args_os().next()?);
    match program.file_stem()?.to_str()? {
        "workbench-inference" => Some(inference),
        "workbench-generate-data" => Some(generate_data),
        "workbench-evaluate" => Some(evaluate),
        _ => None,
    }
}

/// The `workbench-inference` command.
pub fn inference() -> ExitCode {
    let UpstreamInference { command, location } = UpstreamInference::parse();
    execute(|output| command.run(&location, output))
}

/// The `workbench-generate-data` command.
pub fn generate_data() -> ExitCode {
    let UpstreamGenerate { command, location } = UpstreamGenerate::parse();
    execute(|_| command.run(&location))
}

/// The `workbench-evaluate` command.
pub fn evaluate() -> ExitCode {
    let UpstreamEvaluate { command, location } = UpstreamEvaluate::parse();
    execute(|output| command.by_domain_with_own_toolkits().run(&location, output))
}
