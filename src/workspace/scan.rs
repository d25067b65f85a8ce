//! Lists what a folder in upstream's layout holds. It looks at metadata only.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::holdings::Kind;
use crate::agentbench::Found;
use crate::error::InputError;
use crate::formats::{content_hash, layout, results};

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
}

impl Entry {
    /// A folder's task files, for the sandbox under `root`.
    pub fn suite(root: &Path, folder: &Path, task_files: Vec<PathBuf>) -> Entry {
        let sandbox_files = layout::SANDBOX_FILES.iter().map(|(_, file)| root.join(file));
        let manifests = [folder, &root.join(layout::TASKS)].map(|it| it.join(layout::MANIFEST));
        let inputs = sandbox_files.chain(task_files.clone()).chain(manifests);
        Entry { task_files, ..Entry::new(Kind::Suite, root, folder, inputs, "") }
    }

    /// `suites` is the fingerprint of the suites beside it, which it is read against.
    /// Its trace file follows it, if it has one.
    pub fn results(root: &Path, file: &Path, suites: &str) -> Vec<Entry> {
        let inputs = [file.to_owned(), results::sidecar_of(file), results::journal_of(file)];
        let traces = Entry::single(Kind::Traces, root, &results::traces_of(file));
        [Entry::new(Kind::Results, root, file, inputs, suites)].into_iter().chain(traces).collect()
    }

    /// One domain's episodes in a results file that may hold others too.
    pub fn part_of(root: &Path, file: &Path, domain: &str) -> Entry {
        let entry = Entry::new(Kind::Results, root, file, [file.to_owned()], "");
        Entry { path: format!("{}#{domain}", entry.path), ..entry }
    }

    pub fn agentbench(root: &Path, found: Found) -> Entry {
        Entry::new(
            if found.is_output { Kind::Samples } else { Kind::Labels },
            root,
            &found.location,
            found.inputs,
            "",
        )
    }

    fn single(kind: Kind, root: &Path, file: &Path) -> Option<Entry> {
        file.exists().then(|| Entry::new(kind, root, file, [file.to_owned()], ""))
    }

    /// What a sidecar calls this suite, by where it lies.
    pub fn version(&self) -> String {
        match self.path.as_str() {
            layout::TASKS => layout::CURRENT_VERSION.to_owned(),
            layout::TASKS_IN_2024 => layout::FIRST_VERSION.to_owned(),
            _ => file_name(&self.location),
        }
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
        }
    }
}

/// Everything under `root`, with the suites first.
pub fn scan(root: &Path) -> Result<Vec<Entry>, InputError> {
    let mut entries = Vec::new();
    for folder in with_subfolders(&root.join(layout::TASKS))?
        .into_iter()
        .chain([root.join(layout::TASKS_IN_2024)])
    {
        let task_files = csv_files(&folder)?;
        if !task_files.is_empty() {
            entries.push(Entry::suite(root, &folder, task_files));
        }
    }

    let suites: String = entries.iter().map(|entry| entry.fingerprint.as_str()).collect();
    let top = root.join(layout::RESULTS);
    for folder in with_subfolders(&top)? {
        // Exports lie at the top. In a domain's folder, every CSV file is meant as results.
        let is_results =
            |file: &&PathBuf| folder != top || results::name_parts(&file_name(file)).is_some();
        entries.par_extend(
            results_files(&folder)?
                .par_iter()
                .filter(is_results)
                .flat_map_iter(|it| Entry::results(root, it, &suites)),
        );
    }

    for folder in with_subfolders(&root.join(layout::AGENTBENCH_RUNS))? {
        let journals =
            children(&folder)?.into_iter().filter(|it| results::of_journal(it).is_some());
        entries.extend(journals.filter_map(|it| Entry::single(Kind::Samples, root, &it)));
    }

    let mut rule_files = children(&root.join(layout::RULES))?;
    rule_files.retain(|file| file.extension().is_some_and(|it| it == "sql"));
    // One rule set may read another's verdicts, so a change to any is a change to all.
    let rules = |file: &PathBuf| Entry::new(Kind::Rules, root, file, rule_files.clone(), "");
    entries.extend(rule_files.iter().map(rules));
    entries.extend(Entry::single(Kind::Models, root, &root.join(layout::REGISTRY)));
    entries.extend(Entry::single(Kind::Summary, root, &root.join(layout::SUMMARY)));
    Ok(entries)
}

/// The folder's `.csv` and `.csv.gz` files. Of a pair, the zipped one counts, as it does upstream.
pub fn csv_files(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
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

/// Those, results in other forms, and the files that its journals stand for, which a run writes only as it ends.
pub fn results_files(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let (mut files, all) = (csv_files(folder)?, children(folder)?);
    let is_other_form =
        |name: String| layout::csv_stem(&name).is_none() && results::name_parts(&name).is_some();
    files.extend(all.iter().filter(|it| is_other_form(file_name(it))).cloned());
    let unwritten = |file: &PathBuf| !file.exists() && !file.with_extension("csv.gz").exists();
    files.extend(all.iter().filter_map(|it| results::of_journal(it)).filter(unwritten));
    Ok(files)
}

pub fn with_subfolders(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let subfolders = children(folder)?.into_iter().filter(|path| path.is_dir());
    Ok([folder.to_owned()].into_iter().chain(subfolders).collect())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// In name order, without hidden ones. A folder that cannot be read must not pass for empty.
fn children(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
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
