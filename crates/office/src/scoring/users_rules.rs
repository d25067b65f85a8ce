//! Runs the users' own rule sets. They run in the store, since one may read any view there and other rule sets' verdicts.

use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::episode::FailedRuleSet;
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};

use super::rule_scorer::{RuleSet, rule_sets};

/// How many ids a rule set judges together, which bounds its memory.
const BATCH_SIZE: i64 = 100_000;

/// The episodes with ids from the first to the last.
#[derive(Deserialize)]
struct IdRange {
    first_id: i64,
    last_id: i64,
}

const NO_EPISODES: IdRange = IdRange { first_id: 0, last_id: -1 };

/// Scores what is new to each user's rule set, in the order of their names, and returns those that fail.
pub(super) fn score(store: &Database, observer: &Observer) -> Result<Vec<FailedRuleSet>> {
    let mut failures = Vec::new();
    for rule_set in rule_sets(store)? {
        let Some(source) = rule_set.source.clone() else { continue };
        let outcome = store.transaction(|| score_under(store, &rule_set, observer));
        // A rollback does not undo the narrowing of the views.
        let widened = store.run_script(sql!("scoring/users_rules", "show_all"));
        match outcome {
            Ok(()) => {}
            Err(error) if error.is_about_the_store() => return Err(error),
            Err(error) => {
                let cause = cause_of(store, &rule_set, &error);
                let path = rule_set.path.unwrap_or_default();
                failures.push(FailedRuleSet { source, path, cause });
            }
        }
        widened?;
    }
    Ok(failures)
}

fn score_under(store: &Database, rule_set: &RuleSet, observer: &Observer) -> Result<()> {
    let batches: Vec<IdRange> = store
        .records(sql!("scoring/users_rules", "batches"), &[&rule_set.scored_below, &BATCH_SIZE])?;
    if batches.is_empty() {
        // It is run even so, for a fault in it to show at once.
        judge(store, rule_set, &NO_EPISODES)?;
    } else {
        let total = batches.len() as u64;
        let outcome = (0..).zip(&batches).try_for_each(|(done, ids)| {
            observer(Event::Progress { stage: "scoring", done, total });
            judge(store, rule_set, ids)?;
            keep_verdicts(store, rule_set)
        });
        observer(Event::Progress { stage: "scoring", done: total, total });
        outcome?;
    }
    store.execute(sql!("scoring/users_rules", "mark_scored"), &[&rule_set.rules])
}

/// Narrows the `scoring` views to these episodes, and leaves the rule set's answer in a temporary table.
fn judge(store: &Database, rule_set: &RuleSet, ids: &IdRange) -> Result<()> {
    store.execute(sql!("scoring/users_rules", "set_first_id"), &[&ids.first_id])?;
    store.execute(sql!("scoring/users_rules", "set_last_id"), &[&ids.last_id])?;
    store.execute(sql!("scoring/users_rules", "judge"), &[&rule_set.sql])
}

/// Stores the answer that [`judge`] left, unless it is not one verdict for each episode.
fn keep_verdicts(store: &Database, rule_set: &RuleSet) -> Result<()> {
    if let Some(message) = store.values(sql!("scoring/users_rules", "first_fault"), &[])?.pop() {
        return Err(Error::Sql { message });
    }
    store.execute(sql!("scoring/users_rules", "keep"), &[&rule_set.rules])
}

/// Why the rule set failed, for its author. DuckDB quotes the statement that ran it, so the rule set is checked again
/// by itself for its own line.
fn cause_of(store: &Database, rule_set: &RuleSet, error: &Error) -> String {
    let message = error.to_string();
    let Some((cause, _)) = message.split_once("\n\nLINE ") else { return message };
    // Checking a script would run all but its last statement.
    if cause.contains("Expected a single SELECT") {
        return cause.to_owned();
    }
    match store.check(&rule_set.sql) {
        Err(own_error) => own_error.to_string(),
        Ok(()) => cause.to_owned(),
    }
}
