//! Begins a run: names its files, and carries another program's finished rows over into its journal.

use std::path::Path;

use jiff::civil::DateTime;
use jiff::{ToSpan, Zoned};
use workbench_core::episode::{PlainResults, RunSpec, journal, local_time};
use workbench_core::error::Result;
use workbench_core::event::{Event, SharedObserver};
use workbench_core::folders::{RunName, STAMP_FORMAT, file_safe};
use workbench_core::{counted, file_name, random_token, whole_file};

use super::earlier::{RunOnDisk, files_of_runs};
use super::options::Resume;
use super::plan::Plan;
use super::redaction::without_secrets;

/// Chooses a new run's place and describes it. The caller must hold the lock on the results folder until it has a journal.
pub fn begin(root: &Path, plan: &Plan) -> Result<RunOnDisk> {
    let stamp = next_stamp(root, plan)?;
    let name = file_safe(&plan.options.name);
    let stem = format!("{name}_{}_{stamp}", plan.options.tool_selection.name());
    let mut spec = plan.spec(&stamp);
    spec.instance = Some(random_token()?);
    spec.started_at = Some(local_time());
    spec.ordered_at = Some(stamp);
    Ok(RunOnDisk { folder: root.join(plan.suite.folder), stem, spec })
}

/// Now, or else a second after the newest run of this name. Stamps are local time, so that run's may be ahead of this clock.
pub fn next_stamp(root: &Path, plan: &Plan) -> Result<String> {
    let name = file_safe(&plan.options.name);
    let mut next = Zoned::now().datetime();
    for (_, file) in files_of_runs(root, plan)? {
        let file_name = file_name(&file);
        let Some(run) = RunName::of_file(&file_name).filter(|it| it.model == name) else {
            continue;
        };
        let mut spec = RunSpec::default();
        if file_name.ends_with(journal::ENDING) {
            spec = RunSpec::read(&file).unwrap_or_default();
        }
        let after = DateTime::strptime(STAMP_FORMAT, spec.ordering_stamp(run.stamp))
            .and_then(|it| it.checked_add(1.second()));
        next = next.max(after.unwrap_or(next));
    }
    Ok(next.strftime(STAMP_FORMAT).to_string())
}

/// The results without a journal that the plan is to go on from. Only a run that has no key looks for any, since only its
/// files are grouped with another program's.
pub fn results_to_carry_over(root: &Path, plan: &Plan) -> Result<Option<PlainResults>> {
    if !plan.options.omits_run_key || plan.options.resume != Some(Resume::Latest) {
        return Ok(None);
    }
    let Some((domain, set)) = plan.domains().next() else { return Ok(None) };
    let Some(files) = &set.files else { return Ok(None) };
    let folder = root.join(plan.suite.folder).join(domain);
    let tasks: Vec<_> = plan.tasks().iter().map(|it| it.assignment()).collect();
    files.to_carry_over(root, &folder, &plan.spec(""), &tasks)
}

/// Begins a run whose journal starts with those results. It is written whole or not at all, and their file is not touched.
pub fn carry_over(
    root: &Path,
    plan: &Plan,
    results: &PlainResults,
    observer: &SharedObserver,
) -> Result<RunOnDisk> {
    let name = file_name(&results.path);
    let mut run = begin(root, plan)?;
    run.spec.carried_over_from = Some(name.clone());
    let mut text = journal::line(&run.spec.to_header())?;
    for entry in &results.finished {
        text += &journal::line(&without_secrets(entry, plan.first_set(), &plan.secrets)?)?;
    }
    let path = results.path.with_file_name(run.stem.clone() + journal::ENDING);
    whole_file::write_bytes(&path, text.as_bytes())?;
    observer(Event::Notice(format!(
        "carried over {} from `{name}`, and left out {} with an error; that file stays as it is, and this run takes its place",
        counted(results.finished.len() as u64, "finished row"),
        results.num_failed
    )));
    Ok(run)
}
