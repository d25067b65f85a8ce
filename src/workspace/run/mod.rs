//! Runs an agent on a suite. The run lives in its journals; the store is let go while it lasts.

mod earlier;
mod journals;
mod options;
mod outputs;
mod plan;
mod serve;
mod subject;
mod tally;

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

pub use options::{Resume, RunOptions, Shard, ToolSelection};

use super::Workspace;
use crate::agent::runner::{Runner, Stop};
use crate::agent::signals::interrupt;
use crate::agent::{Agent, ModelAgent, ModelOptions};
use crate::error::{Error, Result};
use crate::formats::registry::Model;
use journals::Journals;
use plan::Plan;
use tally::Tally;

/// How a run stands when [`Workspace::run`] returns.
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

impl Workspace {
    /// Chooses the model's route from the registry and the keys that are set. Nothing is sent yet.
    pub fn model_agent(&self, options: ModelOptions) -> Result<ModelAgent> {
        ModelAgent::new(options, &self.registry()?, &self.root, self.observer.clone())
    }

    /// Runs the agent, journals each episode as it ends, and scores the run. It blocks until then.
    pub fn run<A: Agent>(&mut self, agent: A, options: &RunOptions) -> Result<RunOutcome> {
        let plan = self.plan(options, agent.settings(), agent.details())?;
        let mut journals = Journals::open(&self.root, &plan, &self.observer)?;
        let attempts: Vec<_> =
            plan.attempts().filter(|(task, trial)| !journals.has_finished(task, *trial)).collect();
        let num_asked = plan.attempts().count();
        self.notice(plan.announcement(num_asked - attempts.len()));

        let (stop, spent_usd, instance, num_finished) = self.without_store(|workspace| {
            let mut tally = Tally::new(&mut journals, &plan, attempts.len(), &*workspace.observer);
            let runner = Runner {
                agent: Arc::new(agent),
                limits: plan.limits(),
                workers: options.workers,
                environment: plan.subject.environment.clone(),
            };
            let stop = block_on(async {
                runner
                    .run(attempts.into_iter(), &mut tally, interrupt(options.stops_on_signals))
                    .await
            });
            let spent_usd = tally.finish();
            let num_finished =
                plan.attempts().filter(|(task, trial)| journals.has_finished(task, *trial)).count();
            let instance = journals.close(&plan);
            Ok((stop??, spent_usd, instance?, num_finished))
        })?;
        let (run_id, num_open) = (self.score_run(&instance)?, num_asked - num_finished);
        Ok(RunOutcome {
            run_id,
            num_finished,
            num_open,
            spent_usd,
            stop: stop.filter(|_| num_open > 0),
        })
    }

    /// What [`Workspace::run`] would begin by saying. Nothing is sent or written.
    pub fn describe_run(&mut self, agent: &impl Agent, options: &RunOptions) -> Result<String> {
        let plan = self.plan(options, agent.settings(), agent.details())?;
        let earlier = earlier::to_carry_on(&self.root, &plan)?;
        Ok(plan.announcement(earlier.map_or(Ok(0), |run| run.num_finished(&self.root, &plan))?))
    }

    fn plan<'a>(
        &mut self,
        options: &'a RunOptions,
        settings: plan::Fields,
        details: plan::Fields,
    ) -> Result<Plan<'a>> {
        let subject = self.subject(options)?;
        let priced_as =
            details.get("priced_as").and_then(|it| it.as_str()).unwrap_or(&options.name);
        let model = self.registry()?.into_iter().find(|it| it.model == priced_as);
        let prices = model.and_then(|it| it.input_usd_per_mtok.zip(it.output_usd_per_mtok));
        let mut plan = Plan::new(options, subject, prices, [settings, details])?;
        plan.suites = self.store.suites()?;
        Ok(plan)
    }

    /// Lets the store go for `work`. If that fails, the store is taken up again, so that queries still work.
    fn without_store<T>(&mut self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.store.detach()?;
        work(self).inspect_err(|_| drop(self.refresh()))
    }

    /// Takes the store up again, and returns the id that it gives the run of these journals.
    fn score_run(&mut self, instance: &str) -> Result<Option<String>> {
        match self.refresh() {
            Ok(()) if !self.is_stale => {}
            Ok(()) | Err(Error::StoreHeld { .. }) => self.use_scratch_store()?,
            Err(other) => return Err(other),
        }
        #[derive(Deserialize)]
        struct Found {
            run_id: String,
        }
        Ok(self
            .store
            .record(sql!("store/run_of_instance"), &[&instance])?
            .map(|it: Found| it.run_id))
    }

    fn registry(&self) -> Result<Vec<Model>> {
        self.store.records(sql!("store/registry"), &[])
    }
}

/// On a thread of its own, so that a caller inside another runtime does not panic.
fn block_on<T: Send>(work: impl Future<Output = T> + Send) -> Result<T> {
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
