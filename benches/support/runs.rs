//! Writes as many runs as are wanted, each a variation of the reference solver's.
//!
//! Episodes with the same writes can share a replay, so the share that cannot decides how long an import takes.
//! It is six in ten here, as among upstream's recorded episodes.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use serde::Deserialize;
use tempfile::TempDir;
use workbench::Action;
use workbench::sandbox::Tool;

use super::{check, records, run};

/// Parameters that take any text, so that a write still succeeds with a word added.
const FREE_TEXTS: [&str; 5] = ["subject", "body", "event_name", "task_name", "customer_name"];

/// A workspace of generated runs, named `model-0000` and so on. A run is the same in a workspace of any size.
pub struct Runs {
    folder: TempDir,
    pub num_runs: usize,
    pub num_episodes: usize,
    /// This is known from how each episode was made, and not from a scorer.
    pub num_correct: usize,
}

#[derive(Deserialize)]
struct Solved {
    domain: String,
    task: String,
    predicted_actions: Vec<String>,
}

impl Runs {
    /// Writes whole runs until there are so many episodes. Nothing is imported yet.
    pub fn write(num_episodes: usize) -> Result<Runs> {
        let folder = tempfile::tempdir()?;
        let root = folder.path();
        run(root, &["generate", "--seed=1"])?;
        let solver = "select domain, task, predicted_actions from item_level_results \
                      where model = 'scripted-reference' order by task_id";
        let solved: Vec<Solved> = records(root, solver)?;
        fs::remove_dir_all(root.join("data/results"))?;
        fs::remove_file(root.join("workbench.duckdb"))?;

        let num_runs = num_episodes.div_ceil(solved.len());
        let mut num_correct = 0;
        for number in 0..num_runs {
            num_correct += write_run(root, &solved, number)?;
        }
        Ok(Runs { folder, num_runs, num_episodes: num_runs * solved.len(), num_correct })
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Makes the store, and checks that each of the three rule sets judged every episode, and `2026` rightly.
    pub fn import(&self) -> Result<()> {
        let Runs { num_episodes, num_correct, .. } = self;
        let sql = format!(
            "select count(*) = 3 * {num_episodes} \
             and count(*) filter (correct and rules = '2026') = {num_correct} from verdicts"
        );
        check(self.root(), &sql)
    }
}

/// Returns how many of the run's episodes are correct.
fn write_run(root: &Path, solved: &[Solved], number: usize) -> Result<usize> {
    let mut dice = Rng::with_seed(number as u64);
    let response = format!("{{'output': 'Done.', 'steps': '{}'}}", "x".repeat(100));
    let stem = format!("model-{number:04}_all_2026-01-01_00-00-00");
    let mut num_correct = 0;
    for episodes in solved.chunk_by(|left, right| left.domain == right.domain) {
        let folder = root.join("data/results").join(&episodes[0].domain);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{stem}_meta.json")), "{}")?;
        let mut file = csv::Writer::from_path(folder.join(format!("{stem}.csv")))?;
        file.write_record(["task", "function_calls", "full_response"])?;
        for episode in episodes {
            let mut solution = Vec::new();
            for text in &episode.predicted_actions {
                solution.push(text.parse::<Action>()?);
            }
            let actions = varied(&solution, &mut dice);
            if actions
                .iter()
                .filter(|it| is_write(it))
                .eq(solution.iter().filter(|it| is_write(it)))
            {
                num_correct += 1;
            }
            let texts: Vec<String> = actions.iter().map(Action::to_string).collect();
            file.write_record([&episode.task, &serde_json::to_string(&texts)?, &response])?;
        }
        file.flush()?;
    }
    Ok(num_correct)
}

/// Six in ten have writes of their own, three have the solver's, and one has none. Most start with a search of their own.
fn varied(solution: &[Action], dice: &mut Rng) -> Vec<Action> {
    let mut actions = solution.to_vec();
    match dice.u8(..10) {
        0..6 => make_writes_unique(&mut actions, dice),
        6 => actions.retain(|it| !is_write(it)),
        _ => {}
    }
    if dice.u8(..10) > 0 {
        let searches = [
            ("email.search_emails", "query"),
            ("calendar.search_events", "query"),
            ("company_directory.find_email_address", "name"),
        ];
        let (tool, parameter) = searches[dice.usize(..searches.len())];
        actions.insert(0, Action::new(tool, &[(parameter, &word(dice))]));
    }
    actions
}

/// Adds a random word to the text of a write, or else sends a needless mail. One id in five is wrong too.
fn make_writes_unique(actions: &mut Vec<Action>, dice: &mut Rng) {
    let mut is_unique = false;
    for action in actions.iter_mut().filter(|it| is_write(it)) {
        for (name, value) in &mut action.arguments {
            if name.ends_with("_id") && dice.u8(..5) == 0 {
                *value = format!("{:08}", dice.u32(..200));
            } else if !is_unique && FREE_TEXTS.contains(&name.as_str()) {
                *value = format!("{value} {}", word(dice));
                is_unique = true;
            }
        }
    }
    if !is_unique {
        let subject = word(dice);
        let mail = [("recipient", "a@b.test"), ("subject", subject.as_str()), ("body", "Hello")];
        actions.push(Action::new("email.send_email", &mail));
    }
}

fn is_write(action: &Action) -> bool {
    Tool::named(&action.tool).is_ok_and(Tool::is_write)
}

fn word(dice: &mut Rng) -> String {
    std::iter::repeat_with(|| dice.lowercase()).take(8).collect()
}
