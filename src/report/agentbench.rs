//! AgentBench's scores and samples.

use serde::{Deserialize, Serialize};
use workbench_agentbench::environments::database::explain_write;
use workbench_core::database::Rows;
use workbench_core::episode::Grade;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::{Error, Result};

use super::{Reports, Run, Selection};

pub const ENVIRONMENTS: [&str; 8] = ["os", "db", "kg", "dcg", "ltp", "hh", "ws", "wb"];

/// One attempt at an AgentBench task.
#[derive(Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Sample {
    pub suite: String,
    pub run_id: String,
    pub task_id: String,
    pub trial: u32,
    pub status: String,
    pub reward: Option<f64>,
    /// The audit found its label wrong.
    pub is_flagged: Option<bool>,
    /// These two are known if its task file was imported.
    pub question: Option<String>,
    pub labels: Option<Vec<String>>,
    pub answer: Option<String>,
    /// Why it is wrong, where that is known. For a change to a table, the cells and rows that differ.
    pub cause: Option<String>,
    pub messages: Vec<TranscriptLine>,
    /// The task, if it is an imported change to a table that went wrong.
    #[serde(default, skip_serializing)]
    failed_write: Option<String>,
}

/// Imported runs are of one of these two.
pub fn is_release(suite: &str) -> bool {
    ["agentbench-v0.2", "agentbench-fc"].contains(&suite)
}

impl<'a> Reports<'a> {
    /// The latest rows of `agentbench.scores` for the selection's suite and models.
    pub fn agentbench_scores(self, selection: &Selection) -> Result<Rows<'a>> {
        self.select(sql!("agentbench/scores"), selection)
    }

    /// The `agentbench.published_scores` of one suite's release, best first.
    pub(crate) fn agentbench_published(self, suite: &str) -> Result<Rows<'a>> {
        self.store.select(sql!("agentbench/lookups", "published"), &[&suite])
    }

    /// Each trial of one task, such as `dbbench-std-17`, in an AgentBench run.
    pub fn agentbench_samples(self, run: &Run, task_id: &str) -> Result<Vec<Sample>> {
        let mut samples: Vec<Sample> =
            self.samples(&[&run.run_id], Some(&task_id.replacen('/', "-", 1)))?.records()?;
        if samples.is_empty() {
            return Err(Error::unknown_task(
                task_id,
                &self.store.values(sql!("agentbench/task_ids"), &[&run.run_id])?,
            ));
        }
        samples.iter_mut().for_each(Sample::explain_write);
        Ok(samples)
    }

    pub(super) fn samples(self, run_ids: &[&str], task_id: Option<&str>) -> Result<Rows<'a>> {
        self.store.select(sql!("agentbench/samples"), &[&serde_json::to_string(run_ids)?, &task_id])
    }

    /// The rows of `agentbench.floors_of`.
    pub(crate) fn floors(self, suite: &str, played: &impl Serialize) -> Result<Rows<'a>> {
        self.store.select(
            sql!("agentbench/lookups", "floors"),
            &[&suite, &serde_json::to_string(played)?],
        )
    }

    pub(crate) fn agentbench_suites(self) -> Result<Vec<String>> {
        self.store.values(sql!("agentbench/lookups", "suites"), &[])
    }
}

impl Sample {
    /// For an episode that is in no store, and whose transcript its player has seen.
    pub(crate) fn of_grade(grade: Grade) -> Self {
        let Grade { status, reward, answer, expected, cause, .. } = grade;
        Sample {
            status,
            reward: Some(reward),
            answer,
            labels: Some(expected),
            cause,
            ..Sample::default()
        }
    }
    /// Puts the cells that differ in place of the hashes that an imported change to a table records.
    pub(super) fn explain_write(&mut self) {
        if let Some(task) = &self.failed_write {
            self.cause =
                explain_write(task, &self.messages, self.answer.as_deref()).or(self.cause.take());
        }
    }

    /// Keeps its status and its reward, and says why there is no more.
    pub(super) fn leave_out_text(&mut self) {
        self.question = None;
        self.labels = None;
        self.answer = None;
        self.cause = Some(super::browsing_text::LEFT_OUT.to_owned());
        self.messages.clear();
    }

    /// What is known beside its transcript, each with a title.
    pub(crate) fn facts(&self) -> Vec<(&'static str, String)> {
        let flag = if self.is_flagged == Some(true) {
            "; the audit flags this task's label as wrong"
        } else {
            ""
        };
        let reward =
            self.reward.map_or("none".to_owned(), |it| ((it * 1e4).round() / 1e4).to_string());
        let facts = [
            ("Question", self.question.clone()),
            ("Expected", self.labels.as_ref().filter(|it| !it.is_empty()).map(|it| it.join("\n"))),
            ("Answer", self.answer.clone()),
            ("Cause", self.cause.clone()),
            ("Outcome", Some(format!("status `{}`, reward {reward}{flag}", self.status))),
        ];
        facts.into_iter().filter_map(|(title, text)| Some((title, text?))).collect()
    }
}
