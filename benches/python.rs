//! Times a million items into Polars, beside DuckDB's own Python client.
//!
//! `cargo bench --bench python`, with a `python3` on the path that has `duckdb`, `polars` and `pyarrow`.

mod support;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use support::runs::Runs;

fn main() -> Result<()> {
    let runs = Runs::write(1_000_000)?;
    runs.import()?;
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let binary =
        std::env::var_os("WORKBENCH_BIN").unwrap_or_else(|| env!("CARGO_BIN_EXE_workbench").into());
    let output = Command::new("python3")
        .arg(repository.join("benches/to_polars.py"))
        .arg(runs.root())
        .env("PYTHONPATH", repository.join("python"))
        .env("WORKBENCH_BIN", binary)
        .env_remove("WORKBENCH_STORE")
        .stderr(Stdio::inherit())
        .output()?;
    let printed = String::from_utf8(output.stdout)?;
    let answer = format!("{} items, of which {} are correct", runs.num_episodes, runs.num_correct);
    ensure!(output.status.success() && printed.starts_with(&answer), "it is not so that {answer}");
    print!("{printed}");
    Ok(())
}
