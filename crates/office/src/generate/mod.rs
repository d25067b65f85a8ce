//! Makes a fresh company, its tasks and the scripted baselines' runs from a recipe and a seed.
//!
//! It knows nothing of the store, and the same recipe and seed give the same bytes everywhere.

mod baselines;
#[cfg(test)]
mod checks;
mod clock;
mod company;
mod dice;
mod draft;
mod files;
pub mod hard;
mod reading;
mod sampling;
mod solver;
mod templates;
pub mod training;
mod writes;

use company::Company;
use dice::Dice;
use rayon::prelude::*;
use sampling::DrawnTask;
use workbench_core::error::{Error, Result};

use super::action::Action;
use super::files::suite::{Suite, Task};

/// The seed of the built-in suite.
pub const DEFAULT_SEED: u64 = 1;
/// How many companies are drawn before giving up on a seed. Most have room for every task, so this is far more than
/// any seed is known to need.
const MAX_COMPANIES: usize = 100;

/// How a suite is made. What a released recipe makes never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
#[non_exhaustive]
pub enum Recipe {
    /// 690 tasks of upstream's design, named seed-N
    #[value(name = "standard-1")]
    Standard1,
    /// The same, without tasks that turn on whether one In Review is overdue, named seed-N-standard-2
    #[value(name = "standard-2")]
    Standard2,
    /// 168 hard tasks, named seed-N-hard
    #[value(name = "hard-1")]
    Hard1,
}

/// A suite that was made from a seed.
pub struct Generated {
    seed: u64,
    recipe: Recipe,
    /// The suite, or `None` if no company had room for every task.
    suite: Option<Suite>,
    /// What the solver needs for each task of a standard suite. A hard suite's tasks carry that themselves.
    drawn: Vec<DrawnTask>,
}

impl Recipe {
    /// The recipe's name on the command line and in a manifest, such as `hard-1`.
    pub fn name(self) -> &'static str {
        match self {
            Recipe::Standard1 => "standard-1",
            Recipe::Standard2 => "standard-2",
            Recipe::Hard1 => "hard-1",
        }
    }
}

impl Generated {
    /// Makes a suite by the recipe `standard-1`.
    pub fn new(seed: u64) -> Self {
        Generated::of_recipe(Recipe::Standard1, seed)
    }

    pub fn of_recipe(recipe: Recipe, seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        for _ in 0..MAX_COMPANIES {
            let made = match recipe {
                Recipe::Standard1 | Recipe::Standard2 => draw_standard(&mut dice, recipe),
                Recipe::Hard1 => {
                    hard::draw(&mut dice).map(|suite| (hard::with_solver_counts(suite), Vec::new()))
                }
            };
            if let Some((suite, drawn)) = made {
                return Generated { seed, recipe, suite: Some(suite), drawn };
            }
        }
        Generated { seed, recipe, suite: None, drawn: Vec::new() }
    }

    /// The suite's name, such as `seed-7` or `seed-7-hard`.
    pub fn name(&self) -> String {
        match self.recipe {
            Recipe::Standard1 => format!("seed-{}", self.seed),
            Recipe::Hard1 => format!("seed-{}-hard", self.seed),
            other => format!("seed-{}-{}", self.seed, other.name()),
        }
    }

    pub fn num_tasks(&self) -> usize {
        self.suite.as_ref().map_or(0, |it| it.tasks.len())
    }

    pub fn suite(&self) -> Result<&Suite> {
        self.suite.as_ref().ok_or_else(|| {
            Error::Setting(format!(
                "seed {} gives no company with room for every task; choose another",
                self.seed
            ))
        })
    }
}

/// Draws a company and its standard tasks. Returns `None` if the company cannot fill some template's plan.
fn draw_standard(dice: &mut Dice, recipe: Recipe) -> Option<(Suite, Vec<DrawnTask>)> {
    let company = Company::draw(dice)?;
    let domains = templates::DOMAINS.par_iter().map(|(domain, templates)| {
        let tasks = templates.iter().copied().flatten().map(|it| {
            sampling::draw_tasks(&company, it, recipe, usize::MAX, dice.for_purpose(it.name))
        });
        let tasks = tasks.collect::<Option<Vec<_>>>()?.into_iter().flatten().enumerate();
        Some(tasks.map(|(row, drawn)| (suite_task(domain, row, &drawn), drawn)).collect::<Vec<_>>())
    });
    let (tasks, drawn) = domains.collect::<Option<Vec<_>>>()?.into_iter().flatten().unzip();
    Some((
        Suite { sandbox: company.sandbox(), tasks, caps: Default::default(), rules: None },
        drawn,
    ))
}

fn suite_task(domain: &str, row: usize, drawn: &DrawnTask) -> Task {
    let DrawnTask { template, phrasing, text, key, .. } = drawn;
    Task {
        domain: domain.to_owned(),
        task_id: format!("{domain}-{row:03}"),
        task: text.clone(),
        base_template: Some(template.phrasings[0].to_owned()),
        chosen_template: Some(phrasing.to_string()),
        task_domains: Some(template.toolkits.iter().map(|it| it.to_string()).collect()),
        ground_truth_actions: Some(key.iter().map(Action::to_string).collect()),
        ..Task::default()
    }
}
