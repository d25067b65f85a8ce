//! How a benchmark scores its episodes once they are in the store.

use crate::database::Database;
use crate::error::Result;
use crate::event::Observer;

/// Scores stored episodes, for a benchmark whose environments give no grade of their own.
///
/// It reads nothing but the store, so all that it makes can be made again from there.
pub trait Scorer: Sync {
    /// Differs between two builds that could give an episode different scores. A store is scored again when it changes.
    fn scoring_hash(&self) -> String;

    /// Differs between two builds whose [`Scorer::install`] would leave different things in a store.
    fn install_hash(&self) -> String;

    /// Puts its built-in rule sets and tools in the place of those that the store has. Their scores stay.
    fn install(&self, store: &Database) -> Result<()>;

    /// Whether a store that counts as scored has too few of its scores, or too many.
    fn needs_mending(&self, store: &Database) -> Result<bool>;

    /// Deletes all that it has derived, so that every episode is new to it again.
    fn forget_scores(&self, store: &Database) -> Result<()>;

    /// Scores the new episodes under its built-in rule sets, and fails unless each gets its scores. The caller must
    /// have a transaction open.
    fn score_new(&self, store: &Database, observer: &Observer) -> Result<()>;

    /// Scores the new episodes under each of the users' rule sets, and returns those that fail. The caller must have
    /// no transaction open: each rule set gets its own, since an error would abort a shared one.
    fn score_by_users_rules(
        &self,
        store: &Database,
        observer: &Observer,
    ) -> Result<Vec<FailedRuleSet>>;
}

/// A user's rule set that gave no verdicts.
#[derive(Debug)]
pub struct FailedRuleSet {
    /// The workspace that it is from.
    pub source: String,
    /// Its file in that workspace.
    pub path: String,
    pub cause: String,
}
