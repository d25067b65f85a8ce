//! Prints a query's result in the format that was asked for.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::SchemaRef;
use arrow::json::writer::{JsonArray, LineDelimited};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use serde::Serialize;
use workbench_core::database::CollectedRows;
use workbench_core::{printable, spreadsheet};

use super::grid::Grid;
use super::{messages, terminal};
use crate::Rows;
use crate::report::arrow_stream::write_arrow;
use crate::report::tabular::{Batches, text_rows, write_csv, write_json};

/// A table's columns are measured on its first rows, so that the rest can stream.
pub const MEASURED_ROWS: usize = 1000;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Jsonl,
    Markdown,
    Latex,
    Arrow,
    /// Only the commands that make checks take it, through `Format::parser_with_junit`.
    #[value(skip)]
    Junit,
    /// What `--spreadsheet-safe=false` makes of `Csv`.
    #[value(skip)]
    ExactCsv,
}

#[derive(Args)]
pub struct Spreadsheet {
    /// In CSV, put an apostrophe before any text that a spreadsheet would run as a formula; `=false` gives the exact text [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    spreadsheet_safe: Option<bool>,
}

impl Spreadsheet {
    pub fn is_safe(&self) -> bool {
        self.spreadsheet_safe.unwrap_or(true)
    }

    pub fn applied_to(&self, format: Format) -> Result<Format> {
        match (self.spreadsheet_safe, format) {
            (None, _) | (Some(true), Format::Csv) => Ok(format),
            (Some(false), Format::Csv) => Ok(Format::ExactCsv),
            (Some(_), _) => Err(super::usage(
                "`--spreadsheet-safe` is for `--format csv`, or for a file that ends in .csv",
            )),
        }
    }
}

impl Format {
    /// Parses the `--format` of a command that makes checks: the usual formats, and `junit`.
    pub fn parser_with_junit() -> impl TypedValueParser<Value = Format> {
        let mut names: Vec<PossibleValue> =
            Format::value_variants().iter().filter_map(Format::to_possible_value).collect();
        names.push(PossibleValue::new("junit"));
        PossibleValuesParser::new(names)
            .map(|name: String| Format::from_str(&name, false).unwrap_or(Format::Junit))
    }

    /// Whether it is for people, who get a command's own tables and sentences, and not a view's rows.
    pub fn is_prose(self) -> bool {
        matches!(self, Format::Table | Format::Markdown | Format::Latex)
    }

    pub fn write_rows(self, rows: Rows<'_>, output: &mut dyn Write) -> Result<()> {
        Ok(self.write(&rows.schema(), rows, output)?)
    }

    pub fn write_collected(self, rows: CollectedRows, output: &mut dyn Write) -> Result<()> {
        Ok(self.write(&rows.schema, rows.batches.into_iter().map(Ok), output)?)
    }

    /// A line for each value as `jsonl`, and otherwise one JSON list.
    pub fn write_json(self, values: &[impl Serialize], output: &mut dyn Write) -> Result<()> {
        if self != Format::Jsonl {
            return Ok(writeln!(output, "{}", serde_json::to_string(values)?)?);
        }
        for value in values {
            writeln!(output, "{}", serde_json::to_string(value)?)?;
        }
        Ok(())
    }

    pub fn write_texts<const N: usize>(
        self,
        titles: [&str; N],
        rows: Vec<[String; N]>,
        output: &mut dyn Write,
    ) -> Result<()> {
        let column = |at: usize| {
            Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row[at]))) as ArrayRef
        };
        let batch = RecordBatch::try_from_iter(titles.into_iter().zip((0..N).map(column)))?;
        Ok(self.write(&batch.schema(), [Ok(batch)].into_iter(), output)?)
    }

    pub fn write(
        self,
        schema: &SchemaRef,
        batches: impl Batches,
        output: &mut dyn Write,
    ) -> crate::Result<()> {
        match self {
            Format::Table if schema.index_of("explain_value").is_ok() => {
                write_plan(batches, output)
            }
            Format::Table | Format::Markdown | Format::Latex => {
                write_table(self, schema, batches, output)
            }
            Format::Csv => write_csv(schema, batches, output, spreadsheet::escaped),
            Format::ExactCsv => write_csv(schema, batches, output, str::to_owned),
            Format::Json => {
                write_json::<JsonArray>(batches, &mut *output)?;
                Ok(writeln!(output)?)
            }
            Format::Jsonl => write_json::<LineDelimited>(batches, output),
            Format::Arrow if terminal::IS_OUTPUT.load(Ordering::Relaxed) => {
                Err(crate::Error::Setting(
                    "`--format arrow` is not text, so send it to a pipe or a file".to_owned(),
                ))
            }
            Format::Arrow => write_arrow(schema, batches, output),
            Format::Junit => Err(crate::Error::Setting(
                "`--format junit` is for checks, and not for rows".to_owned(),
            )),
        }
    }
}

fn write_table(
    format: Format,
    schema: &SchemaRef,
    mut batches: impl Batches,
    output: &mut dyn Write,
) -> crate::Result<()> {
    let mut first_rows = Vec::new();
    while first_rows.len() < MEASURED_ROWS
        && let Some(batch) = batches.next()
    {
        first_rows.extend(shown_rows(&batch?)?);
    }
    let titles = schema.fields().iter().map(|field| (field.name(), field.data_type().is_numeric()));
    let mut grid = Grid::new(format, titles, &first_rows);
    if format == Format::Table
        && let Some(width) = terminal::WIDTH.get()
    {
        grid.fit(*width);
    }
    grid.begin(output, &first_rows)?;
    for batch in batches {
        grid.write_rows(output, &shown_rows(&batch?)?)?;
    }
    grid.end(output)?;
    if grid.is_cut {
        output.flush()?;
        messages::notice(
            "text is cut to fit the terminal; a pipe or another `--format` gives it whole",
        );
    }
    Ok(())
}

/// The plan that SQL's `explain` draws is one cell of many lines.
fn write_plan(batches: impl Batches, output: &mut dyn Write) -> crate::Result<()> {
    for batch in batches {
        for cell in shown_rows(&batch?)?.concat() {
            cell.lines().try_for_each(|line| writeln!(output, "{}", printable(line)))?;
        }
    }
    Ok(())
}

pub fn shown_rows(batch: &RecordBatch) -> crate::Result<Vec<Vec<String>>> {
    let shown = |row: Vec<Option<String>>| {
        row.into_iter().map(|it| it.unwrap_or_else(|| "NULL".to_owned())).collect()
    };
    Ok(text_rows(batch)?.into_iter().map(shown).collect())
}
