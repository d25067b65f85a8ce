//! Works through attempts, many at once, and hands each over the moment that it ends.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

pub use super::episode::Limits;
use super::{Agent, Assignment, Environment, Episode, Outage};
use crate::error::Result;
use crate::formats::journal::Entry;

/// After an interrupt or a fatal outage, episodes that are nearly done get this long to end.
const GRACE: Duration = Duration::from_secs(2);
/// So many outages in a row mean that nothing is getting through.
const MAX_OUTAGES_IN_A_ROW: usize = 20;

/// Why a run ended with tasks unattempted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    Budget,
    Interrupted,
    /// With the cause.
    Outage(String),
}

/// Takes each ended attempt, and may ask for no more to be started.
pub trait Recorder {
    fn record(&mut self, task: &Assignment, entry: &Entry) -> Result<Option<Stop>>;
}

pub struct Runner<A> {
    pub agent: Arc<A>,
    pub environment: Arc<dyn Environment>,
    pub limits: Limits,
    pub workers: usize,
}

impl<A: Agent> Runner<A> {
    pub async fn run(
        &self,
        mut attempts: impl Iterator<Item = (Assignment, u32)>,
        recorder: &mut impl Recorder,
        interrupt: impl Future<Output = ()>,
    ) -> Result<Option<Stop>> {
        let (mut running, mut episodes) = (JoinSet::new(), HashMap::new());
        let (mut stop, mut deadline, mut outages_in_a_row) = (None, None, 0);
        tokio::pin!(interrupt);
        loop {
            while stop.is_none()
                && running.len() < self.workers.max(1)
                && let Some((task, trial)) = attempts.next()
            {
                let episode = Episode::start(&*self.environment, task, trial, self.limits);
                episodes.insert(
                    running.spawn(attempt(self.agent.clone(), episode.clone())).id(),
                    episode,
                );
            }
            let ended = tokio::select! {
                biased;
                () = &mut interrupt, if deadline.is_none() => {
                    (stop, deadline) = (Some(Stop::Interrupted), Some(Instant::now() + GRACE));
                    continue;
                }
                ended = running.join_next_with_id() => ended,
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                    running.abort_all();
                    running.join_next_with_id().await
                }
            };
            let (id, outcome) = match ended {
                None => return Ok(stop),
                Some(Ok(ended)) => ended,
                Some(Err(cause)) if cause.is_cancelled() => {
                    (cause.id(), Err(Outage::Passing("the run was stopped".to_owned())))
                }
                Some(Err(cause)) => {
                    (cause.id(), Err(Outage::Passing(format!("the agent crashed: {cause}"))))
                }
            };
            outages_in_a_row = if outcome.is_err() { outages_in_a_row + 1 } else { 0 };
            let fatal = match &outcome {
                Err(Outage::Fatal(cause)) => Some(cause.clone()),
                Err(cause) if outages_in_a_row >= MAX_OUTAGES_IN_A_ROW.max(self.workers + 1) => {
                    Some(format!(
                        "{outages_in_a_row} tasks in a row were left open, the last because {cause}"
                    ))
                }
                _ => None,
            };
            if let (Some(cause), None) = (fatal, deadline) {
                (stop, deadline) = (Some(Stop::Outage(cause)), Some(Instant::now() + GRACE));
            }
            if let Some(episode) = episodes.remove(&id) {
                let asked = recorder.record(episode.task(), &episode.close(outcome))?;
                stop = stop.or(asked);
            }
        }
    }
}

async fn attempt<A: Agent>(agent: Arc<A>, episode: Episode) -> Result<super::Ending, Outage> {
    episode.prepare()?;
    if episode.grade().is_some() {
        return Ok(super::Ending::Answered(String::new()));
    }
    if A::KEEPS_TIME {
        return agent.solve(&episode).await;
    }
    timeout(episode.time_limit(), agent.solve(&episode))
        .await
        .unwrap_or_else(|_| Ok(episode.out_of_time()))
}
