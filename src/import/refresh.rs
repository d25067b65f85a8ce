//! Brings the store up to date, holding it for writing only when and while there is work.

use std::collections::HashMap;

use super::Importer;
use super::built_in::{self, Need};
use super::scan::{Entry, scan};
use super::source_files::SourceFile;
use super::update::{Source, Update};
use crate::base::error::{Error, InputError, Result};
use crate::scoring;
use crate::store::{Access, Store};

impl Importer {
    /// Reads what is new or changed in the workspace, and forgets what was deleted from it.
    pub fn refresh(&mut self) -> Result<()> {
        match self.try_refresh() {
            Err(error) if error.is_damage() => {
                let aside = self.store.set_aside()?;
                self.notice(format!(
                    "the store is damaged ({error}); it is kept as `{}` and rebuilt from the \
                     workspace, so import again whatever came from elsewhere",
                    aside.display()
                ));
                self.try_refresh()
            }
            other => other,
        }
    }

    /// Leaves a held store for a temporary one, which has the workspace's files but nothing imported.
    pub fn use_scratch_store(&mut self) -> Result<()> {
        self.notice("the store is in use elsewhere, so a temporary one stands in; the run's files go to the workspace as usual".to_owned());
        let scratch = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
        self.store = Store::new(&scratch.path().join("workbench.duckdb"))?;
        self.scratch = Some(scratch);
        self.source = self.source_name(&self.root)?;
        self.refresh()
    }

    fn try_refresh(&mut self) -> Result<()> {
        self.is_stale = false;
        let source =
            Source::workspace(&self.source, &self.root, scan(&self.root)?.with_strays(&self.root));
        let may_add_built_in = self.may_add_built_in;
        let is_new = !self.store.path().exists();
        if !is_new {
            self.store.attach(Access::Read, &*self.observer)?;
            if self.is_up_to_date(&source)? {
                return self.read_imports_again();
            }
        }
        let outcome = std::thread::scope(|scope| {
            if is_new {
                scope.spawn(|| source.read_ahead.fill(&source.entries));
            }
            self.write(|update| take_workspace(update, &source, may_add_built_in))
        });
        match outcome {
            Err(held @ Error::StoreHeld { .. }) if self.has_our_engine()? => {
                self.is_stale = !self.is_up_to_date(&source)?;
                if self.is_stale {
                    self.notice(format!("{held}, so the workspace's latest changes are left out"));
                }
                Ok(())
            }
            other => other.and_then(|()| self.read_imports_again()),
        }
    }

    /// Changes what the store holds and scores what is new, all or nothing.
    pub fn write<T>(&mut self, change: impl FnOnce(&mut Update<'_>) -> Result<T>) -> Result<T> {
        let outcome =
            self.store.attach(Access::Write, &*self.observer).and_then(|()| self.apply(change));
        let reattached = self.store.attach(Access::Read, &*self.observer);
        match outcome {
            Ok(_) | Err(Error::StoreHeld { .. }) => reattached.and(outcome),
            Err(_) => outcome,
        }
    }

    fn apply<T>(&self, change: impl FnOnce(&mut Update<'_>) -> Result<T>) -> Result<T> {
        let (store, observer) = (&self.store, &*self.observer);
        let outcome = store.transaction(|| {
            let is_upgrade = !self.has_our_engine()?;
            store.migrate()?;
            if scoring::needs_mending(store)? {
                self.notice(
                    "the store lacks some verdicts, so everything is scored again".to_owned(),
                );
                scoring::forget_scores(store)?;
            }
            let mut update = Update::new(store, &self.benchmarks, observer, &self.source);
            if is_upgrade {
                scoring::install_engine(store)?;
                update.form_runs_again();
            }
            let outcome = change(&mut update)?;
            update.finish()?;
            scoring::score_new(store, observer)?;
            Ok(outcome)
        });
        let outcome = outcome.inspect_err(|_| drop(scoring::restore_settings(store)))?;

        store.sweep_data_folder()?;
        for (rule_set, cause) in scoring::score_new_by_users_rules(store, observer)? {
            let path = rule_set.path.unwrap_or_default();
            let problem = InputError::new(path.as_ref(), cause).to_string();
            if rule_set.source.as_ref() != Some(&self.source) {
                self.notice(format!(
                    "another workspace's rule set fails, and is dropped: {problem}"
                ));
            }
            store.transaction(|| {
                store.execute(
                    sql!("store/source_files", "set_problem"),
                    &[&rule_set.source, &path, &problem],
                )?;
                store.run_script(sql!("store/sweep"))
            })?;
        }
        Ok(outcome)
    }

    fn has_our_engine(&self) -> Result<bool> {
        Ok(!self.store.needs_migration()?
            && self.store.state()?.engine_hash == *scoring::ENGINE_HASH)
    }

    fn is_up_to_date(&self, source: &Source) -> Result<bool> {
        if self.store.needs_migration()? {
            return Ok(false);
        }
        let (state, files) = (self.store.state()?, self.store.files_of(&self.source)?);
        let held: HashMap<_, _> = files.iter().map(|it| (&it.path, it)).collect();
        let is_held = |entry: &Entry| held.get(&entry.path).is_some_and(|it| it.stands_for(entry));
        if state.engine_hash != *scoring::ENGINE_HASH
            || state.scored_below != Some(state.next_id)
            || held.len() != source.entries.len()
            || !source.entries.iter().all(is_held)
            || scoring::needs_mending(&self.store)?
        {
            return Ok(false);
        }
        Ok(match self.store.built_in_need(source)? {
            Need::Add => !self.may_add_built_in,
            Need::Drop => false,
            Need::Nothing => true,
        })
    }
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
