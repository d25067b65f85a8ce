//! What only logs and tables need: they take the user's names, and must not take the name of a suite that is run here.

use serde::Deserialize;
use workbench_core::error::Result;
use workbench_core::import::{Kind, Reader, RunNames, Stale};
use workbench_core::report::json_list;
use workbench_logs::TableReader;

use super::Update;

/// The names that the user gives now or, failing those, gave when the file was last imported.
pub fn names_for(stale: &Stale<'_>) -> RunNames {
    let earlier = stale.old.filter(|it| it.kind == Kind::ScoredRuns).map(RunNames::of_file);
    stale.source.names.clone().or(earlier.unwrap_or_default())
}

pub fn is_renamed(stale: &Stale<'_>) -> bool {
    stale.input.kind == Kind::ScoredRuns
        && stale.old.is_some_and(|old| names_for(stale) != RunNames::of_file(old))
}

/// Whether what a file gave before is dropped, even if it no longer has all of that. So it is with the same file under
/// other names, and with an edited table under the same names.
pub fn replaces_earlier(stale: &Stale<'_>) -> bool {
    if is_renamed(stale) {
        return stale.old.is_some_and(|old| old.fingerprint == stale.input.fingerprint);
    }
    stale.input.reader.as_ref().is_some_and(|it| it.name() == TableReader.name())
}

impl Update<'_> {
    /// Forgets one of the runs of a file. Importing the file again brings it back.
    pub fn forget_run(&mut self, run_id: &str) -> Result<()> {
        self.has_changed = true;
        self.needs_sweep = true;
        self.store.execute(sql!("store/logs", "outdate_files"), &[&run_id])?;
        self.store.execute(sql!("store/logs", "outdate_content"), &[&run_id])?;
        self.store.execute(sql!("store/logs", "drop_run"), &[&run_id])
    }

    /// Gives a log's suite a longer name for as long as a suite that is scored here has its own.
    pub(super) fn keep_suites_apart(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Renaming {
            given_name: String,
            old_name: String,
            new_name: String,
        }
        let built_in = json_list(self.benchmarks.task_sets().flat_map(|(_, set)| set.suites));
        let renamings: Vec<Renaming> =
            self.store.records(sql!("store/logs", "renamings"), &[&built_in])?;
        for Renaming { given_name, old_name, new_name } in renamings {
            for sql in [sql!("store/logs", "rename_tasks"), sql!("store/logs", "rename_parts")] {
                self.store.execute(sql, &[&given_name, &old_name, &new_name])?;
            }
            if new_name != given_name {
                self.intake.notice(format!(
                    "another suite is called `{given_name}`, so the imported scores are of `{new_name}`"
                ));
            }
        }
        Ok(())
    }
}
