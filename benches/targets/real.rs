//! Commands on the real episodes, beside `query 'select 1'` on a warm store.

use std::fs;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use crate::support::real::{import_all, reference};
use crate::support::{run, run_from_no_store};
use crate::table::{MANY_ROUNDS, Medians, Table};

/// How many tasks GPT-4 passes with all tools, as upstream's scorer counts them.
const GPT_4_SCORE: &str = "332 (48.12%)";

/// Each row's name, its command, a text that the right answer has, and its target.
const COMMANDS: [(&str, &[&str], &str, f64); 5] = [
    ("real-evaluate", &["evaluate"], GPT_4_SCORE, 5.0),
    ("real-compare", &["compare", "gpt-4/all", "claude-2/all"], "only gpt-4 passes 195", 5.0),
    ("real-explain-run", &["explain", "gpt-4/all"], "213  59.5%", 5.0),
    ("real-explain-task", &["explain", "gpt-4/all", "calendar-007"], "2026    correct", 5.0),
    ("real-report", &["report"], "of 10694 episodes", 30.0),
];

pub fn measure(table: &mut Table) -> Result<()> {
    let wants_import = table.wants("real-import");
    let wants_transcripts = table.wants("real-transcripts");
    let commands: Vec<_> = COMMANDS.into_iter().filter(|it| table.wants(it.0)).collect();
    if !wants_import && !wants_transcripts && commands.is_empty() {
        return Ok(());
    }
    let Some(reference) = reference() else {
        println!("the rows on real episodes are left out, since `WORKBENCH_REFERENCE` is not set");
        return Ok(());
    };
    if wants_import {
        measure_import(&reference.join("workbench/upstream-2024"))?;
    }
    if wants_transcripts {
        measure_transcripts(&reference.join("workbench/upstream-2024"))?;
    }
    if commands.is_empty() {
        return Ok(());
    }
    let folder = import_all(&reference)?;
    for (row, arguments, answer, target) in commands {
        let work = || run(folder.path(), arguments)?.cost_if_it_says(answer);
        let unit = || run(folder.path(), &["query", "select 1"]).map(|it| it.cost);
        Medians::measure(MANY_ROUNDS, work, unit)?.print_time(row, target);
    }
    Ok(())
}

/// The stores are kept elsewhere, so that nothing is written to the checkout.
fn measure_import(checkout: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let warm_store = format!("--store={}", scratch.path().join("warm.duckdb").display());
    let unit = || run(checkout, &["query", "select 1", &warm_store]).map(|it| it.cost);
    // The first query makes that store.
    unit()?;
    let work =
        || run_from_no_store(checkout, &["evaluate", "--strict"])?.cost_if_it_says(GPT_4_SCORE);
    Medians::measure(MANY_ROUNDS, work, unit)?.print_time("real-import", 5.5);
    Ok(())
}

/// The unit is the same import with one letter of each transcript changed, so that none is kept.
fn measure_transcripts(checkout: &Path) -> Result<()> {
    let with = copy_of(checkout, "{'input':")?;
    let without = copy_of(checkout, "{'Input':")?;
    let count =
        "select count(distinct episode_id) || ' with steps' from messages where role = 'tool'";
    run_from_no_store(with.path(), &["query", count])?.cost_if_it_says("4197 with steps")?;
    run_from_no_store(without.path(), &["query", count])?.cost_if_it_says("\n0 with steps")?;
    let import =
        |folder| run_from_no_store(folder, &["evaluate", "--strict"])?.cost_if_it_says(GPT_4_SCORE);
    Medians::measure(MANY_ROUNDS, || import(with.path()), || import(without.path()))?
        .print_time("real-transcripts", 1.25);
    Ok(())
}

/// The checkout's data, in which each transcript begins with `start`.
fn copy_of(checkout: &Path, start: &str) -> Result<TempDir> {
    let copy = tempfile::tempdir()?;
    for entry in walkdir::WalkDir::new(checkout.join("data")) {
        let entry = entry?;
        let target = copy.path().join(entry.path().strip_prefix(checkout)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else {
            fs::write(target, fs::read_to_string(entry.path())?.replace("{'input':", start))?;
        }
    }
    Ok(copy)
}
