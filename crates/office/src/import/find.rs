//! Finds WorkBench's files at a path that is to be imported. It changes nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use workbench_core::error::{Error, InputError, Result};
use workbench_core::folders;
use workbench_core::import::listing::folders_under;
use workbench_core::import::{Found, Input, Intake, Kind, Source};

use super::mixed_files::add_items;
use super::scan::{self, Scan, results_files, task_files, with_extra_domain};
use super::suites::chosen_or_current;
use crate::files::results::{self, Header, traces_of};
use crate::files::{gym, items, layout, suite};

/// A folder with any of these is a checkout.
const CHECKOUT_FOLDERS: [&str; 3] = [folders::RESULTS, layout::TASKS, layout::TASKS_IN_2024];

pub fn is_checkout_root(folder: &Path) -> bool {
    CHECKOUT_FOLDERS.iter().any(|it| folder.join(it).is_dir())
}

/// Adds to `found` the suites and results at its path, but for the `claimed` files.
pub fn find(
    intake: &Intake<'_>,
    found: &mut Found,
    mut claimed: HashSet<PathBuf>,
    suite_id: Option<i64>,
) -> Result<()> {
    let target = found.path.clone();
    let path = results::of_journal(&target).unwrap_or_else(|| target.clone());
    found.path = path.clone();
    if target.is_file() && items::is_item_level_file(&target) {
        add_items(found, &target, suite_id);
        return Ok(());
    }

    // A checkout whose results or tasks lie inside the path, or the path inside them.
    let is_checkout_around = |root: &&Path| {
        CHECKOUT_FOLDERS
            .iter()
            .map(|it| root.join(it))
            .any(|it| it.is_dir() && (path.starts_with(&it) || it.starts_with(&path)))
    };
    match path.ancestors().find(is_checkout_around) {
        Some(root) => {
            add_checkout(intake, found, root, suite_id)?;
            if root != path {
                return Ok(());
            }
        }
        None => claimed.extend(add_loose_suite(intake, found, &path, suite_id)?),
    }
    if !path.is_dir() {
        if claimed.is_empty() {
            add_results(found, &path, suite_id);
        }
        return Ok(());
    }

    let is_checkouts_own = |folder: &Path| {
        ["data", "retro"].iter().any(|it| folder.ends_with(it))
            && folder.parent().is_some_and(is_checkout_root)
    };
    let is_claimed =
        |file: &Path| claimed.contains(file) || claimed.contains(&results::journal_of(file));
    for folder in folders_under(&path, |it| !claimed.contains(it) && !is_checkouts_own(it))? {
        if folder != path && is_checkout_root(&folder) {
            add_checkout(intake, found, &folder, suite_id)?;
        }
        let (files, others) = results_files(&folder)?;
        for file in files.into_iter().filter(|it| !is_claimed(it)) {
            add_results(found, &file, suite_id);
        }
        for file in others.into_iter().filter(|it| !is_claimed(it)) {
            if items::is_item_level_file(&file) {
                add_items(found, &file, suite_id);
            } else {
                found.passed_over.push(file);
            }
        }
    }
    Ok(())
}

/// Adds a results file as a source of its own, so that it is the same one however much was imported around it.
fn add_results(found: &mut Found, file: &Path, suite_id: Option<i64>) {
    let root = file.parent().unwrap_or(file);
    let source = Source::new(&file.to_string_lossy(), root, scan::results_inputs(root, file, ""));
    found.sources.push(Source { suite_id, ..source });
}

/// Adds the part of a checkout that was asked for, with the suites that its results need and the summary.
fn add_checkout(
    intake: &Intake<'_>,
    found: &mut Found,
    root: &Path,
    suite_id: Option<i64>,
) -> Result<()> {
    let Scan { mut inputs, passed_over } = scan::scan(root)?;
    let path = found.path.as_path();
    let results = inputs.iter().filter(|it| it.kind == Kind::Results && it.is_within(path));
    let headers = results.filter_map(|input| Header::read(&input.location).ok());
    let versions: HashSet<_> = headers.map(|header| header.ground_truth_version).collect();
    let is_needed = |input: &Input| {
        let mut names = vec![input.suite_name.clone()];
        if let Ok(suite::Manifest { name: Some(name), .. }) = suite::Manifest::read(&input.location)
        {
            names.push(with_extra_domain(input, &name));
        }
        versions.iter().any(|version| names.contains(&with_extra_domain(input, version)))
    };
    inputs.retain(|input| match input.kind {
        Kind::Suite => input.is_within(path) || (suite_id.is_none() && is_needed(input)),
        Kind::Results => input.is_within(path),
        Kind::Traces => input.location.starts_with(path) || input.location == traces_of(path),
        Kind::Summary => !versions.is_empty(),
        // Somebody else's SQL is not run unasked.
        Kind::Rules | Kind::Models | Kind::ScoredRuns | Kind::Dataset | Kind::Labels => false,
    });

    let name = intake.source_name(root)?;
    if name == intake.workspace {
        if suite_id.is_some() {
            let cause = "it is in the workspace, where the sidecar's `ground_truth_version` names the suite";
            return Err(InputError::new(path, cause).into());
        }
        // It has been read already. Reading it again reports its problems.
        let recorded = intake.files_of(&[intake.workspace])?;
        let sound: HashSet<_> =
            recorded.iter().filter(|it| it.problem.is_none()).map(|it| &it.path).collect();
        for input in &mut inputs {
            if !sound.contains(&input.path) {
                input.fingerprint.clear();
            }
        }
    }
    found.passed_over.extend(passed_over.into_iter().filter(|it| it.starts_with(&found.path)));
    found.sources.push(Source { suite_id, ..Source::new(&name, root, inputs) });
    Ok(())
}

/// Adds task files that lie in no checkout, and returns them. As in one, a task file stands for all those of its folder.
fn add_loose_suite(
    intake: &Intake<'_>,
    found: &mut Found,
    path: &Path,
    suite_id: Option<i64>,
) -> Result<Vec<PathBuf>> {
    let folder = match path.parent() {
        _ if path.is_dir() => path,
        Some(parent) if suite::is_task_file(path) => parent,
        _ => return Ok(Vec::new()),
    };
    // NeMo Gym keeps its training and validation tasks side by side, so each file is a suite.
    let is_alone = !path.is_dir() && gym::is_task_file(path);
    let mut task_files = if is_alone { Vec::new() } else { task_files(folder)? };
    task_files.retain(|file| suite::is_task_file(file));
    if !path.is_dir() && !task_files.iter().any(|file| file == path) {
        task_files.push(path.to_owned());
    }
    if task_files.is_empty() {
        return Ok(task_files);
    }

    let lender = chosen_or_current(intake, suite_id).map_err(|error| match error {
        Error::Nothing(_) => Error::Nothing("sandbox for these tasks to use".to_owned()),
        other => other,
    })?;
    if let Some(file) = task_files.iter().find(|it| gym::is_task_file(it)) {
        suite::read_tasks(std::slice::from_ref(file), Path::new(""))?;
        // On another company's tables, every answer key would change nothing or the wrong rows.
        if lender.mail_domain.as_deref() != Some(gym::MAIL_DOMAIN) {
            let cause = "NeMo Gym's tasks are about upstream's company; import upstream's checkout, and name its suite with `--suite`";
            return Err(InputError::new(file, cause).into());
        }
        intake.notice(gym::DIFFERENCES.to_owned());
    }
    let name = if is_alone { path } else { folder };
    let location =
        if is_alone { path.with_file_name(suite::domain_of(path)) } else { folder.to_owned() };
    let root = location.parent().unwrap_or(&location);
    let inputs = scan::suite_inputs(root, &location, task_files.clone());
    found.sources.push(Source {
        suite_id,
        sandbox_suite_id: Some(lender.suite_id),
        ..Source::new(&name.to_string_lossy(), root, inputs)
    });
    Ok(task_files)
}
