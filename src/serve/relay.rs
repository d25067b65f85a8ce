//! Carries one episode from process to process, for a client that starts a new server for every call.
//!
//! Such a client lists the tools in its first session, and calls without listing in the others. Each process leaves a
//! file with the calls so far. The next makes them again, and its episode takes the place of the one in the journal.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use workbench_agent::mcp::ToolCall;
use workbench_core::content_hash;
use workbench_core::error::{Error, Result};
use workbench_core::folders;

use crate::run::plan::Plan;

/// The file through which the processes that serve one task hand its episode on.
pub struct Relay {
    path: PathBuf,
    /// The file with what it held. It is locked from the first call on, since such a client may make several at once.
    taken: OnceLock<Option<(File, Handover)>>,
}

#[derive(Deserialize, Serialize)]
struct Handover {
    /// How the names of its run's files start.
    stem: String,
    calls: Vec<ToolCall>,
}

impl Relay {
    pub fn new(root: &Path, plan: &Plan, task_id: &str) -> Self {
        let key = content_hash(&(&plan.options.name, &plan.settings, task_id));
        Relay {
            path: root.join(folders::LOCKS).join(format!("served-{key:.16}")),
            taken: OnceLock::new(),
        }
    }

    /// Takes up the episode that the last process left, if any, and gives its calls.
    pub fn take_up(&self) -> Vec<ToolCall> {
        let read = || {
            let mut file = File::options().read(true).write(true).open(&self.path).ok()?;
            let mut text = String::new();
            // A file system without locks gets by without turns.
            let _ = file.lock();
            file.read_to_string(&mut text).ok()?;
            Some((file, serde_json::from_str(&text).ok()?))
        };
        self.taken.get_or_init(read).as_ref().map(|it| it.1.calls.clone()).unwrap_or_default()
    }

    /// The run that has the episode which was taken up.
    pub fn stem(&self) -> Option<&str> {
        Some(&self.taken.get()?.as_ref()?.1.stem)
    }

    /// Leaves the calls for the next process. An episode whose first session made calls is whole, and is not handed on.
    pub fn hand_on(&self, stem: &str, calls: Vec<ToolCall>) -> Result<()> {
        let is_whole = self.stem().is_none() && !calls.is_empty();
        let text = if is_whole {
            String::new()
        } else {
            serde_json::to_string(&Handover { stem: stem.to_owned(), calls })?
        };
        let written = match self.taken.get().and_then(Option::as_ref) {
            Some((file, _)) => (&*file)
                .rewind()
                .and_then(|()| (&*file).write_all(text.as_bytes()))
                .and_then(|()| file.unlock()),
            None => std::fs::write(&self.path, text),
        };
        written.map_err(Error::writing(&self.path))
    }
}
