//! Why a run's episodes failed, by kind.

use workbench_core::database::Rows;
use workbench_core::error::Result;

use super::{Reports, Run, SUITES_OWN_RULES};

impl<'a> Reports<'a> {
    /// The run's rows of the `failure_kinds` view, the commonest first.
    pub fn failure_kinds(self, run: &Run) -> Result<Rows<'a>> {
        self.failure_kinds_under(run, SUITES_OWN_RULES)
    }

    /// The same under any rule set.
    pub(crate) fn failure_kinds_under(self, run: &Run, rules: &str) -> Result<Rows<'a>> {
        self.store.select(sql!("report/failures", "kinds"), &[&run.run_id, &rules])
    }

    /// The tasks on which B does worse than A, each with the kind of its failure.
    pub fn regressions(self, a: &Run, b: &Run, rules: &str) -> Result<Rows<'a>> {
        self.select_paired(sql!("report/failures", "regressions"), a, b, rules)
    }

    pub(crate) fn worst_templates(self, run: &Run, rules: &str) -> Result<Rows<'a>> {
        self.store.select(sql!("report/failures", "worst_templates"), &[&run.run_id, &rules])
    }

    /// The ids of those that it failed in any trial.
    pub(crate) fn failed_tasks(self, run: &Run) -> Result<Vec<String>> {
        self.store.values(sql!("report/failures", "failed_tasks"), &[&run.run_id])
    }

    /// Every episode of these runs, with whether it passed and why not.
    pub(crate) fn outcomes(self, run_ids: &[&str], rules: &str) -> Result<Rows<'a>> {
        self.store.select(
            sql!("report/failures", "outcomes"),
            &[&serde_json::to_string(run_ids)?, &rules],
        )
    }
}
