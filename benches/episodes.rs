//! Times the Judge, and single steps of environments.
//!
//! `cargo bench --bench episodes -- [AGENTBENCH]`, where `AGENTBENCH` is a folder with ALFWorld's games and their lists.

#[path = "support/timer.rs"]
mod timer;

use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use timer::{median, time_calls};
use workbench::{Attempt, Options, Workspace};

#[derive(Deserialize)]
struct Stored {
    #[serde(flatten)]
    attempt: Attempt,
    correct: bool,
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    workbench::Generated::new(1).write(folder.path(), false)?;
    let mut workspace = Workspace::open(folder.path(), Options::default())?;
    time_judge(&mut workspace)?;

    let mail = |at: usize, _: &str| {
        (at < 201).then(|| {
            ("email.send_email", json!({"recipient": "a@b.test", "subject": at, "body": "Hello"}))
        })
    };
    let times = time_calls(&mut workspace, None, mail)?;
    let [first, last] = [0, 199].map(|at| median(times.iter().map(|it| it[at]).collect()));
    println!("an episode's first write {first:.0?}, its 200th {last:.0?}");

    let games = std::env::args().skip(1).find(|it| !it.starts_with("--"));
    games.as_ref().map(|it| workspace.import(it, None)).transpose()?;
    let wander = |at: usize, seen: &str| {
        let commands: Vec<_> = seen.split_once("AVAILABLE ACTIONS: ")?.1.lines().collect();
        (at < 20 && !seen.ends_with("over.")).then(|| {
            ("take_action", json!({"action": commands[(at * 7 + seen.len()) % commands.len()]}))
        })
    };
    let suite = if games.is_some() { "agentbench-hh" } else { "starter-hh" };
    let times = time_calls(&mut workspace, Some(suite), wander)?.concat();
    println!("a step of {suite}: median {:.0?} of {}", median(times.clone()), times.len());
    Ok(())
}

fn time_judge(workspace: &mut Workspace) -> Result<()> {
    let sql = "select task_id, predicted_actions as actions, error, correct from item_level_results \
               order by hash(model, task_id) limit 1024";
    let stored: Vec<Stored> = workspace.query(sql)?.records()?;
    let (judge, attempts) = (
        workspace.judge(None, "2026")?,
        stored.iter().map(|it| it.attempt.clone()).collect::<Vec<_>>(),
    );
    let (mut alone, mut together) = (Vec::new(), Vec::new());
    for Stored { attempt, correct } in &stored {
        let started = Instant::now();
        ensure!(judge.verdict(attempt)?.correct == *correct);
        alone.push(started.elapsed());
    }
    for _ in 0..31 {
        let started = Instant::now();
        ensure!(
            judge
                .verdicts(&attempts)?
                .iter()
                .map(|it| it.correct)
                .eq(stored.iter().map(|it| it.correct))
        );
        together.push(started.elapsed());
    }
    println!(
        "a lone verdict {:.2?}; {} together {:.1?}",
        median(alone),
        attempts.len(),
        median(together)
    );
    Ok(())
}
