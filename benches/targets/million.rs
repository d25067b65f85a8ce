//! The import of a million generated episodes, beside DuckDB only reading their files.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use workbench::sandbox::Tool;

use crate::support::runs::Runs;
use crate::support::{Cost, records, run_from_no_store};
use crate::table::{FEW_ROUNDS, Medians, Table, print_row};

pub fn measure(table: &mut Table, num_episodes: usize) -> Result<()> {
    if !table.wants("million") {
        return Ok(());
    }
    let runs = Runs::write(num_episodes)?;
    runs.import()?;
    let share = count_with_unique_writes(&runs)? / runs.num_episodes as f64;
    println!(
        "{} episodes, of which {:.1}% have writes that no other episode of the task has",
        runs.num_episodes,
        100.0 * share
    );
    ensure!((0.58..0.65).contains(&share), "that share should be six in ten");

    let import =
        || run_from_no_store(runs.root(), &["query", "--strict", "select 1"]).map(|it| it.cost);
    let medians = Medians::measure(FEW_ROUNDS, import, || read_with_duckdb(&runs))?;
    medians.print_time("million", 4.0);
    print_row("million", medians.work.megabytes as f64 / 1024.0, "GB at its peak", 1.0, "");
    Ok(())
}

fn count_with_unique_writes(runs: &Runs) -> Result<f64> {
    let tools: Vec<_> = Tool::all().filter(|it| it.is_write()).map(|it| it.name).collect();
    let sql = include_str!("unique_writes.sql").replace("WRITING_TOOLS", &tools.join("', '"));
    let rows: Vec<Value> = records(runs.root(), &sql)?;
    rows.first().and_then(|it| it["num_episodes"].as_f64()).context("the query gave no count")
}

fn read_with_duckdb(runs: &Runs) -> Result<Cost> {
    let files = format!("{}/data/results/*/*.csv", runs.root().display());
    let started = Instant::now();
    let connection = duckdb::Connection::open_in_memory()?;
    let num_rows: u64 =
        connection.query_row(include_str!("read_results.sql"), [&files], |row| row.get(0))?;
    let time = started.elapsed();
    ensure!(num_rows == runs.num_episodes as u64, "DuckDB read {num_rows} rows");
    Ok(Cost { time, megabytes: 0 })
}
