//! `workbench explain`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;
use workbench_core::report::{Sheet, percent};
use workbench_core::shortened;

use super::Location;
use super::explanation::{DIFF_TITLES, diff_cells, section, write_explanation};
use super::output::{Format, Spreadsheet};
use super::page::Page;
use super::screen::{Tone, write_line};
use crate::{Error, Explanation, Reports, Run};

#[derive(Args)]
pub struct Explain {
    /// A run id, a model, or enough of an id to tell, such as gpt-4/all
    run: String,
    /// Such as calendar-007, or dbbench-std-17. Without one, the run's failures are counted by kind
    task_id: Option<String>,
    /// The rule set: 2026, 2024, robust, one of the workspace's, or a scorer of a log [default: the suite's own; with a task, all]
    #[arg(long, value_name = "NAME")]
    rules: Option<String>,
    /// Look for the run in this suite only
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Only this trial
    #[arg(long, value_name = "N", requires = "task_id")]
    trial: Option<u32>,
    /// Show all that each action returned, and the whole transcript
    #[arg(long)]
    full: bool,
    /// `json` and `jsonl` give everything; `csv` and `markdown` give the difference in state
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

/// A row of `failure_kinds`.
#[derive(Deserialize)]
struct FailureKind {
    kind: String,
    num_failures: u64,
    share: f64,
    example_ids: Vec<String>,
}

/// A template or a task set in which a run failed, with its commonest kind of failure.
#[derive(Deserialize)]
struct Template {
    template: String,
    num_failures: u64,
    num_episodes: u64,
    kind: String,
    example_id: String,
}

impl Explain {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open()?;
        let reports = workspace.reports();
        let names = reports.names()?;
        if let Some(rules) = &self.rules {
            names.check_rules(rules, self.suite.as_deref())?;
        }
        let Some(task_id) = &self.task_id else {
            let run = reports.find_run(&self.run, self.suite.as_deref())?;
            let rules =
                names.rules_for(self.rules.as_deref().unwrap_or_default(), Some(&run.suite));
            return self.write_failures(reports, &run, &rules, output);
        };
        let rules = self.rules.as_deref().unwrap_or_default();
        let mut trials =
            reports.explain_under(&self.find_run(reports, task_id)?, task_id, rules)?;
        let has_several = trials.len() > 1;
        if let Some(trial) = self.trial {
            trials.retain(|it| it.trial == trial);
            if trials.is_empty() {
                bail!("the run has no trial {trial} of `{task_id}`");
            }
        }
        if let Some(rules) = &self.rules {
            for replay in trials.iter_mut().filter_map(|it| it.replay.as_mut()) {
                replay.verdicts.retain(|it| it.rules == *rules);
            }
        }
        match self.format {
            Format::Json | Format::Jsonl => self.write_json(reports, &trials, output),
            Format::Table => self.write_trials(reports, &trials, has_several, output),
            _ => self.write_rows(&trials, output),
        }
    }

    /// Finds the run. If the name fits several and only one of them played the task, that one is meant.
    fn find_run(&self, reports: Reports<'_>, task_id: &str) -> Result<Run> {
        let found = reports.find_run(&self.run, self.suite.as_deref());
        if let Err(Error::Ambiguous { runs, .. }) = &found
            && let [only] = reports.runs_with_task(runs, task_id)?.as_slice()
        {
            return Ok(reports.find_run(only, None)?);
        }
        Ok(found?)
    }

    /// Labels are under `user_labels`, since `labels` are what an environment's grading expects.
    fn write_json(
        &self,
        reports: Reports<'_>,
        trials: &[Explanation],
        output: &mut dyn Write,
    ) -> Result<()> {
        let mut values = Vec::new();
        for trial in trials {
            let mut value = serde_json::to_value(trial)?;
            let labels = reports.labels_of(trial)?;
            if !labels.is_empty() {
                value["user_labels"] = serde_json::to_value(labels)?;
            }
            values.push(value);
        }
        self.format.write_json(&values, output)
    }

    fn write_trials(
        &self,
        reports: Reports<'_>,
        trials: &[Explanation],
        has_several: bool,
        output: &mut dyn Write,
    ) -> Result<()> {
        for (at, trial) in trials.iter().enumerate() {
            let mut heading = format!("{} in {}", trial.task_id, trial.run_id);
            if has_several || trial.replay.is_none() {
                heading += &format!(", trial {}", trial.trial);
            }
            let rules = self.rules.as_deref().unwrap_or_default();
            let verdict = format!("Verdict: {}", trial.verdict_in_words(rules));
            let tone = if trial.has_own_scale {
                Tone::Plain
            } else {
                Tone::of_outcome(trial.reward >= Some(1.0))
            };
            if at > 0 {
                writeln!(output)?;
            }
            write_line(output, &verdict, tone)?;
            write_line(output, &heading, Tone::Plain)?;
            write_explanation(trial, self.full, output)?;
            let mut lines = Vec::new();
            for label in reports.labels_of(trial)? {
                lines.push(label.label);
                lines.extend(label.note.unwrap_or_default().lines().map(|it| format!("  {it}")));
            }
            if !lines.is_empty() {
                section(output, "Your labels", lines, "")?;
            }
            writeln!(output)?;
            write_line(output, &verdict, tone)?;
        }
        Ok(())
    }

    /// The differences in state if the trials are replayed, and otherwise their messages.
    fn write_rows(&self, trials: &[Explanation], output: &mut dyn Write) -> Result<()> {
        if trials.iter().any(|it| it.replay.is_some()) {
            let replays = trials.iter().filter_map(|it| it.replay.as_ref());
            let rows = replays.flat_map(|it| &it.state_diffs).map(diff_cells);
            return self.format.write_texts(DIFF_TITLES, rows.collect(), output);
        }
        let rows =
            trials.iter().flat_map(|it| &it.messages).map(|it| [it.speaker(), it.content.clone()]);
        self.format.write_texts(["speaker", "content"], rows.collect(), output)
    }

    /// Counts a run's failures by kind, and lists where most of them are.
    fn write_failures(
        &self,
        reports: Reports<'_>,
        run: &Run,
        rules: &str,
        output: &mut dyn Write,
    ) -> Result<()> {
        reports.require_pass_mark(&[run.whole_id()], rules)?;
        let (kinds, templates) = reports.failure_kinds_and_templates(run, rules)?;
        if !self.format.is_prose() {
            return self.format.write_rows(kinds, output);
        }
        let kinds: Vec<FailureKind> = kinds.records()?;
        let mut page = Page::new(output, self.format);
        if kinds.is_empty() {
            page.text(format!("{} failed no task that it answered.", run.run_id))?;
            return write_label_counts(reports, run, rules, &mut page);
        }
        let mut heading = format!("How {} failed", run.run_id);
        if run.has_rule_sets {
            heading += &format!(", under the {rules} rules");
        }
        let rows = kinds.into_iter().map(|it| {
            let examples = it.example_ids.join(" ");
            vec![it.kind, it.num_failures.to_string(), percent(Some(it.share)), examples]
        });
        let mut by_kind = Sheet::new(&heading, &["kind", "failures", "share", "examples"], rows);
        if run.has_task_sets
            && let count @ 1.. = reports.count_unscored_failures(run)?
        {
            by_kind.notes.push(format!("The benchmark's own score leaves out {count} of these."));
        }

        let group = if run.has_task_sets { "task set" } else { "template" };
        let templates: Vec<Template> = templates.records()?;
        let rows = templates.into_iter().map(|it| {
            let failures = format!("{} of {}", it.num_failures, it.num_episodes);
            vec![failures, it.kind, it.example_id, shortened(it.template.trim(), 100)]
        });
        let titles = ["failures", "mostly", "example", group];
        let worst = Sheet::new(&format!("The worst {group}s"), &titles, rows);
        let hint = "Add a task's id to see why it failed. The view `failures` has them all.";
        let num_shown = if run.has_task_sets { worst.rows.len() } else { 3 };
        let mut worst =
            worst.with_numbers(0..1).with_optional(&["mostly"]).with_short_form(num_shown, hint);
        if worst.rows.is_empty() {
            worst = Sheet::text([hint.to_owned()]);
        }
        page.sheets(&[by_kind.with_numbers(1..3), worst])?;
        write_label_counts(reports, run, rules, &mut page)
    }
}

/// Writes nothing if none of the run's episodes has a label.
fn write_label_counts(
    reports: Reports<'_>,
    run: &Run,
    rules: &str,
    page: &mut Page<'_>,
) -> Result<()> {
    let counts = reports.label_counts(run, rules)?;
    if counts.is_empty() {
        return Ok(());
    }
    let rows = counts.into_iter().map(|it| {
        let examples = it.example_ids.join(" ");
        vec![it.label, it.num_episodes.to_string(), it.num_failures.to_string(), examples]
    });
    let sheet = Sheet::new("Your labels", &["label", "episodes", "failures", "examples"], rows);
    Ok(page.sheets(&[sheet.with_numbers(1..3)])?)
}
