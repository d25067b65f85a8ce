//! The one typeface, which is compiled in so that a figure is the same on every machine.
//!
//! It has one weight, because `svg2pdf` writes several fonts in no fixed order.

use std::sync::LazyLock;

use resvg::usvg::fontdb::Database;
use ttf_parser::Face;

/// The font family in an SVG file. A viewer without DejaVu falls back on a narrower face, so labels still do not touch.
pub const FAMILY: &str = "DejaVu Serif, serif";

pub fn database() -> Database {
    let mut fonts = Database::new();
    fonts.load_font_data(dejavu::serif::regular().to_vec());
    fonts
}

/// A text's width in ems.
pub fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

/// A character's width in ems. One that the typeface lacks counts as one em.
pub fn advance(character: char) -> f64 {
    static FACE: LazyLock<Option<Face<'static>>> =
        LazyLock::new(|| Face::parse(dejavu::serif::regular(), 0).ok());
    let in_face = |face: &Face<'_>| {
        let advance = face.glyph_hor_advance(face.glyph_index(character)?)?;
        Some(f64::from(advance) / f64::from(face.units_per_em()))
    };
    FACE.as_ref().and_then(in_face).unwrap_or(1.0)
}
