//! Takes in what costs are worked out from: trace files, payments for no episode, and a workspace's own registry.

use serde::Serialize;
use workbench_agent::model::registry;
use workbench_core::episode::spending::Payment;
use workbench_core::error::Result;
use workbench_core::reader::RecordedPart;
use workbench_office::files::traces;

use super::{Content, Reading, Source, Update};
use crate::import::scan::Entry;

#[derive(Serialize)]
struct Sourced<'a, T> {
    source: &'a str,
    path: &'a str,
    #[serde(flatten)]
    row: T,
}

/// The run that a journal is of. The store may have no other trace of it, if no episode has finished.
#[derive(Serialize)]
pub struct Payer<'a> {
    pub instance: Option<&'a str>,
    /// What tells the journal from the run's others.
    pub part: &'a str,
    pub suite: &'a str,
    pub run_id: &'a str,
    pub model: &'a str,
    pub tool_selection: &'a str,
    pub priced_as: Option<&'a str>,
}

impl<'a> Payer<'a> {
    pub fn of(part: &'a RecordedPart) -> Self {
        Payer {
            instance: part.instance.as_deref(),
            part: &part.task_set,
            suite: &part.suite,
            run_id: &part.run_id,
            model: &part.model,
            tool_selection: part.tool_selection.name(),
            priced_as: part.priced_as.as_deref(),
        }
    }
}

#[derive(Serialize)]
struct PaymentRow<'a> {
    #[serde(flatten)]
    payer: &'a Payer<'a>,
    #[serde(flatten)]
    payment: &'a Payment,
}

impl Update<'_> {
    pub(super) fn take_payments(
        &self,
        source: &Source,
        entry: &Entry,
        payer: &Payer<'_>,
        payments: &[Payment],
    ) -> Result<()> {
        self.store
            .execute(sql!("store/contents", "drop_payments"), &[&source.name, &entry.path])?;
        let row = |payment| Sourced {
            source: &source.name,
            path: &entry.path,
            row: PaymentRow { payer, payment },
        };
        self.store.append("other_payments", &payments.iter().map(row).collect::<Vec<_>>())
    }

    pub(super) fn take_traces(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let row = match traces::measure(&entry.location) {
            Ok(sizes) => sizes,
            Err(problem) => return Ok(Err(problem)),
        };
        self.store.execute(
            sql!("store/workbench/results_files", "drop_traces"),
            &[&source.name, &entry.path],
        )?;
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
