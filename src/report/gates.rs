//! Checks that CI can fail on.

use serde::Deserialize;
use workbench_core::error::Result;
use workbench_core::report::json_list;

use super::{Reports, Selection};

/// One condition that a run was held to, and whether it met it.
#[derive(Deserialize)]
pub struct Check {
    pub run_id: String,
    pub name: String,
    pub is_passed: bool,
    /// The outcome in words.
    pub sentence: String,
}

impl Reports<'_> {
    /// Holds each chosen model's newest run to the bounds. `min_correct` is in percent.
    pub(crate) fn check_bounds(
        self,
        selection: &Selection,
        min_correct: Option<f64>,
        max_side_effects: Option<u32>,
    ) -> Result<Vec<Check>> {
        self.store.records(
            sql!("report/gates", "bounds"),
            &[&selection.to_json(), &min_correct, &max_side_effects],
        )
    }

    /// A failed check for each run that finished no episode, so that an older run cannot pass in its place.
    ///
    /// Such a run counts if it is newer than a `judged` run of its model, or if the `selection` chose its model and that has no
    /// other run. A judged run that one of the user's `names` gives by its time is exempt, since it is the one that was meant.
    pub(crate) fn check_unstarted(
        self,
        judged: &[&str],
        names: &[&str],
        selection: Option<&Selection>,
    ) -> Result<Vec<Check>> {
        self.store.records(
            sql!("report/gates", "unstarted"),
            &[&not_named(judged, names), &selection.map(Selection::to_json)],
        )
    }

    /// A failed check for each of the `judged` runs that is of its suite's earlier content, unless the user named the `suite`.
    pub(crate) fn check_outdated(
        self,
        judged: &[&str],
        names: &[&str],
        suite: Option<&str>,
    ) -> Result<Vec<Check>> {
        if suite.is_some() {
            return Ok(Vec::new());
        }
        self.store.records(sql!("report/gates", "outdated"), &[&not_named(judged, names)])
    }
}

/// The runs that none of the user's names gives by its time, as a JSON list.
fn not_named(run_ids: &[&str], names: &[&str]) -> String {
    let is_named =
        |run_id: &str| names.iter().any(|it| it.rsplit('/').next() == run_id.rsplit('/').next());
    json_list(run_ids.iter().copied().filter(|run_id| !is_named(run_id)))
}
