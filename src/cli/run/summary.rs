//! What is said before a dry run, and when runs end.

use std::io::Write;

use anyhow::{Result, bail};
use workbench_core::report::Detail;

use crate::cli::costs::Cost;
use crate::cli::messages::{self, counted};
use crate::cli::output::Format;
use crate::cli::page::Page;
use crate::run::{ASSUMPTIONS, Description};
use crate::{RunOutcome, Selection, Stop, Workspace};

const HOW_TO_RESUME: &str = "the same command with `--resume` runs only those";

pub fn write_forecast(runs: &[Description]) {
    let in_words =
        |estimate: f64, bound: f64| format!("about ${estimate:.2}, and at most ${bound:.2}");
    for run in runs {
        messages::notice([std::slice::from_ref(&run.announcement), &run.ready].concat().join("\n"));
        messages::notice(match run.cost {
            Some(cost) => format!("it would cost {}", in_words(cost.estimate, cost.bound)),
            None => "its cost is not known, since `data/models.csv` lacks a price".to_owned(),
        });
    }
    let costs: Vec<_> = runs.iter().filter_map(|it| it.cost).collect();
    if runs.len() > 1 && costs.len() == runs.len() {
        let estimate: f64 = costs.iter().map(|it| it.estimate).sum();
        let bound: f64 = costs.iter().map(|it| it.bound).sum();
        messages::notice(format!(
            "all {} runs would cost {}",
            runs.len(),
            in_words(estimate, bound)
        ));
    }
    if !costs.is_empty() {
        messages::notice(ASSUMPTIONS);
    }
}

/// Prints the runs' scores and their costs.
pub fn write(
    workspace: &Workspace,
    outcomes: &[RunOutcome],
    format: Format,
    output: &mut dyn Write,
) -> Result<()> {
    if outcomes.iter().any(|it| it.run_id.is_none() && it.num_finished > 0) {
        workspace.problems()?.iter().for_each(messages::warning);
    }
    let reports = workspace.reports();
    let selection = Selection {
        run_ids: outcomes.iter().filter_map(|it| it.run_id.clone()).collect(),
        ..Selection::default()
    };
    if format != Format::Table {
        let run_ids = serde_json::to_string(&selection.run_ids)?;
        let rows = reports.store.select(sql!("report/selections", "run_scores"), &[&run_ids])?;
        return format.write_rows(rows, output);
    }
    if selection.run_ids.is_empty() {
        return Ok(());
    }
    let mut page = Page::plain(output);
    let brief = Detail { is_brief: true, ..Detail::default() };
    page.sheets(&reports.scores(&selection)?.sheets(brief)?)?;
    let costs = reports.costs(&selection)?.records::<Cost>()?.into_iter();
    let line = |it: Cost| {
        format!(
            "Cost{}: {}",
            if outcomes.len() > 1 { format!(" of {}", it.model) } else { String::new() },
            it.in_words()
        )
    };
    page.paragraph(costs.map(line))?;
    Ok(output.flush()?)
}

/// Says what was left open. That is a failure, unless the user's budget is the cause.
pub fn conclude(names: &[String], outcomes: &[RunOutcome]) -> Result<()> {
    let spent: f64 = outcomes.iter().filter_map(|it| it.spent_usd).sum();
    let num_open: usize = outcomes.iter().map(|it| it.num_open).sum();
    if num_open == 0 {
        return Ok(());
    }
    if spent > 0.0 {
        messages::notice(format!(
            "this command spent ${spent:.4}, counting any task that it began and left open"
        ));
    }
    let left = format!("{} left open, with no verdict", counted(num_open as u64, "episode"));
    let open = format!("{left}; {HOW_TO_RESUME}");
    let outage = |(name, outcome): (&String, &RunOutcome)| match &outcome.stop {
        Some(Stop::Outage(cause)) if names.len() > 1 => {
            Some(format!("the run `{name}` stopped: {cause}\n\n"))
        }
        Some(Stop::Outage(cause)) => Some(format!("the run stopped: {cause}\n\n")),
        _ => None,
    };
    let outages: String = names.iter().zip(outcomes).filter_map(outage).collect();
    let has = |stop| outcomes.iter().any(|it| it.stop.as_ref() == Some(&stop));
    if has(Stop::Interrupted) {
        bail!("{outages}interrupted: {open}");
    }
    if !outages.is_empty() || !has(Stop::Budget) {
        bail!("{outages}{open}");
    }
    messages::notice(format!(
        "the budget is spent: {open}; if you gave `--total-budget`, raise it too"
    ));
    Ok(())
}
