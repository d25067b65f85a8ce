//! Sentences and tables, written for a terminal, as Markdown or as LaTeX.

use std::io::{self, Write};

use workbench_core::printable;
use workbench_core::report::Sheet;

use super::grid::{Grid, in_markdown};
use super::output::Format;

/// Output for people. A blank line is put between any two of its parts.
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
        if lines.is_empty() {
            return Ok(());
        }
        let text = match self.format {
            Format::Markdown => {
                lines.iter().map(|it| in_markdown(it.trim_start())).collect::<Vec<_>>().join("  \n")
            }
            Format::Latex => format!("% {}", lines.join("\n% ")),
            _ => lines.join("\n"),
        };
        self.begin_part()?;
        writeln!(self.output, "{text}")
    }

    pub fn sheets(&mut self, sheets: &[Sheet]) -> io::Result<()> {
        for sheet in sheets {
            if !sheet.heading.is_empty() {
                self.text(&sheet.heading)?;
            }
            if !sheet.titles.is_empty() {
                self.table(sheet)?;
            }
            self.paragraph(&sheet.notes)?;
        }
        Ok(())
    }

    fn table(&mut self, sheet: &Sheet) -> io::Result<()> {
        let mut rows = sheet.rows.clone();
        // Padding inside a cell only serves a terminal.
        if self.format != Format::Table {
            for cell in rows.iter_mut().flatten() {
                *cell = regex!("  +").replace_all(cell.as_str(), " ").into_owned();
            }
        }
        let titles = sheet.titles.iter().enumerate();
        let titles = titles.map(|(at, title)| (title, sheet.number_columns.contains(&at)));
        let grid = Grid::new(self.format, titles, &rows);
        self.begin_part()?;
        grid.begin(self.output, &rows)?;
        grid.end(self.output)
    }

    fn begin_part(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_begun, true) { writeln!(self.output) } else { Ok(()) }
    }
}
