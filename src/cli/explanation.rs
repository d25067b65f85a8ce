//! Lays out one episode for a terminal, as `explain` and `play` show it.

use std::io::{self, Write};

use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;
use workbench_core::report::{Explanation, Replay, Sheet, StateDiff, Step};
use workbench_core::{printable, shortened};

use super::page::table_lines;
use super::screen::{Tone, write_line};
use super::terminal;

/// How much of what an action returned is shown without `--full`.
const MAX_LINES: usize = 5;
const MAX_LINE_LENGTH: usize = 240;
/// How many of a transcript's first and last lines a terminal gets without `--full`.
const TRANSCRIPT_ENDS: (usize, usize) = (12, 28);
pub const DIFF_TITLES: [&str; 6] = ["kind", "table", "row", "column", "expected", "actual"];

/// Shows its replay if it has one, and otherwise its transcript and its grade. `is_full` cuts nothing.
pub fn write_explanation(
    episode: &Explanation,
    is_full: bool,
    output: &mut dyn Write,
) -> io::Result<()> {
    if let Some(replay) = &episode.replay {
        return write_replay(episode, replay, is_full, output);
    }
    write_transcript(episode, is_full, output)?;
    for (title, text) in episode.facts() {
        section(output, title, lines(&text), "empty")?;
    }
    Ok(())
}

fn write_transcript(
    episode: &Explanation,
    is_full: bool,
    output: &mut dyn Write,
) -> io::Result<()> {
    let max_length = if is_full { usize::MAX } else { MAX_LINES * MAX_LINE_LENGTH };
    let mut transcript = Vec::new();
    for message in &episode.messages {
        let message = episode.wording.readable(message.clone());
        transcript.push(format!("{}:", message.speaker()));
        let content = shortened(&message.content, max_length);
        transcript.extend(content.lines().map(|line| format!("  {line}")));
    }
    let (num_first, num_last) = TRANSCRIPT_ENDS;
    if !is_full && terminal::WIDTH.get().is_some() && transcript.len() > num_first + num_last + 1 {
        let middle = num_first..transcript.len() - num_last;
        let gap = format!("… {} more lines, which `--full` shows …", middle.len());
        transcript.splice(middle, [gap]);
    }
    if !transcript.is_empty() {
        section(output, "Transcript", transcript, "")?;
    }
    Ok(())
}

fn write_replay(
    episode: &Explanation,
    replay: &Replay,
    is_full: bool,
    output: &mut dyn Write,
) -> io::Result<()> {
    section(output, "Request", lines(episode.request.as_deref().unwrap_or_default()), "")?;
    section(output, "Answer key", episode.reference.clone().unwrap_or_default(), "change nothing")?;
    let steps =
        replay.steps.iter().enumerate().flat_map(|(at, it)| step_lines(at + 1, it, is_full));
    section(output, "Actions, and what they return on replay", steps.collect(), "it made no call")?;
    if is_full {
        write_transcript(episode, true, output)?;
    }
    let answer = episode.final_answer.as_deref().unwrap_or_default();
    let cause = episode.cause.as_deref().unwrap_or_default();
    let error = if cause.contains(&replay.error) { "" } else { replay.error.as_str() };
    for (title, text) in [("Error", error), ("Final answer", answer), ("Cause", cause)] {
        if !text.is_empty() {
            section(output, title, lines(text), "")?;
        }
    }
    for (title, text) in &replay.notes {
        section(output, title, lines(text), "")?;
    }

    let mut table = Vec::new();
    if !replay.state_diffs.is_empty() {
        let sheet = Sheet::new("", &DIFF_TITLES, replay.state_diffs.iter().flat_map(diff_rows));
        table = table_lines(&sheet)?;
        if terminal::WIDTH.get().is_some_and(|it| table.iter().any(|line| line.width() + 2 > *it)) {
            table = diffs_as_list(&sheet.rows);
        }
    }
    let title = "Difference from the answer key's state, under the 2026 rules";
    section(output, title, table, "none")?;

    let Replay { verdicts, default_rules, .. } = replay;
    let has_default = verdicts.iter().any(|it| it.rules == *default_rules);
    let link = if has_default { "of which" } else { "though" };
    let title = format!("Verdicts, {link} this suite goes by {}", printable(default_rules));
    let width = verdicts.iter().map(|it| it.rules.chars().count()).max().unwrap_or(0);
    let verdicts = verdicts.iter().map(|it| format!("{:width$}  {}", it.rules, it.verdict));
    section(output, &title, verdicts.collect(), "")
}

/// A title and its indented lines or, if there are none, `if_empty` in brackets.
pub fn section(
    output: &mut dyn Write,
    title: &str,
    lines: Vec<String>,
    if_empty: &str,
) -> io::Result<()> {
    writeln!(output)?;
    write_line(output, title, Tone::Heading)?;
    if lines.is_empty() {
        writeln!(output, "  ({if_empty})")?;
    }
    for line in lines {
        write_line(output, format!("  {}", printable(&line)).trim_end(), Tone::Plain)?;
    }
    Ok(())
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

/// The action, and below it what it returned. A list of rows gets a line for each.
fn step_lines(number: usize, step: &Step, is_full: bool) -> Vec<String> {
    let mut returned: Vec<String> = match &step.observation {
        Value::Array(rows) if rows.first().is_some_and(Value::is_object) => {
            rows.iter().map(Value::to_string).collect()
        }
        _ => vec![step.observed_text()],
    };
    if !is_full {
        let num_more = returned.len().saturating_sub(MAX_LINES);
        returned =
            returned.iter().take(MAX_LINES).map(|it| shortened(it, MAX_LINE_LENGTH)).collect();
        if num_more > 0 {
            returned.push(format!("and {num_more} more, which `--full` shows"));
        }
    }
    let mut lines = vec![format!("{number}. {}", step.action)];
    let mut label = format!("{}:", step.outcome);
    for line in returned {
        lines.push(format!("   {label} {line}"));
        label = " ".repeat(label.len());
    }
    lines
}

/// The cells under [`DIFF_TITLES`].
pub fn diff_cells(diff: &StateDiff) -> [String; 6] {
    let text = |cell: &Option<String>| cell.clone().unwrap_or_default();
    [
        diff.kind.clone(),
        diff.table_name.clone(),
        text(&diff.key),
        text(&diff.column_name),
        text(&diff.expected),
        text(&diff.actual),
    ]
}

/// The rows under [`DIFF_TITLES`] with a line for each value, for a terminal that the table is too wide for.
fn diffs_as_list(rows: &[Vec<String>]) -> Vec<String> {
    let mut lines = Vec::new();
    for row in rows {
        let [kind, table, key, column, expected, actual] = row.as_slice() else { continue };
        if !kind.is_empty() {
            lines.push(format!("{kind} in {table} {key}"));
        }
        if kind == "wrong_value" || (!expected.is_empty() && !actual.is_empty()) {
            lines.push(format!("  {column}, expected: {expected}"));
            lines.push(format!("  {column}, actual:   {actual}"));
        } else {
            lines.push(format!("  {column}: {expected}{actual}"));
        }
    }
    lines
}

/// A whole row, which only one side has, is laid out with a line for each of its cells.
fn diff_rows(diff: &StateDiff) -> Vec<Vec<String>> {
    let whole_row: Map<String, Value> = match diff.expected.as_ref().xor(diff.actual.as_ref()) {
        Some(side) if diff.column_name.is_none() => serde_json::from_str(side).unwrap_or_default(),
        _ => Map::new(),
    };
    let mut rows: Vec<Vec<String>> = Vec::new();
    // A row's first cell is its id, which has a column already. A chart has nothing else.
    for (column, value) in whole_row.iter().skip(usize::from(whole_row.len() > 1)) {
        let Some(value) = value.as_str() else { continue };
        let mut row = if rows.is_empty() { diff_cells(diff) } else { Default::default() };
        row[3] = column.clone();
        row[if diff.expected.is_some() { 4 } else { 5 }] = value.to_owned();
        rows.push(row.to_vec());
    }
    if rows.is_empty() { vec![diff_cells(diff).to_vec()] } else { rows }
}
