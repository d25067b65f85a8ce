//! Keeps Mind2Web's text out of what people pass on, since its authors ask that it not be shared.
//!
//! That is the text of Web Browsing's samples, but for those of the starter suite, whose pages are ours.

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::nullif;
use serde::Deserialize;
use workbench_core::error::Result;

use super::tabular::text_rows;
use super::{Reports, Selection};

/// What stands where a sample's cause or reason was.
pub const LEFT_OUT: &str =
    "Its text is left out, since Mind2Web's authors ask that it not be shared.";

/// A view that has samples' text.
struct TextView {
    name: &'static str,
    /// The column that names a row's task set, or has its task's id.
    task_set: &'static str,
    text_columns: &'static [&'static str],
}

const TEXT_VIEWS: [TextView; 6] = [
    TextView { name: "episodes", task_set: "task_id", text_columns: &["final_answer"] },
    TextView { name: "messages", task_set: "task_id", text_columns: &["content", "tool"] },
    TextView { name: "tasks", task_set: "task_set", text_columns: &["task"] },
    TextView {
        name: "agentbench.samples",
        task_set: "task",
        text_columns: &["question", "labels", "result"],
    },
    TextView { name: "agentbench.messages", task_set: "task", text_columns: &["content", "tool"] },
    TextView { name: "failures", task_set: "template", text_columns: &["reason"] },
];

/// The stored task sets whose text an export leaves out.
#[derive(Default)]
pub struct WithheldText {
    sets: Vec<BrowsingSet>,
}

#[derive(Deserialize)]
struct BrowsingSet {
    file_id: i64,
    suite: String,
    run_id: String,
    task: String,
}

impl Reports<'_> {
    /// It is empty if the user asked for the text.
    pub(crate) fn withheld_text(self, includes_browsing_text: bool) -> Result<WithheldText> {
        if includes_browsing_text {
            return Ok(WithheldText::default());
        }
        Ok(WithheldText { sets: self.browsing_sets(&Selection::default())? })
    }

    /// Whether any of the chosen runs has Mind2Web's text.
    pub(crate) fn has_browsing_text(self, selection: &Selection) -> Result<bool> {
        Ok(!self.browsing_sets(selection)?.is_empty())
    }

    fn browsing_sets(self, selection: &Selection) -> Result<Vec<BrowsingSet>> {
        let selection = serde_json::to_string(selection)?;
        self.store.records(sql!("agentbench/lookups", "browsing_sets"), &[&selection])
    }
}

/// Whether the view has the text of AgentBench's samples.
pub fn is_text_view(view: &str) -> bool {
    TEXT_VIEWS.iter().any(|it| it.name == view)
}

impl WithheldText {
    pub fn is_in_run(&self, run_id: &str) -> bool {
        self.sets.iter().any(|set| set.run_id == run_id)
    }

    pub fn is_in_file(&self, file_id: i64) -> bool {
        self.sets.iter().any(|set| set.file_id == file_id)
    }

    /// A sample's task id is the name of its task set, a hyphen and its index.
    pub fn is_in_sample(&self, run_id: &str, task_id: &str) -> bool {
        let mut sets = self.sets.iter().filter(|set| set.run_id == run_id);
        sets.any(|set| {
            task_id.strip_prefix(set.task.as_str()).is_some_and(|it| it.starts_with('-'))
        })
    }

    /// Rows of one suite from a view, with nulls in place of the text.
    pub fn blanked(&self, view: &str, suite: &str, batch: RecordBatch) -> Result<RecordBatch> {
        let Some(view) = TEXT_VIEWS.iter().find(|it| it.name == view) else { return Ok(batch) };
        let schema = batch.schema();
        let task_sets = text_rows(&batch.project(&[schema.index_of(view.task_set)?])?)?.concat();
        let is_withheld = |task: &Option<String>| {
            let sets = self.sets.iter().filter(|set| set.suite == suite);
            let mut rests = sets.filter_map(|set| task.as_ref()?.strip_prefix(&set.task));
            rests.any(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        let withheld_rows =
            BooleanArray::from(task_sets.iter().map(is_withheld).collect::<Vec<_>>());
        let mut columns = batch.columns().to_vec();
        for name in view.text_columns {
            let at = schema.index_of(name)?;
            columns[at] = nullif(batch.column(at).as_ref(), &withheld_rows)?;
        }
        Ok(RecordBatch::try_new(schema, columns)?)
    }
}
