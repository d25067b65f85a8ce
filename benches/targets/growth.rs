//! Work beside the same work on a tenth of the data.

use std::fs;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::runs::Runs;
use crate::support::{Cost, Server, records, run, run_from_no_store, run_with_input};
use crate::table::{FEW_ROUNDS, MANY_ROUNDS, Medians, Table, print_row};

/// Ten times the data may take ten times as long.
const TIME_TARGET: f64 = 10.0;
/// Work that streams its data needs little more memory for ten times as much.
const MEMORY_TARGET: f64 = 2.0;

/// Each row's name, its command, and a text that the right answer has.
const ONE_RUN: [(&str, &[&str], &str); 7] = [
    ("one-run-evaluate", &["evaluate", "--models=model-0000"], "/model-0000/all/"),
    ("one-run-compare", &["compare", "model-0000", "model-0001"], "Both scored 690 tasks"),
    ("one-run-explain-run", &["explain", "model-0000"], "The worst templates"),
    ("one-run-explain-task", &["explain", "model-0000", "calendar-007"], "Verdicts"),
    ("one-run-report", &["report", "--models=model-0000"], "of 690 episodes"),
    ("one-run-sft", &["export", "sft", "--models=model-0000"], " examples"),
    (
        "one-run-state-diffs",
        &["query", "select count(*) as num_diffs from state_diffs where model = 'model-0000'"],
        "num_diffs",
    ),
];

/// How many things a command should say that it wrote.
type Expected = fn(&Runs) -> RangeInclusive<usize>;

/// Each row's name and its command. Training files leave out most passes that did nothing, so their counts are not exact.
const WHOLE_STORE: [(&str, &[&str], Expected); 4] = [
    ("growth-eee", &["export", "eee", "--force"], |it| it.num_runs..=it.num_runs),
    ("growth-report", &["report"], |it| it.num_episodes..=it.num_episodes),
    ("growth-sft", &["export", "sft"], |it| it.num_correct / 2..=it.num_correct),
    ("growth-preferences", &["export", "preferences"], |it| it.num_correct / 4..=it.num_episodes),
];

/// Commands in a store of so many episodes, beside the same in a store of a tenth as many.
pub fn measure_stores(table: &mut Table, num_episodes: usize) -> Result<()> {
    let one_run: Vec<_> = ONE_RUN.into_iter().filter(|it| table.wants(it.0)).collect();
    let whole_store: Vec<_> = WHOLE_STORE.into_iter().filter(|it| table.wants(it.0)).collect();
    if one_run.is_empty() && whole_store.is_empty() {
        return Ok(());
    }
    let large = Runs::write(num_episodes)?;
    let small = Runs::write(num_episodes / 10)?;
    large.import()?;
    small.import()?;
    println!("a store of {} episodes, against one of {}", large.num_episodes, small.num_episodes);

    for (row, arguments, answer) in one_run {
        let in_large = run(large.root(), arguments)?;
        let in_small = run(small.root(), arguments)?;
        let is_same = in_large.stdout == in_small.stdout && in_large.stderr == in_small.stderr;
        ensure!(is_same, "the answer of `{row}` depends on the other runs");
        let cost = |runs: &Runs| run(runs.root(), arguments)?.cost_if_it_says(answer);
        Medians::measure(MANY_ROUNDS, || cost(&large), || cost(&small))?.print_time(row, 1.5);
    }
    for (row, arguments, expected) in whole_store {
        let cost = |runs: &Runs| cost_of_writing(runs, arguments, expected);
        let medians = Medians::measure(FEW_ROUNDS, || cost(&large), || cost(&small))?;
        if row == "growth-eee" {
            medians.print_time(row, TIME_TARGET);
        } else {
            medians.print_memory(row, MEMORY_TARGET);
        }
    }
    Ok(())
}

fn cost_of_writing(runs: &Runs, arguments: &[&str], expected: Expected) -> Result<Cost> {
    let finished = run(runs.root(), arguments)?;
    let (_, written) = finished.stderr.rsplit_once("wrote ").context("nothing was written")?;
    let count = written.split(' ').find_map(|it| it.parse::<usize>().ok());
    ensure!(count.is_some_and(|it| expected(runs).contains(&it)), "it wrote {written}");
    Ok(finished.cost)
}

/// The first query after a trainer played one episode in each of so many companies, beside that for a tenth as many.
pub fn measure_journal(table: &mut Table, num_companies: usize) -> Result<()> {
    const ROW: &str = "growth-journal";
    if !table.wants(ROW) {
        return Ok(());
    }
    let large = journalled(num_companies)?;
    let small = journalled(num_companies / 10)?;
    let cost = |folder: &TempDir, num_episodes: usize| {
        let sql = "select count(*) from item_level_results where model = 'trainer'";
        run_from_no_store(folder.path(), &["query", "--strict", "--format=csv", sql])?
            .cost_if_it_says(&format!("\n{num_episodes}\n"))
    };
    let medians = Medians::measure(
        FEW_ROUNDS,
        || cost(&large, num_companies),
        || cost(&small, num_companies / 10),
    )?;
    let runs: Vec<Value> = records(
        large.path(),
        "select distinct run_id from item_level_results where model = 'trainer'",
    )?;
    medians.print_time(ROW, TIME_TARGET);
    medians.print_memory(ROW, MEMORY_TARGET);
    print_row(ROW, runs.len() as f64, "runs", 1.0, &format!("({num_companies} companies)"));
    Ok(())
}

fn journalled(num_companies: usize) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    run(folder.path(), &["generate", "--train=100000", "--tier=standard"])?;
    let flags = ["--protocol=nemo-gym", "--journal", "--name=trainer"];
    let server = Server::start(folder.path(), &flags)?;
    let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let reply = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]});
    for company in 0..num_companies {
        let rollout =
            json!({"task_id": format!("company{company}-000"), "response": {"output": [reply]}});
        let request = http.post(format!("{}/verify", server.url));
        request.send(rollout.to_string())?.body_mut().read_to_string()?;
    }
    Ok(folder)
}

/// `play` with one call that changes 20,000 rows, beside one that changes 2,000.
pub fn measure_bulk_change(table: &mut Table) -> Result<()> {
    const ROW: &str = "growth-bulk-change";
    if !table.wants(ROW) {
        return Ok(());
    }
    let large = office_with_orders(20_000)?;
    let small = office_with_orders(2000)?;
    let cost = |folder: &TempDir| {
        run_with_input(folder.path(), &["play", "orders-000"], "orders.ship_all()\nDone.\n")?
            .cost_if_it_says("robust  correct")
    };
    Medians::measure(FEW_ROUNDS, || cost(&large), || cost(&small))?.print_time(ROW, TIME_TARGET);
    Ok(())
}

/// A generated office, with a table of open orders, a tool that ships them all, and one task that asks for that.
fn office_with_orders(num_orders: usize) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    run(folder.path(), &["generate", "--seed=1"])?;
    let data = folder.path().join("data");
    fs::remove_dir_all(data.join("results"))?;
    let mut orders = String::from("order_id,status\n");
    for order_id in 0..num_orders {
        orders += &format!("{order_id},open\n");
    }
    fs::write(data.join("processed/orders.csv"), orders)?;
    fs::create_dir_all(data.join("tools"))?;
    let tool = "-- Ships every order.\nupdate orders set status = 'shipped'\n";
    fs::write(data.join("tools/orders.ship_all.sql"), tool)?;
    let tasks = data.join("processed/tasks_and_outcomes");
    fs::remove_dir_all(&tasks)?;
    fs::create_dir(&tasks)?;
    fs::write(tasks.join("manifest.json"), json!({"name": "depot"}).to_string())?;
    let task = json!({"task": "Ship every order.", "outcome": [{"tool": "orders.ship_all", "arguments": {}}]});
    fs::write(tasks.join("orders.jsonl"), task.to_string())?;
    // This makes the store, which `play` should not be timed for.
    run(folder.path(), &["query", "--strict", "select 1"])?;
    Ok(folder)
}
