//! `workbench generate`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{Location, messages};
use crate::office::generate::DEFAULT_SEED;
use crate::{Generated, Recipe};

#[derive(Args)]
pub struct Generate {
    /// The same seed always gives the same suite, named seed-N. Seed 1 is the built-in, public one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// `hard` gives 168 tasks that take many steps, careful reading, or resistance to planted instructions
    #[arg(long, default_value = "standard", value_parser = ["standard", "hard"])]
    tier: String,
    /// One version of a tier's recipe [default: the tier's first]
    #[arg(long, value_enum, conflicts_with = "tier")]
    recipe: Option<Recipe>,
    /// Write into this workspace, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace the sandbox, the current tasks and the baselines' runs
    #[arg(long)]
    force: bool,
}

impl Generate {
    pub fn run(self, location: &Location) -> Result<()> {
        let recipe = self.recipe.unwrap_or(if self.tier == "hard" {
            Recipe::Hard1
        } else {
            Recipe::Standard1
        });
        let (suite, root) = (
            Generated::of_recipe(recipe, self.seed),
            self.output.as_ref().unwrap_or(&location.workspace),
        );
        suite.write(root, self.force)?;
        let folder = root.join("data");
        messages::done(format!(
            "wrote suite `{}`, with {} tasks and its scripted baselines' runs, to `{}`",
            suite.name(),
            suite.num_tasks(),
            messages::shown(&folder)
        ));
        Ok(())
    }
}
