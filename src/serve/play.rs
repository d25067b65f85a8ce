//! One episode in which the caller is the agent, a reply at a time. Nothing is stored.

use tokio::runtime::Runtime;
use workbench_core::episode::{Ending, Episode, Grade, Observation, Reply, Turn};
use workbench_core::error::{Error, Result};
use workbench_office::files::suite::Suite;
use workbench_office::report::explanation::of_attempt;
use workbench_office::scoring::{self, Attempt, RuleSet};

use crate::import::Importer;
use crate::report::Explanation;
use crate::run::RunOptions;
use crate::run::plan::Plan;

pub struct Game {
    pub suite: String,
    pub episode: Episode,
    /// For WorkBench, whose episodes are judged afterwards.
    judging: Option<(Suite, Vec<RuleSet>, String)>,
    num_turns: u32,
    runtime: Runtime,
}

pub enum Outcome {
    Judged(Box<Explanation>),
    Graded(Grade),
}

impl Game {
    /// `options` name one task. Without a suite, the first that has it is taken. The store is let go.
    pub fn start(importer: &mut Importer, mut options: RunOptions) -> Result<Game> {
        let task_id = options.task_ids.concat();
        let registered =
            importer.benchmarks.sets_of_task(&task_id).into_iter().filter_map(|(_, set)| {
                let suite = options.suite.clone().map_or(set.suites.first().cloned(), |name| {
                    set.suites.contains(&name).then_some(name)
                })?;
                Some((Some(suite), Some(set.split.to_owned())))
            });
        let mut places: Vec<_> = registered.collect();
        // A WorkBench domain may be called like a task set, so the workspace's own suite is tried as well.
        let at = if options.suite.is_some() { 0 } else { places.len() };
        if places.is_empty()
            || options.suite.as_ref().is_none_or(|name| importer.choose_suite(Some(name)).is_ok())
        {
            places.insert(at, (options.suite.clone(), None));
        }
        let mut first_error = None;
        for (suite, split) in places {
            (options.suite, options.split) = (suite, split);
            match Plan::new(importer, &options, Default::default()) {
                Ok(plan) => return Game::of_plan(importer, plan),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::Nothing("task".to_owned())))
    }

    fn of_plan(importer: &mut Importer, plan: Plan) -> Result<Game> {
        let (task, trial) =
            plan.attempts().next().ok_or_else(|| Error::Nothing("task".to_owned()))?;
        let rule_sets = scoring::rule_sets(&importer.store)?;
        let default_rules = crate::report::Reports::new(&importer.store)
            .rules_for(crate::report::SUITES_OWN_RULES, Some(&plan.suite.name))?;
        importer.store.detach()?;
        let runtime = Runtime::new()
            .map_err(|cause| Error::Setting(format!("cannot start workers: {cause}")))?;
        let episode = runtime
            .block_on(task.start(trial))
            .map_err(|cause| Error::Setting(cause.to_string()))?;
        let judged_suite = super::office_suite(&plan).cloned();
        Ok(Game {
            suite: plan.suite.name,
            episode,
            judging: judged_suite.map(|suite| (suite, rule_sets, default_rules)),
            num_turns: 0,
            runtime,
        })
    }

    /// What a model would be sent next, or `None` once the episode is over or at its cap.
    pub fn turn(&self) -> Option<Turn> {
        self.runtime
            .block_on(self.episode.turn())
            .filter(|_| self.num_turns < self.episode.limits().turns)
    }

    /// Returns what the environment said to it.
    pub fn step(&mut self, reply: Reply) -> Observation {
        self.num_turns += 1;
        self.runtime.block_on(async {
            self.episode.step(reply).await;
            self.episode.unread_messages().await
        })
    }

    pub fn finish(self) -> Result<Outcome> {
        let ending = if self.num_turns < self.episode.limits().turns {
            Ending::Answered(String::new())
        } else {
            self.episode.out_of_turns()
        };
        let entry = self.runtime.block_on(self.episode.close(Ok(ending)));
        match (entry.outage, entry.grade, self.judging) {
            (None, Some(grade), _) => Ok(Outcome::Graded(grade)),
            (None, None, Some((suite, rule_sets, default_rules))) => {
                let mut attempt = Attempt::new(entry.task_id, entry.actions);
                attempt.error = entry.error;
                attempt.final_answer = entry.final_answer;
                of_attempt(&self.suite, &suite, &rule_sets, default_rules, attempt)
                    .map(|it| Outcome::Judged(Box::new(it)))
            }
            (outage, ..) => Err(Error::Setting(format!(
                "there is no verdict, because {}",
                outage.unwrap_or_default()
            ))),
        }
    }
}
