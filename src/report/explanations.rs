//! Why an episode got its score, and how a whole run failed.

use serde::Deserialize;
use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};
use workbench_core::report::{Depth, EpisodeChoice, Visit, json_list};

use super::{Explanation, Reports, Run, SUITES_OWN_RULES};

/// How many runs' failures are diagnosed together, which bounds memory.
const RUNS_AT_ONCE: usize = 24;

/// Whether an episode passed, and if not, the kind of its failure and the reason.
#[derive(Deserialize)]
pub struct Outcome {
    pub episode_id: i64,
    pub run_id: String,
    pub task_id: String,
    pub trial: u32,
    pub is_passed: bool,
    /// `None` if its benchmark does not judge harm.
    pub is_harmful: Option<bool>,
    pub kind: String,
    pub reason: String,
}

/// A row of the `failures` view.
#[derive(Deserialize)]
struct Failure {
    episode_id: i64,
    kind: String,
    reason: Option<String>,
}

impl<'a> Reports<'a> {
    /// Each trial of one task in a run.
    pub fn explain(self, run: &Run, task_id: &str) -> Result<Vec<Explanation>> {
        self.explain_under(run, task_id, SUITES_OWN_RULES)
    }

    /// The same, with the rewards and the causes of failure under this rule set. Empty `rules` are the suite's own.
    pub fn explain_under(self, run: &Run, task_id: &str, rules: &str) -> Result<Vec<Explanation>> {
        let run_ids = [run.run_id.as_str()];
        let episodes = EpisodeChoice {
            run_ids: &run_ids,
            task_id: Some(task_id),
            rules,
            depth: Depth::Diagnosis,
        };
        let mut trials: Vec<Explanation> = Vec::new();
        self.scoreboard_of(run).explain(self.store, episodes, &mut |trial| {
            trials.push(trial);
            Ok(())
        })?;
        if let Some(first) = trials.first() {
            let failures: Vec<Failure> = self.store.records(
                sql!("report/failures", "of_task"),
                &[&run.whole_id(), &rules, &first.task_id],
            )?;
            for failure in failures {
                let episode_id = Some(failure.episode_id);
                if let Some(trial) = trials.iter_mut().find(|it| it.episode_id == episode_id) {
                    trial.failure_kind = Some(failure.kind);
                    trial.cause = trial.cause.take().or(failure.reason);
                }
            }
            if !run.has_rule_sets && self.scaled_runs(rules)?.contains(&run.run_id) {
                trials.iter_mut().for_each(|trial| trial.has_own_scale = true);
            }
            return Ok(trials);
        }
        let ids: Vec<String> =
            self.store.values(sql!("report/selections", "task_ids"), &[&run.suite, &run.run_id])?;
        if ids.iter().any(|id| id == task_id) {
            let run_id = run.run_id.clone();
            return Err(Error::Unanswered { run_id, task_id: task_id.to_owned() });
        }
        Err(Error::unknown_task(task_id, &ids))
    }

    /// Visits every episode of these runs. Those of one task come together.
    pub(super) fn for_each_explanation(
        self,
        runs: Vec<Run>,
        rules: &str,
        depth: Depth<'_>,
        visit: Visit<'_>,
    ) -> Result<()> {
        for (scoreboard, runs) in self.by_scoreboard(runs) {
            let run_ids: Vec<&str> = runs.iter().map(|run| run.run_id.as_str()).collect();
            let episodes = EpisodeChoice { run_ids: &run_ids, task_id: None, rules, depth };
            scoreboard.explain(self.store, episodes, &mut *visit)?;
        }
        Ok(())
    }

    /// The run's rows of the `failure_kinds` view, the commonest first. Empty `rules` are the suite's own.
    pub fn failure_kinds(self, run: &Run, rules: &str) -> Result<Rows<'a>> {
        self.store.execute(
            sql!("report/failures", "gather"),
            &[&run.whole_id(), &rules, &run.task_set],
        )?;
        self.store.select(sql!("report/failures", "kinds"), &[])
    }

    /// Those rows, and the templates or else the task sets in which the run failed most often.
    pub(crate) fn failure_kinds_and_templates(
        self,
        run: &Run,
        rules: &str,
    ) -> Result<(Rows<'a>, Rows<'a>)> {
        let kinds = self.failure_kinds(run, rules)?;
        let templates =
            self.store.select(sql!("report/failures", "worst_templates"), &[&run.whole_id()])?;
        Ok((kinds, templates))
    }

    /// How many of the run's failures its benchmark leaves out of the score.
    pub(crate) fn count_unscored_failures(self, run: &Run) -> Result<u64> {
        let counts: Vec<u64> =
            self.store.values(sql!("report/failures", "num_unscored"), &[&run.run_id])?;
        Ok(counts.into_iter().sum())
    }

    /// The ids of the tasks that the run failed in any trial.
    pub(crate) fn failed_tasks(self, run: &Run) -> Result<Vec<String>> {
        self.store.values(sql!("report/failures", "failed_tasks"), &[&run.run_id])
    }

    /// The ids of the runs whose scores have a scale of their own, on which nothing says what passes.
    pub(super) fn scaled_runs(self, rules: &str) -> Result<Vec<String>> {
        self.store.values(sql!("report/selections", "scaled_runs"), &[&rules])
    }

    /// Fails if one of these runs is such a run.
    pub(crate) fn require_pass_mark(self, run_ids: &[&str], rules: &str) -> Result<()> {
        match self.scaled_runs(rules)?.into_iter().find(|it| run_ids.contains(&it.as_str())) {
            Some(run_id) => Err(Error::Setting(format!(
                "the scores of `{run_id}` are not all from 0 to 1, so its episodes neither pass nor fail; the `items` view has each score"
            ))),
            None => Ok(()),
        }
    }

    /// The outcome of every scored episode of these runs.
    pub(crate) fn outcomes(self, run_ids: &[&str], rules: &str) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for some_ids in run_ids.chunks(RUNS_AT_ONCE) {
            let listed = json_list(some_ids);
            outcomes.extend(
                self.store.records(sql!("report/failures", "outcomes"), &[&listed, &rules])?,
            );
        }
        Ok(outcomes)
    }
}
