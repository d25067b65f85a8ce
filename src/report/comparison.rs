//! Compares two runs on the tasks that both scored.

use workbench_core::database::{CollectedRows, Rows};
use workbench_core::error::{Error, Result};
use workbench_core::report::TestedPair;

use super::conclusion::{PairedTest, refusal, standard_errors, with_names};
use super::gates::Check;
use super::{Reports, Run};

/// Two runs that can be compared, and the rule set under which they are.
pub struct Pair<'a> {
    reports: Reports<'a>,
    pub a: Run,
    pub b: Run,
    pub rules: String,
    short_names: Vec<String>,
}

impl<'a> Reports<'a> {
    /// Fails if the two are of different suites or ran under different conditions. Empty `rules` are the suite's own.
    pub(crate) fn pair(self, a: Run, b: Run, rules: &str) -> Result<Pair<'a>> {
        let rules = self.shared_rules(&[&a, &b], rules)?;
        let unlike: Vec<String> = self
            .store
            .values(sql!("report/selections", "unlike_conditions"), &[&a.run_id, &b.run_id])?;
        if !unlike.is_empty() {
            let mut cause = format!("the two runs {}", refusal(&unlike));
            if a.has_task_sets {
                cause += "; name another task set of each, as AGENT/TASK_SET";
            }
            return Err(Error::Setting(cause));
        }
        let short_names = Run::short_names(&[&a, &b]);
        Ok(Pair { reports: self, a, b, rules, short_names })
    }

    /// The rule set to compare the runs under, which is `asked` or else their suite's own. Fails unless they are of one suite.
    pub(super) fn shared_rules(self, runs: &[&Run], asked: &str) -> Result<String> {
        let suite = runs.first().map(|run| run.suite.as_str());
        let names = self.names()?;
        let rules = names.rules_for(asked, suite);
        names.check_scope(&rules, suite)?;
        if let Some(first) = suite
            && let Some(other) = runs.iter().find(|run| run.suite != first)
        {
            let second = other.suite.clone();
            return Err(Error::DifferentSuites { first: first.to_owned(), second });
        }
        Ok(rules)
    }

    /// The rows of the `compare_published` macro, if `model` names no run on this run's suite, but a count published for it.
    pub(crate) fn compare_published(
        self,
        run: &Run,
        model: &str,
        rules: &str,
    ) -> Result<Option<CollectedRows>> {
        if !matches!(self.find_run(model, Some(&run.suite)), Err(Error::Unknown { .. })) {
            return Ok(None);
        }
        let sql = sql!("report/selections", "compare_published");
        let rows = self.store.select(sql, &[&run.run_id, &model, &rules])?.collected()?;
        if rows.batches.iter().all(|batch| batch.num_rows() == 0) {
            return Ok(None);
        }
        Ok(Some(rows))
    }
}

impl<'a> Pair<'a> {
    /// What A and B are called in sentences and tables.
    pub fn names(&self) -> [&str; 2] {
        [0_usize, 1].map(|at| self.short_names[at].as_str())
    }

    /// The rule set that judges them, unless they came with their scores.
    pub fn rule_set(&self) -> Option<&str> {
        self.a.has_rule_sets.then_some(self.rules.as_str())
    }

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
        let mut checks: Vec<Check> = self.select(sql!("report/gates", "regression"))?.records()?;
        // Other sentences can quote a template, in which `A` is only a word.
        for check in checks.iter_mut().filter(|it| it.sentence.starts_with("No test")) {
            check.sentence = with_names(&check.sentence, self.names());
        }
        Ok(checks)
    }

    /// A sentence on the two as wholes, if their benchmark has a score over all its task sets.
    pub fn overall(&self, tests: &[PairedTest]) -> Result<Option<String>> {
        let pair = TestedPair {
            run_ids: [&self.a.run_id, &self.b.run_id],
            names: self.names(),
            standard_errors: standard_errors(tests),
        };
        let scoreboard = self.reports.scoreboard_of(&self.a);
        Ok(scoreboard.compare_overall(self.reports.store, &[pair])?.remove(&0))
    }

    /// The share of calls that were made to fail in A and in B.
    pub fn fault_rates(&self) -> Result<[f64; 2]> {
        let rate = |run: &Run| -> Result<f64> {
            let sql = sql!("report/selections", "fault_rate");
            Ok(self.reports.store.values(sql, &[&run.run_id])?.pop().unwrap_or_default())
        };
        Ok([rate(&self.a)?, rate(&self.b)?])
    }

    fn select(&self, sql: &str) -> Result<Rows<'a>> {
        self.reports.store.select(sql, &[&self.a.run_id, &self.b.run_id, &self.rules])
    }
}
