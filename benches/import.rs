//! Times whole `workbench` processes on a workspace, beside DuckDB merely reading its results.
//!
//! `cargo bench --bench import -- DIR`, where `DIR` is a checkout of upstream.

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
        Ok(())
    };

    measure("evaluate, from no store", |run| workbench(&store(run), &["evaluate"]))?;
    measure("query the leaderboard, warm", |_| {
        workbench(&store(0), &["query", "from leaderboard"])
    })?;
    let by_model = "select model, avg(correct::integer) from item_level_results group by model";
    measure("query every episode, warm", |_| workbench(&store(0), &["query", by_model]))?;
    measure("evaluate, warm", |_| workbench(&store(0), &["evaluate"]))?;

    measure("generate a suite and its baselines", |run| {
        let (seed, folder) = (run.to_string(), scratch.path().join(run.to_string()));
        workbench(&store(0), &["generate", "--seed", &seed, "-o", &folder.to_string_lossy()])
    })?;

    let files = format!("{workspace}/data/results/*/*.csv*");
    let read = |options: &'static str, first: usize| {
        let (files, store) = (&files, &store);
        move |run| {
            let sql = format!("create table results as from read_csv(?, {options})");
            duckdb::Connection::open(store(first + run))?.execute(&sql, [files])?;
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
