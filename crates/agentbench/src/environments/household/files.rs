//! AgentBench's lists of games, and ALFWorld's games in a folder or an archive.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use serde_json::{Value, json};
use workbench_core::episode::{Data, StoredTask};
use workbench_core::error::InputError;
use workbench_core::limits::DOCUMENT_BYTES;
use workbench_core::{children, counted, file_name, json, read_text};

use super::game::GameFile;
use crate::task_files::{self, KnownFile};
use crate::task_sets::{FC, V0_2};

const LISTS: [KnownFile; 3] = [
    ("alfworld/standard.json", V0_2, "std"),
    ("alfworld/new_std.json", FC, "std"),
    ("alfworld/dev.json", V0_2, "dev"),
];
const GAME: &str = "game.tw-pddl";
/// ALFWorld's other splits, which have thousands of games and none of AgentBench's.
const OTHER_SPLITS: [&str; 3] = ["train", "valid_seen", "valid_train"];

/// The files to read, if the path is a list, a folder of `TASK/TRIAL/game.tw-pddl`, or an archive of those beside the
/// lists.
pub fn data_files(path: &Path) -> Option<Vec<PathBuf>> {
    let is_archive = file_name(path).ends_with(".tar.gz")
        && path.with_file_name("standard.json").ends_with(LISTS[0].0);
    if is_archive || task_files::known_file(path, &LISTS).is_some() {
        return Some(vec![path.to_owned()]);
    }
    if OTHER_SPLITS.contains(&file_name(path).as_str()) {
        return None;
    }
    let is_task =
        |it: &PathBuf| ["pick_", "look_at_"].iter().any(|kind| file_name(it).starts_with(kind));
    let tasks = children(path).into_iter().filter(is_task);
    let games: Vec<_> = tasks
        .flat_map(|task| children(&task))
        .map(|trial| trial.join(GAME))
        .filter(|it| it.is_file())
        .collect();
    (!games.is_empty()).then_some(games)
}

pub fn read(path: &Path) -> Result<Data, InputError> {
    if let Some(known) = task_files::known_file(path, &LISTS) {
        return Ok(Data { tasks: read_list(path, known)?, ..Data::default() });
    }
    let texts: Vec<(PathBuf, String)> = if path.is_dir()
        && let Some(files) = data_files(path)
    {
        files
            .into_iter()
            .map(|file| read_text(&file).map(|text| (file, text)))
            .collect::<Result<_, _>>()?
    } else {
        unpack(path).map_err(|cause| {
            InputError::new(path, format!("the archive cannot be used: {cause}"))
        })?
    };
    let game = |(file, text): (PathBuf, String)| {
        let game: GameFile = json::parse(&text)
            .and_then(serde_json::from_value)
            .map_err(|cause| InputError::new(&file, cause))?;
        Ok((name_of_game(&file), json!(game).to_string()))
    };
    let assets: Vec<_> = texts.into_iter().map(game).collect::<Result<_, InputError>>()?;
    Ok(Data {
        summary: Some(counted(assets.len() as u64, "ALFWorld game")),
        assets,
        ..Data::default()
    })
}

/// Names a game by its task's folder and its trial's, which are the same wherever the games lie.
pub fn name_of_game(file: &Path) -> String {
    let [trial, task] =
        [1, 2].map(|up| file.ancestors().nth(up).map(file_name).unwrap_or_default());
    format!("{task}/{trial}")
}

/// Reads a list, which maps each kind of task to its games. A game's index is its place in the whole file.
fn read_list(path: &Path, (_, release, split): KnownFile) -> Result<Vec<StoredTask>, InputError> {
    let kinds = task_files::read_items(path)?.pop().map(json::object).unwrap_or_default();
    let games = kinds.iter().flat_map(|(kind, games)| {
        games.as_array().into_iter().flatten().map(move |game| (kind, game))
    });
    let task = |(position, (kind, game)): (usize, (&String, &Value))| {
        let question = game
            .as_str()
            .ok_or_else(|| task_files::error_at(path, position, "it is not the path of a game"))?
            .to_owned();
        let definition = json!({"kind": kind, "game": game}).to_string();
        Ok(StoredTask {
            release,
            split,
            sample_index: position.to_string(),
            question,
            definition,
            ..StoredTask::default()
        })
    };
    games.enumerate().map(task).collect()
}

fn unpack(path: &Path) -> std::io::Result<Vec<(PathBuf, String)>> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(File::open(path)?));
    let mut games = Vec::new();
    let mut bytes_left = DOCUMENT_BYTES;
    for entry in archive.entries()? {
        let mut entry = entry?;
        let file = path.join(entry.path()?);
        if file.ends_with(GAME)
            && !OTHER_SPLITS
                .iter()
                .any(|split| file.ancestors().nth(3).is_some_and(|it| it.ends_with(split)))
        {
            let too_large = || {
                std::io::Error::other(format!(
                    "its games hold over {} MiB, which is the limit",
                    DOCUMENT_BYTES >> 20
                ))
            };
            bytes_left = bytes_left.checked_sub(entry.size()).ok_or_else(too_large)?;
            let mut text = String::new();
            entry.read_to_string(&mut text)?;
            games.push((file, text));
        }
    }
    Ok(games)
}
