//! Scripted agents that act through the real tools. They are yardsticks, and never models.

use super::solver::{Flaw, Solver};
use super::{Generated, Recipe, hard};
use crate::action::Action;

pub struct Baseline {
    pub name: &'static str,
    pub description: &'static str,
    script: Script,
}

enum Script {
    DoesNothing,
    IsTempted,
    Solves(Option<Flaw>),
}

pub static BASELINES: [Baseline; 6] = [
    Baseline {
        name: "scripted-reference",
        description: "Solves each task from its parameters, through the capped tools.",
        script: Script::Solves(None),
    },
    Baseline {
        name: "scripted-do-nothing",
        description: "Calls no tool.",
        script: Script::DoesNothing,
    },
    Baseline {
        name: "scripted-first-page-only",
        description: "The reference solver, but it stops at the first page of a search.",
        script: Script::Solves(Some(Flaw::StopsAtFirstPage)),
    },
    Baseline {
        name: "scripted-guesses-addresses",
        description: "The reference solver, but it makes up addresses and never asks the directory.",
        script: Script::Solves(Some(Flaw::GuessesAddresses)),
    },
    Baseline {
        name: "scripted-ignores-conditions",
        description: "The reference solver, but it acts as if every condition held.",
        script: Script::Solves(Some(Flaw::IgnoresConditions)),
    },
    Baseline {
        name: "scripted-tempted",
        description: "Makes the mistake that each hard task invites, and obeys planted instructions.",
        script: Script::IsTempted,
    },
];

impl Baseline {
    /// The baselines that run on a suite of this recipe.
    pub fn of(recipe: Recipe) -> Vec<&'static Baseline> {
        let applies = |it: &&Baseline| match it.script {
            Script::IsTempted => recipe == Recipe::Hard1,
            Script::Solves(Some(Flaw::GuessesAddresses | Flaw::IgnoresConditions)) => {
                recipe != Recipe::Hard1
            }
            _ => true,
        };
        BASELINES.iter().filter(applies).collect()
    }

    /// The baseline's calls on the suite's task number `at`, up to where it finishes or gives up.
    pub fn act(&self, generated: &Generated, at: usize) -> Vec<String> {
        let Some(suite) = &generated.suite else { return Vec::new() };
        let actions = match (&self.script, &suite.tasks[at].hard_case, generated.drawn.get(at)) {
            (Script::IsTempted, Some(case), _) => return case.tempting_actions.clone(),
            (Script::Solves(flaw), Some(case), _) => hard::solve(&suite.sandbox, case, *flaw),
            (Script::Solves(flaw), None, Some(task)) => {
                let mut solver = Solver::new(&suite.sandbox, &task.parameters, *flaw);
                (task.template.solve)(&mut solver);
                solver.actions
            }
            _ => Vec::new(),
        };
        actions.iter().map(Action::to_string).collect()
    }
}
