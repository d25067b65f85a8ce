//! `workbench compare`

mod paired;
mod published;
mod ranking;

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use workbench_core::database::CollectedRows;
use workbench_core::report::{Run, Sheet};

use super::output::{Format, Spreadsheet};
use super::page::Page;
use super::{Location, gates, messages, terminal, usage};
use crate::report::comparison::Pair;
use crate::report::conclusion::{PairedTest, UnpairedTest, with_names};
use crate::{Error, Reports};

#[derive(Args)]
pub struct Compare {
    /// A run id, a model, or enough of an id to tell, such as gpt-4/all
    #[arg(value_name = "RUN_A")]
    a: String,
    /// Another run, or a model that has a published count
    #[arg(value_name = "RUN_B")]
    b: String,
    /// With more runs, all are ranked, with ties
    #[arg(value_name = "RUN")]
    more: Vec<String>,
    /// The rule set: 2026, 2024, robust, or one of the workspace's [default: the suite's own]
    #[arg(long, value_name = "NAME")]
    rules: Option<String>,
    /// Look for the runs in this suite only
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// In a terminal, show every flip and every test, as a pipe gets them
    #[arg(long)]
    all: bool,
    /// As CSV or JSON, give the templates that flipped and not the tests
    #[arg(long)]
    flips: bool,
    /// List the tasks that A passes and B fails, or on which only B does harm, each with the kind of its failure
    #[arg(long, conflicts_with = "flips")]
    regressions: bool,
    /// Exit with 3 if B is significantly worse than A, or if either has open tasks
    #[arg(long)]
    check: bool,
    /// How to print the comparison
    #[arg(long, value_parser = Format::parser_with_junit(), default_value = "table")]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

impl Compare {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open_for_gate(self.is_gated())?;
        let reports = workspace.reports();
        if !self.more.is_empty() {
            return self.rank(reports, output);
        }
        let a = reports.find_run(&self.a, self.suite.as_deref());
        let b = reports.find_run(&self.b, self.suite.as_deref());
        // A name stands for a published count only if it names no run on the other's suite.
        for (found, name, other) in [(&a, &self.b, &b), (&b, &self.a, &a)] {
            if let Ok(run) = found
                && !other.as_ref().is_ok_and(|it| it.suite == run.suite)
                && let Some(rows) = reports.compare_published(run, name, self.rules())?
            {
                self.require_no_pairing("a published count has no tasks to pair")?;
                let tests: Vec<UnpairedTest> = rows.records()?;
                return self.write(&published::page(run, name, &tests), rows, output);
            }
        }
        let a = a.or_else(|error| explain_published(reports, error))?;
        let b = b.or_else(|error| explain_published(reports, error))?;
        self.test(reports, &reports.pair(a, b, self.rules())?, output)
    }

    fn is_gated(&self) -> bool {
        self.check || self.format == Format::Junit
    }

    fn rules(&self) -> &str {
        self.rules.as_deref().unwrap_or_default()
    }

    fn require_no_pairing(&self, reason: &str) -> Result<()> {
        if self.is_gated() || self.flips || self.regressions {
            return Err(usage(&format!(
                "`--check`, `--flips`, `--regressions` and `--format junit` are for two runs, and {reason}"
            )));
        }
        Ok(())
    }

    fn rank(&self, reports: Reports<'_>, output: &mut dyn Write) -> Result<()> {
        self.require_no_pairing("more were named")?;
        let mut found = Vec::new();
        for name in [&self.a, &self.b].into_iter().chain(&self.more) {
            let run = reports.find_run(name, self.suite.as_deref());
            found.push(run.or_else(|error| explain_published(reports, error))?);
        }
        let runs: Vec<&Run> = found.iter().collect();
        let ranked = reports.ranking(&runs, self.rules())?;
        let sheets = ranking::page(&runs, &ranked)?;
        self.write(&sheets, ranked.rows, output)
    }

    /// The sheets for people, or the rows for programs.
    fn write(&self, sheets: &[Sheet], rows: CollectedRows, output: &mut dyn Write) -> Result<()> {
        if self.format.is_prose() {
            Page::new(output, self.format).sheets(sheets)?;
        } else {
            self.format.write_collected(rows, output)?;
        }
        Ok(output.flush()?)
    }

    fn test(&self, reports: Reports<'_>, pair: &Pair<'_>, output: &mut dyn Write) -> Result<()> {
        let test_rows = pair.tests()?.collected()?;
        let tests: Vec<PairedTest> = test_rows.records()?;
        let Some(first) = tests.first() else {
            let num_changed = reports.count_changed_tasks(&[&pair.a, &pair.b])?;
            let advice = if num_changed > 0 {
                ": where they share an id, the task's text or checksum differs, so it is not paired"
            } else if pair.a.has_task_sets {
                "; to pair task sets of different names, give each as AGENT/TASK_SET"
            } else {
                ""
            };
            bail!("the two runs have no task in common{advice}")
        };
        let mut checks = Vec::new();
        if self.is_gated() {
            let run_ids = [pair.a.run_id.as_str(), pair.b.run_id.as_str()];
            let names = [self.a.as_str(), self.b.as_str()];
            checks = reports.check_unstarted(&run_ids, &names, None)?;
            checks.extend(reports.check_outdated(&run_ids[1..], &names, self.suite.as_deref())?);
            checks.extend(pair.check_regression()?);
        } else if let Some(bias) = &first.selection_bias {
            messages::warning(format!("{}, so no test is made", with_names(bias, pair.names())));
        }
        match self.format {
            Format::Junit => gates::write_junit(output, &checks)?,
            format if format == Format::Table || (format.is_prose() && !self.flips) => {
                let is_whole =
                    format != Format::Table || self.all || self.flips || self.regressions;
                let sheets = match terminal::WIDTH.get() {
                    Some(width) if !is_whole => paired::short_page(pair, &tests, *width)?,
                    _ => paired::whole_page(pair, &tests, self.regressions)?,
                };
                let page = &mut Page::new(output, format);
                page.sheets(&sheets)?;
                gates::write(page, &checks)?;
            }
            format if self.regressions => format.write_rows(pair.regressions()?, output)?,
            format if self.flips => format.write_rows(pair.flipped_templates()?, output)?,
            format => format.write_collected(test_rows, output)?,
        }
        output.flush()?;
        if self.check { gates::conclude(&checks, self.format == Format::Table) } else { Ok(()) }
    }
}

/// Fails with the error, or with a plainer one if the unknown run is a model that has a published count.
fn explain_published(reports: Reports<'_>, error: Error) -> Result<Run> {
    if let Error::Unknown { name, .. } = &error
        && reports.is_published_model(name)?
        && let Some(suite) = reports.published_suites().first()
    {
        bail!(
            "`{name}` has only a published count, which can be compared with one whole run or fair sample of suite `{suite}`, under that suite's own rules"
        );
    }
    Err(error.into())
}
