//! Brings the store up to date, locking it for writing only when and while there is work.

use std::collections::HashMap;

use workbench_core::episode::{FailedRuleSet, Scorer};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::import::{Input, Intake, Kind, Source, SourceFile};

use super::built_in::{self, Need};
use super::scan::workspace_inputs;
use super::update::Update;
use super::{Importer, intake_of};
use crate::benchmarks::SUITE_READER;
use crate::store::{WritersLock, install_engine};

impl Importer {
    /// Reads what is new or changed in the workspace, and forgets what was deleted from it.
    pub fn refresh(&mut self) -> Result<()> {
        match self.try_refresh() {
            Err(Error::StoreDamaged(cause)) => {
                let aside = self.store.set_aside()?;
                self.notice(format!(
                    "the store is damaged ({cause}); it is kept as `{}` and rebuilt from the \
                     workspace, so import again whatever came from elsewhere",
                    aside.display()
                ));
                self.try_refresh()?
            }
            other => other?,
        }
        self.read_imports_again()?;
        self.refuse_outdated_suite()
    }

    fn try_refresh(&mut self) -> Result<()> {
        let is_new = !self.store.path().exists();
        if !is_new {
            self.store.open(&*self.observer)?;
            if self.is_up_to_date(&self.scan_workspace()?)? {
                return Ok(());
            }
            // Or else the process that has the lock would have to copy the store.
            self.store.detach()?;
        }
        let lock = self.store.lock_for_writing(&*self.observer)?;
        // Listed under the lock, or this could forget files that another process has taken in meanwhile.
        let source = self.scan_workspace()?;
        let may_add_built_in = self.may_add_built_in;
        std::thread::scope(|scope| {
            if is_new {
                scope.spawn(|| SUITE_READER.read_ahead(&source));
            }
            self.write_under(&lock, |update| take_workspace(update, &source, may_add_built_in))
        })
    }

    fn scan_workspace(&self) -> Result<Source> {
        let source = Source::new(&self.source, &self.root, workspace_inputs(&self.root)?);
        Ok(Source { prunes_deleted_files: true, is_workspace: true, ..source })
    }

    /// Fails if the files of a stored suite have gone bad. The store keeps it, since runs depend on it, but nothing may be
    /// answered from it.
    fn refuse_outdated_suite(&self) -> Result<()> {
        let files = self.intake().files_of(&[self.source.as_str()])?;
        let mut kept =
            files.into_iter().filter(|it| it.kind == Kind::Suite && it.content_id.is_some());
        match kept.find_map(|it| it.problem) {
            Some(problem) => Err(Error::Unreadable(problem)),
            None => Ok(()),
        }
    }

    /// Changes what the store holds and scores what is new, all or nothing.
    pub(super) fn write<T>(
        &mut self,
        change: impl FnOnce(&mut Update<'_>) -> Result<T>,
    ) -> Result<T> {
        let lock = self.store.lock_for_writing(&*self.observer)?;
        self.write_under(&lock, change)
    }

    fn write_under<T>(
        &mut self,
        lock: &WritersLock,
        change: impl FnOnce(&mut Update<'_>) -> Result<T>,
    ) -> Result<T> {
        let benchmarks = &self.benchmarks;
        let scorers = benchmarks.scorers();
        let observer = &*self.observer;
        let workspace = self.source.as_str();
        let engine_hash = self.engine_hash.as_str();
        let outcome = self.store.write(lock, |store| {
            let update = Update::new(store, benchmarks, intake_of(store, observer, workspace));
            let outcome = store.transaction(|| apply(update, &scorers, engine_hash, change))?;
            score_by_users_rules(&intake_of(store, observer, workspace), &scorers)?;
            Ok(outcome)
        })?;
        self.store.sweep_data_folder()?;
        Ok(outcome)
    }

    fn is_up_to_date(&self, source: &Source) -> Result<bool> {
        if self.store.needs_migration()? {
            return Ok(false);
        }
        let state = self.store.state()?;
        let files = self.intake().files_of(&[self.source.as_str()])?;
        let recorded: HashMap<_, _> = files.iter().map(|it| (&it.path, it)).collect();
        let is_recorded =
            |input: &Input| recorded.get(&input.path).is_some_and(|it| it.is_current_for(input));
        if state.engine_hash != self.engine_hash
            || state.scored_below != Some(state.next_id)
            || recorded.len() != source.inputs.len()
            || !source.inputs.iter().all(is_recorded)
        {
            return Ok(false);
        }
        for scorer in self.benchmarks.scorers() {
            if scorer.needs_mending(&self.store)? {
                return Ok(false);
            }
        }
        Ok(match built_in::need(&self.store, source)? {
            Need::Add => !self.may_add_built_in,
            Need::Drop => false,
            Need::Nothing => true,
        })
    }
}

/// Upgrades the store if need be, makes the change, and scores what is new. The caller has a transaction open.
fn apply<T>(
    mut update: Update<'_>,
    scorers: &[&dyn Scorer],
    engine_hash: &str,
    change: impl FnOnce(&mut Update<'_>) -> Result<T>,
) -> Result<T> {
    let store = update.store;
    let is_upgrade = store.needs_migration()? || store.state()?.engine_hash != engine_hash;
    store.migrate()?;
    for scorer in scorers {
        if scorer.needs_mending(store)? {
            let notice = "the store lacks some verdicts, so everything is scored again";
            update.intake.notice(notice.to_owned());
            scorer.forget_scores(store)?;
        }
    }
    if is_upgrade {
        install_engine(store, scorers, engine_hash)?;
        update.form_runs_again();
    }
    let outcome = change(&mut update)?;
    update.finish()?;
    for scorer in scorers {
        scorer.score_new(store, update.intake.observer)?;
    }
    Ok(outcome)
}

/// Runs the users' rule sets. One that fails is dropped, and its failure is recorded as its file's problem.
fn score_by_users_rules(intake: &Intake<'_>, scorers: &[&dyn Scorer]) -> Result<()> {
    let store = intake.store;
    let mut failures = Vec::new();
    for scorer in scorers {
        failures.extend(scorer.score_by_users_rules(store, intake.observer)?);
    }
    for FailedRuleSet { source, path, cause } in failures {
        let problem = InputError::new(path.as_ref(), cause).to_string();
        if source != intake.workspace {
            intake.notice(format!("another workspace's rule set fails, and is dropped: {problem}"));
        }
        store.transaction(|| {
            store
                .execute(sql!("store/source_files", "set_problem"), &[&source, &path, &problem])?;
            SUITE_READER.sweep(store)
        })?;
    }
    Ok(())
}

fn take_workspace(update: &mut Update<'_>, source: &Source, may_add_built_in: bool) -> Result<()> {
    let store = update.store;
    // The built-in suite comes first and goes last, since the workspace's results may be for it.
    if may_add_built_in && built_in::need(store, source)? == Need::Add {
        built_in::add(update)?;
    }
    update.take(&[source])?;
    if built_in::need(store, source)? == Need::Drop {
        let files = update.intake.files_of(&[built_in::SOURCE])?;
        update.forget(&files.iter().map(SourceFile::key).collect::<Vec<_>>())?;
    }
    Ok(())
}
