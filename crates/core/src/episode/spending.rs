//! The log beside a journal, which has a line for each request as it is paid for.
//!
//! An episode reaches its journal only when it ends, so this is all that shows what a killed command spent. When a run
//! ends, only the lines of attempts without a verdict are kept.

use std::collections::HashSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::{self, Usage};
use crate::error::{Error, InputError, Place, Result};
use crate::{file_name, whole_file};

/// One line of the log: what a request used.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Payment {
    /// The same as in its episode's entry.
    pub attempt_id: String,
    /// The registry's name for a second model that was asked. `None` for the agent's own.
    pub role_model: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
}

/// What a journal's entries say of their own spending, gathered while they are read.
#[derive(Default)]
pub struct Settled {
    /// The attempts whose whole usage is in an entry with a verdict.
    attempt_ids: HashSet<String>,
    /// The spending of open entries that were made with no log.
    unlogged: Vec<Payment>,
}

pub fn log_of(journal: &Path) -> PathBuf {
    let name = file_name(journal);
    let stem = name.strip_suffix(journal::ENDING).unwrap_or(&name);
    journal.with_file_name(format!("{stem}_spending.log"))
}

impl Settled {
    /// Takes note of one entry. It is open if it has no verdict.
    pub fn add(&mut self, attempt_id: Option<&str>, is_open: bool, usage: Usage) {
        match attempt_id {
            Some(id) if !is_open && usage.input_tokens.is_some() => {
                self.attempt_ids.insert(id.to_owned());
            }
            None if is_open && usage.num_requests.is_some() => {
                self.unlogged.push(Payment { attempt_id: String::new(), role_model: None, usage })
            }
            _ => {}
        }
    }

    pub fn of<T: Default>(entries: &[(Place, journal::Outline<T>)]) -> Self {
        let mut settled = Settled::default();
        for (_, entry) in entries {
            settled.add(entry.attempt_id.as_deref(), entry.outage.is_some(), entry.usage);
        }
        settled
    }

    /// What was paid for besides the journal's finished episodes.
    pub fn other_payments(self, journal: &Path) -> Result<Vec<Payment>, InputError> {
        let mut payments = self.unsettled(&log_of(journal))?;
        payments.extend(self.unlogged);
        Ok(payments)
    }

    /// Drops the lines that the journal stands for, and the log itself if that is all of them. It returns the
    /// [`Settled::other_payments`].
    pub fn shorten_log(self, journal: &Path) -> Result<Vec<Payment>> {
        let path = log_of(journal);
        let mut payments = self.unsettled(&path)?;
        if !payments.is_empty() {
            whole_file::write(&path, |file| {
                for payment in &payments {
                    file.write_all(journal::line(payment)?.as_bytes())?;
                }
                Ok(())
            })?;
        } else if let Err(cause) = fs::remove_file(&path)
            && cause.kind() != ErrorKind::NotFound
        {
            return Err(Error::writing(&path)(cause));
        }
        payments.extend(self.unlogged);
        Ok(payments)
    }

    /// The log's payments that no finished entry accounts for. A line that a crash tore is passed over.
    fn unsettled(&self, log: &Path) -> Result<Vec<Payment>, InputError> {
        let text = match fs::read(log) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|cause| InputError::new(log, cause))?,
        };
        let lines = text.split(|byte| *byte == b'\n');
        let payments = lines.filter_map(|line| serde_json::from_slice::<Payment>(line).ok());
        Ok(payments.filter(|it| !self.attempt_ids.contains(&it.attempt_id)).collect())
    }
}
