//! Finds the suite of a run of ours, which knows it by its hash.

use workbench_core::error::Result;
use workbench_office::files::layout;
use workbench_office::files::results::Header;
use workbench_office::stored::{self, StoredSuite};

use super::{Source, Update};
use crate::import::scan::{Entry, task_files};

impl Update<'_> {
    /// Its own suite as its keys were last corrected, or as it was, or else the copy that the run kept.
    pub(super) fn suite_of_own_run(
        &self,
        source: &Source,
        header: &Header,
        suites: &mut Vec<StoredSuite>,
    ) -> Result<Result<StoredSuite, String>> {
        let (name, hash) =
            (&header.ground_truth_version, header.own.suite_hash.as_deref().unwrap_or_default());
        let find = |suites: &[StoredSuite]| {
            let fits = |it: &&StoredSuite| {
                it.suite_hash == hash
                    || (it.has_source
                        && it.wanted_name == *name
                        && Some(&it.requests_hash) == header.own.requests_hash.as_ref())
            };
            suites
                .iter()
                .filter(fits)
                .max_by_key(|it| {
                    (it.has_source, it.wanted_name == *name, it.suite_hash == hash, it.suite_id)
                })
                .cloned()
        };
        let folder = source.root.join(layout::SUITE_COPIES).join(hash);
        let task_files = task_files(&folder.join(layout::TASKS))?;
        let mut copied_id = None;
        if find(suites).is_none()
            && hash.bytes().all(|it| it.is_ascii_hexdigit())
            && !task_files.is_empty()
        {
            let entry = Entry::suite(&folder, &folder.join(layout::TASKS), task_files);
            match self.take_suite(&Source::new(&source.name, &folder, Vec::new()), &entry)? {
                Ok(content) => copied_id = content.id,
                Err(problem) => {
                    return Ok(Err(format!("the copy of its suite cannot be read: {problem}")));
                }
            }
            if let Some(id) = copied_id {
                stored::claim_name(self.store, id)?;
            }
            *suites = stored::suites(self.store)?;
        }
        // A later reader may give the same files another hash.
        let copied = || suites.iter().find(|it| Some(it.suite_id) == copied_id).cloned();
        Ok(find(suites).or_else(copied).ok_or_else(|| {
            format!("it was run on a suite `{name}` that the store does not have; import the workspace that has `{}/{hash}`", layout::SUITE_COPIES)
        }))
    }
}
