//! AgentBench's scores and samples.

use serde::{Deserialize, Serialize};

use super::{Reports, Run, Selection};
use crate::agentbench::{Message, Runnable};
use crate::error::{Error, Result};
use crate::store::Rows;

pub const ENVIRONMENTS: [&str; 8] = ["os", "db", "kg", "dcg", "ltp", "hh", "ws", "wb"];

/// One attempt at an AgentBench task.
#[derive(Debug, Deserialize, Serialize)]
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
    /// Why it is wrong, for a run of ours. For a change to a table, the rows that differ.
    pub cause: Option<String>,
    pub messages: Vec<Message>,
}

/// A table as text, which the terminal and the HTML report both show.
#[derive(Serialize)]
pub struct Sheet {
    pub suite: String,
    pub heading: String,
    pub titles: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct Score {
    suite: String,
    agent: String,
    task: String,
    environment: Option<String>,
    score: Option<f64>,
    basis: Option<String>,
    num_scored: u64,
    full_score: Option<f64>,
    unflagged_score: Option<f64>,
    num_samples: u64,
    num_planned: u64,
    num_unfinished: u64,
    num_error_rows: u64,
    num_torn_lines: u64,
    num_repeats: u64,
}

#[derive(Deserialize)]
struct Overall {
    suite: String,
    agent: String,
    missing: Vec<String>,
    overall_score: Option<f64>,
    unflagged_overall_score: Option<f64>,
    published_rank: Option<u64>,
    num_published: u64,
}

pub fn is_agentbench(suite: &str) -> bool {
    is_release(suite) || Runnable::named(suite).is_some()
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
    pub fn agentbench_published(self, suite: &str) -> Result<Rows<'a>> {
        self.store.select(sql!("agentbench/published"), &[&suite])
    }

    /// Each trial of one task, such as `dbbench-std-17`, in an AgentBench run.
    pub fn agentbench_samples(self, run: &Run, task_id: &str) -> Result<Vec<Sample>> {
        let samples: Vec<Sample> =
            self.samples(&[&run.run_id], Some(&task_id.replacen('/', "-", 1)))?.records()?;
        if samples.is_empty() {
            return Err(Error::unknown_task(
                task_id,
                &self.store.values(sql!("agentbench/task_ids"), &[&run.run_id])?,
            ));
        }
        Ok(samples)
    }

    pub(super) fn samples(self, run_ids: &[&str], task_id: Option<&str>) -> Result<Rows<'a>> {
        self.store.select(sql!("agentbench/samples"), &[&serde_json::to_string(run_ids)?, &task_id])
    }

    pub(crate) fn agentbench_suites(self) -> Result<Vec<String>> {
        self.store.values(sql!("agentbench/suites"), &[])
    }

    /// For each release that the selection has runs of: its scores, and then its overall ones.
    pub(crate) fn agentbench_sheets(self, selection: &Selection) -> Result<Vec<Sheet>> {
        if !selection.domains.is_empty() || self.agentbench_suites()?.is_empty() {
            return Ok(Vec::new());
        }
        let scores: Vec<Score> = self.agentbench_scores(selection)?.records()?;
        let overall: Vec<Overall> =
            self.select(sql!("agentbench/overall"), selection)?.records()?;
        let mut sheets = Vec::new();
        for scores in scores.chunk_by(|left, right| left.suite == right.suite) {
            let suite = &scores[0].suite;
            let sheet = |heading: &str, titles: &[&str], rows| Sheet {
                suite: suite.clone(),
                heading: format!("Suite {suite}: {heading}"),
                titles: titles.iter().map(|it| it.to_string()).collect(),
                rows,
            };
            let titles =
                ["agent", "task", "score", "of", "over all planned", "without flagged", "coverage"];
            sheets.push(sheet(
                Runnable::named(suite).map_or("each environment's own metric", Runnable::label),
                &titles,
                scores.iter().map(Score::row).collect(),
            ));
            let rows: Vec<_> =
                overall.iter().filter(|it| it.suite == *suite).map(Overall::row).collect();
            let heading = if suite.ends_with("fc") {
                "the mean of its five environments"
            } else {
                "the Overall Score, on which 1 is an average model of 2023"
            };
            sheets.extend((!rows.is_empty()).then(|| {
                sheet(
                    heading,
                    &["agent", "overall", "without flagged", "beside the published"],
                    rows,
                )
            }));
        }
        Ok(sheets)
    }
}

impl Sample {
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

impl Score {
    fn row(&self) -> Vec<String> {
        let percent = |score: Option<f64>| score.map(|it| format!("{it:.1}%")).unwrap_or_default();
        let (score, out_of) = match (self.basis.as_deref(), self.environment.as_deref()) {
            (Some("samples"), _) => (percent(self.score), self.num_scored.to_string()),
            (Some(_), _) => (percent(self.score), "from overall.json".to_owned()),
            (None, None) => ("none".to_owned(), "an unknown environment".to_owned()),
            (None, _) if self.num_samples == 0 => ("none".to_owned(), String::new()),
            (None, Some("db" | "kg")) => ("none".to_owned(), "import its task file".to_owned()),
            (None, Some("wb")) => ("none".to_owned(), "it needs overall.json".to_owned()),
            (None, Some(_)) => ("none".to_owned(), "0".to_owned()),
        };
        let full = self
            .full_score
            .filter(|_| self.num_scored != self.num_planned)
            .map(|it| format!("{it:.1}% of {}", self.num_planned));
        let losses = [
            (self.num_unfinished, "not finished"),
            (self.num_error_rows, "in error.jsonl"),
            (self.num_torn_lines, "torn"),
            (self.num_repeats, "repeated"),
        ];
        let losses: String = losses
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(count, what)| format!(", {count} {what}"))
            .collect();
        let coverage = format!("{} of {}{losses}", self.num_samples, self.num_planned);
        vec![
            self.agent.clone(),
            self.task.clone(),
            score,
            out_of,
            full.unwrap_or_default(),
            percent(self.unflagged_score),
            coverage,
        ]
    }
}

impl Overall {
    fn row(&self) -> Vec<String> {
        let standing = match (self.published_rank, self.missing.as_slice()) {
            (Some(rank), _) => format!("would be number {rank} beside {}", self.num_published),
            (None, []) => "not ranked: samples are missing".to_owned(),
            (None, missing) => format!("missing: {}", missing.join(", ")),
        };
        let number = |score: Option<f64>| score.map(|it| format!("{it:.2}"));
        vec![
            self.agent.clone(),
            number(self.overall_score).unwrap_or_else(|| "none".to_owned()),
            number(self.unflagged_overall_score).unwrap_or_default(),
            standing,
        ]
    }
}
