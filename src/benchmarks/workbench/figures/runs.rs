//! Two figures of one suite's runs: completion with intervals, and a heat map of templates.

use serde::Deserialize;
use workbench_core::shortened;

use super::provenance::{Provenance, mark_notes};
use crate::report::figures::FigureStyle;
use crate::report::figures::axis::Axis;
use crate::report::figures::canvas::{BLUE, Canvas, GREY, INK, Marker, VERMILION};
use crate::report::figures::chart::{Chart, MAX_RUNS, left_out, max_columns, shade, shown, swatch};

const MAX_TEMPLATES: usize = 100;

#[derive(Deserialize)]
pub struct Interval {
    is_scripted: bool,
    completion_rate: f64,
    completion_low: Option<f64>,
    completion_high: Option<f64>,
    is_completion_near_edge: bool,
    num_templates: u64,
    do_nothing_rate: f64,
    #[serde(flatten)]
    provenance: Provenance,
}

#[derive(Deserialize)]
pub struct Cell {
    first_task_id: String,
    template: String,
    is_scripted: bool,
    score: f64,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn intervals(style: &FigureStyle, all: &[Interval], scope: &str) -> Canvas {
    let runs = shown(all, MAX_RUNS, |it| it.provenance.is_highlighted);
    let floor = runs.first().map_or(0.0, |it| it.do_nothing_rate);
    let num_templates = runs.first().map_or(0, |it| it.num_templates);
    let (names, marks) = named(runs.iter().map(|it| (&it.provenance, it.is_scripted)).collect());
    let y = Axis::rows(names).highlighting(runs.iter().map(|it| it.provenance.is_highlighted));
    let value = |run: &Interval| {
        let mark = if run.is_completion_near_edge { " §" } else { "" };
        format!("{:.1}%{mark}", 100.0 * run.completion_rate)
    };
    let values: Vec<_> = runs.iter().copied().map(value).collect();
    let x = Axis::percent("Tasks completed", 1.0).padded(0.06);
    let mut chart = Chart::of_rows(style, x, y, &values);
    let x = chart.at(floor, 0.0).0;
    chart.canvas.dashes(&[(x, chart.plot.top), (x, chart.plot.bottom)], INK);

    let model = ("Model".to_owned(), Marker::Circle, BLUE);
    let script = ("Scripted baseline, not a model".to_owned(), Marker::Square, GREY);
    let mut legend = Vec::new();
    for (row, run) in (0..).map(f64::from).zip(&runs) {
        let (marker, colour) = if run.provenance.is_highlighted && !run.is_scripted {
            (Marker::Star, VERMILION)
        } else {
            let entry = if run.is_scripted { &script } else { &model };
            legend.push(entry.clone());
            (entry.1, entry.2)
        };
        if let (Some(low), Some(high)) = (run.completion_low, run.completion_high) {
            chart.canvas.line(&[chart.at(low, row), chart.at(high, row)], colour, 4);
        }
        chart.canvas.marker(chart.at(run.completion_rate, row), marker, colour);
    }
    legend.dedup();
    if !legend.contains(&script) {
        legend.clear();
    }
    let mut notes = vec![format!(
        "{scope} Bars are 95% intervals, clustered by {num_templates} task templates. The dashed line is what doing nothing scores, {:.1}%.",
        100.0 * floor
    )];
    if runs.iter().any(|it| it.is_completion_near_edge) {
        notes.push("§ marks an interval that may be too narrow, because fewer than 10 templates have the rarer outcome.".to_owned());
    }
    notes.extend(marks);
    notes.extend(left_out(all.len(), MAX_RUNS, "runs"));
    let summary = "Each row shows the share of tasks that one run completed.";
    chart.finish("Task completion, with intervals", summary, &legend, &notes)
}

pub fn heat_map(style: &FigureStyle, cells: &[Cell], scope: &str) -> Canvas {
    let all: Vec<&[Cell]> = cells.chunk_by(|left, right| left.template == right.template).collect();
    let max_runs = max_columns(style);
    let mut rows: Vec<Vec<&Cell>> = Vec::new();
    for row in all.iter().copied().take(MAX_TEMPLATES) {
        rows.push(shown(row, max_runs, |it| it.provenance.is_highlighted));
    }
    let runs = rows.first().cloned().unwrap_or_default();
    let has_room_for_text = style.width.inches() >= 5.0;
    let name = |it: &Cell| {
        if it.template == it.first_task_id || !has_room_for_text {
            return it.first_task_id.clone();
        }
        format!("{} ({})", shortened(it.template.trim(), 300), it.first_task_id)
    };
    let (names, marks) = named(runs.iter().map(|it| (&it.provenance, it.is_scripted)).collect());
    let x = Axis::categories("", names)
        .highlighting(runs.iter().map(|it| it.provenance.is_highlighted));
    let y = Axis::rows(rows.iter().map(|row| name(row[0])));
    let mut chart = Chart::of_dense_rows(style, x, y);
    for (y, row) in (0..).map(f64::from).zip(&rows) {
        for (x, cell) in (0..).map(f64::from).zip(row) {
            chart.bar((x - 0.48, y - 0.46), (x + 0.48, y + 0.46), shade(cell.score));
        }
    }
    let mut notes = vec![format!(
        "{scope} The hardest template is at the top, and the best run on the left. An id is that of the template's first task."
    )];
    if runs.iter().any(|it| it.is_scripted) {
        notes.push("Scripted baselines are not models.".to_owned());
    }
    notes.extend(marks);
    notes.extend(left_out(all.len(), MAX_TEMPLATES, "templates"));
    notes.extend(left_out(all.first().map_or(0, |row| row.len()), max_runs, "runs"));
    let legend =
        [0, 25, 50, 75, 100].map(|it| swatch(&format!("{it}%"), shade(f64::from(it) / 100.0)));
    let summary = "Each row is a task template and each column a run, and a darker cell means that more of its tasks were completed.";
    chart.finish("Share of each template's tasks completed", summary, &legend, &notes)
}

/// The names of runs, each given with whether it is scripted, and the notes on their marks.
/// Runs made here are marked only if they stand beside a model's run that was not.
fn named(runs: Vec<(&Provenance, bool)>) -> (Vec<String>, Vec<String>) {
    let sources = || runs.iter().map(|it| it.0);
    if runs.iter().all(|(run, is_scripted)| *is_scripted || run.was_run_here()) {
        return (sources().map(Provenance::label).collect(), Vec::new());
    }
    (sources().map(Provenance::marked_label).collect(), mark_notes(sources()))
}
