//! Takes in results files, each against its own suite.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use workbench_core::database::Database;
use workbench_core::database::batches::batches;
use workbench_core::error::{InputError, Result};
use workbench_core::event::Event;
use workbench_core::file_name;
use workbench_core::import::{
    Content, Input, Intake, Kind, Payer, Reading, Source, SourceFile, Stale, SuiteEdit,
};

use super::episode_rows::EpisodeRow;
use super::matching::{AnswerKeys, Pairing};
use super::mixed_files::{cannot_replay, has_own_calls};
use super::own_runs::suite_of_own_run;
use super::training_runs::TrainingRuns;
use crate::files::gym;
use crate::files::results::{Header, ResultsFile, Split};
use crate::stored::{self, StoredSuite};

/// How many files are read together. Twice as many are in memory.
const FILES_AT_ONCE: usize = 64;

/// A results file that has been read, with its hash.
pub type HashedFile = Result<(String, ResultsFile), InputError>;

/// Results files that have passed their checks and are yet to be appended.
struct Admissions<'a> {
    store: &'a Database,
    answer_keys: HashMap<i64, AnswerKeys>,
    /// Part ids by suite, domain and content.
    known: HashMap<(i64, String, String), i64>,
    /// The hash of each file that the store had before, by its id.
    hashes: HashMap<i64, String>,
    /// The id that the next file gets, once any is waiting. The ids are taken when the files are appended.
    next_id: i64,
    parts: Vec<PartRow>,
    episodes: Vec<EpisodeRow>,
}

/// A results file that the store has.
#[derive(Deserialize)]
struct KnownFile {
    part_id: i64,
    suite_id: i64,
    domain: String,
    content_hash: String,
    requests_hash: Option<String>,
}

/// A results file as a row of `parts`. The scripts that form runs give it its suite's name and its run.
#[derive(Serialize)]
struct PartRow {
    part_id: i64,
    content_id: i64,
    content_hash: String,
    reader: &'static str,
    benchmark: &'static str,
    suite_id: i64,
    domain: String,
    num_episodes: usize,
    spec: Option<String>,
    details: String,
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    split: Split,
}

pub fn read_ahead(source: &Source) {
    let first = source.inputs.iter().filter(|it| it.kind == Kind::Results).take(FILES_AT_ONCE);
    source.read_ahead.fill(first.map(|input| (input.path.clone(), read_hashed(input))));
}

pub fn take_results(intake: &Intake<'_>, stale: &[Stale<'_>]) -> Result<Vec<Reading>> {
    let training_runs = TrainingRuns::take(intake.store, stale)?;
    let mut suites = stored::suites(intake.store)?;
    let sources = stale.iter().map(|it| it.source.name.as_str()).chain([intake.workspace]);
    let mut suite_files = intake.files_of(&sources.collect::<Vec<_>>())?;
    suite_files.retain(|it| it.kind == Kind::Suite);
    let progress = |done: usize| {
        let total = stale.len() as u64;
        (intake.observer)(Event::Progress { stage: "reading", done: done as u64, total });
    };
    let mut admissions = Admissions::new(intake.store)?;
    let mut readings: Vec<Reading> = Vec::new();
    let mut take = |lot: &[Stale<'_>], files: Vec<HashedFile>| -> Result<()> {
        progress(readings.len());
        // Adding a suite takes ids, so it is done before any file is given one.
        let mut with_suites = Vec::new();
        for (it, hashed) in lot.iter().zip(files) {
            let mut suite = None;
            if let Ok((_, file)) = &hashed {
                // A new file without payments has none to replace, as is usual among the thousands of a trainer.
                if file.header.own.is_journal
                    && (it.old.is_some() || !file.other_payments.is_empty())
                {
                    take_payments(intake, it, file)?;
                }
                if file.episodes.is_empty() {
                    note_empty_file(intake.store, it, &file.header)?;
                } else if let Some(set) =
                    training_runs.set_of(intake.store, &it.input.location, file, &suites)?
                {
                    suite = Some(Ok(set));
                } else if let Some(fixed) = admissions.fixed_suite(it, &suites) {
                    suite = Some(Ok(fixed));
                } else if file.header.own.suite_hash.is_some() {
                    suite = Some(suite_of_own_run(intake, it.source, &file.header, &mut suites)?);
                } else {
                    let sources = [it.source.name.as_str(), intake.workspace];
                    suite = Some(suite_for(&file.header, &suites, &suite_files, sources).cloned());
                }
            }
            with_suites.push((it, hashed, suite));
        }
        for (it, hashed, suite) in with_suites {
            let location = &it.input.location;
            let folder = folder_name(it.input);
            let unchanged_id = admissions.id_if_unchanged(it, &hashed);
            let id = match (hashed, suite) {
                (Err(problem), _) => Err(problem),
                (_, None) => Ok(None),
                (_, Some(Err(cause))) => Err(InputError::new(location, cause)),
                (Ok((hash, file)), Some(Ok(suite))) => {
                    let has_rollouts =
                        !file.header.own.is_journal && gym::model_of_rollouts(location).is_some();
                    if has_rollouts && has_own_calls(intake, &suite)? {
                        Err(cannot_replay(location, &suite))
                    } else {
                        let candidates = with_extras(&suite, &suites, &folder);
                        admissions.admit(&candidates, location, &folder, hash, file)?.map(Some)
                    }
                }
            };
            readings.push(match id {
                Err(misfit) if unchanged_id.is_some() => {
                    Ok(Content { id: unchanged_id, names: Vec::new(), misfit: Some(misfit) })
                }
                other => other.map(|id| Content { id, ..Content::default() }),
            });
        }
        admissions.flush()
    };
    let read = |lot: &[Stale<'_>]| -> Vec<HashedFile> {
        lot.par_iter()
            .map(|it| {
                let ready = it.source.read_ahead.take::<HashedFile>(&it.input.path);
                ready.unwrap_or_else(|| read_hashed(it.input))
            })
            .collect()
    };
    // Each lot of files is read while the one before it is appended.
    let mut previous = &stale[..0];
    let mut files: Vec<HashedFile> = Vec::new();
    progress(0);
    for next in stale.chunks(FILES_AT_ONCE).chain([&[][..]]) {
        let ready = std::mem::take(&mut files);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| files = read(next));
            if ready.is_empty() { Ok(()) } else { take(previous, ready) }
        })?;
        previous = next;
    }
    progress(readings.len());
    Ok(readings)
}

/// A run of ours follows only if the suite's requests are unchanged.
pub fn follow_edit(intake: &Intake<'_>, edit: &SuiteEdit) -> Result<()> {
    #[derive(Deserialize)]
    struct ImportedFile {
        source: String,
        path: String,
        domain: String,
        split: Split,
        #[serde(flatten)]
        file: ResultsFile,
    }
    let store = intake.store;
    let suites = stored::suites(store)?;
    let find = |id| suites.iter().find(|suite| suite.suite_id == id);
    let (Some(old), Some(new)) = (find(edit.old_id), find(edit.new_id)) else { return Ok(()) };
    let can_follow =
        |hash: &Option<String>| hash.as_ref().is_none_or(|it| *it == new.requests_hash);

    let mut known = known_files(store)?;
    known.retain(|it| it.suite_id == old.suite_id);
    if known.iter().any(|it| !can_follow(&it.requests_hash)) {
        intake.notice(format!(
            "what suite `{}` asks has changed, so the runs made here stay with it as it was, now `{}`",
            new.suite, old.suite
        ));
    }
    if known.iter().any(|it| can_follow(&it.requests_hash)) {
        intake.notice(format!("suite `{}` has changed, so its runs are scored again", new.suite));
    }

    let mut admissions = Admissions::new(store)?;
    let imported: Vec<ImportedFile> =
        store.records(sql!("import/results_files", "of_suite"), &[&old.suite_id])?;
    for it in imported {
        if !can_follow(&it.file.header.own.requests_hash) {
            continue;
        }
        let file = ResultsFile { split: it.split, ..it.file };
        let candidates = with_extras(new, &suites, &it.domain);
        match admissions.admit(&candidates, Path::new(&it.path), &it.domain, file.hash(), file)? {
            Ok(id) => store.execute(
                sql!("import/results_files", "set_content"),
                &[&it.source, &it.path, &id],
            )?,
            Err(problem) => intake.notice(format!(
                "{problem}; its run stays with the suite as it was, now `{}`",
                old.suite
            )),
        }
    }
    admissions.flush()
}

impl<'a> Admissions<'a> {
    fn new(store: &'a Database) -> Result<Self> {
        let files = known_files(store)?;
        Ok(Admissions {
            store,
            answer_keys: HashMap::new(),
            hashes: files.iter().map(|it| (it.part_id, it.content_hash.clone())).collect(),
            known: files
                .into_iter()
                .map(|it| ((it.suite_id, it.domain, it.content_hash), it.part_id))
                .collect(),
            next_id: 0,
            parts: Vec::new(),
            episodes: Vec::new(),
        })
    }

    /// The stored id of a workspace's file, if it still has the content that was stored.
    fn id_if_unchanged(&self, stale: &Stale<'_>, hashed: &HashedFile) -> Option<i64> {
        let id = stale.old?.content_id?;
        let (hash, _) = hashed.as_ref().ok()?;
        (stale.source.is_workspace && self.hashes.get(&id) == Some(hash)).then_some(id)
    }

    /// The suite that the user chose for a file, or the one that it keeps because it is only read again.
    fn fixed_suite(&self, stale: &Stale<'_>, suites: &[StoredSuite]) -> Option<StoredSuite> {
        let suite_id = match stale.source.suite_id {
            Some(chosen) => chosen,
            None if stale.source.is_read_again => {
                let part_id = stale.old?.content_id?;
                let (identity, _) = self.known.iter().find(|(_, id)| **id == part_id)?;
                identity.0
            }
            None => return None,
        };
        suites.iter().find(|it| it.suite_id == suite_id).cloned()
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
        for StoredSuite { suite_id, suite, is_training_set, .. } in suites {
            let mut of_company;
            let answer_keys = match self.answer_keys.entry(*suite_id) {
                // A training set gains tasks with each file, and a file has only one company's.
                _ if *is_training_set => {
                    of_company = AnswerKeys::of_domain(self.store, *suite_id, suite, Some(folder))?;
                    &mut of_company
                }
                Occupied(loaded) => loaded.into_mut(),
                Vacant(slot) => slot.insert(AnswerKeys::load(self.store, *suite_id, suite)?),
            };
            answer_keys.deal_out_repeats(&mut file);
            match answer_keys.pair(path, folder, &file) {
                Ok(pairing) => return Ok(Ok(self.add(*suite_id, pairing, content_hash, file)?)),
                Err(cause) => problem = problem.or(Some(cause)),
            }
        }
        Ok(Err(problem.unwrap_or_else(|| InputError::new(path, "it has no suite"))))
    }

    /// Returns the file's id, which is an old one if the store has the same content.
    fn add(
        &mut self,
        suite_id: i64,
        Pairing { domain, task_keys }: Pairing,
        content_hash: String,
        file: ResultsFile,
    ) -> Result<i64> {
        let identity = (suite_id, domain.clone(), content_hash.clone());
        if let Some(part_id) = self.known.get(&identity) {
            return Ok(*part_id);
        }
        if self.parts.is_empty() {
            self.next_id = self.store.take_ids(0)?;
        }
        let ResultsFile { mut header, episodes, split, .. } = file;
        let part_id = self.next_id;
        let num_episodes = episodes.len();
        self.next_id += 1 + num_episodes as i64;
        self.known.insert(identity, part_id);
        for ((episode, task_key), episode_id) in
            episodes.into_iter().zip(task_keys).zip(part_id + 1..)
        {
            self.episodes.push(EpisodeRow { episode_id, part_id, task_key, episode });
        }
        let details = json!({
            "ground_truth_version": header.ground_truth_version,
            "suite_hash": header.own.suite_hash,
            "requests_hash": header.own.requests_hash,
            "is_journal": header.own.is_journal,
        });
        let spec = header.sidecar.take();
        self.parts.push(PartRow {
            part_id,
            content_id: part_id,
            content_hash,
            reader: "workbench",
            benchmark: "workbench",
            suite_id,
            domain,
            num_episodes,
            spec,
            details: details.to_string(),
            header,
            split,
        });
        Ok(part_id)
    }

    fn flush(&mut self) -> Result<()> {
        self.store.take_ids(self.parts.len() + self.episodes.len())?;
        self.store.append("parts", &std::mem::take(&mut self.parts))?;
        self.store.append_batches(batches(&std::mem::take(&mut self.episodes))?)
    }
}

fn read_hashed(input: &Input) -> HashedFile {
    ResultsFile::read(&input.location).map(|file| (file.hash(), file))
}

fn known_files(store: &Database) -> Result<Vec<KnownFile>> {
    store.records(sql!("import/results_files", "known_files"), &[])
}

/// The name of the folder that a results file lies in, which is usually its domain.
pub(super) fn folder_name(input: &Input) -> String {
    input.location.parent().map(file_name).unwrap_or_default()
}

fn take_payments(intake: &Intake<'_>, stale: &Stale<'_>, file: &ResultsFile) -> Result<()> {
    let Header { model, tool_selection, ground_truth_version: suite, own, .. } = &file.header;
    let key = own.run_key.as_ref().unwrap_or(&file.header.run_timestamp);
    let payer = Payer {
        instance: own.instance.as_deref(),
        part: &folder_name(stale.input),
        suite,
        run_id: &format!("{suite}/{model}/{tool_selection}/{key}"),
        model,
        tool_selection,
        priced_as: file.header.priced_as.as_deref(),
    };
    intake.set_payments(stale.source, stale.input, &payer, &file.other_payments)
}

fn note_empty_file(store: &Database, stale: &Stale<'_>, header: &Header) -> Result<()> {
    let source = &stale.source.name;
    let path = &stale.input.path;
    store.execute(sql!("import/results_files", "drop_empty_file"), &[source, path])?;
    let row = json!({
        "source": source,
        "path": path,
        "suite": header.ground_truth_version,
        "model": header.model,
        "tool_selection": header.tool_selection,
        "domain": folder_name(stale.input),
        "run_timestamp": header.run_timestamp,
    });
    store.append("empty_files", &[row])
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
    let named_in = |source: &str| {
        let file = files.iter().find(|it| it.source == source && it.names.contains(version))?;
        Some(suites.iter().find(|suite| Some(suite.suite_id) == file.content_id))
    };
    if let Some(suite) = named_in(own) {
        return suite.ok_or_else(|| format!("its suite, `{version}`, could not be read"));
    }
    let with_source = || suites.iter().filter(|suite| suite.has_source);
    let named: Vec<_> =
        with_source().filter(|it| it.wanted_name == *version || it.suite == *version).collect();
    let listed = |suites: Vec<&StoredSuite>| {
        suites.iter().map(|it| format!("`{}`", it.suite)).collect::<Vec<_>>().join(", ")
    };
    let advice =
        "name one as `ground_truth_version` in the file's sidecar, or import it with `--suite`";
    match (named.as_slice(), named_in(workspaces).flatten()) {
        ([only], _) => Ok(only),
        (_, Some(workspaces)) => Ok(workspaces),
        ([], None) => {
            let reason =
                if header.sidecar.is_none() { " (as for any file without a sidecar)" } else { "" };
            let unknown = format!(
                "its ground-truth version is `{version}`{reason}, and there is no such suite"
            );
            Err(match with_source().collect::<Vec<_>>() {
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
