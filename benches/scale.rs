//! Times the import of up to a million episodes, and what a user does next.
//!
//! `cargo bench --bench scale`

mod support;

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use serde::Deserialize;
use support::{check, megabytes, spawn, watch};
use workbench::{Action, Generated, Options, Workspace};

#[derive(Deserialize)]
struct Episode {
    domain: String,
    task: String,
    predicted_actions: Vec<String>,
}

fn main() -> Result<()> {
    for (num_runs, transcript_bytes) in [(145, 100), (145, 20_000), (1450, 100)] {
        let folder = tempfile::tempdir()?;
        let (root, solved) = (folder.path(), solved_suite(folder.path())?);
        (0..num_runs).try_for_each(|run| write_run(root, &solved, run, transcript_bytes))?;
        println!(
            "{} episodes, with transcripts of {transcript_bytes} bytes",
            num_runs * solved.len()
        );
        measure(root, "import and score", &["query", "--strict", "select 1"])?;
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
            Workspace::open(root, Options::default())?
                .query(variety)?
                .records::<serde_json::Value>()?[0]
        );
    }
    Ok(())
}

/// Generates a suite with no runs, and gives the reference solver's episodes, reads included.
fn solved_suite(root: &Path) -> Result<Vec<Episode>> {
    Generated::new(1).write(root, false)?;
    let solver = "from item_level_results where model = 'scripted-reference' order by task_id";
    let solved = Workspace::open(root, Options::default())?.query(solver)?.records()?;
    fs::remove_dir_all(root.join("data/results"))?;
    fs::remove_file(root.join("workbench.duckdb"))?;
    Ok(solved)
}

fn write_run(root: &Path, solved: &[Episode], run: usize, transcript_bytes: usize) -> Result<()> {
    let (mut dice, transcript) = (Rng::with_seed(run as u64), "x".repeat(transcript_bytes));
    for episodes in solved.chunk_by(|left, right| left.domain == right.domain) {
        let folder = root.join("data/results").join(&episodes[0].domain);
        let stem = format!("scripted-{run}_all_2026-01-01_00-00-00");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{stem}_meta.json")), "{}")?;
        let mut file = csv::Writer::from_path(folder.join(format!("{stem}.csv")))?;
        file.write_record(["task", "function_calls", "full_response"])?;
        for episode in episodes {
            let actions = serde_json::to_string(&varied(&episode.predicted_actions, &mut dice)?)?;
            file.write_record([
                &episode.task,
                &actions,
                &format!("{{'output': 'Done.', 'steps': '{transcript}'}}"),
            ])?;
        }
    }
    Ok(())
}

/// Nine in ten start with a search of their own. One action in ten is left out, and one in five has a wrong value.
fn varied(actions: &[String], dice: &mut Rng) -> Result<Vec<String>> {
    let word =
        |dice: &mut Rng| std::iter::repeat_with(|| dice.lowercase()).take(6).collect::<String>();
    let searches = [
        ("email.search_emails", "query"),
        ("calendar.search_events", "query"),
        ("company_directory.find_email_address", "name"),
    ];
    let (tool, parameter) = searches[dice.usize(..searches.len())];
    let mut varied =
        Vec::from_iter((dice.u8(..10) > 0).then(|| Action::new(tool, &[(parameter, &word(dice))])));
    for text in actions {
        let (mut action, fate) = (text.parse::<Action>()?, dice.u8(..10));
        let at = dice.usize(..action.arguments.len().max(1));
        if let (1 | 2, Some((name, value))) = (fate, action.arguments.get_mut(at)) {
            *value = if name.ends_with("_id") {
                format!("{:08}", dice.u32(..300))
            } else {
                format!("{value} {}", word(dice))
            };
        }
        varied.extend((fate > 0).then_some(action));
    }
    Ok(varied.iter().map(Action::to_string).collect())
}

fn measure(root: &Path, name: &str, arguments: &[&str]) -> Result<()> {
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
    println!("  {name:<18} {seconds:6.2} s {peak:5} MB");
    Ok(())
}
