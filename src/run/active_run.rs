//! One run among those that advance side by side: what it has left to do, and what stops it.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use workbench_core::episode::Outage;
use workbench_core::episode::journal::Entry;
use workbench_core::error::Result;

use super::account::EpisodeAccount;
use super::budget::{Budget, CostGroup};
use super::forecast;
use super::journals::Journals;
use super::plan::{Plan, PlannedTask};
use super::runner::Stop;
use super::tally::Tally;

/// So many outages in a row mean that nothing is getting through.
const MAX_OUTAGES_IN_A_ROW: usize = 20;
/// So many episodes with a suspected set-up fault, and no sound one, mean that the set-up is at fault.
const MAX_SUSPECT: usize = 8;

pub struct ActiveRun<'a, A> {
    pub agent: Arc<A>,
    pub plan: &'a Plan,
    pub journals: Journals,
    /// The attempts that have not begun: each one's place among all of the plan's, its task and its trial.
    pub waiting: VecDeque<(usize, Arc<PlannedTask>, u32)>,
    pub num_running: usize,
    pub stop: Option<Stop>,
    /// Cuts off its episodes.
    pub halt: CancellationToken,
    /// What this command has spent on it, if its model has a price.
    pub spent_usd: Option<f64>,
    /// What the budget knows each of the suite's task sets by.
    cost_groups: Vec<CostGroup>,
    outages_in_a_row: usize,
    /// The episodes with a suspected set-up fault, whose verdicts wait for one that shows the set-up to work. It is
    /// `None` once one has.
    suspect: Option<Vec<(Arc<PlannedTask>, Entry)>>,
}

impl<'a, A> ActiveRun<'a, A> {
    pub fn new(agent: A, plan: &'a Plan, journals: Journals) -> Self {
        let attempts =
            plan.attempts().enumerate().map(|(place, (task, trial))| (place, task, trial));
        let is_trusted = journals.has_any_finished() || plan.options.name.starts_with("scripted-");
        ActiveRun {
            agent: Arc::new(agent),
            plan,
            waiting: attempts
                .filter(|(_, task, trial)| !journals.has_finished(task, *trial))
                .collect(),
            journals,
            num_running: 0,
            stop: None,
            halt: CancellationToken::new(),
            spent_usd: plan.prices.contains_key(&plan.priced_as).then_some(0.0),
            cost_groups: Vec::new(),
            outages_in_a_row: 0,
            suspect: (!is_trusted).then(Vec::new),
        }
    }

    /// The place of the attempt that it may start now.
    pub fn next_place(&self) -> Option<usize> {
        let is_paused = self
            .suspect
            .as_ref()
            .is_some_and(|held| !held.is_empty() && held.len() + self.num_running >= MAX_SUSPECT);
        if self.stop.is_some() || is_paused {
            return None;
        }
        self.waiting.front().map(|it| it.0)
    }

    /// Tells the budget what its episodes may cost, and what those of earlier commands did. This comes before any starts.
    pub fn report_costs(&mut self, budget: &Budget) {
        let bounds = forecast::episode_bounds(self.plan);
        self.cost_groups = bounds.into_iter().map(|it| budget.add_group(it)).collect();
        for task in self.plan.tasks() {
            for usd in self.journals.earlier_costs(task) {
                budget.recall_episode(self.cost_groups[task.set_index], *usd);
            }
        }
        for (model, usd) in &self.journals.earlier_requests {
            budget.recall_request(model, *usd);
        }
    }

    /// An account for an episode of the task, if the budget has room for it.
    pub fn open_account(
        &self,
        task: &PlannedTask,
        budget: &Arc<Budget>,
    ) -> Option<Arc<EpisodeAccount>> {
        let ticket = budget.start(self.cost_groups[task.set_index])?;
        Some(EpisodeAccount::new(self.plan, budget, self.journals.spending_log(task), ticket))
    }

    /// Journals an attempt that has ended. Returns whether that stopped the run.
    pub fn record(
        &mut self,
        task: Arc<PlannedTask>,
        mut entry: Entry,
        account: &EpisodeAccount,
        budget: &Budget,
        tally: &mut Tally<'_>,
    ) -> Result<bool> {
        self.num_running -= 1;
        let cost = self.plan.cost_of(
            entry.usage,
            entry.transcript.role_calls.iter().map(|it| (&it.model, it.usage)),
        );
        entry.attempt_id = Some(account.attempt_id.clone());
        let spent_usd = budget.end(account.ticket, entry.outage.is_none());
        self.spent_usd = self.spent_usd.map(|before| before + spent_usd);

        self.outages_in_a_row = if entry.outage.is_some() { self.outages_in_a_row + 1 } else { 0 };
        let fatal = match &entry.outage {
            Some(cause) if entry.is_fatal => Some(cause.clone()),
            Some(cause)
                if self.outages_in_a_row
                    >= MAX_OUTAGES_IN_A_ROW.max(self.plan.options.workers + 1) =>
            {
                Some(format!(
                    "{} tasks in a row were left open, the last because {cause}",
                    self.outages_in_a_row
                ))
            }
            _ => None,
        };
        let is_stopped = fatal.is_some() && self.stop.is_none();
        if self.stop.is_none() {
            if let Some(cause) = fatal {
                self.stop = Some(Stop::Outage(cause));
            } else if cost.is_none() && budget.is_limited() {
                let cause = "the endpoint reports no token usage, so the budget cannot be kept";
                self.stop = Some(Stop::Outage(cause.to_owned()));
            }
        }

        let is_open = entry.outage.is_some();
        let is_suspect = entry.suspected_setup_fault.is_some();
        let has_moved = entry.has_moved;
        let mut entries = vec![(task, entry)];
        match &mut self.suspect {
            Some(held) if !is_open && is_suspect => held.append(&mut entries),
            // An episode that was over at its start shows nothing.
            Some(_) if !is_open && has_moved => {
                entries.extend(self.suspect.take().into_iter().flatten())
            }
            _ => {}
        }
        for (task, entry) in entries {
            self.append(&task, entry, tally)?;
        }
        Ok(is_stopped)
    }

    /// Journals the episodes that are still suspect without a verdict, since no more will come to clear them.
    pub fn leave_suspect_open(&mut self, tally: &mut Tally<'_>) -> Result<()> {
        for (task, mut entry) in self.suspect.take().into_iter().flatten() {
            let cause = entry.suspected_setup_fault.unwrap_or_default().to_owned();
            entry.leave_open(&Outage::Fatal(cause.clone()));
            self.stop.get_or_insert(Stop::Outage(cause));
            self.append(&task, entry, tally)?;
        }
        Ok(())
    }

    fn append(&mut self, task: &PlannedTask, entry: Entry, tally: &mut Tally<'_>) -> Result<()> {
        tally.count(self.plan, task, &entry);
        self.journals.append(self.plan, task, entry)
    }
}
