//! Plain tables of scores, which are looked for only among the files that nothing else takes, and what is said of the rest.

use std::path::Path;
use std::sync::Arc;

use workbench_core::episode::journal;
use workbench_core::error::InputError;
use workbench_core::import::{Found, Input, Kind, Reader, Source};
use workbench_core::{counted, file_name, records};
use workbench_logs::{TableReader, is_plainly_scores, missing_column};

use super::{Importer, archive};
use crate::benchmarks::{self, SUITE_FORMATS, SUITE_READER};

/// How many of the files that are left out are named in the line that counts them.
const MAX_NAMED: usize = 3;

/// Whether the reader of suites knows this file, by its name or its columns.
pub fn is_suite_file(file: &Path) -> bool {
    SUITE_READER.is_results_file(file)
        || file_name(file).ends_with(journal::ENDING)
        || SUITE_READER.advice_on(file).is_some()
}

/// Whether a file that no reader of the registry claims is a table of scores.
pub fn is_table(file: &Path) -> bool {
    TableReader.files_at(file).is_some()
        && !is_suite_file(file)
        && !benchmarks::is_workspace_table(file)
}

/// A table as a source of its own, so that it is the same one however much was imported around it.
pub fn source_of_table(file: &Path) -> Source {
    let root = file.parent().unwrap_or(file);
    let reader: Arc<dyn Reader> = Arc::new(TableReader);
    let input = Input::new(Kind::ScoredRuns, root, file, [file.to_owned()], "");
    Source::new(&file.to_string_lossy(), root, vec![Input { reader: Some(reader), ..input }])
}

/// Takes the tables of scores from among the files that were passed over in a folder.
pub fn add_tables(found: &mut Found) {
    for file in found.passed_over.extract_if(.., |it| is_plainly_scores(it) && is_table(it)) {
        found.sources.push(source_of_table(&file));
    }
}

impl Importer {
    /// The problem of a file in no known format. `as_results` is why it failed as a results file, if it was tried as one.
    pub(super) fn unknown_format(&self, file: &Path, as_results: Option<InputError>) -> InputError {
        let is_named_as_table = records::is_records_file(file)
            || regex!(r"(?i)\.(csv|tsv|xlsx?)(\.gz)?$").is_match(&file_name(file));
        let cause = match missing_column(file) {
            Ok(Some(column)) => format!("as a table of scores, it lacks the column {column}"),
            Err(damage) if is_named_as_table => return as_results.unwrap_or(damage),
            Ok(None) | Err(_) => "it is in no format that can be imported".to_owned(),
        };
        let mut problem = InputError::new(file, cause);
        if let Some(failure) = as_results {
            problem.cause += &format!(", and as results to replay, {}", failure.cause);
        }
        problem.cause += &format!("; {}", self.formats());
        problem
    }

    /// A clause that lists every format.
    pub(super) fn formats(&self) -> String {
        let readers = self.benchmarks.readers().iter().filter_map(|it| it.format_name());
        let mut names = vec![SUITE_FORMATS];
        names.extend(readers.chain(TableReader.format_name()));
        format!("`import` reads {}, and bundles", names.join(", "))
    }

    /// Counts the files that were passed over in one line or, if the user asked for it, gives each a line.
    pub(super) fn tell_of_left_out(&self, target: &Path, found: &Found) {
        let shown = |file: &Path| {
            let path = match file.strip_prefix(&found.path) {
                Ok(inner) if inner != Path::new("") => target.join(inner),
                _ => target.to_owned(),
            };
            format!("`{}`", path.strip_prefix(".").unwrap_or(&path).display())
        };
        let files = &found.passed_over;
        if self.lists_left_out || files.len() == 1 {
            for file in files {
                self.notice(format!("{} is left out; {}", shown(file), advice_on(file)));
            }
        } else if !files.is_empty() {
            let mut names: Vec<String> = files.iter().take(MAX_NAMED).map(|it| shown(it)).collect();
            if files.len() > MAX_NAMED {
                names.push("and others".to_owned());
            }
            self.notice(format!(
                "{} are left out ({}); `--list-left-out` names each, and says why",
                counted(files.len() as u64, "file"),
                names.join(", ")
            ));
        }
    }
}

/// How a file that was passed over could be imported, or else why it cannot be.
fn advice_on(file: &Path) -> String {
    if let Some(advice) = SUITE_READER.advice_on(file) {
        return advice.to_owned();
    }
    if archive::is_archive(file) || is_table(file) {
        return "it can be imported by itself".to_owned();
    }
    match missing_column(file) {
        Ok(Some(column)) => format!("as a table of scores, it lacks the column {column}"),
        Ok(None) => "it is in no known format".to_owned(),
        Err(damage) => damage.cause,
    }
}
