//! Chooses rows, measures work beside its unit, and prints the ratios.

use anyhow::{Result, ensure};

use crate::support::{Cost, median};

/// How often work of about a second or less is repeated.
pub const MANY_ROUNDS: usize = 11;
/// How often longer work is repeated.
pub const FEW_ROUNDS: usize = 3;

/// The rows that were asked for.
pub struct Table {
    filters: Vec<String>,
    has_rows: bool,
}

/// The median costs of some work and of its unit.
pub struct Medians {
    pub work: Cost,
    unit: Cost,
}

impl Table {
    pub fn new(filters: Vec<String>) -> Table {
        Table { filters, has_rows: false }
    }

    pub fn wants(&mut self, row: &str) -> bool {
        let is_wanted =
            self.filters.is_empty() || self.filters.iter().any(|it| row.contains(it.as_str()));
        self.has_rows |= is_wanted;
        is_wanted
    }

    /// Fails if the filters chose nothing.
    pub fn check_filters(&self) -> Result<()> {
        ensure!(self.has_rows, "no row's name contains `{}`", self.filters.join("` or `"));
        Ok(())
    }
}

impl Medians {
    /// Does the two in turn, so that a change in the machine's speed affects both alike.
    pub fn measure(
        num_rounds: usize,
        work: impl Fn() -> Result<Cost>,
        unit: impl Fn() -> Result<Cost>,
    ) -> Result<Medians> {
        let mut work_costs = Vec::new();
        let mut unit_costs = Vec::new();
        for _ in 0..num_rounds {
            unit_costs.push(unit()?);
            work_costs.push(work()?);
        }
        Ok(Medians { work: median_cost(&work_costs), unit: median_cost(&unit_costs) })
    }

    pub fn print_time(&self, row: &str, target: f64) {
        let Medians { work, unit } = self;
        print_row(row, work.time.div_duration_f64(unit.time), "times", target, &self.details());
    }

    pub fn print_memory(&self, row: &str, target: f64) {
        let ratio = self.work.megabytes as f64 / self.unit.megabytes as f64;
        print_row(row, ratio, "times the memory", target, &self.details());
    }

    fn details(&self) -> String {
        let describe = |cost: Cost| match cost.megabytes {
            0 => format!("{:.2?}", cost.time),
            megabytes => format!("{:.2?} and {megabytes} MB", cost.time),
        };
        format!("({}, against {})", describe(self.work), describe(self.unit))
    }
}

/// Prints a figure that meets its target by being no greater.
pub fn print_row(row: &str, figure: f64, measure: &str, target: f64, details: &str) {
    let outcome = if figure <= target { "met" } else { "MISSED" };
    println!("{row:<24} {figure:>7.2} {measure}, target {target}: {outcome} {details}");
}

fn median_cost(costs: &[Cost]) -> Cost {
    Cost {
        time: median(costs.iter().map(|it| it.time).collect()),
        megabytes: median(costs.iter().map(|it| it.megabytes).collect()),
    }
}
