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
}
