//! Digital Card Game: four fish against four, in turns of a guess and an action, against a scripted opponent.

mod engine;
mod opponents;
mod play;
mod prompts;
mod replies;
mod reports;
mod scripted;
#[cfg(test)]
mod tests;

pub use opponents::Strategy;
use play::Match;
pub use scripted::{Player, play_scripted};
use serde_json::json;
use workbench_core::episode::{Benchmark, Outage, Rerun, RunSpec, Services, Setup, TaskSet, Tasks};
use workbench_core::error::Result;

use crate::task_sets::{self, V0_2};

/// The most replies that a game can take: a model has half of its 126 steps at most, and five tries at each.
const MAX_REPLIES: u32 = 315;

pub struct CardGame;

/// A task: the opponent to beat, and the seat that the model takes.
#[derive(Clone, Copy)]
pub struct Pairing {
    opponent: Strategy,
    seat: usize,
    is_shuffled: bool,
}

impl Benchmark for CardGame {
    type Task = Pairing;
    type Environment = Match;

    fn name(&self) -> &'static str {
        "dcg"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        let mut sets = task_sets::task_sets("dcg", "cg", &[V0_2]);
        for set in &mut sets {
            // In upstream's fixed order, a model would learn the hidden fish by heart.
            set.training_switches = &["shuffle-fish"];
        }
        sets
    }

    fn prompts(&self) -> Vec<(String, String)> {
        prompts::all()
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Pairing>> {
        let repeats = if set.split == "std" { 5 } else { 3 };
        let is_shuffled = setup.parameters.contains_key("shuffle-fish");
        let task = |index: usize| {
            let opponent =
                if index < 2 * repeats { Strategy::Baseline1 } else { Strategy::Baseline2 };
            let seat = index / repeats % 2;
            let request =
                format!("Beat {}, moving {}.", opponent.name(), ["first", "second"][seat]);
            set.task(index, request, Pairing { opponent, seat, is_shuffled })
        };
        let mut tasks = Tasks::new((0..4 * repeats).map(task).collect(), MAX_REPLIES);
        tasks.settings.insert("seed".to_owned(), json!(setup.seed));
        if is_shuffled {
            tasks.settings.insert("placement".to_owned(), json!("shuffled"));
            tasks.conditions.push("shuffled fish".to_owned());
        }
        Ok(tasks)
    }

    async fn start(&self, pairing: &Pairing, services: Services) -> Result<Match, Outage> {
        Ok(Match::new(*pairing, services.seed, services.texts))
    }

    fn rerun(&self, spec: &RunSpec) -> Rerun {
        let mut rerun = Rerun::default();
        if spec.setting("placement").is_some() {
            rerun.parameters.insert("shuffle-fish".to_owned(), String::new());
        }
        rerun
    }
}
