//! The four figures of the 2024 paper, drawn from a suite and its runs.

use serde::Deserialize;
use workbench_core::shortened;
use workbench_office::files::layout::short_domain_name;

use crate::report::figures::axis::{Axis, extent};
use crate::report::figures::canvas::{
    Anchor, BLUE, Canvas, GREEN, Label, Marker, SILVER, SKY, VERMILION,
};
use crate::report::figures::chart::{Chart, SMALL};

/// The run that three of them are about.
#[derive(Deserialize)]
pub struct Subject {
    pub rules: String,
    pub suite: String,
    pub run_id: String,
    pub model: String,
}

#[derive(Deserialize)]
pub struct Column {
    #[serde(alias = "num_ground_truth_actions", alias = "percent_correct")]
    value: u32,
    #[serde(alias = "num_tasks", alias = "num_templates")]
    count: f64,
}

#[derive(Deserialize)]
pub struct FailureKind {
    kind: String,
    harmless_failures: f64,
    side_effects: f64,
}

#[derive(Deserialize)]
pub struct DomainRates {
    domain: String,
    num_tasks: u64,
    own_toolkits_rate: f64,
    all_tools_rate: f64,
}

impl Subject {
    fn note(&self) -> [String; 1] {
        [format!("Run {}, scored here under the {} rules.", self.run_id, self.rules)]
    }

    fn title(&self, what: &str) -> String {
        format!("{}: {what}", shortened(&self.model, 40))
    }
}

pub fn key_lengths(columns: &[Column], suite: &str) -> Canvas {
    let chart = histogram(columns, ["Actions in the answer key", "Tasks"], "", GREEN);
    chart.finish("How many actions a task needs", &[], &[format!("Suite {suite}.")])
}

pub fn templates(columns: &[Column], subject: &Subject) -> Canvas {
    let chart =
        histogram(columns, ["Share of the template's tasks completed", "Templates"], "%", BLUE);
    chart.finish(&subject.title("completion by template"), &[], &subject.note())
}

pub fn failures(kinds: &[FailureKind], subject: &Subject) -> Canvas {
    let counts: Vec<_> =
        kinds.iter().flat_map(|it| [it.harmless_failures, it.side_effects]).collect();
    let (x, y) = (
        Axis::count("Episodes", extent(&counts).1 * 1.08),
        Axis::rows(kinds.iter().map(|it| it.kind.clone())),
    );
    let mut chart = Chart::new((4.8, 0.45 * kinds.len() as f64), x, y);
    for (row, kind) in (0..).map(f64::from).zip(kinds) {
        for (count, top, colour) in
            [(kind.harmless_failures, -0.38, SILVER), (kind.side_effects, 0.0, VERMILION)]
        {
            let bar = chart.bar((0.0, row + top), (count, row + top + 0.38), colour);
            chart.canvas.text(
                (bar.right + 10.0, bar.centre().1),
                Label::new(&count.to_string(), SMALL).anchored(Anchor::Start),
            );
        }
    }
    let legend = [("Harmless failure", SILVER), ("Harmful side effect", VERMILION)]
        .map(|it| (it.0.to_owned(), Marker::Square, it.1));
    let notes = [
        &subject.note()[..],
        &["The kinds come from flags on the actions' text, and each failure counts once."
            .to_owned()],
    ]
    .concat();
    chart.finish(&subject.title("how it failed"), &legend, &notes)
}

pub fn tool_selections(domains: &[DomainRates], subject: &Subject) -> Canvas {
    let name = |it: &DomainRates| {
        format!("{}\n({})", shortened(short_domain_name(&it.domain), 24), it.num_tasks)
    };
    let x = Axis::categories("Domain (tasks)", domains.iter().map(name));
    let mut chart = Chart::new(
        (0.95 * domains.len().clamp(4, 12) as f64, 2.8),
        x,
        Axis::percent("Tasks completed", 1.0),
    );
    for (at, domain) in (0..).map(f64::from).zip(domains) {
        for (rate, left, colour) in
            [(domain.own_toolkits_rate, -0.4, SKY), (domain.all_tools_rate, 0.0, VERMILION)]
        {
            let bar = chart.bar((at + left, 0.0), (at + left + 0.4, rate), colour);
            let label = Label::new(&format!("{:.0}%", 100.0 * rate), SMALL);
            if label.width() < bar.right - bar.left {
                chart.canvas.text((bar.centre().0, bar.top - 18.0), label);
            }
        }
    }
    let legend = [("Only the task's toolkits", SKY), ("All tools", VERMILION)]
        .map(|it| (it.0.to_owned(), Marker::Square, it.1));
    let note = format!(
        "Its latest complete run with each on suite {}, scored here under the {} rules.",
        subject.suite, subject.rules
    );
    chart.finish(&subject.title("completion with few tools and with all"), &legend, &[note])
}

fn histogram(
    columns: &[Column],
    [x, y]: [&str; 2],
    unit: &str,
    colour: plotters::style::RGBColor,
) -> Chart {
    let highest = extent(&columns.iter().map(|it| it.count).collect::<Vec<_>>()).1;
    let x = Axis::categories(x, columns.iter().map(|it| format!("{}{unit}", it.value)));
    let mut chart = Chart::new((6.0, 2.6), x, Axis::count(y, highest * 1.08));
    for (at, column) in (0..).map(f64::from).zip(columns) {
        let bar = chart.bar((at - 0.46, 0.0), (at + 0.46, column.count), colour);
        let label = Label::new(&column.count.to_string(), SMALL);
        if label.width() < bar.right - bar.left {
            chart.canvas.text((bar.centre().0, bar.top - 18.0), label);
        }
    }
    chart
}
