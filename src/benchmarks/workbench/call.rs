//! `workbench call`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use workbench_core::printable;
use workbench_office::action::prepare;
use workbench_office::conversation::{SAY, SAY_DESCRIPTION, TEXT};
use workbench_office::files::own::tool_files;
use workbench_office::report::explanation::take_step;
use workbench_office::sandbox::{Sandbox, Session, Tool};

use crate::Step;
use crate::cli::Location;
use crate::cli::output::{Format, Spreadsheet};

#[derive(Args)]
pub struct Call {
    /// Actions to run in order, such as 'calendar.search_events(query="review")'. Nothing is saved
    #[arg(value_name = "ACTION")]
    actions: Vec<String>,
    /// Whose sandbox to use [default: the workspace's current suite]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// How to print the outcomes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

impl Call {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        if self.actions.is_empty() {
            // The tools that every suite has can be listed without a store.
            if self.suite.is_none() && tool_files(&location.workspace).is_empty() {
                return self.list_tools(&Sandbox::new(Sandbox::DEFAULT_CLOCK), output);
            }
            let sandbox = location.open()?.sandbox(self.suite.as_deref())?;
            return self.list_tools(&sandbox, output);
        }
        let sandbox = location.open()?.sandbox(self.suite.as_deref())?;
        let mut session = Session::new(&sandbox);
        let steps: Vec<Step> =
            self.actions.iter().map(|text| take_step(&mut session, &prepare(text))).collect();

        match self.format {
            Format::Json | Format::Jsonl => {
                let reply =
                    |it: &Step| json!({"outcome": it.outcome, "observation": it.observation});
                let replies: Vec<Value> = steps.iter().map(reply).collect();
                self.format.write_json(&replies, output)?;
            }
            Format::Table => {
                for Step { outcome, observation, .. } in &steps {
                    let text =
                        observation.as_str().map_or_else(|| format!("{observation:#}"), printable);
                    let lines: Vec<_> = text.lines().map(printable).collect();
                    writeln!(output, "{outcome}: {}", lines.join("\n"))?;
                }
            }
            _ => {
                let rows = steps.iter().map(|it| [it.outcome.clone(), it.observed_text()]);
                self.format.write_texts(["outcome", "observation"], rows.collect(), output)?;
            }
        }
        Ok(())
    }

    fn list_tools(&self, sandbox: &Sandbox, output: &mut dyn Write) -> Result<()> {
        let rows = Tool::all().map(|tool| {
            let parameters: Vec<_> = tool.parameters.iter().map(|it| it.name).collect();
            [tool.name.to_owned(), parameters.join(", "), tool.description.to_owned()]
        });
        let own = sandbox.own.tools.iter().map(|tool| {
            let parameters: Vec<_> = tool.parameters.iter().map(|it| it.name.as_str()).collect();
            [tool.name.clone(), parameters.join(", "), tool.description.clone()]
        });
        let mut rows: Vec<_> = rows.chain(own).filter(|[name, ..]| sandbox.offers(name)).collect();
        if sandbox.own.has_user {
            rows.push([SAY, TEXT, SAY_DESCRIPTION].map(str::to_owned));
        }
        self.format.write_texts(["tool", "parameters", "description"], rows, output)
    }
}
