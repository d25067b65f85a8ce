//! The seam between benchmarks and agents: a [`Benchmark`] starts an [`Environment`] for each [`Episode`], which
//! ends in a [`Record`] for the journal.
//!
//! It knows of no particular benchmark, no model and no store.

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
mod scorer;
mod services;
pub mod spending;
mod thinking;
mod tool;
pub mod transcript;
mod written_calls;

pub use benchmark::{Assignment, Benchmark, Setup, Task, TaskSet, Tasks};
pub use data::{Data, Definition, Importing, NoData, StoredData, StoredTask};
pub use environment::{CONTEXT_EXCEEDED, Ending, Environment, Grade, Outage, Record, Turn};
pub use finish::Finish;
pub use handle::{Episode, Limits};
pub use message::{Call, Message, arguments_of, text_of};
pub use prompts::Texts;
pub use registry::{AnyBenchmark, Benchmarks, ReadyTask};
pub use reply::Reply;
pub use scorer::{FailedRuleSet, Scorer};
pub use services::{Role, Roles, Services};
pub use thinking::without_thinking;
pub use tool::{Observation, ToolSpec, declaration, native_name};
