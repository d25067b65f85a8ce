//! Takes in suites, and settles their names.

use workbench_core::error::{InputError, Result};
use workbench_office::files::suite::{self, Manifest, Suite};
use workbench_office::files::{cases, layout, own, sandbox_files};
use workbench_office::sandbox::Session;
use workbench_office::scoring;
use workbench_office::stored;

use super::{Content, Reading, Source, Update};
use crate::import::scan::Entry;
use crate::import::source_files::SourceFile;

/// A suite whose files changed, and which no other source holds as it was.
pub struct Edit {
    pub old_id: i64,
    pub new_id: i64,
}

impl Update<'_> {
    pub(super) fn take_suite(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let (name, suite) = match read(source, entry) {
            Ok(read) => read,
            Err(problem) => return Ok(Err(problem)),
        };
        if entry.extra_domain.is_some() {
            self.notice(format!(
                "`{}` is no part of the suite beside it, so it is a suite of its own, `{name}`; `domains` in `manifest.json` can say otherwise",
                entry.path
            ));
        }
        for table in own::table_files(&source.root)
            .iter()
            .filter(|_| suite.sandbox.own.tools.is_empty() && source.sandbox.is_none())
        {
            let name = workbench_core::file_name(table);
            self.notice(format!(
                "`{}/{name}` is not a part of the suite, since `{}` has no tool to use it with",
                layout::TABLES,
                layout::TOOLS
            ));
        }
        let id = stored::add_suite(self.store, &name, &suite)?;
        stored::set_rules(self.store, id, suite.rules.as_deref(), source.is_workspace)?;
        Ok(Ok(Content { id: Some(id), names: vec![name, entry.version()], misfit: None }))
    }

    /// Gives each suite its plain name if that is free, or if it is an edit of the one that had it.
    pub(super) fn name_suites(
        &self,
        files: &[SourceFile],
        before: &[SourceFile],
    ) -> Result<Vec<Edit>> {
        let suites = stored::suites(self.store)?;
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
            for namesake in
                suites.iter().filter(|it| !it.has_source && it.wanted_name == new.wanted_name)
            {
                stored::give_up_name(self.store, namesake.suite_id)?;
                if old_id == Some(namesake.suite_id) {
                    edits.push(Edit { old_id: namesake.suite_id, new_id: new.suite_id });
                }
            }
            stored::claim_name(self.store, new.suite_id)?;
            if let Some(it) = stored::suites(self.store)?
                .iter()
                .find(|it| it.suite_id == new.suite_id && it.suite != it.wanted_name)
            {
                self.notice(format!(
                    "another suite is called `{}`, so this one is `{}`",
                    it.wanted_name, it.suite
                ));
            }
            if file.source != self.workspace {
                self.store.run_script(sql!("store/source_files", "retry_problems"))?;
            }
        }
        Ok(edits)
    }
}

fn read(source: &Source, entry: &Entry) -> Result<(String, Suite), InputError> {
    // The suites of one folder share a sandbox, and so by default its clock.
    let top = source.root.join(layout::TASKS);
    let above = if entry.location.parent() == Some(&top) {
        Manifest::read(&top)?
    } else {
        Manifest::default()
    };
    let manifest = Manifest::read(&entry.location)?;
    let sandbox =
        source.sandbox.clone().map_or_else(|| sandbox_files::read_sandbox(&source.root), Ok)?;
    let clock = manifest.clock.or(above.clock).unwrap_or(sandbox.clock());
    let sandbox = sandbox.at(clock);
    let mut tasks = suite::read_tasks(&entry.task_files, &source.root)?;
    for tool in &sandbox.own.tools {
        let file = source.root.join(layout::TOOLS).join(format!("{}.sql", tool.name));
        Session::new(&sandbox).try_own(tool).map_err(|cause| InputError::new(&file, cause))?;
    }
    cases::read(&entry.location, &mut tasks)?;
    tasks.iter_mut().for_each(|task| task.key_error = scoring::key_error(&sandbox, task));
    Ok((
        manifest.name.map_or_else(|| entry.version(), |name| entry.own_name(name)),
        Suite { sandbox, tasks, caps: manifest.caps, rules: manifest.rules },
    ))
}
