//! Two figures of one suite's runs: completion with intervals, and a heat map of templates.

use serde::Deserialize;
use workbench_core::shortened;

use super::provenance::{Provenance, harness_note};
use crate::report::figures::axis::Axis;
use crate::report::figures::canvas::{Anchor, BLUE, Canvas, GREY, Label, Marker, VERMILION};
use crate::report::figures::chart::{Chart, MAX_RUNS, SMALL, left_out, shade, swatch};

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

pub fn intervals(all: &[Interval], scope: &str) -> Canvas {
    let runs = &all[..all.len().min(MAX_RUNS)];
    let floor = runs.first().map_or(0.0, |it| it.do_nothing_rate);
    let num_templates = runs.first().map_or(0, |it| it.num_templates);
    let names = Axis::rows(runs.iter().map(|it| it.provenance.marked_label()));
    let mut chart = Chart::new(
        (4.6, 0.28 * runs.len() as f64),
        Axis::percent("Tasks completed", 1.0).padded(),
        names,
    );
    let x = chart.at(floor, 0.0).0;
    chart.canvas.dashes(&[(x, chart.plot.top), (x, chart.plot.bottom)], VERMILION);

    let model = ("Model".to_owned(), Marker::Circle, BLUE);
    let script = ("Scripted baseline, not a model".to_owned(), Marker::Square, GREY);
    for (row, run) in (0..).map(f64::from).zip(runs) {
        let &(_, marker, colour) = if run.is_scripted { &script } else { &model };
        if let (Some(low), Some(high)) = (run.completion_low, run.completion_high) {
            chart.canvas.line(&[chart.at(low, row), chart.at(high, row)], colour, 5);
        }
        let at = chart.at(run.completion_rate, row);
        chart.canvas.marker(at, marker, colour);
        let text = format!(
            "{:.1}%{}",
            100.0 * run.completion_rate,
            if run.is_completion_near_edge { " §" } else { "" }
        );
        chart.canvas.text(
            (chart.plot.right + 10.0, at.1),
            Label::new(&text, SMALL).anchored(Anchor::Start),
        );
    }
    let mut notes = vec![format!(
        "{scope} Bars are 95% intervals, clustered by {num_templates} templates. The dashed line is what doing nothing scores, {:.1}%.",
        100.0 * floor
    )];
    if runs.iter().any(|it| it.is_completion_near_edge) {
        notes.push(
            "§ Fewer than 10 templates hold the rarer outcome, so the interval may be too narrow."
                .to_owned(),
        );
    }
    notes.extend(harness_note(runs.iter().map(|it| &it.provenance)));
    notes.extend(left_out(all.len(), MAX_RUNS, "best runs"));
    let legend = match runs.iter().filter(|it| it.is_scripted).count() {
        0 => Vec::new(),
        count if count == runs.len() => vec![script],
        _ => vec![model, script],
    };
    chart.finish("Task completion, with intervals", &legend, &notes)
}

pub fn heat_map(cells: &[Cell], scope: &str) -> Canvas {
    let all: Vec<_> = cells.chunk_by(|left, right| left.template == right.template).collect();
    let rows: Vec<_> =
        all.iter().take(MAX_TEMPLATES).map(|row| &row[..row.len().min(MAX_RUNS)]).collect();
    let runs = rows.first().copied().unwrap_or_default();
    let name = |it: &Cell| {
        let id = &it.first_task_id;
        if it.template == it.first_task_id {
            shortened(id, 60)
        } else {
            format!(
                "{} ({})",
                shortened(it.template.trim(), 66_usize.saturating_sub(id.len()).max(20)),
                shortened(id, 40)
            )
        }
    };
    let x = Axis::categories("", runs.iter().map(|it| it.provenance.marked_label()));
    let y = Axis::rows(rows.iter().map(|row| name(&row[0])));
    let width = (0.15 * runs.len() as f64).max(2.2);
    let mut chart = Chart::new((width, (0.115 * rows.len() as f64).max(1.5)), x, y);
    for (y, row) in (0..).map(f64::from).zip(&rows) {
        for (x, cell) in (0..).map(f64::from).zip(*row) {
            chart.bar((x - 0.48, y - 0.46), (x + 0.48, y + 0.46), shade(cell.score));
        }
    }
    let mut notes = vec![format!(
        "{scope} The hardest template is at the top, with its first task's id, and the best run on the left."
    )];
    if runs.iter().any(|it| it.is_scripted) {
        notes.push("Scripted baselines are not models.".to_owned());
    }
    notes.extend(harness_note(runs.iter().map(|it| &it.provenance)));
    notes.extend(left_out(all.len(), MAX_TEMPLATES, "hardest templates"));
    notes.extend(left_out(all.first().map_or(0, |row| row.len()), MAX_RUNS, "best runs"));
    let legend =
        [0, 25, 50, 75, 100].map(|it| swatch(&format!("{it}%"), shade(f64::from(it) / 100.0)));
    chart.finish("Share of each template's tasks completed", &legend, &notes)
}
