//! What a run of WorkBench leaves beside its journals: upstream's files, and a copy of its suite.

mod carry_over;
mod traces;

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use csv::QuoteStyle;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;
use workbench_core::episode::journal::{self, Entry, Journal};
use workbench_core::episode::{
    Assignment, ClosedJournal, PlainResults, RunFiles, RunSpec, local_time,
};
use workbench_core::error::{InputError, Result};
use workbench_core::json::object;
use workbench_core::python::{self, Literal};
use workbench_core::spreadsheet::{self, EXACT_TEXT_COLUMN};
use workbench_core::text_file::read_json;
use workbench_core::whole_file;

use crate::files::suite::Suite;
use crate::files::{layout, results};
use crate::scoring::{Attempt, BUILT_IN_RULES, Judge, SuiteKey};
use crate::stored::StoredSuite;

/// The suite that a run is of, with its answer keys.
pub(crate) struct SuiteFiles {
    pub stored: StoredSuite,
    pub suite: Suite,
    /// The same in the form that the scorer needs. It is made for the first reward.
    pub key: OnceLock<SuiteKey>,
}

/// What a sidecar says besides its journal's first line.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct SidecarExtras {
    tasks_path: String,
    num_tasks: usize,
    num_to_run_this_invocation: usize,
    num_resumed_from_prior_run: usize,
    finished_at: String,
}

impl RunFiles for SuiteFiles {
    fn before_journal(&self, root: &Path, journal: &Path) -> Result<()> {
        if let Some(results) = results::of_journal(journal)
            && results.exists()
            && !journal.exists()
        {
            let cause = "its journal is missing, so carrying on would replace it; put that back, or move this file away";
            return Err(InputError::new(&results, cause).into());
        }
        self.copy_suite(root)
    }

    /// Writes one domain's results file, sidecar and traces.
    fn after_journal(&self, closed: &ClosedJournal<'_>) -> Result<()> {
        let Some(path) = results::of_journal(closed.path) else { return Ok(()) };
        let Journal { mut header, entries, .. } = journal::read::<Entry>(closed.path)?;
        let mut entries: Vec<_> =
            entries.into_iter().map(|(_, entry)| entry).filter(|it| it.outage.is_none()).collect();
        if entries.is_empty() {
            return Ok(());
        }
        entries.sort_by_cached_key(|it| (it.trial, it.task_id.len(), it.task_id.clone()));
        let is_native = !RunSpec::of_header(closed.path, &header)?.settings.is_text_loop();

        // The sidecar goes first, since without it the results would be taken for another suite's.
        let extras = SidecarExtras {
            tasks_path: layout::task_file(closed.domain),
            num_tasks: self.suite.tasks.iter().filter(|it| it.domain == closed.domain).count(),
            num_to_run_this_invocation: entries.len().saturating_sub(closed.num_resumed),
            num_resumed_from_prior_run: closed.num_resumed,
            finished_at: local_time(),
        };
        header.extend(object(json!(extras)));
        whole_file::write(&results::sidecar_of(&path), |file| {
            Ok(serde_json::to_writer_pretty(file, &header)?)
        })?;
        whole_file::write(&path, |file| write_results(&entries, closed, file))?;
        if closed.writes_traces && entries.iter().any(|it| !it.transcript.replies.is_empty()) {
            let traces = entries.iter().map(|entry| traces::trace(entry, is_native));
            whole_file::write(&results::traces_of(&path), |file| {
                Ok(serde_json::Serializer::pretty(file).collect_seq(traces)?)
            })?;
        }
        Ok(())
    }

    fn num_episodes_written(&self, journal: &Path) -> u64 {
        let Some(path) = results::of_journal(journal) else { return 0 };
        let extras = read_json::<SidecarExtras>(&results::sidecar_of(&path)).unwrap_or_default();
        extras.num_to_run_this_invocation.saturating_add(extras.num_resumed_from_prior_run) as u64
    }

    fn to_carry_over(
        &self,
        root: &Path,
        folder: &Path,
        spec: &RunSpec,
        tasks: &[&Assignment],
    ) -> Result<Option<PlainResults>> {
        carry_over::find(&self.stored, root, folder, spec, tasks)
    }

    fn would_change_verdict(
        &self,
        entry: &Entry,
        actions: Vec<String>,
        final_answer: Option<String>,
    ) -> Result<bool> {
        let attempt = |actions: Vec<String>, final_answer: Option<String>| {
            let mut attempt = Attempt::new(&entry.task_id, actions);
            attempt.final_answer = final_answer;
            attempt
        };
        let attempts = [
            attempt(entry.actions.clone(), entry.final_answer.clone()),
            attempt(actions, final_answer),
        ];
        for (_, rules) in BUILT_IN_RULES {
            let judge = Judge::new(&self.stored.suite, self.suite.clone(), rules)?;
            let verdicts = judge.verdicts(&attempts)?;
            if verdicts.first() != verdicts.last() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl SuiteFiles {
    /// Keeps the suite as it is, so that no later edit, upgrade or `generate` can strand the run.
    fn copy_suite(&self, root: &Path) -> Result<()> {
        let folder = root.join(layout::SUITE_COPIES).join(&self.stored.suite_hash);
        if folder.join(layout::TASKS).join(layout::MANIFEST).exists() {
            return Ok(());
        }
        let files = self.suite.files(json!({"name": self.stored.wanted_name}))?;
        files
            .iter()
            .try_for_each(|(path, bytes)| whole_file::write_bytes(&folder.join(path), bytes))
    }
}

fn write_results(entries: &[Entry], closed: &ClosedJournal<'_>, output: impl Write) -> Result<()> {
    let has_trials = closed.num_trials > 1;
    // The other cells are lists, dictionaries and numbers, so none of them starts with an apostrophe.
    let looks_escaped = |entry: &Entry| {
        spreadsheet::looks_escaped(&entry.task) || spreadsheet::looks_escaped(&entry.error)
    };
    let is_marked_exact = !closed.is_spreadsheet_safe && entries.iter().any(looks_escaped);

    let mut writer = csv::WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(output);
    let mut header = vec!["task", "function_calls", "full_response", "error"];
    if has_trials {
        header.push("trial");
    }
    if is_marked_exact {
        header.push(EXACT_TEXT_COLUMN);
    }
    writer.write_record(header)?;
    for Entry { task, actions, final_answer, error, trial, .. } in entries {
        let response = final_answer
            .as_ref()
            .map(|answer| Literal::from(&json!({"output": answer})).to_string());
        let mut cells = vec![
            task.clone(),
            python::print_list(actions.clone()),
            response.unwrap_or_default(),
            error.clone(),
        ];
        if has_trials {
            cells.push(trial.to_string());
        }
        if is_marked_exact {
            cells.push("True".to_owned());
        }
        if closed.is_spreadsheet_safe {
            cells = cells.iter().map(|cell| spreadsheet::escaped(cell)).collect();
        }
        writer.write_record(cells)?;
    }
    Ok(writer.flush()?)
}
