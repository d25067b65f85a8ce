//! The store, as an import and its readers see it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Input, Kind, Source, SourceFile};
use crate::database::Database;
use crate::episode::spending::Payment;
use crate::error::{Error, InputError, Result};
use crate::event::{Event, Observer};

/// The store that is imported into, with the workspace that it was opened for.
pub struct Intake<'a> {
    pub store: &'a Database,
    pub observer: &'a Observer,
    /// The source name of the workspace, whose suites are preferred to their namesakes.
    pub workspace: &'a str,
    /// The folder that holds the store's file.
    pub home: Option<PathBuf>,
}

/// A row, with the file that it is from.
#[derive(Serialize)]
pub struct Sourced<'a, T> {
    pub source: &'a str,
    pub path: &'a str,
    #[serde(flatten)]
    pub row: T,
}

/// The run that a journal's payments are charged to. The store may have no other trace of it, if no episode has finished.
#[derive(Serialize)]
pub struct Payer<'a> {
    pub instance: Option<&'a str>,
    /// What tells the journal from the run's others.
    pub part: &'a str,
    pub suite: &'a str,
    pub run_id: &'a str,
    pub model: &'a str,
    pub tool_selection: &'a str,
    pub priced_as: Option<&'a str>,
}

#[derive(Serialize)]
struct PaymentRow<'a> {
    #[serde(flatten)]
    payer: &'a Payer<'a>,
    #[serde(flatten)]
    payment: &'a Payment,
}

impl Intake<'_> {
    pub fn notice(&self, text: String) {
        (self.observer)(Event::Notice(text));
    }

    /// The name under which the store knows a source, which is its full path. The folder that holds the store is `.`, so
    /// that the two can be moved together.
    pub fn source_name(&self, path: &Path) -> Result<String> {
        let path = path.canonicalize().map_err(|cause| InputError::new(path, cause))?;
        let is_home = self.home.as_ref() == Some(&path);
        Ok(if is_home { ".".to_owned() } else { path.to_string_lossy().into_owned() })
    }

    /// The store's record of these sources' files.
    pub fn files_of(&self, sources: &[&str]) -> Result<Vec<SourceFile>> {
        self.store.records(sql!("import", "source_files"), &[&serde_json::to_string(sources)?])
    }

    /// The problems of the workspace's files of these kinds.
    pub fn unreadable_files(&self, kinds: &[Kind]) -> Result<Vec<String>> {
        let mut files = self.files_of(&[self.workspace])?;
        files.retain(|file| kinds.contains(&file.kind));
        // A suite comes first, because its problem is often the cause of the others.
        files.sort_by_key(|file| file.kind);
        Ok(files.into_iter().filter_map(|file| file.problem).collect())
    }

    /// Fails if the workspace has a file of one of these kinds that cannot be used.
    pub fn require_readable(&self, kinds: &[Kind]) -> Result<()> {
        match self.unreadable_files(kinds)?.into_iter().next() {
            Some(problem) => Err(Error::Unreadable(problem)),
            None => Ok(()),
        }
    }

    /// Records what a journal's run paid for besides its finished episodes, in place of what that file said before.
    pub fn set_payments(
        &self,
        source: &Source,
        input: &Input,
        payer: &Payer<'_>,
        payments: &[Payment],
    ) -> Result<()> {
        self.store.execute(sql!("import", "drop_payments"), &[&source.name, &input.path])?;
        let row = |payment| Sourced {
            source: &source.name,
            path: &input.path,
            row: PaymentRow { payer, payment },
        };
        self.store.append("other_payments", &payments.iter().map(row).collect::<Vec<_>>())
    }
}
