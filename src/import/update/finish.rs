//! Settles what the store holds after a change, so that no run is lost and none is counted twice.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use workbench_core::error::Result;

use super::{Source, Update};
use crate::import::source_files::{Kind, SourceFile};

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

pub fn is_earlier(file: &SourceFile) -> bool {
    file.path.contains(REPLACED_SUFFIX)
}

impl Update<'_> {
    pub(super) fn replace(&mut self, source: &Source, old: &SourceFile) {
        let name_identifies_run =
            source.is_read_again || (old.kind == Kind::Results && !source.is_cut);
        self.replaced.push(Replaced { file: old.clone(), name_identifies_run });
    }

    /// Another release may put the same files together differently.
    pub fn form_runs_again(&mut self) {
        self.has_changed = true;
    }

    /// Deletes what nothing holds any more, and puts the files together into runs.
    pub fn finish(self) -> Result<()> {
        if !self.has_changed {
            return Ok(());
        }
        self.keep_displaced_runs()?;
        let mut needs_sweep = self.needs_sweep;
        if self.store.values::<bool>(sql!("store/may_have_copies"), &[])? == [true] {
            let merges =
                [sql!("store/workbench/prefer_fullest_copy"), sql!("store/workbench/merge_copies")];
            for merge in merges {
                needs_sweep |= !self.store.values::<String>(merge, &[])?.is_empty();
            }
            self.tell_of_copies()?;
            self.store.run_script(sql!("store/workbench/form_batches"))?;
        }
        if needs_sweep {
            self.store.run_script(sql!("store/workbench/keep_runs_whole"))?;
            self.store.run_script(sql!("store/sweep"))?;
            self.store.run_script(sql!("store/workbench/sweep"))?;
        }
        self.store.run_script(sql!("store/workbench/form_runs"))?;
        for reader in self.benchmarks.readers() {
            reader.before_runs_are_formed(self.store)?;
        }
        self.store.run_script(sql!("store/form_runs"))?;
        self.benchmarks.readers().try_for_each(|it| it.after_runs_are_formed(self.store))
    }

    fn keep_displaced_runs(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Displaced {
            source: String,
            path: String,
            run_id: Option<String>,
        }
        if self.replaced.is_empty() {
            return Ok(());
        }
        let displaced: Vec<Displaced> = self
            .store
            .records(sql!("store/overwritten_runs"), &[&serde_json::to_string(&self.replaced)?])?;
        let keys: BTreeSet<_> =
            displaced.iter().map(|it| (it.source.as_str(), it.path.as_str())).collect();
        let kept = self.replaced.iter().map(|it| &it.file).filter(|it| keys.contains(&it.key()));
        let renamed = |it: &SourceFile| SourceFile {
            path: format!("{}{REPLACED_SUFFIX}{}", it.path, it.content_id.unwrap_or_default()),
            ..it.clone()
        };
        self.store.put_files(&kept.map(renamed).collect::<Vec<_>>())?;
        for (source, run_id) in displaced
            .iter()
            .filter_map(|it| Some((&it.source, it.run_id.as_ref()?)))
            .collect::<BTreeSet<_>>()
        {
            self.notice(format!("`{source}` held other results before; they stay in run `{run_id}` until you remove it"));
        }
        Ok(())
    }

    fn tell_of_copies(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Copy {
            copy: String,
            original: String,
        }
        let copies: Vec<Copy> = self
            .store
            .records(sql!("store/duplicate_files"), &[&serde_json::to_string(&self.arrivals)?])?;
        if let [Copy { copy, original }, rest @ ..] = copies.as_slice() {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!("; so do {} more copies", rest.len())
            };
            self.notice(format!(
                "`{copy}` has the same results as `{original}`, and they count once{more}"
            ));
        }
        Ok(())
    }
}
