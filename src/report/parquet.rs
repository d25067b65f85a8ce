//! One view as a Parquet data set, with a `suite=NAME` folder for each suite.

use std::fs::File;
use std::path::{Path, PathBuf};

use parquet::file::metadata::{FileMetaData, ParquetMetaDataReader};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use workbench_core::error::{Error, Result};
use workbench_core::whole_file::Staged;
use workbench_core::{children, file_name};

use super::tabular::write_parquet;
use super::{Export, Reports, Selection};

const FILE_NAME: &str = "part-0.parquet";
const VERSION_KEY: &str = "workbench.version";
const VIEW_KEY: &str = "workbench.view";
/// What is written if no view is named: the rows of the first, with the columns of both.
const DEFAULT_VIEW: &str = "items, item_level_results";
/// Readers undo percent-encoding in a partition's name.
const UNSAFE_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Deserialize)]
struct Suite {
    suite: String,
    /// Empty unless the store has the whole suite.
    suite_hash: String,
}

/// A file that we wrote.
struct Partition {
    path: PathBuf,
    metadata: FileMetaData,
}

impl Reports<'_> {
    /// Writes a view that has a `suite` column, or else `items` with the columns of `item_level_results`. Where the view has rows
    /// for each rule set, only the export's are written. Returns how many rows that was.
    ///
    /// Other suites' partitions stay as they are, so a folder that holds another view or other columns is refused.
    pub fn export_parquet(self, export: &Export, view: Option<&str>) -> Result<u64> {
        let names = self.names()?;
        names.check_selection(&export.runs)?;
        let suites: Vec<Suite> = self.store.records(sql!("report/selections", "suites"), &[])?;
        let view = view.unwrap_or(DEFAULT_VIEW);
        let known: Vec<String> = self.store.values(sql!("report/suite_views"), &[])?;
        if view != DEFAULT_VIEW && known.iter().all(|name| name != view) {
            return Err(Error::Unknown {
                kind: "view with a `suite` column",
                name: view.to_owned(),
                known,
            });
        }

        let earlier = our_partitions(&export.path);
        check_view(&earlier, view, &export.path)?;
        let withheld = self.withheld_text(export.includes_browsing_text)?;
        let text_view = self.text_view(view);
        let mut staged = Vec::new();
        let mut count = 0;
        for Suite { suite, suite_hash } in suites {
            if export.runs.suite.as_ref().is_some_and(|chosen| *chosen != suite) {
                continue;
            }
            let rules = names.rules_for(&export.runs.rules, Some(&suite));
            let selection = Selection {
                rules: rules.clone(),
                suite: Some(suite.clone()),
                ..export.runs.clone()
            }
            .to_json();
            let rows = match view {
                DEFAULT_VIEW => self.store.select(sql!("report/items_of_suite"), &[&selection])?,
                "item_level_results" => self.store.select(sql!("report/items"), &[&selection])?,
                _ => self.store.select(sql!("report/view_of_suite"), &[&view, &selection])?,
            };
            // The folder's name is the `suite` column. A second one in the file would clash with it.
            let schema = rows.schema();
            let kept: Vec<_> = (0..schema.fields().len())
                .filter(|at| schema.field(*at).name() != "suite")
                .collect();
            let mut batches = rows
                .map(|batch| -> Result<_> {
                    let batch = match text_view {
                        Some(view) => withheld.blanked(view, &suite, batch?)?,
                        None => batch?,
                    };
                    Ok(batch.project(&kept)?)
                })
                .peekable();
            if batches.peek().is_none() {
                continue;
            }
            let metadata = [
                (VERSION_KEY, env!("CARGO_PKG_VERSION")),
                (VIEW_KEY, view),
                ("workbench.rules", &rules),
                ("workbench.suite", &suite),
                ("workbench.suite_hash", &suite_hash),
            ];
            let folder = format!("suite={}", utf8_percent_encode(&suite, UNSAFE_IN_NAMES));
            let path = export.path.join(folder).join(FILE_NAME);
            export.check_replaceable(&path, |path| Partition::read(path).is_some())?;
            let schema = schema.project(&kept)?.into();
            let (file, num_rows) =
                Staged::new(&path, |file| write_parquet(schema, batches, &metadata, file))?;
            staged.push((path, file));
            count += num_rows;
        }
        if staged.is_empty() {
            return Err(Error::Nothing(match view {
                DEFAULT_VIEW => "episodes to export".to_owned(),
                _ => format!("rows of `{view}` to export"),
            }));
        }

        check_columns(&earlier, &staged, &export.path)?;
        for (_, file) in staged {
            file.publish()?;
        }
        Ok(count)
    }
}

impl Partition {
    /// Reads a file's metadata. `None` unless we wrote the file.
    fn read(path: &Path) -> Option<Partition> {
        let whole = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok()?;
        let partition =
            Partition { path: path.to_owned(), metadata: whole.file_metadata().clone() };
        partition.value(VERSION_KEY)?;
        Some(partition)
    }

    fn value(&self, key: &str) -> Option<&str> {
        self.metadata.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
    }
}

fn our_partitions(folder: &Path) -> Vec<Partition> {
    let is_partition = |child: &PathBuf| file_name(child).starts_with("suite=");
    let folders = children(folder).into_iter().filter(is_partition);
    folders.filter_map(|child| Partition::read(&child.join(FILE_NAME))).collect()
}

/// Fails if the folder holds another view, whose partitions would be lost if replaced, and read as part of this one if kept.
fn check_view(earlier: &[Partition], view: &str, folder: &Path) -> Result<()> {
    let is_included = |other: &str| other == view || view.split(", ").any(|part| part == other);
    match earlier.iter().filter_map(|it| it.value(VIEW_KEY)).find(|other| !is_included(other)) {
        Some(other) => Err(Error::Setting(format!(
            "`{}` holds an export of `{other}`, and a folder is one data set; delete it, or choose another with `-o`",
            folder.display()
        ))),
        None => Ok(()),
    }
}

/// The partitions that stay must have the columns of the new ones, which another release's may not.
fn check_columns(earlier: &[Partition], staged: &[(PathBuf, Staged)], folder: &Path) -> Result<()> {
    let Some(new) = staged.first().and_then(|(_, file)| Partition::read(file.draft())) else {
        return Ok(());
    };
    let mut kept = earlier.iter().filter(|old| staged.iter().all(|(path, _)| *path != old.path));
    match kept.find(|old| old.metadata.schema() != new.metadata.schema()) {
        Some(old) => Err(Error::Setting(format!(
            "`{}` has other columns than this export, so `{}` could not be read as one data set; choose another folder with `-o`",
            old.path.display(),
            folder.display()
        ))),
        None => Ok(()),
    }
}
