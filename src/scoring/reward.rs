//! Rewards for training: a rule set's verdict as a number, with its parts.

use serde::Serialize;
use workbench_core::error::{Error, Result};

use super::judge::{Attempt, Scorer, SuiteKey, with_query};

/// Scores episodes of any number of suites together.
pub struct Rewarder(Scorer);

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Reward {
    pub reward: f64,
    pub correct: bool,
    pub side_effect: bool,
    /// The share of the answer key's changes that were made.
    pub progress: f64,
}

impl Rewarder {
    /// `rules` is a rule set's SQL.
    pub fn new(rules: &str) -> Result<Self> {
        let scorer = Scorer::new(rules)?;
        scorer.store.run_script(sql!("views/effects"))?;
        scorer.store.run_script(sql!("scoring/rewards", "pairs"))?;
        scorer.store.run_script(&with_query(sql!("scoring/rewards", "parts"), rules))?;
        Ok(Rewarder(Scorer { query: sql!("scoring/rewards", "plain").to_owned(), ..scorer }))
    }

    /// `select` gives each row of the view `parts` its `episode_id` and a `reward`.
    pub fn shaped_by(self, select: &str) -> Result<Self> {
        let query = with_query(sql!("scoring/rewards", "shaped"), select);
        self.0.store.check(&query)?;
        Ok(Rewarder(Scorer { query, shares_verdicts: false, ..self.0 }))
    }

    pub(crate) fn rewards(&self, attempts: &[(&SuiteKey, &Attempt)]) -> Result<Vec<Reward>> {
        let rewards = self.0.rows(attempts, |row| {
            Ok(Reward {
                reward: row.get::<_, Option<f64>>(1)?.unwrap_or(f64::NAN),
                correct: row.get(2)?,
                side_effect: row.get(3)?,
                progress: row.get(4)?,
            })
        })?;
        if rewards.iter().any(|it| !it.reward.is_finite()) {
            return Err(Error::Setting(
                "the reward file gives no number for this episode".to_owned(),
            ));
        }
        Ok(rewards)
    }
}
