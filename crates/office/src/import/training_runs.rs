//! Gives a trainer's journals, of which each company has one, their training set as their one suite.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use workbench_core::content_hash;
use workbench_core::database::Database;
use workbench_core::error::Result;
use workbench_core::import::Stale;

use super::results::folder_name;
use super::scan::task_files;
use crate::companies::{self, PackedCompany};
use crate::files::results::{Header, ResultsFile};
use crate::files::suite::{self, Manifest, Suite};
use crate::files::{layout, sandbox_files};
use crate::generate::training::{self, COMPANY};
use crate::stored::{self, StoredSuite};

/// How many companies are read together.
const COMPANIES_AT_ONCE: usize = 64;

/// The training set of each journal that has one, and its domain there, by the journal's location.
#[derive(Default)]
pub struct TrainingRuns(HashMap<PathBuf, (i64, String)>);

/// What a journal's first line says of its company.
struct Visit<'a> {
    stale: &'a Stale<'a>,
    set_name: String,
    instance: Option<String>,
    domain: String,
    company: String,
    hash: String,
}

/// The hash of each company that the store has, by its set and its domain.
type Hashes = HashMap<(i64, String), String>;

impl TrainingRuns {
    /// Stores the sets and companies of these files. One whose company has no copy is left to be read like any run's.
    pub fn take<'a>(store: &Database, stale: &'a [Stale<'a>]) -> Result<Self> {
        let visits: Vec<Visit<'a>> = stale.par_iter().filter_map(Visit::of).collect();
        let mut taken = TrainingRuns::default();
        if visits.is_empty() {
            return Ok(taken);
        }
        let mut by_run = BTreeMap::<_, Vec<&Visit<'a>>>::new();
        for visit in &visits {
            by_run.entry((&visit.set_name, &visit.instance)).or_default().push(visit);
        }
        let mut hashes = stored_hashes(store)?;
        for ((set_name, instance), run) in by_run {
            let mut set_id = fitting_set(store, set_name, instance, &run, &hashes)?;
            for lot in run.chunks(COMPANIES_AT_ONCE) {
                let is_stored = |it: &Visit<'_>| {
                    set_id.is_some_and(|id| hashes.contains_key(&(id, it.domain.clone())))
                };
                let copies: Vec<Option<PackedCompany>> = lot
                    .par_iter()
                    .map(|it| if is_stored(it) { None } else { it.read_copy() })
                    .collect();
                for (visit, copy) in lot.iter().zip(copies) {
                    if set_id.is_none() && copy.is_some() {
                        set_id = Some(add_set(store, set_name, &run)?);
                    }
                    let Some(id) = set_id else { continue };
                    let place = (id, visit.domain.clone());
                    if let Some(copy) = copy
                        && !hashes.contains_key(&place)
                    {
                        copy.add(store, id, &visit.domain, &visit.company, &visit.hash)?;
                        hashes.insert(place.clone(), visit.hash.clone());
                    }
                    if hashes.get(&place) == Some(&visit.hash) {
                        taken.0.insert(visit.stale.input.location.clone(), place);
                    }
                }
            }
        }
        Ok(taken)
    }

    /// The training set of the file at `location`, if it has one. The set gains the tasks that the file has played.
    pub fn set_of(
        &self,
        store: &Database,
        location: &Path,
        file: &ResultsFile,
        suites: &[StoredSuite],
    ) -> Result<Option<StoredSuite>> {
        let Some((suite_id, domain)) = self.0.get(location) else { return Ok(None) };
        let texts: HashSet<&String> = file.episodes.iter().map(|it| &it.task).collect();
        let ids: HashSet<&String> =
            file.episodes.iter().filter_map(|it| it.task_id.as_ref()).collect();
        companies::add_played(store, *suite_id, domain, |task| {
            ids.contains(&task.task_id) || texts.contains(&task.task)
        })?;
        Ok(suites.iter().find(|it| it.suite_id == *suite_id).cloned())
    }
}

impl<'a> Visit<'a> {
    fn of(stale: &'a Stale<'a>) -> Option<Self> {
        if stale.source.suite_id.is_some() || !folder_name(stale.input).starts_with(COMPANY) {
            return None;
        }
        let header = Header::read(&stale.input.location).ok()?;
        let (set_name, domain) = training::set_and_domain(&header.ground_truth_version)?;
        let hash = header.own.suite_hash?;
        // The hash names a folder.
        if !hash.bytes().all(|it| it.is_ascii_hexdigit()) {
            return None;
        }
        let company = header.ground_truth_version;
        Some(Visit { stale, set_name, instance: header.own.instance, domain, company, hash })
    }

    /// The copy that the run kept, if it can be read and is a generated company.
    fn read_copy(&self) -> Option<PackedCompany> {
        let root = self.stale.source.root.join(layout::SUITE_COPIES).join(&self.hash);
        let folder = root.join(layout::TASKS);
        let manifest = Manifest::read(&folder).ok()?;
        let sandbox = sandbox_files::read_sandbox(&root).ok()?.at(manifest.clock?);
        let tasks = suite::read_tasks(&task_files(&folder).ok()?, &root).ok()?;
        let are_its_own = tasks.iter().all(|it| it.domain == self.domain && it.key_error.is_none());
        if tasks.is_empty() || !are_its_own || !sandbox.own.tools.is_empty() {
            return None;
        }
        PackedCompany::of(&Suite { sandbox, tasks, caps: manifest.caps, rules: None }).ok()
    }
}

fn stored_hashes(store: &Database) -> Result<Hashes> {
    #[derive(Deserialize)]
    struct Company {
        suite_id: i64,
        domain: String,
        company_hash: String,
    }
    let all: Vec<Company> = store.records(sql!("companies", "all"), &[])?;
    Ok(all.into_iter().map(|it| ((it.suite_id, it.domain), it.company_hash)).collect())
}

/// The set that a run is in already, or else the oldest of its name that has no other company in the place of one of
/// the run's. Sets of one seed share a name, and differ where they have other settings.
fn fitting_set(
    store: &Database,
    name: &str,
    instance: &Option<String>,
    run: &[&Visit<'_>],
    hashes: &Hashes,
) -> Result<Option<i64>> {
    let own: Vec<i64> = store.values(sql!("companies", "sets_of_run"), &[instance])?;
    let fits = |id: &i64| {
        run.iter()
            .all(|it| hashes.get(&(*id, it.domain.clone())).is_none_or(|hash| *hash == it.hash))
    };
    let mut sets = stored::suites(store)?;
    sets.retain(|it| it.is_training_set && it.wanted_name == name);
    Ok(sets.iter().map(|it| it.suite_id).filter(fits).min_by_key(|id| !own.contains(id)))
}

/// A set's hash is that of the companies with which it was first seen.
fn add_set(store: &Database, name: &str, run: &[&Visit<'_>]) -> Result<i64> {
    let hashes: Vec<&String> = run.iter().map(|it| &it.hash).collect();
    stored::add_training_set(store, name, &content_hash(&hashes))
}
