//! `workbench export`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::Location;
use super::choice::Choice;
use super::export_training::TrainingExport;
use super::messages::{self, counted, shown};
use crate::Workspace;
use crate::benchmarks::commands::{BrowsingText, ExportItems, ExportSummary, write_prompts};

const PARQUET_FOLDER: &str = "data/parquet";

#[derive(Subcommand)]
pub enum Export {
    /// Every episode, as upstream's data/results/item_level_results.csv.gz
    Items(ExportItems),
    /// Each model's latest complete all-tools run, as upstream's retro/data/model_results.json
    Summary(ExportSummary),
    /// Every benchmark's episodes and scores as a Parquet data set in data/parquet, partitioned by suite
    Parquet {
        #[command(flatten)]
        scope: Scope,
        /// Write another view, such as actions or state_diffs
        #[arg(long, value_name = "NAME")]
        view: Option<String>,
        #[command(flatten)]
        browsing: BrowsingText,
    },
    /// A rule set's SQL on standard output, to start rules/NAME.sql from
    Rules {
        /// The rule set: 2026, 2024, robust, or one of the workspace's
        #[arg(long, value_name = "NAME", default_value = "2026")]
        rules: String,
        #[command(flatten)]
        destination: Destination,
    },
    /// Runs with their suite, rules, prices and checksums, as one archive that `import` takes
    Bundle {
        /// A run id, a model, or enough of an id to tell
        #[arg(value_name = "RUN", required = true)]
        runs: Vec<String>,
        /// Look for the runs in this suite only
        #[arg(long, value_name = "NAME")]
        suite: Option<String>,
        #[command(flatten)]
        destination: Destination,
        #[command(flatten)]
        browsing: BrowsingText,
    },
    /// The prompts and tool descriptions on standard output, to start a file for `run --prompts` from
    Prompts,
    #[command(flatten)]
    Training(TrainingExport),
}

// Which runs an export is of, and where it goes.
#[derive(Args)]
pub struct Scope {
    #[command(flatten)]
    pub choice: Choice,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Args)]
pub struct Destination {
    /// Write here instead
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Replace a file that workbench did not write
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn run(self, location: &Location, output: &mut dyn Write) -> Result<()> {
        let mut workspace = location.open()?;
        let reports = workspace.reports();
        let (what, export) = match self {
            Export::Training(export) => return export.run(&mut workspace),
            Export::Prompts => return write_prompts(&workspace, output),
            Export::Items(export) => export.run(&workspace)?,
            Export::Summary(export) => export.run(&workspace)?,
            Export::Parquet { scope, view, browsing } => {
                let mut export = scope.resolve(&workspace, PARQUET_FOLDER)?;
                export.includes_browsing_text = browsing.with_browsing_text;
                let count = reports.export_parquet(&export, view.as_deref())?;
                if view.as_deref().is_some_and(|it| reports.text_view(it).is_some()) {
                    browsing.note_withheld_text(reports, &export.runs)?;
                }
                (counted(count, "row"), export)
            }
            Export::Bundle { runs, suite, destination, browsing } => {
                let runs = runs
                    .iter()
                    .map(|name| reports.find_run(name, suite.as_deref()))
                    .collect::<Result<Vec<_>, _>>()?;
                let mut export = destination.export(&workspace, "bundle.tar.gz");
                export.includes_browsing_text = browsing.with_browsing_text;
                workspace.export_bundle(&runs, &export)?;
                browsing
                    .note_withheld_samples(reports, runs.iter().map(|it| it.run_id.as_str()))?;
                (counted(runs.len() as u64, "run"), export)
            }
            Export::Rules { rules, destination: Destination { output: Some(path), force } } => {
                let runs = crate::Selection { rules, ..crate::Selection::default() };
                let export = crate::Export { runs, force, ..crate::Export::to(path) };
                reports.export_rules(&export)?;
                (format!("the `{}` rules", export.runs.rules), export)
            }
            Export::Rules { rules, .. } => {
                return Ok(output.write_all(reports.rule_set(&rules)?.as_bytes())?);
            }
        };
        messages::done(format!("wrote {what} to `{}`", shown(&export.path)));
        Ok(())
    }
}

impl Scope {
    pub fn resolve(self, workspace: &Workspace, default_path: &str) -> Result<crate::Export> {
        let runs = self.choice.selection(workspace.reports())?;
        Ok(crate::Export { runs, ..self.destination.export(workspace, default_path) })
    }

    /// Takes a file at the default path for ours, as a format must that cannot say who wrote it.
    pub fn replacing_default_file(mut self) -> Self {
        self.destination.force |= self.destination.output.is_none();
        self
    }
}

impl Destination {
    pub fn export(self, workspace: &Workspace, default_path: &str) -> crate::Export {
        let path = self.output.unwrap_or_else(|| workspace.root().join(default_path));
        crate::Export { force: self.force, ..crate::Export::to(path) }
    }
}
