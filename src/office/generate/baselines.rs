//! Scripted agents that act through the real tools. They are yardsticks, and never models.

use super::sampling::DrawnTask;
use super::solver::{Flaw, Solver};
use crate::office::action::Action;
use crate::office::sandbox::Sandbox;

pub struct Baseline {
    pub name: &'static str,
    pub description: &'static str,
    script: Script,
}

enum Script {
    DoesNothing,
    Solves(Option<Flaw>),
}

pub const BASELINES: [Baseline; 5] = [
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
];

impl Baseline {
    /// Its calls, up to where it finishes or gives up.
    pub fn act(&self, sandbox: &Sandbox, task: &DrawnTask) -> Vec<Action> {
        let Script::Solves(flaw) = self.script else { return Vec::new() };
        let mut solver = Solver::new(sandbox, &task.parameters, flaw);
        (task.template.solve)(&mut solver);
        solver.actions
    }
}
