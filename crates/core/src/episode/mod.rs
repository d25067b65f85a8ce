//! The seam between benchmarks and agents: a [`Benchmark`] starts an [`Environment`] for each [`Episode`], which
//! ends in a [`Record`] for the journal.
//!
//! It knows of no model and no store. Only [`upgrade`] names benchmarks, for journals that did not name their own.

mod answer_keys;
mod benchmark;
mod data;
mod environment;
mod finish;
mod handle;
pub mod journal;
mod message;
pub mod meter;
mod prompts;
mod registry;
mod reply;
mod run_files;
mod scorer;
mod services;
mod settings;
mod spec;
pub mod spending;
mod thinking;
mod tool;
pub mod transcript;
pub mod upgrade;
mod written_calls;

pub use answer_keys::{AnswerKeys, Explainer, Reward, Rewarder, UngradedEpisode};
pub use benchmark::{
    Assignment, Benchmark, FAULTS, Rerun, Setup, SuiteVersion, Task, TaskSet, Tasks,
};
pub use data::{Data, Definition, Importing, NoData, StoredData, StoredTask, label_number};
pub use environment::{CONTEXT_EXCEEDED, Ending, Environment, Grade, Outage, Record, Turn};
pub use finish::Finish;
pub use handle::{Episode, Limits};
pub use message::{Call, Message, arguments_of, text_of};
pub use prompts::Texts;
pub use registry::{AnyBenchmark, ReadyTask, RegisteredSet, Registry};
pub use reply::Reply;
pub use run_files::{ClosedJournal, PlainResults, RunFiles};
pub use scorer::{FailedRuleSet, Scorer};
pub use services::{Role, Roles, SAY_TOOL, Services, USER_ROLE};
pub use settings::{SampleSpec, Settings, setting_changed};
pub use spec::{HARNESS, RunSpec, ToolSelection, local_time};
pub use thinking::without_thinking;
pub use tool::{Observation, ToolSpec, declaration, native_name};
