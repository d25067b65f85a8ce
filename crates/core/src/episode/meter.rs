//! How an episode's requests are paid for: each asks first, and is counted whatever becomes of it.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::Outage;
use super::journal::Usage;

/// Money that is set aside for a request in flight, until this is dropped.
pub type Reservation = Box<dyn Send>;

/// Whoever keeps a run's budget and its record of spending. A `model` is a name in the registry.
pub trait Account: Send + Sync {
    /// Waits until a request fits in the budget, or fails if it never will. `at_most` is its usage with the longest reply.
    fn admit<'a>(
        &'a self,
        model: &'a str,
        at_most: Usage,
    ) -> BoxFuture<'a, Result<Reservation, Outage>>;

    /// Counts what a request used, and returns that with its cost. `None` stands for the agent's own model.
    fn record(&self, model: Option<&str>, usage: Usage) -> Usage;
}

/// An episode's [`Account`], if anybody keeps one. Without one, every request is admitted and none is counted.
#[derive(Clone, Default)]
pub struct Meter(pub Option<Arc<dyn Account>>);

impl Meter {
    pub async fn admit(&self, model: &str, at_most: Usage) -> Result<Reservation, Outage> {
        match &self.0 {
            Some(account) => account.admit(model, at_most).await,
            None => Ok(Box::new(())),
        }
    }

    pub fn record(&self, model: Option<&str>, usage: Usage) -> Usage {
        self.0.as_ref().map_or(usage, |account| account.record(model, usage))
    }
}
