//! A list of shapes that becomes an SVG image of a given width, and just tall enough for them.
//!
//! Lengths are pixels at [`DPI`], with y downwards. Text sizes are points.

use plotters::element::{Circle, DashedPathElement, PathElement, Polygon, Rectangle, Text};
use plotters::prelude::{IntoDrawingArea, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontTransform, IntoFont, RGBColor, WHITE};
use workbench_core::error::{Error, Result};

use super::font;
use super::label::{Anchor, Label, widest};

pub const DPI: f64 = 220.0;
pub const MARKER_RADIUS: f64 = 10.0;
pub const STAR_RADIUS: f64 = 18.0;
pub const MARGIN: f64 = 8.0;
const OPACITY: f64 = 0.88;

// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const SKY: RGBColor = RGBColor(86, 180, 233);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub const INK: RGBColor = RGBColor(30, 30, 30);
pub const GREY: RGBColor = RGBColor(95, 95, 95);
pub const SILVER: RGBColor = RGBColor(201, 201, 201);
pub const PALE: RGBColor = RGBColor(228, 228, 228);
const CREAM: RGBColor = RGBColor(255, 243, 196);

#[rustfmt::skip]
const STAR: [Point; 10] = [
    (0.0, -1.0), (0.28, -0.39), (0.95, -0.31), (0.46, 0.15), (0.59, 0.81),
    (0.0, 0.48), (-0.59, 0.81), (-0.46, 0.15), (-0.95, -0.31), (-0.28, -0.39),
];

pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Circle,
    Square,
    Diamond,
    Triangle,
    Wedge,
    /// The larger marker of a highlighted run.
    Star,
}

pub struct Canvas {
    shapes: Vec<Shape>,
    /// The page between its margins, as far up and down as has been drawn.
    page: Rect,
    /// Its title, and then what it shows, in sentences.
    pub description: Vec<String>,
}

enum Shape {
    Block(Rect, RGBColor),
    Line { points: Vec<Point>, colour: RGBColor, width: u32, is_dashed: bool },
    Disc(Point, f64, RGBColor),
    Polygon(Vec<Point>, RGBColor),
    Text(Point, Label),
}

impl Rect {
    pub fn around((x, y): Point, width: f64, height: f64) -> Rect {
        Rect::between((x - width / 2.0, y - height / 2.0), (x + width / 2.0, y + height / 2.0))
    }

    pub fn between(one: Point, other: Point) -> Rect {
        Rect {
            left: one.0.min(other.0),
            top: one.1.min(other.1),
            right: one.0.max(other.0),
            bottom: one.1.max(other.1),
        }
    }

    pub fn centre(self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    /// It with so much added on the left and right, and at the top and bottom.
    pub fn grown(self, across: f64, down: f64) -> Rect {
        Rect {
            left: self.left - across,
            top: self.top - down,
            right: self.right + across,
            bottom: self.bottom + down,
        }
    }

    pub fn overlaps(self, other: Rect) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    /// Its point that is nearest to another.
    pub fn nearest(self, (x, y): Point) -> Point {
        (x.max(self.left).min(self.right), y.max(self.top).min(self.bottom))
    }

    pub fn holds(self, point: Point) -> bool {
        self.nearest(point) == point
    }
}

impl Canvas {
    pub fn new(width: f64) -> Canvas {
        let page = Rect::between((0.0, 0.0), (width, 0.0));
        Canvas { shapes: Vec::new(), page, description: Vec::new() }
    }

    pub fn width(&self) -> f64 {
        self.page.right
    }

    pub fn top(&self) -> f64 {
        self.page.top
    }

    pub fn bottom(&self) -> f64 {
        self.page.bottom
    }

    /// Draws the box behind a highlighted name. Its outline shows in grey too.
    pub fn highlight(&mut self, rect: Rect) {
        self.block(rect.grown(2.0, 2.0), INK);
        self.block(rect, CREAM);
    }

    pub fn block(&mut self, rect: Rect, colour: RGBColor) {
        self.add(Shape::Block(rect, colour), rect);
    }

    pub fn line(&mut self, points: &[Point], colour: RGBColor, width: u32) {
        self.path(points, colour, width, false);
    }

    pub fn dashes(&mut self, points: &[Point], colour: RGBColor) {
        self.path(points, colour, 3, true);
    }

    /// Draws a point's marker. It is a little translucent, so that one on top of another hides neither.
    pub fn marker(&mut self, at: Point, marker: Marker, colour: RGBColor) {
        let corners: &[Point] = match marker {
            Marker::Circle => &[],
            Marker::Square => &[(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
            Marker::Diamond => &[(0.0, -1.2), (0.9, 0.0), (0.0, 1.2), (-0.9, 0.0)],
            Marker::Triangle => &[(0.0, -1.15), (1.05, 0.75), (-1.05, 0.75)],
            Marker::Wedge => &[(0.0, 1.15), (1.05, -0.75), (-1.05, -0.75)],
            Marker::Star => &STAR,
        };
        let radius = if marker == Marker::Star { STAR_RADIUS } else { MARKER_RADIUS };
        let corners: Vec<_> =
            corners.iter().map(|(x, y)| (at.0 + x * radius, at.1 + y * radius)).collect();
        let shape = if corners.is_empty() {
            Shape::Disc(at, MARKER_RADIUS, colour)
        } else {
            Shape::Polygon(corners, colour)
        };
        self.add(shape, Rect::around(at, 2.4 * radius, 2.4 * radius));
    }

    /// Draws a label with the middle of its height at the point.
    pub fn text(&mut self, (x, y): Point, label: Label) {
        let rect = label.rect((x, y));
        // plotters centres the small letters, which leaves the whole line this much too high.
        let shift = 0.09 * label.em();
        let at = if label.is_upright { (x + shift, y) } else { (x, y + shift) };
        self.add(Shape::Text(at, label), rect);
    }

    /// Draws labels one under another, with the top of the first at the point.
    pub fn lines(&mut self, (x, top): Point, lines: Vec<Label>, is_highlighted: bool) {
        let Some(first) = lines.first() else { return };
        let pitch = first.height();
        if is_highlighted {
            let width = widest(&lines);
            let height = pitch * lines.len() as f64;
            let middle = match first.anchor {
                Anchor::Start => x + width / 2.0,
                Anchor::Middle => x,
                Anchor::End => x - width / 2.0,
            };
            self.highlight(Rect::around((middle, top + height / 2.0), width + 8.0, height));
        }
        for (at, line) in lines.into_iter().enumerate() {
            self.text((x, top + (at as f64 + 0.5) * pitch), line);
        }
    }

    /// The image, with its width and height.
    pub fn to_svg(&self) -> Result<(String, (u32, u32))> {
        let Rect { left, top, right, bottom } = self.page;
        let pixel =
            |(x, y): Point| ((x - left + MARGIN).round() as i32, (y - top + MARGIN).round() as i32);
        let pixels = |points: &[Point]| points.iter().copied().map(pixel).collect::<Vec<_>>();
        let size = ((right - left + 2.0 * MARGIN) as u32, (bottom - top + 2.0 * MARGIN) as u32);

        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let draw = |shape: &Shape| match shape {
            Shape::Block(it, colour) => area.draw(&Rectangle::new(
                [pixel((it.left, it.top)), pixel((it.right, it.bottom))],
                colour.filled(),
            )),
            Shape::Line { points, colour, width, is_dashed: false } => {
                area.draw(&PathElement::new(pixels(points), colour.stroke_width(*width)))
            }
            Shape::Line { points, colour, width, is_dashed: true } => area
                .draw(&DashedPathElement::new(pixels(points), 14, 10, colour.stroke_width(*width))),
            Shape::Disc(at, radius, colour) => {
                area.draw(&Circle::new(pixel(*at), *radius as u32, colour.mix(OPACITY).filled()))
            }
            Shape::Polygon(corners, colour) => {
                area.draw(&Polygon::new(pixels(corners), colour.mix(OPACITY).filled()))
            }
            Shape::Text(at, label) => {
                let anchor = match label.anchor {
                    Anchor::Start => HPos::Left,
                    Anchor::Middle => HPos::Center,
                    Anchor::End => HPos::Right,
                };
                let rotation =
                    if label.is_upright { FontTransform::Rotate270 } else { FontTransform::None };
                // plotters divides a font's size by 1.24.
                let font = (font::FAMILY, label.em() * 1.24).into_font().transform(rotation);
                area.draw(&Text::new(
                    label.text.as_str(),
                    pixel(*at),
                    font.color(&label.colour).pos(Pos::new(anchor, VPos::Center)),
                ))
            }
        };
        let drawn = area
            .fill(&WHITE)
            .and_then(|()| self.shapes.iter().try_for_each(draw))
            .and_then(|()| area.present());
        drawn.map_err(|cause| Error::Conversion(cause.to_string()))?;
        drop(area);
        Ok((svg, size))
    }

    fn path(&mut self, points: &[Point], colour: RGBColor, width: u32, is_dashed: bool) {
        for point in points {
            self.include(Rect::around(*point, 0.0, 0.0));
        }
        self.shapes.push(Shape::Line { points: points.to_vec(), colour, width, is_dashed });
    }

    fn add(&mut self, shape: Shape, rect: Rect) {
        self.include(rect);
        self.shapes.push(shape);
    }

    fn include(&mut self, rect: Rect) {
        self.page.top = self.page.top.min(rect.top);
        self.page.bottom = self.page.bottom.max(rect.bottom);
    }
}
