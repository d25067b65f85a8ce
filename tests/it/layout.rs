//! Which folder of `src` may use which.

use std::fs;

use crate::support::repository;

/// Each may use only those after it.
const FOLDERS: [&str; 13] = [
    "cli",
    "workspace",
    "serve",
    "run",
    "import",
    "report",
    "scoring",
    "office",
    "agentbench",
    "agent",
    "store",
    "episode",
    "base",
];

/// Each Rust file under a folder, without its comments. The generator's checks are tests of the whole library.
fn sources(folder: &str) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(repository().join("src").join(folder))
        .into_iter()
        .map(|it| it.unwrap().into_path());
    let read =
        |path: std::path::PathBuf| (path.display().to_string(), fs::read_to_string(&path).unwrap());
    let code = |text: String| {
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    files
        .filter(|it| {
            it.extension().is_some_and(|it| it == "rs") && !it.parent().unwrap().ends_with("checks")
        })
        .map(read)
        .map(|(path, text)| (path, code(text)))
        .collect()
}

#[test]
fn each_folder_uses_only_those_below_it() {
    let listed = fs::read_dir(repository().join("src"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.is_dir() && !it.ends_with("bin"));
    assert_eq!(listed.count(), FOLDERS.len());
    for (at, folder) in FOLDERS.iter().enumerate().skip(1) {
        assert!(
            fs::read_to_string(repository().join(format!("src/{folder}/mod.rs")))
                .unwrap()
                .starts_with("//!")
        );
        for (path, text) in sources(folder) {
            for used in text
                .split("crate::")
                .skip(1)
                .map(|it| it.split(|it: char| !it.is_alphanumeric()).next().unwrap())
            {
                assert!(
                    FOLDERS[at..].contains(&used) || ["Error", "Result"].contains(&used),
                    "{path} uses `crate::{used}`"
                );
            }
        }
    }
}

#[test]
fn parsers_of_files_run_no_tool_and_open_no_database() {
    for (path, text) in ["base", "office/files", "agentbench/outputs"].into_iter().flat_map(sources)
    {
        for word in ["Session", "Connection", "crate::store"] {
            assert!(!text.contains(word), "{path} uses `{word}`");
        }
    }
}
