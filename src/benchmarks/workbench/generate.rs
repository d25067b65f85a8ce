//! `workbench generate`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use workbench_office::files::layout;
use workbench_office::generate::DEFAULT_SEED;
use workbench_office::generate::training::{Tier, TrainingSet};

use crate::cli::{Location, messages};
use crate::{Generated, Recipe};

#[derive(Args)]
pub struct Generate {
    /// The same seed always gives the same suite, named seed-N. Seed 1 is the built-in, public one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// `hard` gives 168 tasks that take many steps, careful reading, or resistance to planted instructions [default: standard; with --train, both]
    #[arg(long, value_enum)]
    tier: Option<Tier>,
    /// One version of a tier's recipe [default: the tier's first]
    #[arg(long, value_enum, conflicts_with = "tier")]
    recipe: Option<Recipe>,
    /// Make a training set of so many tasks, over many companies. Only its recipe is written
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), conflicts_with = "recipe")]
    train: Option<u64>,
    /// Keep these templates out of it, each by its name or its text, or all of a domain or family
    #[arg(long, value_name = "TEMPLATE", num_args = 1.., requires = "train")]
    hold_out: Vec<String>,
    /// Write into this workspace, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace the sandbox, the current tasks and the baselines' runs
    #[arg(long)]
    force: bool,
}

impl Generate {
    pub fn run(self, location: &Location) -> Result<()> {
        let root = self.output.as_ref().unwrap_or(&location.workspace);
        if let Some(num_tasks) = self.train {
            let set = TrainingSet::new(num_tasks, self.seed, self.tier, &self.hold_out)?;
            set.write(root, self.force)?;
            messages::done(format!(
                "wrote the recipe of {} in {} {}, with {} held out, to `{}`",
                messages::counted(num_tasks, "training task"),
                set.num_companies(),
                if set.num_companies() == 1 { "company" } else { "companies" },
                messages::counted(set.held_out.len() as u64, "template"),
                messages::shown(&root.join(layout::TRAINING))
            ));
            return Ok(());
        }
        let first = if self.tier == Some(Tier::Hard) { Recipe::Hard1 } else { Recipe::Standard1 };
        let suite = Generated::of_recipe(self.recipe.unwrap_or(first), self.seed);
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
