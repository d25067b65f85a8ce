//! Takes a source's new and changed files into a store that is open for writing.
//!
//! A file is checked in full before any of it is stored, so a bad one changes nothing.

mod contents;
mod finish;
mod logs;
mod parts;

use std::collections::HashMap;

use indexmap::IndexMap;
use workbench_core::episode::Registry;
use workbench_core::error::{InputError, Result};
use workbench_core::import::{Content, Input, Intake, Kind, Reading, Source, SourceFile, Stale};

use super::labels;
use crate::benchmarks::SUITE_READER;
use crate::store::Store;

/// One change to the store, which [`Update::finish`] settles.
pub struct Update<'a> {
    pub store: &'a Store,
    pub intake: Intake<'a>,
    benchmarks: &'a Registry,
    has_changed: bool,
    /// Some stored content may have lost its last source, and is then to be deleted.
    needs_sweep: bool,
    /// The sources and paths of the new files that have episodes.
    new_files: Vec<(String, String)>,
    replaced: Vec<finish::Replaced>,
}

impl<'a> Update<'a> {
    pub fn new(store: &'a Store, benchmarks: &'a Registry, intake: Intake<'a>) -> Self {
        Update {
            store,
            intake,
            benchmarks,
            has_changed: false,
            needs_sweep: false,
            new_files: Vec::new(),
            replaced: Vec::new(),
        }
    }

    /// Reads what is new or changed in these sources. Returns each input that could not be used, with its problem.
    pub fn take<'s>(&mut self, sources: &[&'s Source]) -> Result<Vec<(&'s Input, InputError)>> {
        let names: Vec<&str> = sources.iter().map(|it| it.name.as_str()).collect();
        let before = self.intake.files_of(&names)?;
        let recorded: HashMap<_, _> = before.iter().map(|it| (it.key(), it)).collect();
        let mut inputs: IndexMap<(&str, &str), (&'s Source, &'s Input)> = IndexMap::new();
        for &source in sources {
            for input in &source.inputs {
                inputs.insert((source.name.as_str(), input.path.as_str()), (source, input));
            }
        }

        let pruning: HashMap<_, _> =
            sources.iter().filter(|it| it.prunes_deleted_files).map(|it| (&it.name, *it)).collect();
        let mut gone = Vec::new();
        for old in &before {
            let Some(&source) = pruning.get(&old.source) else { continue };
            if inputs.contains_key(&old.key()) || finish::is_overwritten(old) {
                continue;
            }
            if source.is_split {
                self.note_replaced(source, old);
            }
            gone.push(old.key());
        }
        self.forget(&gone)?;

        let mut problems = Vec::new();
        let mut edits = Vec::new();
        for kind in Kind::ALL {
            let mut stale = Vec::new();
            // These outlive the records that `stale` borrows, and so can be returned.
            let mut stale_inputs: Vec<&'s Input> = Vec::new();
            for (key, &(source, input)) in &inputs {
                if input.kind != kind {
                    continue;
                }
                let old = recorded.get(key).copied();
                let has_changed = old.is_none_or(|it| !it.is_current_for(input));
                let candidate = Stale { source, input, old };
                if has_changed || source.suite_id.is_some() || logs::is_renamed(&candidate) {
                    stale.push(candidate);
                    stale_inputs.push(input);
                }
            }
            if stale.is_empty() {
                continue;
            }
            let readings = self.read(kind, &stale)?;
            let mut files = Vec::new();
            for ((it, input), reading) in stale.iter().zip(stale_inputs).zip(readings) {
                if let Err(problem) = &reading {
                    problems.push((input, problem.clone()));
                }
                if reading.is_ok() || it.source.is_workspace {
                    files.push(self.record_file(it, reading));
                }
            }
            self.store.put_files(&files)?;
            if kind == Kind::Suite {
                edits = SUITE_READER.name_suites(&self.intake, &files, &before)?;
            }
        }
        for edit in &edits {
            SUITE_READER.follow_edit(&self.intake, edit)?;
        }
        Ok(problems)
    }

    /// Forgets the files with these sources and paths.
    pub fn forget(&mut self, keys: &[(&str, &str)]) -> Result<()> {
        self.has_changed |= !keys.is_empty();
        self.needs_sweep |= !keys.is_empty();
        self.store.drop_files(keys)
    }

    fn read(&self, kind: Kind, stale: &[Stale<'_>]) -> Result<Vec<Reading>> {
        let each = stale.iter();
        match kind {
            Kind::Results => SUITE_READER.take_results(&self.intake, stale),
            Kind::Suite | Kind::Traces | Kind::Rules | Kind::Summary => {
                each.map(|it| SUITE_READER.take(&self.intake, it.source, it.input)).collect()
            }
            Kind::Models => each.map(|it| self.take_models(it.source, it.input)).collect(),
            Kind::ScoredRuns => self.take_scored_runs(stale),
            Kind::Dataset => each.map(|it| self.take_dataset(it.input)).collect(),
            Kind::Labels => each.map(|it| labels::take(self.store, it.source, it.input)).collect(),
        }
    }

    /// The store's new record of an input. One that cannot be read has no content. A suite is the exception, so that its
    /// runs can follow it once it is mended.
    fn record_file(&mut self, stale: &Stale<'_>, reading: Reading) -> SourceFile {
        let &Stale { source, input, old } = stale;
        let problem = match &reading {
            Ok(content) => content.misfit.clone(),
            Err(error) => Some(error.clone()),
        };
        let content = reading.unwrap_or_else(|_| match old {
            _ if input.kind != Kind::Suite => Content::default(),
            Some(old) => Content { id: old.content_id, names: old.names.clone(), misfit: None },
            None => Content { names: vec![input.suite_name.clone()], ..Content::default() },
        });
        self.has_changed = true;
        self.needs_sweep |= old.is_some();
        if input.kind.has_episodes() {
            match old {
                None => self.new_files.push((source.name.clone(), input.path.clone())),
                Some(_) if logs::replaces_earlier(stale) => {}
                Some(old)
                    if old.content_id != content.id && source.name != self.intake.workspace =>
                {
                    self.note_replaced(source, old)
                }
                Some(_) => {}
            }
        }
        SourceFile {
            source: source.name.clone(),
            path: input.path.clone(),
            kind: input.kind,
            fingerprint: input.fingerprint.clone(),
            reader_version: input.kind.reader_version(),
            content_id: content.id,
            names: content.names,
            problem: problem.map(|it| it.within(&source.root).to_string()),
        }
    }
}
