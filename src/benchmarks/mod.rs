//! The one list of the built-in benchmarks, and what the library and its flags have for only one of them.

mod agentbench;
pub mod commands;
mod flags;
pub mod scoreboards;
pub mod views;
mod workbench;

use std::path::Path;

pub use flags::ParameterArgs;
use workbench_core::episode::Registry;
use workbench_core::error::Error;
use workbench_core::folders;
use workbench_core::import::{JournalReader, PackedReader, Reader, SuiteReader};
use workbench_office::WorkBench;
use workbench_office::files::layout;
use workbench_office::generate::training;
use workbench_office::import::WorkBenchReader;

pub use self::workbench::training_set::task_source;

/// Reads a workspace's own suites, and the results on them.
pub const SUITE_READER: &dyn SuiteReader = &WorkBenchReader;
/// What that reads, for the message that lists every format.
pub const SUITE_FORMATS: &str = "WorkBench's checkouts, task files and results";
/// Reads the journals of every other benchmark.
pub const JOURNAL_READER: JournalReader = JournalReader { except: "workbench" };
/// The folders in which a workspace has those journals.
pub const JOURNAL_FOLDERS: [&str; 2] = [folders::AGENTBENCH_RUNS, folders::RUNS];

/// Every benchmark and reader that a workspace has without being given any.
pub fn built_in() -> Registry {
    Registry::default()
        .with(WorkBench::default())
        .and(workbench_agentbench::environments::all())
        .with_reader(PackedReader)
        .with_reader(JOURNAL_READER)
        .with_reader(workbench_agentbench::outputs::OutputReader)
        .with_reader(workbench_logs::HarborReader)
        .with_reader(workbench_logs::TauBenchReader)
        .with_reader(workbench_logs::Tau2Reader)
        .with_reader(workbench_logs::LmEvalReader)
        .with_reader(workbench_logs::GymReader)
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

/// Whether it reads another harness's logs, or tables. The runs of the other readers have names and files that must stay as they are.
pub fn reads_logs(reader: &dyn Reader) -> bool {
    ![JOURNAL_READER.name(), workbench_agentbench::outputs::OutputReader.name()]
        .contains(&reader.name())
}

/// Whether a file is a workspace's labels or a table of its sandbox, which may have any columns.
pub fn is_workspace_table(file: &Path) -> bool {
    let is_in_sandbox = file.parent().is_some_and(|it| it.ends_with(layout::TABLES))
        && file.ancestors().nth(3).is_some_and(|root| SUITE_READER.has_sandbox(root));
    is_in_sandbox || file.ends_with("data/labels.csv")
}

/// The error for a suite that cannot be run, since it is none of those that are `known`.
pub fn unknown_suite(name: String, known: Vec<String>) -> Error {
    if name == training::NAME {
        let cause = "a training set comes from `generate --train`, and only `serve --protocol`, `export nemo-gym` and `export sft` take it";
        return Error::Setting(cause.to_owned());
    }
    Error::Unknown { kind: "suite", name, known }
}
