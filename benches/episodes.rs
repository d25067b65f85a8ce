//! Times the Judge, and single steps of environments.
//!
//! `cargo bench --bench episodes -- [AGENTBENCH]`, where `AGENTBENCH` is a folder with ALFWorld's games and their lists.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use workbench::agent::{Agent, Ending, Episode, Outage};
use workbench::{Attempt, Options, RunOptions, Workspace};

#[derive(Deserialize)]
struct Stored {
    #[serde(flatten)]
    attempt: Attempt,
    correct: bool,
}

/// Makes the calls that its function gives, and notes how long each took.
struct Timer<F>(F, Arc<Mutex<Vec<Vec<Duration>>>>);

impl<F: Fn(usize, &str) -> Option<(&'static str, serde_json::Value)> + Send + Sync + 'static> Agent
    for Timer<F>
{
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        let (mut times, mut seen) = (Vec::new(), episode.task().request.clone());
        while let Some((tool, arguments)) = self.0(times.len(), &seen) {
            let started = Instant::now();
            let observation = episode.call(tool, &arguments);
            times.push(started.elapsed());
            if observation.is_error {
                return Err(Outage::Fatal(observation.text));
            }
            seen = observation.text;
        }
        self.1.lock().map_err(|_| Outage::Fatal("a thread panicked".to_owned()))?.push(times);
        Ok(Ending::Answered(String::new()))
    }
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

fn time_calls<F>(
    workspace: &mut Workspace,
    suite: Option<&str>,
    next: F,
) -> Result<Vec<Vec<Duration>>>
where
    Timer<F>: Agent,
{
    let (mut options, times) = (RunOptions::new("scripted-timer"), Arc::default());
    (options.suite, options.limit, options.workers) = (suite.map(str::to_owned), Some(109), 1);
    ensure!(
        workspace.run(Timer(next, Arc::clone(&times)), &options)?.num_open == 0,
        "a call failed"
    );
    Ok(times.lock().map(|it| it.clone()).unwrap_or_default())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
