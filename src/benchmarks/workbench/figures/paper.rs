//! The four figures of the 2024 paper, drawn from a suite and its runs.

use serde::Deserialize;
use workbench_core::shortened;
use workbench_office::files::layout::short_domain_name;

use crate::report::figures::FigureStyle;
use crate::report::figures::axis::{Axis, extent};
use crate::report::figures::canvas::{BLUE, Canvas, GREEN, SILVER, SKY, VERMILION};
use crate::report::figures::chart::{Chart, swatch};

/// The run that three of the figures are about.
#[derive(Deserialize)]
pub struct Subject {
    pub rules: String,
    pub suite: String,
    pub run_id: String,
    pub model: String,
    /// Whether its model has a complete run with each tool selection.
    pub has_both_selections: bool,
    model_label: String,
    label: String,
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
        format!(
            "The tasks are those of suite {}, scored under the {} rules.",
            self.suite, self.rules
        )
    }

    fn title(&self, what: &str) -> String {
        format!("{}: {what}", shortened(&self.label, 60))
    }
}

pub fn key_lengths(style: &FigureStyle, bins: &[Bin], suite: &str) -> Canvas {
    let chart = histogram(style, bins, ["Actions in the answer key", "Tasks"], "", GREEN);
    let summary = "Each bar counts the tasks whose answer key has that many actions.";
    let note = format!("The tasks are those of suite {suite}.");
    chart.finish("How many actions a task needs", summary, &[], &[note])
}

pub fn templates(style: &FigureStyle, bins: &[Bin], subject: &Subject) -> Canvas {
    let titles = ["Share of the template's tasks completed", "Templates"];
    let chart = histogram(style, bins, titles, "%", BLUE);
    let summary = "Each bar counts the task templates of which the model completed that share.";
    chart.finish(&subject.title("completion by template"), summary, &[], &[subject.note()])
}

pub fn failures(style: &FigureStyle, kinds: &[FailureKind], subject: &Subject) -> Canvas {
    let totals: Vec<f64> = kinds.iter().map(|it| it.harmless_failures + it.side_effects).collect();
    let x = Axis::count("Failed episodes", extent(&totals).1);
    let y = Axis::rows(kinds.iter().map(|it| it.kind.clone()));
    let values: Vec<String> = totals.iter().map(f64::to_string).collect();
    let mut chart = Chart::of_rows(style, x, y, &values);
    for (row, kind) in (0..).map(f64::from).zip(kinds) {
        let harmful = kind.side_effects;
        chart.bar((0.0, row - 0.38), (harmful, row + 0.38), VERMILION);
        chart.bar((harmful, row - 0.38), (harmful + kind.harmless_failures, row + 0.38), SILVER);
    }
    let legend = [swatch("Harmful side effect", VERMILION), swatch("Harmless failure", SILVER)];
    let summary = "Each bar counts the failures of one kind, and shows how many of them did harm.";
    let method = "Each failure counts once. Its kind comes from comparing what the model did with the answer key.";
    chart.finish(
        &subject.title("how it failed"),
        summary,
        &legend,
        &[subject.note(), method.to_owned()],
    )
}

pub fn tool_selections(style: &FigureStyle, domains: &[DomainRates], subject: &Subject) -> Canvas {
    let name = |it: &DomainRates| {
        format!("{}\n({})", short_domain_name(&it.domain).replace('_', " "), it.num_tasks)
    };
    let x = Axis::categories("Domain (number of tasks)", domains.iter().map(name));
    let mut chart = Chart::new(style, bar_height(style), x, Axis::percent("Tasks completed", 1.0));
    let mut bars = Vec::new();
    for (at, domain) in (0..).map(f64::from).zip(domains) {
        for (rate, left, colour) in
            [(domain.own_toolkits_rate, -0.42, SKY), (domain.all_tools_rate, 0.0, BLUE)]
        {
            let bar = chart.bar((at + left, 0.0), (at + left + 0.42, rate), colour);
            bars.push((bar, format!("{:.0}%", 100.0 * rate)));
        }
    }
    chart.label_above(&bars);
    let legend = [swatch("Only the task's toolkits", SKY), swatch("All tools", BLUE)];
    let title =
        format!("{}: completion with few tools and with all", shortened(&subject.model_label, 60));
    let summary = "Each pair of bars shows the share of a domain's tasks completed with only the toolkits that a task needs, and with all tools.";
    chart.finish(&title, summary, &legend, &[subject.note()])
}

fn histogram(
    style: &FigureStyle,
    bins: &[Bin],
    [x, y]: [&str; 2],
    unit: &str,
    colour: plotters::style::RGBColor,
) -> Chart {
    let highest = extent(&bins.iter().map(|it| it.count).collect::<Vec<_>>()).1;
    let x = Axis::categories(x, bins.iter().map(|it| format!("{}{unit}", it.value)));
    let mut chart = Chart::new(style, bar_height(style), x, Axis::count(y, highest * 1.08));
    let mut bars = Vec::new();
    for (at, bin) in (0..).map(f64::from).zip(bins) {
        let bar = chart.bar((at - 0.46, 0.0), (at + 0.46, bin.count), colour);
        bars.push((bar, bin.count.to_string()));
    }
    chart.label_above(&bars);
    chart
}

/// The height in inches of a plot of standing bars.
fn bar_height(style: &FigureStyle) -> f64 {
    (0.38 * style.width.inches()).max(1.6)
}
