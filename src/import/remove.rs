//! Forgets what was imported. No file is touched.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use workbench_core::error::{Error, Result};

use super::{Importer, built_in, git};

/// A row of the `sources` view.
#[derive(Deserialize)]
struct SourceRow {
    source: String,
    path: String,
    suite: Option<String>,
    run_id: Option<String>,
}

impl SourceRow {
    fn key(&self) -> (&str, &str) {
        (&self.source, &self.path)
    }

    /// Whether it was read from a file at or under this path. `home` is the folder that holds the store.
    fn lies_under(&self, path: &Path, home: &Path) -> bool {
        if git::is_url(&self.source) || self.source == built_in::SOURCE {
            return false;
        }
        // What follows a `#` tells the parts and versions of one file apart.
        let file = self.path.split_once('#').map_or(self.path.as_str(), |it| it.0);
        let source = home.join(&self.source);
        source.join(file).starts_with(path) || source.join(&self.path).starts_with(path)
    }
}

impl Importer {
    /// Forgets a run, a suite with its runs, or whatever came from a URL or from under a path.
    /// Returns how many files and suites that was.
    pub fn remove(&mut self, name: &str) -> Result<usize> {
        let all: Vec<SourceRow> = self.store.records(sql!("store/source_files", "sources"), &[])?;
        let url = git::without_credentials(name);
        let path = Path::new(name).canonicalize().or_else(|_| std::path::absolute(name)).ok();
        let home = self.store.home().unwrap_or_default();
        let is_named =
            |it: &&SourceRow| [&it.run_id, &it.suite].iter().any(|it| it.as_deref() == Some(name));
        let is_from = |it: &&SourceRow| {
            it.source == url
                || (git::is_url(&url) && Path::new(&it.source).starts_with(&url))
                || path.as_ref().is_some_and(|path| it.lies_under(path, &home))
        };
        let mut chosen: Vec<_> = all.iter().filter(is_named).collect();
        if chosen.is_empty() {
            chosen = all.iter().filter(is_from).collect();
        }

        if chosen.is_empty() {
            let sources = all
                .iter()
                .filter(|it| it.source != self.source && it.source != built_in::SOURCE)
                .map(|it| it.source.clone());
            let known = sources.collect::<BTreeSet<_>>().into_iter().collect();
            return Err(Error::Unknown {
                kind: "run, suite or imported path",
                name: name.to_owned(),
                known,
            });
        }
        if chosen.iter().any(|it| it.source == self.source) {
            return Err(Error::InWorkspace { name: name.to_owned() });
        }
        if chosen.iter().any(|it| it.source == built_in::SOURCE) {
            return Err(Error::BuiltIn { name: name.to_owned() });
        }
        // A table or a log can hold other runs too, and those stay.
        let chosen_runs: BTreeSet<_> = chosen.iter().map(|it| &it.run_id).collect();
        let others = all.iter().filter(|it| !chosen_runs.contains(&it.run_id));
        let kept_files: BTreeSet<_> = others.map(SourceRow::key).collect();
        let (in_kept_files, in_own_files): (Vec<&SourceRow>, Vec<&SourceRow>) =
            chosen.iter().copied().partition(|it| kept_files.contains(&it.key()));
        let keys: Vec<_> = in_own_files.into_iter().map(SourceRow::key).collect();
        self.write(|update| {
            for run_id in in_kept_files.iter().filter_map(|it| it.run_id.as_deref()) {
                update.forget_run(run_id)?;
            }
            update.forget(&keys)
        })?;
        let left: Vec<SourceRow> =
            self.store.records(sql!("store/source_files", "sources"), &[])?;
        let has_copy = |it: &&SourceRow| {
            it.run_id.is_some() && chosen.iter().any(|gone| gone.run_id == it.run_id)
        };
        for source in left.iter().filter(has_copy).map(|it| &it.source).collect::<BTreeSet<_>>() {
            self.notice(format!("`{source}` holds files of the same runs, and those stay"));
        }
        self.refresh()?;
        Ok(chosen.len())
    }
}
