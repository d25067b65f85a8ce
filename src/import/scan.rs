//! Lists what a folder in upstream's layout holds. It opens a file only if its name leaves doubt.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};
use workbench_core::episode::spending;
use workbench_core::error::InputError;
use workbench_core::folders;
use workbench_core::{content_hash, file_name, limits};
use workbench_office::files::{layout, own, results, suite, task_lines};

use super::benchmark_files::Claim;
use super::source_files::Kind;

/// The endings of files that could be taken for results.
const TABLE_ENDINGS: [&str; 10] =
    [".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".zip", ".tar", ".tgz"];

#[derive(Default)]
pub struct Scan {
    pub entries: Vec<Entry>,
    /// Tables and archives that are not named like results files.
    pub passed_over: Vec<PathBuf>,
}

/// A suite, or a file that is read by itself.
#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    /// The file, or a suite's folder.
    pub location: PathBuf,
    /// The same from the source's root, with `/`.
    pub path: String,
    /// Changes whenever a file that it is read from does.
    pub fingerprint: String,
    pub task_files: Vec<PathBuf>,
    /// For a task file that is no part of the suite beside it. Its `path` is then its own.
    pub extra_domain: Option<String>,
}

impl Entry {
    /// A folder's task files, for the sandbox under `root`.
    pub fn suite(root: &Path, folder: &Path, task_files: Vec<PathBuf>) -> Entry {
        let sandbox_files = layout::SANDBOX_FILES.iter().map(|(_, file)| root.join(file));
        let manifests = [folder, &root.join(layout::TASKS)].map(|it| it.join(layout::MANIFEST));
        let cases = Some(folder.join(layout::CASES)).filter(|it| it.exists());
        let inputs = sandbox_files
            .chain(task_files.clone())
            .chain(manifests)
            .chain(cases)
            .chain(own::tool_files(root))
            .chain(own::table_files(root));
        Entry { task_files, ..Entry::new(Kind::Suite, root, folder, inputs, "") }
    }

    /// The folder's suite, and one for each of its task files that is no part of it.
    pub fn suites(root: &Path, folder: &Path, task_files: Vec<PathBuf>) -> Vec<Entry> {
        let extras = suite::extra_files(folder, &task_files);
        let mut whole = Entry::suite(root, folder, task_files);
        whole.task_files.retain(|file| !extras.contains(file));
        let extras = extras.into_iter().map(|file| Entry {
            path: format!("{}/{}", whole.path, file_name(&file)),
            extra_domain: Some(suite::domain_of(&file)),
            task_files: vec![file],
            ..whole.clone()
        });
        [whole.clone()].into_iter().chain(extras).collect()
    }

    /// `suites` is the fingerprint of the suites beside it, which it is read against.
    /// Its trace file follows it, if it has one.
    pub fn results(root: &Path, file: &Path, suites: &str) -> Vec<Entry> {
        let journal = results::journal_of(file);
        let inputs =
            [file.to_owned(), results::sidecar_of(file), spending::log_of(&journal), journal];
        let traces = Entry::single(Kind::Traces, root, &results::traces_of(file));
        [Entry::new(Kind::Results, root, file, inputs, suites)].into_iter().chain(traces).collect()
    }

    /// Some of the episodes in a larger file, which the store knows as `path`.
    pub fn part_of(file: &Path, path: String) -> Entry {
        Entry { path, ..Entry::new(Kind::Results, file, file, [file.to_owned()], "") }
    }

    pub fn claimed(root: &Path, claim: Claim) -> Entry {
        Entry::new(claim.kind, root, &claim.location, claim.inputs, "")
    }

    pub fn single(kind: Kind, root: &Path, file: &Path) -> Option<Entry> {
        file.exists().then(|| Entry::new(kind, root, file, [file.to_owned()], ""))
    }

    /// What a sidecar calls this suite, by where it lies.
    pub fn version(&self) -> String {
        let folder = self
            .extra_domain
            .as_ref()
            .and(self.path.rsplit_once('/'))
            .map_or(self.path.as_str(), |it| it.0);
        self.own_name(match folder {
            layout::TASKS => layout::CURRENT_VERSION.to_owned(),
            layout::TASKS_IN_2024 => layout::FIRST_VERSION.to_owned(),
            _ => file_name(&self.location),
        })
    }

    /// This suite's name, given that of its folder's.
    pub fn own_name(&self, name: String) -> String {
        self.extra_domain.iter().fold(name, |name, domain| format!("{name}+{domain}"))
    }

    fn new(
        kind: Kind,
        root: &Path,
        location: &Path,
        inputs: impl IntoIterator<Item = PathBuf>,
        context: &str,
    ) -> Entry {
        let parts =
            location.strip_prefix(root).unwrap_or(location).iter().map(|it| it.to_string_lossy());
        let stamp =
            |path: PathBuf| (file_name(&path), fs::metadata(&path).ok().map(|it| stamp(&it)));
        Entry {
            kind,
            location: location.to_owned(),
            path: parts.collect::<Vec<_>>().join("/"),
            fingerprint: content_hash(&(
                inputs.into_iter().map(stamp).collect::<Vec<_>>(),
                context,
            )),
            task_files: Vec::new(),
            extra_domain: None,
        }
    }
}

impl Scan {
    /// For a workspace, where any CSV file in a domain's folder is meant as results, and gets a warning if it is not.
    pub fn with_strays(mut self, root: &Path) -> Vec<Entry> {
        let task_files = self.entries.iter().flat_map(|it| &it.task_files);
        let folders: Vec<_> =
            task_files.map(|it| root.join(folders::RESULTS).join(suite::domain_of(it))).collect();
        self.passed_over.retain(|file| {
            layout::csv_stem(&file_name(file)).is_some()
                && folders.iter().any(|it| file.parent() == Some(it))
        });
        self.entries
            .extend(self.passed_over.iter().flat_map(|file| Entry::results(root, file, "")));
        self.entries
    }
}

/// Everything under `root`, with the suites first.
pub fn scan(root: &Path) -> Result<Scan, InputError> {
    let (mut entries, mut passed_over) = (Vec::new(), Vec::new());
    for folder in with_subfolders(&root.join(layout::TASKS))?
        .into_iter()
        .chain([root.join(layout::TASKS_IN_2024)])
    {
        let task_files = task_files(&folder)?;
        if !task_files.is_empty() {
            entries.extend(Entry::suites(root, &folder, task_files));
        }
    }

    let suites: String = entries.iter().map(|entry| entry.fingerprint.as_str()).collect();
    let top = root.join(folders::RESULTS);
    for folder in folders_under(&top, |_| true)? {
        let (mut files, others) = results_files(&folder)?;
        // Exports lie at the top. Below it, results under another name are a mistake that must not go unseen.
        let (misnamed, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| folder != top && results::has_results_header(it));
        files.extend(misnamed);
        passed_over.extend(others);
        entries.par_extend(files.par_iter().flat_map_iter(|it| Entry::results(root, it, &suites)));
    }

    let mut journal_folders = with_subfolders(&root.join(folders::AGENTBENCH_RUNS))?;
    journal_folders.extend(with_subfolders(&root.join(folders::RUNS))?);
    for folder in journal_folders {
        let journals =
            children(&folder)?.into_iter().filter(|it| results::of_journal(it).is_some());
        let entry =
            |it: PathBuf| Entry::new(Kind::Log, root, &it, [it.clone(), spending::log_of(&it)], "");
        entries.extend(journals.map(entry));
    }

    let mut rule_files = children(&root.join(folders::RULES))?;
    rule_files.retain(|file| file.extension().is_some_and(|it| it == "sql"));
    // One rule set may read another's verdicts, so a change to any is a change to all.
    let rules = |file: &PathBuf| Entry::new(Kind::Rules, root, file, rule_files.clone(), "");
    entries.extend(rule_files.iter().map(rules));
    entries.extend(Entry::single(Kind::Models, root, &root.join(folders::MODELS_FILE)));
    entries.extend(Entry::single(Kind::Summary, root, &root.join(layout::SUMMARY)));
    Ok(Scan { entries, passed_over })
}

pub fn task_files(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let lines = children(folder)?.into_iter().filter(|it| task_lines::is_task_lines(it));
    Ok(csv_files(folder)?.into_iter().chain(lines).collect())
}

/// The folder's `.csv` and `.csv.gz` files. Of a pair, the zipped one counts, as it does upstream.
fn csv_files(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let names: Vec<_> =
        children(folder)?.into_iter().map(|path| (file_name(&path), path)).collect();
    let has_zipped_twin =
        |name: &str| names.binary_search_by(|it| it.0.cmp(&format!("{name}.gz"))).is_ok();
    let is_wanted = |name: &str| layout::csv_stem(name).is_some() && !has_zipped_twin(name);
    Ok(names
        .par_iter()
        .filter(|(name, path)| is_wanted(name) && !path.is_dir())
        .map(|it| it.1.clone())
        .collect())
}

/// The folder's results files, with those that its journals stand for, which a run writes only as it ends.
/// Then its other tables.
pub fn results_files(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), InputError> {
    let (mut tables, all) = (csv_files(folder)?, children(folder)?);
    let is_other_form = |path: &&PathBuf| {
        let name = file_name(path);
        let unzipped = name.strip_suffix(".gz").unwrap_or(&name).to_lowercase();
        TABLE_ENDINGS.iter().any(|it| unzipped.ends_with(it))
            && layout::csv_stem(&name).is_none()
            && results::of_journal(path).is_none()
            && path.is_file()
    };
    tables.extend(all.iter().filter(is_other_form).cloned());
    let unwritten = |file: &PathBuf| !file.exists() && !file.with_extension("csv.gz").exists();
    tables.extend(all.iter().filter_map(|it| results::of_journal(it)).filter(unwritten));
    let (named, others): (Vec<_>, Vec<_>) =
        tables.into_iter().partition(|it| results::name_parts(&file_name(it)).is_some());
    Ok((results::without_carried_over(named), others))
}

/// The folder and all below it in name order, without hidden ones or any that `enters` refuses.
pub fn folders_under(
    top: &Path,
    mut enters: impl FnMut(&Path) -> bool,
) -> Result<Vec<PathBuf>, InputError> {
    let is_wanted = |it: &DirEntry| {
        it.file_type().is_dir()
            && (it.depth() == 0 || !file_name(it.path()).starts_with('.'))
            && enters(it.path())
    };
    let mut folders = Vec::new();
    for found in WalkDir::new(top).follow_links(true).into_iter().filter_entry(is_wanted) {
        match found {
            Ok(folder) if folder.depth() > limits::FOLDER_DEPTH => {
                return Err(InputError::new(
                    folder.path(),
                    format!(
                        "it lies over {} folders down, which is the limit",
                        limits::FOLDER_DEPTH
                    ),
                ));
            }
            Ok(folder) => folders.push(folder.into_path()),
            // Links that lead nowhere, or in a circle, hide nothing.
            Err(error)
                if error.io_error().is_none_or(|it| it.kind() != ErrorKind::PermissionDenied) => {}
            Err(error) => {
                return Err(InputError::new(
                    error.path().unwrap_or(top),
                    ErrorKind::PermissionDenied,
                ));
            }
        }
    }
    folders.sort();
    Ok(folders)
}

pub fn with_subfolders(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let subfolders = children(folder)?.into_iter().filter(|path| path.is_dir());
    Ok([folder.to_owned()].into_iter().chain(subfolders).collect())
}

/// In name order, without hidden ones. A folder that cannot be read must not pass for empty.
pub fn children(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let listing = fs::read_dir(folder).and_then(|it| it.map(|child| Ok(child?.path())).collect());
    let mut paths: Vec<PathBuf> = match listing {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        other => other.map_err(|cause| InputError::new(folder, cause))?,
    };
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    Ok(paths)
}

fn stamp(metadata: &Metadata) -> String {
    // Copying can keep a file's size and modification time, but not its change time.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = ();
    format!("{} {:?} {changed:?}", metadata.len(), metadata.modified().ok())
}
