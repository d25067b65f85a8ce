//! The four figures of the 2024 paper, drawn from a suite and its runs.

use serde::Deserialize;
use workbench_core::shortened;
use workbench_office::files::layout::short_domain_name;

use crate::report::figures::axis::{Axis, extent};
use crate::report::figures::canvas::{Anchor, BLUE, Canvas, GREEN, Label, SILVER, SKY, VERMILION};
use crate::report::figures::chart::{Chart, SMALL, swatch};

/// The run that three of the figures are about.
#[derive(Deserialize)]
pub struct Subject {
    pub rules: String,
    pub suite: String,
    pub run_id: String,
    pub model: String,
}

#[derive(Deserialize)]
pub struct Bin {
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
    fn note(&self) -> String {
        format!("Run {}, scored here under the {} rules.", self.run_id, self.rules)
    }

    fn title(&self, what: &str) -> String {
        format!("{}: {what}", shortened(&self.model, 40))
    }
}

pub fn key_lengths(bins: &[Bin], suite: &str) -> Canvas {
    let chart = histogram(bins, ["Actions in the answer key", "Tasks"], "", GREEN);
    chart.finish("How many actions a task needs", &[], &[format!("Suite {suite}.")])
}

pub fn templates(bins: &[Bin], subject: &Subject) -> Canvas {
    let chart =
        histogram(bins, ["Share of the template's tasks completed", "Templates"], "%", BLUE);
    chart.finish(&subject.title("completion by template"), &[], &[subject.note()])
}

pub fn failures(kinds: &[FailureKind], subject: &Subject) -> Canvas {
    let counts: Vec<_> =
        kinds.iter().flat_map(|it| [it.harmless_failures, it.side_effects]).collect();
    let x = Axis::count("Episodes", extent(&counts).1 * 1.08);
    let y = Axis::rows(kinds.iter().map(|it| it.kind.clone()));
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
    let legend = [swatch("Harmless failure", SILVER), swatch("Harmful side effect", VERMILION)];
    let method = "The kinds come from flags on the actions' text, and each failure counts once.";
    let notes = [subject.note(), method.to_owned()];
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
            chart.label_above(bar, &format!("{:.0}%", 100.0 * rate));
        }
    }
    let legend = [swatch("Only the task's toolkits", SKY), swatch("All tools", VERMILION)];
    let note = format!(
        "Its latest complete run with each on suite {}, scored here under the {} rules.",
        subject.suite, subject.rules
    );
    chart.finish(&subject.title("completion with few tools and with all"), &legend, &[note])
}

fn histogram(
    bins: &[Bin],
    [x, y]: [&str; 2],
    unit: &str,
    colour: plotters::style::RGBColor,
) -> Chart {
    let highest = extent(&bins.iter().map(|it| it.count).collect::<Vec<_>>()).1;
    let x = Axis::categories(x, bins.iter().map(|it| format!("{}{unit}", it.value)));
    let mut chart = Chart::new((6.0, 2.6), x, Axis::count(y, highest * 1.08));
    for (at, bin) in (0..).map(f64::from).zip(bins) {
        let bar = chart.bar((at - 0.46, 0.0), (at + 0.46, bin.count), colour);
        chart.label_above(bar, &bin.count.to_string());
    }
    chart
}
