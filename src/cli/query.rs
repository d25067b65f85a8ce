//! `workbench query`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use workbench_core::{read_text, whole_file};

use super::output::{Format, Spreadsheet};
use super::parameters::Parameters;
use super::{Location, messages, shell};
use crate::report::tabular::write_parquet;

#[derive(Args)]
#[command(
    after_help = "`workbench query 'show tables'` lists the views, and `describe NAME` their columns."
)]
pub struct Query {
    /// The SQL [default: a shell in a terminal, and otherwise standard input]
    #[arg(allow_hyphen_values = true, value_parser = sql)]
    sql: Option<String>,
    /// Read the SQL from a file
    #[arg(short, long, conflicts_with = "sql")]
    file: Option<PathBuf>,
    #[command(flatten)]
    parameters: Parameters,
    /// Write to a file that ends in .parquet, .csv, .json, .jsonl or .md
    #[arg(short, long, value_name = "FILE", value_parser = output_file, conflicts_with = "format")]
    output: Option<OutputFile>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

#[derive(Clone)]
struct OutputFile {
    path: PathBuf,
    /// `None` for Parquet.
    format: Option<Format>,
}

impl Query {
    pub fn run(self, location: &Location, output: &mut dyn Write) -> Result<()> {
        let asked = self.output.as_ref().map_or(Some(self.format), |it| it.format);
        let format = self.spreadsheet.applied_to(asked.unwrap_or_default())?;
        let values = self.parameters.values()?;
        let is_bare = self.sql.is_none() && self.file.is_none() && self.output.is_none();
        if is_bare && values.is_empty() && shell::is_possible() {
            return shell::run(location, format, output);
        }
        let sql = match (self.sql, &self.file) {
            (Some(sql), _) if sql != "-" => sql,
            (_, Some(file)) => read_text(file)?,
            _ => {
                if io::stdin().is_terminal() {
                    messages::notice("type SQL, then Ctrl-D on a line of its own");
                }
                io::read_to_string(io::stdin()).context("standard input is not UTF-8")?
            }
        };
        let sql = if self.output.is_none() { shell::described(sql, format) } else { sql };
        let mut workspace = location.open()?;
        let rows = workspace.query_with(&sql, &values)?;
        let Some(OutputFile { path, .. }) = self.output else {
            return shell::write_rows(rows, format, output);
        };
        whole_file::write(&path, |file| match asked {
            Some(_) => format.write(&rows.schema(), rows, file),
            None => {
                write_parquet(rows.schema(), rows, &[("workbench.query", &sql)], file).map(drop)
            }
        })?;
        messages::done(format!("wrote `{}`", path.display()));
        Ok(())
    }
}

/// SQL can start with a comment, but a single word with hyphens before it is a mistyped flag.
fn sql(text: &str) -> Result<String, &'static str> {
    let is_flag = text.len() > 1 && text.starts_with('-') && !text.contains(char::is_whitespace);
    if is_flag { Err("there is no such flag") } else { Ok(text.to_owned()) }
}

fn output_file(text: &str) -> Result<OutputFile, &'static str> {
    let ending = Path::new(text).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let format = match ending.as_str() {
        "parquet" => None,
        "csv" => Some(Format::Csv),
        "json" => Some(Format::Json),
        "jsonl" | "ndjson" => Some(Format::Jsonl),
        "md" => Some(Format::Markdown),
        _ => return Err("the name must end in .parquet, .csv, .json, .jsonl or .md"),
    };
    Ok(OutputFile { path: text.into(), format })
}
