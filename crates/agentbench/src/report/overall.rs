//! The Overall Score as text: of each run, of the best published models, and of one run against another.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use workbench_core::database::Database;
use workbench_core::error::Result;
use workbench_core::report::{Sheet, TestedPair};

use super::{ENVIRONMENTS, RELEASES, name_of_imported};
use crate::task_sets::{FC, STARTER};

/// How many published rows stand beside a run of ours.
const NUM_PUBLISHED: usize = 3;

/// A row of `agentbench.overall`, or of `agentbench.published_scores`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Overall {
    suite: String,
    run_id: String,
    release: String,
    #[serde(alias = "model")]
    agent: String,
    is_own: bool,
    other_conditions: String,
    missing: Vec<String>,
    variants: Vec<String>,
    /// The environments of which it has only a part that is no fair sample.
    unfair: Vec<String>,
    overall_score: Option<f64>,
    published_overall: Option<f64>,
    overall_low: Option<f64>,
    overall_high: Option<f64>,
    unflagged_overall_score: Option<f64>,
    published_rank: Option<u64>,
    num_published: u64,
    /// The other columns, among which are the environments' scores.
    #[serde(flatten)]
    scores: Map<String, Value>,
}

#[derive(Deserialize)]
struct Comparison {
    pair: usize,
    score_a: f64,
    score_b: f64,
    difference: f64,
    margin: Option<f64>,
}

/// One suite's imported runs, then ours under each set of conditions, and then the published models beside ours.
pub fn sheets(database: &Database, suite: &str, runs: &[Overall]) -> Result<Vec<Sheet>> {
    let (own, imported): (Vec<&Overall>, Vec<&Overall>) =
        runs.iter().filter(|it| it.suite == suite).partition(|it| it.is_own);
    let heading = match suite {
        "agentbench-fc" => "the mean of its five environments",
        STARTER => "the Overall Score, by AgentBench's formula",
        _ => "the Overall Score, on which 1 is an average model of 2023",
    };
    let mut sheets = Vec::new();
    if !imported.is_empty() {
        let titles = ["agent", "overall", "without flagged", "beside the published"];
        sheets.push(Sheet::new(heading, &titles, imported.iter().map(|it| it.imported_row())));
    }
    for runs in own.chunk_by(|left, right| left.other_conditions == right.other_conditions) {
        let mut sheet = by_environment(heading, runs);
        if !runs[0].other_conditions.is_empty() {
            sheet = sheet.with_note(&format!("Conditions: {}.", runs[0].other_conditions));
        }
        if suite == STARTER {
            sheet = sheet.with_note(
                "These are our own small task sets, so the scores do not compare with AgentBench's.",
            );
        }
        sheets.push(sheet);
    }
    if !own.is_empty() && RELEASES.contains(&suite) {
        let published: Vec<Overall> =
            database.records(sql!("report/lookups", "published"), &[&suite])?;
        let best: Vec<&Overall> = published.iter().take(NUM_PUBLISHED).collect();
        let heading = "the best published scores, for reference only: they had upstream's prompts, host and data";
        sheets.push(by_environment(heading, &best));
    }
    Ok(sheets.into_iter().map(|sheet| sheet.of_suite(suite)).collect())
}

/// A sentence that compares the Overall Scores of each pair in which both runs have one, by the pair's place.
pub fn comparisons(
    database: &Database,
    pairs: &[TestedPair<'_>],
) -> Result<HashMap<usize, String>> {
    let listed = serde_json::to_string(pairs)?;
    let rows: Vec<Comparison> =
        database.records(sql!("report/lookups", "compare_overall"), &[&listed])?;
    let mut sentences = HashMap::new();
    for Comparison { pair, score_a, score_b, difference, margin } in rows {
        let [a, b] = pairs[pair].names;
        let mut text = format!(
            "Overall, {a} scores {score_a:.2} and {b} {score_b:.2}: the difference is {difference:+.2}"
        );
        if let Some(margin) = margin {
            let (low, high) = (difference - margin, difference + margin);
            text += &format!(", with a 95% interval of {low:+.2} to {high:+.2}");
        }
        sentences.insert(pair, text + ".");
    }
    Ok(sentences)
}

/// The paper's table: a column for each environment, and then the Overall Score.
fn by_environment(heading: &str, runs: &[&Overall]) -> Sheet {
    let mut environments = ENVIRONMENTS.to_vec();
    if runs.iter().any(|it| it.release == FC) {
        environments.retain(|name| !["dcg", "ltp", "wb"].contains(name));
    }
    let has_interval = runs.iter().any(|it| it.overall_low.is_some());
    let mut titles = [&["agent"][..], &environments[..], &["overall"][..]].concat();
    if has_interval {
        titles.push("95% interval");
    }
    let rows = runs.iter().map(|run| {
        let mut row = vec![run.agent.clone()];
        row.extend(environments.iter().map(|name| run.score_in(name)));
        row.push(match run.published_overall.or(run.overall_score) {
            Some(score) => format!("{score:.2}"),
            None => format!("none ({})", run.why_unranked()),
        });
        match (run.overall_low, run.overall_high) {
            (Some(low), Some(high)) => row.push(format!("{low:.2} to {high:.2}")),
            _ if has_interval => row.push(String::new()),
            _ => {}
        }
        row
    });
    Sheet::new(heading, &titles, rows)
}

impl Overall {
    fn score_in(&self, environment: &str) -> String {
        if self.unfair.iter().any(|it| it == environment) {
            return String::new();
        }
        let score = self.scores.get(environment).and_then(Value::as_f64);
        score.map(|it| format!("{it:.1}")).unwrap_or_default()
    }

    fn imported_row(&self) -> Vec<String> {
        let standing = match self.published_rank {
            Some(rank) => format!("would be number {rank} beside {}", self.num_published),
            None if self.missing.is_empty() && self.variants.is_empty() => {
                format!("not ranked: {}", self.why_unranked())
            }
            None => self.why_unranked(),
        };
        let number = |score: Option<f64>| score.map(|it| format!("{it:.2}"));
        vec![
            name_of_imported(&self.run_id).to_owned(),
            number(self.overall_score).unwrap_or_else(|| "none".to_owned()),
            number(self.unflagged_overall_score).unwrap_or_default(),
            standing,
        ]
    }

    /// Why it has no Overall Score, or no rank.
    fn why_unranked(&self) -> String {
        let variants = self.variants.iter().map(|it| format!("{it} (it has only a variant)"));
        let missing: Vec<_> = self.missing.iter().cloned().chain(variants).collect();
        if missing.is_empty() {
            "it has not done every task".to_owned()
        } else {
            format!("missing: {}", missing.join(", "))
        }
    }
}
