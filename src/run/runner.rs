//! Works through attempts, many at once, and hands each over the moment that it ends.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::plan::{Plan, PlannedTask};
use super::tally::Tally;
use crate::agent::Agent;
use crate::base::error::Result;
use crate::episode::journal::Entry;
use crate::episode::{Ending, Outage};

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

pub(super) async fn run<A: Agent>(
    agent: Arc<A>,
    plan: &Plan<'_>,
    attempts: Vec<(Arc<PlannedTask>, u32)>,
    tally: &mut Tally<'_>,
    interrupt: impl Future<Output = ()>,
) -> Result<Option<Stop>> {
    let (mut attempts, workers, halt) =
        (attempts.into_iter(), plan.options.workers, CancellationToken::new());
    let (mut running, mut started) = (JoinSet::new(), HashMap::new());
    let (mut stop, mut deadline, mut outages_in_a_row) = (None, None, 0);
    tokio::pin!(interrupt);
    loop {
        while stop.is_none()
            && running.len() < workers.max(1)
            && let Some((task, trial)) = attempts.next()
        {
            started.insert(
                running.spawn(attempt(agent.clone(), task.clone(), trial, halt.clone())).id(),
                (task, trial),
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
                halt.cancel();
                running.join_next_with_id().await
            }
        };
        let Some(ended) = ended else { return Ok(stop) };
        let Some((task, trial)) =
            started.remove(&ended.as_ref().map_or_else(|it| it.id(), |it| it.0))
        else {
            continue;
        };
        let entry = ended.map_or_else(
            |cause| {
                left_open(
                    &task,
                    trial,
                    &Outage::Passing(format!("its environment crashed: {cause}")),
                )
            },
            |it| it.1,
        );

        outages_in_a_row = if entry.outage.is_some() { outages_in_a_row + 1 } else { 0 };
        let fatal = match &entry.outage {
            Some(cause) if entry.is_fatal => Some(cause.clone()),
            Some(cause) if outages_in_a_row >= MAX_OUTAGES_IN_A_ROW.max(workers + 1) => {
                Some(format!(
                    "{outages_in_a_row} tasks in a row were left open, the last because {cause}"
                ))
            }
            _ => None,
        };
        if let (Some(cause), None) = (fatal, deadline) {
            (stop, deadline) = (Some(Stop::Outage(cause)), Some(Instant::now() + GRACE));
        }
        let asked = tally.record(&task, entry)?;
        stop = stop.or(asked);
    }
}

async fn attempt<A: Agent>(
    agent: Arc<A>,
    task: Arc<PlannedTask>,
    trial: u32,
    halt: CancellationToken,
) -> Entry {
    let stopped = || Outage::Passing("the run was stopped".to_owned());
    let episode =
        match halt.run_until_cancelled(task.start(trial)).await.unwrap_or_else(|| Err(stopped())) {
            Ok(episode) => episode,
            Err(outage) => return left_open(&task, trial, &outage),
        };
    if episode.turn().await.is_none() {
        return episode.close(Ok(Ending::Answered(String::new()))).await;
    }
    // As a task of its own, so that an agent that blocks or panics cannot take its limits down with it.
    let (mut solving, handle) = (JoinSet::new(), episode.clone());
    solving.spawn(async move { agent.solve(&handle).await });
    let outcome = tokio::select! {
        biased;
        Some(ended) = solving.join_next() => ended.unwrap_or_else(|cause| Err(Outage::Passing(format!("the agent crashed: {cause}")))),
        () = halt.cancelled() => Err(stopped()),
        () = sleep(episode.time_limit()), if !A::KEEPS_TIME => Ok(episode.out_of_time()),
    };
    episode.halt();
    // Its processes are killed as it is dropped.
    drop(timeout(GRACE, solving.shutdown()).await);
    episode.close(outcome).await
}

fn left_open(task: &PlannedTask, trial: u32, outage: &Outage) -> Entry {
    Entry::open(&task.assignment().task_id, trial, &task.assignment().request, outage)
}
