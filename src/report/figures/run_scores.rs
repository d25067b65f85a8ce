//! The figure that any suite has: each run's score, with its interval.

use std::collections::BTreeMap;

use serde::Deserialize;
use workbench_core::error::Result;
use workbench_core::report::json_list;
use workbench_core::shortened;

use super::axis::Axis;
use super::canvas::{BLUE, Canvas, Marker, VERMILION};
use super::chart::{Chart, MAX_RUNS, left_out, shown};
use super::{FigureBuilder, FigureStyle, Wanted};
use crate::report::Selection;
use crate::report::scores::on_own_scale;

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
    label: String,
    is_highlighted: bool,
    /// Set if its suite has several.
    scorer: Option<String>,
}

/// Draws the suites whose benchmarks have no figures of their own. If only one is wanted, it is the one with the most runs
/// among those that have a score.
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
    let sql = sql!("figures/run_scores").replace("{scores}", sql!("report/runs", "scores"));
    let chosen = selection.to_json();
    if matches!(builder.wanted, Wanted::EachKind { .. }) && suites.len() > 1 {
        let run_ids = json_list(suites.iter().flat_map(|(_, ids)| ids.iter().map(String::as_str)));
        let scored: Vec<RunScore> = reports.store.records(&sql, &[&chosen, &run_ids])?;
        suites.sort_by_key(|(suite, _)| {
            std::cmp::Reverse(scored.iter().filter(|it| it.suite == *suite).count())
        });
        suites.truncate(1);
    }
    for (suite, run_ids) in suites {
        let reason = format!("no run of suite `{suite}` has a score");
        builder.suite = suite;
        let run_ids = json_list(run_ids);
        builder.draw(NAME, &sql, &[&chosen, &run_ids], &reason, intervals)?;
    }
    Ok(())
}

fn intervals(style: &FigureStyle, all: &[RunScore]) -> Canvas {
    let runs = shown(all, MAX_RUNS, |it| it.is_highlighted);
    let are_rates = all.iter().all(|it| it.is_rate);
    let measure = match all.first().and_then(|it| it.scorer.as_ref()) {
        Some(scorer) if all.iter().all(|it| it.scorer.as_ref() == Some(scorer)) => {
            format!("Mean score by {}", shortened(scorer, 30))
        }
        _ => "Mean score".to_owned(),
    };
    let x = if are_rates {
        Axis::percent(&measure, 1.0)
    } else {
        let ends = runs.iter().flat_map(|it| [Some(it.score), it.score_low, it.score_high]);
        Axis::numbers(&measure, &ends.flatten().collect::<Vec<_>>())
    };
    let names = Axis::rows(runs.iter().map(|it| name(it, all)))
        .highlighting(runs.iter().map(|it| it.is_highlighted));
    let value = |score: f64| {
        if are_rates { format!("{:.1}%", 100.0 * score) } else { on_own_scale(score, 3) }
    };
    let values: Vec<_> = runs.iter().map(|it| value(it.score)).collect();
    let mut chart = Chart::of_rows(style, x.padded(0.06), names, &values);
    let mut notes = Vec::new();
    for (row, run) in (0..).map(f64::from).zip(&runs) {
        let (marker, colour) =
            if run.is_highlighted { (Marker::Star, VERMILION) } else { (Marker::Circle, BLUE) };
        if let (Some(low), Some(high)) = (run.score_low, run.score_high) {
            chart.canvas.line(&[chart.at(low, row), chart.at(high, row)], colour, 4);
        }
        chart.canvas.marker(chart.at(run.score, row), marker, colour);
    }
    if runs.iter().any(|it| it.score_low.is_some()) {
        notes.push("Bars are 95% intervals.".to_owned());
    }
    notes.extend(left_out(all.len(), MAX_RUNS, "runs"));
    let suite = runs.first().map_or("", |it| it.suite.as_str());
    let title = format!("Scores on {}", shortened(suite, 60));
    chart.finish(&title, "Each row shows one run's mean score.", &[], &notes)
}

/// A run's label, with the rest of its id if its model has several runs here, and with whatever sets its score apart.
fn name(run: &RunScore, runs: &[RunScore]) -> String {
    let mut label = run.label.clone();
    if runs.iter().any(|it| it.model == run.model && it.run_id != run.run_id) {
        let id = run.run_id.strip_prefix(&format!("{}/", run.suite)).unwrap_or(&run.run_id);
        label = id.replacen(&run.model, &run.label, 1);
    }
    if run.task_set != run.suite {
        label += &format!(" on {}", shortened(&run.task_set, 30));
    }
    if let Some(conditions) = &run.conditions {
        label += &format!(" ({})", shortened(conditions, 30));
    }
    if run.num_episodes < run.num_planned {
        label += &format!(" ({} of {} episodes)", run.num_episodes, run.num_planned);
    }
    label
}
