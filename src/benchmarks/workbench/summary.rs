//! `model_results.json`, in upstream's structure.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use workbench_core::error::{Error, Result};
use workbench_core::{read_text, whole_file};
use workbench_office::files::summary::{Counts, ModelSummary, Summary};

use crate::{Export, Reports};

/// How our description starts, by which we know a file of ours.
const OUR_MARK: &str = "Scored by workbench";
const PUBLISHED_MARK: &str = "Upstream's published counts";
const JOINT_MARK: &str = "Published and scored counts";

/// A row of the `model_results` view.
#[derive(Deserialize)]
struct DomainRow {
    suite: String,
    model: String,
    label: String,
    /// Set only where published and scored counts stand together.
    basis: Option<String>,
    domain: String,
    #[serde(flatten)]
    counts: Counts,
    model_correct: u64,
    model_side_effects: u64,
    model_total: u64,
    num_tasks: u64,
    ground_truth_version: String,
    results_file: String,
}

impl Reports<'_> {
    /// Writes each model's latest complete all-tools run of one suite, from the files of
    /// `run_group` or from all. Returns the suite and how many models that was.
    pub fn export_summary(
        self,
        export: &Export,
        run_group: Option<&str>,
    ) -> Result<(String, usize)> {
        let names = self.names()?;
        names.check_selection(&export.runs)?;
        let rows: Vec<DomainRow> =
            self.store.records(sql!("report/summary"), &[&export.runs.to_json(), &run_group])?;
        let mut known: Vec<_> = rows.iter().map(|row| row.suite.clone()).collect();
        known.dedup();
        let suite = match known.as_slice() {
            [] => return Err(Error::Nothing("complete all-tools run to summarise".to_owned())),
            [only] => only.clone(),
            _ => return Err(Error::SuiteNeeded { known }),
        };

        let rules = names.rules_for(&export.runs.rules, Some(&suite));
        let description = format!("{OUR_MARK} on suite {suite} under the {rules} rules.");
        Ok((suite, write_summary(export, &[OUR_MARK], description, &rows)?))
    }

    /// Writes upstream's published counts in the same form. Returns how many models that was.
    pub fn export_published_summary(self, export: &Export) -> Result<usize> {
        let description = format!(
            "{PUBLISHED_MARK} for suite v2 (WorkBench Revisited, July 2026 edition). None was scored here."
        );
        let rows: Vec<DomainRow> = self.store.records(sql!("report/published_summary"), &[])?;
        write_summary(export, &[PUBLISHED_MARK], description, &rows)
    }

    /// Writes the published counts and the store's all-tools runs on the same tasks, as the `standings` view has them.
    /// Returns how many models that was.
    pub fn export_joint_summary(self, export: &Export) -> Result<usize> {
        let description = format!(
            "{JOINT_MARK} for suite v2 under the 2026 rules. Each model's basis says whether upstream published it (WorkBench Revisited, July 2026 edition) or workbench scored it."
        );
        let rows: Vec<DomainRow> = self.store.records(sql!("report/joint_summary"), &[])?;
        let ours_on_v2 = format!("{OUR_MARK} on suite v2 under the 2026 rules");
        let marks = [JOINT_MARK, PUBLISHED_MARK, ours_on_v2.as_str()];
        write_summary(export, &marks, description, &rows)
    }

    /// How many of the joint summary's models were scored here.
    pub(super) fn num_scored_beside_published(self) -> Result<u64> {
        let mut counts = self.store.values::<u64>(sql!("report/scored_standings"), &[])?;
        Ok(counts.pop().unwrap_or_default())
    }
}

/// Whether the file is a summary of ours with upstream's published counts in it.
pub(super) fn has_published_counts(path: &Path) -> bool {
    has_mark(path, &[PUBLISHED_MARK, JOINT_MARK])
}

/// Writes the file, and returns how many models it has. An earlier file is ours to replace if its description starts with one of `marks`.
fn write_summary(
    export: &Export,
    marks: &[&str],
    description: String,
    rows: &[DomainRow],
) -> Result<usize> {
    let mut summary = Summary { description, total_tasks: 0, models: IndexMap::new() };
    for domains in rows.chunk_by(|left, right| left.model == right.model) {
        let first = &domains[0];
        // A model outside the registry may be named like another's label.
        let is_taken = summary.models.contains_key(&first.label);
        let label =
            if is_taken { format!("{} (unregistered)", first.label) } else { first.label.clone() };
        summary.total_tasks = first.num_tasks;
        summary.models.insert(label, model_summary(first, domains));
    }
    export.check_replaceable(&export.path, |path| has_mark(path, marks))?;
    whole_file::write_bytes(&export.path, summary.to_text()?.as_bytes())?;
    Ok(summary.models.len())
}

fn model_summary(first: &DomainRow, domains: &[DomainRow]) -> ModelSummary {
    ModelSummary {
        model_name: first.model.clone(),
        basis: first.basis.clone(),
        counts: Counts {
            correct: first.model_correct,
            side_effects: first.model_side_effects,
            total: first.model_total,
        },
        ground_truth_version: first.ground_truth_version.clone(),
        per_tool: domains.iter().map(|row| (row.domain.clone(), row.counts)).collect(),
        sources: domains.iter().map(|row| (row.domain.clone(), row.results_file.clone())).collect(),
    }
}

fn has_mark(path: &Path, marks: &[&str]) -> bool {
    let Ok(text) = read_text(path) else { return false };
    marks.iter().any(|mark| text.starts_with(&format!("{{\n  \"description\": \"{mark}")))
}
