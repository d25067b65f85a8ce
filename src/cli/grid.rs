//! Lays rows of text out in columns, for a terminal, for Markdown or for LaTeX.
//!
//! `comfy-table` cannot give this text. It wraps or cuts a cell that is wider than its column, where here the cell stays
//! whole on its line. It also holds every row before it prints one, and has no LaTeX and no aligned Markdown columns.

use std::io::{self, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use workbench_core::printable;

use super::output::Format;

/// Longer cells stick out of their column, so that one of them does not pad every row.
const MAX_PADDED_WIDTH: usize = 100;
/// No column is cut narrower than this to fit a terminal.
const MIN_CUT_WIDTH: usize = 12;
pub const GAP: &str = "  ";

/// Columns whose widths are settled, so that any number of rows can follow.
pub struct Grid {
    format: Format,
    columns: Vec<Column>,
    pub is_cut: bool,
}

struct Column {
    title: String,
    is_number: bool,
    width: usize,
}

impl Grid {
    /// Each title comes with whether its column holds numbers. The columns are made wide enough for `rows`.
    pub fn new<'a>(
        format: Format,
        titles: impl Iterator<Item = (&'a String, bool)>,
        rows: &[Vec<String>],
    ) -> Self {
        let mut columns = Vec::new();
        for (at, (title, is_number)) in titles.enumerate() {
            let cells = rows.iter().filter_map(|row| row.get(at));
            let widest = cells
                .map(|cell| printable(cell).width())
                .fold(printable(title).width(), usize::max);
            let width = widest.min(MAX_PADDED_WIDTH);
            columns.push(Column { title: title.clone(), is_number, width });
        }
        Grid { format, columns, is_cut: false }
    }

    /// Narrows the widest text columns until a row fits. Cells that then do not fit are cut.
    pub fn fit(&mut self, terminal_width: usize) {
        let mut width: usize = self.columns.iter().map(|column| column.width + GAP.len()).sum();
        while width > terminal_width + GAP.len() {
            let texts =
                self.columns.iter_mut().filter(|it| !it.is_number && it.width > MIN_CUT_WIDTH);
            let Some(widest) = texts.max_by_key(|it| it.width) else { break };
            widest.width -= 1;
            width -= 1;
            self.is_cut = true;
        }
    }

    /// Writes the titles, and these first rows.
    pub fn begin(&self, output: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
        let each = |cell: fn(&Column) -> String| self.columns.iter().map(cell).collect::<Vec<_>>();
        let titles = self.line(&each(|column| column.title.clone()));
        match self.format {
            Format::Markdown => {
                let rules = each(|it| if it.is_number { "---:|" } else { "---|" }.to_owned());
                writeln!(output, "{titles}\n|{}", rules.concat())?;
            }
            // This `tabular` needs no package.
            Format::Latex => {
                let sides = each(|it| if it.is_number { "r" } else { "l" }.to_owned()).concat();
                writeln!(output, "\\begin{{tabular}}{{{sides}}}\n\\hline\n{titles}\n\\hline")?;
            }
            _ => writeln!(output, "{titles}\n{}", self.line(&each(|it| "-".repeat(it.width))))?,
        }
        self.write_rows(output, rows)
    }

    pub fn write_rows(&self, output: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
        rows.iter().try_for_each(|row| writeln!(output, "{}", self.line(row)))
    }

    pub fn end(&self, output: &mut dyn Write) -> io::Result<()> {
        if self.format == Format::Latex {
            writeln!(output, "\\hline\n\\end{{tabular}}")?;
        }
        Ok(())
    }

    fn line(&self, row: &[String]) -> String {
        let cells = self.columns.iter().zip(row).map(|(column, cell)| match self.format {
            Format::Markdown => in_markdown(cell),
            Format::Latex => in_latex(cell),
            _ => self.padded(column, printable(cell)),
        });
        let cells: Vec<String> = cells.collect();
        match self.format {
            Format::Markdown => format!("| {} |", cells.join(" | ")),
            Format::Latex => cells.join(" & ") + " \\\\",
            _ => cells.join(GAP).trim_end().to_owned(),
        }
    }

    fn padded(&self, column: &Column, mut cell: String) -> String {
        if self.is_cut && !column.is_number {
            cell = cut(cell, column.width);
        }
        let padding = " ".repeat(column.width.saturating_sub(cell.width()));
        if column.is_number { padding + &cell } else { cell + &padding }
    }
}

pub fn in_markdown(text: &str) -> String {
    let special = ['\\', '|', '<', '[', '*', '`', '&', '~'];
    let text =
        special.iter().fold(printable(text), |text, it| text.replace(*it, &format!("\\{it}")));
    // A code host notifies whoever `@name` names, even after a backslash. A space of no width prevents that.
    regex!(r"(^|[^[:alnum:]])@\b").replace_all(&text, "${1}@&#8203;").into_owned()
}

fn in_latex(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        // At the start of a row, these would be read as part of the line break before it.
        '[' | '*' => format!("{{{character}}}"),
        _ => character.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

pub fn cut(cell: String, width: usize) -> String {
    if cell.width() <= width {
        return cell;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    cell.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_terminal_cuts_text_and_never_numbers() {
        let rows =
            [vec!["日本語の長い文章です、まだ続く".to_owned(), "12345678901234567890".to_owned()]];
        let titles = ["text", "number"].map(str::to_owned);
        let mut grid = Grid::new(Format::Table, titles.iter().zip([false, true]), &rows);
        grid.fit(36);
        assert_eq!(grid.line(&rows[0]), "日本語の長い…   12345678901234567890");
    }
}
