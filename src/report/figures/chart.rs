//! What every figure has: axes around a plot, a legend and a title above it, and notes below.

use plotters::style::RGBColor;

use super::axis::Axis;
use super::canvas::{Anchor, Canvas, DPI, GREY, INK, Label, Marker, PALE, Point, Rect};

pub const TEXT: f64 = 9.0;
pub const SMALL: f64 = 7.5;
/// How many runs a figure shows. More would not be legible on a page.
pub const MAX_RUNS: usize = 60;
const GAP: f64 = 16.0;

pub struct Chart {
    pub canvas: Canvas,
    pub plot: Rect,
    x: Axis,
    y: Axis,
}

pub type LegendEntry = (String, Marker, RGBColor);

impl Chart {
    /// The plot's size is in inches.
    pub fn new((width, height): (f64, f64), x: Axis, y: Axis) -> Chart {
        let plot = Rect::between((0.0, 0.0), (width * DPI, height * DPI));
        let mut chart = Chart { canvas: Canvas::default(), plot, x, y };
        chart.draw_y_axis();
        chart.draw_x_axis();
        chart.canvas.line(
            &[(plot.left, plot.top), (plot.left, plot.bottom), (plot.right, plot.bottom)],
            INK,
            2,
        );
        chart
    }

    pub fn at(&self, x: f64, y: f64) -> Point {
        (self.x.share(x) * self.plot.right, (1.0 - self.y.share(y)) * self.plot.bottom)
    }

    /// A rectangle between two corners in the axes' units.
    pub fn bar(&mut self, from: Point, to: Point, colour: RGBColor) -> Rect {
        let rect = Rect::between(self.at(from.0, from.1), self.at(to.0, to.1));
        self.canvas.block(rect, colour);
        rect
    }

    /// Writes a bar's value above it, if that is narrower than the bar.
    pub fn label_above(&mut self, bar: Rect, text: &str) {
        let label = Label::new(text, SMALL);
        if label.width() < bar.right - bar.left {
            self.canvas.text((bar.centre().0, bar.top - 18.0), label);
        }
    }

    pub fn finish(mut self, title: &str, legend: &[LegendEntry], notes: &[String]) -> Canvas {
        let axes = match (self.x.title.as_str(), self.y.title.as_str()) {
            ("", only) | (only, "") => {
                format!("{only}, with a row for each of {}.", self.y.ticks.len())
            }
            (x, y) => format!("Across: {x}. Up: {y}."),
        };
        self.canvas.description = [&[title.to_owned(), axes], notes].concat();
        let Rect { left, right, bottom, .. } = self.canvas.bounds();
        let width = (right - left).max(4.0 * DPI);
        self.draw_legend(legend, left + width);
        for line in wrapped(title, width, |text| Label::new(text, 12.0)).into_iter().rev() {
            let y = self.canvas.bounds().top - GAP - line.height() / 2.0;
            self.canvas.text((left, y), line.anchored(Anchor::Start));
        }
        let mut y = bottom + GAP;
        for line in notes
            .iter()
            .flat_map(|note| wrapped(note, width, |text| Label::new(text, 7.0).coloured(GREY)))
        {
            y += line.height() + 2.0;
            self.canvas.text((left, y), line.anchored(Anchor::Start));
        }
        self.canvas
    }

    fn draw_y_axis(&mut self) {
        let row_height = self.plot.bottom / self.y.ticks.len() as f64;
        let size = if row_height < 36.0 { 6.5 } else { TEXT };
        for (value, text) in &self.y.ticks {
            let y = self.at(0.0, *value).1;
            if !self.y.is_categorical {
                self.canvas.line(&[(0.0, y), (self.plot.right, y)], PALE, 2);
            }
            self.canvas.text((-GAP, y), Label::new(text, size).anchored(Anchor::End));
        }
        if !self.y.title.is_empty() {
            let x = self.canvas.bounds().left - 2.0 * GAP;
            self.canvas.text((x, self.plot.centre().1), Label::new(&self.y.title, TEXT).upright());
        }
    }

    /// Names that do not fit side by side are stood upright, and thinned out if need be.
    fn draw_x_axis(&mut self) {
        let room = self.plot.right / self.x.ticks.len() as f64;
        let bottom = self.plot.bottom;
        let labels =
            |text: &str| text.split('\n').map(|line| Label::new(line, TEXT)).collect::<Vec<_>>();
        let is_crowded =
            self.x.ticks.iter().flat_map(|it| labels(&it.1)).any(|it| it.width() + 8.0 > room);
        let step =
            if is_crowded { (Label::new("", SMALL).height() / room).ceil() as usize } else { 1 };
        for (value, text) in self.x.ticks.iter().step_by(step.max(1)) {
            let x = self.at(*value, 0.0).0;
            if !self.x.is_categorical {
                self.canvas.line(&[(x, 0.0), (x, bottom)], PALE, 2);
            }
            if is_crowded {
                self.canvas.text(
                    (x, bottom + GAP),
                    Label::new(&text.replace('\n', " "), SMALL).upright().anchored(Anchor::End),
                );
                continue;
            }
            for (line, label) in labels(text).into_iter().enumerate() {
                self.canvas
                    .text((x, bottom + GAP + (label.height() + 2.0) * (line as f64 + 0.5)), label);
            }
        }
        if !self.x.title.is_empty() {
            let y = self.canvas.bounds().bottom + 2.0 * GAP;
            self.canvas.text((self.plot.centre().0, y), Label::new(&self.x.title, TEXT));
        }
    }

    /// Draws the legend above the plot, where it can hide nothing.
    fn draw_legend(&mut self, legend: &[LegendEntry], right: f64) {
        let label = |entry: &LegendEntry| Label::new(&entry.0, TEXT).anchored(Anchor::Start);
        let room = |entry: &LegendEntry| label(entry).width() + 4.5 * GAP;
        let needed: f64 = legend.iter().map(room).sum();
        let left = self.canvas.bounds().left.max(self.plot.left.min(right - needed));
        let mut x = left;
        let mut y = self.canvas.bounds().top - 2.0 * GAP;
        for entry in legend {
            if x > left && x + room(entry) > right + 1.0 {
                x = left;
                y -= 2.5 * GAP;
            }
            self.canvas.marker((x + GAP, y), entry.1, entry.2);
            self.canvas.text((x + 2.5 * GAP, y), label(entry));
            x += room(entry);
        }
    }
}

/// The legend's entry for bars or cells of one colour.
pub fn swatch(name: &str, colour: RGBColor) -> LegendEntry {
    (name.to_owned(), Marker::Square, colour)
}

/// The colour of a score from 0 to 1: one hue that darkens steadily, so that it reads the same in grey.
pub fn shade(score: f64) -> RGBColor {
    let mix = |light: f64, dark: f64| (light + (dark - light) * score).round() as u8;
    RGBColor(mix(236.0, 8.0), mix(242.0, 58.0), mix(249.0, 120.0))
}

/// The note of a figure that has room for only `limit` of its `count` rows.
pub fn left_out(count: usize, limit: usize, what: &str) -> Option<String> {
    if count <= limit {
        return None;
    }
    Some(format!("These are the {limit} {what} of {count}; the CSV file has them all."))
}

fn wrapped(text: &str, width: f64, style: impl Fn(&str) -> Label) -> Vec<Label> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if style(&format!("{line} {word}")).width() <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| style(line)).collect()
}
