//! Finds runs by name, or by a command's flags.

use serde::Deserialize;
use workbench_core::error::{Error, Result};
use workbench_core::report::json_list;

use super::{Reports, Run, Selection};

/// The first line of one of a run's journals, and where that is.
#[derive(Deserialize)]
pub struct RecordedHeader {
    pub source: String,
    pub path: String,
    pub header: String,
}

impl Reports<'_> {
    /// The one run with this id, this model, or these whole parts of an id, such as `gpt-4/all`. One task
    /// set of a run is named by a further part: `gpt-4/os-std`.
    pub fn find_run(self, name: &str, suite: Option<&str>) -> Result<Run> {
        let mut runs: Vec<Run> =
            self.store.records(sql!("report/runs", "named"), &[&name, &suite])?;
        if runs.len() > 1 {
            let runs = runs.into_iter().map(|it| it.run_id).collect();
            return Err(Error::Ambiguous { name: name.to_owned(), runs });
        }
        if let Some(run) = runs.pop() {
            return Ok(run);
        }
        if let Some(suite) = suite {
            self.names()?.check("suite", suite)?;
        }
        let known = self.store.values(sql!("report/selections", "models_of_suite"), &[&suite])?;
        Err(Error::Unknown { kind: "run or model", name: name.to_owned(), known })
    }

    /// The ids among `run_ids` of the runs that have an episode of the task.
    pub(crate) fn runs_with_task(self, run_ids: &[String], task_id: &str) -> Result<Vec<String>> {
        let run_ids = json_list(run_ids);
        self.store.values(sql!("report/runs", "that_played"), &[&run_ids, &task_id])
    }

    /// Every run that the selection allows, whether or not it is its model's latest.
    pub(super) fn selected_runs(self, selection: &Selection) -> Result<Vec<Run>> {
        self.store.records(sql!("report/runs", "selected"), &[&selection.to_json()])
    }

    /// The header of each of the run's journals. There are none unless `run` or `serve` made it.
    pub(crate) fn headers(self, run: &Run) -> Result<Vec<RecordedHeader>> {
        self.store.records(sql!("report/selections", "headers"), &[&run.run_id])
    }
}
