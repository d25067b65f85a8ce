//! How the run in a log is named, whatever its format.

use workbench_core::import::RunPart;

/// What a log says of its run.
pub(crate) struct LoggedRun<'a> {
    pub harness: &'a str,
    /// The benchmark, as the harness calls it.
    pub benchmark: &'a str,
    pub version: Option<&'a str>,
    pub model: &'a str,
    /// What tells the run from its model's others: its start as `YYYY-MM-DD_HH-MM-SS` and its id, as far as the log has them.
    pub key: &'a str,
}

impl LoggedRun<'_> {
    /// A part with these names, and no episodes yet.
    pub(crate) fn into_part(self) -> RunPart {
        // The harness is part of the name, since two harnesses' versions of a benchmark cannot be compared.
        let benchmark = format!("{}-{}", self.harness, self.benchmark);
        let suite = match self.version {
            Some(version) => format!("{benchmark}-v{version}"),
            None => benchmark.clone(),
        };
        RunPart {
            run_id: format!("{suite}/{}/{}", self.model, self.key),
            task_set: suite.clone(),
            suite,
            benchmark,
            model: self.model.to_owned(),
            harness: Some(self.harness.to_owned()),
            ..RunPart::default()
        }
    }
}
