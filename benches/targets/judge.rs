//! One verdict from the Judge, beside a small query that DuckDB alone answers.
//!
//! The query takes the same time in any build of the library, so two builds can be compared by their ratios.
//! This file uses nothing else of the benchmark, so that it can be built against an earlier library.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use workbench::serde_json::Value;
use workbench::{Attempt, Generated, Options, Workspace};

const EPISODES: &str = "select task_id, predicted_actions as actions, error, correct \
                        from item_level_results order by hash(model, task_id), model limit 1024";
const SMALL_QUERY: &str =
    "select count(*) from range(100) as a(n) inner join range(100) as b(n) on a.n = b.n";

/// The time of each lone verdict, which must be the store's, and the time of the query after each.
pub fn time_verdicts_and_queries() -> Result<(Vec<Duration>, Vec<Duration>)> {
    let folder = tempfile::tempdir()?;
    Generated::new(1).write(folder.path(), false)?;
    let mut workspace = Workspace::open(folder.path(), Options::default())?;
    let episodes: Vec<Value> = workspace.query(EPISODES)?.records()?;
    let judge = workspace.judge(None, "2026")?;
    let connection = duckdb::Connection::open_in_memory()?;

    let mut verdicts = Vec::new();
    let mut queries = Vec::new();
    for episode in episodes {
        let attempt: Attempt = workbench::serde_json::from_value(episode.clone())?;
        let started = Instant::now();
        let verdict = judge.verdict(&attempt)?;
        verdicts.push(started.elapsed());
        ensure!(episode["correct"] == verdict.correct, "the Judge differs on {episode}");

        let started = Instant::now();
        let count: i64 = connection.query_row(SMALL_QUERY, [], |row| row.get(0))?;
        queries.push(started.elapsed());
        ensure!(count == 100, "DuckDB counted {count}");
    }
    Ok((verdicts, queries))
}
