//! Lists what a folder in upstream's layout holds. It opens a file only if its name leaves doubt.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use workbench_core::episode::spending;
use workbench_core::error::InputError;
use workbench_core::import::listing::{children, folders_under, with_subfolders};
use workbench_core::import::{Input, Kind};
use workbench_core::{file_name, folders};

use crate::files::{layout, own, results, suite, task_lines};

/// The endings of files that could be taken for results.
const TABLE_ENDINGS: [&str; 10] =
    [".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".zip", ".tar", ".tgz"];

/// What a folder holds.
pub struct Scan {
    pub inputs: Vec<Input>,
    /// Tables and archives that are not named like results files.
    pub passed_over: Vec<PathBuf>,
}

impl Scan {
    /// The inputs of a workspace, where any CSV file in a domain's folder is meant as results, and gets a warning if it is not.
    pub fn into_workspace_inputs(mut self, root: &Path) -> Vec<Input> {
        let task_files = self.inputs.iter().flat_map(|it| &it.task_files);
        let folders: Vec<_> =
            task_files.map(|it| root.join(folders::RESULTS).join(suite::domain_of(it))).collect();
        self.passed_over.retain(|file| {
            layout::csv_stem(&file_name(file)).is_some()
                && folders.iter().any(|it| file.parent() == Some(it))
        });
        self.inputs.extend(self.passed_over.iter().flat_map(|file| results_inputs(root, file, "")));
        self.inputs
    }
}

/// Everything under `root`, with the suites first.
pub fn scan(root: &Path) -> Result<Scan, InputError> {
    let mut inputs = Vec::new();
    let mut passed_over = Vec::new();
    let mut task_folders = with_subfolders(&root.join(layout::TASKS))?;
    task_folders.push(root.join(layout::TASKS_IN_2024));
    for folder in task_folders {
        let task_files = task_files(&folder)?;
        if !task_files.is_empty() {
            inputs.extend(suite_inputs(root, &folder, task_files));
        }
    }

    let suites: String = inputs.iter().map(|input| input.fingerprint.as_str()).collect();
    let top = root.join(folders::RESULTS);
    for folder in folders_under(&top, |_| true)? {
        let (mut files, others) = results_files(&folder)?;
        // Exports lie at the top. Below it, results under another name are a mistake that must not go unseen.
        let (misnamed, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| folder != top && results::has_results_header(it));
        files.extend(misnamed);
        passed_over.extend(others);
        inputs.par_extend(files.par_iter().flat_map_iter(|it| results_inputs(root, it, &suites)));
    }

    let mut rule_files = children(&root.join(folders::RULES))?;
    rule_files.retain(|file| file.extension().is_some_and(|it| it == "sql"));
    // One rule set may read another's verdicts, so a change to any is a change to all.
    let rules = |file: &PathBuf| Input::new(Kind::Rules, root, file, rule_files.clone(), "");
    inputs.extend(rule_files.iter().map(rules));
    inputs.extend(Input::single(Kind::Summary, root, &root.join(layout::SUMMARY)));
    Ok(Scan { inputs, passed_over })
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

/// The folder's results files, and its other tables. A journal stands for its results file, which a run writes only as
/// it ends.
pub fn results_files(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), InputError> {
    let mut tables = csv_files(folder)?;
    let all = children(folder)?;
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

/// The files in `data/results` itself that hold results, but whose names do not say whose.
pub fn misnamed_results(root: &Path) -> Result<Vec<PathBuf>, InputError> {
    let (_, mut others) = results_files(&root.join(folders::RESULTS))?;
    others.retain(|file| results::has_results_header(file));
    Ok(others)
}

/// The suite of a folder's task files, on the sandbox under `root`.
pub fn suite_input(root: &Path, folder: &Path, task_files: Vec<PathBuf>) -> Input {
    let sandbox_files = layout::SANDBOX_FILES.iter().map(|(_, file)| root.join(file));
    let manifests = [folder, &root.join(layout::TASKS)].map(|it| it.join(layout::MANIFEST));
    let cases = Some(folder.join(layout::CASES)).filter(|it| it.exists());
    let mut policies = workbench_core::children(folder);
    policies.extend(workbench_core::children(&root.join(layout::TASKS)));
    policies.retain(|file| suite::is_policy_file(&file_name(file)));
    let files = sandbox_files
        .chain(task_files.clone())
        .chain(manifests)
        .chain(cases)
        .chain(policies)
        .chain(own::tool_files(root))
        .chain(own::table_files(root));
    let input = Input::new(Kind::Suite, root, folder, files, "");
    let suite_name = match input.path.as_str() {
        layout::TASKS => layout::CURRENT_VERSION.to_owned(),
        layout::TASKS_IN_2024 => layout::FIRST_VERSION.to_owned(),
        _ => file_name(folder),
    };
    Input { task_files, suite_name, ..input }
}

/// The folder's suite, and one for each of its task files that is no part of it.
pub fn suite_inputs(root: &Path, folder: &Path, task_files: Vec<PathBuf>) -> Vec<Input> {
    let extra_files = suite::extra_files(folder, &task_files);
    let mut main = suite_input(root, folder, task_files);
    main.task_files.retain(|file| !extra_files.contains(file));
    let mut inputs = vec![main.clone()];
    for file in extra_files {
        let mut extra = Input {
            path: format!("{}/{}", main.path, file_name(&file)),
            extra_domain: Some(suite::domain_of(&file)),
            task_files: vec![file],
            ..main.clone()
        };
        extra.suite_name = with_extra_domain(&extra, &main.suite_name);
        inputs.push(extra);
    }
    inputs
}

/// A suite's name, given that of the main suite of its folder.
pub fn with_extra_domain(input: &Input, name: &str) -> String {
    match &input.extra_domain {
        Some(domain) => format!("{name}+{domain}"),
        None => name.to_owned(),
    }
}

/// A results file, and its trace file if it has one. `suites` is the fingerprint of the suites that it is read against.
pub fn results_inputs(root: &Path, file: &Path, suites: &str) -> Vec<Input> {
    let journal = results::journal_of(file);
    let files = [file.to_owned(), results::sidecar_of(file), spending::log_of(&journal), journal];
    let mut inputs = vec![Input::new(Kind::Results, root, file, files, suites)];
    inputs.extend(Input::single(Kind::Traces, root, &results::traces_of(file)));
    inputs
}
