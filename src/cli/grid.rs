//! Lays text out in columns, for a terminal, for Markdown or for LaTeX.

use std::io::{self, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use workbench_core::printable;

/// Longer cells stick out of their column, so that one of them does not pad every row.
const MAX_PADDED_WIDTH: usize = 100;
/// No column is cut narrower than this to fit a terminal.
const MIN_CUT_WIDTH: usize = 12;
const GAP: &str = "  ";

/// Columns whose widths are settled, so that any number of rows can follow.
pub struct Grid {
    columns: Vec<Column>,
    is_cut: bool,
}

#[derive(Clone)]
pub struct Column {
    title: String,
    is_number: bool,
    width: usize,
}

impl Column {
    pub fn text(title: &str) -> Self {
        Column { title: title.to_owned(), is_number: false, width: 0 }
    }

    pub fn number(title: &str) -> Self {
        Column { is_number: true, ..Column::text(title) }
    }
}

/// Writes a whole table.
pub fn write_table(
    output: &mut dyn Write,
    columns: Vec<Column>,
    rows: &[Vec<String>],
) -> io::Result<()> {
    let grid = Grid::new(columns, rows);
    grid.write_header(output)?;
    rows.iter().try_for_each(|row| grid.write_row(output, row))
}

impl Grid {
    /// Makes each column wide enough for its title and for these rows.
    pub fn new(mut columns: Vec<Column>, rows: &[Vec<String>]) -> Self {
        for (at, column) in columns.iter_mut().enumerate() {
            let cells = rows.iter().filter_map(|row| row.get(at)).chain([&column.title]);
            column.width =
                cells.map(|cell| printable(cell).width()).max().unwrap_or(0).min(MAX_PADDED_WIDTH);
        }
        Grid { columns, is_cut: false }
    }

    /// Narrows the widest text columns until a row fits, and cuts cells that then do not.
    pub fn fit(mut self, terminal_width: usize) -> Self {
        let mut width: usize = self.columns.iter().map(|column| column.width + GAP.len()).sum();
        while width > terminal_width + GAP.len() {
            let widest =
                self.columns.iter_mut().filter(|it| !it.is_number).max_by_key(|it| it.width);
            let Some(widest) = widest.filter(|it| it.width > MIN_CUT_WIDTH) else { break };
            widest.width -= 1;
            width -= 1;
            self.is_cut = true;
        }
        self
    }

    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    pub fn write_header(&self, output: &mut dyn Write) -> io::Result<()> {
        let cells = |cell: fn(&Column) -> String| self.columns.iter().map(cell).collect::<Vec<_>>();
        self.write_row(output, &cells(|column| column.title.clone()))?;
        self.write_row(output, &cells(|column| "-".repeat(column.width)))
    }

    pub fn write_row(&self, output: &mut dyn Write, row: &[String]) -> io::Result<()> {
        let lay_out = |(column, cell): (&Column, &String)| {
            let cell = printable(cell);
            let cell =
                if self.is_cut && !column.is_number { cut(cell, column.width) } else { cell };
            let padding = " ".repeat(column.width.saturating_sub(cell.width()));
            if column.is_number { padding + &cell } else { cell + &padding }
        };
        let cells: Vec<_> = self.columns.iter().zip(row).map(lay_out).collect();
        writeln!(output, "{}", cells.join(GAP).trim_end())
    }
}

pub fn write_markdown_header(output: &mut dyn Write, columns: &[Column]) -> io::Result<()> {
    write_markdown_row(output, &columns.iter().map(|it| it.title.clone()).collect::<Vec<_>>())?;
    let rules: String =
        columns.iter().map(|it| if it.is_number { "---:|" } else { "---|" }).collect();
    writeln!(output, "|{rules}")
}

pub fn write_markdown_row(output: &mut dyn Write, row: &[String]) -> io::Result<()> {
    writeln!(output, "| {} |", row.iter().map(|it| in_markdown(it)).collect::<Vec<_>>().join(" | "))
}

pub fn in_markdown(text: &str) -> String {
    let special = ['\\', '|', '<', '[', '*', '`', '&', '~'];
    let text =
        special.iter().fold(printable(text), |text, it| text.replace(*it, &format!("\\{it}")));
    // A code host notifies whoever `@name` names, even after a backslash. A space of no width prevents that.
    regex!(r"(^|[^[:alnum:]])@\b").replace_all(&text, "${1}@&#8203;").into_owned()
}

/// A `tabular` that needs no package.
pub fn write_latex(
    output: &mut dyn Write,
    columns: &[Column],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let escape = |character| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        // At the start of a row, these would be read as part of the line break before it.
        '[' | '*' => format!("{{{character}}}"),
        _ => character.to_string(),
    };
    let line = |row: Vec<String>| {
        row.iter()
            .map(|cell| printable(cell).chars().map(escape).collect::<String>())
            .collect::<Vec<_>>()
            .join(" & ")
            + " \\\\\n"
    };
    let alignments: String =
        columns.iter().map(|it| if it.is_number { 'r' } else { 'l' }).collect();
    let (titles, body) = (
        line(columns.iter().map(|it| it.title.clone()).collect()),
        rows.map(line).collect::<String>(),
    );
    writeln!(
        output,
        "\\begin{{tabular}}{{{alignments}}}\n\\hline\n{titles}\\hline\n{body}\\hline\n\\end{{tabular}}"
    )
}

fn cut(cell: String, width: usize) -> String {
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
        let grid = Grid::new(vec![Column::text("text"), Column::number("number")], &rows).fit(36);
        let mut output = Vec::new();
        grid.write_row(&mut output, &rows[0]).unwrap();
        assert_eq!(String::from_utf8(output).unwrap(), "日本語の長い…   12345678901234567890\n");
    }
}
