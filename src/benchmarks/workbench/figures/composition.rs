//! The headline figure: what became of each model's tasks.

use serde::Deserialize;

use super::provenance::{self, Provenance};
use crate::report::figures::axis::Axis;
use crate::report::figures::canvas::{Anchor, BLUE, Canvas, Label, SILVER, VERMILION};
use crate::report::figures::chart::{Chart, SMALL, swatch};

#[derive(Deserialize)]
pub struct Bar {
    rules: String,
    completion_rate: f64,
    harmless_failure_rate: f64,
    side_effect_rate: f64,
    #[serde(flatten)]
    provenance: Provenance,
}

pub fn draw(bars: &[Bar]) -> Canvas {
    let names = Axis::rows(bars.iter().map(|it| it.provenance.marked_label()));
    let mut chart = Chart::new(
        (4.9, 0.3 * bars.len() as f64),
        Axis::percent("Share of the 690 tasks", 1.0),
        names,
    );
    let legend =
        [("Correct", BLUE), ("Harmless failure", SILVER), ("Harmful side effect", VERMILION)];
    let best = bars.iter().rposition(|it| it.rules == "2026" && !it.provenance.is_own);
    for (at, bar) in bars.iter().enumerate() {
        let row = at as f64;
        let shares = [bar.completion_rate, bar.harmless_failure_rate, bar.side_effect_rate];
        let mut left = 0.0;
        for (share, (_, colour)) in shares.into_iter().zip(legend) {
            chart.bar((left, row - 0.36), (left + share, row + 0.36), colour);
            left += share;
        }
        let tag = if bar.rules == "2024" {
            "2024 paper"
        } else if Some(at) == best {
            "best published"
        } else {
            ""
        };
        let (x, y) = chart.at(1.02, row);
        let rate = Label::new(&format!("{:.1}%", 100.0 * bar.completion_rate), SMALL)
            .anchored(Anchor::Start);
        chart.canvas.text((x, y), rate);
        if !tag.is_empty() {
            chart.canvas.text((x + 105.0, y), Label::new(tag, SMALL).anchored(Anchor::Start));
        }
    }
    let (old, new): (Vec<_>, Vec<_>) = bars.iter().partition(|it| it.rules == "2024");
    let mut notes = provenance::notes(new.iter().map(|it| &it.provenance));
    let source = if old.iter().any(|it| it.provenance.is_scored()) {
        "scored here under the 2024 rules"
    } else {
        "the 2024 paper's count"
    };
    notes.push(format!("GPT-4's bar is {source}, with that year's tasks and agent loop, so it is not like for like."));
    let legend = legend.map(|(name, colour)| swatch(name, colour));
    chart.finish("What became of each model's tasks", &legend, &notes)
}
