//! Training sets, which have too many tasks to load at once.

use workbench_core::episode::Registry;
use workbench_core::error::Result;

/// A training set: a row of suites, numbered from 0, each of which is made when one of its tasks is needed.
pub trait TaskSource: Send + Sync {
    /// What `--suite` calls the whole.
    fn name(&self) -> &str;

    fn num_tasks(&self) -> u64;

    /// How many tasks each suite has. The last may have fewer.
    fn tasks_per_suite(&self) -> u64;

    /// The number of the suite that a task with this id would be in.
    fn suite_of(&self, task_id: &str) -> Option<u64>;

    /// Makes a suite, which is the same each time.
    fn make(&self, number: u64) -> Result<MadeSuite>;
}

/// One suite of a training set.
pub struct MadeSuite {
    pub name: String,
    /// It has only the task sets of this suite, and needs no store to load them.
    pub registry: Registry,
    /// The tasks that doing nothing passes.
    pub idle_task_ids: Vec<String>,
}
