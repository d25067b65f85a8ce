//! The marks and notes that say where each number of a figure is from.

use serde::Deserialize;
use workbench_core::shortened;

const SOURCE: &str = "published counts on suite v2 (WorkBench Revisited, July 2026)";
const HARNESS_NOTE: &str = "† Run with this program, whose prompts are not upstream's.";

#[derive(Deserialize)]
pub struct Provenance {
    label: String,
    #[serde(default)]
    basis: String,
    harness: Option<String>,
    #[serde(default)]
    cost_basis: Option<String>,
    #[serde(default)]
    pub is_own: bool,
}

impl Provenance {
    /// Its label, with a mark for each note that applies.
    pub fn marked_label(&self) -> String {
        let mark = if self.was_run_here() {
            "†"
        } else if self.is_scored() {
            "*"
        } else {
            ""
        };
        format!("{}{mark}", shortened(&self.label, 44))
    }

    pub fn has_measured_cost(&self) -> bool {
        self.cost_basis.as_deref() == Some("usage")
    }

    pub fn is_scored(&self) -> bool {
        self.basis == "scored"
    }

    fn was_run_here(&self) -> bool {
        self.harness.as_deref() == Some("workbench")
    }
}

/// The notes that explain the marks, for a figure that may hold published counts.
pub fn notes<'a>(rows: impl Iterator<Item = &'a Provenance> + Clone) -> Vec<String> {
    let num_scored = rows.clone().filter(|it| it.is_scored()).count();
    let mut notes = vec![match (num_scored, rows.clone().count() - num_scored) {
        (0, _) => format!("Upstream's {SOURCE}."),
        (_, 0) => "* Scored here on suite v2.".to_owned(),
        (scored, published) => {
            format!("* Scored here ({scored}). The other {published} are upstream's {SOURCE}.")
        }
    }];
    notes.extend(harness_note(rows));
    notes
}

pub fn harness_note<'a>(mut rows: impl Iterator<Item = &'a Provenance>) -> Option<String> {
    if rows.any(Provenance::was_run_here) { Some(HARNESS_NOTE.to_owned()) } else { None }
}
