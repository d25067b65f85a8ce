//! A bundle: some runs' files in a workspace's layout, with their suite, rules, prices and labels, and a checksum of each.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use flate2::{Compression, GzBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use workbench_agent::secrets::Variables;
use workbench_core::episode::spending;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::import::{BundleFiles, Input, Kind, RunFile, RunPart, Source, pack_parts};
use workbench_core::redaction::redacted;
use workbench_core::text_file::read_json;
use workbench_core::{children, counted, file_name, folders, spreadsheet, whole_file};

use super::Importer;
use crate::benchmarks::SUITE_READER;
use crate::report::{Export, Reports, Run, tabular};

const MANIFEST: &str = "bundle.json";
/// The prices of the bundle's runs, which apply to no others.
const PRICES: &str = "prices.csv";
/// The labels on those runs' episodes, if there are any.
const LABELS: &str = "labels.csv";
/// The folder of the runs that came from logs and tables. A bundle that has it is of format 2, and any other of format 1.
const PARTS: &str = "parts/";
const NEWEST_FORMAT: u32 = 2;
/// The comment in a bundle's gzip header.
const BUNDLE_MARK: &[u8] = b"a bundle of workbench runs";

#[derive(Deserialize, Serialize)]
struct Manifest {
    bundle_format: u32,
    harness_version: String,
    runs: Vec<String>,
    sha256: BTreeMap<String, String>,
}

impl Importer {
    pub fn write_bundle(&self, runs: &[Run], export: &Export) -> Result<()> {
        let mut suites: Vec<_> =
            runs.iter().filter(|it| it.has_rule_sets).map(|it| &it.suite).collect();
        suites.dedup();
        if let [first, second, ..] = suites[..] {
            return Err(Error::Setting(format!(
                "a bundle holds one suite with its sandbox, and these runs are of `{first}` and `{second}`"
            )));
        }
        export.check_replaceable(&export.path, has_bundle_mark)?;

        let mut files = BundleFiles::new();
        let suite = suites.first().map(|it| it.as_str());
        let suite_name = SUITE_READER.pack_suite(&self.intake(), suite, &mut files)?;
        let withheld = Reports::new(&self.store).withheld_text(export.includes_browsing_text)?;
        for (at, run) in runs.iter().enumerate() {
            let (mut found, _scratch) = self.files_of_run(&run.run_id)?;
            // Such a file could be neither scored nor verified without its text, so it is left out whole.
            found.retain(|it| !withheld.is_in_file(it.content_id));
            if found.is_empty() && withheld.is_in_run(&run.run_id) {
                return Err(Error::Setting(format!(
                    "run `{}` has only Web Browsing's samples, and Mind2Web's authors ask that its text not be shared; `--with-browsing-text` packs them",
                    run.run_id
                )));
            }
            if found.iter().any(|it| it.is_log) {
                files.insert(format!("{PARTS}{at}.jsonl"), self.pack_log(&run.run_id)?);
            }
            for file in found.iter().filter(|it| !it.is_log) {
                if file.has_rule_sets {
                    SUITE_READER.pack_results(&self.store, file, &suite_name, &mut files)?;
                } else {
                    self.pack_scored_runs(file, &mut files)?;
                }
            }
        }
        let runs: Vec<_> = runs.iter().map(|it| it.run_id.clone()).collect();
        let run_ids = json!(runs).to_string();
        let prices = self.store.select(sql!("store/run_files", "prices"), &[&run_ids])?;
        let prices_file = files.entry(PRICES.to_owned()).or_default();
        tabular::write_csv(&prices.schema(), prices, prices_file, spreadsheet::escaped)?;
        self.pack_labels(&run_ids, &mut files)?;
        self.refuse_keys(&files)?;

        let sha256 = files
            .iter()
            .map(|(path, bytes)| (path.clone(), format!("{:x}", Sha256::digest(bytes))))
            .collect();
        let manifest = Manifest {
            bundle_format: if files.keys().any(|it| it.starts_with(PARTS)) { 2 } else { 1 },
            harness_version: env!("CARGO_PKG_VERSION").to_owned(),
            runs,
            sha256,
        };
        files.insert(MANIFEST.to_owned(), serde_json::to_vec_pretty(&manifest)?);
        whole_file::write(&export.path, |file| {
            let mut archive = tar::Builder::new(
                GzBuilder::new().comment(BUNDLE_MARK).write(file, Compression::default()),
            );
            for (path, bytes) in &files {
                let mut header = tar::Header::new_gnu();
                header.set_size(bytes.len() as u64);
                header.set_mode(0o644);
                archive.append_data(&mut header, path, bytes.as_slice())?;
            }
            Ok(archive.into_inner()?.try_finish()?)
        })
    }

    /// Adds the labels on the runs in this JSON list. The user is told, since their notes may be private.
    fn pack_labels(&self, run_ids: &str, files: &mut BundleFiles) -> Result<()> {
        let labels =
            self.store.select(sql!("store/run_files", "labels"), &[&run_ids])?.collected()?;
        let num_labels: usize = labels.batches.iter().map(|it| it.num_rows()).sum();
        if num_labels == 0 {
            return Ok(());
        }
        let count = counted(num_labels as u64, "label");
        self.notice(format!("the bundle has {count} on these runs, with any notes"));
        let file = files.entry(LABELS.to_owned()).or_default();
        let batches = labels.batches.into_iter().map(Ok::<_, Error>);
        tabular::write_csv(&labels.schema, batches, file, spreadsheet::escaped)
    }

    /// Fails if a file holds an API key. A bundle is made to be shared, and another program or an earlier release may
    /// have written one there.
    fn refuse_keys(&self, files: &BundleFiles) -> Result<()> {
        let secrets = Variables::load(&[Path::new("."), &self.root]).long_secrets();
        for (path, bytes) in files {
            let text = String::from_utf8_lossy(bytes);
            if let Some(at) = text.lines().position(|line| redacted(line, &secrets) != line) {
                return Err(Error::Setting(format!(
                    "line {} of `{path}` holds the value of a variable that is named like a key; blank it out, or unset the variable if it is no secret",
                    at + 1
                )));
            }
        }
        Ok(())
    }

    /// What the store has of a run from a log or a table. The file itself can hold keys, and other runs.
    fn pack_log(&self, run_id: &str) -> Result<Vec<u8>> {
        #[derive(Deserialize)]
        struct StoredPart {
            part_id: i64,
            #[serde(flatten)]
            part: RunPart,
        }
        let stored: Vec<StoredPart> =
            self.store.records(sql!("store/logs", "parts_of_run"), &[&run_id])?;
        let mut parts = Vec::new();
        for StoredPart { part_id, mut part } in stored {
            part.episodes =
                self.store.records(sql!("store/logs", "episodes_of_part"), &[&part_id])?;
            parts.push(part);
        }
        Ok(pack_parts(parts)?)
    }

    /// Adds the files of any other run that came with its scores. A journal goes where a run on its task set writes it, and all else under `outputs`.
    fn pack_scored_runs(&self, file: &RunFile, files: &mut BundleFiles) -> Result<()> {
        let read = |path: &Path| fs::read(path).map_err(|cause| InputError::new(path, cause));
        let Some(location) = &file.location else { return Err(file.gone()) };
        if let Some(journal) = &file.journal {
            let mut sets = self.benchmarks.task_sets();
            let set =
                sets.find(|(it, set)| it.name() == file.benchmark && set.name == file.task_set);
            let top = set.map_or(folders::RUNS, |(_, set)| set.folder);
            for path in [journal.clone(), spending::log_of(journal)] {
                if path.exists() {
                    let name = format!("{top}/{}/{}", file.folder, file_name(&path));
                    files.insert(name, read(&path)?);
                }
            }
            return Ok(());
        }
        let root = if location.is_dir() { Some(location.as_path()) } else { location.parent() };
        for found in WalkDir::new(location) {
            let found = found.map_err(|cause| InputError::new(location, cause))?;
            let path = found.path();
            // A `config.yaml` can hold a key.
            if path.is_file() && !path.ends_with("config.yaml") {
                let inner = root.and_then(|it| path.strip_prefix(it).ok()).unwrap_or(path);
                files.insert(format!("outputs/{}/{}", file.folder, inner.display()), read(path)?);
            }
        }
        Ok(())
    }

    /// If the folder is an unpacked bundle, checks it and gives its prices and labels. `name` is the archive's.
    pub(super) fn open_bundle(&self, name: &str, folder: &Path) -> Result<Option<Source>> {
        let is_ours = |it: &Value| it.get("bundle_format").is_some();
        let Some(manifest) = read_json::<Value>(&folder.join(MANIFEST)).ok().filter(is_ours) else {
            return Ok(None);
        };
        let refuse = |cause: String| Error::from(InputError::new(Path::new(name), cause));
        if !(1..=NEWEST_FORMAT).any(|it| manifest["bundle_format"] == it) {
            return Err(refuse(format!(
                "it is a bundle of format {}, and this release reads up to {NEWEST_FORMAT}; upgrade",
                manifest["bundle_format"]
            )));
        }
        let mut sums = Manifest::deserialize(manifest)
            .map_err(|cause| refuse(format!("its `{MANIFEST}` is damaged: {cause}")))?
            .sha256;
        for file in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file())
        {
            let path = file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy();
            let mut hasher = Sha256::new();
            io::copy(&mut File::open(file.path())?, &mut hasher)?;
            if path != MANIFEST && sums.remove(&*path) != Some(format!("{:x}", hasher.finalize())) {
                return Err(refuse(format!(
                    "`{path}` does not fit its checksum, so it was changed after the bundle was made"
                )));
            }
        }
        if let Some(path) = sums.keys().next() {
            return Err(refuse(format!("`{path}` has a checksum, but is missing")));
        }
        for rules in children(&folder.join(folders::RULES)) {
            let path = format!("{}/{}", folders::RULES, file_name(&rules));
            self.notice(format!("the bundle has a rule set, and other people's SQL is not run unasked; `tar xzf` with the bundle and `{path}` adds it to this workspace"));
        }
        let prices = Input::single(Kind::Models, folder, &folder.join(PRICES));
        let labels = Input::single(Kind::Labels, folder, &folder.join(LABELS));
        Ok(Some(Source::new(name, folder, prices.into_iter().chain(labels).collect())))
    }
}

/// Whether the file is a bundle that we wrote, whatever its name.
pub fn has_bundle_mark(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let start = GzDecoder::new(file.take(1 << 10));
    start.header().and_then(|it| it.comment()) == Some(BUNDLE_MARK)
}
