//! Checks that CI can fail on.

use serde::Deserialize;
use workbench_core::error::Result;

use super::{Reports, Run, Selection};

#[derive(Deserialize)]
pub struct Check {
    pub run_id: String,
    pub name: String,
    pub is_passed: bool,
    pub sentence: String,
}

impl Reports<'_> {
    /// `min_correct` is in percent.
    pub(crate) fn check_bounds(
        self,
        selection: &Selection,
        min_correct: Option<f64>,
        max_side_effects: Option<u32>,
    ) -> Result<Vec<Check>> {
        self.store.records(
            sql!("report/gates", "bounds"),
            &[&serde_json::to_string(selection)?, &min_correct, &max_side_effects],
        )
    }

    pub(crate) fn check_regression(self, base: &Run, new: &Run, rules: &str) -> Result<Vec<Check>> {
        self.select_paired(sql!("report/gates", "regression"), base, new, rules)?.records()
    }

    /// A failed check for each run that finished no episode, and is newer than one of the `judged` runs of its model, or is
    /// of a model that the `selection` chose and that has no other. A run that one of the user's `names` gives by its time
    /// was meant, whatever came after it.
    pub(crate) fn check_unstarted(
        self,
        judged: &[&str],
        names: &[String],
        selection: Option<&Selection>,
    ) -> Result<Vec<Check>> {
        let judged = not_named(judged, names);
        let selection = selection.map(serde_json::to_string).transpose()?;
        self.store.records(
            sql!("report/gates", "unstarted"),
            &[&serde_json::to_string(&judged)?, &selection],
        )
    }

    /// A failed check for each of the `judged` runs that is of its suite's earlier content, unless the user named the `suite`.
    pub(crate) fn check_outdated(
        self,
        judged: &[&str],
        names: &[String],
        suite: Option<&str>,
    ) -> Result<Vec<Check>> {
        if suite.is_some() {
            return Ok(Vec::new());
        }
        let judged = serde_json::to_string(&not_named(judged, names))?;
        self.store.records(sql!("report/gates", "outdated"), &[&judged])
    }
}

/// The runs that none of the user's names gives by its time.
fn not_named<'a>(run_ids: &[&'a str], names: &[String]) -> Vec<&'a str> {
    let last_part = |id: &str| id.rsplit('/').next().unwrap_or_default().to_owned();
    let is_named = |run_id: &str| names.iter().any(|it| last_part(it) == last_part(run_id));
    run_ids.iter().copied().filter(|it| !is_named(it)).collect()
}
