//! Upstream's published counts and costs, and whether the store's runs bear the counts out.

use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::error::Result;
use workbench_core::report::{Published, PublishedCheck, Sheet};

use super::leaderboard::{OUTCOMES, with_rate};

/// A row of `published_results`.
#[derive(Deserialize)]
struct Model {
    label: String,
    correct: u64,
    harmless_failures: u64,
    side_effects: u64,
    completion_rate: f64,
    harmless_failure_rate: f64,
    side_effect_rate: f64,
    cost_usd: f64,
    cost_per_task_usd: f64,
}

/// A row of `published_checks`.
#[derive(Deserialize)]
struct CheckedFile {
    results_file: String,
    published_correct: u64,
    correct: u64,
    published_side_effects: u64,
    side_effects: u64,
    total: u64,
    num_episodes: u64,
    agrees: bool,
}

pub fn results(database: &Database) -> Result<Published> {
    let rows = database.select(sql!("report/selections", "published"), &[])?.collected()?;
    let mut models: Vec<Model> = rows.records()?;
    let scores = Sheet::new(
        "Published by upstream, and not scored here: suite v2, 690 tasks, 2026 rules",
        &[&["model"][..], &OUTCOMES[..]].concat(),
        models.iter().map(Model::score_row),
    );
    models.sort_by(|left, right| right.cost_usd.total_cmp(&left.cost_usd));
    let costs = Sheet::new(
        "Published by upstream: its estimates for the 690 tasks of suite v2",
        &["model", "cost", "per task"],
        models.iter().map(Model::cost_row),
    );
    Ok(Published {
        rows,
        scores: Some(scores.with_numbers(1..4)),
        costs: Some(costs.with_numbers(1..3)),
    })
}

pub fn checks(database: &Database) -> Result<Vec<PublishedCheck>> {
    let files: Vec<CheckedFile> =
        database.records(sql!("report/selections", "published_checks"), &[])?;
    Ok(files.iter().map(|file| PublishedCheck { difference: file.difference() }).collect())
}

impl Model {
    fn score_row(&self) -> Vec<String> {
        vec![
            self.label.clone(),
            with_rate(self.correct, Some(self.completion_rate)),
            with_rate(self.harmless_failures, Some(self.harmless_failure_rate)),
            with_rate(self.side_effects, Some(self.side_effect_rate)),
        ]
    }

    fn cost_row(&self) -> Vec<String> {
        vec![
            self.label.clone(),
            format!("${:.2}", self.cost_usd),
            format!("${:.4}", self.cost_per_task_usd),
        ]
    }
}

impl CheckedFile {
    fn difference(&self) -> Option<String> {
        if self.agrees {
            return None;
        }
        Some(format!(
            "`{}` has {} correct and {} side effects of {} here, but upstream published {} and {} of {}",
            self.results_file,
            self.correct,
            self.side_effects,
            self.num_episodes,
            self.published_correct,
            self.published_side_effects,
            self.total
        ))
    }
}
