//! A suite as the files of upstream's 2026 layout. Read back, they give the same hash.

use csv::QuoteStyle;
use serde_json::{Value, json};
use workbench_core::error::Result;
use workbench_core::{csv_text, python, spreadsheet};

use super::suite::{Suite, Task};
use super::{layout, task_lines};
use crate::sandbox::Table;

/// A path from the workspace's root, and the bytes that go there.
pub type File = (String, Vec<u8>);

/// Writes a suite's CSV files, and notes whether any cell had to be made safe for a spreadsheet.
#[derive(Default)]
struct CsvWriter {
    has_escaped_formulas: bool,
}

impl Suite {
    /// The suite's files, with `manifest` filled in. That comes last, so that its presence shows that the rest is there.
    pub fn files(&self, mut manifest: Value) -> Result<Vec<File>> {
        let mut files: Vec<File> = Vec::new();
        let mut writer = CsvWriter::default();
        let own = &self.sandbox.own;
        let office_files: &[_] = if own.lacks_office { &[] } else { &layout::SANDBOX_FILES };
        for &(table, path) in office_files {
            let mut rows: Vec<Vec<&str>> = Vec::new();
            if table != Table::Directory {
                rows.push(table.columns().to_vec());
            }
            for row in self.sandbox.rows(table) {
                rows.push(row.iter().map(|it| it.as_deref().unwrap_or_default()).collect());
            }
            files.push((path.to_owned(), writer.text(rows, QuoteStyle::Necessary)?));
        }
        for table in &own.tables {
            let mut rows = vec![table.columns.clone()];
            for row in &table.rows {
                rows.push(row.iter().map(|it| it.clone().unwrap_or_default()).collect());
            }
            let path = format!("{}/{}.csv", layout::TABLES, table.name);
            files.push((path, writer.text(rows, QuoteStyle::Always)?));
        }
        for tool in &own.tools {
            files.push((format!("{}/{}.sql", layout::TOOLS, tool.name), tool.text.clone().into()));
        }
        let cases: serde_json::Map<_, _> = self
            .tasks
            .iter()
            .filter_map(|it| Some((it.task_id.clone(), json!(it.hard_case.as_ref()?))))
            .collect();
        if !cases.is_empty() {
            let path = format!("{}/{}", layout::TASKS, layout::CASES);
            files.push((path, format!("{:#}\n", Value::Object(cases)).into()));
        }
        for tasks in self.tasks.chunk_by(|left, right| left.domain == right.domain) {
            if tasks.iter().any(Task::has_requirement) {
                let path = format!("{}/{}.jsonl", layout::TASKS, tasks[0].domain);
                files.push((path, tasks.iter().map(task_lines::line).collect::<String>().into()));
                continue;
            }
            let header = ["task", "outcome", "base_template", "chosen_template", "domains"]
                .map(str::to_owned);
            let rows = [header].into_iter().chain(tasks.iter().map(cells));
            let path = layout::task_file(&tasks[0].domain);
            files.push((path, writer.text(rows, QuoteStyle::Always)?));
        }
        for (name, cap) in workbench_core::json::object(json!(self.caps)) {
            manifest[name] = cap;
        }
        if let Some(rules) = &self.rules {
            manifest["rules"] = json!(rules);
        }
        if let Some(policy) = &own.policy {
            manifest["policy"] = json!(policy);
        }
        if let Some(tools) = &own.chosen_tools {
            manifest["tools"] = json!(tools);
        }
        // Most suites have no formula, and their files then need no word in the manifest.
        if writer.has_escaped_formulas {
            manifest["has_escaped_formulas"] = json!(true);
        }
        manifest["clock"] = json!(self.sandbox.clock().to_string().replace('T', " "));
        let path = format!("{}/{}", layout::TASKS, layout::MANIFEST);
        files.push((path, format!("{manifest:#}\n").into()));
        Ok(files)
    }
}

impl CsvWriter {
    fn text<R: IntoIterator<Item: AsRef<str>>>(
        &mut self,
        rows: impl IntoIterator<Item = R>,
        quoting: QuoteStyle,
    ) -> Result<Vec<u8>> {
        let rows: Vec<Vec<R::Item>> = rows.into_iter().map(Vec::from_iter).collect();
        let is_changed = |cell: &str| spreadsheet::escaped(cell) != cell;
        self.has_escaped_formulas |= rows.iter().flatten().any(|cell| is_changed(cell.as_ref()));
        csv_text(rows, quoting)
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
