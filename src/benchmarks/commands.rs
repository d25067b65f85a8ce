//! The commands that belong to one benchmark.

pub use super::agentbench::browsing_text::BrowsingText;
pub use super::agentbench::prepare_os::PrepareOs;
pub use super::workbench::audit::Audit;
pub use super::workbench::call::Call;
pub use super::workbench::export::{ExportItems, ExportSummary, write_prompts};
pub use super::workbench::generate::Generate;
pub use super::workbench::{training, upstream};
