//! Upstream's published counts as text, and whether the store's runs bear them out.

use anyhow::Result;
use serde::Deserialize;

use super::scores::{OUTCOMES, with_rate};
use crate::Reports;
use crate::cli::gates::Failed;
use crate::cli::grid::Column;
use crate::cli::messages::{self, counted};
use crate::cli::page::Page;

#[derive(Deserialize)]
struct Published {
    label: String,
    correct: u64,
    harmless_failures: u64,
    side_effects: u64,
    completion_rate: f64,
    harmless_failure_rate: f64,
    side_effect_rate: f64,
}

#[derive(Deserialize)]
struct Check {
    results_file: String,
    published_correct: u64,
    correct: u64,
    published_side_effects: u64,
    side_effects: u64,
    total: u64,
    num_episodes: u64,
    agrees: bool,
}

pub fn write_leaderboard(page: &mut Page<'_>, reports: Reports<'_>) -> Result<()> {
    let row = |it: Published| {
        vec![
            it.label,
            with_rate(it.correct, Some(it.completion_rate)),
            with_rate(it.harmless_failures, Some(it.harmless_failure_rate)),
            with_rate(it.side_effects, Some(it.side_effect_rate)),
        ]
    };
    let rows: Vec<_> = reports.published()?.records()?.into_iter().map(row).collect();
    page.text("Published by upstream, and not scored here: suite v2, 690 tasks, 2026 rules")?;
    Ok(page.table([&[Column::text("model")], &OUTCOMES.map(Column::number)[..]].concat(), &rows)?)
}

/// Says whether the files behind published counts give those counts. If `is_strict`, they must.
pub fn check(reports: Reports<'_>, is_strict: bool) -> Result<()> {
    let checks: Vec<Check> = reports.published_checks()?.records()?;
    let wrong: Vec<_> = checks.iter().filter(|it| !it.agrees).collect();
    for it in &wrong {
        messages::warning(format!(
            "`{}` has {} correct and {} side effects of {} here, but upstream published {} and {} of {}",
            it.results_file,
            it.correct,
            it.side_effects,
            it.num_episodes,
            it.published_correct,
            it.published_side_effects,
            it.total
        ));
    }
    let files = counted(checks.len() as u64, "file");
    match (checks.len(), wrong.len(), is_strict) {
        (0, _, true) => messages::notice(
            "the store has none of the runs behind the published counts, so nothing was checked",
        ),
        (0, _, false) | (_, 1.., false) => {}
        (_, 0, _) => messages::notice(format!(
            "our counts agree with the published ones for the {files} behind them that the store has"
        )),
        (_, count, true) => {
            let text = format!("our counts differ from the published ones for {count} of {files}");
            return Err(Failed(text).into());
        }
    }
    Ok(())
}
