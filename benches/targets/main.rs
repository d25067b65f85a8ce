//! Measures each speed target as a ratio to a unit that is measured in the same run.
//!
//! `cargo bench --bench targets -- [FILTER]...` measures the rows whose names contain a filter, or else all.
//! `docs/reference/performance.md` has the rows, and the environment variables that this reads.

mod growth;
mod judge;
mod million;
mod real;
#[path = "../support/mod.rs"]
mod support;
mod table;

use anyhow::{Context, Result, ensure};
use support::median;
use table::Table;

fn main() -> Result<()> {
    let max_episodes: usize = match std::env::var("WORKBENCH_EPISODES") {
        Ok(text) => text.parse().context("`WORKBENCH_EPISODES` is not a number")?,
        Err(_) => 1_000_000,
    };
    // With fewer runs, too many episodes would be the only ones of their kind by chance.
    ensure!(max_episodes >= 10_000, "`WORKBENCH_EPISODES` must be at least 10000");
    let mut table =
        Table::new(std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect());

    million::measure(&mut table, max_episodes)?;
    real::measure(&mut table)?;
    if table.wants("judge") {
        let (verdicts, queries) = judge::time_verdicts_and_queries()?;
        let verdict = median(verdicts);
        let query = median(queries);
        let ratio = verdict.div_duration_f64(query);
        println!(
            "{:<24} {ratio:>7.2} times, target half of that at 64efe08 ({verdict:.2?} against {query:.2?})",
            "judge"
        );
    }
    growth::measure_stores(&mut table, max_episodes.min(100_000))?;
    growth::measure_journal(&mut table, (max_episodes / 100).min(1000))?;
    growth::measure_bulk_change(&mut table)?;
    table.check_filters()
}
