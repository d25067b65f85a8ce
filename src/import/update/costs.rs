//! Takes in what costs are worked out from: trace files, and a workspace's own registry.

use serde::Serialize;

use super::{Content, Reading, Source, Update};
use crate::agent::model::registry;
use crate::base::error::Result;
use crate::import::scan::Entry;
use crate::office::files::traces;

#[derive(Serialize)]
struct Sourced<'a, T> {
    source: &'a str,
    path: &'a str,
    #[serde(flatten)]
    row: T,
}

impl Update<'_> {
    pub(super) fn take_traces(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let row = match traces::measure(&entry.location) {
            Ok(sizes) => sizes,
            Err(problem) => return Ok(Err(problem)),
        };
        self.store.execute(sql!("store/contents", "drop_traces"), &[&source.name, &entry.path])?;
        self.store.append("traces", &[Sourced { source: &source.name, path: &entry.path, row }])?;
        Ok(Ok(Content::default()))
    }

    pub(super) fn take_models(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let models = match registry::read(&entry.location) {
            Ok(models) => models,
            Err(problem) => return Ok(Err(problem)),
        };
        let rows: Vec<_> = models
            .iter()
            .map(|row| Sourced { source: &source.name, path: &entry.path, row })
            .collect();
        self.store.execute(sql!("store/contents", "drop_models"), &[&source.name])?;
        self.store.append("models", &rows)?;
        Ok(Ok(Content::default()))
    }
}
