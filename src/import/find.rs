//! Finds all that can be imported from a path or a URL. It changes nothing.

use std::collections::HashSet;
use std::path::Path;

use tempfile::TempDir;
use workbench_core::error::{InputError, Result};
use workbench_core::import::{Found, Input, Kind, Source};

use super::scan::claims_under;
use super::{Importer, archive, git, tables};
use crate::benchmarks::{JOURNAL_FOLDERS, SUITE_READER};

impl Importer {
    /// What there is to import at the target. `suite_id` is the suite that the user chose for the results and the task files.
    pub fn find(&self, target: &Path, suite_id: Option<i64>) -> Result<Found> {
        if let Some(url) = target.to_str().filter(|text| git::is_url(text)) {
            let name = git::without_credentials(url);
            self.notice(format!("cloning `{name}`"));
            let clone = git::shallow_clone(url)?;
            let folder = clone.path().to_owned();
            return self.find_in_copy(&name, &folder, clone, suite_id);
        }
        let path = target.canonicalize().map_err(|cause| InputError::new(target, cause))?;
        if archive::is_archive(&path) {
            let (folder, scratch) = archive::unpack(&path)?;
            return self.find_in_copy(&path.to_string_lossy(), &folder, scratch, suite_id);
        }
        self.find_at(&path, suite_id)
    }

    /// Looks in a clone or an unpacked archive, and names its sources after the original, which is called `name`.
    fn find_in_copy(
        &self,
        name: &str,
        folder: &Path,
        scratch: TempDir,
        suite_id: Option<i64>,
    ) -> Result<Found> {
        let folder = folder.canonicalize().map_err(|cause| InputError::new(folder, cause))?;
        let bundled = self.open_bundle(name, &folder)?;
        let mut found = Found { scratch: Some(scratch), ..self.find_at(&folder, suite_id)? };
        let inner = |source: &str| match Path::new(source).strip_prefix(&folder) {
            Ok(path) => path.to_string_lossy().into_owned(),
            Err(_) => String::new(),
        };
        let renamed =
            |source: &str| format!("{name}/{}", inner(source)).trim_end_matches('/').to_owned();
        for (source, _) in &mut found.stated_verdicts {
            *source = renamed(source);
        }
        for source in &mut found.sources {
            source.name = match source.inputs.as_mut_slice() {
                [input @ Input { kind: Kind::ScoredRuns | Kind::Dataset, .. }] => {
                    input.path = inner(&source.name);
                    name.to_owned()
                }
                _ => renamed(&source.name),
            };
        }
        if let Some(bundled) = bundled {
            found.passed_over.retain(|file| bundled.inputs.iter().all(|it| it.location != *file));
            found.sources.push(bundled);
        }
        Ok(found)
    }

    fn find_at(&self, path: &Path, suite_id: Option<i64>) -> Result<Found> {
        let mut found = Found { path: path.to_owned(), ..Found::default() };
        let mut claimed = HashSet::new();
        let own_folders = JOURNAL_FOLDERS.map(|it| self.root.join(it).canonicalize());
        for claim in claims_under(path, &self.benchmarks) {
            if SUITE_READER.can_replay(&self.intake(), &claim.location)? {
                continue;
            }
            claimed.extend(claim.files.iter().chain([&claim.location]).cloned());
            // The workspace's own journals have been read already.
            if own_folders.iter().flatten().any(|own| claim.location.starts_with(own)) {
                continue;
            }
            let name = claim.location.to_string_lossy().into_owned();
            let root = claim.location.parent().unwrap_or(path).to_owned();
            found.sources.push(Source::new(&name, &root, vec![claim.into_input(&root)]));
        }
        if claimed.contains(path) {
            return Ok(found);
        }
        if tables::is_table(path) {
            found.sources.push(tables::source_of_table(path));
            return Ok(found);
        }
        let is_unclaimed_file = claimed.is_empty() && !path.is_dir();
        SUITE_READER.find(&self.intake(), &mut found, claimed, suite_id)?;
        let is_in_suite = found.asked_for().any(|it| it.kind == Kind::Suite);
        if is_unclaimed_file && !is_in_suite && !tables::is_suite_file(path) {
            let problems = vec![self.unknown_format(path, None)];
            return Ok(Found { path: path.to_owned(), problems, ..Found::default() });
        }
        tables::add_tables(&mut found);
        Ok(found)
    }
}
