//! `model_results.json`: upstream's summary of each model's counts.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbench_core::error::InputError;
use workbench_core::text_file::read_json;

/// The whole file. Fields stand in the order of upstream's keys.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub description: String,
    pub total_tasks: u64,
    /// By label.
    pub models: IndexMap<String, ModelSummary>,
}

#[derive(Debug, Serialize)]
pub struct ModelSummary {
    pub model_name: String,
    /// `published` or `scored`, in a file that has both kinds. Upstream's has no such key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
    pub ground_truth_version: String,
    /// By domain, as is `sources`.
    pub per_tool: IndexMap<String, Counts>,
    pub sources: IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Counts {
    pub correct: u64,
    pub side_effects: u64,
    pub total: u64,
}

impl Summary {
    /// Upstream's text form, in which everything outside ASCII is escaped.
    pub fn to_text(&self) -> serde_json::Result<String> {
        let mut text = String::new();
        for character in serde_json::to_string_pretty(self)?.chars() {
            if character < '\x7f' {
                text.push(character);
            } else {
                text.extend(
                    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
                );
            }
        }
        Ok(text + "\n")
    }
}

/// The results files that a summary was counted from.
pub fn read_sources(path: &Path) -> Result<Vec<String>, InputError> {
    #[derive(Deserialize)]
    struct File {
        models: IndexMap<String, Model>,
    }
    #[derive(Deserialize)]
    struct Model {
        #[serde(default)]
        sources: IndexMap<String, String>,
    }
    let models = read_json::<File>(path)?.models.into_values();
    Ok(models.flat_map(|model| model.sources.into_values()).collect())
}
