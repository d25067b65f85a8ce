//! One episode's spending: priced, counted against the budget, and logged as each request ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use workbench_agent::model::registry::Model;
use workbench_core::episode::Outage;
use workbench_core::episode::journal::{self, Usage};
use workbench_core::episode::meter::{Account, Reservation};
use workbench_core::episode::spending::Payment;

use super::budget::{Budget, Ticket};
use super::plan::Plan;

pub struct EpisodeAccount {
    /// Ties the lines of the log to the episode's entry.
    pub attempt_id: String,
    budget: Arc<Budget>,
    prices: Arc<BTreeMap<String, Model>>,
    /// The registry's name for the agent's model.
    priced_as: String,
    log: PathBuf,
    pub ticket: Ticket,
}

impl EpisodeAccount {
    pub fn new(plan: &Plan, budget: &Arc<Budget>, log: PathBuf, ticket: Ticket) -> Arc<Self> {
        Arc::new(EpisodeAccount {
            attempt_id: format!("{:016x}", fastrand::u64(..)),
            budget: budget.clone(),
            prices: plan.prices.clone(),
            priced_as: plan.priced_as.clone(),
            log,
            ticket,
        })
    }
}

impl Account for EpisodeAccount {
    fn admit<'a>(
        &'a self,
        model: &'a str,
        at_most: Usage,
    ) -> BoxFuture<'a, Result<Reservation, Outage>> {
        let longest_usd = self.prices.get(model).and_then(|it| it.price(&at_most));
        Box::pin(self.budget.admit(self.ticket, model, longest_usd.unwrap_or(0.0)))
    }

    fn record(&self, model: Option<&str>, usage: Usage) -> Usage {
        let model = model.unwrap_or(&self.priced_as);
        let cost_usd = usage.billed_usd.or_else(|| self.prices.get(model)?.price(&usage));
        let usage = Usage { cost_usd, ..usage };
        self.budget.spend(self.ticket, model, cost_usd);
        if usage.input_tokens.is_some() || cost_usd.is_some() {
            let role_model = (model != self.priced_as).then(|| model.to_owned());
            let payment = Payment { attempt_id: self.attempt_id.clone(), role_model, usage };
            // A disk that refuses this refuses the episode's entry too, which ends the run with the cause.
            if let Ok(line) = journal::line(&payment)
                && let Ok(mut file) = File::options().append(true).create(true).open(&self.log)
            {
                drop(file.write_all(line.as_bytes()));
            }
        }
        usage
    }
}
