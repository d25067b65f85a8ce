//! Compares two runs on the tasks that both scored.

use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};

use super::gates::Check;
use super::{Reports, Run};

/// Two runs that can be compared, and the rule set under which they are.
pub struct Pair<'a> {
    reports: Reports<'a>,
    pub a: Run,
    pub b: Run,
    pub rules: String,
}

impl<'a> Reports<'a> {
    /// Fails if the two are of different suites or ran under different conditions. Empty `rules` are the suite's own.
    pub(crate) fn pair(self, a: Run, b: Run, rules: &str) -> Result<Pair<'a>> {
        let names = self.names()?;
        let rules = names.rules_for(rules, Some(&a.suite));
        names.check_scope(&rules, Some(&a.suite))?;
        if a.suite != b.suite {
            return Err(Error::DifferentSuites { first: a.suite, second: b.suite });
        }
        let unlike: Vec<String> = self
            .store
            .values(sql!("report/selections", "unlike_conditions"), &[&a.run_id, &b.run_id])?;
        if !unlike.is_empty() {
            return Err(Error::Setting(format!(
                "the two runs cannot be compared: {}; name another task set of each, as AGENT/TASK_SET",
                unlike.join("; ")
            )));
        }
        Ok(Pair { reports: self, a, b, rules })
    }
}

impl<'a> Pair<'a> {
    /// The rows of the `compare_runs` macro: A less B in each measure.
    pub fn tests(&self) -> Result<Rows<'a>> {
        self.select(sql!("report/selections", "compare"))
    }

    /// The templates in which they pass different tasks, with those tasks.
    pub fn flipped_templates(&self) -> Result<Rows<'a>> {
        self.select(sql!("report/flipped_templates"))
    }

    /// The tasks on which B does worse than A, each with the kind of its failure.
    pub fn regressions(&self) -> Result<Rows<'a>> {
        self.select(sql!("report/failures", "regressions"))
    }

    /// The gate that fails if B is significantly worse than A.
    pub fn check_regression(&self) -> Result<Vec<Check>> {
        self.select(sql!("report/gates", "regression"))?.records()
    }

    /// A sentence on the two as wholes, if their benchmark has a score over all its task sets.
    pub fn overall(&self, is_fair: bool) -> Result<Option<String>> {
        let scoreboard = self.reports.scoreboard_of(&self.a);
        scoreboard.compare_overall(self.reports.store, [&self.a, &self.b], is_fair)
    }

    fn select(&self, sql: &str) -> Result<Rows<'a>> {
        self.reports.store.select(sql, &[&self.a.run_id, &self.b.run_id, &self.rules])
    }
}
