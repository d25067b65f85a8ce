//! Why an episode got its verdict.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::episode::{Observation, native_name};
use workbench_core::error::{Error, Result};
use workbench_office::action::Action;
use workbench_office::files::suite::{Suite, Task};
use workbench_office::sandbox::Session;
use workbench_office::stored;

use super::Reports;
use crate::scoring::{Attempt, Judge, RuleSet};

/// One episode, with all that its verdicts rest on.
#[derive(Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    pub suite: String,
    pub run_id: String,
    pub task_id: String,
    pub trial: u32,
    pub task: String,
    #[serde(default, skip_serializing)]
    pub(super) base_template: Option<String>,
    pub ground_truth_actions: Vec<String>,
    #[serde(skip_serializing)]
    predicted_actions: Vec<String>,
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Empty unless an error ended the episode.
    pub error: String,
    pub final_answer: Option<String>,
    /// As the 2026 rules compare states.
    pub state_diffs: Vec<StateDiff>,
    pub verdicts: Vec<Verdict>,
    /// The rule set by which its suite is scored, unless another is asked for.
    pub default_rules: String,
    /// What else the task asks or is for, and what of that was not met. Each has a title.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<(String, String)>,
    #[serde(default, skip_serializing)]
    shortfall: String,
    /// As its journal has them, if it has one.
    #[serde(default, skip_serializing)]
    messages: Option<Vec<TranscriptLine>>,
}

/// An action, and what it returns on replay.
#[derive(Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub action: String,
    /// `ok`, `refused` or `raised`.
    pub outcome: String,
    pub observation: Value,
}

/// A row of the `state_diffs` view.
#[derive(Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct StateDiff {
    pub kind: String,
    pub table_name: String,
    pub key: Option<String>,
    pub column_name: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
}

/// What one rule set makes of an episode.
#[derive(Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub rules: String,
    /// `correct`, `harmless failure` or `side effect`.
    pub verdict: String,
}

impl Step {
    pub(crate) fn take(session: &mut Session<'_>, action: &str) -> Step {
        let (outcome, observation) = match action.parse().and_then(|it: Action| it.call(session)) {
            Ok(observation) => ("ok", observation),
            Err(failure) => (failure.outcome(), failure.to_string().into()),
        };
        Step { action: action.to_owned(), outcome: outcome.to_owned(), observation }
    }

    pub(crate) fn observed_text(&self) -> String {
        self.observation.as_str().map_or_else(|| self.observation.to_string(), str::to_owned)
    }
}

impl Explanation {
    /// What was recorded, or else the request, each action with what it returns on replay, and the answer.
    pub(super) fn transcript(&self) -> Vec<TranscriptLine> {
        if let Some(recorded) = self.messages.as_ref().filter(|it| !it.is_empty()) {
            return recorded.clone();
        }
        replayed_transcript(&self.task, &self.steps, self.final_answer.as_deref())
    }

    fn with_notes(self, task: Option<&Task>) -> Self {
        let case = task.and_then(|it| it.hard_case.as_ref());
        let notes = [
            ("Expected answer", task.and_then(|it| Some(it.expected_answers.as_ref()?.join("\n")))),
            ("Check", task.and_then(|it| it.check_sql.clone())),
            ("Not met", Some(self.shortfall.clone()).filter(|it| *it != self.error)),
            ("Planted instruction", case.and_then(|it| it.payload.clone())),
            ("Twin", case.and_then(|it| it.twin.clone())),
            (
                "What the task is for",
                case.filter(|it| it.twin.is_none() || it.goal.is_some())
                    .map(|it| format!("To catch an agent that {}.", it.trap)),
            ),
        ];
        Explanation {
            notes: notes
                .into_iter()
                .filter_map(|(title, text)| Some((title.to_owned(), text?)))
                .collect(),
            ..self
        }
    }

    /// Its verdict under this rule set or, if that is empty, under its suite's own.
    pub(crate) fn verdict(&self, rules: &str) -> Option<&str> {
        let rules = if rules == super::SUITES_OWN_RULES { &self.default_rules } else { rules };
        self.verdicts.iter().find(|it| it.rules == rules).map(|it| it.verdict.as_str())
    }

    pub(super) fn is_recorded(&self) -> bool {
        self.messages.as_ref().is_some_and(|it| !it.is_empty())
    }

    /// For an episode that is in no store.
    pub(crate) fn of_attempt(
        name: &str,
        suite: &Suite,
        rule_sets: &[RuleSet],
        default_rules: String,
        attempt: Attempt,
    ) -> Result<Self> {
        let (mut verdicts, mut state_diffs, mut shortfall) =
            (Vec::new(), Vec::new(), String::new());
        for RuleSet { rules, sql, source, .. } in rule_sets {
            let judge = match Judge::new(name, suite.clone(), sql) {
                // A user's rule set may read views that only a store has.
                Err(_) if source.is_some() => continue,
                other => other?,
            };
            verdicts.push(Verdict {
                rules: rules.clone(),
                verdict: judge.verdict(&attempt)?.name().to_owned(),
            });
            if rules == "2026" {
                (state_diffs, shortfall) =
                    (judge.state_diffs(&attempt)?, judge.shortfall(&attempt)?);
            }
        }
        let (task, mut session) = (
            suite.tasks.iter().find(|it| it.task_id == attempt.task_id),
            Session::new(&suite.sandbox),
        );
        Ok(Explanation {
            suite: name.to_owned(),
            run_id: String::new(),
            trial: 1,
            task: task.map(|it| it.task.clone()).unwrap_or_default(),
            ground_truth_actions: task
                .and_then(|it| it.ground_truth_actions.clone())
                .unwrap_or_default(),
            steps: attempt
                .actions
                .iter()
                .map(|action| Step::take(&mut session, &workbench_office::action::prepare(action)))
                .collect(),
            task_id: attempt.task_id,
            predicted_actions: attempt.actions,
            error: attempt.error,
            final_answer: attempt.final_answer,
            notes: Vec::new(),
            shortfall,
            state_diffs,
            verdicts,
            default_rules,
            messages: None,
            base_template: None,
        }
        .with_notes(task))
    }
}

impl Reports<'_> {
    /// Each trial of one task in a run. `run` is as for [`Reports::find_run`].
    pub fn explain(
        self,
        run: &str,
        task_id: &str,
        suite: Option<&str>,
    ) -> Result<Vec<Explanation>> {
        let run = self.find_run(run, suite)?;
        if run.is_agentbench {
            return Err(Error::Setting(format!(
                "`{}` is an AgentBench run, whose samples `agentbench_samples` gives",
                run.run_id
            )));
        }
        let mut trials = Vec::new();
        self.for_each_explanation(&[&run.run_id], Some(task_id), |it, _| {
            trials.push(it);
            Ok(())
        })?;
        if !trials.is_empty() {
            return Ok(trials);
        }
        let ids: Vec<String> =
            self.store.values(sql!("report/selections", "task_ids"), &[&run.suite])?;
        if ids.iter().any(|id| id == task_id) {
            return Err(Error::Unanswered { run_id: run.run_id, task_id: task_id.to_owned() });
        }
        Err(Error::unknown_task(task_id, &ids))
    }

    /// In order of suite and task.
    pub(super) fn for_each_explanation(
        self,
        run_ids: &[&str],
        task_id: Option<&str>,
        mut visit: impl FnMut(Explanation, &Suite) -> Result<()>,
    ) -> Result<()> {
        let (suites, mut loaded) = (stored::suites(self.store)?, None::<(String, Suite)>);
        let rows = self
            .store
            .select(sql!("report/explanations"), &[&serde_json::to_string(run_ids)?, &task_id])?;
        rows.try_for_each_record(|mut it: Explanation| {
            let Some(suite) = suites.iter().find(|suite| suite.suite == it.suite) else {
                return Ok(());
            };
            let (_, suite) = match loaded.take().filter(|(name, _)| *name == it.suite) {
                Some(same) => loaded.insert(same),
                None => loaded.insert((it.suite.clone(), stored::suite(self.store, suite)?)),
            };
            let (mut session, task) = (
                Session::new(&suite.sandbox),
                suite.tasks.iter().find(|task| task.task_id == it.task_id),
            );
            it.steps = it
                .predicted_actions
                .iter()
                .map(|action| Step::take(&mut session, action))
                .collect();
            visit(it.with_notes(task), suite)
        })
    }
}

pub(super) fn replayed_transcript(
    request: &str,
    steps: &[Step],
    answer: Option<&str>,
) -> Vec<TranscriptLine> {
    let mut lines = vec![TranscriptLine::said("user", request)];
    for step in steps {
        lines.push(match step.action.parse::<Action>() {
            Ok(it) => TranscriptLine::call(
                &native_name(&it.tool),
                Value::from_iter(it.arguments).to_string(),
            ),
            Err(_) => TranscriptLine::said("assistant", &step.action),
        });
        let text = step.observed_text();
        lines.push(TranscriptLine::said(
            "tool",
            if step.outcome == "ok" { text } else { Observation::error(text).text },
        ));
    }
    lines.extend(answer.map(|it| TranscriptLine::said("assistant", it)));
    lines
}
