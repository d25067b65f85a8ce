//! Times single tool calls, in this process.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use workbench::agent::{Agent, Ending, Episode, Outage};
use workbench::{RunOptions, Workspace};

/// Makes the calls that its function gives, and notes how long each took.
struct Timer<F>(F, Arc<Mutex<Vec<Vec<Duration>>>>);

/// Gives the next call from the number of calls so far and the latest text.
pub trait Script: Fn(usize, &str) -> Option<(&'static str, Value)> + Send + Sync + 'static {}
impl<F: Fn(usize, &str) -> Option<(&'static str, Value)> + Send + Sync + 'static> Script for F {}

impl<F: Script> Agent for Timer<F> {
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        let (mut times, mut seen) = (Vec::new(), episode.task().request.clone());
        while let Some((tool, arguments)) = self.0(times.len(), &seen) {
            let started = Instant::now();
            let observation = episode.call(tool, &arguments);
            times.push(started.elapsed());
            if observation.is_error {
                return Err(Outage::Fatal(observation.text));
            }
            seen = observation.text;
        }
        self.1.lock().map_err(|_| Outage::Fatal("a thread panicked".to_owned()))?.push(times);
        Ok(Ending::Answered(String::new()))
    }
}

/// The times of each episode's calls.
pub fn time_calls(
    workspace: &mut Workspace,
    suite: Option<&str>,
    next: impl Script,
) -> Result<Vec<Vec<Duration>>> {
    let (mut options, times) = (RunOptions::new("scripted-timer"), Arc::default());
    (options.suite, options.limit, options.workers) = (suite.map(str::to_owned), Some(109), 1);
    let outcome = workspace.run(Timer(next, Arc::clone(&times)), &options)?;
    ensure!(outcome.num_open == 0, "a call failed: {:?}", outcome.stop);
    Ok(times.lock().map(|it| it.clone()).unwrap_or_default())
}
