//! Which of a suite's tasks a run does, and in what order.

use std::sync::Arc;

use indexmap::IndexMap;
use workbench_core::content_hash;
use workbench_core::episode::{Assignment, SampleSpec, Settings};
use workbench_core::error::{Error, Result};

use super::options::{RunOptions, Shard};
use super::plan::PlannedTask;
use super::suite::LoadedSuite;

/// The tasks of a run.
pub struct Choice {
    /// In the suite's order.
    pub tasks: Vec<Chosen>,
    /// The settings that say how they were chosen.
    pub settings: Settings,
    /// Whether they are a whole suite or a `--sample`, so that the first so many to be drawn are a fair sample.
    pub is_drawn_fairly: bool,
}

/// A task of a run, with its place in the draw.
pub struct Chosen {
    pub task: Arc<PlannedTask>,
    /// Where it stands in its task set, from 0.
    index: usize,
    /// Where it comes in the order in which its task set is drawn, from 1.
    pub place: usize,
    /// The same as a share of those that are drawn, by which several task sets advance together.
    pub share: f64,
}

/// Chooses among all of a suite's tasks. It fails on one that could not be scored, so that nothing is paid for it.
pub fn choose(
    tasks: Vec<Arc<PlannedTask>>,
    suite: &LoadedSuite,
    options: &RunOptions,
) -> Result<Choice> {
    let all = || tasks.iter().map(|it| it.assignment());
    let short_names: Vec<(&str, &str)> =
        suite.sets.iter().flat_map(|it| it.short_domain_names).copied().collect();
    let is_in = |task: &Assignment, domain: &String| {
        task.domain == *domain
            || short_names
                .iter()
                .any(|(long, short)| *long == task.domain && *short == domain.as_str())
    };
    if let Some(name) = options.domains.iter().find(|domain| !all().any(|task| is_in(task, domain)))
    {
        let mut known: Vec<_> = all().map(|task| task.domain.clone()).collect();
        known.dedup();
        return Err(Error::Unknown { kind: "domain", name: name.clone(), known });
    }
    let ids = &options.task_ids;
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
    let mut chosen = Vec::new();
    let mut num_eligible = 0;
    for task_set in tasks.chunk_by(|left, right| left.set_index == right.set_index) {
        let eligible = task_set.iter().cloned().enumerate();
        let eligible = eligible.filter(|(_, it)| is_chosen(it.assignment()));
        let eligible: Vec<_> = eligible.take(options.limit.unwrap_or(usize::MAX)).collect();
        num_eligible += eligible.len();
        chosen.extend(draw(eligible, options.sample.unwrap_or(usize::MAX), options.seed));
    }

    let mut settings = Settings::default();
    if let Some(size) = options.sample {
        let size = size.min(chosen.len());
        settings.set_sample(&SampleSpec {
            size,
            seed: options.seed,
            domains: options.domains.clone(),
        });
    }
    if let Some(run_id) = &options.failures_of {
        settings.set("failures_of", run_id.as_str());
    }
    // By the place in the whole task set, so that shards never overlap, whatever else each was asked for.
    if let Some(Shard { index, count }) = options.shard {
        chosen.retain(|it| it.index % count == index - 1);
    }

    for Chosen { task, .. } in &chosen {
        if let Some(obstacle) = &task.task.obstacle {
            return Err(Error::Setting(format!("task `{}` {obstacle}", task.assignment().task_id)));
        }
    }
    if chosen.is_empty() {
        return Err(Error::Setting("no task is chosen".to_owned()));
    }
    let is_sample = options.sample.is_some() && ids.is_empty() && options.limit.is_none();
    Ok(Choice {
        tasks: chosen,
        settings,
        is_drawn_fairly: is_sample || num_eligible == tasks.len(),
    })
}

/// Draws `size` of the tasks, each of which comes after its index. Each stratum's tasks are shuffled and spread evenly
/// from 0 to 1, and the lowest of all are taken. So every task is as likely as any other, and a smaller sample is a
/// part of a larger one. Hashes stand in for a generator, which could change.
fn draw(tasks: Vec<(usize, Arc<PlannedTask>)>, size: usize, seed: u64) -> Vec<Chosen> {
    let random =
        |name: &str| u32::from_str_radix(&content_hash(&(seed, name))[..8], 16).unwrap_or_default();
    let mut strata = IndexMap::<_, Vec<_>>::new();
    for (index, planned) in tasks {
        strata.entry(planned.task.stratum.clone()).or_default().push((index, planned));
    }
    let mut spread = Vec::new();
    // Steps of the golden ratio keep neighbours apart, so that a sample of few strata still has every domain.
    let offsets = std::iter::successors(Some(random("")), |it| Some(it.wrapping_add(0x9e37_79b9)));
    for (offset, mut tasks) in offsets.zip(strata.into_values()) {
        tasks.sort_by_cached_key(|it| random(&it.1.assignment().task_id));
        let offset = u64::from(offset);
        let count = tasks.len() as u64;
        spread.extend(
            (0..).zip(tasks).map(|(rank, task): (u64, _)| (((rank << 32) + offset) / count, task)),
        );
    }
    spread.sort_by_key(|it| it.0);
    spread.truncate(size);
    let count = spread.len() as f64;
    let chosen = |(at, (_, (index, task))): (usize, _)| Chosen {
        task,
        index,
        place: at + 1,
        share: at as f64 / count,
    };
    let mut drawn: Vec<_> = spread.into_iter().enumerate().map(chosen).collect();
    drawn.sort_by_key(|it| it.index);
    drawn
}
