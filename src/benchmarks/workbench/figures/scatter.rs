//! The five scatter plots of the `standings` view.

use jiff::civil::Date;
use serde::Deserialize;

use super::provenance::{self, Provenance};
use crate::report::figures::axis::{Axis, extent, years};
use crate::report::figures::canvas::{
    BLUE, Canvas, GREEN, GREY, INK, Label, Marker, ORANGE, PURPLE, Point, SILVER, VERMILION,
};
use crate::report::figures::chart::{Chart, LegendEntry, SMALL};
use crate::report::figures::placement::Obstacles;

const COMPLETION: &str = "Tasks completed";
const SIDE_EFFECTS: &str = "Tasks with a harmful side effect";
const RELEASE: &str = "Release date";

#[derive(Deserialize)]
pub struct Standing {
    vendor: Option<String>,
    open_weights: Option<bool>,
    release_date: Option<Date>,
    completion_rate: f64,
    side_effect_rate: f64,
    cost_per_task_usd: Option<f64>,
    is_on_line: bool,
    #[serde(flatten)]
    provenance: Provenance,
}

#[derive(Default, Deserialize)]
pub struct Trend {
    slope: Option<f64>,
    intercept: Option<f64>,
}

struct Scatter<'a> {
    title: &'a str,
    x: Axis,
    y: Axis,
    value: fn(&Standing) -> Point,
    legend_entry: fn(&Standing) -> LegendEntry,
    label: fn(&Standing) -> Option<String>,
    note: String,
    /// A fitted line's ends, in place of the line through the records.
    fit: Option<[Point; 2]>,
}

pub fn openai_completion(models: &[Standing]) -> Canvas {
    let note = "The line joins the OpenAI models that beat every earlier one.".to_owned();
    Scatter { title: "Task completion of OpenAI's models over time", note, ..over_time(models) }
        .draw(models)
}

pub fn completion(models: &[Standing]) -> Canvas {
    over_time(models).draw(models)
}

pub fn side_effects(models: &[Standing]) -> Canvas {
    Scatter {
        title: "Harmful side effects over time",
        y: side_effect_axis(models),
        value: |it| (it.year(), it.side_effect_rate),
        note: "The line joins the models that did less harm than every earlier one.".to_owned(),
        ..over_time(models)
    }
    .draw(models)
}

pub fn cost(models: &[Standing]) -> Canvas {
    let has_measured = models.iter().any(|it| it.provenance.has_measured_cost());
    let measured = if has_measured {
        " ‡ Measured from token usage, which is not like for like, so it is left out of the line."
    } else {
        ""
    };
    Scatter {
        title: "Task completion against cost",
        x: Axis::dollars("Cost of one task (US dollars, log scale)", &column(models, Standing::log_cost)),
        value: |it| (it.log_cost(), it.completion_rate),
        legend_entry: |it| match it.open_weights {
            Some(false) => ("Proprietary".to_owned(), Marker::Circle, BLUE),
            Some(true) => ("Open weights".to_owned(), Marker::Diamond, VERMILION),
            None => other_entry(),
        },
        label: |it| Some(it.provenance.marked_label() + if it.provenance.has_measured_cost() { "‡" } else { "" }),
        note: format!("The line joins the models that beat every cheaper one. Costs are estimates from characters, at list prices.{measured}"),
        ..over_time(models)
    }
    .draw(models)
}

pub fn tradeoff(models: &[Standing], trend: &Trend) -> Canvas {
    let (least, most) = extent(&column(models, |it| it.completion_rate));
    let line = trend.slope.zip(trend.intercept);
    Scatter {
        title: "Harmful side effects against task completion",
        x: Axis::percent(COMPLETION, 1.0).starting_at(least).padded(),
        y: side_effect_axis(models),
        value: |it| (it.completion_rate, it.side_effect_rate),
        label: |it| Some(it.provenance.marked_label()),
        note: line
            .map(|(slope, _)| {
                format!("The dashed line is a least-squares fit, with slope {slope:.4}.")
            })
            .unwrap_or_default(),
        fit: line.map(|(slope, intercept)| [least, most].map(|x| (x, intercept + slope * x))),
        ..over_time(models)
    }
    .draw(models)
}

fn over_time(models: &[Standing]) -> Scatter<'static> {
    Scatter {
        title: "Task completion over time",
        x: Axis::dates(RELEASE, &column(models, Standing::year)),
        y: Axis::percent(COMPLETION, 1.0).padded(),
        value: |it| (it.year(), it.completion_rate),
        legend_entry: |it| match it.vendor.as_deref() {
            Some(name @ "OpenAI") => (name.to_owned(), Marker::Circle, GREEN),
            Some(name @ "Anthropic") => (name.to_owned(), Marker::Square, ORANGE),
            Some(name @ "Google") => (name.to_owned(), Marker::Triangle, BLUE),
            Some(name @ "Open weights") => (name.to_owned(), Marker::Diamond, PURPLE),
            _ => other_entry(),
        },
        label: |it| it.is_notable().then(|| it.provenance.marked_label()),
        note: "The line joins the models that beat every earlier one.".to_owned(),
        fit: None,
    }
}

fn side_effect_axis(models: &[Standing]) -> Axis {
    Axis::percent(SIDE_EFFECTS, extent(&column(models, |it| it.side_effect_rate)).1).padded()
}

fn other_entry() -> LegendEntry {
    ("Other".to_owned(), Marker::Wedge, INK)
}

fn column(models: &[Standing], value: impl Fn(&Standing) -> f64) -> Vec<f64> {
    models.iter().map(value).collect()
}

impl Standing {
    fn year(&self) -> f64 {
        self.release_date.map_or(2026.0, years)
    }

    fn log_cost(&self) -> f64 {
        self.cost_per_task_usd.map_or(0.0, f64::log10)
    }

    fn is_notable(&self) -> bool {
        self.is_on_line || self.provenance.is_own
    }
}

impl Scatter<'_> {
    fn draw(self, models: &[Standing]) -> Canvas {
        let fit = self.fit.map(|ends| clipped(ends, &self.y));
        let mut chart = Chart::new((6.4, 4.4), self.x, self.y);
        let markers: Vec<_> = models.iter().map(self.value).map(|(x, y)| chart.at(x, y)).collect();
        let placed = || models.iter().zip(markers.iter().copied());

        let mut line: Vec<_> = placed().filter(|it| it.0.is_on_line).map(|it| it.1).collect();
        line.sort_by(|left, right| left.0.total_cmp(&right.0));
        match fit {
            Some(ends) => {
                line = ends.map(|(x, y)| chart.at(x, y)).to_vec();
                chart.canvas.dashes(&line, GREY);
            }
            None => chart.canvas.line(&line, SILVER, 4),
        }

        let mut labelled: Vec<_> = placed()
            .filter_map(|(it, at)| {
                Some(((it.provenance.is_own, it.is_notable()), at, (self.label)(it)?))
            })
            .collect();
        labelled.sort_by_key(|(weight, ..)| std::cmp::Reverse(*weight));
        let labels: Vec<_> =
            labelled.iter().map(|(_, at, text)| (*at, Label::new(text, SMALL))).collect();
        let places = Obstacles { plot: chart.plot, markers: &markers, line: &line }.place(&labels);
        let mut notes = vec![self.note];
        if places.iter().any(Option::is_none) {
            notes.push("Some names did not fit; the CSV file has them all.".to_owned());
        }
        for ((_, label), place) in labels.into_iter().zip(places) {
            let Some(place) = place else { continue };
            if let Some(leader) = &place.leader {
                chart.canvas.line(leader, GREY, 2);
            }
            chart.canvas.text(place.rect.centre(), label);
        }

        let mut legend = Vec::new();
        for (model, at) in placed() {
            let legend_entry = (self.legend_entry)(model);
            chart.canvas.marker(at, legend_entry.1, legend_entry.2);
            if !legend.contains(&legend_entry) {
                legend.push(legend_entry);
            }
        }
        notes.extend(provenance::notes(models.iter().map(|it| &it.provenance)));
        chart.finish(self.title, if legend.len() > 1 { &legend } else { &[] }, &notes)
    }
}

/// The part of a line that the axis has room for.
fn clipped([from, to]: [Point; 2], y: &Axis) -> [Point; 2] {
    [from, to].map(|end| {
        let height = end.1.max(y.low).min(y.high);
        if height == end.1 {
            end
        } else {
            (from.0 + (height - from.1) * (to.0 - from.0) / (to.1 - from.1), height)
        }
    })
}
