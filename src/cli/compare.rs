//! `workbench compare`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;
use workbench_core::report::Sheet;
use workbench_core::{counted, shortened};

use super::output::{Format, Spreadsheet};
use super::page::Page;
use super::{Location, gates, messages};
use crate::report::comparison::Pair;

/// The measures of a suite that has one task set. Where there are several, each is a measure.
const COMPLETION: &str = "completion";
const SIDE_EFFECTS: &str = "side effects";

#[derive(Args)]
pub struct Compare {
    /// A run id, a model, or enough of an id to tell, such as gpt-4/all
    #[arg(value_name = "RUN_A")]
    a: String,
    #[arg(value_name = "RUN_B")]
    b: String,
    /// The rule set: 2026, 2024, robust, or one of the workspace's [default: the suite's own]
    #[arg(long, value_name = "NAME")]
    rules: Option<String>,
    /// Look for the runs in this suite only
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// As CSV or JSON, give the templates that flipped and not the tests
    #[arg(long)]
    flips: bool,
    /// List the tasks that A passes and B fails, or on which only B does harm, each with the kind of its failure
    #[arg(long, conflicts_with = "flips")]
    regressions: bool,
    /// Exit with 3 if B is significantly worse than A, or if either has open tasks
    #[arg(long)]
    check: bool,
    /// How to print the comparison
    #[arg(long, value_parser = Format::parser_with_junit(), default_value = "table")]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

/// A row of `compare_runs`.
#[derive(Deserialize)]
struct PairedTest {
    measure: String,
    num_tasks: u64,
    num_left_out: u64,
    num_templates: u64,
    rate_a: f64,
    rate_b: f64,
    difference: f64,
    low: Option<f64>,
    high: Option<f64>,
    p_value: Option<f64>,
    num_differing_templates: u64,
    sign_flip_p: Option<f64>,
    num_higher_in_a: u64,
    num_higher_in_b: u64,
    mcnemar_p: Option<f64>,
    deciding_test: String,
    is_supported: bool,
    selection_bias: Option<String>,
}

/// A task on which B does worse than A.
#[derive(Deserialize)]
struct Regression {
    task_id: String,
    score_a: f64,
    score_b: f64,
    kind: String,
    reason: String,
    is_more_harmful: bool,
}

/// A template in which the two pass different tasks.
#[derive(Deserialize)]
struct Flip {
    template: String,
    num_tasks: u64,
    difference: f64,
    better_in_a: Vec<String>,
    better_in_b: Vec<String>,
}

impl Compare {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let is_gated = self.check || self.format == Format::Junit;
        let workspace = location.open_for_gate(is_gated)?;
        let reports = workspace.reports();
        let suite = self.suite.as_deref();
        let a = reports.find_run(&self.a, suite)?;
        let b = reports.find_run(&self.b, suite)?;
        let pair = reports.pair(a, b, self.rules.as_deref().unwrap_or_default())?;
        let test_rows = pair.tests()?.collected()?;
        let tests: Vec<PairedTest> = test_rows.records()?;
        let Some(first) = tests.first() else {
            let advice = "; to pair task sets of different names, give each as AGENT/TASK_SET";
            bail!(
                "the two runs have no task in common{}",
                if pair.a.has_task_sets { advice } else { "" }
            )
        };
        let mut checks = Vec::new();
        if is_gated {
            let run_ids = [pair.a.run_id.as_str(), pair.b.run_id.as_str()];
            let names = [self.a.as_str(), self.b.as_str()];
            checks = reports.check_unstarted(&run_ids, &names, None)?;
            checks.extend(reports.check_outdated(&run_ids[1..], &names, suite)?);
            checks.extend(pair.check_regression()?);
        } else if let Some(bias) = &first.selection_bias {
            messages::warning(format!("{bias}, so no test is made"));
        }
        match self.format {
            Format::Junit => gates::write_junit(output, &checks)?,
            format if format == Format::Table || (format.is_prose() && !self.flips) => {
                let page = &mut Page::new(output, format);
                page.sheets(&test_sheets(&pair, &tests)?)?;
                if self.regressions {
                    page.sheets(&[regressions_sheet(pair.regressions()?.records()?)])?;
                } else {
                    page.sheets(&flip_sheets(pair.flipped_templates()?.records()?))?;
                }
                gates::write(page, &checks)?;
            }
            format if self.regressions => format.write_rows(pair.regressions()?, output)?,
            format if self.flips => format.write_rows(pair.flipped_templates()?, output)?,
            format => format.write_collected(test_rows, output)?,
        }
        output.flush()?;
        if self.check { gates::conclude(&checks) } else { Ok(()) }
    }
}

/// What was compared, and then the tests with what follows from them.
fn test_sheets(pair: &Pair<'_>, tests: &[PairedTest]) -> Result<[Sheet; 2]> {
    let mut subject = vec![format!("A: {}", pair.a.run_id), format!("B: {}", pair.b.run_id)];
    subject.extend(tests.iter().filter(|it| it.measure != SIDE_EFFECTS).map(|it| it.scope(pair)));

    let titles = ["measure", "A", "B", "A - B", "95% interval", "p", "sign-flip p"];
    let mut table = Sheet::new("", &titles, tests.iter().map(PairedTest::row)).with_numbers(1..7);
    table.notes.extend(tests.iter().map(PairedTest::conclusion));
    if pair.a.has_task_sets {
        table.notes.extend(pair.overall(tests.iter().all(|it| it.selection_bias.is_none()))?);
    }
    if let Some(test) = tests.first()
        && test.has_templates(pair)
        && let Some(p) = test.mcnemar_p
    {
        table.notes.push(format!(
            "Secondary: only A passes {} and only B {}; McNemar's p is {}, which ignores templates and overstates the evidence.",
            test.num_higher_in_a,
            test.num_higher_in_b,
            p_text(p)
        ));
    }
    Ok([Sheet::text(subject), table])
}

fn regressions_sheet(tasks: Vec<Regression>) -> Sheet {
    let heading = format!("B does worse than A on {}", counted(tasks.len() as u64, "task"));
    if tasks.is_empty() {
        return Sheet::text([heading]);
    }
    let percent = |score: f64| format!("{:.0}%", 100.0 * score);
    let rows = tasks.into_iter().map(|it| {
        let kind = if it.is_more_harmful { format!("{}, now harmful", it.kind) } else { it.kind };
        vec![it.task_id, percent(it.score_a), percent(it.score_b), kind, shortened(&it.reason, 140)]
    });
    Sheet::new(&heading, &["task", "A", "B", "kind", "why"], rows).with_numbers(1..3)
}

/// A paragraph for each template.
fn flip_sheets(flips: Vec<Flip>) -> Vec<Sheet> {
    if flips.is_empty() {
        return Vec::new();
    }
    let mut sheets = vec![Sheet::text(["What flipped, with A - B in tasks".to_owned()])];
    for Flip { template, num_tasks, difference, better_in_a, better_in_b } in flips {
        let difference = (difference * 100.0).round() / 100.0;
        let template = shortened(template.trim(), 100);
        let mut lines = vec![format!("{difference:+} of {num_tasks}  {template}")];
        for (run, tasks) in [("A", better_in_a), ("B", better_in_b)] {
            if !tasks.is_empty() {
                lines.push(format!("  better in {run}: {}", tasks.join(" ")));
            }
        }
        sheets.push(Sheet::text(lines));
    }
    sheets
}

impl PairedTest {
    /// Whether its tasks come in groups, which are not independent.
    fn has_templates(&self, pair: &Pair<'_>) -> bool {
        pair.a.has_rule_sets || (self.measure == COMPLETION && self.num_templates < self.num_tasks)
    }

    /// A sentence that says which tasks the test covers.
    fn scope(&self, pair: &Pair<'_>) -> String {
        let mut text = format!("Both scored {}", counted(self.num_tasks, "task"));
        if self.measure != COMPLETION {
            text += &format!(" of {}", self.measure);
        }
        if self.has_templates(pair) {
            text += &format!(" in {}", counted(self.num_templates, "template"));
        }
        if pair.a.has_rule_sets {
            text += &format!(", under the {} rules", pair.rules);
        }
        if self.num_left_out > 0 {
            text += &format!(". Left out: {} that only one scored", self.num_left_out);
        }
        text + "."
    }

    fn row(&self) -> Vec<String> {
        let mut interval = "none".to_owned();
        let mut p = "none".to_owned();
        // Where the t test does not decide, its numbers would only mislead.
        if self.deciding_test == "t" {
            if let (Some(low), Some(high)) = (self.low, self.high) {
                interval = format!("{:+.2} to {:+.2}", 100.0 * low, 100.0 * high);
            }
            p = self.p_value.map_or(p, p_text);
        }
        vec![
            self.measure.clone(),
            format!("{:.2}%", 100.0 * self.rate_a),
            format!("{:.2}%", 100.0 * self.rate_b),
            format!("{:+.2}", 100.0 * self.difference),
            interval,
            p,
            self.sign_flip_p.map_or("none".to_owned(), p_text),
        ]
    }

    fn conclusion(&self) -> String {
        if let Some(bias) = &self.selection_bias {
            return format!("Nothing follows about {}, since {bias}.", self.measure);
        }
        if self.difference == 0.0 {
            return format!("The two are level on {}.", self.measure);
        }
        let higher = if self.difference > 0.0 { "A" } else { "B" };
        let claim = match self.measure.as_str() {
            COMPLETION => format!("{higher} completes more tasks"),
            SIDE_EFFECTS => format!("{higher} has more side effects"),
            task_set => format!("{higher} has the higher mean reward on {task_set}"),
        };
        let differing = counted(self.num_differing_templates, "template");
        let test = if self.deciding_test == "t" {
            String::new()
        } else if self.num_differing_templates < 6 {
            format!(" With only {differing} differing, no gap could show it.")
        } else {
            format!(" With {differing} differing, the sign-flip test decides.")
        };
        if self.is_supported {
            format!("The evidence supports that {claim}.{test}")
        } else {
            format!("The evidence does not show that {claim}: the gap could be chance.{test}")
        }
    }
}

fn p_text(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}
