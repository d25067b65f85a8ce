//! Writes as many runs as are wanted, each a variation of the reference solver's.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use serde::Deserialize;
use workbench::{Action, Generated, Options, Workspace};

#[derive(Deserialize)]
pub struct Episode {
    domain: String,
    task: String,
    predicted_actions: Vec<String>,
}

/// Generates a suite with no runs, and gives the reference solver's episodes, reads included.
pub fn solved_suite(root: &Path) -> Result<Vec<Episode>> {
    Generated::new(1).write(root, false)?;
    let solver = "from item_level_results where model = 'scripted-reference' order by task_id";
    let solved = Workspace::open(root, Options::default())?.query(solver)?.records()?;
    fs::remove_dir_all(root.join("data/results"))?;
    fs::remove_file(root.join("workbench.duckdb"))?;
    Ok(solved)
}

pub fn write_run(
    root: &Path,
    solved: &[Episode],
    run: usize,
    transcript_bytes: usize,
) -> Result<()> {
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
