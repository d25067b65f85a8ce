//! What every figure has: axes around a plot, a legend and a title above it, and notes below.
//!
//! The page's width is fixed and text keeps its size. So texts are measured first, and the plot takes the room that is left.

use plotters::style::{RGBColor, WHITE};

use super::FigureStyle;
use super::axis::Axis;
use super::canvas::{Canvas, DPI, GREY, INK, MARGIN, Marker, PALE, Point, Rect};
use super::label::{Anchor, Label, SMALL, TEXT, fitted, line_height, widest, wrapped};
use super::placement::{Dot, Obstacles, Segment};

/// How many runs a figure shows. More would not be legible on a page.
pub const MAX_RUNS: usize = 60;
const GAP: f64 = 16.0;
/// The room that a name needs beyond its lines, for the box that may highlight it.
const BOX_ROOM: f64 = 8.0;
const DENSE: f64 = 6.5;

pub struct Chart {
    pub canvas: Canvas,
    pub plot: Rect,
    x: Axis,
    y: Axis,
    is_bare: bool,
}

pub type LegendEntry = (String, Marker, RGBColor);

impl Chart {
    /// A chart with numbers up its side. Its plot's height is in inches.
    pub fn new(style: &FigureStyle, height: f64, x: Axis, y: Axis) -> Chart {
        let ticks = y.ticks.iter().map(|it| vec![Label::new(&it.1, TEXT)]).collect();
        Chart::framed(style, height * DPI, [x, y], ticks, 0.0)
    }

    /// A chart of named rows. If there are `values`, they stand to the right of their rows.
    pub fn of_rows(style: &FigureStyle, x: Axis, y: Axis, values: &[String]) -> Chart {
        let room = page_width(style);
        let names: Vec<_> =
            y.ticks.iter().map(|it| fitted(&it.1, SMALL, 0.4 * room - GAP, 2)).collect();
        let values: Vec<_> =
            values.iter().flat_map(|it| fitted(it, SMALL, 0.2 * room, 1)).collect();
        let num_lines = names.iter().map(Vec::len).max().unwrap_or(1);
        let pitch = (num_lines as f64 * line_height(SMALL) + BOX_ROOM).max(0.19 * DPI);
        let height = pitch * names.len() as f64;
        let right = if values.is_empty() { 0.0 } else { widest(&values) + GAP };
        let mut chart = Chart::framed(style, height, [x, y], names, right);
        for (row, value) in (0..).map(f64::from).zip(values) {
            let at = (chart.plot.right + GAP, chart.at(0.0, row).1);
            chart.canvas.text(at, value.anchored(Anchor::Start));
        }
        chart
    }

    /// A chart of many rows with long names, each cut to one line. It has at most [`max_columns`].
    pub fn of_dense_rows(style: &FigureStyle, x: Axis, y: Axis) -> Chart {
        let room = page_width(style);
        let for_names = (room - x.ticks.len() as f64 * column_width()).min(0.65 * room) - GAP;
        let names: Vec<_> = y.ticks.iter().map(|it| fitted(&it.1, DENSE, for_names, 1)).collect();
        let height = ((line_height(DENSE) + 1.0) * names.len() as f64).max(DPI);
        Chart::framed(style, height, [x, y], names, 0.0)
    }

    pub fn at(&self, x: f64, y: f64) -> Point {
        let Rect { left, right, bottom, .. } = self.plot;
        (left + self.x.share(x) * (right - left), (1.0 - self.y.share(y)) * bottom)
    }

    /// A rectangle between two corners in the axes' units.
    pub fn bar(&mut self, from: Point, to: Point, colour: RGBColor) -> Rect {
        let rect = Rect::between(self.at(from.0, from.1), self.at(to.0, to.1));
        self.canvas.block(rect, colour);
        rect
    }

    /// Writes each bar's value above it, upright if any is wider than its bar. Bars too narrow even for that get none.
    pub fn label_above(&mut self, bars: &[(Rect, String)]) {
        let room = bars.first().map_or(0.0, |(bar, _)| bar.right - bar.left);
        let labels: Vec<_> = bars.iter().map(|it| Label::new(&it.1, SMALL)).collect();
        let is_level = widest(&labels) + 4.0 <= room;
        for ((bar, _), label) in bars.iter().zip(labels) {
            let x = bar.centre().0;
            if is_level {
                self.canvas.text((x, bar.top - GAP), label);
            } else if label.height() <= room {
                self.canvas.text((x, bar.top - GAP / 2.0), label.upright().anchored(Anchor::Start));
            }
        }
    }

    /// Names the points of a scatter plot, clear of its `lines`. Names that have no room there go in a key below it.
    /// Returns the note that such a key needs.
    pub fn name_points(&mut self, dots: &[Dot], lines: &[Segment]) -> Option<String> {
        let places = Obstacles { plot: self.plot, dots, lines }.places();
        let mut placed: Vec<_> = dots.iter().zip(places).collect();
        placed.sort_by(|left, right| left.0.at.0.total_cmp(&right.0.at.0));
        let mut numbered: Vec<String> = Vec::new();
        let mut located: Vec<String> = Vec::new();
        for (dot, place) in placed {
            let Some(name) = &dot.name else { continue };
            let Some(place) = place else {
                located.push(format!("{name} ({})", dot.coordinates));
                continue;
            };
            let mut text = name.clone();
            if place.is_for_number {
                text = (numbered.len() + 1).to_string();
                numbered.push(format!("{text}: {name}"));
            }
            if let Some(leader) = &place.leader {
                self.canvas.line(leader, GREY, 2);
            }
            if dot.is_highlighted {
                self.canvas.highlight(place.rect);
            } else {
                self.canvas.block(place.rect, WHITE);
            }
            self.canvas.text(place.rect.centre(), Label::new(&text, SMALL));
        }
        self.draw_key(&numbered);
        self.draw_key(&located);
        let note = match (numbered.is_empty(), located.is_empty()) {
            (true, true) => return None,
            (false, true) => "Numbered points are named below the plot.",
            (true, false) => {
                "The most crowded points are named below the plot, with their positions."
            }
            (false, false) => "Crowded points are named below the plot, by number or by position.",
        };
        Some(note.to_owned())
    }

    /// `summary` says in a sentence what the figure shows, for its caption and for those who cannot see it.
    pub fn finish(
        mut self,
        title: &str,
        summary: &str,
        legend: &[LegendEntry],
        notes: &[String],
    ) -> Canvas {
        self.canvas.description = vec![title.to_owned(), summary.to_owned()];
        self.canvas.description.extend_from_slice(notes);
        self.draw_legend(legend);
        if self.is_bare {
            return self.canvas;
        }
        let room = self.canvas.width();
        let mut y = self.canvas.top() - GAP;
        for line in wrapped(title, 10.0, room).into_iter().rev() {
            y -= line.height();
            self.canvas.text((0.0, y + line.height() / 2.0), line.anchored(Anchor::Start));
        }
        let mut y = self.canvas.bottom() + GAP;
        for line in notes.iter().flat_map(|note| wrapped(note, SMALL, room)) {
            y += line.height();
            let at = (0.0, y - line.height() / 2.0);
            self.canvas.text(at, line.coloured(GREY).anchored(Anchor::Start));
        }
        self.canvas
    }

    /// `y_ticks` has the lines of each tick up the side, and `right` is the room to keep on the plot's right.
    fn framed(
        style: &FigureStyle,
        height: f64,
        [x, y]: [Axis; 2],
        y_ticks: Vec<Vec<Label>>,
        right: f64,
    ) -> Chart {
        let width = page_width(style);
        let x_ticks: Vec<_> = x.ticks.iter().map(|it| Label::new(&it.1, TEXT)).collect();
        let overhang = if x.is_categorical { 0.0 } else { widest(&x_ticks) / 2.0 };
        let for_title = if y.title.is_empty() { 0.0 } else { line_height(TEXT) + GAP / 2.0 };
        let left = for_title + widest(y_ticks.iter().flatten()) + GAP;
        let plot = Rect::between((left.max(overhang), 0.0), (width - right.max(overhang), height));
        let mut chart = Chart { canvas: Canvas::new(width), plot, x, y, is_bare: style.is_bare };
        chart.draw_y_axis(y_ticks);
        if chart.x.is_categorical {
            chart.draw_x_names();
        } else {
            chart.draw_x_numbers(x_ticks);
        }
        chart.draw_x_title();
        let frame = [(plot.left, plot.top), (plot.left, plot.bottom), (plot.right, plot.bottom)];
        chart.canvas.line(&frame, INK, 2);
        chart
    }

    fn draw_y_axis(&mut self, ticks: Vec<Vec<Label>>) {
        let Rect { left, right, .. } = self.plot;
        for (at, lines) in ticks.into_iter().enumerate() {
            let y = self.at(0.0, self.y.ticks[at].0).1;
            if !self.y.is_categorical {
                self.canvas.line(&[(left, y), (right, y)], PALE, 2);
            }
            let lines: Vec<_> = lines.into_iter().map(|it| it.anchored(Anchor::End)).collect();
            let height: f64 = lines.iter().map(Label::height).sum();
            self.canvas.lines((left - GAP, y - height / 2.0), lines, self.y.is_highlighted(at));
        }
        if !self.y.title.is_empty() {
            let title = Label::new(&self.y.title, TEXT).upright();
            self.canvas.text((title.height() / 2.0, self.plot.centre().1), title);
        }
    }

    /// Numbers that would touch are thinned out.
    fn draw_x_numbers(&mut self, ticks: Vec<Label>) {
        let bottom = self.plot.bottom;
        let mut free_from = f64::MIN;
        let room = widest(&ticks) + GAP;
        for (at, label) in ticks.into_iter().enumerate() {
            let x = self.at(self.x.ticks[at].0, 0.0).0;
            self.canvas.line(&[(x, 0.0), (x, bottom)], PALE, 2);
            if x >= free_from {
                self.canvas.lines((x, bottom + GAP), vec![label], false);
                free_from = x + room;
            }
        }
    }

    /// Names that do not fit side by side are stood upright, and thinned out if need be.
    fn draw_x_names(&mut self) {
        let room = (self.plot.right - self.plot.left) / self.x.ticks.len() as f64;
        let top = self.plot.bottom + GAP;
        let level = |name: &str| -> Vec<Label> {
            name.split('\n').map(|line| Label::new(line, SMALL)).collect()
        };
        let is_crowded = self.x.ticks.iter().any(|it| widest(&level(&it.1)) + GAP > room);
        let step = if is_crowded { (line_height(SMALL) / room).ceil() as usize } else { 1 };
        for (at, (value, name)) in self.x.ticks.iter().enumerate().step_by(step.max(1)) {
            let x = self.at(*value, 0.0).0;
            if !is_crowded {
                self.canvas.lines((x, top), level(name), self.x.is_highlighted(at));
                continue;
            }
            for label in fitted(&name.replace('\n', " "), SMALL, 1.8 * DPI, 1) {
                let label = label.upright().anchored(Anchor::End);
                if self.x.is_highlighted(at) {
                    self.canvas.highlight(label.rect((x, top)).grown(0.0, 4.0));
                }
                self.canvas.text((x, top), label);
            }
        }
    }

    /// Centres the title under the plot, as far as the page allows.
    fn draw_x_title(&mut self) {
        if self.x.title.is_empty() {
            return;
        }
        let lines = wrapped(&self.x.title, TEXT, self.canvas.width());
        let half = widest(&lines) / 2.0;
        let x = self.plot.centre().0.min(self.canvas.width() - half).max(half);
        let top = self.canvas.bottom() + GAP / 2.0;
        self.canvas.lines((x, top), lines, false);
    }

    /// Draws the legend above the plot, where it can hide nothing.
    fn draw_legend(&mut self, legend: &[LegendEntry]) {
        let labels: Vec<_> = legend.iter().map(|it| Label::new(&it.0, TEXT)).collect();
        let places = flowed(&labels, 2.0 * GAP, self.canvas.width());
        let num_lines = places.last().map_or(0.0, |it| it.1 + 1.0);
        let pitch = line_height(TEXT) + 4.0;
        let top = self.canvas.top() - GAP / 2.0 - num_lines * pitch;
        for ((entry, label), (x, line)) in legend.iter().zip(labels).zip(places) {
            let y = top + (line + 0.5) * pitch;
            self.canvas.marker((x + 0.75 * GAP, y), entry.1, entry.2);
            self.canvas.text((x + 2.0 * GAP, y), label.anchored(Anchor::Start));
        }
    }

    fn draw_key(&mut self, entries: &[String]) {
        let room = self.canvas.width();
        let labels: Vec<_> = entries.iter().flat_map(|it| fitted(it, SMALL, room, 1)).collect();
        let places = flowed(&labels, 0.0, room);
        let top = self.canvas.bottom() + GAP / 2.0;
        for (label, (x, line)) in labels.into_iter().zip(places) {
            let y = top + (line + 0.5) * label.height();
            self.canvas.text((x, y), label.anchored(Anchor::Start));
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

/// How many columns a chart of dense rows can name, while its rows keep enough of their own names.
pub fn max_columns(style: &FigureStyle) -> usize {
    (0.7 * page_width(style) / column_width()) as usize
}

/// At most `limit` rows, in their order: the highlighted ones, and then the first of the rest.
pub fn shown<T>(rows: &[T], limit: usize, is_highlighted: impl Fn(&T) -> bool) -> Vec<&T> {
    let mut kept: Vec<usize> = (0..rows.len()).collect();
    kept.sort_by_key(|at| !is_highlighted(&rows[*at]));
    kept.truncate(limit);
    kept.sort_unstable();
    kept.into_iter().map(|at| &rows[at]).collect()
}

/// The note of a figure that has room for only `limit` of its `count` rows.
pub fn left_out(count: usize, limit: usize, what: &str) -> Option<String> {
    if count <= limit {
        return None;
    }
    Some(format!("Only {limit} of the {count} {what} are shown."))
}

/// The width between the margins.
fn page_width(style: &FigureStyle) -> f64 {
    (style.width.inches() * DPI).round() - 2.0 * MARGIN
}

fn column_width() -> f64 {
    line_height(SMALL) + BOX_ROOM
}

/// Sets labels one after another like words, each after an indent of its own. Returns where each indent starts, and on which line.
fn flowed(labels: &[Label], indent: f64, room: f64) -> Vec<(f64, f64)> {
    let mut places = Vec::new();
    let mut x = 0.0;
    let mut line = 0.0;
    for label in labels {
        let width = indent + label.width();
        if x > 0.0 && x + width > room {
            x = 0.0;
            line += 1.0;
        }
        places.push((x, line));
        x += width + 2.0 * GAP;
    }
    places
}
