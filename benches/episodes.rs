//! Times single steps of environments.
//!
//! `cargo bench --bench episodes -- [AGENTBENCH]`, where `AGENTBENCH` is a folder with ALFWorld's games and their lists.

mod support;

use anyhow::Result;
use serde_json::json;
use support::median;
use support::timer::time_calls;
use workbench::{Options, Workspace};

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    workbench::Generated::new(1).write(folder.path(), false)?;
    let mut workspace = Workspace::open(folder.path(), Options::default())?;

    let mail = |at: usize, _: &str| {
        (at < 201).then(|| {
            ("email.send_email", json!({"recipient": "a@b.test", "subject": at, "body": "Hello"}))
        })
    };
    let times = time_calls(&mut workspace, None, mail)?;
    let [first, last] = [0, 199].map(|at| median(times.iter().map(|it| it[at]).collect()));
    println!("an episode's first write {first:.0?}, its 200th {last:.0?}");

    let games = std::env::args().skip(1).find(|it| !it.starts_with("--"));
    if let Some(games) = &games {
        workspace.import(games, None)?;
    }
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
