//! `workbench compare`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;
use workbench_core::shortened;

use super::Location;
use super::gates;
use super::grid::Column;
use super::messages::{self, counted};
use super::output::{Format, Spreadsheet};
use super::page::Page;
use crate::{Reports, Run};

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
struct Test {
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

#[derive(Deserialize)]
struct Overall {
    score_a: f64,
    score_b: f64,
    difference: f64,
    margin: Option<f64>,
}

#[derive(Deserialize)]
struct Regression {
    task_id: String,
    score_a: f64,
    score_b: f64,
    kind: String,
    reason: String,
    is_more_harmful: bool,
}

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
        let (reports, suite) = (workspace.reports(), self.suite.as_deref());
        let (a, b) = (&reports.find_run(&self.a, suite)?, &reports.find_run(&self.b, suite)?);
        let rules =
            &reports.rules_for(self.rules.as_deref().unwrap_or_default(), Some(&a.suite))?;
        let tests: Vec<Test> = reports.compare(a, b, rules)?.records()?;
        let Some(first) = tests.first() else {
            let advice = if a.is_agentbench {
                "; to pair task sets of different names, give each as AGENT/TASK_SET"
            } else {
                ""
            };
            bail!("the two runs have no task in common{advice}")
        };
        if let Some(bias) = first.selection_bias.as_ref().filter(|_| !is_gated) {
            messages::warning(format!("{bias}, so no test is made"));
        }
        let mut checks = Vec::new();
        if is_gated {
            let names = [self.a.clone(), self.b.clone()];
            checks = reports.check_unstarted(&[&a.run_id, &b.run_id], &names, None)?;
            checks.extend(reports.check_outdated(&[&b.run_id], &names, suite)?);
            checks.extend(reports.check_regression(a, b, rules)?);
        }
        match self.format {
            Format::Junit => gates::write_junit(output, &checks)?,
            format if format.is_prose() && !(self.flips && format != Format::Table) => {
                let page = &mut Page::new(output, format);
                write_tests(page, reports, [a, b], &tests, rules)?;
                match self.regressions {
                    true => write_regressions(page, reports.regressions(a, b, rules)?.records()?)?,
                    false => write_flips(
                        page,
                        &reports.flipped_templates(a, b, rules)?.records::<Flip>()?,
                    )?,
                }
                gates::write(page, &checks)?;
            }
            format if self.regressions => {
                format.write_rows(reports.regressions(a, b, rules)?, output)?
            }
            format if self.flips => {
                format.write_rows(reports.flipped_templates(a, b, rules)?, output)?
            }
            format => format.write_rows(reports.compare(a, b, rules)?, output)?,
        }
        output.flush()?;
        if self.check { gates::conclude(&checks) } else { Ok(()) }
    }
}

fn write_tests(
    page: &mut Page<'_>,
    reports: Reports<'_>,
    [a, b]: [&Run; 2],
    tests: &[Test],
    rules: &str,
) -> Result<()> {
    let scope = |test: &Test| {
        let scope = match a.is_agentbench {
            true => format!("of {}", test.measure),
            false => {
                format!("in {}, under the {rules} rules", counted(test.num_templates, "template"))
            }
        };
        let left_out = if test.num_left_out > 0 {
            format!(" Left out: {} that only one scored.", test.num_left_out)
        } else {
            String::new()
        };
        format!("Both scored {} {scope}.{left_out}", counted(test.num_tasks, "task"))
    };
    let scopes = tests.iter().take(if a.is_agentbench { tests.len() } else { 1 }).map(scope);
    page.paragraph(
        [format!("A: {}", a.run_id), format!("B: {}", b.run_id)].into_iter().chain(scopes),
    )?;
    let numbers = ["A", "B", "A - B", "95% interval", "p", "sign-flip p"].map(Column::number);
    page.table(
        [&[Column::text("measure")], &numbers[..]].concat(),
        &tests.iter().map(Test::row).collect::<Vec<_>>(),
    )?;

    let mut sentences: Vec<_> = tests.iter().map(Test::conclusion).collect();
    let is_fair = tests.iter().all(|it| it.selection_bias.is_none());
    for Overall { score_a, score_b, difference, margin } in
        reports.compare_overall(a, b)?.records()?
    {
        let interval = margin.filter(|_| is_fair).map(|it| {
            format!(", with a 95% interval of {:+.2} to {:+.2}", difference - it, difference + it)
        });
        sentences.push(format!(
            "Overall, A scores {score_a:.2} and B {score_b:.2}: A - B is {difference:+.2}{}.",
            interval.unwrap_or_default()
        ));
    }
    if let Some(Test { mcnemar_p: Some(p), num_higher_in_a, num_higher_in_b, .. }) =
        tests.first().filter(|_| !a.is_agentbench)
    {
        sentences.push(format!(
            "Secondary: only A passes {num_higher_in_a} and only B {num_higher_in_b}; McNemar's p is {}, which ignores templates and overstates the evidence.",
            p_text(*p)
        ));
    }
    Ok(page.paragraph(sentences)?)
}

fn write_regressions(page: &mut Page<'_>, tasks: Vec<Regression>) -> Result<()> {
    page.text(format!("B does worse than A on {}", counted(tasks.len() as u64, "task")))?;
    let percent = |score: f64| format!("{:.0}%", 100.0 * score);
    let row = |it: Regression| {
        vec![
            it.task_id,
            percent(it.score_a),
            percent(it.score_b),
            if it.is_more_harmful { format!("{}, now harmful", it.kind) } else { it.kind },
            shortened(&it.reason, 140),
        ]
    };
    let columns = vec![
        Column::text("task"),
        Column::number("A"),
        Column::number("B"),
        Column::text("kind"),
        Column::text("why"),
    ];
    if tasks.is_empty() {
        Ok(())
    } else {
        Ok(page.table(columns, &tasks.into_iter().map(row).collect::<Vec<_>>())?)
    }
}

impl Test {
    fn row(&self) -> Vec<String> {
        // Where the t test does not decide, its numbers would only mislead.
        let is_t = self.deciding_test == "t";
        let interval = self
            .low
            .zip(self.high)
            .filter(|_| is_t)
            .map(|(low, high)| format!("{:+.2} to {:+.2}", 100.0 * low, 100.0 * high));
        vec![
            self.measure.clone(),
            format!("{:.2}%", 100.0 * self.rate_a),
            format!("{:.2}%", 100.0 * self.rate_b),
            format!("{:+.2}", 100.0 * self.difference),
            interval.unwrap_or_else(|| "none".to_owned()),
            self.p_value.filter(|_| is_t).map_or("none".to_owned(), p_text),
            self.sign_flip_p.map_or("none".to_owned(), p_text),
        ]
    }

    fn conclusion(&self) -> String {
        let higher = if self.difference > 0.0 { "A" } else { "B" };
        let claim = match self.measure.as_str() {
            "completion" => "completes more tasks".to_owned(),
            "side effects" => "has more side effects".to_owned(),
            task_set => format!("has the higher mean reward on {task_set}"),
        };
        let test = match self.deciding_test.as_str() {
            "t" => String::new(),
            _ if self.num_differing_templates < 6 => format!(
                " With only {} differing, no gap could show it.",
                counted(self.num_differing_templates, "template")
            ),
            _ => format!(
                " With {} differing, the sign-flip test decides.",
                counted(self.num_differing_templates, "template")
            ),
        };
        if let Some(bias) = &self.selection_bias {
            format!("Nothing follows about {}, since {bias}.", self.measure)
        } else if self.difference == 0.0 {
            format!("The two are level on {}.", self.measure)
        } else if self.is_supported {
            format!("The evidence supports that {higher} {claim}.{test}")
        } else {
            format!(
                "The evidence does not show that {higher} {claim}: the gap could be chance.{test}"
            )
        }
    }
}

fn p_text(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}

fn write_flips(page: &mut Page<'_>, flips: &[Flip]) -> Result<()> {
    page.paragraph(flips.first().map(|_| "What flipped, with A - B in tasks"))?;
    for Flip { template, num_tasks, difference, better_in_a, better_in_b } in flips {
        let heading = format!(
            "{:+} of {num_tasks}  {}",
            (difference * 100.0).round() / 100.0,
            shortened(template.trim(), 100)
        );
        let sides =
            [("A", better_in_a), ("B", better_in_b)].into_iter().filter(|it| !it.1.is_empty());
        page.paragraph(
            [heading]
                .into_iter()
                .chain(sides.map(|(run, tasks)| format!("  better in {run}: {}", tasks.join(" ")))),
        )?;
    }
    Ok(())
}
