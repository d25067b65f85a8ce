//! What is said when a run ends.

use std::io::Write;

use anyhow::{Result, bail};

use crate::cli::costs::Cost;
use crate::cli::evaluate::scores::{Score, write_leaderboard};
use crate::cli::evaluate::write_sheets;
use crate::cli::messages::{self, counted};
use crate::{Run, RunOutcome, Selection, Stop, Workspace};

const HOW_TO_RESUME: &str = "the same command with `--resume` runs only those";

/// Its score and its cost.
pub fn write(workspace: &Workspace, outcome: &RunOutcome, output: &mut dyn Write) -> Result<()> {
    let Some(run_id) = &outcome.run_id else {
        if outcome.num_finished > 0 {
            workspace.problems()?.iter().for_each(messages::warning);
        }
        return Ok(());
    };
    let (reports, selection) =
        (workspace.reports(), Selection { run_id: Some(run_id.clone()), ..Selection::default() });
    match reports.find_run(run_id, None)? {
        Run { suite, is_agentbench: true, .. } => {
            write_sheets(
                output,
                &reports.agentbench_sheets(&Selection { suite: Some(suite), ..selection })?,
                false,
            )?;
        }
        _ => write_leaderboard(
            output,
            &selection,
            &reports.leaderboard(&selection)?.records::<Score>()?,
        )?,
    }
    if let Some(cost) =
        reports.costs(None)?.records::<Cost>()?.iter().find(|it| it.run_id == *run_id)
    {
        writeln!(output, "\nCost: {}", cost.in_words())?;
    }
    Ok(output.flush()?)
}

/// Open tasks are a failure, unless the user's budget is the cause.
pub fn conclude(outcome: &RunOutcome) -> Result<()> {
    if let Some(spent) = outcome.spent_usd.filter(|spent| *spent > 0.0 && outcome.num_open > 0) {
        messages::notice(format!(
            "this command spent ${spent:.4}, counting the tasks that it left open"
        ));
    }
    let open = format!(
        "{} left open, with no verdict; {HOW_TO_RESUME}",
        counted(outcome.num_open as u64, "episode")
    );
    match &outcome.stop {
        None if outcome.num_open == 0 => {}
        None => bail!("{open}"),
        Some(Stop::Budget) => messages::notice(format!("the budget is spent: {open}")),
        Some(Stop::Interrupted) => bail!("interrupted: {open}"),
        Some(Stop::Outage(cause)) => bail!("the run stopped: {cause}\n\n{open}"),
    }
    Ok(())
}
