//! Writes a generated suite and its baselines' runs in upstream's 2026 layout.

use std::io::Write;
use std::path::Path;

use csv::QuoteStyle;
use rayon::prelude::*;
use serde_json::json;

use super::Generated;
use super::baselines::{BASELINES, Baseline};
use super::sampling::DrawnTask;
use crate::base::error::{Error, InputError, Result};
use crate::base::whole_file::Staged;
use crate::base::{csv_text, python};
use crate::office::action::Action;
use crate::office::files::layout;
use crate::office::files::results::STAMP_FORMAT;
use crate::office::files::suite::{Suite, Task};
use crate::office::files::suite_files::File;

impl Generated {
    /// Writes the suite and its baselines' runs into the workspace at `root`. Nothing is replaced
    /// without `force`, and then only once every new file is ready.
    pub fn write(&self, root: impl AsRef<Path>, force: bool) -> Result<()> {
        let (root, files) = (root.as_ref(), self.files(&BASELINES)?);
        let paths: Vec<_> = files.iter().map(|(path, _)| root.join(path)).collect();
        if let Some(path) = paths.iter().find(|path| !force && path.exists()) {
            return Err(Error::WouldOverwrite { path: path.clone() });
        }
        let others = std::fs::read_dir(root.join(layout::TASKS)).into_iter().flatten().flatten();
        for other in others.filter(|it| !paths.contains(&it.path())) {
            let name = other.file_name().to_string_lossy().into_owned();
            if layout::csv_stem(&name).is_some() && !name.starts_with('.') {
                let cause = "it would become a part of the new suite; move it to a subfolder, or choose another workspace with `-o`";
                return Err(InputError::new(&other.path(), cause).into());
            }
        }
        let stage = |(path, (_, bytes)): (&std::path::PathBuf, &File)| {
            Staged::new(path, |file| Ok(file.write_all(bytes)?))
        };
        let staged: Vec<_> = paths.par_iter().zip(&files).map(stage).collect::<Result<_>>()?;
        // Files cannot all be replaced at once, so until the last one is, the manifest tells readers to keep away.
        let manifest = root.join(layout::TASKS).join(layout::MANIFEST);
        let (marker, ()) = Staged::new(&manifest, |file| {
            Ok(writeln!(file, "{}", json!({"is_half_written": true}))?)
        })?;
        let mut staged: Vec<_> = paths.iter().zip(staged).collect();
        staged.sort_by_key(|(path, _)| **path == manifest);
        marker.publish()?;
        staged.into_iter().try_for_each(|(_, (file, ()))| file.publish())
    }

    pub(super) fn files(&self, baselines: &[Baseline]) -> Result<Vec<File>> {
        let tasks = self.domains.iter().flat_map(|(domain, tasks)| {
            tasks.iter().enumerate().map(|(row, it)| task(domain, row, it))
        });
        let suite = Suite { sandbox: self.sandbox.clone(), tasks: tasks.collect() };
        let mut files = suite.files(json!({"name": self.name(), "seed": self.seed}))?;
        for (domain, tasks) in &self.domains {
            for baseline in baselines {
                files.extend(self.run_files(baseline, domain, tasks)?);
            }
        }
        Ok(files)
    }

    fn run_files(
        &self,
        baseline: &Baseline,
        domain: &str,
        tasks: &[DrawnTask],
    ) -> Result<[File; 2]> {
        let row = |task: &DrawnTask| {
            [
                task.text.clone(),
                listed(&baseline.act(&self.sandbox, task)),
                String::new(),
                String::new(),
            ]
        };
        let rows: Vec<_> = tasks.par_iter().map(row).collect();
        let header = ["task", "function_calls", "full_response", "error"].map(str::to_owned);
        let sidecar = json!({
            "model_name": baseline.name,
            "scripted": true,
            "description": baseline.description,
            "tool_selection": "all",
            "ground_truth_version": self.name(),
            "num_tasks": tasks.len(),
        });
        // The suite's own clock stands for the time, which must not differ between machines.
        let time = self.sandbox.clock().strftime(STAMP_FORMAT);
        let stem = format!("{}/{domain}/{}_all_{time}", layout::RESULTS, baseline.name);
        Ok([
            (
                format!("{stem}.csv"),
                csv_text([header].into_iter().chain(rows), QuoteStyle::Always)?,
            ),
            (format!("{stem}_meta.json"), format!("{sidecar:#}\n").into()),
        ])
    }
}

fn task(
    domain: &str,
    row: usize,
    DrawnTask { template, phrasing, text, key, .. }: &DrawnTask,
) -> Task {
    Task {
        domain: domain.to_owned(),
        task_id: format!("{domain}-{row:03}"),
        task: text.clone(),
        base_template: Some(template.phrasings[0].to_owned()),
        chosen_template: Some(phrasing.to_string()),
        task_domains: Some(template.toolkits.iter().map(|it| it.to_string()).collect()),
        ground_truth_actions: Some(key.iter().map(Action::to_string).collect()),
        key_error: None,
        origin: Default::default(),
    }
}

fn listed(actions: &[Action]) -> String {
    python::print_list(actions.iter().map(Action::to_string).collect())
}
