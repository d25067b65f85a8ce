//! Keeps text out of what people pass on, where a benchmark's scoreboard says that it is not to be shared.

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::nullif;
use serde::Deserialize;
use workbench_core::error::Result;
use workbench_core::report::TextView;

use super::tabular::text_rows;
use super::{Reports, Selection};

/// The views that all benchmarks share and that hold the text of tasks or episodes.
const TEXT_VIEWS: &[TextView] = &[
    TextView { name: "episodes", task_set: "task_id", text_columns: &["final_answer"] },
    TextView { name: "messages", task_set: "task_id", text_columns: &["content", "tool"] },
    TextView { name: "tasks", task_set: "task_set", text_columns: &["task"] },
    TextView { name: "task_stats", task_set: "task_set", text_columns: &["agreed_outcome"] },
    TextView { name: "audit", task_set: "task_id", text_columns: &["detail"] },
    TextView { name: "failures", task_set: "template", text_columns: &["reason"] },
];

/// The stored task sets whose text an export leaves out, each with the sentence that stands in for it.
#[derive(Default)]
pub struct WithheldText(Vec<(StoredTaskSet, &'static str)>);

#[derive(Deserialize)]
struct StoredTaskSet {
    content_id: i64,
    benchmark: String,
    suite: String,
    run_id: String,
    task_set: String,
}

impl Reports<'_> {
    /// The text that is withheld from all runs, which is none if the user asked for it.
    pub(crate) fn withheld_text(self, is_asked_for: bool) -> Result<WithheldText> {
        if is_asked_for {
            return Ok(WithheldText::default());
        }
        self.withheld_text_of(&Selection::default())
    }

    pub(crate) fn withheld_text_of(self, selection: &Selection) -> Result<WithheldText> {
        let sets: Vec<StoredTaskSet> =
            self.store.records(sql!("report/selections", "task_sets"), &[&selection.to_json()])?;
        let mut withheld = Vec::new();
        for set in sets {
            let found = self
                .scoreboards
                .iter()
                .find_map(|it| it.withholds_text(&set.benchmark, &set.suite));
            if let Some(sentence) = found {
                withheld.push((set, sentence));
            }
        }
        Ok(WithheldText(withheld))
    }

    /// Where a view has the text of tasks or episodes, if it has any.
    pub(crate) fn text_view(self, name: &str) -> Option<&'static TextView> {
        let others = self.scoreboards.iter().flat_map(|it| it.text_views());
        TEXT_VIEWS.iter().chain(others).find(|it| it.name == name)
    }
}

impl WithheldText {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_in_run(&self, run_id: &str) -> bool {
        self.0.iter().any(|(set, _)| set.run_id == run_id)
    }

    pub fn is_in_file(&self, content_id: i64) -> bool {
        self.0.iter().any(|(set, _)| set.content_id == content_id)
    }

    /// What is shown in place of an episode's text, if that is withheld.
    pub fn stand_in(&self, run_id: &str, task_id: &str) -> Option<&'static str> {
        let found = self.0.iter().find(|(set, _)| set.run_id == run_id && set.has(task_id));
        found.map(|(_, sentence)| *sentence)
    }

    /// Rows of one suite from a view, with nulls in place of the text.
    pub fn blanked(&self, view: &TextView, suite: &str, batch: RecordBatch) -> Result<RecordBatch> {
        let schema = batch.schema();
        let names = text_rows(&batch.project(&[schema.index_of(view.task_set)?])?)?.concat();
        let is_withheld = |name: &Option<String>| {
            let name = name.as_deref().unwrap_or_default();
            self.0.iter().any(|(set, _)| set.suite == suite && set.has(name))
        };
        let withheld_rows = BooleanArray::from(names.iter().map(is_withheld).collect::<Vec<_>>());
        let mut columns = batch.columns().to_vec();
        for name in view.text_columns {
            let at = schema.index_of(name)?;
            columns[at] = nullif(batch.column(at).as_ref(), &withheld_rows)?;
        }
        Ok(RecordBatch::try_new(schema, columns)?)
    }
}

impl StoredTaskSet {
    /// Whether `name` is the task set's own, or the id of one of its tasks: its name, a hyphen and an index.
    fn has(&self, name: &str) -> bool {
        let rest = name.strip_prefix(self.task_set.as_str());
        rest.is_some_and(|it| it.is_empty() || it.starts_with('-'))
    }
}
