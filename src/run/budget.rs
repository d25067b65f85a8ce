//! Keeps what one command spends under its budget.
//!
//! An episode starts only if there is room to finish it and those under way, so that few are cut off. A request is sent
//! beside others only if the budget holds even when all of them turn out as dear as they can be. Cheap replies come back
//! first, so what has been seen says too little of what is still in flight.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use workbench_core::episode::Outage;
use workbench_core::episode::meter::Reservation;

/// The share of a budget by which it may be passed, so that the last episode is not cut off for a few cents.
const SLACK: f64 = 0.04;
/// While more than this share of a budget is left, one unusually dear request does not end the run.
const OUTLIER_SHARE: f64 = 0.25;
/// A reply that has taken twice as long as any before it may be this many times as long as was reckoned with.
const OVERDUE_FACTOR: f64 = 4.0;
/// After this many episodes, the dry run's bound for one counts for a quarter.
const EPISODES_TO_LEARN: f64 = 8.0;
/// By how much rounding may have put a sum of prices off.
const ROUNDING_USD: f64 = 1e-9;
pub const SPENT: &str = "the budget is spent";

pub struct Budget {
    /// The most that may be spent, or `None` for no limit.
    allowed_usd: Option<f64>,
    state: Mutex<State>,
    room_freed: Notify,
}

/// The episodes of one run in one task set, which are taken to cost alike.
#[derive(Clone, Copy)]
pub struct CostGroup(usize);

/// An episode under way. An earlier one has a lower number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

#[derive(Default)]
struct State {
    spent_usd: f64,
    /// By its number, when each request in flight was sent and the most that it should come to.
    in_flight: HashMap<u64, (Instant, f64)>,
    num_sent: u64,
    /// How long the slowest request so far took.
    slowest: Duration,
    /// By model, its dearest request and the next dearest.
    dearest_requests_usd: HashMap<String, [f64; 2]>,
    /// The models whose first request is in flight. Until its cost is known, they are sent no other.
    models_being_probed: HashSet<String>,
    cost_groups: Vec<EpisodeCosts>,
    /// The episodes under way, each with its group and what it has spent.
    running: BTreeMap<Ticket, (CostGroup, f64)>,
    num_started: u64,
    /// Set once an episode or a request has found no room, with nothing left to wait for.
    is_spent: bool,
}

#[derive(Default)]
struct EpisodeCosts {
    /// The dry run's bound for one episode.
    bound_usd: f64,
    num_finished: u32,
    total_usd: f64,
    least_usd: f64,
    /// The most that an episode has spent, finished or not.
    most_usd: f64,
}

/// A request in flight.
struct InFlight {
    budget: Arc<Budget>,
    model: String,
    number: u64,
}

impl Budget {
    pub fn new(allowed_usd: Option<f64>) -> Arc<Self> {
        Arc::new(Budget { allowed_usd, state: Mutex::default(), room_freed: Notify::new() })
    }

    pub fn is_limited(&self) -> bool {
        self.allowed_usd.is_some()
    }

    pub fn is_spent(&self) -> bool {
        self.state().is_spent
    }

    pub fn spent_usd(&self) -> f64 {
        self.state().spent_usd
    }

    /// Adds a group, for one of whose episodes the dry run's bound is `bound_usd`.
    pub fn add_group(&self, bound_usd: f64) -> CostGroup {
        let mut state = self.state();
        state.cost_groups.push(EpisodeCosts { bound_usd, ..EpisodeCosts::default() });
        CostGroup(state.cost_groups.len() - 1)
    }

    /// Takes note of an episode that an earlier command finished.
    pub fn recall_episode(&self, group: CostGroup, usd: f64) {
        self.state().cost_groups[group.0].add_finished(usd);
    }

    /// Takes note of a request that an earlier command paid for.
    pub fn recall_request(&self, model: &str, usd: f64) {
        self.state().note_request(model, usd);
    }

    /// Starts an episode, if there is room for it. If there is none and no other is under way, the budget is spent.
    pub fn start(&self, group: CostGroup) -> Option<Ticket> {
        let mut state = self.state();
        if let Some(allowed) = self.allowed_usd {
            let left = allowed - state.spent_usd;
            let costs = &state.cost_groups[group.0];
            if state.running.is_empty() {
                let usually_fits = costs.mean_usd() <= left + ROUNDING_USD;
                let may_fit = left > allowed * SLACK && costs.least_usd <= left + allowed * SLACK;
                state.is_spent |= left < ROUNDING_USD || !(usually_fits || may_fit);
            } else if state.owed_before(Ticket(u64::MAX)) + costs.reserve_usd() > left {
                return None;
            }
        }
        if state.is_spent {
            return None;
        }
        state.num_started += 1;
        let ticket = Ticket(state.num_started);
        state.running.insert(ticket, (group, 0.0));
        Some(ticket)
    }

    /// Ends an episode, and returns what it spent.
    pub fn end(&self, ticket: Ticket, is_finished: bool) -> f64 {
        let mut state = self.state();
        let Some((group, usd)) = state.running.remove(&ticket) else { return 0.0 };
        if is_finished {
            state.cost_groups[group.0].add_finished(usd);
        }
        self.room_freed.notify_waiters();
        usd
    }

    /// Waits until one more request to this model fits. `longest_usd` is its price with the longest reply.
    pub async fn admit(
        self: &Arc<Self>,
        ticket: Ticket,
        model: &str,
        longest_usd: f64,
    ) -> Result<Reservation, Outage> {
        let Some(allowed) = self.allowed_usd else { return Ok(Box::new(())) };
        loop {
            let change = self.room_freed.notified();
            {
                let mut state = self.state();
                let known = state.dearest_requests_usd.get(model).copied();
                let [dearest, next_dearest] = known.unwrap_or_default();
                let worst_usd = longest_usd.max(2.0 * dearest);
                let left = allowed - state.spent_usd;
                let ignores_dearest = next_dearest > 0.0 && left > allowed * OUTLIER_SHARE;
                let needed_usd = if !state.in_flight.is_empty() {
                    state.in_flight_usd() + worst_usd
                } else if ignores_dearest {
                    next_dearest
                } else {
                    dearest
                };
                // Earlier episodes are served first, so that those which finish are the start of the sample.
                let fits = state.owed_before(ticket) + needed_usd <= left + allowed * SLACK;
                if fits && (known.is_some() || state.models_being_probed.insert(model.to_owned())) {
                    state.num_sent += 1;
                    let number = state.num_sent;
                    state.in_flight.insert(number, (Instant::now(), worst_usd));
                    let model = model.to_owned();
                    return Ok(Box::new(InFlight { budget: self.clone(), model, number }));
                }
                if state.in_flight.is_empty() && state.running.range(..ticket).next().is_none() {
                    state.is_spent = true;
                    return Err(Outage::Passing(SPENT.to_owned()));
                }
            }
            change.await;
        }
    }

    /// Counts a request. One whose cost is not known counts as the dearest so far.
    pub fn spend(&self, ticket: Ticket, model: &str, cost_usd: Option<f64>) {
        let state = &mut *self.state();
        let dearest = state.dearest_requests_usd.get(model).map_or(0.0, |it| it[0]);
        let usd = cost_usd.unwrap_or(dearest);
        state.note_request(model, usd);
        state.spent_usd += usd;
        if let Some((group, spent_usd)) = state.running.get_mut(&ticket) {
            *spent_usd += usd;
            let costs = &mut state.cost_groups[group.0];
            costs.most_usd = costs.most_usd.max(*spent_usd);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn note_request(&mut self, model: &str, usd: f64) {
        let [dearest, next] = self.dearest_requests_usd.entry(model.to_owned()).or_default();
        *next = next.max(usd.min(*dearest));
        *dearest = dearest.max(usd);
    }

    /// What the requests in flight may come to.
    fn in_flight_usd(&self) -> f64 {
        let worst = |(sent_at, usd): &(Instant, f64)| {
            if sent_at.elapsed() > 2 * self.slowest { OVERDUE_FACTOR * usd } else { *usd }
        };
        self.in_flight.values().map(worst).sum()
    }

    /// What the episodes that started before this one may still take. One that has spent much may spend as much again.
    fn owed_before(&self, ticket: Ticket) -> f64 {
        let owed = |(group, spent_usd): &(CostGroup, f64)| {
            (self.cost_groups[group.0].reserve_usd() - spent_usd).max(*spent_usd)
        };
        self.running.range(..ticket).map(|(_, episode)| owed(episode)).sum()
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        if let Some((sent_at, _)) = state.in_flight.remove(&self.number) {
            state.slowest = state.slowest.max(sent_at.elapsed());
        }
        state.models_being_probed.remove(&self.model);
        self.budget.room_freed.notify_waiters();
    }
}

impl EpisodeCosts {
    fn add_finished(&mut self, usd: f64) {
        self.least_usd = if self.num_finished == 0 { usd } else { self.least_usd.min(usd) };
        self.most_usd = self.most_usd.max(usd);
        self.num_finished += 1;
        self.total_usd += usd;
    }

    /// What to set aside for such an episode. At first that is the dry run's bound, which gives way to the dearest so far.
    fn reserve_usd(&self) -> f64 {
        let weight = EPISODES_TO_LEARN / (EPISODES_TO_LEARN + f64::from(self.num_finished));
        self.most_usd.max(self.bound_usd * weight * weight)
    }

    fn mean_usd(&self) -> f64 {
        self.total_usd / f64::from(self.num_finished.max(1))
    }
}
