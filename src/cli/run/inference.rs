//! `workbench-inference`: upstream's flags and defaults.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use workbench_agent::Loop;

use super::{Endpoint, model_agent, start};
use crate::agent::Prompts;
use crate::cli::Location;
use crate::cli::output::{Format, Spreadsheet};
use crate::{RunOptions, ToolSelection};

#[derive(Args)]
pub struct Inference {
    /// A model of the registry or, with --base-url, any id
    #[arg(long = "model_name", alias = "model-name", value_name = "NAME")]
    model: String,
    /// A task file. Each domain's newest results form a run
    #[arg(long = "tasks_path", alias = "tasks-path", value_name = "FILE")]
    tasks: PathBuf,
    /// Which tools the model gets
    #[arg(long = "tool_selection", alias = "tool-selection", value_enum, default_value = "all")]
    tool_selection: ToolSelection,
    /// How many episodes run at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..))]
    workers: u16,
    /// Use native tool calling, and not the text loop
    #[arg(
        long = "structured_outputs",
        alias = "structured-outputs",
        conflicts_with = "agent_loop"
    )]
    is_native: bool,
    /// Tell the model never to ask for approval
    #[arg(long = "act_without_confirmation", alias = "act-without-confirmation")]
    is_autonomous: bool,
    /// Also write a trace file
    #[arg(long = "log_traces", alias = "log-traces")]
    writes_traces: bool,
    /// Carry on the latest run, even one that upstream's own command began
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
    #[command(flatten)]
    endpoint: Endpoint,
}

impl Inference {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        let mut prompts = Prompts::default();
        if !self.is_autonomous {
            prompts.autonomy.clear();
        }
        self.endpoint.agent_loop.get_or_insert(if self.is_native {
            Loop::Native
        } else {
            Loop::Text
        });
        let mut workspace = location.open()?;
        let model = self.endpoint.options(&self.model);
        let (suite, domain) = workspace.importer.place_of_task_file(&self.tasks)?;
        let options = RunOptions {
            suite: Some(suite),
            domains: vec![domain],
            tool_selection: self.tool_selection,
            prompts,
            workers: self.workers.into(),
            writes_traces: self.writes_traces,
            is_spreadsheet_safe: self.spreadsheet.is_safe(),
            resume: self.resume.then_some(crate::Resume::Latest),
            stops_on_signals: true,
            omits_run_key: true,
            ..RunOptions::new(self.model)
        };
        let agent = model_agent(&mut workspace, model, &options)?;
        start(&mut workspace, vec![(agent, &options)], false, Format::Table, output)
    }
}
