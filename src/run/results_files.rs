//! What a run leaves beside its journals: upstream's files, and a copy of its suite.

use std::io::Write;
use std::path::Path;

use csv::QuoteStyle;
use serde::Serializer;
use serde_json::{Value, json};
use workbench_core::episode::journal::{self, Entry, Journal};
use workbench_core::error::Result;
use workbench_core::json::object;
use workbench_core::python::{self, Literal};
use workbench_core::spreadsheet::{self, EXACT_TEXT_COLUMN};
use workbench_core::whole_file;
use workbench_office::files::{layout, results};

use super::options::RunOptions;
use super::plan::Plan;
use super::traces::trace;

/// So that no later edit, upgrade or `generate` can strand the run.
pub fn copy_suite(root: &Path, plan: &Plan) -> Result<()> {
    let Some(suite) = &plan.suite.office else { return Ok(()) };
    let folder = root.join(layout::SUITE_COPIES).join(
        plan.suite
            .parts
            .iter()
            .filter_map(|it| it.details["suite_hash"].as_str())
            .collect::<String>(),
    );
    if folder.join(layout::TASKS).join(layout::MANIFEST).exists() {
        return Ok(());
    }
    let files = suite.files(json!({"name": plan.suite.wanted_name}))?;
    files.iter().try_for_each(|(path, bytes)| {
        whole_file::write(&folder.join(path), |file| Ok(file.write_all(bytes)?))
    })
}

/// One domain's results file, sidecar and traces, made from its journal.
pub fn write(plan: &Plan, domain: &str, path: &Path, num_resumed: usize) -> Result<()> {
    let Some(suite) = &plan.suite.office else { return Ok(()) };
    let Journal { mut header, entries, .. } = journal::read::<Entry>(&results::journal_of(path))?;
    let mut entries: Vec<_> =
        entries.into_iter().map(|(_, entry)| entry).filter(|it| it.outage.is_none()).collect();
    if entries.is_empty() {
        return Ok(());
    }
    entries.sort_by_cached_key(|it| (it.trial, it.task_id.len(), it.task_id.clone()));

    // The sidecar goes first, since without it the results would be taken for another suite's.
    let num_tasks = suite.tasks.iter().filter(|task| task.domain == domain).count();
    header.extend(object(json!({
        "tasks_path": layout::task_file(domain),
        "num_tasks": num_tasks,
        "num_to_run_this_invocation": entries.len().saturating_sub(num_resumed),
        "num_resumed_from_prior_run": num_resumed,
        "finished_at": now(),
    })));
    whole_file::write(&results::sidecar_of(path), |file| {
        Ok(serde_json::to_writer_pretty(file, &header)?)
    })?;
    whole_file::write(path, |file| write_results(&entries, &plan.options, file))?;
    if plan.options.writes_traces && entries.iter().any(|it| !it.transcript.replies.is_empty()) {
        let is_native = header.get("structured_outputs") == Some(&json!(true));
        let traces = entries.iter().map(|entry| trace(entry, is_native));
        whole_file::write(&results::traces_of(path), |file| {
            Ok(serde_json::Serializer::pretty(file).collect_seq(traces)?)
        })?;
    }
    Ok(())
}

/// Local time, as upstream's sidecars have it.
pub fn now() -> Value {
    json!(jiff::Zoned::now().strftime("%Y-%m-%dT%H:%M:%S%.6f").to_string())
}

fn write_results(entries: &[Entry], options: &RunOptions, output: impl Write) -> Result<()> {
    let has_trials = options.trials > 1;
    // The other cells are lists, dictionaries and numbers, so none of them starts with an apostrophe.
    let looks_escaped = |entry: &Entry| {
        spreadsheet::looks_escaped(&entry.task) || spreadsheet::looks_escaped(&entry.error)
    };
    let is_marked_exact = !options.is_spreadsheet_safe && entries.iter().any(looks_escaped);

    let mut writer = csv::WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(output);
    let mut header = vec!["task", "function_calls", "full_response", "error"];
    header.extend(has_trials.then_some("trial"));
    header.extend(is_marked_exact.then_some(EXACT_TEXT_COLUMN));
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
        cells.extend(has_trials.then(|| trial.to_string()));
        cells.extend(is_marked_exact.then(|| "True".to_owned()));
        if options.is_spreadsheet_safe {
            cells = cells.iter().map(|cell| spreadsheet::escaped(cell)).collect();
        }
        writer.write_record(cells)?;
    }
    Ok(writer.flush()?)
}
