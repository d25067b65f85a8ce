//! Makes a fresh company, its tasks and the scripted baselines' runs from a seed.
//!
//! It knows nothing of the store, and the same seed gives the same bytes everywhere.

mod baselines;
#[cfg(test)]
mod checks;
mod clock;
mod company;
mod dice;
mod draft;
mod files;
mod reading;
mod sampling;
mod solver;
mod templates;
mod writes;

use rayon::prelude::*;

use super::sandbox::Sandbox;
use company::Company;
use dice::Dice;
use sampling::DrawnTask;

/// The seed of the built-in suite.
pub const DEFAULT_SEED: u64 = 1;

/// A suite that was made from a seed.
pub struct Generated {
    seed: u64,
    sandbox: Sandbox,
    /// Each domain with its tasks.
    domains: Vec<(&'static str, Vec<DrawnTask>)>,
}

impl Generated {
    pub fn new(seed: u64) -> Self {
        let (company, domains) = Dice::new(seed).until(|dice| {
            let company = Company::draw(dice);
            // A few companies cannot fill some template's plan, and make way for the next.
            let domains = templates::DOMAINS.par_iter().map(|(domain, templates)| {
                let templates = templates.iter().copied().flatten();
                let tasks = templates
                    .map(|it| sampling::draw_tasks(&company, it, dice.for_purpose(it.name)));
                Some((*domain, tasks.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect()))
            });
            let domains = domains.collect::<Option<_>>()?;
            Some((company, domains))
        });
        Generated { seed, sandbox: company.sandbox(), domains }
    }

    /// `seed-N`
    pub fn name(&self) -> String {
        format!("seed-{}", self.seed)
    }

    pub fn num_tasks(&self) -> usize {
        self.domains.iter().map(|(_, tasks)| tasks.len()).sum()
    }
}
