//! Settles what the store holds after a change, so that no run is lost and none is counted twice.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use workbench_core::error::Result;
use workbench_core::import::{Kind, Source, SourceFile};

use super::Update;
use crate::benchmarks::SUITE_READER;
use crate::import::labels;

/// Added to the stored path of an overwritten file, so that its run is kept.
const REPLACED_SUFFIX: &str = "#earlier-";

/// Imported results that have given way to others at the same path.
#[derive(Serialize)]
pub struct Replaced {
    #[serde(flatten)]
    file: SourceFile,
    /// A new file at this path is an edit of the same run, if it has the same tasks.
    name_identifies_run: bool,
}

/// Whether this record is kept only for the sake of a run that a later file at its path does not have.
pub fn is_overwritten(file: &SourceFile) -> bool {
    file.path.contains(REPLACED_SUFFIX)
}

impl Update<'_> {
    /// Notes that a file's earlier results have given way, so that `finish` can keep their run.
    pub(super) fn note_replaced(&mut self, source: &Source, old: &SourceFile) {
        let name_identifies_run =
            source.is_read_again || (old.kind == Kind::Results && !source.is_split);
        self.replaced.push(Replaced { file: old.clone(), name_identifies_run });
    }

    /// Has the runs formed even if no file changes, since another release may put the same files together differently.
    pub fn form_runs_again(&mut self) {
        self.has_changed = true;
    }

    /// Deletes what no source has any more, and puts the files together into runs.
    pub fn finish(&self) -> Result<()> {
        if !self.has_changed {
            return Ok(());
        }
        self.keep_overwritten_runs()?;
        let mut needs_sweep = self.needs_sweep;
        if self.store.values::<bool>(sql!("store/may_have_copies"), &[])? == [true] {
            needs_sweep |= SUITE_READER.merge_copies(self.store)?;
            self.tell_of_copies()?;
        }
        if needs_sweep {
            SUITE_READER.before_sweep(self.store)?;
            self.store.run_script(sql!("store/sweep"))?;
            SUITE_READER.sweep(self.store)?;
        }
        SUITE_READER.before_forming_runs(self.store)?;
        self.keep_suites_apart()?;
        for reader in self.benchmarks.readers() {
            reader.before_forming_runs(self.store)?;
        }
        self.store.run_script(sql!("store/form_runs"))?;
        if !self.store.values::<bool>(sql!("store/owners_scores", "is_needed"), &[])?.is_empty() {
            self.store.run_script(sql!("store/owners_scores", "set"))?;
        }
        for reader in self.benchmarks.readers() {
            reader.after_forming_runs(self.store)?;
        }
        labels::match_episodes(self.store)
    }

    /// Records each replaced file under a new path if it holds a run that its successor does not.
    fn keep_overwritten_runs(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Overwritten {
            source: String,
            path: String,
            run_id: Option<String>,
        }
        if self.replaced.is_empty() {
            return Ok(());
        }
        let overwritten: Vec<Overwritten> = self
            .store
            .records(sql!("store/overwritten_runs"), &[&serde_json::to_string(&self.replaced)?])?;
        let keys: BTreeSet<_> =
            overwritten.iter().map(|it| (it.source.as_str(), it.path.as_str())).collect();
        let kept = self.replaced.iter().map(|it| &it.file).filter(|it| keys.contains(&it.key()));
        let renamed = |it: &SourceFile| SourceFile {
            path: format!("{}{REPLACED_SUFFIX}{}", it.path, it.content_id.unwrap_or_default()),
            ..it.clone()
        };
        self.store.put_files(&kept.map(renamed).collect::<Vec<_>>())?;
        let runs: BTreeSet<_> =
            overwritten.iter().filter_map(|it| Some((&it.source, it.run_id.as_ref()?))).collect();
        for (source, run_id) in runs {
            self.intake.notice(format!("`{source}` held other results before; they stay in run `{run_id}` until you remove it"));
        }
        Ok(())
    }

    fn tell_of_copies(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Duplicate {
            copy: String,
            original: String,
        }
        let copies: Vec<Duplicate> = self
            .store
            .records(sql!("store/duplicate_files"), &[&serde_json::to_string(&self.new_files)?])?;
        if let [Duplicate { copy, original }, rest @ ..] = copies.as_slice() {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!("; so do {} more copies", rest.len())
            };
            self.intake.notice(format!(
                "`{copy}` has the same results as `{original}`, and they count once{more}"
            ));
        }
        Ok(())
    }
}
