//! Plans a run, works through it and journals it. The run lives in its journals; the store is let go while it lasts.
//!
//! It knows benchmarks only through the registry, but for the files that a WorkBench run leaves for upstream's tools.

pub mod earlier;
pub mod floors;
pub mod journals;
mod options;
pub mod plan;
mod redaction;
mod results_files;
pub mod runner;
pub mod suite;
mod tally;
mod traces;

use std::sync::Arc;
use std::time::Duration;

pub use options::{Resume, RunOptions, Shard};
pub use runner::Stop;

use crate::agent::model::registry::Model;
use crate::agent::signals::interrupt;
use crate::agent::{Agent, ModelAgent, ModelOptions};
use crate::base::error::{Error, Result};
use crate::import::Importer;
use journals::Journals;
use plan::Plan;
use tally::Tally;

/// How a run stands when [`Workspace::run`](crate::Workspace::run) returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOutcome {
    /// `None` if no episode has finished.
    pub run_id: Option<String>,
    /// Of the attempts that were asked for, how many have a verdict, earlier ones included.
    pub num_finished: usize,
    pub num_open: usize,
    /// What this call spent, open tasks included, if the model has a price.
    pub spent_usd: Option<f64>,
    pub stop: Option<Stop>,
}

pub fn model_agent(importer: &Importer, options: ModelOptions) -> Result<ModelAgent> {
    ModelAgent::new(options, &registry(importer)?, &importer.root, importer.observer.clone())
}

pub fn run<A: Agent>(
    importer: &mut Importer,
    agent: A,
    options: &RunOptions,
) -> Result<RunOutcome> {
    let plan = Plan::new(importer, options, agent.settings(), agent.details())?;
    let mut journals = Journals::open(&importer.root, &plan, &importer.observer)?;
    let attempts: Vec<_> =
        plan.attempts().filter(|(task, trial)| !journals.has_finished(task, *trial)).collect();
    let num_asked = plan.attempts().count();
    importer.notice(plan.announcement(num_asked - attempts.len()));

    let work = |importer: &Importer| {
        let mut tally = Tally::new(&mut journals, &plan, attempts.len(), &*importer.observer);
        let stop = block_on(async {
            runner::run(
                Arc::new(agent),
                &plan,
                attempts,
                &mut tally,
                interrupt(options.stops_on_signals),
            )
            .await
        });
        let spent_usd = tally.finish();
        let num_finished =
            plan.attempts().filter(|(task, trial)| journals.has_finished(task, *trial)).count();
        let (instance, num_open) = (journals.close(&plan), num_asked - num_finished);
        Ok((
            RunOutcome {
                run_id: None,
                num_finished,
                num_open,
                spent_usd,
                stop: stop??.filter(|_| num_open > 0),
            },
            instance?,
        ))
    };
    let outcome = without_store(importer, work).and_then(|(outcome, instance)| {
        Ok(RunOutcome { run_id: score(importer, &instance)?, ..outcome })
    });
    outcome.map_err(Error::cutting_off_run)
}

pub fn describe(
    importer: &mut Importer,
    agent: &impl Agent,
    options: &RunOptions,
) -> Result<String> {
    let plan = Plan::new(importer, options, agent.settings(), agent.details())?;
    let earlier = earlier::to_carry_on(&importer.root, &plan)?;
    Ok(plan.announcement(earlier.map_or(Ok(0), |run| run.num_finished(&importer.root, &plan))?))
}

/// Lets the store go for `work`. If that fails, the store is taken up again, so that queries still work.
pub fn without_store<T>(
    importer: &mut Importer,
    work: impl FnOnce(&Importer) -> Result<T>,
) -> Result<T> {
    importer.store.detach()?;
    work(importer).inspect_err(|_| drop(importer.refresh()))
}

/// Takes the store up again, and returns the id that it gives the run of these journals.
pub fn score(importer: &mut Importer, instance: &str) -> Result<Option<String>> {
    match importer.refresh() {
        Ok(()) if !importer.is_stale => {}
        Ok(()) | Err(Error::StoreHeld { .. }) => importer.use_scratch_store()?,
        Err(other) => return Err(other),
    }
    Ok(importer.store.values(sql!("store/run_of_instance"), &[&instance])?.pop())
}

fn registry(importer: &Importer) -> Result<Vec<Model>> {
    importer.store.records(sql!("store/contents", "registry"), &[])
}

/// On a thread of its own, so that a caller inside another runtime does not panic.
pub fn block_on<T: Send>(work: impl Future<Output = T> + Send) -> Result<T> {
    let run = || {
        let runtime = tokio::runtime::Runtime::new()
            .map_err(|cause| Error::Setting(format!("cannot start workers: {cause}")))?;
        let outcome = runtime.block_on(work);
        // A read of standard input cannot be cancelled, and is not waited for.
        runtime.shutdown_timeout(Duration::from_millis(200));
        Ok(outcome)
    };
    std::thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
