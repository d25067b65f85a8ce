//! Journals each attempt, keeps the budget and tells of progress.

use super::journals::Journals;
use super::plan::{Plan, PlannedTask};
use super::runner::Stop;
use crate::base::error::Result;
use crate::base::event::{Event, Observer};
use crate::episode::journal::Entry;

/// After these, open tasks are only counted.
const MAX_OUTAGES_TOLD: u64 = 5;

pub struct Tally<'a> {
    journals: &'a mut Journals,
    plan: &'a Plan<'a>,
    observer: &'a Observer,
    total: u64,
    done: u64,
    num_open: u64,
    spent_usd: Option<f64>,
}

impl<'a> Tally<'a> {
    pub fn new(
        journals: &'a mut Journals,
        plan: &'a Plan<'a>,
        total: usize,
        observer: &'a Observer,
    ) -> Self {
        let tally = Tally {
            journals,
            plan,
            observer,
            total: total as u64,
            done: 0,
            num_open: 0,
            spent_usd: plan.prices.get(&plan.priced_as).map(|_| 0.0),
        };
        tally.show();
        tally
    }

    /// Returns what was spent.
    pub fn finish(mut self) -> Option<f64> {
        self.total = self.done;
        self.show();
        self.spent_usd
    }

    fn show(&self) {
        let Tally { done, total, num_open, .. } = *self;
        (self.observer)(Event::Running {
            done,
            total,
            num_open,
            spent_microdollars: self.spent_usd.map(|it| (it * 1e6) as u64),
        });
    }
    /// May ask for no more attempts to be started.
    pub fn record(&mut self, task: &PlannedTask, entry: Entry) -> Result<Option<Stop>> {
        let role_calls = entry.transcript.role_calls.iter().map(|call| (&call.model, call.usage));
        let mut lacks_usage = false;
        for (model, usage) in [(&self.plan.priced_as, entry.usage)].into_iter().chain(role_calls) {
            let tokens = usage.input_tokens.zip(usage.output_tokens);
            lacks_usage |= tokens.is_none() && usage.num_requests.is_some();
            if let (Some(spent), Some((input, output)), Some(prices)) =
                (&mut self.spent_usd, tokens, self.plan.prices.get(model))
            {
                *spent += (f64::from(input) * prices.0 + f64::from(output) * prices.1) / 1e6;
            }
        }
        let notice =
            entry.outage.as_ref().map(|cause| format!("`{}` is left open: {cause}", entry.task_id));
        self.journals.append(self.plan, task, entry)?;
        self.done += 1;
        if let Some(notice) = notice {
            self.num_open += 1;
            if self.num_open <= MAX_OUTAGES_TOLD {
                (self.observer)(Event::Notice(notice));
            }
        }
        self.show();
        Ok(match self.plan.options.budget_usd {
            Some(_) if lacks_usage => Some(Stop::Outage(
                "the endpoint reports no token usage, so the budget cannot be kept".to_owned(),
            )),
            budget => budget
                .zip(self.spent_usd)
                .filter(|(budget, spent)| spent >= budget)
                .map(|_| Stop::Budget),
        })
    }
}
