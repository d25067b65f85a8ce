//! Journals each attempt, keeps the budget and tells of progress.

use super::journals::Journals;
use super::plan::Plan;
use crate::agent::Assignment;
use crate::agent::runner::{Recorder, Stop};
use crate::error::Result;
use crate::event::{Event, Observer};
use crate::formats::journal::Entry;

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
            spent_usd: plan.prices.map(|_| 0.0),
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
}

impl Recorder for Tally<'_> {
    fn record(&mut self, task: &Assignment, entry: &Entry) -> Result<Option<Stop>> {
        self.journals.append(task, entry)?;
        self.done += 1;
        if let Some(cause) = &entry.outage {
            self.num_open += 1;
            if self.num_open <= MAX_OUTAGES_TOLD {
                (self.observer)(Event::Notice(format!("`{}` is left open: {cause}", task.task_id)));
            }
        }
        let tokens = entry.usage.input_tokens.zip(entry.usage.output_tokens);
        if let (Some(spent), Some((input, output)), Some(prices)) =
            (&mut self.spent_usd, tokens, self.plan.prices)
        {
            *spent += (f64::from(input) * prices.0 + f64::from(output) * prices.1) / 1e6;
        }
        self.show();
        Ok(match self.plan.options.budget_usd {
            Some(_) if tokens.is_none() && entry.usage.num_requests.is_some() => {
                Some(Stop::Outage(
                    "the endpoint reports no token usage, so the budget cannot be kept".to_owned(),
                ))
            }
            budget => budget
                .zip(self.spent_usd)
                .filter(|(budget, spent)| spent >= budget)
                .map(|_| Stop::Budget),
        })
    }
}
