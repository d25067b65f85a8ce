//! What the import asks of the benchmark whose suites and results make up a workspace.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Found, Input, Intake, Reading, Source, SourceFile, Stale};
use crate::database::Database;
use crate::episode::ToolSelection;
use crate::error::{Error, InputError, Result};

/// Reads the suites that the store keeps, and the results, traces, summaries and rule sets that go with them.
///
/// Unlike a [`Reader`](super::Reader)'s, these files depend on one another: results are paired with a suite's tasks, and
/// follow it when it is edited. The methods stand in the order in which an import calls them. Those for bundles come last.
pub trait SuiteReader: Sync {
    /// Whether its name says that this is a results file, which brings nothing that another import could need.
    fn is_results_file(&self, path: &Path) -> bool;

    /// Whether this folder is laid out as a workspace.
    fn is_checkout(&self, folder: &Path) -> bool;

    /// Whether this folder has a sandbox, and so needs no suite of the store's.
    fn has_sandbox(&self, folder: &Path) -> bool;

    /// Lists the inputs that it reads from a workspace.
    fn list_workspace(&self, root: &Path) -> Result<Vec<Input>, InputError>;

    /// Writes the suite and the runs that a store has while it has no others, as a workspace.
    fn write_built_in(&self, root: &Path) -> Result<()>;

    /// The id of the stored suite of this name.
    fn suite_id(&self, intake: &Intake<'_>, name: &str) -> Result<i64>;

    /// Whether this file has its own scores, and yet would be replayed if the store had its tasks.
    fn may_replay(&self, file: &Path) -> bool;

    /// Whether it is such a file and its tasks are known, so that no other reader should take it.
    fn can_replay(&self, intake: &Intake<'_>, file: &Path) -> Result<bool>;

    /// For each target, what it holds if it is one run in a file of any name. `agent` is what the user says made it.
    fn find_single_runs(
        &self,
        intake: &Intake<'_>,
        targets: &[PathBuf],
        agent: Option<(&str, ToolSelection)>,
        suite_id: Option<i64>,
    ) -> Result<Vec<Option<Result<Found>>>>;

    /// Adds to `found` the files that it can read at `found.path`, but for those that another reader has claimed.
    fn find(
        &self,
        intake: &Intake<'_>,
        found: &mut Found,
        claimed: HashSet<PathBuf>,
        suite_id: Option<i64>,
    ) -> Result<()>;

    /// How a file that was passed over could be imported, if it could.
    fn advice_on(&self, file: &Path) -> Option<&'static str>;

    /// Reads a source's first files on a spare core, while a new store is being set up.
    fn read_ahead(&self, source: &Source);

    /// Stores a suite, a trace file, a summary or a rule set.
    fn take(&self, intake: &Intake<'_>, source: &Source, input: &Input) -> Result<Reading>;

    /// Settles the names of the suites that were just recorded, and returns those that are edits of earlier ones.
    fn name_suites(
        &self,
        intake: &Intake<'_>,
        recorded: &[SourceFile],
        before: &[SourceFile],
    ) -> Result<Vec<SuiteEdit>>;

    /// Stores results files, and gives a reading for each.
    fn take_results(&self, intake: &Intake<'_>, stale: &[Stale<'_>]) -> Result<Vec<Reading>>;

    /// Moves the runs that were not read again to an edited suite, if they still fit it.
    fn follow_edit(&self, intake: &Intake<'_>, edit: &SuiteEdit) -> Result<()>;

    /// Points the sources of the same results to one copy. Returns whether any has changed.
    fn merge_copies(&self, store: &Database) -> Result<bool>;

    /// Keeps what a run still needs from being deleted.
    fn before_sweep(&self, store: &Database) -> Result<()>;

    /// Deletes from this reader's own tables what no source has any more.
    fn sweep(&self, store: &Database) -> Result<()>;

    /// Gives each results file its run.
    fn before_forming_runs(&self, store: &Database) -> Result<()>;

    /// What is wrong with the suites of this source, although they could be read.
    fn flaws_of_suites(&self, store: &Database, source: &str) -> Result<Vec<String>>;

    /// Gives a notice if any of [`Found::stated_verdicts`] differs from ours.
    fn compare_verdicts(&self, intake: &Intake<'_>, source: &str, stated: &[Value]) -> Result<()>;

    /// Where the journal of a results file is, if it has one.
    fn journal_of(&self, results_file: &Path) -> PathBuf;

    /// Adds the users' rule sets to a bundle, and the named suite. Returns what the bundle calls that suite.
    fn pack_suite(
        &self,
        intake: &Intake<'_>,
        suite: Option<&str>,
        files: &mut BundleFiles,
    ) -> Result<String>;

    /// Adds a results file to a bundle, with the files beside it.
    fn pack_results(
        &self,
        store: &Database,
        file: &RunFile,
        suite_name: &str,
        files: &mut BundleFiles,
    ) -> Result<()>;
}

/// A suite whose files changed, and which no other source has as it was.
pub struct SuiteEdit {
    pub old_id: i64,
    pub new_id: i64,
}

/// The content of a bundle's files, by their paths.
pub type BundleFiles = BTreeMap<String, Vec<u8>>;

/// A file or a folder that a stored run was read from.
#[derive(Deserialize)]
pub struct RunFile {
    pub content_id: i64,
    /// Whether it holds results on a stored suite.
    pub has_rule_sets: bool,
    /// Whether it is another harness's log, or a table of scores.
    pub is_log: bool,
    pub benchmark: String,
    pub task_set: String,
    /// What its folder would be called in a workspace.
    pub folder: String,
    /// What a results file would be called there, without an ending.
    pub name: String,
    pub ground_truth_version: String,
    pub sidecar: Option<String>,
    pub source: String,
    pub path: String,
    /// Where it is. `None` if it is gone, or was split out of a larger file.
    #[serde(skip)]
    pub location: Option<PathBuf>,
    /// The journal that it is, or that it was made from, if that is there.
    #[serde(skip)]
    pub journal: Option<PathBuf>,
}

impl RunFile {
    /// The error for a job that needs it, if it has no location.
    pub fn gone(&self) -> Error {
        Error::Setting(format!(
            "`{}` is no longer in `{}`, where it was imported from; import it again",
            self.path, self.source
        ))
    }
}
