//! A suite as the files of upstream's 2026 layout. Read back, they give the same hash.

use csv::QuoteStyle;
use serde_json::{Value, json};

use super::layout;
use super::suite::{Suite, Task};
use crate::base::error::Result;
use crate::base::{csv_text, python};
use crate::office::sandbox::Table;

/// A path from the workspace's root, and the bytes that go there.
pub type File = (String, Vec<u8>);

impl Suite {
    /// The manifest comes last, so that its presence shows that the rest is there.
    pub fn files(&self, mut manifest: Value) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for (table, path) in layout::SANDBOX_FILES {
            let header = (table != Table::Directory).then(|| table.columns().to_vec());
            let rows = self
                .sandbox
                .rows(table)
                .iter()
                .map(|row| row.iter().map(|it| it.as_deref().unwrap_or_default()).collect());
            files.push((
                path.to_owned(),
                csv_text(header.into_iter().chain(rows), QuoteStyle::Necessary)?,
            ));
        }
        for tasks in self.tasks.chunk_by(|left, right| left.domain == right.domain) {
            let header = ["task", "outcome", "base_template", "chosen_template", "domains"]
                .map(str::to_owned);
            let text =
                csv_text([header].into_iter().chain(tasks.iter().map(cells)), QuoteStyle::Always)?;
            files.push((layout::task_file(&tasks[0].domain), text));
        }
        manifest["clock"] = json!(self.sandbox.clock().to_string().replace('T', " "));
        files.push((
            format!("{}/{}", layout::TASKS, layout::MANIFEST),
            format!("{manifest:#}\n").into(),
        ));
        Ok(files)
    }
}

fn cells(task: &Task) -> [String; 5] {
    let listed =
        |items: &Option<Vec<String>>| items.clone().map(python::print_list).unwrap_or_default();
    let text = |cell: &Option<String>| cell.clone().unwrap_or_default();
    [
        task.task.clone(),
        listed(&task.ground_truth_actions),
        text(&task.base_template),
        text(&task.chosen_template),
        listed(&task.task_domains),
    ]
}
