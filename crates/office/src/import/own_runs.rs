//! Finds the suite of a run of ours, which knows it by its hash.

use workbench_core::error::Result;
use workbench_core::import::{Intake, Source};

use super::scan::{suite_input, task_files};
use super::suites::take_suite;
use crate::files::layout;
use crate::files::results::Header;
use crate::stored::{self, StoredSuite};

/// The suite that a run of ours is scored on: the stored one that fits it best, or else the copy that the run kept, which
/// is then stored and added to `suites`. The inner error says why there is none.
pub fn suite_of_own_run(
    intake: &Intake<'_>,
    source: &Source,
    header: &Header,
    suites: &mut Vec<StoredSuite>,
) -> Result<Result<StoredSuite, String>> {
    if let Some(suite) = best_fit(header, suites) {
        return Ok(Ok(suite));
    }
    let name = &header.ground_truth_version;
    let hash = header.own.suite_hash.as_deref().unwrap_or_default();
    let missing = format!(
        "it was run on a suite `{name}` that the store does not have; import the workspace that has `{}/{hash}`",
        layout::SUITE_COPIES
    );
    if !hash.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Ok(Err(missing));
    }
    let folder = source.root.join(layout::SUITE_COPIES).join(hash);
    let task_files = task_files(&folder.join(layout::TASKS))?;
    if task_files.is_empty() {
        return Ok(Err(missing));
    }

    let input = suite_input(&folder, &folder.join(layout::TASKS), task_files);
    let copied_id = match take_suite(intake, &Source::new(&source.name, &folder, vec![]), &input)? {
        Ok(content) => content.id,
        Err(problem) => return Ok(Err(format!("the copy of its suite cannot be read: {problem}"))),
    };
    if let Some(suite_id) = copied_id {
        stored::claim_name(intake.store, suite_id)?;
    }
    *suites = stored::suites(intake.store)?;
    // A later reader may give the same files another hash.
    let copied = suites.iter().find(|it| Some(it.suite_id) == copied_id).cloned();
    Ok(best_fit(header, suites).or(copied).ok_or(missing))
}

/// The suite that fits a run best. One fits if it is the very one that was run, or a namesake that a source has and that
/// asks the same. The namesake is preferred, since its answer keys may have been corrected.
fn best_fit(header: &Header, suites: &[StoredSuite]) -> Option<StoredSuite> {
    let is_same = |it: &StoredSuite| Some(&it.suite_hash) == header.own.suite_hash.as_ref();
    let is_namesake = |it: &StoredSuite| it.wanted_name == header.ground_truth_version;
    let asks_same = |it: &StoredSuite| Some(&it.requests_hash) == header.own.requests_hash.as_ref();
    suites
        .iter()
        .filter(|it| is_same(it) || (it.has_source && is_namesake(it) && asks_same(it)))
        .max_by_key(|it| (it.has_source, is_namesake(it), is_same(it), it.suite_id))
        .cloned()
}
