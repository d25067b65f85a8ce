//! `workbench audit`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;

use super::Location;
use super::messages::counted;
use super::output::{Format, Spreadsheet};
use crate::base::printable;

/// How many tasks are listed under a notice without `--all`.
const NUM_EXAMPLES: usize = 10;

#[derive(Args)]
pub struct Audit {
    /// Only this suite
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// List every task of every finding
    #[arg(long)]
    all: bool,
    /// Exit with 1 if there is a fault
    #[arg(long)]
    check: bool,
    /// Any but `table` gives a row for each finding and task
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

#[derive(Deserialize)]
struct Summary {
    suite: String,
    num_tasks: u64,
    num_faults: u64,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    severity: String,
    finding: String,
    meaning: String,
    num_tasks: u64,
    tasks: Vec<String>,
}

impl Audit {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open()?;
        let (reports, suite) = (workspace.reports(), self.suite.as_deref());
        let summaries: Vec<Summary> = reports.audit_summary(suite)?.records()?;
        if self.format == Format::Table {
            for (at, summary) in summaries.iter().enumerate() {
                write!(output, "{}", if at > 0 { "\n" } else { "" })?;
                self.write_suite(summary, output)?;
            }
        } else {
            self.format.write_rows(reports.audit(suite)?, output)?;
        }
        if self.check
            && let Some(faulty) = summaries.iter().find(|it| it.num_faults > 0)
        {
            bail!("suite `{}` has {}", faulty.suite, counted(faulty.num_faults, "fault"));
        }
        Ok(())
    }

    fn write_suite(&self, summary: &Summary, output: &mut dyn Write) -> Result<()> {
        let faults = if summary.num_faults == 0 {
            "no faults".to_owned()
        } else {
            counted(summary.num_faults, "fault")
        };
        writeln!(
            output,
            "Suite {}: {}, {faults}",
            printable(&summary.suite),
            counted(summary.num_tasks, "task")
        )?;
        for Finding { severity, finding, meaning, num_tasks, tasks } in &summary.findings {
            writeln!(
                output,
                "\n{severity}: {finding}, {}. {meaning}",
                counted(*num_tasks, "task")
            )?;
            let num_shown = match finding.as_str() {
                _ if self.all => tasks.len(),
                "do_nothing_floor" => continue,
                _ => NUM_EXAMPLES,
            };
            tasks
                .iter()
                .take(num_shown)
                .try_for_each(|task| writeln!(output, "  {}", printable(task)))?;
            if tasks.len() > num_shown {
                writeln!(output, "  and {} more, which `--all` lists", tasks.len() - num_shown)?;
            }
        }
        Ok(())
    }
}
