//! Changes the store's record of what each source had when it was last read.

use std::collections::BTreeMap;

use workbench_core::error::Result;
use workbench_core::import::{Kind, SourceFile};

use crate::store::Store;

impl Store {
    /// What an earlier version of its reader read, outside the named sources.
    pub(super) fn outdated_files(&self, except: [&str; 2]) -> Result<Vec<SourceFile>> {
        let versions: BTreeMap<_, _> = Kind::ALL.map(|kind| (kind, kind.reader_version())).into();
        self.records(
            sql!("store/outdated"),
            &[&serde_json::to_string(&versions)?, &except[0], &except[1]],
        )
    }

    /// Records files, in place of any at the same paths.
    pub(super) fn put_files(&self, files: &[SourceFile]) -> Result<()> {
        self.drop_files(&files.iter().map(SourceFile::key).collect::<Vec<_>>())?;
        self.append("source_files", files)
    }

    /// Forgets the files with these sources and paths.
    pub(super) fn drop_files(&self, keys: &[(&str, &str)]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        self.execute(sql!("store/source_files", "drop"), &[&serde_json::to_string(keys)?])
    }
}
