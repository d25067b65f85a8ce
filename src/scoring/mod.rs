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
mod replayer;
mod reward;

use std::ops::Range;

use duckdb::ToSql;
pub use engine::{BUILT_IN_RULES, ENGINE_HASH, RuleSet, forget_scores, install_engine};
pub(crate) use judge::SuiteKey;
pub use judge::{Attempt, Judge, Judgement};
pub use replay::{is_read, key_error};
use replayer::Replayer;
pub use reward::{Reward, Rewarder};
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, Observer};

use crate::store::Store;

/// How many ids are replayed together, or scored by a user's rule set, which bounds memory.
const WINDOW: usize = 100_000;

/// How many replays our own rule sets judge together. More take more memory, and are no faster.
const REPLAYS_AT_ONCE: usize = 30_000;

/// Replays the new answer keys and episodes, and scores them under our own rule sets.
pub fn score_new(store: &Store, observer: &Observer) -> Result<()> {
    let state = store.state()?;
    let new = state.replayed_below..state.next_id;
    if !new.is_empty() {
        let mut replayer = Replayer::new(store)?;
        for_each_window(new.clone(), "replaying", observer, |ids| replayer.replay(store, ids))?;
        let firsts = replayer.finish(store)?;
        let total = firsts.len() as u64;
        let progress = |done| observer(Event::Progress { stage: "scoring", done, total });
        let outcome = judge_by_ours(store, new, &firsts, progress);
        progress(total);
        outcome.and_then(|()| restore_settings(store))?;
    }
    store.run_script(sql!("scoring/idle_keys"))?;
    store.run_script(sql!("scoring/steps", "mark_replayed"))
}

/// A rollback does not undo what [`score_new`] sets, so this must follow one.
pub fn restore_settings(store: &Store) -> Result<()> {
    store.join_as_written(false)?;
    store.run_script(sql!("scoring/steps", "widen"))
}

/// Judges the episodes that have a replay of their own, and gives the others the same verdicts. Each join in the SQL
/// that this runs has its smaller side on the right.
fn judge_by_ours(
    store: &Store,
    new: Range<i64>,
    firsts: &[i64],
    progress: impl Fn(u64),
) -> Result<()> {
    let queries =
        BUILT_IN_RULES.map(|(name, sql)| [name.to_owned(), sql.replace("scoring.", "to_judge_")]);
    let queries: Vec<_> = queries.iter().flatten().map(|it| it as &dyn ToSql).collect();
    store.join_as_written(true)?;
    store.run_script(sql!("scoring/steps", "begin_judging"))?;
    for (at, ids) in firsts.chunks(REPLAYS_AT_ONCE).enumerate() {
        progress((at * REPLAYS_AT_ONCE) as u64);
        narrow(store, ids[0]..ids[ids.len() - 1] + 1)?;
        store.execute(sql!("scoring/judge_by_ours"), &queries)?;
    }
    narrow(store, new)?;
    if !firsts.is_empty() {
        for (rules, _) in BUILT_IN_RULES {
            store.execute(sql!("scoring/share_verdicts"), &[&rules])?;
        }
        store.run_script(sql!("scoring/flags"))?;
    }
    store.run_script(sql!("scoring/steps", "end_judging"))?;
    match store.values(sql!("scoring/check_scored"), &[])?.pop() {
        Some(num_episodes @ 1..) => Err(Error::Unjudged { num_episodes }),
        _ => Ok(()),
    }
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
    for_each_window(rule_set.scored_below..end, "scoring", observer, |ids| {
        narrow(store, ids)?;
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
    store.run_script(sql!("scoring/steps", "widen"))?;
    store.execute(sql!("scoring/steps", "mark_scored"), &[&rule_set.rules, &end])
}

/// Makes the `scoring` views show only these ids.
fn narrow(store: &Store, ids: Range<i64>) -> Result<()> {
    store.execute(sql!("scoring/steps", "narrow"), &[&ids.start, &ids.end])
}

fn for_each_window(
    ids: Range<i64>,
    stage: &'static str,
    observer: &Observer,
    mut work: impl FnMut(Range<i64>) -> Result<()>,
) -> Result<()> {
    let total = ids.end.abs_diff(ids.start);
    let outcome = ids.clone().step_by(WINDOW).try_for_each(|start| {
        observer(Event::Progress { stage, done: start.abs_diff(ids.start), total });
        work(start..ids.end.min(start + WINDOW as i64))
    });
    observer(Event::Progress { stage, done: total, total });
    outcome
}
