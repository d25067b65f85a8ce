//! One episode in which the caller is the agent, a reply at a time. Nothing is stored.

use tokio::runtime::Runtime;
use workbench_core::episode::{Ending, Episode, Explainer, Observation, Reply, Turn};
use workbench_core::error::{Error, Result};

use super::why_no_verdict;
use crate::import::Importer;
use crate::report::Explanation;
use crate::run::plan::{AgentSpec, Plan};
use crate::run::{RunOptions, new_runtime};

/// An episode that is being played, with the name of its suite.
pub struct Game {
    pub suite: String,
    pub episode: Episode,
    /// Judges the episode if it ends without a grade.
    explainer: Option<Explainer>,
    num_turns: u32,
    runtime: Runtime,
}

impl Game {
    /// Starts the one task that `options` name, and lets go of the store. If they name no suite, the first that has the
    /// task is taken.
    pub fn start(importer: &mut Importer, options: RunOptions) -> Result<Game> {
        let mut first_error = None;
        for options in ways_to_load(importer, options)? {
            match Plan::new(importer, &options, AgentSpec::default()) {
                Ok(plan) => return Game::of_plan(importer, plan),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::Nothing("task".to_owned())))
    }

    fn of_plan(importer: &mut Importer, plan: Plan) -> Result<Game> {
        let (task, trial) =
            plan.attempts().next().ok_or_else(|| Error::Nothing("task".to_owned()))?;
        let explainer = match plan.set_of(&task).answer_keys.clone() {
            Some(answer_keys) => Some(answer_keys.explainer(&importer.store)?),
            None => None,
        };
        importer.store.detach()?;
        let runtime = new_runtime()?;
        let episode = runtime
            .block_on(task.start(trial))
            .map_err(|cause| Error::Setting(cause.to_string()))?;
        Ok(Game { suite: plan.suite.name, episode, explainer, num_turns: 0, runtime })
    }

    /// What a model would be sent next, or `None` once the episode is over or at its cap.
    pub fn turn(&self) -> Option<Turn> {
        if self.is_at_cap() {
            return None;
        }
        self.runtime.block_on(self.episode.turn())
    }

    /// Gives the environment a reply, and returns its answer.
    pub fn step(&mut self, reply: Reply) -> Observation {
        self.num_turns += 1;
        self.runtime.block_on(async {
            self.episode.step(reply).await;
            self.episode.unread_messages().await
        })
    }

    /// Ends the episode, and explains its verdict.
    pub fn finish(self) -> Result<Explanation> {
        let ending = if self.is_at_cap() {
            self.episode.out_of_turns()
        } else {
            Ending::Answered(String::new())
        };
        let entry = self.runtime.block_on(self.episode.close(Ok(ending)));
        if entry.outage.is_none() {
            if let Some(grade) = entry.grade {
                return Ok(Explanation::of_grade(grade));
            }
            if let Some(explain) = self.explainer {
                return explain(entry);
            }
        }
        Err(Error::Setting(format!("there is no verdict, because {}", why_no_verdict(&entry))))
    }

    fn is_at_cap(&self) -> bool {
        self.num_turns >= self.episode.limits().turns
    }
}

/// The options with each suite and split that the task could be in, the likeliest first.
fn ways_to_load(importer: &Importer, options: RunOptions) -> Result<Vec<RunOptions>> {
    let mut ways = Vec::new();
    for (_, set) in importer.benchmarks.sets_of_task(&options.task_ids.concat()) {
        if let Some(suite) = options.suite.as_ref().or(set.suites.first())
            && set.is_in(suite)
        {
            let split = Some(set.split.to_owned());
            ways.push(RunOptions { suite: Some(suite.clone()), split, ..options.clone() });
        }
    }
    // The tasks of a suite in the store can have any ids, so such a suite is tried as well.
    let stored = importer.benchmarks.stored_task_sets(&importer.store)?;
    let is_stored = |name: &str| stored.iter().any(|(_, set)| set.is_in(name));
    if ways.is_empty() || options.suite.is_none() {
        ways.push(options);
    } else if options.suite.as_deref().is_some_and(is_stored) {
        ways.insert(0, options);
    }
    Ok(ways)
}
