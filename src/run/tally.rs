//! Tells of the progress of the runs that advance side by side.

use workbench_core::episode::journal::Entry;
use workbench_core::event::{Event, Observer};

use super::budget::{self, Budget};
use super::live_score::LiveScore;
use super::plan::{Plan, PlannedTask};

/// After these, open tasks are only counted.
const MAX_OUTAGES_TOLD: u64 = 5;

pub struct Tally<'a> {
    observer: &'a Observer,
    total: u64,
    done: u64,
    num_open: u64,
    /// What has been spent is shown only if a model has a price.
    spending: Option<&'a Budget>,
    live_score: Option<LiveScore>,
}

impl<'a> Tally<'a> {
    pub fn new(
        spending: Option<&'a Budget>,
        live_score: Option<LiveScore>,
        total: usize,
        observer: &'a Observer,
    ) -> Self {
        let total = total as u64;
        let tally = Tally { observer, total, done: 0, num_open: 0, spending, live_score };
        tally.show();
        tally
    }

    pub fn count(&mut self, plan: &Plan, task: &PlannedTask, entry: &Entry) {
        self.done += 1;
        if let Some(cause) = &entry.outage {
            self.num_open += 1;
            // These two causes are told once, when the run ends.
            let is_told_later =
                entry.suspected_setup_fault == Some(cause) || cause.ends_with(budget::SPENT);
            if self.num_open <= MAX_OUTAGES_TOLD && !is_told_later {
                (self.observer)(Event::Notice(format!(
                    "`{}` is left open: {cause}",
                    entry.task_id
                )));
            }
        } else if let Some(live_score) = &self.live_score {
            live_score.add(&plan.options.name, entry, plan.set_of(task).answer_keys.as_ref());
        }
        self.show();
    }

    pub fn finish(mut self) {
        if let Some(live_score) = self.live_score.take() {
            live_score.finish();
        }
        self.total = self.done;
        self.show();
    }

    fn show(&self) {
        let Tally { done, total, num_open, .. } = *self;
        let spent_microdollars = self.spending.map(|it| (it.spent_usd() * 1e6) as u64);
        (self.observer)(Event::Running { done, total, num_open, spent_microdollars });
    }
}
