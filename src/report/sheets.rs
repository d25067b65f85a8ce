//! AgentBench's scores as tables of text.

use serde::{Deserialize, Serialize};

use super::{Reports, Selection};
use crate::agentbench::environments;
use crate::base::error::Result;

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
    withheld: Option<String>,
    layout: String,
    conditions: Option<String>,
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
    variants: Vec<String>,
    overall_score: Option<f64>,
    unflagged_overall_score: Option<f64>,
    published_rank: Option<u64>,
    num_published: u64,
}

impl Reports<'_> {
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
            let label = environments::all()
                .task_sets()
                .find(|it| it.1.suites.contains(suite))
                .map(|it| it.1.label);
            sheets.push(sheet(
                label
                    .filter(|_| scores.iter().all(|it| it.layout == "journal"))
                    .unwrap_or("each environment's own metric"),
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

impl Score {
    fn row(&self) -> Vec<String> {
        let percent = |score: Option<f64>| score.map(|it| format!("{it:.1}%")).unwrap_or_default();
        let (score, out_of) = match self.basis.as_deref() {
            Some("samples") => (percent(self.score), self.num_scored.to_string()),
            Some(_) => (percent(self.score), "from overall.json".to_owned()),
            None => ("none".to_owned(), self.withheld.clone().unwrap_or_default()),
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
            self.conditions
                .as_ref()
                .map_or(self.task.clone(), |conditions| format!("{} ({conditions})", self.task)),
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
            _ if !self.variants.is_empty() => {
                let missing =
                    self.missing.iter().cloned().chain(
                        self.variants.iter().map(|it| format!("{it} (it has only a variant)")),
                    );
                format!("missing: {}", missing.collect::<Vec<_>>().join(", "))
            }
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
