//! Checks that CI can fail on.

use serde::Deserialize;

use super::{Reports, Run, Selection};
use crate::base::error::Result;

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
        let last_part = |id: &str| id.rsplit('/').next().unwrap_or_default().to_owned();
        let is_meant = |run_id: &str| names.iter().any(|it| last_part(it) == last_part(run_id));
        let judged: Vec<_> = judged.iter().filter(|it| !is_meant(it)).collect();
        let selection = selection.map(serde_json::to_string).transpose()?;
        self.store.records(
            sql!("report/gates", "unstarted"),
            &[&serde_json::to_string(&judged)?, &selection],
        )
    }
}
