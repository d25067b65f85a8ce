//! Which of a suite's tasks a run does.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;

use super::options::{RunOptions, Shard};
use super::plan::{Fields, PlannedTask};
use crate::base::content_hash;
use crate::base::error::{Error, Result};
use crate::episode::Assignment;
use crate::office::files::layout;

/// A task with its place in its task set.
type Placed = (usize, Arc<PlannedTask>);

/// The tasks, and the settings that say how they were chosen. Nothing is paid for that could not then be scored.
pub fn choose(
    tasks: Vec<Arc<PlannedTask>>,
    options: &RunOptions,
) -> Result<(Vec<Arc<PlannedTask>>, Fields)> {
    let all = || tasks.iter().map(|it| it.assignment());
    let is_in = |task: &Assignment, domain: &String| {
        [&task.domain, layout::short_domain_name(&task.domain)].contains(&domain.as_str())
    };
    if let Some(name) = options.domains.iter().find(|domain| !all().any(|task| is_in(task, domain)))
    {
        let mut known: Vec<_> = all().map(|task| task.domain.clone()).collect();
        known.dedup();
        return Err(Error::Unknown { kind: "domain", name: name.clone(), known });
    }
    // Shell tasks of v0.2 used to have their split twice.
    let ids: Vec<_> = options
        .task_ids
        .iter()
        .map(|id| id.replace("os-std-std-", "os-std-").replace("os-dev-dev-", "os-dev-"))
        .collect();
    if let Some(id) = ids.iter().find(|id| all().all(|task| task.task_id != **id)) {
        return Err(Error::unknown_task(
            id,
            &all().map(|it| it.task_id.clone()).collect::<Vec<_>>(),
        ));
    }
    let is_chosen = |task: &Assignment| {
        (options.domains.is_empty() && ids.is_empty())
            || options.domains.iter().any(|domain| is_in(task, domain))
            || ids.contains(&task.task_id)
    };
    let Shard { index, count } = options.shard.unwrap_or(Shard { index: 1, count: 1 });
    let of_part = |tasks: &[Arc<PlannedTask>]| {
        let chosen = tasks.iter().cloned().enumerate().filter(|(_, it)| is_chosen(it.assignment()));
        let chosen = chosen.take(options.limit.unwrap_or(usize::MAX)).collect();
        match options.sample {
            Some(size) => sample(chosen, size, options.seed),
            None => chosen,
        }
    };
    let chosen: Vec<_> =
        tasks.chunk_by(|left, right| left.part == right.part).flat_map(of_part).collect();
    let mut settings = Fields::new();
    settings.extend(options.sample.map(|size| ("sample".to_owned(), json!({"size": size.min(chosen.len()), "seed": options.seed, "domains": options.domains}))));
    settings.extend(options.failures_of.iter().map(|run| ("failures_of".to_owned(), json!(run))));
    // By the place in the whole task set, so that shards never overlap, whatever else each was asked for.
    let chosen: Vec<_> =
        chosen.into_iter().filter(|(at, _)| at % count == index - 1).map(|it| it.1).collect();

    match chosen.iter().find_map(|it| Some((&it.assignment().task_id, it.task.obstacle.as_ref()?)))
    {
        Some((id, obstacle)) => Err(Error::Setting(format!("task `{id}` {obstacle}"))),
        None if chosen.is_empty() => Err(Error::Setting("no task is chosen".to_owned())),
        None => Ok((chosen, settings)),
    }
}

/// Each stratum's tasks are shuffled and spread evenly from 0 to 1, and the lowest of all are taken. So every task is as
/// likely as any other, and a smaller sample is a part of a larger one. Hashes stand in for a generator, which could change.
fn sample(tasks: Vec<Placed>, size: usize, seed: u64) -> Vec<Placed> {
    let draw =
        |name: &str| u32::from_str_radix(&content_hash(&(seed, name))[..8], 16).unwrap_or_default();
    let mut strata = IndexMap::<_, Vec<_>>::new();
    tasks.into_iter().for_each(|it| strata.entry(it.1.task.stratum.clone()).or_default().push(it));
    let mut spread = Vec::new();
    // Steps of the golden ratio keep neighbours apart, so that a sample of few strata still has every domain.
    let offsets = std::iter::successors(Some(draw("")), |it| Some(it.wrapping_add(0x9e37_79b9)));
    for (offset, mut tasks) in offsets.zip(strata.into_values()) {
        tasks.sort_by_cached_key(|it| draw(&it.1.assignment().task_id));
        let (offset, count) = (u64::from(offset), tasks.len() as u64);
        spread.extend(
            (0..).zip(tasks).map(|(rank, task): (u64, _)| (((rank << 32) + offset) / count, task)),
        );
    }
    spread.sort_by_key(|it| it.0);
    let mut taken: Vec<_> = spread.into_iter().take(size).map(|it| it.1).collect();
    taken.sort_by_key(|it| it.0);
    taken
}
