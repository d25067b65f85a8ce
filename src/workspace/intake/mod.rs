//! Takes a source's new and changed files into a store that is open for writing.
//!
//! A file is checked in full before any of it is stored, so a bad one changes nothing.

mod agentbench;
mod costs;
mod own_runs;
mod read_ahead;
mod results;
mod rules;
mod suites;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::holdings::{Holding, Kind};
use super::scan::Entry;
use crate::error::{InputError, Result};
use crate::event::{Event, Observer};
use crate::formats::summary;
use crate::sandbox::Sandbox;
use crate::store::Store;
use read_ahead::ReadAhead;

/// A workspace, or something to import.
pub struct Source {
    pub name: String,
    pub root: PathBuf,
    pub entries: Vec<Entry>,
    /// What has left it is forgotten.
    pub is_mirrored: bool,
    /// Its problems are remembered.
    pub is_workspace: bool,
    /// The suite for all its results, whatever their sidecars say.
    pub suite_id: Option<i64>,
    /// The sandbox for task files that come without one.
    pub sandbox: Option<Sandbox>,
    pub read_ahead: ReadAhead,
}

pub struct Intake<'a> {
    store: &'a Store,
    observer: &'a Observer,
    /// The source name of the workspace, whose suites are preferred to their namesakes.
    workspace: &'a str,
    has_changed: bool,
    has_let_go: bool,
}

/// What an entry turned out to hold, as in a [`Holding`].
#[derive(Default)]
struct Content {
    id: Option<i64>,
    names: Vec<String>,
}

/// Reading an entry can fail without stopping the others.
type Reading = Result<Content, InputError>;

impl Source {
    pub fn new(name: &str, root: &Path, entries: Vec<Entry>) -> Self {
        let (name, root) = (name.to_owned(), root.to_owned());
        Source {
            name,
            root,
            entries,
            is_mirrored: false,
            is_workspace: false,
            suite_id: None,
            sandbox: None,
            read_ahead: ReadAhead::default(),
        }
    }

    pub fn workspace(name: &str, root: &Path, entries: Vec<Entry>) -> Self {
        Source { is_mirrored: true, is_workspace: true, ..Source::new(name, root, entries) }
    }
}

impl<'a> Intake<'a> {
    pub fn new(store: &'a Store, observer: &'a Observer, workspace: &'a str) -> Self {
        Intake { store, observer, workspace, has_changed: false, has_let_go: false }
    }

    pub fn store(&self) -> &'a Store {
        self.store
    }

    /// Returns the path and the problem of each entry that could not be used.
    pub fn take(&mut self, source: &Source) -> Result<Vec<(String, InputError)>> {
        let before = self.store.holdings(&source.name)?;
        let before: HashMap<_, _> = before.iter().map(|it| (it.path.as_str(), it)).collect();
        if source.is_mirrored {
            let present: HashSet<_> =
                source.entries.iter().map(|entry| entry.path.as_str()).collect();
            let is_gone = |path: &&str| !present.contains(path);
            self.forget(&source.name, &before.keys().copied().filter(is_gone).collect::<Vec<_>>())?;
        }

        let (mut problems, mut edits) = (Vec::new(), Vec::new());
        for kind in [
            Kind::Suite,
            Kind::Results,
            Kind::Traces,
            Kind::Rules,
            Kind::Models,
            Kind::Summary,
            Kind::Samples,
            Kind::Labels,
        ] {
            let old = |entry: &Entry| before.get(entry.path.as_str()).copied();
            let is_stale = |entry: &&Entry| {
                source.suite_id.is_some()
                    || old(entry).is_none_or(|it| it.fingerprint != entry.fingerprint)
            };
            let stale: Vec<_> =
                source.entries.iter().filter(|it| it.kind == kind).filter(is_stale).collect();
            if stale.is_empty() {
                continue;
            }
            let readings = match kind {
                Kind::Suite => self.take_suites(source, &stale)?,
                Kind::Results => self.take_results(source, &stale)?,
                Kind::Rules => {
                    stale.iter().map(|it| self.take_rules(source, it)).collect::<Result<_>>()?
                }
                Kind::Traces => {
                    stale.iter().map(|it| self.take_traces(source, it)).collect::<Result<_>>()?
                }
                Kind::Models => {
                    stale.iter().map(|it| self.take_models(source, it)).collect::<Result<_>>()?
                }
                Kind::Samples | Kind::Labels => {
                    stale.iter().map(|it| self.take_agentbench(it)).collect::<Result<_>>()?
                }
                Kind::Summary => stale.iter().map(|it| read_summary(it)).collect(),
            };
            let mut holdings = Vec::new();
            for (entry, reading) in stale.into_iter().zip(readings) {
                problems.extend(reading.as_ref().err().map(|it| (entry.path.clone(), it.clone())));
                if reading.is_ok() || source.is_workspace {
                    self.has_changed = true;
                    self.has_let_go |= old(entry).is_some();
                    holdings.push(holding(source, entry, reading, old(entry)));
                }
            }
            self.store.put_holdings(&source.name, &holdings)?;
            if kind == Kind::Suite {
                edits = self.name_suites(source, &holdings, &before)?;
            }
        }
        edits.iter().try_for_each(|edit| self.follow_edit(edit))?;
        Ok(problems)
    }

    pub fn forget(&mut self, source: &str, paths: &[&str]) -> Result<()> {
        self.has_changed |= !paths.is_empty();
        self.has_let_go |= !paths.is_empty();
        self.store.drop_holdings(source, paths.iter().copied())
    }

    /// Deletes what nothing holds any more, and puts the files together into runs.
    pub fn finish(self) -> Result<()> {
        let has_superseded = self.has_changed
            && !self.store.values::<String>(sql!("store/supersede"), &[])?.is_empty();
        if self.has_let_go || has_superseded {
            self.store.run_script(sql!("store/keep_runs_whole"))?;
            self.store.run_script(sql!("store/sweep"))?;
        }
        if self.has_changed {
            self.store.run_script(sql!("store/form_runs"))?;
        }
        Ok(())
    }

    fn notice(&self, text: String) {
        (self.observer)(Event::Notice(text));
    }
}

fn read_summary(entry: &Entry) -> Reading {
    Ok(Content { id: None, names: summary::read_sources(&entry.location)? })
}

/// An entry that cannot be read goes on holding what it held before.
fn holding(source: &Source, entry: &Entry, reading: Reading, old: Option<&Holding>) -> Holding {
    let problem =
        reading.as_ref().err().map(|error| error.clone().within(&source.root).to_string());
    let content = reading.unwrap_or_else(|_| match old {
        Some(old) => Content { id: old.content_id, names: old.names.clone() },
        None if entry.kind == Kind::Suite => Content { id: None, names: vec![entry.version()] },
        None => Content::default(),
    });
    Holding {
        source: source.name.clone(),
        path: entry.path.clone(),
        kind: entry.kind,
        fingerprint: entry.fingerprint.clone(),
        content_id: content.id,
        names: content.names,
        problem,
    }
}
