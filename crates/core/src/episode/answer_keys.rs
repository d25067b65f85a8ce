//! How an episode that ends without a grade gets its verdict at once, for `play` and for a trainer.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::journal::Entry;
use crate::database::Database;
use crate::error::Result;
use crate::report::Explanation;

/// What the episodes of a loaded task set are judged against, where its environments do not grade themselves.
///
/// Such an episode must follow from its task and its calls alone, since a trainer's server plays it again at will.
pub trait AnswerKeys: Any + Send + Sync {
    /// Reads from the store all that explaining an episode takes, so that the store is free during the episode.
    fn explainer(self: Arc<Self>, store: &Database) -> Result<Explainer>;

    /// What gives rewards to episodes of this set, and of the benchmark's others. `rules` and `reward_file` are what
    /// the user gave as `--rules` and `--reward`.
    fn rewarder(
        &self,
        store: &Database,
        rules: Option<&str>,
        reward_file: Option<&Path>,
    ) -> Result<Box<dyn Rewarder>>;

    /// The calls that solve a task, each as a tool's name and its arguments.
    fn reference_calls(&self, task_id: &str) -> Vec<(String, Value)>;
}

/// Judges and explains one episode that is in no store.
pub type Explainer = Box<dyn FnOnce(Entry) -> Result<Explanation>>;

/// Gives rewards to many episodes together, which may be of different task sets.
pub trait Rewarder: Send {
    /// The reward for each episode, in order.
    fn rewards(&self, episodes: &[UngradedEpisode]) -> Result<Vec<Reward>>;
}

/// An episode that has ended without a grade, with the answer keys of its set.
pub struct UngradedEpisode {
    pub answer_keys: Arc<dyn AnswerKeys>,
    pub entry: Entry,
}

/// What an episode earned, and the parts that this was made of.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Reward {
    pub reward: f64,
    pub correct: bool,
    pub side_effect: bool,
    /// The share of the answer key's changes that were made.
    pub progress: f64,
}
