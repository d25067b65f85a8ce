//! Reads imported files again when their reader has been corrected.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use workbench_core::error::Result;
use workbench_core::import::{Input, SourceFile};

use super::{Importer, built_in, git};

impl Importer {
    /// Reads again what an earlier version of its reader read. A file that has gone stays as it was read, with a notice
    /// if it holds a run.
    pub(super) fn read_imports_again(&mut self) -> Result<()> {
        let outdated = self.store.outdated_files([&self.source, built_in::SOURCE])?;
        if outdated.is_empty() {
            return Ok(());
        }
        let keys: HashSet<_> = outdated.iter().map(SourceFile::key).collect();
        let home = self.store.home().unwrap_or_default();
        let names: BTreeSet<_> =
            outdated.iter().map(|it| it.source.as_str()).filter(|it| !git::is_url(it)).collect();
        let mut found: Vec<_> =
            names.into_iter().filter_map(|name| self.find(&home.join(name), None).ok()).collect();
        for source in found.iter_mut().flat_map(|it| &mut it.sources) {
            let is_outdated = |path: &str| keys.contains(&(source.name.as_str(), path));
            let was_in_outdated_suite = |input: &Input| {
                input.extra_domain.is_some()
                    && Path::new(&input.path)
                        .parent()
                        .is_some_and(|it| is_outdated(&it.to_string_lossy()))
            };
            // Task files that came without a sandbox would now get today's.
            let is_wanted = |input: &Input| {
                source.sandbox_suite_id.is_none()
                    && (is_outdated(&input.path) || was_in_outdated_suite(input))
            };
            source.inputs = source.inputs.iter().filter(|it| is_wanted(it)).cloned().collect();
            source.is_read_again = true;
        }

        let workspace = self.source.clone();
        let left = self.write(|update| {
            update.take(&found.iter().flat_map(|it| &it.sources).collect::<Vec<_>>())?;
            let mut left = update.store.outdated_files([&workspace, built_in::SOURCE])?;
            left.iter_mut().for_each(|it| it.reader_version = it.kind.reader_version());
            update.store.put_files(&left)?;
            Ok(left)
        })?;
        let sources: BTreeSet<_> =
            left.iter().filter(|it| it.kind.has_episodes()).map(|it| &it.source).collect();
        for source in sources {
            self.notice(format!("`{source}` stays as an earlier release read it; import it again for this release's corrections"));
        }
        Ok(())
    }
}
