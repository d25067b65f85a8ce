//! The methods of [`Workspace`] that are for WorkBench alone.

use workbench_core::error::Result;
use workbench_office::sandbox::Sandbox;
use workbench_office::scoring::Judge;
use workbench_office::stored;

use crate::Workspace;

impl Workspace {
    /// The fresh sandbox of the named suite, or of [`Workspace::current_suite`].
    pub fn sandbox(&self, suite: Option<&str>) -> Result<Sandbox> {
        stored::sandbox(&self.importer.store, &self.importer.choose_suite(suite)?)
    }

    /// A judge of the named suite, or of the current one, under a rule set such as `2026`. It needs no store afterwards.
    pub fn judge(&self, suite: Option<&str>, rules: &str) -> Result<Judge> {
        let chosen = self.importer.choose_suite(suite)?;
        let suite = stored::suite(&self.importer.store, &chosen)?;
        Judge::new(&chosen.suite, suite, &self.reports().rule_set(rules)?)
    }
}
