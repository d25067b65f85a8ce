//! The one typeface, which is compiled in so that a figure is the same on every machine.
//!
//! It has one weight, because `svg2pdf` writes several fonts in no fixed order.

use resvg::usvg::fontdb::Database;
use ttf_parser::Face;

/// The font family in an SVG file. A viewer without DejaVu falls back on a narrower face, so labels still do not touch.
pub const FAMILY: &str = "DejaVu Serif, serif";

pub fn database() -> Database {
    let mut fonts = Database::new();
    fonts.load_font_data(dejavu::serif::regular().to_vec());
    fonts
}

/// A text's width in ems. A character that the typeface lacks counts as one em.
pub fn width(text: &str) -> f64 {
    let face = Face::parse(dejavu::serif::regular(), 0).ok();
    let advance = |character| {
        let face = face.as_ref()?;
        Some(
            f64::from(face.glyph_hor_advance(face.glyph_index(character)?)?)
                / f64::from(face.units_per_em()),
        )
    };
    text.chars().map(|character| advance(character).unwrap_or(1.0)).sum()
}
