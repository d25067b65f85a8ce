//! Times the way from an Inspect log to all its messages, beside Inspect's own `messages_df`.
//!
//! `WORKBENCH_HARNESSES` must name a Python that has `inspect-ai`, `pandas` and `pyarrow`.

mod support;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use support::{Cost, Finished, median, run, run_command};

const NUM_SAMPLES: usize = 5520;
/// A question, three replies that call a tool, their results and an answer.
const NUM_MESSAGES: usize = 8 * NUM_SAMPLES;
const NUM_ROUNDS: usize = 3;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("log.eval").display().to_string();
    python(&["write", &log, &NUM_SAMPLES.to_string()])?;

    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for _ in 0..NUM_ROUNDS {
        theirs.push(python(&["read", &log])?.cost_if_it_says(&format!("{NUM_MESSAGES} messages"))?);
        ours.push(import_and_list(&log)?);
    }
    let seconds = |costs: &[Cost]| median(costs.iter().map(|it| it.time).collect()).as_secs_f64();
    let megabytes = |costs: &[Cost]| median(costs.iter().map(|it| it.megabytes).collect()) as f64;
    print_ratio("time", seconds(&ours), seconds(&theirs), "s", 1.0 / 10.0);
    print_ratio("memory", megabytes(&ours), megabytes(&theirs), "MB", 1.0 / 3.0);
    Ok(())
}

/// Imports the log into a new store, and prints every message.
fn import_and_list(log: &str) -> Result<Cost> {
    let workspace = tempfile::tempdir()?;
    let import = run(workspace.path(), &["import", log])?.cost;
    let query = run(workspace.path(), &["query", "--format=jsonl", "from messages"])?;
    // A call has a line of its own here, after the text of its reply.
    ensure!(query.stdout.lines().count() == NUM_MESSAGES + 3 * NUM_SAMPLES, "messages are missing");
    ensure!(query.stdout.matches("There are 15.").count() == NUM_SAMPLES, "answers are missing");
    Ok(Cost {
        time: import.time + query.cost.time,
        megabytes: import.megabytes.max(query.cost.megabytes),
    })
}

fn python(arguments: &[&str]) -> Result<Finished> {
    let python = std::env::var_os("WORKBENCH_HARNESSES").context("set `WORKBENCH_HARNESSES`")?;
    let mut command = Command::new(python);
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/logs.py"));
    command.args(arguments).stdout(Stdio::piped());
    run_command(command, "")
}

fn print_ratio(measure: &str, ours: f64, theirs: f64, unit: &str, target: f64) {
    let ratio = ours / theirs;
    let outcome = if ratio <= target { "met" } else { "MISSED" };
    println!(
        "{measure:<6} {ratio:.3} of Inspect's, target {target:.3}: {outcome} ({ours:.2} against {theirs:.2} {unit})"
    );
}
