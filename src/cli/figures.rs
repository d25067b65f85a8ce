//! `workbench figures` and `workbench report`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Location;
use super::choice::Choice;
use super::messages::{self, counted, shown};
use super::output::Spreadsheet;
use crate::Export;
use crate::benchmarks::commands::BrowsingText;

#[derive(Args)]
pub struct Figures {
    /// The folder to write to [default: retro/figs in the workspace]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Args)]
pub struct Report {
    /// The file to write [default: report.html in the workspace]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    browsing: BrowsingText,
}

#[derive(Args)]
struct Scope {
    #[command(flatten)]
    choice: Choice,
    /// Replace a file that workbench did not write
    #[arg(long)]
    force: bool,
}

impl Figures {
    pub fn run(self, location: &Location) -> Result<()> {
        let workspace = location.open()?;
        let Scope { choice, force } = self.scope;
        let mut figures = workspace.figures(&choice.selection(workspace.reports())?)?;
        figures.is_spreadsheet_safe = self.spreadsheet.is_safe();
        for (name, reason) in &figures.skipped {
            messages::notice(format!("skipped `{name}`: {reason}"));
        }
        let folder = self.output.unwrap_or_else(|| workspace.root().join("retro/figs"));
        figures.write(&folder, force)?;
        let count = counted(figures.drawn.len() as u64, "figure");
        messages::done(format!(
            "wrote {count} to `{}`, as SVG, PNG and PDF with their data as CSV",
            shown(&folder)
        ));
        Ok(())
    }
}

impl Report {
    pub fn run(self, location: &Location) -> Result<()> {
        let workspace = location.open()?;
        let Scope { choice, force } = self.scope;
        let path = self.output.unwrap_or_else(|| workspace.root().join("report.html"));
        let runs = choice.selection(workspace.reports())?;
        let mut export = Export { runs, force, ..Export::to(path) };
        export.includes_browsing_text = self.browsing.with_browsing_text;
        let count = workspace.export_report(&export)?;
        self.browsing.note_withheld_text(workspace.reports(), &export.runs)?;
        let episodes = counted(count, "episode");
        messages::done(format!("wrote a report of {episodes} to `{}`", shown(&export.path)));
        Ok(())
    }
}
