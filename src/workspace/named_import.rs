//! Imports a results file of any name, whose model is given. It may hold several domains.

use std::path::Path;

use indexmap::IndexMap;

use super::intake::Source;
use super::matching::AnswerKeys;
use super::scan::Entry;
use super::{Imported, ToolSelection, Workspace};
use crate::error::{InputError, Result};
use crate::formats::results::{Header, ResultsFile, STAMP_FORMAT};

impl Workspace {
    /// Imports one file as a run of `model` on the named suite, or on the current one. The run's time is
    /// when the file was last changed, in UTC.
    pub fn import_as(
        &mut self,
        file: impl AsRef<Path>,
        model: &str,
        tool_selection: ToolSelection,
        suite: Option<&str>,
    ) -> Result<Imported> {
        let (target, suite) = (file.as_ref(), self.choose_suite(suite)?);
        let failed = |cause| InputError::new(target, cause);
        let (path, changed) = (
            target.canonicalize().map_err(failed)?,
            target.metadata().and_then(|it| it.modified()).map_err(failed)?,
        );
        if model.trim().is_empty() || path.is_dir() {
            return Err(InputError::new(
                target,
                "`--model` takes a name, and is for files and not for folders",
            )
            .into());
        }
        let time = jiff::Timestamp::try_from(changed)
            .unwrap_or_default()
            .strftime(STAMP_FORMAT)
            .to_string();
        let whole = ResultsFile::read_as(
            target,
            Header::of([model, tool_selection.name(), &time], &suite.wanted_name),
        )?;

        // The store keeps a results file for each domain.
        let mut parts = IndexMap::<_, Vec<_>>::new();
        let domains = AnswerKeys::load(&self.store, suite.suite_id, &suite.suite)?
            .domains_of(target, &whole)?;
        whole
            .episodes
            .into_iter()
            .zip(domains)
            .for_each(|(episode, domain)| parts.entry(domain).or_default().push(episode));
        let root = path.parent().unwrap_or(&path);
        let mut source = Source {
            suite_id: Some(suite.suite_id),
            is_mirrored: true,
            ..Source::new(&path.to_string_lossy(), root, Vec::new())
        };
        for (domain, episodes) in parts {
            let entry = Entry::part_of(root, &path, &domain);
            source.read_ahead.put(
                &entry,
                ResultsFile { header: whole.header.clone(), episodes, domain: Some(domain) },
            );
            source.entries.push(entry);
        }
        self.take_in(target, &path, vec![source])
    }
}
