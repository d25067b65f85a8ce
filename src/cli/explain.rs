//! `workbench explain`

use std::io::{self, Write};

use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Map, Value};
use workbench_core::{printable, shortened};

use super::Location;
use super::grid::{Column, write_table};
use super::output::{Format, Spreadsheet};
use crate::{Explanation, Sample, StateDiff, Step, TranscriptLine};

/// How much of what an action returned is shown without `--full`.
const MAX_LINES: usize = 5;
const MAX_LINE_LENGTH: usize = 240;
const DIFF_TITLES: [&str; 6] = ["kind", "table", "row", "column", "expected", "actual"];

#[derive(Args)]
pub struct Explain {
    /// A run id, a model, or enough of an id to tell, such as gpt-4/all
    run: String,
    /// Such as calendar-007, or dbbench-std-17. Without one, the run's failures are counted by kind
    task_id: Option<String>,
    /// The rule set: 2026, 2024, robust, or one of the workspace's [default: the suite's own; with a task, all]
    #[arg(long, value_name = "NAME")]
    rules: Option<String>,
    /// Look for the run in this suite only
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Only this trial
    #[arg(long, value_name = "N", requires = "task_id")]
    trial: Option<u32>,
    /// Show all that each action returned
    #[arg(long)]
    full: bool,
    /// `json` and `jsonl` give everything; `csv` and `markdown` give the difference in state
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

impl Explain {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open()?;
        if let Some(rules) = &self.rules {
            workspace.reports().check_names(&[("rule set", rules.as_str())])?;
        }
        let find = |suite: Option<&str>| workspace.reports().find_run(&self.run, suite);
        let Some(task_id) = &self.task_id else {
            return super::failures::write(
                workspace.reports(),
                &find(self.suite.as_deref())?,
                self.rules.as_deref().unwrap_or_default(),
                self.format,
                output,
            );
        };
        // An AgentBench task's id tells which of a model's runs is meant.
        let run = find(self.suite.as_deref()).or_else(|error| {
            let suites = workspace
                .importer
                .benchmarks
                .sets_of_task(task_id)
                .into_iter()
                .flat_map(|it| it.1.suites);
            let mut runs: Vec<_> = suites
                .filter(|_| self.suite.is_none())
                .filter_map(|it| find(Some(&it)).ok())
                .collect();
            runs.pop().filter(|_| runs.is_empty()).ok_or(error)
        })?;
        if run.is_agentbench {
            let mut samples = workspace.reports().agentbench_samples(&run, task_id)?;
            samples.retain(|it| self.trial.is_none_or(|trial| trial == it.trial));
            return self.write_samples(&samples, output);
        }
        let mut trials = workspace.reports().explain(&run.run_id, task_id, None)?;
        let has_several = trials.len() > 1;
        trials.retain(|it| self.trial.is_none_or(|trial| trial == it.trial));
        if let (Some(trial), []) = (self.trial, trials.as_slice()) {
            bail!("the run has no trial {trial} of `{task_id}`");
        }
        if let Some(rules) = &self.rules {
            for trial in &mut trials {
                trial.verdicts.retain(|it| it.rules == *rules);
            }
        }
        match self.format {
            Format::Json => writeln!(output, "{}", serde_json::to_string(&trials)?)?,
            Format::Jsonl => trials
                .iter()
                .try_for_each(|it| writeln!(output, "{}", serde_json::to_string(it)?))?,
            Format::Csv | Format::ExactCsv | Format::Markdown | Format::Latex | Format::Junit => {
                let rows = trials.iter().flat_map(|it| &it.state_diffs).map(cells);
                self.format.write_texts(DIFF_TITLES, rows.collect(), output)?;
            }
            Format::Table => {
                for (at, trial) in trials.iter().enumerate() {
                    let number = if has_several {
                        format!(", trial {}", trial.trial)
                    } else {
                        String::new()
                    };
                    let gap = if at > 0 { "\n" } else { "" };
                    writeln!(
                        output,
                        "{gap}{}",
                        printable(&format!("{} in {}{number}", trial.task_id, trial.run_id))
                    )?;
                    write_explanation(trial, self.full, output)?;
                }
            }
        }
        Ok(())
    }

    fn write_samples(&self, samples: &[Sample], output: &mut dyn Write) -> Result<()> {
        if samples.is_empty() {
            bail!("the run has no such trial of `{}`", self.task_id.as_deref().unwrap_or_default());
        }
        match self.format {
            Format::Json => return Ok(writeln!(output, "{}", serde_json::to_string(samples)?)?),
            Format::Jsonl => {
                return samples
                    .iter()
                    .try_for_each(|it| Ok(writeln!(output, "{}", serde_json::to_string(it)?)?));
            }
            Format::Csv | Format::ExactCsv | Format::Markdown | Format::Latex | Format::Junit => {
                let rows = samples
                    .iter()
                    .flat_map(|it| &it.messages)
                    .map(|it| [it.speaker(), it.content.clone()]);
                return self.format.write_texts(["speaker", "content"], rows.collect(), output);
            }
            Format::Table => {}
        }
        for (at, sample) in samples.iter().enumerate() {
            let heading =
                format!("{} in {}, trial {}", sample.task_id, sample.run_id, sample.trial);
            writeln!(output, "{}{}", if at > 0 { "\n" } else { "" }, printable(&heading))?;
            let said = |message: &TranscriptLine| {
                let content = if self.full {
                    message.content.clone()
                } else {
                    shortened(&message.content, MAX_LINES * MAX_LINE_LENGTH)
                };
                [format!("{}:", message.speaker())]
                    .into_iter()
                    .chain(content.lines().map(|line| format!("  {line}")))
                    .collect::<Vec<_>>()
            };
            section(output, "Transcript", sample.messages.iter().flat_map(said).collect(), "none")?;
            write_facts(sample, output)?;
        }
        Ok(())
    }
}

pub fn write_facts(sample: &Sample, output: &mut dyn Write) -> io::Result<()> {
    sample.facts().into_iter().try_for_each(|(title, text)| {
        section(output, title, text.lines().map(str::to_owned).collect(), "empty")
    })
}

/// `is_full` shows all that each action returned.
pub fn write_explanation(
    episode: &Explanation,
    is_full: bool,
    output: &mut dyn Write,
) -> io::Result<()> {
    let lines = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
    section(output, "Request", lines(&episode.task), "")?;
    section(output, "Answer key", episode.ground_truth_actions.clone(), "change nothing")?;
    let steps =
        (1..).zip(&episode.steps).flat_map(|(number, step)| step_lines(number, step, is_full));
    section(output, "Actions, and what they return on replay", steps.collect(), "none")?;
    for (title, text) in
        [("Error", Some(&episode.error)), ("Final answer", episode.final_answer.as_ref())]
    {
        text.filter(|it| !it.is_empty())
            .map_or(Ok(()), |it| section(output, title, lines(it), ""))?;
    }

    episode.notes.iter().try_for_each(|(title, text)| section(output, title, lines(text), ""))?;

    let mut table = Vec::new();
    if !episode.state_diffs.is_empty() {
        let rows: Vec<_> = episode.state_diffs.iter().flat_map(diff_rows).collect();
        write_table(&mut table, DIFF_TITLES.map(Column::text).to_vec(), &rows)?;
    }
    let title = "Difference from the answer key's state, under the 2026 rules";
    section(output, title, lines(&String::from_utf8_lossy(&table)), "none")?;
    let width = episode.verdicts.iter().map(|it| it.rules.chars().count()).max().unwrap_or(0);
    let own_rules = printable(&episode.default_rules);
    let title = if episode.verdicts.iter().any(|it| it.rules == episode.default_rules) {
        format!("Verdicts, of which this suite goes by {own_rules}")
    } else {
        format!("Verdicts, though this suite goes by {own_rules}")
    };
    section(
        output,
        &title,
        episode.verdicts.iter().map(|it| format!("{:width$}  {}", it.rules, it.verdict)).collect(),
        "",
    )
}

/// A list of rows gets a line for each.
fn step_lines(number: usize, step: &Step, is_full: bool) -> Vec<String> {
    let mut lines = match &step.observation {
        Value::Array(rows) if rows.first().is_some_and(Value::is_object) => {
            rows.iter().map(Value::to_string).collect()
        }
        _ => vec![step.observed_text()],
    };
    if !is_full {
        let num_more = lines.len().saturating_sub(MAX_LINES);
        lines = lines.iter().take(MAX_LINES).map(|line| shortened(line, MAX_LINE_LENGTH)).collect();
        lines.extend((num_more > 0).then(|| format!("and {num_more} more, which `--full` shows")));
    }
    let (label, indent) = (format!("{}:", step.outcome), " ".repeat(step.outcome.len() + 1));
    let labels = [&label].into_iter().chain(std::iter::repeat(&indent));
    let observed = labels.zip(lines).map(|(label, line)| format!("   {label} {line}"));
    [format!("{number}. {}", step.action)].into_iter().chain(observed).collect()
}

pub fn section(
    output: &mut dyn Write,
    title: &str,
    lines: Vec<String>,
    if_empty: &str,
) -> io::Result<()> {
    writeln!(output, "\n{title}")?;
    let lines = if lines.is_empty() { vec![format!("({if_empty})")] } else { lines };
    lines
        .iter()
        .try_for_each(|line| writeln!(output, "{}", format!("  {}", printable(line)).trim_end()))
}

fn cells(diff: &StateDiff) -> [String; 6] {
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

/// A whole row is laid out with a line for each of its cells.
fn diff_rows(diff: &StateDiff) -> Vec<Vec<String>> {
    let side =
        diff.expected.as_ref().xor(diff.actual.as_ref()).filter(|_| diff.column_name.is_none());
    let row: Map<String, Value> =
        side.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    // A row's first cell is its id, which has a column already. A chart has nothing else.
    let filled = row
        .iter()
        .skip(usize::from(row.len() > 1))
        .filter_map(|(column, value)| Some((column, value.as_str()?)));
    let line = |(at, (column, value)): (usize, (&String, &str))| {
        let mut line = if at == 0 { cells(diff) } else { Default::default() };
        line[3] = column.clone();
        line[if diff.expected.is_some() { 4 } else { 5 }] = value.to_owned();
        line.to_vec()
    };
    let lines: Vec<_> = filled.enumerate().map(line).collect();
    if lines.is_empty() { vec![cells(diff).to_vec()] } else { lines }
}
