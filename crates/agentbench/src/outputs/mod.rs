//! Runs on AgentBench as rows: the output folders of upstream's two clients, and our own journals.

mod agentrl;
mod client;
mod evidence;
mod own_runs;

use std::path::{Path, PathBuf};

use client::{Sample, SampleSet};
use serde::Serialize;
use workbench_core::children;
use workbench_core::episode::spending::{self, Payment};
use workbench_core::error::InputError;

/// What one output folder or journal holds.
#[derive(Serialize)]
pub struct Contents {
    pub sets: Vec<SampleSet>,
    pub samples: Vec<Sample>,
    /// What a run of ours paid for besides these samples.
    #[serde(skip)]
    pub other_payments: Vec<Payment>,
}

/// The folder, if this is one of an output folder's files.
pub fn folder_of(path: &Path) -> &Path {
    let is_output_file =
        client::FILES.iter().chain([&agentrl::FILE]).any(|name| path.ends_with(name));
    path.parent().filter(|_| is_output_file).unwrap_or(path)
}

/// The files to read, if this path is an output folder or a journal.
pub fn files_at(path: &Path) -> Option<Vec<PathBuf>> {
    // A folder of folders can have a summary that is called `overall.json` too.
    let has_inner =
        || !path.join(client::FILES[0]).exists() && children(path).iter().any(|it| it.is_dir());
    if !path.is_dir() {
        own_runs::is_journal(path).then(|| vec![path.to_owned(), spending::log_of(path)])
    } else if agentrl::is_in(path) {
        Some(vec![path.join(agentrl::FILE)])
    } else {
        (client::is_in(path) && !has_inner())
            .then(|| client::FILES.map(|name| path.join(name)).to_vec())
    }
}

pub fn read(path: &Path) -> Result<Contents, InputError> {
    if path.is_file() {
        return own_runs::read(path);
    }
    let mut contents = if agentrl::is_in(path) { agentrl::read(path) } else { client::read(path) }?;
    for set in &mut contents.sets {
        set.suite = format!("agentbench-{}", set.release);
        set.run_id = format!("{}/{}", set.suite, set.agent);
    }
    Ok(contents)
}
