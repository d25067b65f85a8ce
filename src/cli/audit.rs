//! `workbench audit`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;
use workbench_core::printable;

use super::Location;
use super::evaluate::write_sheets;
use super::gates::Failed;
use super::messages::{self, counted};
use super::output::{Format, Spreadsheet};
use crate::report::sheets::Sheet;

/// How many tasks are listed under a notice without `--all`.
const NUM_EXAMPLES: usize = 10;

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

/// A row of `agentbench.floors_of`.
#[derive(Deserialize)]
struct Floor {
    environment: String,
    withheld: Option<String>,
    num_tasks: Option<u64>,
    idle_score: Option<f64>,
    random_score: Option<f64>,
    overall_score: Option<f64>,
    flawed_tasks: Vec<String>,
}

impl Audit {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open_quietly(Default::default())?;
        // A run's own copy of a suite must not be audited in the place of files that cannot be read.
        if self.check || self.suite.is_none() {
            workspace.importer.require_readable(&[crate::import::Kind::Suite])?;
        }
        location.report_problems(&workspace)?;
        let (reports, suite) = (workspace.reports(), self.suite.as_deref());
        if let Some(suite) =
            suite.filter(|name| workspace.importer.choose_suite(Some(name)).is_err())
        {
            let played = crate::run::floors::play_without_skill(&workspace.importer, suite)?;
            match (played.is_empty(), self.format) {
                (true, _) => {}
                (_, Format::Table) => {
                    return self.write_floors(
                        suite,
                        &reports.floors(suite, &played)?.records::<Floor>()?,
                        output,
                    );
                }
                (_, format) => return format.write_rows(reports.floors(suite, &played)?, output),
            }
        }
        let summaries: Vec<Summary> = reports.audit_summary(suite)?.records()?;
        reports.check_default_rules(suite)?;
        if suite.is_none() && !reports.agentbench_suites()?.is_empty() {
            messages::notice(
                "`--suite agentbench-v0.2`, `agentbench-fc` or `starter` gives AgentBench's floors and flawed tasks",
            );
        }
        if self.format == Format::Table {
            for (at, summary) in summaries.iter().enumerate() {
                write!(output, "{}", if at > 0 { "\n" } else { "" })?;
                self.write_suite(summary, output)?;
            }
        } else {
            self.format.write_rows(reports.audit(suite)?, output)?;
        }
        if self.check && summaries.is_empty() {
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
            if self.all || finding != "do_nothing_floor" {
                self.write_tasks(tasks, finding == "tempting_mistake", output)?;
            }
        }
        Ok(())
    }

    fn write_floors(&self, suite: &str, floors: &[Floor], output: &mut dyn Write) -> Result<()> {
        let percent = |score: Option<f64>| score.map(|it| format!("{it:.1}%")).unwrap_or_default();
        let row = |it: &Floor| {
            vec![
                it.environment.clone(),
                it.num_tasks.unwrap_or(0).to_string(),
                percent(it.idle_score),
                percent(it.random_score),
                it.flawed_tasks.len().to_string(),
            ]
        };
        let titles = ["environment", "tasks", "doing nothing", "random legal play", "known flaws"];
        let mut sheet =
            Sheet::new(suite, "what no skill scores", &titles, floors.iter().map(row).collect());
        sheet.notes.extend(floors.iter().filter_map(|it| {
            Some(format!("`{}` was not played: {}", it.environment, it.withheld.as_ref()?))
        }));
        sheet.notes.extend(floors.first().filter(|_| floors.len() > 1).map(|it| match it.overall_score {
            Some(score) => format!("With the better of the two in each, no skill at all earns an overall score of {score:.2}."),
            None => "An overall score needs every environment.".to_owned(),
        }));
        write_sheets(&mut super::page::Page::plain(output), &[sheet])?;
        for floor in floors.iter().filter(|it| !it.flawed_tasks.is_empty()) {
            writeln!(output, "\nKnown flaws in {}", floor.environment)?;
            self.write_tasks(&floor.flawed_tasks, false, output)?;
        }
        Ok(())
    }

    fn write_tasks(&self, tasks: &[String], is_whole: bool, output: &mut dyn Write) -> Result<()> {
        let num_shown = if self.all || is_whole { tasks.len() } else { NUM_EXAMPLES };
        tasks
            .iter()
            .take(num_shown)
            .try_for_each(|task| writeln!(output, "  {}", printable(task)))?;
        if tasks.len() > num_shown {
            writeln!(output, "  and {} more, which `--all` lists", tasks.len() - num_shown)?;
        }
        Ok(())
    }
}
