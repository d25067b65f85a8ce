//! One view as a Parquet data set, with a `suite=NAME` folder for each suite.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::tabular::write_parquet;
use super::{Export, Reports};
use crate::base::error::{Error, Result};
use crate::base::whole_file::Staged;

const FILE_NAME: &str = "part-0.parquet";
const VERSION_KEY: &str = "workbench.version";
/// Readers undo percent-encoding in a partition's name.
const UNSAFE_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

impl Reports<'_> {
    /// Writes a view that has a `suite` column, or else the item-level results or AgentBench's samples. Where the view has rows
    /// for each rule set, only the export's are written. Returns how many rows that was.
    pub fn export_parquet(self, export: &Export, view: Option<&str>) -> Result<u64> {
        self.check_scope(&export.rules, export.suite.as_deref(), &[])?;
        let mut suites: Vec<_> =
            self.store.suites()?.into_iter().map(|it| (it.suite, it.suite_hash)).collect();
        let is_of_agentbench =
            suites.iter().all(|(name, _)| export.suite.as_ref().is_some_and(|it| it != name));
        let view = view.unwrap_or(if is_of_agentbench {
            "agentbench.samples"
        } else {
            "item_level_results"
        });
        suites.extend(self.agentbench_suites()?.into_iter().map(|suite| (suite, String::new())));
        suites.sort_by(|left, right| left.0.cmp(&right.0));
        suites.dedup_by(|later, first| later.0 == first.0);
        let known: Vec<String> = self.store.values(sql!("report/suite_views"), &[])?;
        if known.iter().all(|name| name != view) {
            return Err(Error::Unknown {
                kind: "view with a `suite` column",
                name: view.to_owned(),
                known,
            });
        }

        let (mut staged, mut count) = (Vec::new(), 0);
        for (suite, suite_hash) in suites {
            if export.suite.as_ref().is_some_and(|chosen| *chosen != suite) {
                continue;
            }
            let rules = self.rules_for(&export.rules, Some(&suite))?;
            let selection = serde_json::to_string(&super::Selection {
                rules: rules.clone(),
                suite: Some(suite.clone()),
                ..export.selection()
            })?;
            let rows = match view {
                "item_level_results" => self.store.select(sql!("report/items"), &[&selection])?,
                _ => self.store.select(sql!("report/view_of_suite"), &[&view, &selection])?,
            };
            // The folder's name is the `suite` column. A second one in the file would clash with it.
            let schema = rows.schema();
            let kept: Vec<_> = (0..schema.fields().len())
                .filter(|at| schema.field(*at).name() != "suite")
                .collect();
            let mut batches = rows.map(|batch| Ok(batch?.project(&kept)?)).peekable();
            if batches.peek().is_none() {
                continue;
            }
            let metadata = [
                (VERSION_KEY, env!("CARGO_PKG_VERSION")),
                ("workbench.view", view),
                ("workbench.rules", &rules),
                ("workbench.suite", &suite),
                ("workbench.suite_hash", &suite_hash),
            ];
            let folder = format!("suite={}", utf8_percent_encode(&suite, UNSAFE_IN_NAMES));
            let path = export.path.join(folder).join(FILE_NAME);
            export.check_replaceable(&path, is_ours)?;
            let schema = schema.project(&kept)?.into();
            let (file, num_rows) =
                Staged::new(&path, |file| write_parquet(schema, batches, &metadata, file))?;
            staged.push((path, file));
            count += num_rows;
        }
        if staged.is_empty() {
            return Err(Error::Nothing(format!("rows of `{view}` to export")));
        }

        // An earlier export's other suites would otherwise be read as part of this one.
        let mut stale = our_files(&export.path);
        for (path, file) in staged {
            file.publish()?;
            stale.retain(|it| *it != path);
        }
        for path in stale {
            fs::remove_file(&path).map_err(Error::writing(&path))?;
            // This fails, as it should, if the user keeps anything else there.
            let _ = path.parent().map(fs::remove_dir);
        }
        Ok(count)
    }
}

fn our_files(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let partitions =
        children.filter(|child| child.file_name().to_string_lossy().starts_with("suite="));
    partitions.map(|child| child.path().join(FILE_NAME)).filter(|path| is_ours(path)).collect()
}

fn is_ours(path: &Path) -> bool {
    let metadata = File::open(path)
        .ok()
        .and_then(|file| ParquetMetaDataReader::new().parse_and_finish(&file).ok());
    let has_version = |pairs: &Vec<KeyValue>| pairs.iter().any(|pair| pair.key == VERSION_KEY);
    metadata.is_some_and(|it| it.file_metadata().key_value_metadata().is_some_and(has_version))
}
