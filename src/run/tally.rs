//! Keeps the budget of the runs that advance side by side, and tells of their progress.

use super::RunOptions;
use crate::base::event::{Event, Observer};
use crate::episode::journal::Entry;

/// After these, open tasks are only counted.
const MAX_OUTAGES_TOLD: u64 = 5;

pub struct Tally<'a> {
    observer: &'a Observer,
    total: u64,
    done: u64,
    num_open: u64,
    /// What this call may spend.
    allowed_usd: Option<f64>,
    spent_usd: Option<f64>,
}

impl<'a> Tally<'a> {
    /// `spent_before` is what the runs' journals add up to, if any model has a price.
    pub fn new(
        options: &RunOptions,
        spent_before: Option<f64>,
        total: usize,
        observer: &'a Observer,
    ) -> Self {
        let left = options.total_budget_usd.map(|budget| budget - spent_before.unwrap_or(0.0));
        let allowed_usd = left.into_iter().chain(options.budget_usd).reduce(f64::min);
        let tally = Tally {
            observer,
            total: total as u64,
            done: 0,
            num_open: 0,
            allowed_usd,
            spent_usd: spent_before.map(|_| 0.0),
        };
        tally.show();
        tally
    }

    pub fn has_budget(&self) -> bool {
        self.allowed_usd.is_some()
    }

    pub fn is_spent(&self) -> bool {
        // Sums of prices are a hair off.
        self.allowed_usd
            .zip(self.spent_usd)
            .is_some_and(|(allowed, spent)| spent >= allowed - 1e-12)
    }

    pub fn spend(&mut self, usd: f64) {
        self.spent_usd = self.spent_usd.map(|spent| spent + usd);
    }

    pub fn count(&mut self, entry: &Entry) {
        self.done += 1;
        if let Some(cause) = &entry.outage {
            self.num_open += 1;
            if self.num_open <= MAX_OUTAGES_TOLD && entry.doubt != Some(cause) {
                (self.observer)(Event::Notice(format!(
                    "`{}` is left open: {cause}",
                    entry.task_id
                )));
            }
        }
        self.show();
    }

    pub fn finish(mut self) {
        self.total = self.done;
        self.show();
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
