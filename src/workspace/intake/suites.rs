//! Takes in suites, and settles their names.

use std::collections::HashMap;
use std::path::Path;

use super::{Content, Intake, Reading, Source};
use crate::error::{InputError, Result};
use crate::formats::layout;
use crate::formats::suite::{self, Manifest, Suite, Task};
use crate::sandbox::Sandbox;
use crate::scoring;
use crate::workspace::holdings::Holding;
use crate::workspace::scan::Entry;

/// A suite whose files changed, and which no other source holds as it was.
pub struct Edit {
    pub old_id: i64,
    pub new_id: i64,
}

impl Intake<'_> {
    pub(super) fn take_suites(&self, source: &Source, entries: &[&Entry]) -> Result<Vec<Reading>> {
        let sandbox = source.sandbox.clone().map_or_else(|| suite::read_sandbox(&source.root), Ok);
        let take = |entry: &&Entry| match sandbox.clone().and_then(|it| read(source, entry, it)) {
            Ok((name, suite)) => {
                let id = Some(self.store.add_suite(&name, &suite)?);
                Ok(Ok(Content { id, names: vec![name, entry.version()] }))
            }
            Err(problem) => Ok(Err(problem)),
        };
        entries.iter().map(take).collect()
    }

    /// Gives each suite its plain name if that is free, or if it is an edit of the one that had it.
    pub(super) fn name_suites(
        &self,
        source: &Source,
        holdings: &[Holding],
        before: &HashMap<&str, &Holding>,
    ) -> Result<Vec<Edit>> {
        let suites = self.store.suites()?;
        let mut edits = Vec::new();
        for holding in holdings {
            let old_id = before.get(holding.path.as_str()).and_then(|old| old.content_id);
            let Some(new) = suites.iter().find(|it| Some(it.suite_id) == holding.content_id) else {
                continue;
            };
            if old_id == Some(new.suite_id) {
                continue;
            }
            for namesake in
                suites.iter().filter(|it| !it.is_held && it.wanted_name == new.wanted_name)
            {
                self.store.execute(sql!("store/give_up_name"), &[&namesake.suite_id])?;
                if old_id == Some(namesake.suite_id) {
                    edits.push(Edit { old_id: namesake.suite_id, new_id: new.suite_id });
                }
            }
            self.store.execute(sql!("store/claim_name"), &[&new.suite_id])?;
            if let Some(it) = self
                .store
                .suites()?
                .iter()
                .find(|it| it.suite_id == new.suite_id && it.suite != it.wanted_name)
            {
                self.notice(format!(
                    "another suite is called `{}`, so this one is `{}`",
                    it.wanted_name, it.suite
                ));
            }
            if !source.is_workspace {
                self.store.run_script(sql!("store/retry_problems"))?;
            }
        }
        Ok(edits)
    }
}

fn read(source: &Source, entry: &Entry, sandbox: Sandbox) -> Result<(String, Suite), InputError> {
    let manifest = Manifest::read(&entry.location)?;
    // The suites of one folder share a sandbox, and so by default its clock.
    let top = source.root.join(layout::TASKS);
    let clock = match manifest.clock {
        None if entry.location.parent() == Some(&top) => Manifest::read(&top)?.clock,
        own => own,
    };
    let clock = clock.unwrap_or(sandbox.clock());
    let sandbox = sandbox.at(clock);
    let mut tasks = suite::read_tasks(&entry.task_files)?;
    tasks.iter_mut().for_each(|task| task.key_error = key_error(&sandbox, task, &source.root));
    Ok((manifest.name.unwrap_or_else(|| entry.version()), Suite { sandbox, tasks }))
}

/// Why the task's answer key cannot be read or replayed, with its file and row.
fn key_error(sandbox: &Sandbox, task: &Task, root: &Path) -> Option<String> {
    let cause = task.key_error.clone().or_else(|| {
        let (position, failure) =
            scoring::first_failure(sandbox, task.ground_truth_actions.as_ref()?)?;
        Some(format!("action {position} of the answer key fails: {failure}"))
    })?;
    let (file, place) = &task.origin;
    Some(InputError::at(file, *place, cause).within(root).to_string())
}
