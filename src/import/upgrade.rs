//! Reads imported files again when their reader has been corrected.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use workbench_core::error::Result;

use super::Importer;
use super::scan::Entry;
use super::source_files::{Kind, SourceFile};
use super::{built_in, git};

impl Importer {
    /// What is no longer where it was stays as it is, with a notice if it is a run.
    pub fn read_imports_again(&mut self) -> Result<()> {
        let outdated = self.store.outdated_files([&self.source, built_in::SOURCE])?;
        if outdated.is_empty() {
            return Ok(());
        }
        let (keys, home) = (
            outdated.iter().map(SourceFile::key).collect::<HashSet<_>>(),
            self.store_folder().unwrap_or_default(),
        );
        let names: BTreeSet<_> =
            outdated.iter().map(|it| it.source.as_str()).filter(|it| !git::is_url(it)).collect();
        let mut found: Vec<_> =
            names.into_iter().filter_map(|name| self.find(&home.join(name), None).ok()).collect();
        for source in found.iter_mut().flat_map(|it| &mut it.sources) {
            let was_held = |path: &str| keys.contains(&(source.name.as_str(), path));
            let was_part = |entry: &Entry| {
                entry.extra_domain.is_some()
                    && Path::new(&entry.path)
                        .parent()
                        .is_some_and(|it| was_held(&it.to_string_lossy()))
            };
            // Task files that came without a sandbox would now get today's.
            let is_wanted = |entry: &Entry| {
                source.sandbox.is_none() && (was_held(&entry.path) || was_part(entry))
            };
            source.entries = source.entries.iter().filter(|it| is_wanted(it)).cloned().collect();
            source.is_read_again = true;
        }

        let except = self.source.clone();
        let left = self.write(|update| {
            update.take(&found.iter().flat_map(|it| &it.sources).collect::<Vec<_>>())?;
            let mut left = update.store().outdated_files([&except, built_in::SOURCE])?;
            left.iter_mut().for_each(|it| it.reader_version = it.kind.reader_version());
            update.store().put_files(&left)?;
            Ok(left)
        })?;
        for source in left
            .iter()
            .filter(|it| matches!(it.kind, Kind::Results | Kind::Log))
            .map(|it| &it.source)
            .collect::<BTreeSet<_>>()
        {
            self.notice(format!("`{source}` stays as an earlier release read it; import it again for this release's corrections"));
        }
        Ok(())
    }
}
