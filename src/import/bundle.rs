//! A bundle: some runs' files in a workspace's layout, with their suite, rules and prices, and a checksum of each.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use flate2::{Compression, GzBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use workbench_agent::secrets::{Variables, redacted};
use workbench_core::episode::spending;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::folders;
use workbench_core::text_file::read_json;
use workbench_core::{children, file_name, spreadsheet, whole_file};
use workbench_office::files::{layout, results};
use workbench_office::stored;

use super::Importer;
use super::run_files::RunFile;
use super::scan::Entry;
use super::source_files::Kind;
use super::update::Source;
use crate::report::{Export, Reports, Run, tabular};

const MANIFEST: &str = "bundle.json";
/// They apply to the bundle's runs only.
const PRICES: &str = "prices.csv";
const FORMAT: u32 = 1;
const OUR_MARK: &[u8] = b"a bundle of workbench runs";

#[derive(Deserialize, Serialize)]
struct Manifest {
    bundle_format: u32,
    harness_version: String,
    runs: Vec<String>,
    sha256: BTreeMap<String, String>,
}

type Files = BTreeMap<String, Vec<u8>>;

impl Importer {
    pub fn write_bundle(&self, runs: &[Run], export: &Export) -> Result<()> {
        let mut suites: Vec<_> =
            runs.iter().filter(|it| it.has_rule_sets).map(|it| &it.suite).collect();
        suites.dedup();
        if let [first, second, ..] = suites[..] {
            return Err(Error::Setting(format!(
                "a bundle holds one WorkBench suite, and these runs are of `{first}` and `{second}`"
            )));
        }
        export.check_replaceable(&export.path, has_our_mark)?;

        let (mut files, mut suite_name) = (Files::new(), String::new());
        if let Some(name) = suites.first() {
            let stored = self.choose_suite(Some(name))?;
            files.extend(
                stored::suite(&self.store, &stored)?.files(json!({"name": stored.wanted_name}))?,
            );
            suite_name = stored.wanted_name;
        }
        let withheld = Reports::new(&self.store).withheld_text(export.includes_browsing_text)?;
        for run in runs {
            let (mut found, _scratch) = self.files_of_run(&run.run_id)?;
            // Such a file could be neither scored nor verified without its text, so it is left out whole.
            found.retain(|it| !withheld.is_in_file(it.content_id));
            if found.is_empty() && withheld.is_in_run(&run.run_id) {
                return Err(Error::Setting(format!(
                    "run `{}` has only Web Browsing's samples, and Mind2Web's authors ask that its text not be shared; `--with-browsing-text` packs them",
                    run.run_id
                )));
            }
            found.iter().try_for_each(|it| self.add_file(it, &suite_name, &mut files))?;
        }
        for rules in workbench_office::scoring::rule_sets(&self.store)?
            .into_iter()
            .filter(|it| it.source.is_some())
        {
            files.insert(format!("{}/{}.sql", folders::RULES, rules.rules), rules.sql.into_bytes());
        }
        let runs: Vec<_> = runs.iter().map(|it| it.run_id.clone()).collect();
        let prices =
            self.store.select(sql!("store/run_files", "prices"), &[&json!(runs).to_string()])?;
        tabular::write_csv(
            &prices.schema(),
            prices,
            files.entry(PRICES.to_owned()).or_default(),
            spreadsheet::escaped,
        )?;

        self.refuse_keys(&files)?;

        let sha256 = files
            .iter()
            .map(|(path, bytes)| (path.clone(), format!("{:x}", Sha256::digest(bytes))))
            .collect();
        let manifest = Manifest {
            bundle_format: FORMAT,
            harness_version: env!("CARGO_PKG_VERSION").to_owned(),
            runs,
            sha256,
        };
        files.insert(MANIFEST.to_owned(), serde_json::to_vec_pretty(&manifest)?);
        whole_file::write(&export.path, |file| {
            let mut archive = tar::Builder::new(
                GzBuilder::new().comment(OUR_MARK).write(file, Compression::default()),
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

    /// A bundle is made to be shared, and another program or an earlier release may have written a key into these files.
    fn refuse_keys(&self, files: &Files) -> Result<()> {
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

    fn add_file(&self, file: &RunFile, suite_name: &str, files: &mut Files) -> Result<()> {
        let read = |path: &Path| fs::read(path).map_err(|cause| InputError::new(path, cause));
        let sets = self.benchmarks.named(&file.benchmark).map(|it| it.task_sets());
        let top = match sets.unwrap_or_default().first() {
            _ if file.has_rule_sets => folders::RESULTS,
            Some(set) => set.folder,
            None => folders::RUNS,
        };
        let folder = format!("{top}/{}", file.folder);
        let name = &file.name;
        match (&file.location, !file.has_rule_sets) {
            (Some(path), true) if path.is_dir() => {
                // Its `config.yaml` can hold a key.
                let found = WalkDir::new(path)
                    .into_iter()
                    .flatten()
                    .map(|it| it.into_path())
                    .filter(|it| it.is_file() && !it.ends_with("config.yaml"));
                for inner in found {
                    files.insert(
                        format!(
                            "outputs/{}/{}",
                            file.folder,
                            inner.strip_prefix(path).unwrap_or(&inner).display()
                        ),
                        read(&inner)?,
                    );
                }
            }
            (Some(path), true) => {
                for path in [path.clone(), spending::log_of(path)].iter().filter(|it| it.exists()) {
                    files.insert(format!("{folder}/{}", file_name(path)), read(path)?);
                }
            }
            (None, true) => return Err(file.gone()),
            (Some(path), false) => {
                for path in [
                    path.clone(),
                    results::journal_of(path),
                    spending::log_of(&results::journal_of(path)),
                    results::sidecar_of(path),
                    results::traces_of(path),
                ]
                .iter()
                .filter(|it| it.exists())
                {
                    files.insert(format!("{folder}/{}", file_name(path)), read(path)?);
                }
            }
            // The store has all that a results file has.
            (None, false) => {
                let rows = self.store.select(
                    sql!("store/workbench/results_files", "episodes"),
                    &[&file.content_id],
                )?;
                tabular::write_json::<arrow::json::writer::LineDelimited>(
                    rows,
                    files.entry(format!("{folder}/{name}.jsonl")).or_default(),
                )?;
            }
        }
        if file.has_rule_sets
            && (file.location.is_none() || file.ground_truth_version != suite_name)
        {
            let mut sidecar: Map<String, Value> =
                serde_json::from_str(file.sidecar.as_deref().unwrap_or("{}"))?;
            sidecar.insert("ground_truth_version".to_owned(), json!(suite_name));
            let stem = file.location.as_ref().map_or(name.clone(), |it| {
                layout::results_stem(&file_name(it)).unwrap_or(name).to_owned()
            });
            files
                .insert(format!("{folder}/{stem}_meta.json"), serde_json::to_vec_pretty(&sidecar)?);
        }
        Ok(())
    }

    /// If the folder is an unpacked bundle, checks it and gives its prices. `name` is the archive's.
    pub(super) fn open_bundle(&self, name: &str, folder: &Path) -> Result<Option<Source>> {
        let is_ours = |it: &Value| it.get("bundle_format").is_some();
        let Some(manifest) = read_json::<Value>(&folder.join(MANIFEST)).ok().filter(is_ours) else {
            return Ok(None);
        };
        let refuse = |cause: String| Error::from(InputError::new(Path::new(name), cause));
        if manifest["bundle_format"] != FORMAT {
            return Err(refuse(format!(
                "it is a bundle of format {}, and this release reads {FORMAT}; upgrade",
                manifest["bundle_format"]
            )));
        }
        let mut sums = Manifest::deserialize(manifest)
            .map_err(|cause| refuse(format!("its `{MANIFEST}` is damaged: {cause}")))?
            .sha256;
        for file in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file())
        {
            let (path, mut hasher) = (
                file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy(),
                Sha256::new(),
            );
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
        Ok(Entry::single(Kind::Models, folder, &folder.join(PRICES))
            .map(|entry| Source::new(name, folder, vec![entry])))
    }
}

pub fn has_our_mark(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| {
        flate2::read::GzDecoder::new(file.take(1 << 10)).header().and_then(|it| it.comment())
            == Some(OUR_MARK)
    })
}
