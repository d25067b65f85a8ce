//! Sentences and tables, written for a terminal, as Markdown or as LaTeX.

use std::io::{self, Write};

use workbench_core::printable;

use super::grid::{self, Column};
use super::output::Format;

/// A blank line is put between any two of its parts.
pub struct Page<'a> {
    output: &'a mut dyn Write,
    format: Format,
    is_begun: bool,
}

impl<'a> Page<'a> {
    pub fn new(output: &'a mut dyn Write, format: Format) -> Self {
        Page { output, format, is_begun: false }
    }

    pub fn plain(output: &'a mut dyn Write) -> Self {
        Page::new(output, Format::Table)
    }

    pub fn text(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        self.paragraph([text])
    }

    /// With no lines, nothing is written. In LaTeX they are comments, so that the tables can be pasted anywhere.
    pub fn paragraph(&mut self, lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
        let lines: Vec<_> = lines.into_iter().map(|it| printable(it.as_ref())).collect();
        let text = match self.format {
            _ if lines.is_empty() => return Ok(()),
            Format::Markdown => lines
                .iter()
                .map(|it| grid::in_markdown(it.trim_start()))
                .collect::<Vec<_>>()
                .join("  \n"),
            Format::Latex => format!("% {}", lines.join("\n% ")),
            _ => lines.join("\n"),
        };
        self.begin_part()?;
        writeln!(self.output, "{text}")
    }

    pub fn table(&mut self, columns: Vec<Column>, rows: &[Vec<String>]) -> io::Result<()> {
        self.begin_part()?;
        // Padding inside a cell only serves a terminal.
        let mut rows_unpadded = rows.iter().map(|row| {
            row.iter().map(|it| regex!("  +").replace_all(it, " ").into_owned()).collect::<Vec<_>>()
        });
        match self.format {
            Format::Markdown => {
                grid::write_markdown_header(self.output, &columns)?;
                rows_unpadded.try_for_each(|row| grid::write_markdown_row(self.output, &row))
            }
            Format::Latex => grid::write_latex(self.output, &columns, rows_unpadded),
            _ => grid::write_table(self.output, columns, rows),
        }
    }

    fn begin_part(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_begun, true) { writeln!(self.output) } else { Ok(()) }
    }
}
