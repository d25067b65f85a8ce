//! Rust replays, SQL judges. This replays what is new in the store and runs each rule set over it.
//!
//! It reads nothing but the store, so everything that it makes can be made again from there.

mod answer;
mod attempts;
mod check;
mod engine;
mod judge;
mod record;
mod replay;
mod reward;

use std::ops::Range;

use duckdb::ToSql;

pub use engine::{BUILT_IN_RULES, RuleSet, engine_hash, forget_scores, install_engine};
pub(crate) use judge::SuiteKey;
pub use judge::{Attempt, Judge, Judgement};
pub use replay::{is_read, key_error};
pub use reward::{Reward, Rewarder};

use crate::base::error::{Error, Result};
use crate::base::event::{Event, Observer};
use crate::store::Store;
use attempts::Replayer;

/// How many ids are replayed or scored together, which bounds memory.
const WINDOW: usize = 100_000;

/// Replays the new answer keys and episodes, and scores them under our own rule sets.
pub fn score_new(store: &Store, observer: &Observer) -> Result<()> {
    let state = store.state()?;
    let ours: Vec<_> =
        BUILT_IN_RULES.iter().flat_map(|(name, sql)| [name as &dyn ToSql, sql]).collect();
    let mut replayer = Replayer::default();
    for_each_window(store, state.replayed_below..state.next_id, "replaying", observer, |ids| {
        replayer.replay(store, ids)?;
        if !has_episodes(store)? {
            return Ok(());
        }
        store.run_script(sql!("scoring/flags"))?;
        store.run_script(sql!("scoring/begin_sharing"))?;
        // As one statement, so that DuckDB runs them side by side.
        store.execute(sql!("scoring/judge_by_ours"), &ours)?;
        store.run_script(sql!("scoring/share_verdicts"))?;
        match store.values(sql!("scoring/check_window"), &[])?.pop() {
            Some(num_episodes @ 1..) => Err(Error::Unjudged { num_episodes }),
            _ => Ok(()),
        }
    })?;
    store.run_script(sql!("scoring/idle_keys"))?;
    store.run_script(sql!("scoring/steps", "mark_replayed"))
}

/// Whether a store that counts as scored lacks some verdicts, or has too many.
pub fn needs_mending(store: &Store) -> Result<bool> {
    let state = store.state()?;
    Ok(state.scored_below == Some(state.next_id)
        && store.values::<bool>(sql!("scoring/has_every_verdict"), &[])? != [true])
}

/// Scores what is new under each user's rule set, and returns those that fail, with the cause.
///
/// Each has a transaction of its own, because an error would abort a shared one.
pub fn score_new_by_users_rules(
    store: &Store,
    observer: &Observer,
) -> Result<Vec<(RuleSet, String)>> {
    let mut failures = Vec::new();
    for rule_set in rule_sets(store)?.into_iter().filter(|it| it.source.is_some()) {
        match store.transaction(|| judge(store, &rule_set, observer)) {
            Err(error) if error.is_about_the_store() => return Err(error),
            Err(error) => {
                store.run_script(sql!("scoring/steps", "widen"))?;
                let cause = located(store, &rule_set, error);
                failures.push((rule_set, cause));
            }
            Ok(()) => {}
        }
    }
    Ok(failures)
}

/// Without any, nothing may be inserted; `share_verdicts.sql` says why.
fn has_episodes(store: &Store) -> Result<bool> {
    Ok(!store.values::<bool>(sql!("scoring/steps", "has_episodes"), &[])?.is_empty())
}

pub fn rule_sets(store: &Store) -> Result<Vec<RuleSet>> {
    store.records(sql!("scoring/steps", "rule_sets"), &[])
}

/// DuckDB quotes the statement that runs a rule set, where its author needs the rule set's own line.
fn located(store: &Store, rule_set: &RuleSet, error: Error) -> String {
    let message = error.to_string();
    match message.split_once("\n\nLINE ") {
        // Checking a script would run all but its last statement.
        Some((cause, _)) if cause.contains("Expected a single SELECT") => cause.to_owned(),
        Some((cause, _)) => {
            store.check(&rule_set.sql).err().map_or(cause.to_owned(), |it| it.to_string())
        }
        None => message,
    }
}

fn judge(store: &Store, rule_set: &RuleSet, observer: &Observer) -> Result<()> {
    let end = store.state()?.next_id;
    for_each_window(store, rule_set.scored_below..end, "scoring", observer, |_| {
        // It is run even on no episodes, so that a fault in it shows at once.
        store.execute(sql!("scoring/judge"), &[&rule_set.sql])?;
        if !has_episodes(store)? {
            return Ok(());
        }
        if let Some(message) = store.values(sql!("scoring/check_judged"), &[])?.pop() {
            return Err(Error::Sql { message, tables: Vec::new() });
        }
        store.execute(sql!("scoring/keep_judged"), &[&rule_set.rules])
    })?;
    store.execute(sql!("scoring/steps", "mark_scored"), &[&rule_set.rules, &end])
}

/// Runs `work` for each part of `ids`, while the `scoring` views show only that part.
fn for_each_window(
    store: &Store,
    ids: Range<i64>,
    stage: &'static str,
    observer: &Observer,
    mut work: impl FnMut(Range<i64>) -> Result<()>,
) -> Result<()> {
    let total = ids.end.abs_diff(ids.start);
    let outcome = ids.clone().step_by(WINDOW).try_for_each(|start| {
        observer(Event::Progress { stage, done: start.abs_diff(ids.start), total });
        let end = ids.end.min(start + WINDOW as i64);
        store.execute(sql!("scoring/steps", "narrow"), &[&start, &end])?;
        work(start..end)
    });
    observer(Event::Progress { stage, done: total, total });
    outcome.and_then(|()| store.run_script(sql!("scoring/steps", "widen")))
}
