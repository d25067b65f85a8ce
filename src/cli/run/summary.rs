//! What is said before a dry run, and when runs end.

use std::io::Write;

use anyhow::{Result, bail};
use workbench_core::report::Detail;

use crate::cli::costs::Cost;
use crate::cli::messages::{self, counted};
use crate::cli::page::Page;
use crate::run::{ASSUMPTIONS, Description};
use crate::{RunOutcome, Selection, Stop, Workspace};

const HOW_TO_RESUME: &str = "the same command with `--resume` runs only those";

pub fn write_forecast(runs: &[Description]) {
    let in_words =
        |[estimate, bound]: [f64; 2]| format!("about ${estimate:.2}, and at most ${bound:.2}");
    let costs: Vec<_> =
        runs.iter().map(|it| it.cost.map(|cost| [cost.estimate, cost.bound])).collect();
    for (run, cost) in runs.iter().zip(&costs) {
        messages::notice([std::slice::from_ref(&run.announcement), &run.ready].concat().join("\n"));
        messages::notice(cost.map_or(
            "its cost is not known, since `data/models.csv` lacks a price".to_owned(),
            |it| format!("it would cost {}", in_words(it)),
        ));
    }
    if runs.len() > 1 && costs.iter().all(Option::is_some) {
        messages::notice(format!(
            "all {} runs would cost {}",
            runs.len(),
            in_words([0, 1].map(|at| costs.iter().flatten().map(|it| it[at]).sum()))
        ));
    }
    if costs.iter().any(Option::is_some) {
        messages::notice(ASSUMPTIONS);
    }
}

/// Their scores and their costs.
pub fn write(workspace: &Workspace, outcomes: &[RunOutcome], output: &mut dyn Write) -> Result<()> {
    if outcomes.iter().any(|it| it.run_id.is_none() && it.num_finished > 0) {
        workspace.problems()?.iter().for_each(messages::warning);
    }
    let (reports, page) = (workspace.reports(), &mut Page::plain(output));
    let selection = Selection {
        run_ids: outcomes.iter().filter_map(|it| it.run_id.clone()).collect(),
        ..Selection::default()
    };
    if selection.run_ids.is_empty() {
        return Ok(());
    }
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

/// Open tasks are a failure, unless the user's budget is the cause.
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
        "the budget is spent: {open}, but a `--total-budget` must be raised first"
    ));
    Ok(())
}
