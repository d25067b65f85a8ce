//! The one list of the built-in benchmarks, and what the library and its flags have for only one of them.

mod agentbench;
pub mod commands;
mod flags;
pub mod scoreboards;
pub mod views;
mod workbench;

pub use flags::ParameterArgs;
use workbench_core::episode::Registry;
use workbench_core::error::Error;
use workbench_core::reader::Journals;
use workbench_office::WorkBench;
use workbench_office::generate::training;

pub use self::workbench::training_set::task_source;

/// WorkBench's journals are read with its results files.
pub const JOURNALS: Journals = Journals { except: "workbench" };

/// Every benchmark and reader that a workspace has without being given any.
pub fn built_in() -> Registry {
    Registry::default()
        .with(WorkBench::default())
        .and(workbench_agentbench::environments::all())
        .with_reader(JOURNALS)
        .with_reader(workbench_agentbench::outputs::Outputs)
}

/// The error for a suite that cannot be run, since it is none of those that are `known`.
pub fn unknown_suite(name: String, known: Vec<String>) -> Error {
    if name == training::NAME {
        let cause = "a training set comes from `generate --train`, and only `serve --protocol`, `export nemo-gym` and `export sft` take it";
        return Error::Setting(cause.to_owned());
    }
    Error::Unknown { kind: "suite", name, known }
}
