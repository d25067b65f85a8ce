//! Reads the logs of Inspect, the UK AI Security Institute's harness. A sample is a task, and an epoch is a trial.

mod header;
mod log_file;
mod messages;
mod outline;
mod sample;
mod scores;
mod usage;

use std::path::{Path, PathBuf};

use workbench_core::database::Database;
use workbench_core::episode::journal::Usage;
use workbench_core::error::{InputError, Result};
use workbench_core::folders::STAMP_FORMAT;
use workbench_core::import::{Progress, Reader, RunPart};
use workbench_core::{file_name, sql};

use self::header::Header;
use self::log_file::Log;
use crate::keys::{blank_out, keys_in};
use crate::part::LoggedRun;

/// The reader of Inspect's `.eval` and `.json` logs.
#[derive(Clone, Copy, Debug, Default)]
pub struct InspectReader;

impl Reader for InspectReader {
    fn name(&self) -> &'static str {
        "inspect"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("Inspect logs")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        log_file::files_at(path)
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        self.read_with_progress(path, &|_| {})
    }

    fn read_with_progress(
        &self,
        path: &Path,
        progress: Progress<'_>,
    ) -> Result<Vec<RunPart>, InputError> {
        let mut log = log_file::read(path, progress)?;
        let scoring = scores::add_scores(&mut log).map_err(|cause| InputError::new(path, cause))?;
        let Log { header, samples, .. } = log;

        let mut part = described_part(&header, samples.len());
        let last_change = samples.iter().filter_map(|it| it.changed_at).max();
        if let (Some(key), Some(time)) = (&mut part.run_key, last_change) {
            *key += &format!(" {time:.6}");
        }
        part.scorer = scoring.default_scorer;
        part.episodes = samples.into_iter().map(|it| it.episode).collect();
        let keys = keys_in(&header.spec.others);
        part.episodes.iter_mut().for_each(|episode| blank_out(episode, &keys));
        let name = file_name(path);
        part.notices = scoring.notices.iter().map(|it| format!("`{name}`: {it}")).collect();

        // In a log that records usage, a sample without any made no request, or had every reply from a cache.
        if part.episodes.iter().any(|it| it.usage.input_tokens.is_some()) {
            for episode in part.episodes.iter_mut().filter(|it| it.usage == Usage::default()) {
                episode.usage.input_tokens = Some(0);
                episode.usage.output_tokens = Some(0);
                episode.usage.cost_usd = Some(0.0);
            }
        }
        Ok(vec![part])
    }

    fn before_forming_runs(&self, store: &Database) -> Result<()> {
        store.run_script(sql!("inspect/tries"))
    }
}

/// All that a log's header says of its part. Nothing of its configuration is kept, since that can hold keys.
fn described_part(header: &Header, num_samples: usize) -> RunPart {
    let spec = &header.spec;
    let started_at = spec.started_at();
    let stamp = started_at.map(|it| it.strftime(STAMP_FORMAT).to_string());
    // A retry has a later start and the same `task_id`, so only that names the run.
    let key = match &spec.task_id {
        Some(id) if !id.is_empty() => id,
        _ => stamp.as_ref().unwrap_or(&spec.created),
    };
    let version = spec.task_version.as_ref().map(outline::plain_text);
    let run = LoggedRun {
        harness: "inspect",
        // A task from a package is called `PACKAGE/TASK`, and a suite's name is used for files.
        benchmark: &spec.task.replace('/', "-"),
        version: version.as_deref(),
        model: &spec.model,
        key,
    };
    let named = run.into_part();
    RunPart {
        run_key: stamp.clone(),
        run_timestamp: stamp,
        started_at,
        num_trials: spec.config.epochs.map(|it| u32::from(it.get())),
        num_planned: Some(header.num_planned(num_samples)),
        conditions: spec.subset(),
        ..named
    }
}
