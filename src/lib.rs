//! Scores workplace agents on the WorkBench benchmark, with DuckDB at the centre.
//!
//! A [`Workspace`] is a folder of suites and results. Opening one brings its store up to date, and
//! every number can then be had with SQL:
//!
//! ```
//! use workbench::{Options, Workspace};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let store = scratch.path().join("example.duckdb");
//! let mut workspace = Workspace::open("examples/bakery", Options::default().store(store))?;
//!
//! #[derive(serde::Deserialize)]
//! struct Score {
//!     model: String,
//!     correct: u64,
//! }
//! let scores: Vec<Score> = workspace
//!     .query("select model, correct from leaderboard where rules = '2026'")?
//!     .records()?;
//! assert_eq!((scores[0].model.as_str(), scores[0].correct), ("scripted-careful", 6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A crate that depends on this one must be able to load DuckDB's shared library when it runs;
//! `docs/install.md` shows how.

/// The text of a file under `sql/`.
macro_rules! sql {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $name, ".sql"))
    };
}

pub mod agent;
mod agentbench;
#[doc(hidden)]
pub mod cli;
mod error;
mod event;
mod formats;
mod generate;
mod report;
pub mod sandbox;
mod scoring;
mod store;
mod workspace;

pub use agent::mcp::Transport;
pub use agent::runner::Stop;
pub use agentbench::Message;
pub use arrow;
pub use error::{Error, InputError, Place, Result};
pub use event::Event;
pub use formats::action::Action;
pub use generate::Generated;
pub use report::{
    Explanation, Export, Figure, Figures, Reports, Run, Sample, Selection, StateDiff, Step, Verdict,
};
pub use serde_json;
pub use store::Rows;
pub use workspace::{
    Imported, Options, Resume, RunOptions, RunOutcome, Shard, ToolSelection, Workspace,
};
