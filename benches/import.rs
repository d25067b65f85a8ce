//! Times whole `workbench` processes on a workspace, beside DuckDB merely reading its results.
//!
//! `cargo bench --bench import -- DIR`, where `DIR` is a checkout of upstream from 2024.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

const RUNS: usize = 15;

fn main() -> Result<()> {
    let workspace =
        std::env::args().skip(1).find(|it| !it.starts_with("--")).context("name a workspace")?;
    let scratch = tempfile::tempdir()?;
    let store = |run: usize| scratch.path().join(format!("{run}.duckdb"));
    let workbench = |store: &Path, arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_workbench"));
        command.args(["-C", &workspace, "--strict", "--store"]).arg(store).args(arguments);
        let output = command.output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    };
    // Each must show how many tasks GPT-4 passes with all tools, as upstream's scorer counts them.
    let checked = |store: &Path, arguments: &[&str]| {
        ensure!(workbench(store, arguments)?.contains(" 332"), "GPT-4's 332 are missing");
        Ok(())
    };

    measure("evaluate, from no store", |run| checked(&store(run), &["evaluate"]))?;
    measure("query the leaderboard, warm", |_| checked(&store(0), &["query", "from leaderboard"]))?;
    let by_run = "select run_id, sum(correct::integer) from item_level_results group by run_id";
    measure("query every episode, warm", |_| checked(&store(0), &["query", by_run]))?;
    measure("evaluate, warm", |_| checked(&store(0), &["evaluate"]))?;

    measure("generate a suite and its baselines", |run| {
        let (seed, folder) = (run.to_string(), scratch.path().join(run.to_string()));
        workbench(&store(0), &["generate", "--seed", &seed, "-o", &folder.to_string_lossy()])?;
        ensure!(
            folder.join("data/processed/tasks_and_outcomes").read_dir()?.count() == 7,
            "a task file is missing"
        );
        Ok(())
    })?;

    let files = format!("{workspace}/data/results/*/*.csv*");
    let read = |options: &'static str, first: usize| {
        let (files, store) = (&files, &store);
        move |run| {
            let sql = format!("create table results as from read_csv(?, {options})");
            let num_rows: u64 =
                duckdb::Connection::open(store(first + run))?
                    .query_row(&sql, [files], |row| row.get(0))?;
            ensure!(num_rows >= 5520, "DuckDB read only {num_rows} rows");
            Ok(())
        }
    };
    measure("DuckDB reads the CSVs into a table", read("all_varchar = true", RUNS))?;
    let columns =
        "auto_detect = false, header = true, columns = {a: text, b: text, c: text, d: text}";
    measure("the same, told their columns", read(columns, 2 * RUNS))
}

fn measure(name: &str, work: impl Fn(usize) -> Result<()>) -> Result<()> {
    let time = |run| {
        let start = Instant::now();
        work(run).map(|()| start.elapsed().as_millis())
    };
    let mut times = (0..RUNS).map(time).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("{name:<36} median {:>4} ms ({} to {})", times[RUNS / 2], times[0], times[RUNS - 1]);
    Ok(())
}
