//! Takes a source's new and changed files into a store that is open for writing.
//!
//! A file is checked in full before any of it is stored, so a bad one changes nothing.

mod costs;
mod episode_rows;
mod finish;
mod logs;
mod own_runs;
mod read_ahead;
mod results;
mod rules;
mod suites;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use read_ahead::ReadAhead;
use workbench_core::episode::Registry;
use workbench_core::error::{InputError, Result};
use workbench_core::event::{Event, Observer};
use workbench_office::files::summary;
use workbench_office::sandbox::Sandbox;

use super::scan::Entry;
use super::source_files::{Kind, SourceFile};
use crate::store::Store;

/// A workspace, or something to import.
pub struct Source {
    pub name: String,
    pub root: PathBuf,
    pub entries: Vec<Entry>,
    /// A file that is no longer in the source is removed from the store.
    pub prunes_deleted_files: bool,
    /// Unreadable files are recorded, so that every command warns of them.
    pub is_workspace: bool,
    /// It is read only because its reader has changed, and so its results keep their suites.
    pub is_read_again: bool,
    /// Its files were cut out of one whose name does not say which run it holds.
    pub is_cut: bool,
    /// The suite for all its results, whatever their sidecars say.
    pub suite_id: Option<i64>,
    /// The sandbox for task files that come without one.
    pub sandbox: Option<Sandbox>,
    pub read_ahead: ReadAhead,
}

pub struct Update<'a> {
    store: &'a Store,
    benchmarks: &'a Registry,
    observer: &'a Observer,
    /// The source name of the workspace, whose suites are preferred to their namesakes.
    workspace: &'a str,
    has_changed: bool,
    needs_sweep: bool,
    /// The results and samples that were read, by their source and path.
    arrivals: Vec<(String, String)>,
    replaced: Vec<finish::Replaced>,
}

/// An entry that is new or has changed, and what was held in its place.
struct Stale<'a> {
    source: &'a Source,
    entry: &'a Entry,
    old: Option<&'a SourceFile>,
}

/// What an entry turned out to hold, as in a [`SourceFile`].
#[derive(Default)]
struct Content {
    id: Option<i64>,
    names: Vec<String>,
    /// Why a results file, which has not changed, stays with its suite as that was before an edit.
    misfit: Option<InputError>,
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
            prunes_deleted_files: false,
            is_workspace: false,
            is_read_again: false,
            is_cut: false,
            suite_id: None,
            sandbox: None,
            read_ahead: ReadAhead::default(),
        }
    }

    pub fn workspace(name: &str, root: &Path, entries: Vec<Entry>) -> Self {
        Source {
            prunes_deleted_files: true,
            is_workspace: true,
            ..Source::new(name, root, entries)
        }
    }
}

impl<'a> Update<'a> {
    pub fn new(
        store: &'a Store,
        benchmarks: &'a Registry,
        observer: &'a Observer,
        workspace: &'a str,
    ) -> Self {
        Update {
            store,
            benchmarks,
            observer,
            workspace,
            has_changed: false,
            needs_sweep: false,
            arrivals: Vec::new(),
            replaced: Vec::new(),
        }
    }

    pub fn store(&self) -> &'a Store {
        self.store
    }

    /// Returns each entry that could not be used, with its problem.
    pub fn take<'s>(&mut self, sources: &[&'s Source]) -> Result<Vec<(&'s Entry, InputError)>> {
        let before = self
            .store
            .files_of_sources(&sources.iter().map(|it| it.name.as_str()).collect::<Vec<_>>())?;
        let held: HashMap<_, _> = before.iter().map(|it| (it.key(), it)).collect();
        let entries = sources.iter().flat_map(|&source| {
            source
                .entries
                .iter()
                .map(move |entry| ((source.name.as_str(), entry.path.as_str()), (source, entry)))
        });
        let entries: IndexMap<_, _> = entries.collect();

        let mirrored: HashMap<_, _> =
            sources.iter().filter(|it| it.prunes_deleted_files).map(|it| (&it.name, it)).collect();
        let is_gone = |old: &&SourceFile| {
            mirrored.contains_key(&old.source)
                && !entries.contains_key(&old.key())
                && !finish::is_earlier(old)
        };
        let gone: Vec<_> = before.iter().filter(is_gone).collect();
        gone.iter()
            .filter(|old| mirrored[&old.source].is_cut)
            .for_each(|old| self.replace(mirrored[&old.source], old));
        self.forget(&gone.into_iter().map(SourceFile::key).collect::<Vec<_>>())?;

        let (mut problems, mut edits) = (Vec::new(), Vec::new());
        for kind in Kind::ALL {
            let is_stale = |key, source: &Source, entry| {
                source.suite_id.is_some() || held.get(key).is_none_or(|it| !it.stands_for(entry))
            };
            let chosen: Vec<_> = entries
                .iter()
                .filter(|(key, (source, entry))| {
                    entry.kind == kind && is_stale(*key, source, entry)
                })
                .collect();
            if chosen.is_empty() {
                continue;
            }
            let stale: Vec<_> = chosen
                .iter()
                .map(|&(key, &(source, entry))| Stale {
                    source,
                    entry,
                    old: held.get(key).copied(),
                })
                .collect();
            let mut files = Vec::new();
            for ((it, (_, (_, entry))), reading) in
                stale.iter().zip(chosen).zip(self.read(kind, &stale)?)
            {
                problems.extend(reading.as_ref().err().map(|problem| (*entry, problem.clone())));
                if reading.is_ok() || it.source.is_workspace {
                    files.push(self.hold(it, reading));
                }
            }
            self.store.put_files(&files)?;
            if kind == Kind::Suite {
                edits = self.name_suites(&files, &before)?;
            }
        }
        edits.iter().try_for_each(|edit| self.follow_edit(edit))?;
        Ok(problems)
    }

    /// Each is a source and a path.
    pub fn forget(&mut self, keys: &[(&str, &str)]) -> Result<()> {
        self.has_changed |= !keys.is_empty();
        self.needs_sweep |= !keys.is_empty();
        self.store.drop_files(keys)
    }

    fn read(&self, kind: Kind, stale: &[Stale<'_>]) -> Result<Vec<Reading>> {
        let each = |take: &dyn Fn(&Source, &Entry) -> Result<Reading>| {
            stale.iter().map(|it| take(it.source, it.entry)).collect()
        };
        match kind {
            Kind::Suite => each(&|source, entry| self.take_suite(source, entry)),
            Kind::Results => self.take_results(stale),
            Kind::Traces => each(&|source, entry| self.take_traces(source, entry)),
            Kind::Rules => each(&|source, entry| self.take_rules(source, entry)),
            Kind::Models => each(&|source, entry| self.take_models(source, entry)),
            Kind::Summary => each(&|_, entry| Ok(read_summary(entry))),
            Kind::Log => each(&|source, entry| self.take_log(source, entry)),
            Kind::Dataset => each(&|_, entry| self.take_dataset(entry)),
        }
    }

    /// An entry that cannot be read holds nothing. A suite is the exception, so that its runs can follow it once it is mended.
    fn hold(&mut self, &Stale { source, entry, old }: &Stale<'_>, reading: Reading) -> SourceFile {
        let problem = match &reading {
            Ok(content) => content.misfit.clone(),
            Err(error) => Some(error.clone()),
        };
        let problem = problem.map(|it| it.within(&source.root).to_string());
        let content = reading.unwrap_or_else(|_| match old {
            _ if entry.kind != Kind::Suite => Content::default(),
            Some(old) => Content { id: old.content_id, names: old.names.clone(), misfit: None },
            None => Content { names: vec![entry.version()], ..Content::default() },
        });
        self.has_changed = true;
        self.needs_sweep |= old.is_some();
        match old {
            _ if !matches!(entry.kind, Kind::Results | Kind::Log) => {}
            None => self.arrivals.push((source.name.clone(), entry.path.clone())),
            Some(old) if old.content_id != content.id && source.name != self.workspace => {
                self.replace(source, old)
            }
            Some(_) => {}
        }
        SourceFile {
            source: source.name.clone(),
            path: entry.path.clone(),
            kind: entry.kind,
            fingerprint: entry.fingerprint.clone(),
            reader_version: entry.kind.reader_version(),
            content_id: content.id,
            names: content.names,
            problem,
        }
    }

    fn notice(&self, text: String) {
        (self.observer)(Event::Notice(text));
    }
}

fn read_summary(entry: &Entry) -> Reading {
    Ok(Content { names: summary::read_sources(&entry.location)?, ..Content::default() })
}
