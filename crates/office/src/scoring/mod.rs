//! Turns WorkBench's actions into verdicts: Rust replays them into row changes, and a rule set in SQL judges those.
//!
//! There is one path for it. A `Replayer` makes a batch of episodes into rows, and `JudgeTables` runs a rule set over
//! them in memory. A [`Judge`] or a `RuleRewarder` returns the answers, and the [`RuleScorer`] appends them to the store
//! with those rows. Only a user's rule set is run in the store itself, since it may read any view there.

mod allowed;
mod answer;
mod check;
mod compared;
mod judge;
mod judge_tables;
mod key_writes;
mod log;
mod new_episodes;
mod record;
mod replay;
mod replayer;
mod reward;
mod rule_scorer;
mod suite_key;
mod trace;
mod users_rules;

pub(crate) use answer::{UNSPACED_LETTER, plain};
pub use judge::{Attempt, Judge, Judgement};
pub use replay::{is_read, key_error};
pub(crate) use reward::RuleRewarder;
pub use rule_scorer::{RuleScorer, RuleSet, rule_sets};
pub use suite_key::SuiteKey;

/// The name and the SQL of each rule set that comes with the program.
pub const BUILT_IN_RULES: [(&str, &str); 3] = [
    ("2026", sql!("scoring/rules/2026")),
    ("2024", sql!("scoring/rules/2024")),
    ("robust", sql!("scoring/rules/robust")),
];

/// The scripts that define the scorer's macros and views, for the store to install among its own.
pub mod views {
    /// `python_lower` and `fold_case`.
    pub const RULE_MACROS: &str = sql!("views/rule_macros");
    /// The store's episodes and rows, in the form that [`SCORING`] reads.
    pub const JUDGED: &str = sql!("views/judged");
    /// The `scoring` views, which a rule set reads.
    pub const SCORING: &str = sql!("views/scoring");
    /// The `state_diffs` view. It needs `internal.office_episodes`.
    pub const STATE_DIFFS: &str = sql!("views/state_diffs");
    /// What a replay did, and how much of that another did too.
    pub const EFFECTS: &str = sql!("views/effects");
}
