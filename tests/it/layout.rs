//! Which part of `src` may use which. The compiler holds the crates apart.

use std::fs;

use crate::support::repository;

/// Each may use only those after it. All may use `benchmarks`, which lists what is built in.
const FOLDERS: [&str; 7] = ["cli", "workspace", "serve", "run", "import", "report", "store"];

/// The path and the code of each Rust file under a folder of `src`, without comments and help texts.
fn sources(folder: &str) -> Vec<(String, String)> {
    let mut sources = Vec::new();
    for file in walkdir::WalkDir::new(repository().join("src").join(folder)) {
        let path = file.unwrap().into_path();
        if path.extension().is_some_and(|it| it == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code: Vec<_> = text.lines().filter(|it| !it.trim().starts_with("//")).collect();
            sources.push((path.display().to_string(), code.join("\n")));
        }
    }
    assert!(!sources.is_empty(), "src/{folder} has no code");
    sources
}

#[test]
fn each_folder_uses_only_those_below_it() {
    for (at, folder) in FOLDERS.iter().enumerate() {
        for (path, code) in sources(folder) {
            for above in &FOLDERS[..at] {
                assert!(!code.contains(&format!("crate::{above}::")), "{path} uses `{above}`");
            }
        }
    }
}

#[test]
fn only_the_folder_of_benchmarks_names_one() {
    let mut folders: Vec<_> = fs::read_dir(repository().join("src"))
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .filter(|it| !it.ends_with(".rs") && !FOLDERS.contains(&it.as_str()))
        .collect();
    folders.sort();
    assert_eq!(folders, ["benchmarks", "bin"]);

    let names = regex::Regex::new(
        r#"workbench_office|WorkBench|(?i:agentbench)|/workbench/|"(os|db|kg|dcg|ltp|hh|ws|wb|fc|v0\.2|starter|sparql)""#,
    );
    let names = names.unwrap();
    for (path, code) in FOLDERS.into_iter().flat_map(sources) {
        // OpenEnv's routes have the program's name.
        let code = code.replace("route(\"/workbench/", "");
        assert_eq!(names.find(&code).map(|it| it.as_str()), None, "{path} names a benchmark");
    }
}
