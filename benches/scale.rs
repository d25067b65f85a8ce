//! Times the import of up to a million episodes, and what a user does next.
//!
//! `cargo bench --bench scale`

#[path = "support/runs.rs"]
mod runs;
mod support;

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use runs::{Episode, solved_suite, write_run};
use serde_json::Value;
use support::{check, megabytes, spawn, watch};
use workbench::{Options, Workspace};

fn main() -> Result<()> {
    for (num_runs, transcript_bytes) in [(145, 100), (145, 20_000), (1450, 100)] {
        let folder = tempfile::tempdir()?;
        let (root, solved) = (folder.path(), solved_suite(folder.path())?);
        (0..num_runs).try_for_each(|run| write_run(root, &solved, run, transcript_bytes))?;
        println!(
            "{} episodes, with transcripts of {transcript_bytes} bytes",
            num_runs * solved.len()
        );
        let import = time(root, &["query", "--strict", "select 1"])?;
        check_against_lone_runs(root, &solved, num_runs)?;
        println!("  {:<18} {import}", "import and score");
        measure(
            root,
            "the leaderboard",
            &["query", "select count(completion_low) from leaderboard"],
        )?;
        measure(root, "evaluate", &["evaluate"])?;
        write_run(root, &solved, num_runs, transcript_bytes)?;
        measure(root, "add one run", &["query", "--strict", "select 1"])?;
        let variety = "select count(distinct predicted_actions) / count(*) as distinct, avg(num_predicted_actions) as actions,
            avg(correct::integer) as correct from item_level_results";
        println!(
            "  {}",
            Workspace::open(root, Options::default())?.query(variety)?.records::<Value>()?[0]
        );
    }
    Ok(())
}

/// Ten of the runs, imported one at a time into another store, must get the same verdicts, flags and calls.
fn check_against_lone_runs(root: &Path, solved: &[Episode], num_runs: usize) -> Result<()> {
    let lone = tempfile::tempdir()?;
    solved_suite(lone.path())?;
    for run in (0..10).map(|at| at * (num_runs - 1) / 9) {
        write_run(lone.path(), solved, run, 0)?;
        for view in ["verdicts", "actions"] {
            let sql = format!(
                "select * exclude (episode_id) from {view} where model = 'scripted-{run}' order by all"
            );
            let rows = |root: &Path| -> Result<Vec<Value>> {
                Ok(Workspace::open(root, Options::default())?.query(&sql)?.records()?)
            };
            let alone = rows(lone.path())?;
            ensure!(!alone.is_empty() && alone == rows(root)?, "run {run} has other {view} alone");
        }
    }
    Ok(())
}

fn measure(root: &Path, name: &str, arguments: &[&str]) -> Result<()> {
    println!("  {name:<18} {}", time(root, arguments)?);
    Ok(())
}

fn time(root: &Path, arguments: &[&str]) -> Result<String> {
    let (started, mut peak, mut child) = (Instant::now(), 0, spawn(root, arguments)?);
    let mut output = child.stdout.take();
    std::thread::spawn(move || output.as_mut().map(|it| std::io::copy(it, &mut std::io::sink())));
    watch(child, |id| peak = peak.max(megabytes(id, "VmHWM")))?;
    let seconds = started.elapsed().as_secs_f64();
    let num_episodes = 690 * fs::read_dir(root.join("data/results/email"))?.count() / 2;
    // An episode that wrote exactly what its key does is correct.
    let is_sound = format!(
        "select count(*) = 3 * {num_episodes} and count(distinct (episode_id, rules)) = count(*)
            and bool_and(correct or not exact_match or rules <> 'robust') and avg(correct::integer) between 0.3 and 0.9 from verdicts"
    );
    check(root, &is_sound)?;
    Ok(format!("{seconds:6.2} s {peak:5} MB"))
}
