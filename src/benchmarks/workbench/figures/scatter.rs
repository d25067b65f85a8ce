//! The five scatter plots of the `standings` view.

use jiff::civil::Date;
use plotters::style::RGBColor;
use serde::Deserialize;

use super::provenance::{Provenance, mark_notes, source_note};
use crate::report::figures::FigureStyle;
use crate::report::figures::axis::{Axis, extent, years};
use crate::report::figures::canvas::{
    BLUE, Canvas, GREEN, GREY, INK, Marker, ORANGE, PURPLE, Point, SILVER, VERMILION,
};
use crate::report::figures::chart::{Chart, LegendEntry};
use crate::report::figures::placement::{Dot, Segment};

/// The share of an axis that is added at each end, as room for the names of the outermost points.
const PADDING: f64 = 0.08;

#[derive(Deserialize)]
pub struct Standing {
    vendor: Option<String>,
    open_weights: Option<bool>,
    release_date: Option<Date>,
    completion_rate: f64,
    completion_low: Option<f64>,
    completion_high: Option<f64>,
    side_effect_rate: f64,
    side_effect_low: Option<f64>,
    side_effect_high: Option<f64>,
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

/// What an axis measures.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Release,
    Cost,
    Completion,
    SideEffects,
}

struct Scatter {
    title: &'static str,
    x: Measure,
    y: Measure,
    line: Line,
}

enum Line {
    /// It joins the models that hold a record. The text says which those are.
    Records(&'static str),
    Fit {
        slope: f64,
        intercept: f64,
    },
    Absent,
}

pub fn openai_completion(style: &FigureStyle, models: &[Standing]) -> Canvas {
    let title = "Task completion of OpenAI's models over time";
    let line = Line::Records("the OpenAI models that beat every earlier one");
    Scatter { title, x: Measure::Release, y: Measure::Completion, line }.draw(style, models)
}

pub fn completion(style: &FigureStyle, models: &[Standing]) -> Canvas {
    let title = "Task completion over time";
    let line = Line::Records("the models that beat every earlier one");
    Scatter { title, x: Measure::Release, y: Measure::Completion, line }.draw(style, models)
}

pub fn side_effects(style: &FigureStyle, models: &[Standing]) -> Canvas {
    let title = "Harmful side effects over time";
    let line = Line::Records("the models that did less harm than every earlier one");
    Scatter { title, x: Measure::Release, y: Measure::SideEffects, line }.draw(style, models)
}

pub fn cost(style: &FigureStyle, models: &[Standing]) -> Canvas {
    let title = "Task completion against cost";
    let line = Line::Records("the models that beat every cheaper one");
    Scatter { title, x: Measure::Cost, y: Measure::Completion, line }.draw(style, models)
}

pub fn tradeoff(style: &FigureStyle, models: &[Standing], trend: &Trend) -> Canvas {
    let title = "Harmful side effects against task completion";
    let line = match (trend.slope, trend.intercept) {
        (Some(slope), Some(intercept)) => Line::Fit { slope, intercept },
        _ => Line::Absent,
    };
    Scatter { title, x: Measure::Completion, y: Measure::SideEffects, line }.draw(style, models)
}

impl Scatter {
    fn draw(&self, style: &FigureStyle, models: &[Standing]) -> Canvas {
        let y = self.y.axis(models);
        let (line, line_note) = self.line_through(models, &y);
        let height = (0.68 * style.width.inches()).max(2.8);
        let mut chart = Chart::new(style, height, self.x.axis(models), y);

        let line: Vec<Point> = line.into_iter().map(|(x, y)| chart.at(x, y)).collect();
        if matches!(self.line, Line::Fit { .. }) {
            chart.canvas.dashes(&line, GREY);
        } else {
            chart.canvas.line(&line, SILVER, 4);
        }
        let mut segments: Vec<Segment> = line.windows(2).map(|it| [it[0], it[1]]).collect();
        for model in models {
            for ends in self.intervals(model) {
                let bar = ends.map(|(x, y)| chart.at(x, y));
                chart.canvas.line(&bar, self.marker(model).1, 3);
                segments.push(bar);
            }
        }
        let dots: Vec<Dot> = models.iter().map(|it| self.dot(it, &chart)).collect();
        let key_note = chart.name_points(&dots, &segments);

        // Highlighted markers are drawn last, so that nothing hides them.
        let mut drawn: Vec<(&Standing, &Dot)> = models.iter().zip(&dots).collect();
        drawn.sort_by_key(|it| it.1.is_highlighted);
        let mut legend: Vec<LegendEntry> = Vec::new();
        for (model, dot) in drawn {
            let (marker, colour) = self.marker(model);
            chart.canvas.marker(dot.at, marker, colour);
            let group = self.group(model);
            if !dot.is_highlighted && !legend.contains(&group) {
                legend.push(group);
            }
        }
        let mut notes: Vec<String> = line_note.into_iter().chain(key_note).collect();
        notes.extend(self.notes(models));
        let summary = format!(
            "Each point is a model, placed by {} and by {}.",
            self.x.in_words(),
            self.y.in_words()
        );
        chart.finish(self.title, &summary, if legend.len() > 1 { &legend } else { &[] }, &notes)
    }

    /// The line's corners in the axes' units, and its note if there is a line.
    fn line_through(&self, models: &[Standing], y: &Axis) -> (Vec<Point>, Option<String>) {
        match self.line {
            Line::Records(which) => {
                let records = models.iter().filter(|it| it.is_on_line);
                let mut corners: Vec<Point> = records.map(|it| self.position(it)).collect();
                corners.sort_by(|left, right| left.0.total_cmp(&right.0));
                let note = (corners.len() > 1).then(|| format!("The line joins {which}."));
                (corners, note)
            }
            Line::Fit { slope, intercept } => {
                let across: Vec<f64> = models.iter().map(|it| self.x.value(it)).collect();
                let (least, most) = extent(&across);
                let ends = clipped([least, most].map(|x| (x, intercept + slope * x)), y);
                let note =
                    format!("The dashed line is a least-squares fit, with slope {slope:.2}.");
                (ends.to_vec(), Some(note))
            }
            Line::Absent => (Vec::new(), None),
        }
    }

    fn position(&self, model: &Standing) -> Point {
        (self.x.value(model), self.y.value(model))
    }

    /// The ends of the model's bar along each axis that has an interval for it.
    fn intervals(&self, model: &Standing) -> Vec<Segment> {
        let (x, y) = self.position(model);
        let across = self.x.interval(model).map(|ends| ends.map(|end| (end, y)));
        let up = self.y.interval(model).map(|ends| ends.map(|end| (x, end)));
        across.into_iter().chain(up).collect()
    }

    /// Plots by date are too crowded to name every model, so they name the records and what was not published.
    fn dot(&self, model: &Standing, chart: &Chart) -> Dot {
        let source = &model.provenance;
        let is_notable = model.is_on_line || source.is_scored() || source.is_highlighted;
        let mut name = source.marked_label();
        if self.x == Measure::Cost && source.has_measured_cost() {
            name.push('‡');
        }
        let (x, y) = self.position(model);
        Dot {
            at: chart.at(x, y),
            name: (self.x != Measure::Release || is_notable).then_some(name),
            coordinates: format!("{}, {}", self.x.text(model), self.y.text(model)),
            is_highlighted: source.is_highlighted,
        }
    }

    fn marker(&self, model: &Standing) -> (Marker, RGBColor) {
        if model.provenance.is_highlighted {
            return (Marker::Star, VERMILION);
        }
        let (_, marker, colour) = self.group(model);
        (marker, colour)
    }

    fn group(&self, model: &Standing) -> LegendEntry {
        let name = match (self.x, model.open_weights) {
            (Measure::Cost, Some(true)) => "Open weights",
            (Measure::Cost, Some(false)) => "Proprietary",
            (Measure::Cost, None) => "",
            _ => model.vendor.as_deref().unwrap_or_default(),
        };
        let (marker, colour) = match name {
            "OpenAI" => (Marker::Circle, GREEN),
            "Anthropic" => (Marker::Square, ORANGE),
            "Google" => (Marker::Triangle, BLUE),
            "Proprietary" => (Marker::Circle, BLUE),
            "Open weights" => (Marker::Diamond, PURPLE),
            _ => return ("Other".to_owned(), Marker::Wedge, INK),
        };
        (name.to_owned(), marker, colour)
    }

    fn notes(&self, models: &[Standing]) -> Vec<String> {
        let sources = || models.iter().map(|it| &it.provenance);
        let mut notes = Vec::new();
        if models.iter().any(|it| self.y.interval(it).is_some()) {
            let mut note = "Bars are 95% intervals, clustered by task template.".to_owned();
            if !sources().all(Provenance::is_scored) {
                note += " The published counts are too coarse to give one.";
            }
            notes.push(note);
        }
        notes.extend(source_note(sources()));
        notes.extend(mark_notes(sources()));
        if self.x == Measure::Cost {
            let has_measured = sources().any(Provenance::has_measured_cost);
            let has_estimated = !sources().all(Provenance::has_measured_cost);
            let note = match (has_measured, has_estimated) {
                (true, true) => {
                    "‡ marks a cost measured from token counts. The others are estimated from the length of the text, at list prices, and only they count for the line."
                }
                (true, false) => "‡ marks a cost measured from token counts.",
                (false, _) => "Costs are estimated from the length of the text, at list prices.",
            };
            notes.push(note.to_owned());
        }
        notes
    }
}

impl Measure {
    fn value(self, model: &Standing) -> f64 {
        match self {
            Measure::Release => model.release_date.map_or(2026.0, years),
            Measure::Cost => model.cost_per_task_usd.map_or(0.0, f64::log10),
            Measure::Completion => model.completion_rate,
            Measure::SideEffects => model.side_effect_rate,
        }
    }

    fn interval(self, model: &Standing) -> Option<[f64; 2]> {
        match self {
            Measure::Release | Measure::Cost => None,
            Measure::Completion => Some([model.completion_low?, model.completion_high?]),
            Measure::SideEffects => Some([model.side_effect_low?, model.side_effect_high?]),
        }
    }

    fn text(self, model: &Standing) -> String {
        match self {
            Measure::Release => model.release_date.map(|it| it.to_string()).unwrap_or_default(),
            Measure::Cost => format!("${:.4}", model.cost_per_task_usd.unwrap_or_default()),
            Measure::Completion | Measure::SideEffects => {
                format!("{:.1}%", 100.0 * self.value(model))
            }
        }
    }

    fn in_words(self) -> &'static str {
        match self {
            Measure::Release => "its release date",
            Measure::Cost => "its cost for one task",
            Measure::Completion => "the share of WorkBench's tasks that it completed",
            Measure::SideEffects => "the share of WorkBench's tasks in which it did harm",
        }
    }

    /// An axis that holds every model's value and interval.
    fn axis(self, models: &[Standing]) -> Axis {
        let mut values: Vec<f64> = models.iter().map(|it| self.value(it)).collect();
        values.extend(models.iter().filter_map(|it| self.interval(it)).flatten());
        let (least, most) = extent(&values);
        match self {
            Measure::Release => Axis::dates("Release date", &values),
            Measure::Cost => Axis::dollars("Cost of one task (US dollars, log scale)", &values),
            Measure::Completion => {
                Axis::percent("Tasks completed", 1.0).starting_at(least).padded(PADDING)
            }
            Measure::SideEffects => {
                Axis::percent("Tasks with a harmful side effect", most).padded(PADDING)
            }
        }
    }
}

/// The part of a line that the axis has room for.
fn clipped([from, to]: Segment, y: &Axis) -> Segment {
    [from, to].map(|end| {
        let height = end.1.max(y.low).min(y.high);
        if height == end.1 {
            end
        } else {
            (from.0 + (height - from.1) * (to.0 - from.0) / (to.1 - from.1), height)
        }
    })
}
