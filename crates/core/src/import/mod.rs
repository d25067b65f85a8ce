//! The seam between the import and the formats that it reads.
//!
//! A [`Reader`] turns one format of scored runs into plain data. The one [`SuiteReader`] has the harder job of suites that
//! a user can edit and of the results on them, which it writes to the store itself.

mod intake;
mod journals;
pub mod listing;
mod packed;
mod reader;
mod run_names;
mod sources;
mod suite_reader;

pub use intake::{Intake, Payer, Sourced};
pub use journals::JournalReader;
pub use packed::{PackedReader, pack_parts};
pub use reader::{
    ENVIRONMENT_SCORER, ModelUsage, PartEpisode, PartTask, Progress, Reader, RunPart, Score,
    StatedScore,
};
pub use run_names::RunNames;
pub use sources::{Content, Found, Input, Kind, ReadAhead, Reading, Source, SourceFile, Stale};
pub use suite_reader::{BundleFiles, RunFile, SuiteEdit, SuiteReader};
