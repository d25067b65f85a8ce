//! Takes in results files, each against its own suite.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use workbench_core::database::batches::batches;
use workbench_core::error::{InputError, Result};
use workbench_core::event::Event;
use workbench_core::file_name;
use workbench_core::json::object;
use workbench_office::files::results::{Header, ResultsFile, Split};
use workbench_office::stored::{self, StoredSuite};

use super::costs::Payer;
use super::episode_rows::EpisodeRow;
use super::read_ahead::{FILES_AT_ONCE, Read};
use super::suites::Edit;
use super::{Content, Reading, Source, Stale, Update};
use crate::import::matching::{AnswerKeys, Pairing};
use crate::import::scan::Entry;
use crate::import::source_files::{Kind, SourceFile};
use crate::store::Store;

/// Results files that have passed their checks and are yet to be appended.
struct Admissions<'a> {
    store: &'a Store,
    next_id: i64,
    answer_keys: HashMap<i64, AnswerKeys>,
    /// File ids by suite, domain and content.
    known: HashMap<(i64, String, String), i64>,
    /// The hash of each file that the store had before, by its id.
    hashes: HashMap<i64, String>,
    files: Vec<FileRow>,
    episodes: Vec<EpisodeRow>,
}

/// A results file as the store has it.
#[derive(Deserialize, Serialize)]
struct FileRow {
    part_id: i64,
    suite_id: i64,
    domain: String,
    content_hash: String,
    num_episodes: usize,
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    part: Split,
}

impl Update<'_> {
    pub(super) fn take_results(&self, entries: &[Stale<'_>]) -> Result<Vec<Reading>> {
        let mut suites = stored::suites(self.store)?;
        let sources = entries.iter().map(|it| it.source.name.as_str()).chain([self.workspace]);
        let mut held = self.store.files_of_sources(&sources.collect::<Vec<_>>())?;
        held.retain(|it| it.kind == Kind::Suite);
        let progress = |done: usize| {
            (self.observer)(Event::Progress {
                stage: "reading",
                done: done as u64,
                total: entries.len() as u64,
            });
        };
        let (mut admissions, mut readings) = (Admissions::new(self.store)?, Vec::new());
        let mut take = |entries: &[Stale<'_>], files: Vec<Read>| {
            progress(readings.len());
            // Adding a suite takes ids, so it is done before any file is given one.
            let mut paired = Vec::new();
            for (Stale { source, entry, old }, read) in entries.iter().zip(files) {
                // A file that is new and has none has nothing to replace, as is usual among the thousands of a trainer.
                if let Ok((_, file)) = &read
                    && file.header.own.is_journal
                    && (old.is_some() || !file.other_payments.is_empty())
                {
                    self.take_payments_of(source, entry, file)?;
                }
                let kept = old
                    .filter(|_| source.is_read_again)
                    .and_then(|old| admissions.suite_of(old.content_id?));
                let chosen =
                    suites.iter().find(|it| Some(it.suite_id) == source.suite_id.or(kept)).cloned();
                let suite = match (&read, chosen) {
                    (Err(_), _) => None,
                    (Ok((_, file)), _) if file.episodes.is_empty() => {
                        self.note_empty_file(&source.name, entry, &file.header)?;
                        None
                    }
                    (_, Some(chosen)) => Some(Ok(chosen)),
                    (Ok((_, file)), None) if file.header.own.suite_hash.is_some() => {
                        Some(self.suite_of_own_run(source, &file.header, &mut suites)?)
                    }
                    (Ok((_, file)), None) => Some(
                        suite_for(&file.header, &suites, &held, [&source.name, self.workspace])
                            .cloned(),
                    ),
                };
                let unchanged = match (old.and_then(|it| it.content_id), &read) {
                    (Some(id), Ok((hash, _)))
                        if source.is_workspace && admissions.has(id, hash) =>
                    {
                        Some(id)
                    }
                    _ => None,
                };
                paired.push((&entry.location, read, suite, unchanged));
            }
            admissions.next_id = self.store.state()?.next_id;
            for (location, read, suite, unchanged) in paired {
                let folder = location.parent().map(file_name).unwrap_or_default();
                let id = match (read, suite) {
                    (Err(problem), _) => Err(problem),
                    (_, None) => Ok(None),
                    (_, Some(Err(cause))) => Err(InputError::new(location, cause)),
                    (Ok((hash, file)), Some(Ok(suite))) => admissions
                        .admit(
                            &with_extras(&suite, &suites, &folder),
                            location,
                            &folder,
                            hash,
                            file,
                        )?
                        .map(Some),
                };
                readings.push(match id {
                    Err(misfit) if unchanged.is_some() => {
                        Ok(Content { id: unchanged, names: Vec::new(), misfit: Some(misfit) })
                    }
                    other => other.map(|id| Content { id, ..Content::default() }),
                });
            }
            admissions.flush()
        };
        let read = |entries: &[Stale<'_>]| -> Vec<Read> {
            entries.par_iter().map(|it| it.source.read_ahead.take(it.entry)).collect()
        };
        // Each lot of files is read while the one before it is appended.
        let (mut taken, mut files) = (&entries[..0], Vec::new());
        progress(0);
        for next in entries.chunks(FILES_AT_ONCE).chain([&[][..]]) {
            let ready = std::mem::take(&mut files);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| files = read(next));
                if ready.is_empty() { Ok(()) } else { take(taken, ready) }
            })?;
            taken = next;
        }
        progress(readings.len());
        Ok(readings)
    }

    fn take_payments_of(&self, source: &Source, entry: &Entry, file: &ResultsFile) -> Result<()> {
        let Header { model, tool_selection, ground_truth_version: suite, own, .. } = &file.header;
        let key = own.run_key.as_ref().unwrap_or(&file.header.run_timestamp);
        let payer = Payer {
            instance: own.instance.as_deref(),
            part: &entry.location.parent().map(file_name).unwrap_or_default(),
            suite,
            run_id: &format!("{suite}/{model}/{tool_selection}/{key}"),
            model,
            tool_selection,
            priced_as: file.header.priced_as.as_deref(),
        };
        self.take_payments(source, entry, &payer, &file.other_payments)
    }

    fn note_empty_file(&self, source: &str, entry: &Entry, header: &Header) -> Result<()> {
        self.store.execute(
            sql!("store/workbench/results_files", "drop_empty_file"),
            &[&source, &entry.path],
        )?;
        let row = json!({
            "source": source,
            "path": entry.path,
            "suite": header.ground_truth_version,
            "model": header.model,
            "tool_selection": header.tool_selection,
            "domain": entry.location.parent().map(file_name).unwrap_or_default(),
            "run_timestamp": header.run_timestamp,
        });
        self.store.append("empty_files", &[row])
    }

    /// Moves the runs that were not read again to an edited suite, if their requests are unchanged.
    pub(super) fn follow_edit(&self, edit: &Edit) -> Result<()> {
        #[derive(Deserialize)]
        struct ImportedFile {
            source: String,
            path: String,
            domain: String,
            part: Split,
            #[serde(flatten)]
            file: ResultsFile,
        }
        let suites = stored::suites(self.store)?;
        let find = |id| suites.iter().find(|suite| suite.suite_id == id);
        let (Some(old), Some(new)) = (find(edit.old_id), find(edit.new_id)) else { return Ok(()) };
        let mut admissions = Admissions::new(self.store)?;
        let files = self
            .store
            .records::<FileRow>(sql!("store/workbench/results_files", "known_files"), &[])?;
        let can_follow = |it: &FileRow| {
            it.header.own.requests_hash.as_ref().is_none_or(|hash| *hash == new.requests_hash)
        };
        if files.iter().any(|it| it.suite_id == old.suite_id && !can_follow(it)) {
            self.notice(format!("what suite `{}` asks has changed, so the runs made here stay with it as it was, now `{}`", new.suite, old.suite));
        }
        if files.iter().any(|it| it.suite_id == old.suite_id && can_follow(it)) {
            self.notice(format!("suite `{}` has changed, so its runs are scored again", new.suite));
        }
        for it in self.store.records::<ImportedFile>(
            sql!("store/workbench/results_files", "of_suite"),
            &[&old.suite_id],
        )? {
            if it
                .file
                .header
                .own
                .requests_hash
                .as_ref()
                .is_some_and(|hash| *hash != new.requests_hash)
            {
                continue;
            }
            let file = ResultsFile { part: it.part, ..it.file };
            match admissions.admit(
                &with_extras(new, &suites, &it.domain),
                it.path.as_ref(),
                &it.domain,
                file.hash(),
                file,
            )? {
                Ok(id) => self.store.execute(
                    sql!("store/source_files", "set_content"),
                    &[&it.source, &it.path, &id],
                )?,
                Err(problem) => self.notice(format!(
                    "{problem}; its run stays with the suite as it was, now `{}`",
                    old.suite
                )),
            }
        }
        admissions.flush()
    }
}

impl FileRow {
    /// Its row of `parts`.
    fn into_part(self) -> Map<String, Value> {
        let mut row = object(json!(self));
        let Header { ground_truth_version, sidecar, own, .. } = self.header;
        let details = json!({
            "ground_truth_version": ground_truth_version,
            "suite_hash": own.suite_hash,
            "requests_hash": own.requests_hash,
            "is_journal": own.is_journal,
        });
        row.extend(object(json!({
            "content_id": self.part_id,
            "reader": "workbench",
            "benchmark": "workbench",
            "spec": sidecar,
            "details": details.to_string(),
        })));
        row
    }
}

impl<'a> Admissions<'a> {
    fn new(store: &'a Store) -> Result<Self> {
        let files =
            store.records::<FileRow>(sql!("store/workbench/results_files", "known_files"), &[])?;
        Ok(Admissions {
            store,
            next_id: store.state()?.next_id,
            answer_keys: HashMap::new(),
            hashes: files.iter().map(|it| (it.part_id, it.content_hash.clone())).collect(),
            known: files
                .into_iter()
                .map(|it| ((it.suite_id, it.domain, it.content_hash), it.part_id))
                .collect(),
            files: Vec::new(),
            episodes: Vec::new(),
        })
    }

    /// Whether this stored file has this content.
    fn has(&self, part_id: i64, content_hash: &str) -> bool {
        self.hashes.get(&part_id).is_some_and(|it| it == content_hash)
    }

    fn suite_of(&self, part_id: i64) -> Option<i64> {
        self.known.iter().find(|(_, id)| **id == part_id).map(|(identity, _)| identity.0)
    }

    /// Takes a file for the first of the suites that it fits. Returns its id, or its problem with the first.
    fn admit(
        &mut self,
        suites: &[&StoredSuite],
        path: &Path,
        folder: &str,
        content_hash: String,
        mut file: ResultsFile,
    ) -> Result<Result<i64, InputError>> {
        let mut problem = None;
        for StoredSuite { suite_id, suite, .. } in suites {
            let answer_keys = match self.answer_keys.entry(*suite_id) {
                Occupied(loaded) => loaded.into_mut(),
                Vacant(slot) => slot.insert(AnswerKeys::load(self.store, *suite_id, suite)?),
            };
            answer_keys.deal_out_repeats(&mut file);
            match answer_keys.pair(path, folder, &file) {
                Ok(pairing) => return Ok(Ok(self.add(*suite_id, pairing, content_hash, file))),
                Err(cause) => problem = problem.or(Some(cause)),
            }
        }
        Ok(Err(problem.unwrap_or_else(|| InputError::new(path, "it has no suite"))))
    }

    /// The id is an old one if the store has the same content.
    fn add(
        &mut self,
        suite_id: i64,
        Pairing { domain, task_keys }: Pairing,
        content_hash: String,
        file: ResultsFile,
    ) -> i64 {
        *self.known.entry((suite_id, domain.clone(), content_hash.clone())).or_insert_with(|| {
            let ResultsFile { header, episodes, part, .. } = file;
            let (part_id, num_episodes) = (self.next_id, episodes.len());
            self.next_id += 1 + num_episodes as i64;
            let episodes = episodes.into_iter().zip(task_keys).zip(part_id + 1..);
            self.episodes.extend(episodes.map(|((episode, task_key), episode_id)| EpisodeRow {
                episode_id,
                part_id,
                task_key,
                episode,
            }));
            self.files.push(FileRow {
                part_id,
                suite_id,
                domain,
                content_hash,
                num_episodes,
                header,
                part,
            });
            part_id
        })
    }

    fn flush(&mut self) -> Result<()> {
        self.store.take_ids(self.files.len() + self.episodes.len())?;
        let parts: Vec<_> = self.files.drain(..).map(FileRow::into_part).collect();
        self.store.append("parts", &parts)?;
        self.store.append_batches(batches(&std::mem::take(&mut self.episodes))?)
    }
}

/// A sidecar cannot name the suite of an extra task file, so those are tried too: first the one called like the folder.
fn with_extras<'s>(
    suite: &'s StoredSuite,
    suites: &'s [StoredSuite],
    folder: &str,
) -> Vec<&'s StoredSuite> {
    let extra_domain =
        |it: &'s StoredSuite| it.wanted_name.strip_prefix(&suite.wanted_name)?.strip_prefix('+');
    let extras = suites.iter().filter(|it| it.has_source && extra_domain(it).is_some());
    let mut all: Vec<_> = [suite].into_iter().chain(extras).collect();
    all.sort_by_key(|it| extra_domain(it) != Some(folder));
    all
}

/// The suite of the file's ground-truth version: its own source's, or else the store's.
fn suite_for<'s>(
    header: &Header,
    suites: &'s [StoredSuite],
    files: &[SourceFile],
    [own, workspaces]: [&str; 2],
) -> Result<&'s StoredSuite, String> {
    let version = &header.ground_truth_version;
    let held_in = |source: &str| {
        let file = files.iter().find(|it| it.source == source && it.names.contains(version))?;
        Some(suites.iter().find(|suite| Some(suite.suite_id) == file.content_id))
    };
    if let Some(suite) = held_in(own) {
        return suite.ok_or_else(|| format!("its suite, `{version}`, could not be read"));
    }
    let held = || suites.iter().filter(|suite| suite.has_source);
    let named: Vec<_> =
        held().filter(|it| it.wanted_name == *version || it.suite == *version).collect();
    let listed = |suites: Vec<&StoredSuite>| {
        suites.iter().map(|it| format!("`{}`", it.suite)).collect::<Vec<_>>().join(", ")
    };
    let advice =
        "name one as `ground_truth_version` in the file's sidecar, or import it with `--suite`";
    match (named.as_slice(), held_in(workspaces).flatten()) {
        ([only], _) => Ok(only),
        (_, Some(workspaces)) => Ok(workspaces),
        ([], None) => {
            let reason =
                if header.sidecar.is_none() { " (as for any file without a sidecar)" } else { "" };
            let unknown = format!(
                "its ground-truth version is `{version}`{reason}, and there is no such suite"
            );
            Err(match held().collect::<Vec<_>>() {
                known if known.is_empty() => format!("{unknown}; import its tasks first"),
                known => format!("{unknown}; the suites are {}: {advice}", listed(known)),
            })
        }
        (_, None) => Err(format!(
            "its ground-truth version, `{version}`, could be any of {}; import it with `--suite`",
            listed(named)
        )),
    }
}
