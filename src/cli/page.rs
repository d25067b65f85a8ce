//! Sentences and tables, written for a terminal, for a pipe, as Markdown or as LaTeX.

use std::io::{self, Write};

use indexmap::IndexSet;
use workbench_core::printable;
use workbench_core::report::Sheet;

use super::fitted_table::FittedTable;
use super::grid::{Grid, in_markdown};
use super::output::Format;
use super::screen::{Tone, write_line};
use super::terminal;

/// Output for people. A blank line is put between any two of its parts.
pub struct Page<'a> {
    output: &'a mut dyn Write,
    format: Format,
    /// The width that tables must fit, if they go to a terminal.
    width: Option<usize>,
    is_begun: bool,
}

impl<'a> Page<'a> {
    pub fn new(output: &'a mut dyn Write, format: Format) -> Self {
        let width = if format == Format::Table { terminal::WIDTH.get().copied() } else { None };
        Page { output, format, width, is_begun: false }
    }

    pub fn plain(output: &'a mut dyn Write) -> Self {
        Page::new(output, Format::Table)
    }

    pub fn text(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        self.paragraph([text])
    }

    pub fn paragraph(&mut self, lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
        self.toned_paragraph(lines.into_iter().map(|line| (line, Tone::Plain)))
    }

    /// With no lines, nothing is written. In LaTeX they are comments, so that the tables can be pasted anywhere.
    pub fn toned_paragraph(
        &mut self,
        lines: impl IntoIterator<Item = (impl AsRef<str>, Tone)>,
    ) -> io::Result<()> {
        let lines = lines.into_iter().map(|(line, tone)| (printable(line.as_ref()), tone));
        let (lines, tones): (Vec<String>, Vec<Tone>) = lines.unzip();
        if lines.is_empty() {
            return Ok(());
        }
        self.begin_part()?;
        match self.format {
            Format::Markdown => {
                let lines: Vec<_> = lines.iter().map(|it| in_markdown(it.trim_start())).collect();
                writeln!(self.output, "{}", lines.join("  \n"))
            }
            Format::Latex => writeln!(self.output, "% {}", lines.join("\n% ")),
            _ => {
                let mut toned = lines.iter().zip(tones);
                toned.try_for_each(|(line, tone)| write_line(self.output, line, tone))
            }
        }
    }

    /// A terminal gets each sheet's short form, and then a line on how to see the rest.
    pub fn sheets(&mut self, sheets: &[Sheet]) -> io::Result<()> {
        let mut hints = IndexSet::new();
        let mut left_out = IndexSet::new();
        for sheet in sheets {
            let mut num_rows = sheet.rows.len();
            if self.width.is_some()
                && let Some(short) = &sheet.short_form
                && short.num_rows < num_rows
            {
                num_rows = short.num_rows;
                hints.insert(short.hint.clone());
                if num_rows == 0 {
                    continue;
                }
            }
            if !sheet.heading.is_empty() {
                self.toned_paragraph([(&sheet.heading, Tone::Heading)])?;
            }
            match self.width {
                _ if sheet.titles.is_empty() => {}
                Some(width) => {
                    let table = FittedTable::new(sheet, num_rows, width);
                    self.fitted_table(&table)?;
                    left_out.extend(table.left_out);
                }
                None => self.table(sheet)?,
            }
            self.paragraph(&sheet.notes)?;
        }
        if !left_out.is_empty() {
            let titles = Vec::from_iter(left_out).join("`, `");
            hints.insert(format!("No room for `{titles}`; a pipe gets all."));
        }
        self.toned_paragraph(hints.iter().map(|hint| (hint, Tone::Aside)))
    }

    fn fitted_table(&mut self, table: &FittedTable) -> io::Result<()> {
        self.begin_part()?;
        for line in table.title_lines() {
            write_line(self.output, &line, Tone::Plain)?;
        }
        write_line(self.output, &table.rule(), Tone::Aside)?;
        for line in table.row_lines() {
            write_line(self.output, &line, Tone::Plain)?;
        }
        table.rest.as_ref().map_or(Ok(()), |rest| self.fitted_table(rest))
    }

    fn table(&mut self, sheet: &Sheet) -> io::Result<()> {
        self.begin_part()?;
        write_whole_table(sheet, self.format, self.output)
    }

    fn begin_part(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_begun, true) { writeln!(self.output) } else { Ok(()) }
    }
}

/// The lines of a sheet's whole table.
pub fn table_lines(sheet: &Sheet) -> io::Result<Vec<String>> {
    let mut text = Vec::new();
    write_whole_table(sheet, Format::Table, &mut text)?;
    Ok(String::from_utf8_lossy(&text).lines().map(str::to_owned).collect())
}

fn write_whole_table(sheet: &Sheet, format: Format, output: &mut dyn Write) -> io::Result<()> {
    let mut rows = sheet.rows.clone();
    // Padding inside a cell only serves a terminal.
    if format != Format::Table {
        for cell in rows.iter_mut().flatten() {
            *cell = regex!("  +").replace_all(cell.as_str(), " ").into_owned();
        }
    }
    let titles = sheet.titles.iter().enumerate();
    let titles = titles.map(|(at, title)| (title, sheet.number_columns.contains(&at)));
    let grid = Grid::new(format, titles, &rows);
    grid.begin(output, &rows)?;
    grid.end(output)
}
