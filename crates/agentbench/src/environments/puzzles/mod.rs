//! Lateral Thinking Puzzles: a story, and questions to a host who knows what lies behind it.

mod files;
mod play;
mod prompts;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use play::PuzzleEpisode;
use serde::{Deserialize, Serialize};
use workbench_core::content_hash;
use workbench_core::episode::{
    Benchmark, Data, Definition, Importing, Outage, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{InputError, Result};

use crate::task_sets::{self, V0_2};

const HOST: &str = "host";
const ROUNDS: u32 = 25;

pub struct Puzzles;

#[derive(Clone, Deserialize, Serialize)]
pub struct Puzzle {
    story: String,
    /// The hidden truth.
    answer: String,
    /// What the story says already, a line each.
    story_keys: String,
    /// What the player is to find out, a line each.
    answer_keys: String,
}

impl Benchmark for Puzzles {
    type Task = Puzzle;
    type Environment = PuzzleEpisode;

    fn name(&self) -> &'static str {
        "ltp"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("ltp", "ltp", &[V0_2])
            .into_iter()
            .map(|set| TaskSet { roles: vec![HOST], ..set })
            .collect()
    }

    fn prompts(&self) -> Vec<(String, String)> {
        prompts::all()
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Puzzle>> {
        let definitions = task_sets::definitions(
            set,
            setup,
            include_str!("starter.jsonl"),
            "lateralthinkingpuzzle",
        )?;
        let task = |Definition { sample_index, definition }: &Definition| {
            let puzzle: Puzzle = serde_json::from_str(definition)
                .map_err(|cause| task_sets::cannot_run(set, sample_index, cause))?;
            Ok(set.task(sample_index, puzzle.story.clone(), puzzle))
        };
        let mut tasks = Tasks::new(definitions.iter().map(task).collect::<Result<_>>()?, ROUNDS);
        tasks.hash = content_hash(&tasks.tasks.iter().map(|it| &it.definition).collect::<Vec<_>>());
        Ok(tasks)
    }

    async fn start(&self, puzzle: &Puzzle, services: Services) -> Result<PuzzleEpisode, Outage> {
        Ok(PuzzleEpisode::new(puzzle.clone(), services))
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        files::data_files(path, is_named)
    }

    fn read_data(&self, path: &Path, _: &Importing<'_>) -> Result<Data, InputError> {
        Ok(Data { tasks: files::read(path)?, ..Data::default() })
    }
}
