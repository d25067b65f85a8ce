//! A line of text whose extent is known, and the breaking of longer texts into such lines.

use std::mem::take;

use plotters::style::RGBColor;

use super::canvas::{DPI, INK, Point, Rect};
use super::font;
use crate::report::xml_text;

/// The sizes of text, in points: for axes and legends, and for names, values and footnotes.
pub const TEXT: f64 = 8.0;
pub const SMALL: f64 = 7.0;

/// Which part of a text lies at its position.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone)]
pub struct Label {
    pub(super) text: String,
    size: f64,
    pub(super) colour: RGBColor,
    pub(super) anchor: Anchor,
    pub(super) is_upright: bool,
}

impl Label {
    pub fn new(text: &str, size: f64) -> Self {
        Label { text: xml_text(text), size, colour: INK, anchor: Anchor::Middle, is_upright: false }
    }

    pub fn anchored(self, anchor: Anchor) -> Self {
        Label { anchor, ..self }
    }

    pub fn coloured(self, colour: RGBColor) -> Self {
        Label { colour, ..self }
    }

    /// Turns the text to read from the bottom up.
    pub fn upright(self) -> Self {
        Label { is_upright: true, ..self }
    }

    pub fn width(&self) -> f64 {
        font::width(&self.text) * self.em()
    }

    pub fn height(&self) -> f64 {
        line_height(self.size)
    }

    /// What it covers when it is drawn at a point.
    pub fn rect(&self, (x, y): Point) -> Rect {
        let width = self.width();
        let shift = match self.anchor {
            Anchor::Start => width / 2.0,
            Anchor::Middle => 0.0,
            Anchor::End => -width / 2.0,
        };
        if self.is_upright {
            Rect::around((x, y - shift), self.height(), width)
        } else {
            Rect::around((x + shift, y), width, self.height())
        }
    }

    pub(super) fn em(&self) -> f64 {
        pixels(self.size)
    }
}

pub fn line_height(size: f64) -> f64 {
    1.25 * pixels(size)
}

pub fn widest<'a>(labels: impl IntoIterator<Item = &'a Label>) -> f64 {
    labels.into_iter().map(Label::width).fold(0.0, f64::max)
}

/// A text as lines no wider than `room`. A word is broken only if it is wider than that by itself.
pub fn wrapped(text: &str, size: f64, room: f64) -> Vec<Label> {
    let ems = room / pixels(size);
    let mut lines: Vec<String> = Vec::new();
    let mut line = String::new();
    let mut used = 0.0;
    for word in xml_text(text).split_inclusive(' ') {
        if !line.is_empty() && used + font::width(word.trim_end()) > ems {
            lines.push(take(&mut line));
            used = 0.0;
        }
        for character in word.chars() {
            let advance = font::advance(character);
            if character != ' ' && !line.is_empty() && used + advance > ems {
                lines.push(take(&mut line));
                used = 0.0;
            }
            line.push(character);
            used += advance;
        }
    }
    lines.push(line);
    lines.iter().map(|line| Label::new(line.trim(), size)).collect()
}

/// A name in at most so many lines. If it is too long it loses its middle, since its end often sets it apart and has its marks.
pub fn fitted(name: &str, size: f64, room: f64, max_lines: usize) -> Vec<Label> {
    let whole = wrapped(name, size, room);
    if whole.len() <= max_lines {
        return whole;
    }
    let characters: Vec<char> = name.chars().collect();
    let cut = |kept_at_each_end: usize| {
        let start = String::from_iter(&characters[..kept_at_each_end]);
        let end = String::from_iter(&characters[characters.len() - kept_at_each_end..]);
        wrapped(&format!("{start}…{end}"), size, room)
    };
    let lengths: Vec<usize> = (0..characters.len() / 2).collect();
    cut(lengths.partition_point(|length| cut(*length).len() <= max_lines).saturating_sub(1))
}

fn pixels(points: f64) -> f64 {
    points * DPI / 72.0
}
