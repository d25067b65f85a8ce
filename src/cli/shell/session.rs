//! Runs the shell's statements: on today's files, holding the store only meanwhile, and until Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::cli::{Location, messages};
use crate::store::Store;

/// How often a running statement looks for Ctrl-C.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

pub struct Session<'a> {
    location: &'a Location,
    /// It lasts from statement to statement, with the user's temporary tables and settings. The store is brought up to
    /// date through another connection, which those cannot affect.
    store: Store,
    /// The workspace's problems as they were last reported.
    problems: Vec<String>,
    is_interrupted: Arc<AtomicBool>,
}

impl<'a> Session<'a> {
    /// From here on, Ctrl-C no longer ends the process.
    pub fn start(location: &'a Location) -> Result<Self> {
        let workspace = location.open()?;
        let problems = workspace.problems()?;
        let store = Store::new(workspace.importer.store.path())?;
        let is_interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&is_interrupted))?;
        Ok(Session { location, store, problems, is_interrupted })
    }

    /// Brings the store up to date, attaches it for `work`, and lets go of it.
    pub fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        self.is_interrupted.store(false, Ordering::Relaxed);
        self.refresh()?;
        self.store.open(&messages::observer())?;
        let outcome = self.until_interrupted(work);
        // A transaction that the user left open would hold the store. If there is none, this fails and does no harm.
        drop(self.store.run_script("commit"));
        self.store.detach()?;
        if self.is_interrupted.load(Ordering::Relaxed) {
            bail!("stopped by Ctrl-C");
        }
        outcome
    }

    fn refresh(&mut self) -> Result<()> {
        let workspace = self.location.open_quietly(self.location.options())?;
        let problems = workspace.problems()?;
        if problems != self.problems {
            self.location.report_problems(&workspace)?;
            self.problems = problems;
        }
        Ok(())
    }

    fn until_interrupted<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let handle = self.store.interrupt_handle();
        let is_interrupted = Arc::clone(&self.is_interrupted);
        let (working, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            // DuckDB forgets an interruption when it starts a statement, so it is told again and again.
            scope.spawn(move || {
                while ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    if is_interrupted.load(Ordering::Relaxed) {
                        handle.interrupt();
                    }
                }
            });
            let outcome = work(&mut self.store);
            drop(working);
            outcome
        })
    }
}
