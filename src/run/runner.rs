//! Works through attempts, many at once, and hands each over the moment that it ends.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use workbench_agent::Agent;
use workbench_core::episode::journal::Entry;
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{Ending, Outage};
use workbench_core::error::Result;
use workbench_core::machine::spare_memory_bytes;

use super::RunOptions;
use super::account::EpisodeAccount;
use super::active_run::ActiveRun;
use super::budget::Budget;
use super::plan::PlannedTask;
use super::tally::Tally;

/// After an interrupt or a fatal outage, episodes that are nearly done get this long to end.
const GRACE: Duration = Duration::from_secs(2);

/// Why a run ended with tasks unattempted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    Budget,
    Interrupted,
    /// With the cause.
    Outage(String),
}

/// An attempt under way.
struct Started {
    /// The place of its run among those that advance together.
    run_index: usize,
    task: Arc<PlannedTask>,
    trial: u32,
    account: Arc<EpisodeAccount>,
}

/// Does the runs' waiting attempts. The run that is furthest behind always goes next, so that whenever they stop, all
/// have done the same tasks.
pub(super) async fn work_through<A: Agent>(
    runs: &mut [ActiveRun<'_, A>],
    options: &RunOptions,
    budget: &Arc<Budget>,
    tally: &mut Tally<'_>,
    interrupt: impl Future<Output = ()>,
) -> Result<()> {
    let mut running = JoinSet::new();
    let mut started = HashMap::<tokio::task::Id, Started>::new();
    let mut is_interrupted = false;
    let spare_bytes = if options.fits_in_memory { spare_memory_bytes() } else { u64::MAX };
    tokio::pin!(interrupt);
    loop {
        while started.len() < options.workers.max(1)
            && let Some(next) = start_next(runs, &started, budget, spare_bytes)
        {
            let run = &runs[next.run_index];
            let meter = Meter(Some(next.account.clone()));
            let work =
                attempt(run.agent.clone(), next.task.clone(), next.trial, meter, run.halt.clone());
            started.insert(running.spawn(work).id(), next);
        }
        let ended = tokio::select! {
            biased;
            () = &mut interrupt, if !is_interrupted => {
                is_interrupted = true;
                for run in runs.iter_mut() {
                    run.stop.get_or_insert(Stop::Interrupted);
                    halt_soon(&run.halt);
                }
                continue;
            }
            ended = running.join_next_with_id() => ended,
        };
        let Some(ended) = ended else { break };
        let id = ended.as_ref().map_or_else(|it| it.id(), |it| it.0);
        let Some(Started { run_index, task, trial, account }) = started.remove(&id) else {
            continue;
        };
        let crashed = |cause| {
            left_open(&task, trial, &Outage::Passing(format!("its environment crashed: {cause}")))
        };
        let entry = ended.map_or_else(crashed, |it| it.1);
        if runs[run_index].record(task, entry, &account, budget, tally)? {
            halt_soon(&runs[run_index].halt);
        }
    }
    for run in runs {
        if budget.is_spent() {
            run.stop.get_or_insert(Stop::Budget);
        }
        run.leave_suspect_open(tally)?;
    }
    Ok(())
}

/// Takes the next attempt from its run, if the memory and the budget have room for it beside those that have `started`.
fn start_next<A>(
    runs: &mut [ActiveRun<'_, A>],
    started: &HashMap<tokio::task::Id, Started>,
    budget: &Arc<Budget>,
    spare_bytes: u64,
) -> Option<Started> {
    let places = runs.iter().enumerate().filter_map(|(at, run)| Some((run.next_place()?, at)));
    let (_, at) = places.min()?;
    let run = &mut runs[at];
    let (_, task, trial) = run.waiting.front()?.clone();
    let taken_bytes: u64 = started.values().map(|it| it.task.episode_bytes).sum();
    if !started.is_empty() && taken_bytes + task.episode_bytes > spare_bytes {
        return None;
    }
    let account = run.open_account(&task, budget)?;
    run.waiting.pop_front();
    run.num_running += 1;
    Some(Started { run_index: at, task, trial, account })
}

fn halt_soon(halt: &CancellationToken) {
    let halt = halt.clone();
    tokio::spawn(async move {
        sleep(GRACE).await;
        halt.cancel();
    });
}

async fn attempt<A: Agent>(
    agent: Arc<A>,
    task: Arc<PlannedTask>,
    trial: u32,
    meter: Meter,
    halt: CancellationToken,
) -> Entry {
    let stopped = || Outage::Passing("the run was stopped".to_owned());
    let starting = task.start_with(trial, task.roles.clone(), meter);
    let started = halt.run_until_cancelled(starting).await;
    let episode = match started.unwrap_or_else(|| Err(stopped())) {
        Ok(episode) => episode,
        Err(outage) => return left_open(&task, trial, &outage),
    };
    if episode.turn().await.is_none() {
        return episode.close(Ok(Ending::Answered(String::new()))).await;
    }
    // As a task of its own, so that an agent that blocks or panics cannot take its limits down with it.
    let mut solving = JoinSet::new();
    let handle = episode.clone();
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
