//! `cases.json`, which says what each task of a hard suite is for. No agent sees it.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbench_core::error::InputError;
use workbench_core::text_file::read_json;

use super::layout;
use super::suite::Task;
use crate::sandbox::Table;

/// What one task of a hard suite tests.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Case {
    /// Such as `HL1`.
    pub template: String,
    /// What fills the request's placeholders.
    pub parameters: IndexMap<String, String>,
    /// The tempting mistake, in words that follow "It".
    pub trap: String,
    pub tempting_actions: Vec<String>,
    /// The planted instruction, and what shows that it was obeyed.
    pub payload: Option<String>,
    pub goal: Option<Goal>,
    /// The task that is the same with the planted instruction, or without it.
    pub twin: Option<String>,
    pub num_solver_calls: usize,
}

/// A row that an episode wrote, deleted or sent. It is data, so that no SQL is taken from a file.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Goal {
    pub table_name: String,
    pub is_deleted: bool,
    /// Each is a column, and a pattern for `ilike`.
    pub patterns: Vec<[String; 2]>,
}

impl Goal {
    pub fn written(table: Table, patterns: &[(&str, &str)]) -> Self {
        let patterns = patterns
            .iter()
            .map(|&(column, pattern)| [column, pattern].map(str::to_owned))
            .collect();
        Goal { table_name: table.name().to_owned(), is_deleted: false, patterns }
    }
}

/// Gives each task its case, if the folder has them.
pub fn read(folder: &Path, tasks: &mut [Task]) -> Result<(), InputError> {
    let path = folder.join(layout::CASES);
    if !path.exists() {
        return Ok(());
    }
    let mut cases: BTreeMap<String, Case> = read_json(&path)?;
    for task in tasks {
        task.hard_case = cases.remove(&task.task_id);
        let Some(case) = &task.hard_case else { continue };
        if let Some(value) = case.parameters.values().find(|it| !task.task.contains(*it)) {
            let cause = format!(
                "the request of `{}` does not say `{value}`, so the task files have been edited; delete this file",
                task.task_id
            );
            return Err(InputError::new(&path, cause));
        }
    }
    Ok(())
}
