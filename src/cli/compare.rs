//! `workbench compare`

use std::io::Write;

use anyhow::{Result, bail};
use clap::Args;
use serde::Deserialize;

use super::Location;
use super::grid::{Column, write_table};
use super::messages::counted;
use super::output::{Format, Spreadsheet};
use crate::base::{printable, shortened};

#[derive(Args)]
pub struct Compare {
    /// A run id, a model, or enough of an id to tell, such as gpt-4/all
    #[arg(value_name = "RUN_A")]
    a: String,
    #[arg(value_name = "RUN_B")]
    b: String,
    /// The rule set: 2026, 2024, robust, or one of the workspace's
    #[arg(long, value_name = "NAME", default_value = crate::report::DEFAULT_RULES)]
    rules: String,
    /// Look for the runs in this suite only
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// With a format other than `table`, give the templates that flipped and not the tests
    #[arg(long)]
    flips: bool,
    /// How to print the comparison
    #[arg(long, value_enum, default_value_t)]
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
        let workspace = location.open()?;
        let (reports, suite, rules) = (workspace.reports(), self.suite.as_deref(), &self.rules);
        let (a, b) = (&reports.find_run(&self.a, suite)?, &reports.find_run(&self.b, suite)?);
        let tests: Vec<Test> = reports.compare(a, b, rules)?.records()?;
        let Some(first) = tests.first() else {
            let advice = if a.is_agentbench {
                "; to pair task sets of different names, give each as AGENT/TASK_SET"
            } else {
                ""
            };
            bail!("the two runs have no task in common{advice}")
        };
        if self.format != Format::Table {
            let rows = if self.flips {
                reports.flipped_templates(a, b, rules)
            } else {
                reports.compare(a, b, rules)
            };
            return self.format.write_rows(rows?, output);
        }

        writeln!(output, "A: {}\nB: {}", printable(&a.run_id), printable(&b.run_id))?;
        let is_agentbench = a.is_agentbench;
        for test in tests.iter().take(if is_agentbench { tests.len() } else { 1 }) {
            let tasks = counted(test.num_tasks, "task");
            let scope = if is_agentbench {
                format!("of {}", test.measure)
            } else {
                format!("in {}, under the {rules} rules", counted(test.num_templates, "template"))
            };
            let left_out = if test.num_left_out > 0 {
                format!(" Left out: {} that only one scored.", test.num_left_out)
            } else {
                String::new()
            };
            writeln!(output, "Both scored {tasks} {}.{left_out}", printable(&scope))?;
        }
        writeln!(output)?;
        let numbers = ["A", "B", "A - B", "95% interval", "p", "sign-flip p"].map(Column::number);
        write_table(
            output,
            [&[Column::text("measure")], &numbers[..]].concat(),
            &tests.iter().map(Test::row).collect::<Vec<_>>(),
        )?;
        writeln!(output)?;
        tests.iter().try_for_each(|test| writeln!(output, "{}", printable(&test.conclusion())))?;
        if let Some(p) = first.mcnemar_p.filter(|_| !is_agentbench) {
            let (only_a, only_b) = (first.num_higher_in_a, first.num_higher_in_b);
            writeln!(
                output,
                "Secondary: only A passes {only_a} and only B {only_b}; McNemar's p is {}, which ignores templates and overstates the evidence.",
                p_text(p)
            )?;
        }
        write_flips(&reports.flipped_templates(a, b, rules)?.records::<Flip>()?, output)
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
        if self.difference == 0.0 {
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

fn write_flips(flips: &[Flip], output: &mut dyn Write) -> Result<()> {
    if !flips.is_empty() {
        writeln!(output, "\nWhat flipped, with A - B in tasks")?;
    }
    for Flip { template, num_tasks, difference, better_in_a, better_in_b } in flips {
        writeln!(
            output,
            "\n{:+} of {num_tasks}  {}",
            (difference * 100.0).round() / 100.0,
            printable(&shortened(template.trim(), 100))
        )?;
        for (run, tasks) in
            [("A", better_in_a), ("B", better_in_b)].iter().filter(|it| !it.1.is_empty())
        {
            writeln!(output, "  better in {run}: {}", printable(&tasks.join(" ")))?;
        }
    }
    Ok(())
}
