//! `workbench figures` and `workbench report`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Location;
use super::choice::Choice;
use super::messages::{self, counted, shown};
use super::output::Spreadsheet;
use crate::benchmarks::commands::BrowsingText;
use crate::{Export, FigureStyle, FigureWidth};

#[derive(Args)]
pub struct Figures {
    /// The folder to write to [default: retro/figs in the workspace]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The width of every figure, such as 3.25in, 12cm, 88mm or 397pt. Text keeps its size [default: 6.5in]
    #[arg(long, value_name = "LENGTH")]
    width: Option<FigureWidth>,
    /// Leave titles and footnotes off. Each figure's .txt file has them, for its caption
    #[arg(long)]
    bare: bool,
    /// Highlight these models as well as your own runs, each by its name or its label
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    highlight: Vec<String>,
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
        let width = self.width.unwrap_or_default();
        let style = FigureStyle { width, is_bare: self.bare, highlighted: self.highlight };
        let mut selection = choice.selection(workspace.reports())?;
        // The paper's figures are under its own rules, unless others are asked for.
        selection.rules = choice.rules.unwrap_or_default();
        let mut figures = workspace.styled_figures(&selection, &style)?;
        figures.is_spreadsheet_safe = self.spreadsheet.is_safe();
        for (name, reason) in &figures.skipped {
            messages::notice(format!("skipped `{name}`: {reason}"));
        }
        let folder = self.output.unwrap_or_else(|| workspace.root().join("retro/figs"));
        figures.write(&folder, force)?;
        let count = counted(figures.drawn.len() as u64, "figure");
        messages::done(format!(
            "wrote {count} to `{}`, as SVG, PNG and PDF with their data and captions",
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
