//! What the library has to say while it works. It never prints.

/// A piece of news that the library gives to an [`Observer`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Something was done or chosen that the user did not spell out.
    Notice(String),
    /// Long work has come this far. It is over when `done` reaches `total`.
    Progress { stage: &'static str, done: u64, total: u64 },
    /// A run has ended this many attempts, some of which left their task open. It is over when `done`
    /// reaches `total`. Its cost is known if its model has a price.
    Running { done: u64, total: u64, num_open: u64, spent_microdollars: Option<u64> },
    /// The mean score of the episodes that the run of this name has ended since it was started or resumed.
    ScoreSoFar { run: String, percent: u8 },
}

/// The caller's function that receives each event, from any thread.
pub type Observer = dyn Fn(Event) + Send + Sync;
pub type SharedObserver = std::sync::Arc<Observer>;
