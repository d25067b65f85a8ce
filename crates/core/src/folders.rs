//! Where a workspace keeps what every benchmark shares, and how a run's files are named. Paths are from its root.

use jiff::civil::DateTime;

/// Has a folder of results files and journals for each domain of the workspace's own suites.
pub const RESULTS: &str = "data/results";
/// Has a folder of journals for each task set that was run, unless the set names another place.
pub const RUNS: &str = "data/runs";
/// The same for AgentBench's task sets.
pub const AGENTBENCH_RUNS: &str = "data/agentbench";
/// Has a lock file for each run that was begun in this workspace.
pub const LOCKS: &str = "data/results/.locks";
/// Has the user's rule sets.
pub const RULES: &str = "rules";
/// The user's routes and prices.
pub const MODELS_FILE: &str = "data/models.csv";
/// The user's labels on episodes.
pub const LABELS_FILE: &str = "data/labels.csv";

/// The time in the name of a run's file.
pub const STAMP_FORMAT: &str = "%Y-%m-%d_%H-%M-%S";

/// How the names of a run's files start: `MODEL_all_YYYY-MM-DD_HH-MM-SS`, with `all` or `domains`.
pub struct RunName<'a> {
    /// The whole of that start.
    pub stem: &'a str,
    pub model: &'a str,
    pub tool_selection: &'a str,
    pub stamp: &'a str,
}

impl<'a> RunName<'a> {
    /// Reads the start of a file's name, whatever follows it.
    pub fn of_file(file_name: &'a str) -> Option<Self> {
        let pattern =
            regex!(r"(?s)\A(.+)_(all|domains)_([0-9]{4}(?:-[0-9]{2}){2}_[0-9]{2}(?:-[0-9]{2}){2})");
        let (stem, [model, tool_selection, stamp]) = pattern.captures(file_name)?.extract();
        DateTime::strptime(STAMP_FORMAT, stamp).ok()?;
        Some(RunName { stem, model, tool_selection, stamp })
    }
}

/// A run's name as the names of its files have it.
pub fn file_safe(name: &str) -> String {
    let safe_character =
        |it: char| if it.is_ascii_alphanumeric() || "._-+".contains(it) { it } else { '-' };
    let safe: String = name.chars().take(120).map(safe_character).collect();
    if safe.starts_with('.') { format!("-{safe}") } else { safe }
}
