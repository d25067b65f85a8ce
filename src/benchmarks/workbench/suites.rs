//! What commands ask about the WorkBench suites of a workspace.

use std::path::{Path, PathBuf};

use workbench_core::error::{InputError, Result};
use workbench_office::files::suite;
use workbench_office::import;
use workbench_office::stored::{self, StoredSuite};

use crate::import::Importer;

impl Importer {
    /// The suite at the top of the workspace's task folder, or else its only one.
    pub fn current_suite(&self) -> Result<Option<String>> {
        import::current_suite(&self.intake())
    }

    /// The named suite, or the current one, or the only one.
    pub fn choose_suite(&self, name: Option<&str>) -> Result<StoredSuite> {
        import::choose_suite(&self.intake(), name)
    }

    /// The files in `data/results` itself that hold results, but whose names do not say whose.
    pub fn misnamed_results(&self) -> Result<Vec<PathBuf>> {
        Ok(import::misnamed_results(&self.root)?)
    }

    /// The suite and the domain of a task file, which is imported unless it is the workspace's own.
    pub fn place_of_task_file(&mut self, file: &Path) -> Result<(String, String)> {
        let file = if file.exists() { file.to_owned() } else { self.root.join(file) };
        let path = file.canonicalize().map_err(|cause| InputError::new(&file, cause))?;
        let sources = self.find(&path, None)?.sources;
        let found = sources.iter().find_map(|source| {
            Some((source, source.inputs.iter().find(|it| it.task_files.contains(&path))?))
        });
        let (source, input) =
            found.ok_or_else(|| InputError::new(&file, "it is not a task file"))?;
        if source.name != self.intake().workspace {
            self.import_all(std::slice::from_ref(&path), None, None)?;
        }
        let files = self.intake().files_of(&[source.name.as_str()])?;
        let recorded = files.iter().find(|it| it.path == input.path && it.problem.is_none());
        let suite_id = recorded.and_then(|it| it.content_id);
        let mut suites = stored::suites(&self.store)?.into_iter();
        let Some(stored) = suites.find(|it| Some(it.suite_id) == suite_id) else {
            return Err(InputError::new(&file, "its suite cannot be read").into());
        };
        Ok((stored.suite, suite::domain_of(&path)))
    }
}
