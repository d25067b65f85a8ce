//! Takes in suites, settles their names, and chooses among them.

use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::episode::native_name;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::import::{
    Content, Input, Intake, Kind, Reading, Source, SourceFile, SuiteEdit,
};

use super::scan::with_extra_domain;
use crate::conversation::SAY;
use crate::files::suite::{self, Manifest, Suite, Task};
use crate::files::{cases, layout, own, sandbox_files};
use crate::sandbox::{Sandbox, Session, reads_replies};
use crate::scoring;
use crate::stored::{self, StoredSuite};

/// The suite at the top of the workspace's task folder, or else its only one.
pub fn current_suite(intake: &Intake<'_>) -> Result<Option<String>> {
    let mut files = intake.files_of(&[intake.workspace])?;
    files.retain(|file| file.kind == Kind::Suite);
    let only = if files.len() == 1 { files.first() } else { None };
    let id = files.iter().find(|it| it.path == layout::TASKS).or(only).and_then(|it| it.content_id);
    let suites = stored::suites(intake.store)?;
    Ok(suites.into_iter().find(|it| Some(it.suite_id) == id).map(|it| it.suite))
}

/// The named suite, or the current one, or the only one.
pub fn choose_suite(intake: &Intake<'_>, name: Option<&str>) -> Result<StoredSuite> {
    let suites = stored::suites(intake.store)?;
    let known = suites.iter().map(|it| it.suite.clone()).collect();
    let name = match name {
        Some(name) => Some(name.to_owned()),
        None => current_suite(intake)?,
    };
    // The suite that was meant may be one that cannot be read, and no other may stand in for it.
    if !suites.iter().any(|it| Some(&it.suite) == name.as_ref() && it.has_source) {
        intake.require_readable(&[Kind::Suite])?;
    }
    if let Some(name) = name {
        let named = suites.into_iter().find(|it| it.suite == name);
        return named.ok_or(Error::Unknown { kind: "suite", name, known });
    }
    match suites.as_slice() {
        [] => Err(Error::Nothing("suite".to_owned())),
        [only] => Ok(only.clone()),
        _ => Err(Error::SuiteNeeded { known }),
    }
}

/// The suite that the user chose for an import, or else the current one.
pub fn chosen_or_current(intake: &Intake<'_>, suite_id: Option<i64>) -> Result<StoredSuite> {
    let Some(suite_id) = suite_id else { return choose_suite(intake, None) };
    let chosen = stored::suites(intake.store)?.into_iter().find(|it| it.suite_id == suite_id);
    chosen.ok_or_else(|| Error::Nothing("suite".to_owned()))
}

/// A message for each of the source's suites that has a broken answer key.
pub fn broken_keys(store: &Database, source: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Broken {
        suite: String,
        num_broken_keys: u64,
        first_error: String,
    }
    let describe = |Broken { suite, num_broken_keys, first_error }| match num_broken_keys {
        1 => format!("suite `{suite}` has a broken answer key: {first_error}"),
        count => {
            format!("suite `{suite}` has {count} broken answer keys, the first at {first_error}")
        }
    };
    let broken: Vec<Broken> = store.records(sql!("import/broken_keys"), &[&source])?;
    Ok(broken.into_iter().map(describe).collect())
}

pub fn take_suite(intake: &Intake<'_>, source: &Source, input: &Input) -> Result<Reading> {
    let mut lent_sandbox = None;
    if source.sandbox_suite_id.is_some() {
        let lender = chosen_or_current(intake, source.sandbox_suite_id)?;
        lent_sandbox = Some(stored::sandbox(intake.store, &lender)?);
    }
    let (name, suite) = match read(source, input, lent_sandbox) {
        Ok(read) => read,
        Err(problem) => return Ok(Err(problem)),
    };
    if input.extra_domain.is_some() {
        intake.notice(format!(
            "`{}` is no part of the suite beside it, so it is a suite of its own, `{name}`; `domains` in `manifest.json` can say otherwise",
            input.path
        ));
    }
    if suite.sandbox.own.tools.is_empty() && source.sandbox_suite_id.is_none() {
        for table in own::table_files(&source.root) {
            let name = workbench_core::file_name(&table);
            intake.notice(format!(
                "`{}/{name}` is not a part of the suite, since `{}` has no tool to use it with",
                layout::TABLES,
                layout::TOOLS
            ));
        }
    }
    let id = stored::add_suite(intake.store, &name, &suite)?;
    stored::set_rules(intake.store, id, suite.rules.as_deref(), source.is_workspace)?;
    Ok(Ok(Content { id: Some(id), names: vec![name, input.suite_name.clone()], misfit: None }))
}

/// Gives each suite its plain name if that is free, or if it is an edit of the one that had it.
pub fn name_suites(
    intake: &Intake<'_>,
    files: &[SourceFile],
    before: &[SourceFile],
) -> Result<Vec<SuiteEdit>> {
    let suites = stored::suites(intake.store)?;
    let mut edits = Vec::new();
    for file in files {
        let old_id =
            before.iter().find(|old| old.key() == file.key()).and_then(|old| old.content_id);
        let Some(new) = suites.iter().find(|it| Some(it.suite_id) == file.content_id) else {
            continue;
        };
        if old_id == Some(new.suite_id) {
            continue;
        }
        let namesakes = suites.iter().filter(|it| it.wanted_name == new.wanted_name);
        for namesake in namesakes.filter(|it| !it.has_source) {
            stored::give_up_name(intake.store, namesake.suite_id)?;
            if old_id == Some(namesake.suite_id) {
                edits.push(SuiteEdit { old_id: namesake.suite_id, new_id: new.suite_id });
            }
        }
        stored::claim_name(intake.store, new.suite_id)?;
        let renamed = stored::suites(intake.store)?;
        if let Some(it) = renamed.iter().find(|it| it.suite_id == new.suite_id)
            && it.suite != it.wanted_name
        {
            intake.notice(format!(
                "another suite is called `{}`, so this one is `{}`",
                it.wanted_name, it.suite
            ));
        }
        if file.source != intake.workspace {
            intake.store.run_script(sql!("import/results_files", "retry_problems"))?;
        }
    }
    Ok(edits)
}

/// A suite with its name. It has the sandbox under its source's root, unless it is lent one.
fn read(
    source: &Source,
    input: &Input,
    lent_sandbox: Option<Sandbox>,
) -> Result<(String, Suite), InputError> {
    // The suites of one folder share a sandbox, and so by default its clock.
    let top = source.root.join(layout::TASKS);
    let above = if input.location.parent() == Some(&top) {
        Manifest::read(&top)?
    } else {
        Manifest::default()
    };
    let manifest = Manifest::read(&input.location)?;
    let sandbox = match lent_sandbox {
        Some(sandbox) => sandbox,
        None => sandbox_files::read_sandbox(&source.root)?,
    };
    let clock = manifest.clock.or(above.clock).unwrap_or(sandbox.clock());
    let mut sandbox = sandbox.at(clock);
    let mut tasks = suite::read_tasks(&input.task_files, &source.root)?;
    let own = &mut sandbox.own;
    own.policy = manifest.policy.or(above.policy).or(own.policy.take());
    own.chosen_tools = manifest.tools.or(above.tools).or(own.chosen_tools.take());
    sandbox.own.has_user = tasks.iter().any(|task| needs_user(task, &sandbox));
    if let Some(unknown) = sandbox.unknown_choice() {
        let cause = format!("`tools` has `{unknown}`, which is no tool or toolkit of the suite");
        return Err(InputError::new(&input.location.join(layout::MANIFEST), cause));
    }
    for tool in &sandbox.own.tools {
        let file = source.root.join(layout::TOOLS).join(format!("{}.sql", tool.name));
        if sandbox.own.has_user && native_name(&tool.name) == native_name(SAY) {
            let cause = format!("`{SAY}` is the built-in tool for speaking; give it another name");
            return Err(InputError::new(&file, cause));
        }
        Session::new(&sandbox)
            .check_own_tool(tool)
            .map_err(|cause| InputError::new(&file, cause))?;
    }
    cases::read(&input.location, &mut tasks)?;
    for task in &mut tasks {
        task.key_error = scoring::key_error(&sandbox, task);
    }
    let name = match &manifest.name {
        Some(name) => with_extra_domain(input, name),
        None => input.suite_name.clone(),
    };
    Ok((name, Suite { sandbox, tasks, caps: manifest.caps, rules: manifest.rules }))
}

/// Whether the task has a user, or judges what is said to one.
fn needs_user(task: &Task, sandbox: &Sandbox) -> bool {
    let has_own_replies = sandbox.own.tables.iter().any(|it| it.name == "replies");
    task.has_conversation()
        || (!has_own_replies && task.check_sql.as_deref().is_some_and(reads_replies))
}
