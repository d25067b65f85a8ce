//! The marks and notes that say where each number of a figure is from.

use serde::Deserialize;
use workbench_core::shortened;

const SOURCE: &str = "published in WorkBench Revisited (July 2026)";

#[derive(Deserialize)]
pub struct Provenance {
    label: String,
    #[serde(default)]
    basis: String,
    harness: Option<String>,
    #[serde(default)]
    cost_basis: Option<String>,
    pub is_highlighted: bool,
}

impl Provenance {
    pub fn label(&self) -> String {
        shortened(&self.label, 80)
    }

    /// Its label, with the mark that [`mark_notes`] explains.
    pub fn marked_label(&self) -> String {
        self.label() + self.mark()
    }

    pub fn has_measured_cost(&self) -> bool {
        self.cost_basis.as_deref() == Some("usage")
    }

    pub fn is_scored(&self) -> bool {
        self.basis == "scored"
    }

    pub fn was_run_here(&self) -> bool {
        self.harness.as_deref() == Some("workbench")
    }

    fn mark(&self) -> &'static str {
        if self.was_run_here() {
            "†"
        } else if self.is_scored() {
            "*"
        } else {
            ""
        }
    }
}

/// Says where the published results among these rows are from, if there are any.
pub fn source_note<'a>(rows: impl Iterator<Item = &'a Provenance>) -> Option<String> {
    let (scored, published): (Vec<_>, Vec<_>) = rows.partition(|it| it.is_scored());
    if published.is_empty() {
        return None;
    }
    let which = if scored.is_empty() { "The" } else { "Unmarked" };
    Some(format!("{which} results are those {SOURCE}."))
}

/// A note for each mark that one of these rows has.
pub fn mark_notes<'a>(rows: impl Iterator<Item = &'a Provenance>) -> Vec<String> {
    let marks: Vec<&str> = rows.map(Provenance::mark).collect();
    let meanings = [
        ("*", "a result that was scored for this work, from a run's recorded actions"),
        (
            "†",
            "a run made for this work, with prompts that differ from those of WorkBench's authors",
        ),
    ];
    let used = meanings.into_iter().filter(|(mark, _)| marks.contains(mark));
    used.map(|(mark, meaning)| format!("{mark} marks {meaning}.")).collect()
}
