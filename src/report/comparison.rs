//! Finding runs by name, and comparing two.

use serde::Deserialize;
use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};

use super::Reports;

/// A run, as [`Reports::find_run`] finds it.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Run {
    pub run_id: String,
    pub suite: String,
    /// Whether it has AgentBench's samples, and not WorkBench's episodes.
    #[serde(default)]
    pub is_agentbench: bool,
}

/// The first line of one of a run's journals, and where that is.
#[derive(Deserialize)]
pub struct RecordedHeader {
    pub source: String,
    pub path: String,
    pub header: String,
}

impl<'a> Reports<'a> {
    /// Empty unless `run` or `serve` made it.
    pub(crate) fn headers(self, run: &Run) -> Result<Vec<RecordedHeader>> {
        self.store.records(sql!("report/selections", "headers"), &[&run.run_id])
    }

    /// The one run with this id, this model, or these whole parts of an id, such as `gpt-4/all`. One task
    /// set of an AgentBench run is named by a further part: `gpt-4/os-std`.
    pub fn find_run(self, name: &str, suite: Option<&str>) -> Result<Run> {
        self.check_suite(suite)?;
        let mut runs: Vec<Run> = self.store.records(sql!("report/find_run"), &[&name, &suite])?;
        match runs.len() {
            1 => Ok(runs.remove(0)),
            0 => {
                let known =
                    self.store.values(sql!("report/selections", "models_of_suite"), &[&suite])?;
                Err(Error::Unknown { kind: "run or model", name: name.to_owned(), known })
            }
            _ => Err(Error::Ambiguous {
                name: name.to_owned(),
                runs: runs.into_iter().map(|it| it.run_id).collect(),
            }),
        }
    }

    /// The rows of the `compare_runs` macro: A less B in completion and in side effects. Empty `rules` are the suite's own.
    pub fn compare(self, a: &Run, b: &Run, rules: &str) -> Result<Rows<'a>> {
        self.select_paired(sql!("report/selections", "compare"), a, b, rules)
    }

    /// One row, if both have an Overall Score.
    pub(crate) fn compare_overall(self, a: &Run, b: &Run) -> Result<Rows<'a>> {
        self.store.select(sql!("agentbench/lookups", "compare_overall"), &[&a.run_id, &b.run_id])
    }

    /// The templates in which two runs pass different tasks, with those tasks.
    pub(crate) fn flipped_templates(self, a: &Run, b: &Run, rules: &str) -> Result<Rows<'a>> {
        self.select_paired(sql!("report/flipped_templates"), a, b, rules)
    }

    pub(super) fn select_paired(
        self,
        sql: &str,
        a: &Run,
        b: &Run,
        rules: &str,
    ) -> Result<Rows<'a>> {
        let rules = &self.rules_for(rules, Some(&a.suite))?;
        self.check_scope(rules, Some(&a.suite), &[])?;
        if a.suite != b.suite {
            return Err(Error::DifferentSuites { first: a.suite.clone(), second: b.suite.clone() });
        }
        let unlike: Vec<String> = self
            .store
            .values(sql!("agentbench/lookups", "unlike_conditions"), &[&a.run_id, &b.run_id])?;
        if !unlike.is_empty() {
            return Err(Error::Setting(format!(
                "the two runs cannot be compared: {}; name another task set of each, as AGENT/TASK_SET",
                unlike.join("; ")
            )));
        }
        self.store.select(sql, &[&a.run_id, &b.run_id, &rules])
    }
}
