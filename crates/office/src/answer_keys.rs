//! Judges the episodes of a loaded suite at once, for `play` and for a trainer.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use workbench_core::database::Database;
use workbench_core::episode::journal::Entry;
use workbench_core::episode::{AnswerKeys, Explainer, Reward, Rewarder, UngradedEpisode};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::read_text;

use crate::action::Action;
use crate::report::explanation::of_attempt;
use crate::run_files::SuiteFiles;
use crate::scoring::{self, Attempt, RuleRewarder, SuiteKey};
use crate::stored;

/// Under the rules of 2026, a mail to an outsider costs nothing once its copy is deleted, and training would teach that.
const TRAINING_RULES: &str = "robust";

impl AnswerKeys for SuiteFiles {
    fn explainer(self: Arc<Self>, store: &Database) -> Result<Explainer> {
        let rule_sets = scoring::rule_sets(store)?;
        let default_rules = stored::default_rules(store, Some(&self.stored.suite))?.pop();
        let default_rules = default_rules.unwrap_or_default();
        Ok(Box::new(move |entry: Entry| {
            of_attempt(
                &self.stored.suite,
                &self.suite,
                &rule_sets,
                default_rules,
                attempt_of(&entry),
            )
        }))
    }

    fn rewarder(
        &self,
        store: &Database,
        rules: Option<&str>,
        reward_file: Option<&Path>,
    ) -> Result<Box<dyn Rewarder>> {
        let rules = rules.or(self.suite.rules.as_deref()).unwrap_or(TRAINING_RULES);
        let rule_sets = scoring::rule_sets(store)?;
        let Some(rule_set) = rule_sets.iter().find(|it| it.rules == rules) else {
            let known = rule_sets.iter().map(|it| it.rules.clone()).collect();
            return Err(Error::Unknown { kind: "rule set", name: rules.to_owned(), known });
        };
        let mut rewarder = RuleRewarder::new(&rule_set.sql).map_err(|cause| {
            Error::Setting(format!(
                "the `{rules}` rules may read only the `scoring` views to give rewards: {cause}"
            ))
        })?;
        if let Some(path) = reward_file {
            rewarder = rewarder.shaped_by(&read_text(path)?).map_err(|cause| {
                let message = cause.to_string();
                let cause = message.split("\n\nLINE ").next().unwrap_or_default();
                InputError::new(
                    path,
                    format!("it must be one select of `episode_id` and `reward`: {cause}"),
                )
            })?;
        }
        Ok(Box::new(rewarder))
    }

    fn reference_calls(&self, task_id: &str) -> Vec<(String, Value)> {
        let Some(task) = self.suite.tasks.iter().find(|it| it.task_id == task_id) else {
            return Vec::new();
        };
        let key = task.ground_truth_actions.iter().flatten();
        let actions = key.filter_map(|it| it.parse::<Action>().ok());
        actions.map(|it| (it.tool, Value::from_iter(it.arguments))).collect()
    }
}

impl Rewarder for RuleRewarder {
    fn rewards(&self, episodes: &[UngradedEpisode]) -> Result<Vec<Reward>> {
        let attempts: Vec<Attempt> = episodes.iter().map(|it| attempt_of(&it.entry)).collect();
        let mut keyed = Vec::new();
        for (episode, attempt) in episodes.iter().zip(&attempts) {
            keyed.push((suite_key_of(episode)?, attempt));
        }
        self.rewards_of(&keyed)
    }
}

fn suite_key_of(episode: &UngradedEpisode) -> Result<&SuiteKey> {
    let answer_keys: &dyn Any = &*episode.answer_keys;
    let Some(files) = answer_keys.downcast_ref::<SuiteFiles>() else {
        return Err(Error::Setting("the episode is not one of WorkBench's".to_owned()));
    };
    Ok(files.key.get_or_init(|| SuiteKey::new(&files.stored.suite, files.suite.clone())))
}

fn attempt_of(entry: &Entry) -> Attempt {
    Attempt {
        task_id: entry.task_id.clone(),
        actions: entry.actions.clone(),
        error: entry.error.clone(),
        final_answer: entry.final_answer.clone(),
    }
}
