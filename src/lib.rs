//! Runs and scores agents on WorkBench, AgentBench and your own tasks, with DuckDB at the centre.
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
//! `docs/guides/install.md` shows how.

#[macro_use]
extern crate workbench_core;

mod benchmarks;
pub mod cli;
mod import;
mod report;
mod run;
mod serve;
mod store;
mod workspace;

/// Agents: models behind an endpoint, commands that speak MCP, and your own. `examples/agent.rs` has a whole one.
pub mod agent {
    pub use workbench_agent::{Agent, Api, CommandAgent, Loop, ModelAgent, ModelOptions};
    pub use workbench_core::episode::{Assignment, Ending, Episode, Outage};
    pub use workbench_office::Prompts;
}

/// What it takes to add a benchmark. `examples/benchmark.rs` has a whole one, and `docs/guides/benchmarks.md` explains it.
pub mod benchmark {
    pub use workbench_core::content_hash;
    pub use workbench_core::database::{DataFile, Database};
    pub use workbench_core::episode::journal::{Entry, Usage};
    pub use workbench_core::episode::{AnswerKeys, Explainer, Reward, Rewarder, UngradedEpisode};
    pub use workbench_core::episode::{
        Assignment, Benchmark, Call, ClosedJournal, Data, Definition, Ending, Environment,
        FailedRuleSet, Finish, Grade, Importing, Message, Observation, Outage, PlainResults,
        Record, Reply, Rerun, RunFiles, RunSpec, SampleSpec, Scorer, Services, Settings, Setup,
        StoredData, StoredTask, SuiteVersion, Task, TaskSet, Tasks, Texts, ToolSpec, Turn,
    };
    pub use workbench_core::import::{
        ModelUsage, PartEpisode, PartTask, Progress, Reader, RunNames, RunPart, Score,
    };
}

/// Scripted games of AgentBench's Card Game, which show what a model's score is worth.
pub mod cards {
    pub use workbench_agentbench::environments::cards::{Player, Strategy, play_scripted};
}

pub use arrow;
pub use import::Imported;
pub use report::{
    Explanation, Export, Figure, FigureStyle, FigureWidth, Figures, Replay, Reports, Run,
    Selection, StateDiff, Step, Verdict,
};
pub use run::verify::Verification;
pub use run::{Resume, RunOptions, RunOutcome, Shard, Stop};
pub use serde_json;
pub use serve::Transport;
pub use workbench_core::database::Rows;
pub use workbench_core::episode::ToolSelection;
pub use workbench_core::episode::transcript::TranscriptLine;
pub use workbench_core::error::{Error, InputError, Place, Result};
pub use workbench_core::event::Event;
pub use workbench_office::action::Action;
pub use workbench_office::generate::{Generated, Recipe};
pub use workbench_office::sandbox;
pub use workbench_office::scoring::{Attempt, Judge, Judgement};
pub use workspace::{Options, Workspace};

/// Lets this program stand in as the helper process that runs an agent's SQL. It returns unless it was started as one.
///
/// It runs by itself before `main`, except with the `bundled` feature, where `main` must call it first.
pub fn init() {
    workbench_core::helper::serve_if_asked(
        &[workbench_agentbench::HELPERS, &[workbench_office::sandbox::SQL_HELPER]].concat(),
    );
}

// Linked statically, DuckDB is not yet set up at this point.
#[cfg(not(feature = "bundled"))]
ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        init();
    }
}
