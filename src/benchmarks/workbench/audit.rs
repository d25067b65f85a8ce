//! `workbench audit`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;
use workbench_core::counted;
use workbench_core::database::Rows;
use workbench_office::report::hard_audit;

use crate::Reports;
use crate::benchmarks::agentbench::floors::{self, Floor};
use crate::cli::gates::Failed;
use crate::cli::output::{Format, Spreadsheet};
use crate::cli::page::Page;
use crate::cli::screen::{Tone, write_line};
use crate::cli::{Location, messages, terminal};

/// How many tasks are listed under a notice without `--all`.
const NUM_EXAMPLES: usize = 10;
const NUM_EXAMPLES_IN_TERMINAL: usize = 2;

#[derive(Args)]
pub struct Audit {
    /// Only this suite. For one of AgentBench's, it plays each environment with no skill, to find its floor
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// List every task of every finding
    #[arg(long)]
    all: bool,
    /// Exit with 3 if there is a fault
    #[arg(long)]
    check: bool,
    /// Any but `table` gives a row for each finding and task
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

/// One suite's findings.
#[derive(Deserialize)]
struct Summary {
    suite: String,
    num_tasks: u64,
    /// Whether the store has its answer keys. Of any other suite, only what its runs show can be found.
    has_keys: bool,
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

impl<'a> Reports<'a> {
    /// The rows of the `audit` view for one suite or for all, faults first.
    pub fn audit(self, suite: Option<&str>) -> crate::Result<Rows<'a>> {
        self.check_default_rules(suite)?;
        let faults = serde_json::to_string(&hard_audit::faults(self.store, suite)?)?;
        self.store.select(sql!("report/selections", "audit"), &[&suite, &faults])
    }
}

impl Summary {
    fn conclusion(&self) -> String {
        let faults = if !self.has_keys {
            "no answer keys to check".to_owned()
        } else if self.num_faults == 0 {
            "no faults".to_owned()
        } else {
            counted(self.num_faults, "fault")
        };
        format!("Suite {}: {}, {faults}", self.suite, counted(self.num_tasks, "task"))
    }
}

impl Audit {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open_quietly(location.options())?;
        // A run's own copy of a suite must not be audited in the place of files that cannot be read.
        if self.check || self.suite.is_none() {
            workspace.importer.require_readable(&[crate::import::Kind::Suite])?;
        }
        location.report_problems(&workspace)?;
        let suite = self.suite.as_deref();
        if let Some(suite) = suite
            && workspace.importer.choose_suite(Some(suite)).is_err()
            && let Some(rows) = floors::measure(&workspace, suite)?
        {
            if self.format != Format::Table {
                return self.format.write_collected(rows, output);
            }
            self.write_floors(suite, &rows.records::<Floor>()?, output)?;
            let store = workspace.reports().store;
            let summaries: Vec<Summary> =
                store.records(sql!("report/audit_summary"), &[&suite, &"[]"])?;
            return summaries.iter().try_for_each(|it| self.write_findings(it, output));
        }
        let reports = workspace.reports();
        reports.check_default_rules(suite)?;
        let store = reports.store;
        let faults = serde_json::to_string(&hard_audit::faults(store, suite)?)?;
        let summaries: Vec<Summary> =
            store.records(sql!("report/audit_summary"), &[&suite, &faults])?;
        if suite.is_none() && !reports.agentbench_suites()?.is_empty() {
            messages::notice(
                "`--suite agentbench-v0.2`, `agentbench-fc` or `starter` gives AgentBench's floors and flawed tasks",
            );
        }
        if self.format == Format::Table {
            self.write_suites(&summaries, output)?;
        } else {
            let rows = store.select(sql!("report/selections", "audit"), &[&suite, &faults])?;
            self.format.write_rows(rows, output)?;
        }
        if self.check && !summaries.iter().any(|it| it.has_keys) {
            bail!("there is no suite with answer keys to check");
        }
        if self.check
            && let Some(faulty) = summaries.iter().find(|it| it.num_faults > 0)
        {
            let faults = counted(faulty.num_faults, "fault");
            return Err(Failed(format!("suite `{}` has {faults}", faulty.suite)).into());
        }
        Ok(())
    }

    /// A terminal ends with every suite's conclusion, the faulty ones last, since its heading may have left the screen.
    fn write_suites(&self, summaries: &[Summary], output: &mut dyn Write) -> Result<()> {
        let is_terminal = terminal::WIDTH.get().is_some();
        let mut gap = "";
        for summary in summaries.iter().filter(|it| !is_terminal || !it.findings.is_empty()) {
            write!(output, "{}", std::mem::replace(&mut gap, "\n"))?;
            write_line(output, &summary.conclusion(), Tone::Heading)?;
            self.write_findings(summary, output)?;
        }
        if is_terminal {
            write!(output, "{gap}")?;
            let mut ordered: Vec<&Summary> = summaries.iter().collect();
            ordered.sort_by_key(|it| (it.has_keys, it.num_faults > 0));
            for summary in ordered {
                write_line(
                    output,
                    &summary.conclusion(),
                    Tone::of_outcome(summary.num_faults == 0),
                )?;
            }
        }
        Ok(())
    }

    fn write_findings(&self, summary: &Summary, output: &mut dyn Write) -> Result<()> {
        for Finding { severity, finding, meaning, num_tasks, tasks } in &summary.findings {
            let count = counted(*num_tasks, "task");
            let tone = if severity == "fault" { Tone::Bad } else { Tone::Plain };
            writeln!(output)?;
            write_line(output, &format!("{severity}: {finding}, {count}. {meaning}"), tone)?;
            if self.all || finding != "do_nothing_floor" {
                self.write_tasks(tasks, finding == "tempting_mistake", output)?;
            }
        }
        Ok(())
    }

    fn write_floors(&self, suite: &str, floors: &[Floor], output: &mut dyn Write) -> Result<()> {
        Page::plain(output).sheets(&[floors::sheet(suite, floors)])?;
        for floor in floors.iter().filter(|it| !it.flawed_tasks.is_empty()) {
            writeln!(output, "\nKnown flaws in {}", floor.environment)?;
            self.write_tasks(&floor.flawed_tasks, false, output)?;
        }
        Ok(())
    }

    fn write_tasks(&self, tasks: &[String], is_whole: bool, output: &mut dyn Write) -> Result<()> {
        let num_shown = match terminal::WIDTH.get() {
            _ if self.all => tasks.len(),
            Some(_) => NUM_EXAMPLES_IN_TERMINAL,
            None if is_whole => tasks.len(),
            None => NUM_EXAMPLES,
        };
        for task in tasks.iter().take(num_shown) {
            write_line(output, &format!("  {task}"), Tone::Plain)?;
        }
        if tasks.len() > num_shown {
            writeln!(output, "  and {} more, which `--all` lists", tasks.len() - num_shown)?;
        }
        Ok(())
    }
}
