//! Rust replays, SQL judges. This replays what is new in the store and runs each rule set over it.
//!
//! It reads nothing but the store, so everything that it makes can be made again from there.

mod engine;
mod replay;

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;
use serde::Deserialize;

pub use engine::{BUILT_IN_RULES, RuleSet, engine_hash, install_engine};
pub use replay::first_failure;

use crate::error::{Error, Result};
use crate::event::{Event, Observer};
use crate::store::Store;
use replay::{Encoders, ReplayRows};

/// How many ids are replayed or scored together, which bounds memory.
const WINDOW: i64 = 50_000;
/// How many replays a thread takes at a time.
const CHUNK: usize = 1_000;

#[derive(Deserialize)]
struct ActionList {
    replay_id: i64,
    suite_id: i64,
    actions: Vec<String>,
}

/// Replays the new answer keys and episodes, and scores them under our own rule sets.
pub fn score_new(store: &Store, observer: &Observer) -> Result<()> {
    let state = store.state()?;
    for_each_window(state.replayed_below..state.next_id, "replaying", observer, |ids| {
        replay(store, &ids)?;
        narrowed(store, &ids, || store.run_script(sql!("scoring/flags")))
    })?;
    store.execute(sql!("scoring/mark_replayed"), &[&state.next_id])?;
    rule_sets(store)?.iter().filter(|it| it.source.is_none()).try_for_each(|it| judge(store, it, observer))
}

/// Scores what is new under each user's rule set, and returns those that fail, with the cause.
///
/// Each has a transaction of its own, because an error would abort a shared one.
pub fn score_new_by_users_rules(store: &Store, observer: &Observer) -> Result<Vec<(RuleSet, Error)>> {
    let mut failures = Vec::new();
    for rule_set in rule_sets(store)?.into_iter().filter(|it| it.source.is_some()) {
        if let Err(error) = store.transaction(|| judge(store, &rule_set, observer)) {
            narrow(store, None)?;
            failures.push((rule_set, error));
        }
    }
    Ok(failures)
}

fn rule_sets(store: &Store) -> Result<Vec<RuleSet>> {
    store.records(sql!("scoring/rule_sets"), &[])
}

fn replay(store: &Store, ids: &Range<i64>) -> Result<()> {
    let lists: Vec<ActionList> = store.records(sql!("scoring/to_replay"), &[&ids.start, &ids.end])?;
    let mut sandboxes = HashMap::new();
    for suite in store.suites()? {
        if lists.iter().any(|list| list.suite_id == suite.suite_id) {
            sandboxes.insert(suite.suite_id, store.sandbox(&suite)?);
        }
    }
    let encoders = Encoders::new(store)?;
    let batches = lists.par_chunks(CHUNK).map(|chunk| {
        let mut rows = ReplayRows::default();
        for list in chunk {
            if let Some(sandbox) = sandboxes.get(&list.suite_id) {
                rows.replay(sandbox, list.replay_id, &list.actions);
            }
        }
        rows.encode(&encoders)
    });
    batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().try_for_each(|it| store.append_batch(it))
}

fn judge(store: &Store, rule_set: &RuleSet, observer: &Observer) -> Result<()> {
    let end = store.state()?.next_id;
    for_each_window(rule_set.scored_below..end, "scoring", observer, |ids| {
        narrowed(store, &ids, || {
            store.execute(sql!("scoring/judge"), &[&rule_set.sql])?;
            if let Some(message) = store.values(sql!("scoring/check_judged"), &[])?.pop() {
                return Err(Error::Sql { message, tables: Vec::new() });
            }
            store.execute(sql!("scoring/keep_judged"), &[&rule_set.rules])?;
            store.run_script("drop table temp.judged")
        })
    })?;
    store.execute(sql!("scoring/mark_scored"), &[&rule_set.rules, &end])
}

fn for_each_window(
    ids: Range<i64>,
    stage: &'static str,
    observer: &Observer,
    mut work: impl FnMut(Range<i64>) -> Result<()>,
) -> Result<()> {
    let progress = |at: i64| {
        observer(Event::Progress { stage, done: at.abs_diff(ids.start), total: ids.end.abs_diff(ids.start) })
    };
    for start in ids.clone().step_by(WINDOW as usize) {
        progress(start);
        work(start..ids.end.min(start + WINDOW))?;
    }
    progress(ids.end);
    Ok(())
}

/// Runs `work` while the `scoring` views show only these ids.
fn narrowed(store: &Store, ids: &Range<i64>, work: impl FnOnce() -> Result<()>) -> Result<()> {
    narrow(store, Some(ids))?;
    work()?;
    narrow(store, None)
}

fn narrow(store: &Store, ids: Option<&Range<i64>>) -> Result<()> {
    store.execute(sql!("scoring/narrow"), &[&ids.map(|it| it.start), &ids.map(|it| it.end)])
}
