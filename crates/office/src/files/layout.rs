//! Where upstream keeps each kind of file, in its 2024 and 2026 layouts. Paths are from the root.

use crate::sandbox::Table;

pub const ITEM_LEVEL_RESULTS: &str = "data/results/item_level_results.csv.gz";
pub const SUMMARY: &str = "retro/data/model_results.json";
/// The folder that has a workspace for each suite that was run, named by its hash.
pub const SUITE_COPIES: &str = "data/suites";
/// The file that says how the workspace's training tasks are made.
pub const TRAINING: &str = "data/training.json";
pub const TABLES: &str = "data/processed";
/// The folder of a suite's own tools, each a SQL file.
pub const TOOLS: &str = "data/tools";

/// The current suite's task files. Each subfolder holds another suite.
pub const TASKS: &str = "data/processed/tasks_and_outcomes";
pub const TASKS_IN_2024: &str = "data/processed/queries_and_answers";
pub const TASK_FILE_ENDINGS: [&str; 2] = ["_tasks_and_outcomes", "_queries_and_answers"];

/// Upstream's six domains, each of which has a task file.
pub const DOMAINS: [&str; 6] = [
    "calendar",
    "email",
    "analytics",
    "project_management",
    "customer_relationship_manager",
    "multi_domain",
];

/// The file beside a suite's task files that gives it a name or a clock of its own.
pub const MANIFEST: &str = "manifest.json";

/// The file beside a hard suite's task files that says what each task tests.
pub const CASES: &str = "cases.json";

/// What upstream calls the suite in [`TASKS`].
pub const CURRENT_VERSION: &str = "v2";
/// The suite in [`TASKS_IN_2024`], and that of any results file without a sidecar.
pub const FIRST_VERSION: &str = "v1";

pub const SANDBOX_FILES: [(Table, &str); 6] = [
    (Table::CalendarEvents, "data/processed/calendar_events.csv"),
    (Table::Emails, "data/processed/emails.csv"),
    (Table::ProjectTasks, "data/processed/project_tasks.csv"),
    (Table::Customers, "data/processed/customer_relationship_manager_data.csv"),
    (Table::Visits, "data/processed/analytics_data.csv"),
    (Table::Directory, "data/raw/email_addresses.csv"),
];

/// The current suite's file for a domain.
pub fn task_file(domain: &str) -> String {
    format!("{TASKS}/{domain}{}.csv", TASK_FILE_ENDINGS[0])
}

/// A file name without `.csv` or `.csv.gz`, if it has one of those endings.
pub fn csv_stem(file_name: &str) -> Option<&str> {
    let name = file_name.strip_suffix(".gz").unwrap_or(file_name);
    name.strip_suffix(".csv").or_else(|| name.strip_suffix(".CSV"))
}

/// A results file's name without its ending, which may be that of CSV, JSON Lines or Parquet.
pub fn results_stem(file_name: &str) -> Option<&str> {
    let name = file_name.strip_suffix(".gz").unwrap_or(file_name);
    csv_stem(file_name).or_else(|| {
        workbench_core::records::ENDINGS.iter().find_map(|ending| name.strip_suffix(ending))
    })
}

pub(crate) const SHORT_DOMAIN_NAMES: [(&str, &str); 2] =
    [("customer_relationship_manager", "crm"), ("project_management", "projects")];

/// A domain's name for where space is short.
pub fn short_domain_name(domain: &str) -> &str {
    SHORT_DOMAIN_NAMES.iter().find(|it| it.0 == domain).map_or(domain, |it| it.1)
}

pub fn long_domain_name(domain: &str) -> &str {
    SHORT_DOMAIN_NAMES.iter().find(|it| it.1 == domain).map_or(domain, |it| it.0)
}
