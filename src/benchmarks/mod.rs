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
use workbench_core::folders;
use workbench_core::import::{JournalReader, SuiteReader};
use workbench_office::WorkBench;
use workbench_office::generate::training;
use workbench_office::import::WorkBenchReader;

pub use self::workbench::training_set::task_source;

/// Reads a workspace's own suites, and the results on them.
pub const SUITE_READER: &dyn SuiteReader = &WorkBenchReader;
/// Reads the journals of every other benchmark.
pub const JOURNAL_READER: JournalReader = JournalReader { except: "workbench" };
/// The folders in which a workspace has those journals.
pub const JOURNAL_FOLDERS: [&str; 2] = [folders::AGENTBENCH_RUNS, folders::RUNS];

/// Every benchmark and reader that a workspace has without being given any.
pub fn built_in() -> Registry {
    Registry::default()
        .with(WorkBench::default())
        .and(workbench_agentbench::environments::all())
        .with_reader(JOURNAL_READER)
        .with_reader(workbench_agentbench::outputs::OutputReader)
        .with_reader(workbench_logs::InspectReader)
}

/// What `import` calls an episode and a task of these benchmarks.
pub fn episode_and_task_nouns(benchmarks: &[String]) -> [&'static str; 2] {
    let environments = workbench_agentbench::environments::all();
    if benchmarks.iter().all(|it| it == "unknown" || environments.named(it).is_some()) {
        ["AgentBench sample", "AgentBench task"]
    } else {
        ["episode", "task"]
    }
}

/// The error for a suite that cannot be run, since it is none of those that are `known`.
pub fn unknown_suite(name: String, known: Vec<String>) -> Error {
    if name == training::NAME {
        let cause = "a training set comes from `generate --train`, and only `serve --protocol`, `export nemo-gym` and `export sft` take it";
        return Error::Setting(cause.to_owned());
    }
    Error::Unknown { kind: "suite", name, known }
}
