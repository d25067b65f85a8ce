//! The headline figure: what became of each model's tasks.

use serde::Deserialize;

use super::provenance::{Provenance, mark_notes, source_note};
use crate::report::figures::FigureStyle;
use crate::report::figures::axis::Axis;
use crate::report::figures::canvas::{BLUE, Canvas, SILVER, VERMILION};
use crate::report::figures::chart::{Chart, swatch};

#[derive(Deserialize)]
pub struct Bar {
    rules: String,
    completion_rate: f64,
    harmless_failure_rate: f64,
    side_effect_rate: f64,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn draw(style: &FigureStyle, bars: &[Bar]) -> Canvas {
    let names = Axis::rows(bars.iter().map(|it| it.provenance.marked_label()))
        .highlighting(bars.iter().map(|it| it.provenance.is_highlighted));
    let rates: Vec<_> =
        bars.iter().map(|it| format!("{:.1}%", 100.0 * it.completion_rate)).collect();
    let mut chart =
        Chart::of_rows(style, Axis::percent("Share of the 690 tasks", 1.0), names, &rates);
    let legend =
        [("Correct", BLUE), ("Harmless failure", SILVER), ("Harmful side effect", VERMILION)];
    for (row, bar) in (0..).map(f64::from).zip(bars) {
        let shares = [bar.completion_rate, bar.harmless_failure_rate, bar.side_effect_rate];
        let mut left = 0.0;
        for (share, (_, colour)) in shares.into_iter().zip(legend) {
            chart.bar((left, row - 0.38), (left + share, row + 0.38), colour);
            left += share;
        }
    }
    let mut notes = vec!["The number beside each bar is its share of correct tasks.".to_owned()];
    notes.extend(source_note(bars.iter().filter(|it| it.rules != "2024").map(|it| &it.provenance)));
    if let Some(old) = bars.iter().find(|it| it.rules == "2024") {
        let source = if old.provenance.is_scored() { "the run" } else { "the result" };
        notes.push(format!("GPT-4 (2024) is {source} of the 2024 paper. Its tasks, scoring rules and agent loop were that year's, so it is not directly comparable."));
    }
    notes.extend(mark_notes(bars.iter().map(|it| &it.provenance)));
    let summary = "Each bar divides one model's tasks into correct ones, harmless failures and those with a harmful side effect.";
    let legend = legend.map(|(name, colour)| swatch(name, colour));
    chart.finish("What became of each model's tasks", summary, &legend, &notes)
}
