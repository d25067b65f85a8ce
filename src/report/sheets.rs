//! AgentBench's scores as tables of text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use workbench_agentbench::environments;
use workbench_core::counted;
use workbench_core::error::Result;

use super::agentbench::{ENVIRONMENTS, is_release};
use super::{Reports, Selection};

/// How many published rows stand beside a run of ours.
const NUM_PUBLISHED: usize = 3;

/// A table as text, which the terminal and the HTML report both show.
#[derive(Serialize)]
pub struct Sheet {
    pub suite: String,
    pub heading: String,
    pub titles: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
struct Score {
    suite: String,
    run_id: String,
    agent: String,
    task: String,
    mean_reward: Option<f64>,
    withheld: Option<String>,
    layout: String,
    conditions: Option<String>,
    score: Option<f64>,
    score_low: Option<f64>,
    score_high: Option<f64>,
    random_score: Option<f64>,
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
    num_unlike_mysql: u64,
    sample_size: Option<u64>,
}

/// A row of `agentbench.overall`, or of `agentbench.published_scores`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Overall {
    suite: String,
    run_id: String,
    release: String,
    #[serde(alias = "model")]
    agent: String,
    is_own: bool,
    other_conditions: String,
    missing: Vec<String>,
    variants: Vec<String>,
    overall_score: Option<f64>,
    published_overall: Option<f64>,
    overall_low: Option<f64>,
    overall_high: Option<f64>,
    unflagged_overall_score: Option<f64>,
    published_rank: Option<u64>,
    num_published: u64,
    #[serde(flatten)]
    scores: Map<String, Value>,
}

impl Reports<'_> {
    /// For each suite that the selection has runs of: its scores, and then its overall ones.
    pub(crate) fn agentbench_sheets(self, selection: &Selection) -> Result<Vec<Sheet>> {
        if !selection.domains.is_empty() || self.agentbench_suites()?.is_empty() {
            return Ok(Vec::new());
        }
        let scores: Vec<Score> = self.agentbench_scores(selection)?.records()?;
        let overall: Vec<Overall> =
            self.select(sql!("agentbench/overall"), selection)?.records()?;
        #[derive(Deserialize)]
        struct PassedOver {
            suite: String,
            note: String,
        }
        let passed_over: Vec<PassedOver> =
            self.select(sql!("agentbench/lookups", "passed_over"), selection)?.records()?;
        let mut sheets = Vec::new();
        for scores in scores.chunk_by(|left, right| left.suite == right.suite) {
            let suite = &scores[0].suite;
            let mut sheet = of_scores(suite, scores);
            let notes = passed_over.iter().filter(|it| it.suite == *suite);
            sheet.notes.extend(notes.map(|it| format!("{}.", it.note)));
            sheets.push(sheet);
            let (own, imported): (Vec<_>, Vec<_>) =
                overall.iter().filter(|it| it.suite == *suite).partition(|it| it.is_own);
            if !imported.is_empty() {
                let titles = ["agent", "overall", "without flagged", "beside the published"];
                sheets.push(Sheet::new(
                    suite,
                    overall_heading(suite),
                    &titles,
                    imported.iter().map(|it| it.imported_row()).collect(),
                ));
            }
            sheets.extend(
                own.chunk_by(|left, right| left.other_conditions == right.other_conditions)
                    .map(|runs| of_own_runs(suite, runs)),
            );
            if !own.is_empty() && is_release(suite) {
                let published: Vec<Overall> = self.agentbench_published(suite)?.records()?;
                let heading = "the best published scores, for reference only: they had upstream's prompts, host and data";
                sheets.push(in_the_papers_form(
                    suite,
                    heading,
                    &published.iter().take(NUM_PUBLISHED).collect::<Vec<_>>(),
                ));
            }
        }
        Ok(sheets)
    }
}

impl Sheet {
    pub fn new(suite: &str, heading: &str, titles: &[&str], rows: Vec<Vec<String>>) -> Self {
        let titles = titles.iter().map(|it| it.to_string()).collect();
        Sheet {
            suite: suite.to_owned(),
            heading: format!("Suite {suite}: {heading}"),
            titles,
            rows,
            notes: Vec::new(),
        }
    }
}

fn of_scores(suite: &str, scores: &[Score]) -> Sheet {
    let titles = [
        "agent",
        "task",
        "score",
        "of",
        "over all planned",
        "without flagged",
        "coverage",
        "95% interval",
    ];
    let label = environments::all()
        .task_sets()
        .find(|it| it.1.suites.iter().any(|it| it == suite))
        .map(|it| it.1.label);
    let heading = label
        .filter(|_| scores.iter().all(|it| it.layout == "journal"))
        .unwrap_or("each environment's own metric");
    let unlike = |it: &Score| {
        format!(
            "In {} of `{}`, SQL was used that we cannot run as MySQL does; the view `agentbench.unlike_mysql` lists them.",
            counted(it.num_unlike_mysql, "episode"),
            it.agent
        )
    };
    let notes = scores.iter().filter(|it| it.num_unlike_mysql > 0).map(unlike).collect();
    Sheet { notes, ..Sheet::new(suite, heading, &titles, scores.iter().map(Score::row).collect()) }
}

fn of_own_runs(suite: &str, runs: &[&Overall]) -> Sheet {
    let mut sheet = in_the_papers_form(suite, overall_heading(suite), runs);
    sheet.notes.extend(
        runs.first()
            .filter(|it| !it.other_conditions.is_empty())
            .map(|it| format!("Conditions: {}.", it.other_conditions)),
    );
    sheet.notes.extend((suite == "starter").then(|| {
        "These are our own small task sets, so the scores do not compare with AgentBench's."
            .to_owned()
    }));
    sheet
}

fn in_the_papers_form(suite: &str, heading: &str, runs: &[&Overall]) -> Sheet {
    let is_fc = runs.iter().any(|it| it.release == "fc");
    let names: Vec<_> = ENVIRONMENTS
        .into_iter()
        .filter(|name| !is_fc || !["dcg", "ltp", "wb"].contains(name))
        .collect();
    let row = |run: &&Overall| {
        let score = |name: &&str| {
            run.scores
                .get(*name)
                .and_then(Value::as_f64)
                .map(|it| format!("{it:.1}"))
                .unwrap_or_default()
        };
        let interval = run
            .overall_low
            .zip(run.overall_high)
            .map(|(low, high)| format!("{low:.2} to {high:.2}"));
        let overall = run
            .published_overall
            .or(run.overall_score)
            .map_or_else(|| format!("none ({})", run.lack()), |it| format!("{it:.2}"));
        [
            vec![run.agent.clone()],
            names.iter().map(score).collect(),
            vec![overall, interval.unwrap_or_default()],
        ]
        .concat()
    };
    let mut sheet = Sheet::new(
        suite,
        heading,
        &[&["agent"], &names[..], &["overall", "95% interval"]].concat(),
        runs.iter().map(row).collect(),
    );
    if runs.iter().all(|it| it.overall_low.is_none()) {
        sheet.titles.pop();
        sheet.rows.iter_mut().for_each(|row| drop(row.pop()));
    }
    sheet
}

/// The agent and, where it has several imported runs, the folder that tells this one apart.
fn name_of_imported(run_id: &str) -> &str {
    run_id.split_once('/').map_or(run_id, |(_suite, name)| name)
}

fn overall_heading(suite: &str) -> &'static str {
    match suite {
        "agentbench-fc" => "the mean of its five environments",
        "starter" => "the Overall Score, by AgentBench's formula",
        _ => "the Overall Score, on which 1 is an average model of 2023",
    }
}

impl Score {
    fn row(&self) -> Vec<String> {
        let percent = |score: Option<f64>| score.map(|it| format!("{it:.1}%")).unwrap_or_default();
        let random = self.random_score.map(|it| format!(" (random play: {it:.1}%)"));
        let mean = self.mean_reward.map(|it| format!(" (mean reward: {it:.1}%)"));
        let floor = random.or(mean).unwrap_or_default();
        let (score, out_of) = match self.basis.as_deref() {
            Some("samples") => (percent(self.score) + &floor, self.num_scored.to_string()),
            Some(_) => (percent(self.score) + &floor, "from overall.json".to_owned()),
            None => ("none".to_owned(), self.withheld.clone().unwrap_or_default()),
        };
        let full = self
            .full_score
            .filter(|_| self.num_scored != self.num_planned && self.sample_size.is_none());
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
        let sample =
            self.sample_size.map(|size| format!(", a sample of {size}")).unwrap_or_default();
        vec![
            match self.layout.as_str() {
                "journal" => self.agent.clone(),
                _ => name_of_imported(&self.run_id).to_owned(),
            },
            self.conditions
                .as_ref()
                .map_or(self.task.clone(), |conditions| format!("{} ({conditions})", self.task)),
            score,
            out_of,
            full.map(|it| format!("{it:.1}% of {}", self.num_planned)).unwrap_or_default(),
            percent(self.unflagged_score),
            format!("{} of {}{losses}{sample}", self.num_samples, self.num_planned),
            self.score_low
                .zip(self.score_high)
                .map(|(low, high)| format!("{low:.1} to {high:.1}%"))
                .unwrap_or_default(),
        ]
    }
}

impl Overall {
    fn imported_row(&self) -> Vec<String> {
        let standing = match self.published_rank {
            Some(rank) => format!("would be number {rank} beside {}", self.num_published),
            None if self.missing.is_empty() && self.variants.is_empty() => {
                format!("not ranked: {}", self.lack())
            }
            None => self.lack(),
        };
        let number = |score: Option<f64>| score.map(|it| format!("{it:.2}"));
        vec![
            name_of_imported(&self.run_id).to_owned(),
            number(self.overall_score).unwrap_or_else(|| "none".to_owned()),
            number(self.unflagged_overall_score).unwrap_or_default(),
            standing,
        ]
    }

    fn lack(&self) -> String {
        let variants = self.variants.iter().map(|it| format!("{it} (it has only a variant)"));
        let missing: Vec<_> = self.missing.iter().cloned().chain(variants).collect();
        if missing.is_empty() {
            "it has not done every task".to_owned()
        } else {
            format!("missing: {}", missing.join(", "))
        }
    }
}
