//! `workbench search`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use workbench_core::printable;

use super::choice::Choice;
use super::output::{Format, Spreadsheet};
use super::{Location, grid, messages, terminal, usage};
use crate::report::search;

/// How many hits a terminal gets unasked.
const HITS_IN_TERMINAL: usize = 40;
const EXCERPT_LENGTH: usize = 160;
const ROLES: [&str; 7] =
    ["system", "user", "assistant", "tool", "reasoning", "commentary", "stopped"];

#[derive(Args)]
#[command(
    after_help = "Hits are listed under their run and task, which `workbench explain` takes as they are. The exit status is 3 if there is none."
)]
pub struct Search {
    /// A regular expression, as ripgrep reads it. Put `--` before one that starts with a hyphen
    pattern: String,
    /// Take the pattern as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Match both upper and lower case
    #[arg(short, long)]
    ignore_case: bool,
    /// Match whole words only
    #[arg(short, long)]
    word_regexp: bool,
    /// Only the messages of these roles. A call is the assistant's, and its result the tool's
    #[arg(long, value_name = "ROLE", value_delimiter = ',', value_parser = ROLES)]
    role: Vec<String>,
    /// Only episodes that failed
    #[arg(long)]
    failures: bool,
    /// Stop after this many hits, or never if 0 [default: 40 in a terminal, and otherwise 0]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    choice: Choice,
    /// How to print the hits
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

/// The outcome of a search that worked and found nothing. It has the status of a failed check, so that a script can
/// tell it from an error.
#[derive(Debug, thiserror::Error)]
#[error("no transcript matches")]
pub struct NoHit;

#[derive(Deserialize)]
struct Hit {
    run_id: String,
    task_id: String,
    trial: u32,
    episode_id: i64,
    role: String,
    excerpt: String,
}

impl Search {
    pub fn run(self, location: &Location, output: &mut dyn Write) -> Result<()> {
        let format = self.spreadsheet.applied_to(self.format)?;
        let pattern = self.regex()?;
        let width = if format == Format::Table { terminal::WIDTH.get().copied() } else { None };
        let max_hits = match self.limit {
            None if width.is_some() => HITS_IN_TERMINAL,
            None | Some(0) => usize::MAX,
            Some(limit) => limit,
        };
        let workspace = location.open()?;
        let reports = workspace.reports();
        let hits = reports.search(&search::Search {
            pattern,
            runs: self.choice.selection(reports)?,
            roles: self.role,
            is_failures_only: self.failures,
            max_hits,
            excerpt_length: width.unwrap_or(EXCERPT_LENGTH),
        })?;
        if format == Format::Table {
            write_hits(&hits.rows.records::<Hit>()?, width, output)?;
        } else {
            format.write_collected(hits.rows, output)?;
        }
        if hits.num_rows == 0 {
            return Err(NoHit.into());
        }
        if hits.has_more {
            output.flush()?;
            messages::notice(format!("there are more hits than {max_hits}; `--limit 0` gives all"));
        }
        Ok(())
    }

    fn regex(&self) -> Result<Regex> {
        let build = |pattern: &str| {
            let mut builder = RegexBuilder::new(pattern);
            builder.case_insensitive(self.ignore_case).multi_line(true).crlf(true);
            builder.build().map_err(|cause| {
                usage(&format!("{cause}\n\nhint: `-F` takes the pattern as plain text"))
            })
        };
        let pattern =
            if self.fixed_strings { regex::escape(&self.pattern) } else { self.pattern.clone() };
        // It is built alone first, so that an error quotes what the user typed.
        let regex = build(&pattern)?;
        if self.word_regexp {
            return build(&format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}"));
        }
        Ok(regex)
    }
}

/// Lists each episode's hits under the arguments that `explain` takes for it.
fn write_hits(hits: &[Hit], width: Option<usize>, output: &mut dyn Write) -> Result<()> {
    let episodes = hits.chunk_by(|left, right| left.episode_id == right.episode_id);
    for (at, hits) in episodes.enumerate() {
        let first = &hits[0];
        let mut heading = format!("{} {}", shell_word(&first.run_id), shell_word(&first.task_id));
        if first.trial != 1 {
            heading += &format!(" --trial {}", first.trial);
        }
        writeln!(output, "{}{}", if at > 0 { "\n" } else { "" }, printable(&heading))?;
        for hit in hits {
            let line = printable(&format!("  {}: {}", hit.role, hit.excerpt));
            writeln!(output, "{}", grid::cut(line, width.unwrap_or(usize::MAX)))?;
        }
    }
    Ok(())
}

/// The text in a form that can be pasted into a shell as one argument.
fn shell_word(text: &str) -> String {
    if regex!(r"\A[\w./:@+,=-]+\z").is_match(text) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
