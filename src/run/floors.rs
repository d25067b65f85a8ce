//! Plays a suite with no skill, to show what its scores are worth. Nothing is stored.

use futures::StreamExt;
use serde::Serialize;
use workbench_core::episode::{Ending, Outage, ReadyTask, Record, Services, Setup, ToolSelection};
use workbench_core::error::{Error, Result};
use workbench_core::event::Event;

use crate::import::Importer;

/// Each task set gets about so many random episodes.
const NUM_RANDOM_EPISODES: usize = 600;

/// An episode as the SQL macro `floors_of` takes it, or why a task set could not be played.
#[derive(Clone, Default, Serialize)]
pub struct Played {
    environment: &'static str,
    release: &'static str,
    task_set: String,
    obstacle: Option<String>,
    is_random: bool,
    kind: Option<String>,
    reward: Option<f64>,
}

/// Plays each task of a suite idly and at random. It gives nothing if the registry has no such suite.
pub fn play_without_skill(importer: &Importer, suite: &str) -> Result<Vec<Played>> {
    let mut all = Vec::new();
    let sets =
        importer.benchmarks.task_sets().filter(|(_, set)| set.split != "dev" && set.is_in(suite));
    for (benchmark, set) in sets {
        let blank = Played {
            environment: benchmark.name(),
            release: set.release,
            task_set: set.name.clone(),
            ..Played::default()
        };
        let setup = Setup {
            texts: benchmark.prompts().into_iter().collect(),
            changed_prompts: &Default::default(),
            tool_selection: ToolSelection::All,
            parameters: &Default::default(),
            seed: 0,
            benchmark: benchmark.name(),
            data: &importer.store,
        };
        let tasks = match benchmark.clone().load(&set, &setup) {
            Err(Error::Setting(cause)) => {
                all.push(Played { obstacle: Some(cause), ..blank });
                continue;
            }
            other => other?,
        };
        let observer = &importer.observer;
        let total = tasks.tasks.len() as u64;
        let num_trials = NUM_RANDOM_EPISODES.div_ceil(tasks.tasks.len().max(1)) as u32;
        let plays: Vec<_> = tasks
            .tasks
            .iter()
            .map(|task| play_task(task, tasks.max_turns, num_trials, &blank))
            .collect();
        let of_tasks =
            futures::stream::iter(plays).buffered(4).enumerate().map(|(done, played)| {
                observer(Event::Progress {
                    stage: blank.environment,
                    done: done as u64 + 1,
                    total,
                });
                played
            });
        all.extend(super::block_on(of_tasks.concat())?);
    }
    Ok(all)
}

/// Plays one task's trials. Trial 0 does nothing, and the others are random, where the environment has random moves.
async fn play_task(
    task: &ReadyTask,
    max_turns: u32,
    num_trials: u32,
    blank: &Played,
) -> Vec<Played> {
    let mut all = Vec::new();
    for trial in 0..=num_trials {
        let played = Played { is_random: trial > 0, ..blank.clone() };
        all.push(match play(task, max_turns, trial).await {
            Ok(Some(Record::Graded(grade))) => Played {
                reward: Some(grade.reward),
                kind: grade.result["type"].as_str().map(str::to_owned),
                ..played
            },
            Ok(_) => break,
            Err(outage) => return vec![Played { obstacle: Some(outage.to_string()), ..played }],
        });
    }
    all
}

async fn play(task: &ReadyTask, max_turns: u32, trial: u32) -> Result<Option<Record>, Outage> {
    let services = Services::new(Default::default(), 0, &task.assignment.task_id, trial);
    let mut random = fastrand::Rng::with_seed(services.seed);
    let mut environment = task.definition.start(services).await?;
    if let Some(record) = environment.record_at_start() {
        return Ok(Some(record));
    }
    for turn in 0..max_turns {
        let reply = if trial == 0 {
            environment.idle_reply()
        } else {
            environment.random_reply(random.u64(..))
        };
        match reply {
            Some(reply) => {
                if let Some(record) = environment.step(reply).await? {
                    return Ok(Some(record));
                }
            }
            None if turn == 0 && trial > 0 => return Ok(None),
            None => break,
        }
    }
    Ok(Some(environment.finish(Ending::Answered(String::new())).await))
}
