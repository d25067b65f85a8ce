//! Writes a generated suite and its baselines' runs in upstream's 2026 layout.

use std::io::Write;
use std::path::Path;

use csv::QuoteStyle;
use rayon::prelude::*;
use serde_json::json;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::folders::{self, STAMP_FORMAT};
use workbench_core::whole_file::Staged;
use workbench_core::{csv_text, python};

use super::baselines::Baseline;
use super::{Generated, Recipe};
use crate::files::layout;
use crate::files::suite_files::File;

impl Generated {
    /// Writes the suite and its baselines' runs into the workspace at `root`. Nothing is replaced
    /// without `force`, and then only once every new file is ready.
    pub fn write(&self, root: impl AsRef<Path>, force: bool) -> Result<()> {
        let root = root.as_ref();
        let files = self.files(&Baseline::of(self.recipe))?;
        let paths: Vec<_> = files.iter().map(|(path, _)| root.join(path)).collect();
        if !force && let Some(path) = paths.iter().find(|path| path.exists()) {
            return Err(Error::WouldOverwrite { path: path.clone() });
        }
        let others = std::fs::read_dir(root.join(layout::TASKS)).into_iter().flatten().flatten();
        for other in others.filter(|it| !paths.contains(&it.path())) {
            let name = other.file_name().to_string_lossy().into_owned();
            if (layout::results_stem(&name).is_some() || name == layout::CASES)
                && !name.starts_with('.')
            {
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

    /// The suite's files, followed by each baseline's run on each domain.
    pub(super) fn files(&self, baselines: &[&Baseline]) -> Result<Vec<File>> {
        let suite = self.suite()?;
        let mut manifest = json!({"name": self.name(), "seed": self.seed});
        if self.recipe != Recipe::Standard1 {
            manifest["recipe"] = self.recipe.name().into();
        }
        let mut files = suite.files(manifest)?;
        let mut start = 0;
        for tasks in suite.tasks.chunk_by(|left, right| left.domain == right.domain) {
            for baseline in baselines {
                files.extend(self.run_files(baseline, start..start + tasks.len())?);
            }
            start += tasks.len();
        }
        Ok(files)
    }

    /// The results file and its sidecar for one baseline's run on `tasks`, which are all of one domain.
    fn run_files(&self, baseline: &Baseline, tasks: std::ops::Range<usize>) -> Result<[File; 2]> {
        let suite = self.suite()?;
        let row = |at: usize| {
            [
                suite.tasks[at].task.clone(),
                python::print_list(baseline.act(self, at)),
                String::new(),
                String::new(),
            ]
        };
        let domain = &suite.tasks[tasks.start].domain;
        let rows = tasks.clone().into_par_iter().map(row).collect::<Vec<_>>();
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
        let time = suite.sandbox.clock().strftime(STAMP_FORMAT);
        let stem = format!("{}/{domain}/{}_all_{time}", folders::RESULTS, baseline.name);
        Ok([
            (
                format!("{stem}.csv"),
                csv_text([header].into_iter().chain(rows), QuoteStyle::Always)?,
            ),
            (format!("{stem}_meta.json"), format!("{sidecar:#}\n").into()),
        ])
    }
}
