//! What an author can choose about the look of the figures.

use std::str::FromStr;

/// Each unit of length, and how many of it make an inch. A point is TeX's, so that `\the\columnwidth` can be pasted.
const UNITS: [(&str, f64); 4] = [("in", 1.0), ("cm", 2.54), ("mm", 25.4), ("pt", 72.27)];

/// How the figures are drawn.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FigureStyle {
    pub width: FigureWidth,
    /// Whether titles and footnotes are left off the pictures. Each figure's caption still has them.
    pub is_bare: bool,
    /// The models to highlight besides the user's own runs, each by its name or its label.
    pub highlighted: Vec<String>,
}

/// The width of every figure, parsed from a text such as `3.25in` or `12cm`. Text is the same size at any width.
#[derive(Clone, Copy, Debug)]
pub struct FigureWidth(f64);

impl FigureWidth {
    pub fn inches(self) -> f64 {
        self.0
    }
}

impl Default for FigureWidth {
    fn default() -> Self {
        FigureWidth(6.5)
    }
}

impl FromStr for FigureWidth {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_unit = |(unit, per_inch): (&str, f64)| {
            let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
            Some(number / per_inch)
        };
        let Some(inches) = UNITS.into_iter().find_map(in_unit) else {
            return Err("give a number with `in`, `cm`, `mm` or `pt`, such as `3.25in`");
        };
        if !(3.0..=20.0).contains(&inches) {
            return Err("a figure is from 3in to 20in wide, which is 7.7cm to 50cm");
        }
        Ok(FigureWidth(inches))
    }
}
