//! Keeps a spreadsheet from running the text of a CSV cell as a formula, in a way that can be undone.

/// The column that marks a row as holding exact text, whose apostrophes are all its own. A file of results has it
/// only if it was written without escapes and has a cell that [looks escaped](looks_escaped).
pub const EXACT_TEXT_COLUMN: &str = "exact_text";

/// Puts an apostrophe before what a spreadsheet would take for a formula. Such text gets one even if it starts with
/// apostrophes already, so that [`unescaped`] always gives the text back. A plain number stays as it is.
pub fn escaped(text: &str) -> String {
    let is_number = || text.parse::<f64>().is_ok_and(f64::is_finite);
    if starts_like_a_formula(text) && !is_number() { format!("'{text}") } else { text.to_owned() }
}

/// The text that [`escaped`] made this cell from.
pub fn unescaped(cell: &str) -> &str {
    match cell.strip_prefix('\'') {
        Some(text) if starts_like_a_formula(text) => text,
        _ => cell,
    }
}

/// Whether [`unescaped`] would take an apostrophe from this text.
pub fn looks_escaped(text: &str) -> bool {
    unescaped(text).len() < text.len()
}

fn starts_like_a_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}
