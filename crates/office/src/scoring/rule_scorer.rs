//! WorkBench's scorer, as the store sees it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use workbench_core::content_hash;
use workbench_core::database::Database;
use workbench_core::episode::{FailedRuleSet, Scorer, declaration};
use workbench_core::error::Result;
use workbench_core::event::Observer;

use super::{BUILT_IN_RULES, key_error, new_episodes, users_rules, views};
use crate::sandbox::{AUTONOMY, BRIEFING, Sandbox, Tool, with_clock};
use crate::stored;

/// Raise this with any change to what a replay yields, so that stores are scored again.
const REPLAY_VERSION: u32 = 6;

/// Scores the episodes of stored suites, by replaying them and running every rule set over the replays.
pub struct RuleScorer;

/// A rule set as the store has it.
#[derive(Debug, Deserialize, Serialize)]
pub struct RuleSet {
    /// Its name.
    pub rules: String,
    /// The workspace that it is from, and its path there. A built-in one has neither.
    pub source: Option<String>,
    pub path: Option<String>,
    pub sql: String,
    /// It has judged the episodes with ids below this.
    pub scored_below: i64,
}

/// The store's rule sets, in the order of their names.
pub fn rule_sets(store: &Database) -> Result<Vec<RuleSet>> {
    store.records(sql!("scoring/store", "rule_sets"), &[])
}

impl Scorer for RuleScorer {
    fn scoring_hash(&self) -> String {
        let scripts = [views::RULE_MACROS, views::SCORING, sql!("scoring/idle_keys")];
        let rules = BUILT_IN_RULES.map(|(_, sql)| sql);
        let lines = scripts.into_iter().chain(rules).flat_map(str::lines).map(str::trim);
        let code: Vec<_> = lines.filter(|line| !line.starts_with("--")).collect();
        content_hash(&(REPLAY_VERSION, code))
    }

    fn install_hash(&self) -> String {
        content_hash(&(BUILT_IN_RULES, tool_rows(), fixed_characters()))
    }

    fn install(&self, store: &Database) -> Result<()> {
        store.run_script(sql!("scoring/store", "forget_installed"))?;
        store.append("tools", &tool_rows())?;
        store.execute(sql!("scoring/store", "set_fixed_characters"), &[&fixed_characters()])?;
        stored::make_own_views(store)?;
        let scored_below = new_episodes::first_new_id(store)?;
        let built_in = BUILT_IN_RULES.map(|(rules, sql)| RuleSet {
            rules: rules.to_owned(),
            source: None,
            path: None,
            sql: sql.to_owned(),
            scored_below,
        });
        store.append("rule_sets", &built_in)
    }

    fn needs_mending(&self, store: &Database) -> Result<bool> {
        Ok(store.values::<bool>(sql!("scoring/store", "lacks_verdicts"), &[])? == [true])
    }

    /// It also tries every answer key afresh, since other tools may read one otherwise.
    fn forget_scores(&self, store: &Database) -> Result<()> {
        store.run_script(sql!("scoring/store", "forget_scores"))?;
        for stored_suite in stored::suites(store)? {
            for domain in stored::sandbox_domains(store, &stored_suite, None)? {
                let suite = stored::suite_of_domain(store, &stored_suite, &domain)?;
                for task in &suite.tasks {
                    let error = key_error(&suite.sandbox, task);
                    if error != task.key_error {
                        store.execute(
                            sql!("scoring/store", "set_key_error"),
                            &[&stored_suite.suite_id, &task.task_id, &error],
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    fn score_new(&self, store: &Database, observer: &Observer) -> Result<()> {
        new_episodes::score(store, observer)
    }

    fn score_by_users_rules(
        &self,
        store: &Database,
        observer: &Observer,
    ) -> Result<Vec<FailedRuleSet>> {
        users_rules::score(store, observer)
    }
}

/// The rows of the `tools` view.
fn tool_rows() -> Vec<Value> {
    let row = |tool: &Tool| {
        json!({
            "tool": tool.name,
            "toolkit": tool.toolkit(),
            "is_write": tool.is_write(),
            "description": tool.description,
            "parameters": tool.parameters.iter().map(|it| it.name).collect::<Vec<_>>(),
        })
    };
    Tool::all().map(row).collect()
}

/// The length of the system prompt and the tool list. Upstream's cost estimate adds its own to every step, and ours
/// stand in for them.
fn fixed_characters() -> usize {
    let tools: Value =
        Tool::all().map(|it| declaration(it.name, it.description, &it.schema())).collect();
    // Upstream's JSON has a space after each comma and colon.
    let lines = format!("{tools:#}");
    let length = |line: &str| line.trim_start().chars().count() + usize::from(line.ends_with(','));
    with_clock(&format!("{BRIEFING} {AUTONOMY}"), Sandbox::DEFAULT_CLOCK).chars().count()
        + lines.lines().map(length).sum::<usize>()
}
