//! House-Holding: ALFWorld's text games. Their rules and wording come from each game's file, which is interpreted.

mod files;
mod game;
mod grammar;
mod logic;
mod pddl;
mod play;
mod prompts;
mod snapping;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use game::{Game, GameFile};
use play::HouseholdEpisode;
use serde::Deserialize;
use workbench_core::content_hash;
use workbench_core::episode::{
    Benchmark, Data, Definition, Importing, Outage, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{Error, InputError, Result};

use crate::task_sets::{self, FC, STARTER, V0_2};

pub struct HouseHolding;

/// A task: a game, and the kind of goal that it has.
pub struct HouseholdTask {
    file: GameFile,
    kind: String,
    is_fc: bool,
}

/// A task as it is stored. One of AgentBench's names its `game`, and a starter task has its own `goal` and `problem`.
#[derive(Deserialize)]
struct Entry {
    kind: String,
    #[serde(default)]
    game: String,
    #[serde(default)]
    goal: String,
    #[serde(default)]
    problem: String,
}

impl Benchmark for HouseHolding {
    type Task = HouseholdTask;
    type Environment = HouseholdEpisode;

    fn name(&self) -> &'static str {
        "hh"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("hh", "alfworld", &[V0_2, FC])
    }

    fn prompts(&self) -> Vec<(String, String)> {
        prompts::all()
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<HouseholdTask>> {
        let definitions =
            task_sets::definitions(set, setup, include_str!("starter/games.json"), "alfworld")?;
        let games = if set.split == STARTER { Default::default() } else { setup.assets("")? };
        let task = |Definition { sample_index, definition }: &Definition| {
            let Entry { kind, game, goal, problem } = serde_json::from_str(definition)?;
            let file: GameFile = if set.split == STARTER {
                starter_game(problem, &goal)
            } else if let Some(text) = games.get(&files::name_of_game(Path::new(&game))) {
                serde_json::from_str(text)?
            } else {
                return Err(missing_game(&game));
            };
            let goal = file
                .goal_sentence()
                .map_err(|cause| task_sets::cannot_run(set, sample_index, cause))?;
            Ok(set.task(sample_index, goal, HouseholdTask { file, kind, is_fc: set.release == FC }))
        };
        let mut tasks = Tasks::new(
            definitions.iter().map(task).collect::<Result<_>>()?,
            if set.release == FC { 20 } else { 35 },
        );
        tasks.hash =
            content_hash(&tasks.tasks.iter().map(|it| &it.definition.file).collect::<Vec<_>>());
        if set.split != STARTER
            && tasks.tasks.iter().any(|it| it.definition.file.grammar.contains("move {o} to {r}"))
        {
            tasks.conditions.push("ALFWorld's later wording".to_owned());
        }
        Ok(tasks)
    }

    async fn start(
        &self,
        errand: &HouseholdTask,
        services: Services,
    ) -> Result<HouseholdEpisode, Outage> {
        let unusable = |cause| Outage::Passing(format!("its game cannot be played: {cause}"));
        HouseholdEpisode::new(
            Game::new(&errand.file).map_err(unusable)?,
            &errand.kind,
            errand.is_fc,
            services.texts,
        )
        .map_err(unusable)
    }

    fn data_files(&self, path: &Path, _: bool) -> Option<Vec<PathBuf>> {
        files::data_files(path)
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        files::read(path)
    }
}

fn starter_game(problem: String, goal: &str) -> GameFile {
    GameFile {
        pddl_domain: include_str!("starter/domain.pddl").to_owned(),
        pddl_problem: problem,
        grammar: include_str!("starter/grammar.txt").replace("GOAL_SENTENCE", goal),
    }
}

fn missing_game(game: &str) -> Error {
    Error::Setting(format!(
        "the store has no game `{game}`; download ALFWorld's `json_2.1.1_tw-pddl.zip` (github.com/alfworld/alfworld/releases), \
         and run `workbench import json_2.1.1_tw-pddl.zip`"
    ))
}
