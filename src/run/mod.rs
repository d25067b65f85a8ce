//! Plans a run, works through it and journals it. The run lives in its journals; the store is let go while it lasts.
//!
//! It knows benchmarks only through the registry.

mod account;
mod active_run;
mod budget;
mod choice;
pub mod earlier;
pub mod floors;
mod forecast;
pub mod journals;
mod live_score;
mod new_run;
mod options;
pub mod plan;
mod redaction;
mod runner;
pub mod suite;
mod tally;
pub mod training_log;
pub mod verify;

use std::collections::HashSet;
use std::time::Duration;

use active_run::ActiveRun;
use budget::Budget;
pub use forecast::ASSUMPTIONS;
use journals::Journals;
pub use options::{Resume, RunOptions, Shard};
use plan::{AgentSpec, Plan};
pub use runner::Stop;
use tally::Tally;
use tokio::runtime::Runtime;
use workbench_agent::model::registry::Model;
use workbench_agent::signals::interrupt;
use workbench_agent::{Agent, ModelAgent, ModelOptions};
use workbench_core::error::{Error, Result};

use self::live_score::LiveScore;
use crate::import::{Importer, Kind};

/// How a run stands when [`Workspace::run`](crate::Workspace::run) returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOutcome {
    /// The run's id in the store, or `None` if no episode has finished.
    pub run_id: Option<String>,
    /// Of the attempts that were asked for, how many have a verdict, earlier ones included.
    pub num_finished: usize,
    pub num_open: usize,
    /// What this call spent, open tasks included, if the model has a price.
    pub spent_usd: Option<f64>,
    pub stop: Option<Stop>,
}

/// What a run would do.
pub struct Description {
    pub announcement: String,
    /// The same for two runs that would send the same requests.
    pub settings_hash: String,
    /// A line for each of its environments, if it has several.
    pub ready: Vec<String>,
    /// What it would cost, or `None` if a model has no price.
    pub cost: Option<forecast::Forecast>,
}

pub fn model_agent(importer: &Importer, options: ModelOptions) -> Result<ModelAgent> {
    let models = known_models(importer)?;
    let entry = models.iter().find(|it| it.model == options.model);
    let agent = ModelAgent::new(options, &models, &importer.root, importer.observer.clone())?;
    let details = agent.details();
    let provider = details.get("provider").and_then(|it| it.as_str()).unwrap_or_default();
    if let Some(notice) = entry.and_then(|it| it.retirement_notice(provider)) {
        importer.notice_once(notice);
    }
    Ok(agent)
}

/// Works through several runs together, and scores them. They share the first one's workers, budget and handling of
/// signals.
pub fn side_by_side<A: Agent>(
    importer: &mut Importer,
    runs: Vec<(A, &RunOptions)>,
) -> Result<Vec<RunOutcome>> {
    let Some(&(_, shared)) = runs.first() else { return Ok(Vec::new()) };
    let plans = runs.iter().map(|(agent, options)| plan_for(importer, agent, options));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    let mut active_runs = Vec::new();
    for ((agent, _), plan) in runs.into_iter().zip(&plans) {
        let run = ActiveRun::new(
            agent,
            plan,
            Journals::begin_or_resume(&importer.root, plan, &importer.observer)?,
        );
        importer.notice(plan.announcement(plan.attempts().count() - run.waiting.len()));
        active_runs.push(run);
    }

    let mut live_score = None;
    if shared.shows_score {
        live_score = plans.first().map(|plan| LiveScore::start(importer, plan));
    }
    let work = |importer: &Importer| {
        let spent_before: f64 = active_runs.iter().map(|it| it.journals.spent_usd).sum();
        let left = shared.total_budget_usd.map(|total| total - spent_before);
        let budget = Budget::new(left.into_iter().chain(shared.budget_usd).reduce(f64::min));
        for run in &mut active_runs {
            run.report_costs(&budget);
        }
        let has_price = active_runs.iter().any(|it| it.spent_usd.is_some());
        let total = active_runs.iter().map(|it| it.waiting.len()).sum();
        let mut tally =
            Tally::new(has_price.then_some(&*budget), live_score, total, &*importer.observer);
        let ended = block_on(async {
            let interrupt = interrupt(shared.stops_on_signals);
            runner::work_through(&mut active_runs, shared, &budget, &mut tally, interrupt).await
        });
        tally.finish();
        let closed: Vec<_> = active_runs.into_iter().map(close).collect();
        ended??;
        closed.into_iter().collect::<Result<Vec<_>>>()
    };
    let scored = without_store(importer, work).and_then(|closed| {
        closed
            .into_iter()
            .map(|(outcome, instance)| {
                Ok(RunOutcome { run_id: score(importer, &instance)?, ..outcome })
            })
            .collect()
    });
    scored.map_err(Error::cutting_off_run)
}

fn plan_for(importer: &Importer, agent: &impl Agent, options: &RunOptions) -> Result<Plan> {
    let mut plan = Plan::new(importer, options, AgentSpec::of(agent))?;
    plan.add_secrets(agent.secrets());
    Ok(plan)
}

/// Closes a run's journals. Gives its outcome, and the `instance` by which the store finds its files.
fn close<A>(
    ActiveRun { plan, journals, spent_usd, stop, .. }: ActiveRun<'_, A>,
) -> Result<(RunOutcome, String)> {
    let num_finished =
        plan.attempts().filter(|(task, trial)| journals.has_finished(task, *trial)).count();
    let num_open = plan.attempts().count() - num_finished;
    let stop = if num_open > 0 { stop } else { None };
    let outcome = RunOutcome { run_id: None, num_finished, num_open, spent_usd, stop };
    Ok((outcome, journals.close(plan)?))
}

/// What a run would do, for a dry run. Nothing is sent or written.
pub fn describe(
    importer: &mut Importer,
    agent: &impl Agent,
    options: &RunOptions,
) -> Result<Description> {
    let plan = plan_for(importer, agent, options)?;
    let finished = match earlier::to_resume(&importer.root, &plan)? {
        Some(run) => run.finished(&plan)?,
        None => HashSet::new(),
    };
    let set_settings: Vec<_> = plan.suite.sets.iter().map(|it| &it.settings).collect();
    Ok(Description {
        announcement: plan.announcement(finished.len()),
        settings_hash: workbench_core::content_hash(&(&plan.settings, set_settings)),
        ready: plan.suite.readiness(),
        cost: forecast::of(&plan, &finished),
    })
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
    importer.refresh()?;
    Ok(importer.store.values(sql!("store/run_of_instance"), &[&instance])?.pop())
}

/// Every model that has a route or a price. It fails if the user's file cannot be read, so that theirs never give way to
/// ours unnoticed.
fn known_models(importer: &Importer) -> Result<Vec<Model>> {
    importer.require_readable(&[Kind::Models])?;
    importer.store.records(sql!("store/contents", "registry"), &[])
}

/// Runs a future to its end on a thread of its own, so that a caller inside another runtime does not panic.
pub fn block_on<T: Send>(work: impl Future<Output = T> + Send) -> Result<T> {
    let run = || {
        let runtime = new_runtime()?;
        let outcome = runtime.block_on(work);
        // A read of standard input cannot be cancelled, and is not waited for.
        runtime.shutdown_timeout(Duration::from_millis(200));
        Ok(outcome)
    };
    std::thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn new_runtime() -> Result<Runtime> {
    Runtime::new().map_err(|cause| Error::Setting(format!("cannot start workers: {cause}")))
}
