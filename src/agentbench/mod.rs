//! AgentBench: its output folders and task files as rows, which `sql/views/agentbench.sql` scores, and two of
//! its environments to run.
//!
//! No `config.yaml` is ever opened, since one can hold an API key.

mod agentrl;
mod answers;
mod arena;
mod attempt;
mod db;
mod evidence;
mod messages;
pub mod os;
mod outputs;
mod own_runs;
mod tasks;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use arena::Runnable;
pub use db::explain_write;
pub use messages::Message;

use crate::error::InputError;
use crate::formats::limits::FOLDER_DEPTH;
use outputs::{Sample, SampleSet};
use tasks::{Flag, Task};

/// What one output folder or task file holds.
#[derive(Default, Serialize)]
pub struct Contents {
    pub sets: Vec<SampleSet>,
    pub samples: Vec<Sample>,
    pub tasks: Vec<Task>,
    pub flags: Vec<Flag>,
}

/// Something of AgentBench's that is read as a whole.
pub struct Found {
    pub location: PathBuf,
    pub is_output: bool,
    /// The files that it is read from.
    pub inputs: Vec<PathBuf>,
}

/// Every output folder and task file at or under a path. Links to folders are not followed.
pub fn find(path: &Path) -> Vec<Found> {
    let is_output_file = [outputs::FILES.as_slice(), &[agentrl::FILE]]
        .concat()
        .iter()
        .any(|name| path.ends_with(name));
    if tasks::home_by_content(path).is_some() {
        return vec![Found {
            location: path.to_owned(),
            is_output: false,
            inputs: vec![path.to_owned()],
        }];
    }
    find_within(path.parent().filter(|_| is_output_file).unwrap_or(path), FOLDER_DEPTH)
}

pub fn read(location: &Path, is_output: bool) -> Result<Contents, InputError> {
    let mut contents = match (is_output, agentrl::is_in(location)) {
        (true, _) if location.is_file() => return own_runs::read(location),
        (true, true) => agentrl::read(location),
        (true, false) => outputs::read(location),
        (false, _) => tasks::read(location),
    }?;
    for set in &mut contents.sets {
        set.suite = format!("agentbench-{}", set.release);
        set.run_id = format!("{}/{}", set.suite, set.agent);
    }
    Ok(contents)
}

fn find_within(path: &Path, depth: usize) -> Vec<Found> {
    let found = |is_output, inputs| vec![Found { location: path.to_owned(), is_output, inputs }];
    if agentrl::is_in(path) {
        return found(true, vec![path.join(agentrl::FILE)]);
    }
    if own_runs::is_journal(path) {
        return found(true, vec![path.to_owned()]);
    }
    // A folder of folders can have a summary that is called `overall.json` too.
    let has_inner =
        || !path.join(outputs::FILES[0]).exists() && children(path).iter().any(|it| it.is_dir());
    if outputs::is_in(path) && !has_inner() {
        return found(true, outputs::FILES.map(|name| path.join(name)).to_vec());
    }
    if let Some(inputs) = tasks::inputs_of(path) {
        return found(false, inputs);
    }
    let is_worth_a_look =
        |child: &&PathBuf| depth > 0 && !name_of(child).starts_with('.') && !child.is_symlink();
    children(path)
        .iter()
        .filter(is_worth_a_look)
        .flat_map(|child| find_within(child, depth - 1))
        .collect()
}

/// The environment of a task set by how its name starts, for where its samples do not tell.
fn environment_of(task: &str) -> Option<&'static str> {
    const STARTS: [(&str, &[&str]); 8] = [
        ("os", &["os", "operating"]),
        ("db", &["db", "database"]),
        ("kg", &["kg", "knowledge"]),
        ("dcg", &["cg", "dcg"]),
        ("ltp", &["ltp", "literal"]),
        ("hh", &["alf"]),
        ("ws", &["ws", "webshop"]),
        ("wb", &["m2w", "mind2web"]),
    ];
    let task = task.to_lowercase();
    let named =
        STARTS.iter().find(|(_, starts)| starts.iter().any(|start| task.starts_with(start)));
    named.map(|it| it.0).or(task.contains("card").then_some("dcg"))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
