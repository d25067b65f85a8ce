//! What the user has noted about episodes, from the `labels` view.

use serde::{Deserialize, Serialize};
use workbench_core::error::Result;

use super::{Explanation, Reports, Run};

#[derive(Deserialize, Serialize)]
pub struct Label {
    pub label: String,
    pub note: Option<String>,
}

/// How often a run's episodes have one label.
#[derive(Deserialize)]
pub struct LabelCount {
    pub label: String,
    pub num_episodes: u64,
    pub num_failures: u64,
    pub example_ids: Vec<String>,
}

impl Reports<'_> {
    pub(crate) fn labels_of(self, episode: &Explanation) -> Result<Vec<Label>> {
        self.store.records(sql!("report/labels", "of_episode"), &[&episode.episode_id])
    }

    /// The commonest comes first. Empty `rules` are the suite's own.
    pub(crate) fn label_counts(self, run: &Run, rules: &str) -> Result<Vec<LabelCount>> {
        let sql = sql!("report/labels", "of_run");
        self.store.records(sql, &[&run.whole_id(), &rules, &run.task_set])
    }
}
