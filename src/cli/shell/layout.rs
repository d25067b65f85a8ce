//! Fits rows to a terminal without cutting any text.
//!
//! They make a table if all the columns fit, or all but a last one of text, which is then wrapped. Wider rows get a line
//! for each column.

use std::io::Write;

use anyhow::Result;
use arrow::datatypes::SchemaRef;
use unicode_width::UnicodeWidthStr;
use workbench_core::printable;

use crate::Rows;
use crate::cli::grid::{GAP, Grid};
use crate::cli::output::{Format, MEASURED_ROWS, shown_rows};
use crate::cli::screen;

/// No text is wrapped narrower than this.
const MIN_WRAPPED_WIDTH: usize = 20;

enum Layout {
    /// With the room that its last column has.
    Table(Grid, usize),
    /// With the columns' titles, padded to one width, and the room that is left for their values.
    Vertical(Vec<String>, usize),
}

/// Writes whole rows until `max_lines` are used. If that leaves some out, it returns how many it wrote.
pub fn write_rows(
    mut rows: Rows<'_>,
    width: usize,
    max_lines: usize,
    output: &mut dyn Write,
) -> Result<Option<usize>> {
    let schema = rows.schema();
    // A query's plan is a drawing.
    if schema.index_of("explain_value").is_ok() {
        Format::Table.write_rows(rows, output)?;
        return Ok(None);
    }
    let mut waiting = Vec::new();
    while waiting.len() < MEASURED_ROWS
        && let Some(batch) = rows.next()
    {
        waiting.extend(shown_rows(&batch?)?);
    }
    let layout = Layout::fitting(&schema, &waiting, width);
    match &layout {
        Layout::Table(grid, _) => grid.begin(output, &[])?,
        Layout::Vertical(..) if waiting.is_empty() => writeln!(output, "(no rows)")?,
        Layout::Vertical(..) => {}
    }
    let mut num_rows = 0;
    let mut num_lines = 0;
    loop {
        for row in waiting {
            if num_lines >= max_lines {
                return Ok(Some(num_rows));
            }
            num_rows += 1;
            num_lines += layout.write_row(num_rows, row, output)?;
        }
        let Some(batch) = rows.next() else { return Ok(None) };
        waiting = shown_rows(&batch?)?;
    }
}

impl Layout {
    fn fitting(schema: &SchemaRef, rows: &[Vec<String>], width: usize) -> Layout {
        let fields = schema.fields();
        let titles: Vec<String> = fields.iter().map(|it| printable(it.name())).collect();
        let mut widths: Vec<usize> = titles.iter().map(|it| it.width()).collect();
        let title_width = widths.iter().copied().max().unwrap_or(0);
        for row in rows {
            for (widest, cell) in widths.iter_mut().zip(row) {
                *widest = printable(cell).width().max(*widest);
            }
        }
        let last_width = widths.pop().unwrap_or(0);
        let room = width.saturating_sub(widths.iter().map(|it| it + GAP.len()).sum());
        let can_wrap = room >= MIN_WRAPPED_WIDTH
            && fields.last().is_some_and(|it| !it.data_type().is_numeric())
            && titles.last().is_some_and(|it| it.width() <= room);
        if last_width <= room || can_wrap {
            let lines: Vec<_> = rows.iter().flat_map(|row| lines_of(row.clone(), room)).collect();
            let columns = fields.iter().map(|it| (it.name(), it.data_type().is_numeric()));
            return Layout::Table(Grid::new(Format::Table, columns, &lines), room);
        }
        let padded =
            |title: &String| format!("{title}{}{GAP}", " ".repeat(title_width - title.width()));
        let room = width.saturating_sub(title_width + GAP.len());
        Layout::Vertical(titles.iter().map(padded).collect(), room)
    }

    /// Returns how many lines it took.
    fn write_row(&self, number: usize, row: Vec<String>, output: &mut dyn Write) -> Result<usize> {
        match self {
            Layout::Table(grid, room) => {
                let lines = lines_of(row, *room);
                grid.write_rows(output, &lines)?;
                Ok(lines.len())
            }
            Layout::Vertical(titles, room) => {
                let mut lines = vec![format!("--- row {number} ---")];
                for (title, cell) in titles.iter().zip(&row) {
                    let mut margin = title.clone();
                    for line in wrapped(cell, *room) {
                        lines.push(format!("{margin}{line}").trim_end().to_owned());
                        margin = " ".repeat(title.width());
                    }
                }
                writeln!(output, "{}", lines.join("\n"))?;
                Ok(lines.len())
            }
        }
    }
}

/// The cells of each line that a row of a table takes, once its last cell is wrapped.
fn lines_of(mut row: Vec<String>, room: usize) -> Vec<Vec<String>> {
    let last = row.pop().unwrap_or_default();
    let mut lines = Vec::new();
    for piece in wrapped(&last, room) {
        let mut line = if lines.is_empty() { row.clone() } else { vec![String::new(); row.len()] };
        line.push(piece);
        lines.push(line);
    }
    lines
}

fn wrapped(text: &str, room: usize) -> Vec<String> {
    screen::wrapped(text, room.max(MIN_WRAPPED_WIDTH))
}
