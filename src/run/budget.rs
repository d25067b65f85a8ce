//! Keeps what one command spends under its budget.
//!
//! An episode starts only if there is room for it beside those under way, so that few are cut off. Whatever they then come
//! to, a request is sent only if it fits under the ceiling.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use crate::episode::Outage;
use crate::episode::meter::Reservation;

/// The share of a budget by which it may be passed, so that the last episode is not cut off for a few cents.
const SLACK: f64 = 0.04;
/// Sums of prices are a hair off.
const HAIR_USD: f64 = 1e-9;
pub const SPENT: &str = "the budget is spent";

pub struct Budget {
    /// `None` for no limit.
    allowed_usd: Option<f64>,
    state: Mutex<State>,
    has_changed: Notify,
}

#[derive(Default)]
struct State {
    spent_usd: f64,
    /// What the requests in flight may come to.
    in_flight_usd: f64,
    num_in_flight: usize,
    /// By model. Until one is known, that model is sent one request at a time.
    dearest_request_usd: HashMap<String, f64>,
    models_on_trial: HashSet<String>,
    /// Set once an episode or a request has found no room, with nothing left to wait for.
    is_spent: bool,
}

/// What the finished episodes of one run have cost in one task set.
#[derive(Clone, Copy, Default)]
pub struct EpisodeCosts {
    count: u32,
    total_usd: f64,
    least_usd: f64,
}

/// A request in flight.
struct InFlight {
    budget: Arc<Budget>,
    model: String,
    usd: f64,
}

impl Budget {
    pub fn new(allowed_usd: Option<f64>) -> Arc<Self> {
        Arc::new(Budget { allowed_usd, state: Mutex::default(), has_changed: Notify::new() })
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

    /// Whether an episode may start beside others, if they and it together may still take `reserved_usd`.
    pub fn has_room_beside_others(&self, reserved_usd: f64) -> bool {
        let state = self.state();
        !state.is_spent && self.allowed_usd.is_none_or(|it| state.spent_usd + reserved_usd <= it)
    }

    /// Whether an episode may start with none under way. If not, the budget is spent.
    pub fn has_room_alone(&self, costs: EpisodeCosts) -> bool {
        let Some(allowed) = self.allowed_usd else { return true };
        let mut state = self.state();
        let left = allowed - state.spent_usd;
        let usually_fits = costs.mean_usd() <= left + HAIR_USD;
        let is_worth_a_try = left > allowed * SLACK && costs.least_usd <= left + allowed * SLACK;
        state.is_spent |= left < HAIR_USD || !(usually_fits || is_worth_a_try);
        !state.is_spent
    }

    /// Waits until one more request to this model fits.
    pub async fn admit(self: &Arc<Self>, model: &str) -> Result<Reservation, Outage> {
        let Some(allowed) = self.allowed_usd else { return Ok(Box::new(())) };
        loop {
            let change = self.has_changed.notified();
            {
                let mut state = self.state();
                let dearest = state.dearest_request_usd.get(model).copied();
                let usd = dearest.unwrap_or(0.0);
                let fits = state.spent_usd + state.in_flight_usd + usd <= allowed * (1.0 + SLACK);
                if fits && (dearest.is_some() || state.models_on_trial.insert(model.to_owned())) {
                    state.in_flight_usd += usd;
                    state.num_in_flight += 1;
                    return Ok(Box::new(InFlight {
                        budget: self.clone(),
                        model: model.to_owned(),
                        usd,
                    }));
                }
                if state.num_in_flight == 0 {
                    state.is_spent = true;
                    return Err(Outage::Passing(SPENT.to_owned()));
                }
            }
            change.await;
        }
    }

    /// Counts a request, and returns what it was counted as. One whose cost is not known counts as the dearest so far.
    pub fn spend(&self, model: &str, cost_usd: Option<f64>) -> f64 {
        let mut state = self.state();
        let dearest = state.dearest_request_usd.entry(model.to_owned()).or_default();
        let usd = cost_usd.unwrap_or(*dearest);
        *dearest = dearest.max(usd);
        state.spent_usd += usd;
        usd
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        state.in_flight_usd -= self.usd;
        state.num_in_flight -= 1;
        state.models_on_trial.remove(&self.model);
        self.budget.has_changed.notify_waiters();
    }
}

impl EpisodeCosts {
    pub fn add(&mut self, usd: f64) {
        self.least_usd = if self.count == 0 { usd } else { self.least_usd.min(usd) };
        self.count += 1;
        self.total_usd += usd;
    }

    /// What to set aside for another such episode. At first that is the dry run's bound, which gives way to experience.
    pub fn reserve_usd(self, bound_usd: f64) -> f64 {
        (2.0 * self.mean_usd()).max(bound_usd / f64::from(self.count + 1).powi(2))
    }

    fn mean_usd(self) -> f64 {
        self.total_usd / f64::from(self.count.max(1))
    }
}
