//! Writes a generated suite and its baselines' runs in upstream's 2026 layout.

use std::io::Write;
use std::path::Path;

use csv::QuoteStyle;
use rayon::prelude::*;
use serde_json::json;

use super::Generated;
use super::baselines::{BASELINES, Baseline};
use super::sampling::DrawnTask;
use crate::error::{Error, InputError, Result};
use crate::formats::action::Action;
use crate::formats::whole_file::Staged;
use crate::formats::{csv_text, layout, python};
use crate::sandbox::Table;

/// A path from the workspace's root, and the bytes that go there.
type File = (String, Vec<u8>);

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
        staged.into_iter().try_for_each(|(file, ())| file.publish())
    }

    pub(super) fn files(&self, baselines: &[Baseline]) -> Result<Vec<File>> {
        let clock = self.sandbox.clock().strftime("%Y-%m-%d %H:%M:%S").to_string();
        let manifest = json!({"name": self.name(), "seed": self.seed, "clock": clock});
        let mut files = vec![(
            format!("{}/{}", layout::TASKS, layout::MANIFEST),
            format!("{manifest:#}\n").into(),
        )];
        for (table, path) in layout::SANDBOX_FILES {
            let header = (table != Table::Directory).then(|| table.columns().to_vec());
            let rows = self
                .sandbox
                .rows(table)
                .iter()
                .map(|row| row.iter().map(|it| it.as_deref().unwrap_or_default()).collect());
            files.push((
                path.to_owned(),
                csv_text(header.into_iter().chain(rows), QuoteStyle::Necessary)?,
            ));
        }
        for (domain, tasks) in &self.domains {
            files.push((layout::task_file(domain), task_file(tasks)?));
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
        let time = self.sandbox.clock().strftime("%Y-%m-%d_%H-%M-%S");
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

fn task_file(tasks: &[DrawnTask]) -> Result<Vec<u8>> {
    let header =
        ["task", "outcome", "base_template", "chosen_template", "domains"].map(str::to_owned);
    let rows = tasks.iter().map(|DrawnTask { template, phrasing, text, key, .. }| {
        let toolkits =
            python::print_list(template.toolkits.iter().map(|it| it.to_string()).collect());
        [
            text.clone(),
            listed(key),
            template.phrasings[0].to_owned(),
            phrasing.to_string(),
            toolkits,
        ]
    });
    csv_text([header].into_iter().chain(rows), QuoteStyle::Always)
}

fn listed(actions: &[Action]) -> String {
    python::print_list(actions.iter().map(Action::to_string).collect())
}
