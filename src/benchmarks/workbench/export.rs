//! `workbench export items`, `summary` and `prompts`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use workbench_core::counted;
use workbench_office::Prompts;
use workbench_office::files::layout;

use super::summary::has_published_counts;
use crate::cli::export::Scope;
use crate::cli::messages::shown;
use crate::cli::output::Spreadsheet;
use crate::{Error, Export, Workspace};

#[derive(Args)]
pub struct ExportItems {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

#[derive(Args)]
pub struct ExportSummary {
    #[command(flatten)]
    scope: Scope,
    /// Use only the files of this group
    #[arg(long, value_name = "GROUP", value_parser = ["revisited_2026", "original_2024", "other"])]
    run_group: Option<String>,
    /// Write upstream's published counts, and not the store's runs
    #[arg(long, conflicts_with_all = ["run_group", "suite", "rules", "models"])]
    published: bool,
    /// Write the published counts and the store's runs on v2 together, as the figures draw them [default: if the file has published counts]
    #[arg(long, conflicts_with_all = ["published", "run_group", "suite", "rules", "models", "tool_selection"])]
    with_published: bool,
}

impl ExportItems {
    /// Returns what it wrote, in words, and where.
    pub fn run(self, workspace: &Workspace) -> Result<(String, Export)> {
        let mut export = self.scope.resolve(workspace, layout::ITEM_LEVEL_RESULTS)?;
        export.is_spreadsheet_safe = self.spreadsheet.is_safe();
        Ok((counted(workspace.reports().export_items(&export)?, "episode"), export))
    }
}

impl ExportSummary {
    /// Returns what it wrote, in words, and where.
    pub fn run(self, workspace: &Workspace) -> Result<(String, Export)> {
        let reports = workspace.reports();
        let is_narrowed = self.is_narrowed();
        let mut export = self.scope.resolve(workspace, layout::SUMMARY)?;
        if self.published {
            let count = reports.export_published_summary(&export)?;
            return Ok((format!("the published counts of {count} models"), export));
        }
        if self.with_published || (!export.force && has_published_counts(&export.path)) {
            let num_scored = reports.num_scored_beside_published()?;
            if !self.with_published && (is_narrowed || num_scored == 0) {
                bail!(
                    "`{}` has upstream's published counts, which this summary would replace; write it elsewhere with `-o`",
                    shown(&export.path)
                );
            }
            let num_published = reports.export_joint_summary(&export)? as u64 - num_scored;
            let what = format!("{num_published} published models and {num_scored} scored here");
            return Ok((what, export));
        }
        let run_group = self.run_group.as_deref();
        let (suite, count) = match reports.export_summary(&export, run_group) {
            Err(Error::SuiteNeeded { known }) => {
                export.runs.suite = workspace.current_suite()?.filter(|it| known.contains(it));
                reports.export_summary(&export, run_group)?
            }
            other => other?,
        };
        Ok((format!("{} on suite `{suite}`", counted(count as u64, "model")), export))
    }

    /// Whether the flags ask for anything but all the runs that can stand beside the published counts.
    fn is_narrowed(&self) -> bool {
        let choice = &self.scope.choice;
        self.run_group.is_some()
            || !choice.runs.models.is_empty()
            || choice.rules.as_deref().is_some_and(|it| it != "2026")
            || choice.runs.suite.as_deref().is_some_and(|it| it != "v2")
            || choice.runs.tool_selection.as_deref().is_some_and(|it| it != "all")
    }
}

/// WorkBench's own prompts are the file's top level, and every other benchmark's are under its name.
pub fn write_prompts(workspace: &Workspace, output: &mut dyn Write) -> Result<()> {
    let benchmarks = workspace.importer.benchmarks.iter().filter(|it| !it.prompts().is_empty());
    let texts = benchmarks.map(|it| (it.name().to_owned(), it.prompts().into_iter().collect()));
    let prompts = Prompts { benchmarks: texts.collect(), ..Default::default() };
    Ok(writeln!(output, "{:#}", serde_json::json!(prompts))?)
}
