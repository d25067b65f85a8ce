//! The folder of shell tasks in a checkout, and which release it is of.

use std::path::{Path, PathBuf};

use workbench_core::episode::StoredTask;
use workbench_core::error::InputError;
use workbench_core::{children, content_hash, file_name};

use crate::task_files;
use crate::task_sets::{FC, V0_2};

const FOLDER: &str = "os_interaction/data";
/// A folder beside [`FOLDER`], with the function-calling release's versions of any files that differ.
const REWORDED: &str = "data-fc";
/// The hash of the descriptions in each release's `7/bootstrap.json`, which are all that the releases differ in.
const WORDINGS: [(&str, &str); 2] = [
    ("c8f64bad1dc45939a6d3d42a23fc59ed8ca13201157f66fd64b3fe50ac4aede9", V0_2),
    ("a0b9b5b37d6f7cfa8696bb1d58a0c1eb1b1b65570af50196415f5b99b7388edb", FC),
];

pub fn data_files(path: &Path) -> Option<Vec<PathBuf>> {
    if !path.ends_with(FOLDER) {
        return None;
    }
    let files = list_files(path).into_iter().chain(list_files(&path.with_file_name(REWORDED)));
    Some(files.map(|(_, _, file)| file).collect())
}

/// Reads the tasks of each release that the folder holds. The function-calling release's own numbering depends on the
/// order of a folder, so its tasks keep v0.2's ids here.
pub fn read(folder: &Path) -> Result<Vec<StoredTask>, InputError> {
    let releases = releases_of(folder);
    let mut tasks = Vec::new();
    for (split, group, file) in list_files(folder) {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let reworded = folder.with_file_name(REWORDED).join(&group).join(file_name(&file));
        for release in releases.iter().copied().filter(|it| *it == V0_2 || split == "std") {
            let (file, prefix) = match release {
                FC => (if reworded.is_file() { &reworded } else { &file }, String::new()),
                _ => (&file, format!("{split}-")),
            };
            let stored = task_files::stored_tasks(
                &task_files::read_items(file)?,
                ("", release, split),
                "description",
            )
            .into_iter();
            tasks.extend(stored.enumerate().map(|(at, task)| StoredTask {
                sample_index: format!("{prefix}{group:0>3}-{stem}-{at:05}"),
                ..task
            }));
        }
    }
    Ok(tasks)
}

/// Tells which release a folder is of, by its wording or else by the task lists beside it. If neither tells, it
/// serves both.
fn releases_of(folder: &Path) -> Vec<&'static str> {
    let items = task_files::read_items(&folder.join("7/bootstrap.json")).unwrap_or_default();
    let hash = content_hash(&items.iter().map(|it| &it["description"]).collect::<Vec<_>>());
    let beside = [("new_std.json", FC), ("standard.json", V0_2)]
        .into_iter()
        .find(|it| folder.join("../../alfworld").join(it.0).exists());
    match WORDINGS.into_iter().find(|it| it.0 == hash).or(beside) {
        Some((_, release)) if !folder.with_file_name(REWORDED).is_dir() => vec![release],
        _ => vec![V0_2, FC],
    }
}

/// Each task file in the folder, as its split, its group and its path.
fn list_files(folder: &Path) -> Vec<(&'static str, String, PathBuf)> {
    let groups = (1..=7).flat_map(|group: u8| {
        children(&folder.join(group.to_string()))
            .into_iter()
            .map(move |file| ("std", group.to_string(), file))
    });
    let files = groups.chain([("dev", "1".to_owned(), folder.join("dev.json"))]);
    files.filter(|(_, _, file)| file.is_file() && file_name(file).ends_with(".json")).collect()
}
