//! The files that a benchmark keeps beside a run's journals, such as results in the form of its original harness.

use std::path::{Path, PathBuf};

use super::journal::Entry;
use super::{Assignment, RunSpec};
use crate::error::Result;

/// What a loaded task set adds to the files of its runs. Each method does nothing by default.
pub trait RunFiles: Send + Sync {
    /// Is called before a journal is begun or taken up again. `root` is the workspace's.
    fn before_journal(&self, _root: &Path, _journal: &Path) -> Result<()> {
        Ok(())
    }

    /// Writes the files that are made from a journal, when a command has finished with it.
    fn after_journal(&self, _journal: &ClosedJournal<'_>) -> Result<()> {
        Ok(())
    }

    /// How many episodes those files say that the journal had. `verify` reports a journal that has fewer.
    fn num_episodes_written(&self, _journal: &Path) -> u64 {
        0
    }

    /// The results that another program left in `folder`, if the run `spec` of these tasks is to go on from them.
    fn to_carry_over(
        &self,
        _root: &Path,
        _folder: &Path,
        _spec: &RunSpec,
        _tasks: &[&Assignment],
    ) -> Result<Option<PlainResults>> {
        Ok(None)
    }

    /// Whether an episode that is scored later would get another verdict with these actions and this answer, from which
    /// secrets have been blanked out. The journal then keeps its own.
    fn would_change_verdict(
        &self,
        _entry: &Entry,
        _actions: Vec<String>,
        _final_answer: Option<String>,
    ) -> Result<bool> {
        Ok(false)
    }
}

/// A journal to which a command has written its last line.
pub struct ClosedJournal<'a> {
    pub path: &'a Path,
    pub domain: &'a str,
    /// How many of its episodes were finished before this command.
    pub num_resumed: usize,
    pub num_trials: u32,
    pub writes_traces: bool,
    pub is_spreadsheet_safe: bool,
}

/// A results file without a journal, whose finished rows can begin one.
pub struct PlainResults {
    pub path: PathBuf,
    pub finished: Vec<Entry>,
    /// How many rows are run again, since they have an error.
    pub num_failed: usize,
}
