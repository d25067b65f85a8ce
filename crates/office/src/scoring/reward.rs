//! Rewards for training: a rule set's verdict as a number, with its parts.

use workbench_core::episode::Reward;
use workbench_core::error::{Error, Result};

use super::judge::{Attempt, answer_each};
use super::judge_tables::{JudgeTables, with_select};
use super::replayer::Unit;
use super::suite_key::SuiteKey;
use super::views;

/// Gives rewards to episodes of any number of suites together.
pub struct RuleRewarder {
    tables: JudgeTables,
    query: String,
    unit: Unit,
}

impl RuleRewarder {
    /// Rewards of 1 for what the rule set whose SQL is `rules` calls correct, and of 0 for the rest.
    pub fn new(rules: &str) -> Result<Self> {
        let tables = JudgeTables::new()?;
        tables.database.run_script(views::EFFECTS)?;
        tables.database.run_script(sql!("scoring/rewards", "with_keys"))?;
        tables.database.run_script(&with_select(sql!("scoring/rewards", "parts"), rules))?;
        let query = sql!("scoring/rewards", "plain").to_owned();
        tables.plan(&query)?;
        Ok(RuleRewarder { tables, query, unit: Unit::for_rules(rules) })
    }

    /// Takes the rewards from `select`, which gives each row of the view `parts` its `episode_id` and a `reward`.
    pub fn shaped_by(self, select: &str) -> Result<Self> {
        let query = with_select(sql!("scoring/rewards", "shaped"), select);
        self.tables.plan(&query)?;
        Ok(RuleRewarder { tables: self.tables, query, unit: Unit::Episode })
    }

    /// The reward for each attempt, in order.
    pub fn rewards_of(&self, attempts: &[(&SuiteKey, &Attempt)]) -> Result<Vec<Reward>> {
        let rewards = answer_each(&self.tables, &self.query, self.unit, attempts, |row| {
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
