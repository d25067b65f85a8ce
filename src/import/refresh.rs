//! Brings the store up to date, holding it for writing only when and while there is work.

use std::collections::HashMap;

use workbench_core::episode::{FailedRuleSet, Registry, Scorer};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::event::{Event, Observer};

use super::Importer;
use super::built_in::{self, Need};
use super::scan::{Entry, scan};
use super::source_files::{Kind, SourceFile};
use super::update::{Source, Update};
use crate::store::{Store, WritersLock, engine_hash, install_engine};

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
                scope.spawn(|| source.read_ahead.fill(&source.entries));
            }
            self.write_under(&lock, |update| take_workspace(update, &source, may_add_built_in))
        })
    }

    fn scan_workspace(&self) -> Result<Source> {
        Ok(Source::workspace(&self.source, &self.root, scan(&self.root)?.with_strays(&self.root)))
    }

    /// The store keeps a suite whose files have gone bad, since runs depend on it. Nothing may be answered from it.
    fn refuse_outdated_suite(&self) -> Result<()> {
        let files = self.store.files_of(&self.source)?;
        let kept = files.into_iter().filter(|it| it.kind == Kind::Suite && it.content_id.is_some());
        match kept.filter_map(|it| it.problem).next() {
            Some(problem) => Err(Error::Unreadable(problem)),
            None => Ok(()),
        }
    }

    /// Changes what the store holds and scores what is new, all or nothing.
    pub fn write<T>(&mut self, change: impl FnOnce(&mut Update<'_>) -> Result<T>) -> Result<T> {
        let lock = self.store.lock_for_writing(&*self.observer)?;
        self.write_under(&lock, change)
    }

    fn write_under<T>(
        &mut self,
        lock: &WritersLock,
        change: impl FnOnce(&mut Update<'_>) -> Result<T>,
    ) -> Result<T> {
        let Importer { store, benchmarks, observer, source, .. } = self;
        let outcome = store.write(lock, |store| {
            let outcome = apply(store, benchmarks, &**observer, source, change)?;
            for scorer in benchmarks.scorers() {
                score_by_users_rules(store, scorer, &**observer, source)?;
            }
            Ok(outcome)
        })?;
        store.sweep_data_folder()?;
        Ok(outcome)
    }

    fn is_up_to_date(&self, source: &Source) -> Result<bool> {
        if self.store.needs_migration()? {
            return Ok(false);
        }
        let (state, files) = (self.store.state()?, self.store.files_of(&self.source)?);
        let held: HashMap<_, _> = files.iter().map(|it| (&it.path, it)).collect();
        let is_held = |entry: &Entry| held.get(&entry.path).is_some_and(|it| it.stands_for(entry));
        let scorers = self.benchmarks.scorers();
        if state.engine_hash != engine_hash(&scorers)
            || state.scored_below != Some(state.next_id)
            || held.len() != source.entries.len()
            || !source.entries.iter().all(is_held)
        {
            return Ok(false);
        }
        for scorer in scorers {
            if scorer.needs_mending(&self.store)? {
                return Ok(false);
            }
        }
        Ok(match self.store.built_in_need(source)? {
            Need::Add => !self.may_add_built_in,
            Need::Drop => false,
            Need::Nothing => true,
        })
    }
}

/// `workspace` is the name under which the store knows the workspace.
fn apply<T>(
    store: &Store,
    benchmarks: &Registry,
    observer: &Observer,
    workspace: &str,
    change: impl FnOnce(&mut Update<'_>) -> Result<T>,
) -> Result<T> {
    let scorers = benchmarks.scorers();
    store.transaction(|| {
        let is_upgrade =
            store.needs_migration()? || store.state()?.engine_hash != engine_hash(&scorers);
        store.migrate()?;
        for scorer in &scorers {
            if scorer.needs_mending(store)? {
                let notice = "the store lacks some verdicts, so everything is scored again";
                observer(Event::Notice(notice.to_owned()));
                scorer.forget_scores(store)?;
            }
        }
        let mut update = Update::new(store, benchmarks, observer, workspace);
        if is_upgrade {
            install_engine(store, &scorers)?;
            update.form_runs_again();
        }
        let outcome = change(&mut update)?;
        update.finish()?;
        scorers.iter().try_for_each(|it| it.score_new(store, observer))?;
        Ok(outcome)
    })
}

/// A rule set that fails is dropped, and its failure is recorded as its file's problem.
fn score_by_users_rules(
    store: &Store,
    scorer: &dyn Scorer,
    observer: &Observer,
    workspace: &str,
) -> Result<()> {
    for FailedRuleSet { source, path, cause } in scorer.score_by_users_rules(store, observer)? {
        let problem = InputError::new(path.as_ref(), cause).to_string();
        if source != workspace {
            observer(Event::Notice(format!(
                "another workspace's rule set fails, and is dropped: {problem}"
            )));
        }
        store.transaction(|| {
            store
                .execute(sql!("store/source_files", "set_problem"), &[&source, &path, &problem])?;
            store.run_script(sql!("store/workbench/sweep"))
        })?;
    }
    Ok(())
}

fn take_workspace(update: &mut Update<'_>, source: &Source, may_add_built_in: bool) -> Result<()> {
    let store = update.store();
    // It comes first and goes last, since the workspace's results may be for it.
    if may_add_built_in && store.built_in_need(source)? == Need::Add {
        built_in::add(update)?;
    }
    update.take(&[source])?;
    if store.built_in_need(source)? == Need::Drop {
        let held = store.files_of(built_in::SOURCE)?;
        update.forget(&held.iter().map(SourceFile::key).collect::<Vec<_>>())?;
    }
    Ok(())
}
