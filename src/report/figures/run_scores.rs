//! The figure that any suite has: each run's score, with its interval.

use std::collections::BTreeMap;

use serde::Deserialize;
use workbench_core::error::Result;
use workbench_core::report::json_list;
use workbench_core::shortened;

use super::axis::Axis;
use super::canvas::{Anchor, BLUE, Canvas, Label, Marker};
use super::chart::{Chart, MAX_RUNS, SMALL, left_out};
use super::{FigureBuilder, Wanted};
use crate::report::Selection;

const NAME: &str = "score_intervals";

#[derive(Deserialize)]
struct RunScore {
    suite: String,
    task_set: String,
    conditions: Option<String>,
    run_id: String,
    model: String,
    score: f64,
    score_low: Option<f64>,
    score_high: Option<f64>,
    num_episodes: u64,
    num_planned: u64,
    is_rate: bool,
}

/// Draws the suites whose benchmarks have no figures of their own. If only one is wanted, it is the one with the most runs.
pub fn draw(builder: &mut FigureBuilder<'_>) -> Result<()> {
    let reports = builder.reports;
    let selection: &Selection = builder.selection;
    let mut by_suite: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for run in reports.selected_runs(selection)? {
        if builder.wants(&run.suite) && !reports.scoreboards.iter().any(|it| it.covers(&run)) {
            by_suite.entry(run.suite).or_default().push(run.run_id);
        }
    }
    let mut suites = Vec::from_iter(by_suite);
    if matches!(builder.wanted, Wanted::EachKind { .. }) {
        suites.sort_by_key(|(_, run_ids)| std::cmp::Reverse(run_ids.len()));
        suites.truncate(1);
    }
    let sql = sql!("figures/run_scores").replace("{scores}", sql!("report/runs", "scores"));
    let chosen = selection.to_json();
    for (suite, run_ids) in suites {
        let reason = format!("no run of suite `{suite}` has a score");
        builder.suite = suite;
        let run_ids = json_list(run_ids);
        builder.draw(NAME, &sql, &[&chosen, &run_ids], &reason, intervals)?;
    }
    Ok(())
}

fn intervals(all: &[RunScore]) -> Canvas {
    let runs = &all[..all.len().min(MAX_RUNS)];
    let are_rates = all.iter().all(|it| it.is_rate);
    let x = if are_rates {
        Axis::percent("Mean score", 1.0)
    } else {
        let ends = runs.iter().flat_map(|it| [Some(it.score), it.score_low, it.score_high]);
        Axis::numbers("Mean score", &ends.flatten().collect::<Vec<_>>())
    };
    let names = Axis::rows(runs.iter().map(|it| label(it, runs)));
    let mut chart = Chart::new((4.6, 0.28 * runs.len() as f64), x.padded(), names);
    for (row, run) in (0..).map(f64::from).zip(runs) {
        if let (Some(low), Some(high)) = (run.score_low, run.score_high) {
            chart.canvas.line(&[chart.at(low, row), chart.at(high, row)], BLUE, 5);
        }
        let at = chart.at(run.score, row);
        chart.canvas.marker(at, Marker::Circle, BLUE);
        let mut text = if are_rates {
            format!("{:.1}%", 100.0 * run.score)
        } else {
            format!("{:.3}", run.score)
        };
        if run.num_episodes < run.num_planned {
            text += &format!(" ({} of {} episodes)", run.num_episodes, run.num_planned);
        }
        let value = Label::new(&text, SMALL).anchored(Anchor::Start);
        chart.canvas.text((chart.plot.right + 10.0, at.1), value);
    }
    let suite = runs.first().map_or("", |it| it.suite.as_str());
    let mut notes = vec!["Bars are 95% intervals.".to_owned()];
    notes.extend(left_out(all.len(), MAX_RUNS, "first runs"));
    chart.finish(&format!("Scores on {}", shortened(suite, 60)), &[], &notes)
}

/// A run's model, or its id if the model has several runs here, with whatever sets its score apart.
fn label(run: &RunScore, runs: &[RunScore]) -> String {
    let mut name = run.model.as_str();
    if runs.iter().any(|it| it.model == run.model && it.run_id != run.run_id) {
        name = run.run_id.strip_prefix(&format!("{}/", run.suite)).unwrap_or(&run.run_id);
    }
    let mut label = shortened(name, 80);
    if run.task_set != run.suite {
        label += &format!(" on {}", shortened(&run.task_set, 30));
    }
    if let Some(conditions) = &run.conditions {
        label += &format!(" ({})", shortened(conditions, 30));
    }
    label
}
