//! Follows the README and the docs: each `workbench` command that a page shows is run, in order.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use crate::agentbench::eight_environments;
use crate::mock::{Mock, saying};
use crate::support::{Scratch, copy_folder, gzip, reference, repository};

const UPSTREAM: &str = "https://github.com/olly-styles/WorkBench";

/// Pages that need nothing but the built-in suite.
const QUICK_PAGES: [&str; 7] =
    ["install", "reports", "running", "scoring", "statistics", "suites", "tools"];
const OTHER_PAGES: [&str; 7] = [
    "agentbench",
    "agentbench-running",
    "agents",
    "experiments",
    "hard-tier",
    "own-tasks",
    "workspace",
];

pub fn blocks_of<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |it| it.strip_prefix(language)?.strip_prefix('\n'))
}

/// Standard output of a script that must succeed, with `workbench` on its path.
#[track_caller]
pub fn shell(scratch: &Scratch, script: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_workbench")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let outcome = scratch
        .outcome(scratch.command("sh", &["-ec", script]).env("PATH", path).output().unwrap());
    assert_eq!(outcome.code, 0, "`{script}`: {}{}", outcome.stdout, outcome.stderr);
    outcome.stdout
}

fn commands_of(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let lines =
        blocks_of(&text, "sh").flat_map(str::lines).filter(|line| line.starts_with("workbench "));
    lines.map(|line| line.split(" # ").next().unwrap().trim().to_owned()).collect()
}

/// Each pair of `stand_ins` is a text of the page and what is typed in its place. Every model is a mock.
#[track_caller]
fn follow(page: &str, scratch: &Scratch, stand_ins: &[(&str, &str)]) {
    let commands = commands_of(&repository().join(page));
    assert!(!commands.is_empty(), "{page} shows no command");
    let mock = Mock::start(|_, _| saying("Done."));
    for folder in ["sql", "examples"] {
        let _ = symlink(repository().join(folder), scratch.path(folder));
    }
    for shown in commands {
        let mut line = stand_ins.iter().fold(shown.clone(), |line, it| line.replace(it.0, it.1));
        if line.starts_with("workbench run") && line.contains("--model") {
            let route = format!(" --base-url {}", mock.url);
            line = line.replace(" --base-url http://localhost:8000/v1", "") + &route;
        }
        assert!(!line.contains("https://"), "{page} needs a stand-in for `{shown}`");
        shell(scratch, &line);
    }
}

#[test]
fn every_page_with_commands_is_followed() {
    for page in fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path()) {
        if page.is_dir() {
            continue;
        }
        let name = page.file_stem().unwrap().to_str().unwrap();
        let is_followed = QUICK_PAGES.contains(&name) || OTHER_PAGES.contains(&name);
        assert_eq!(is_followed, !commands_of(&page).is_empty(), "{name}");
    }
}

#[test]
fn the_pages_on_the_built_in_suite_work() {
    let scratch = Scratch::empty();
    let stand_ins = [
        ("~/.local/share/bash-completion/completions/", ""),
        ("--resume", "--resume --limit 7"),
        ("my-model", "my-model --limit 2"),
    ];
    QUICK_PAGES.iter().for_each(|name| follow(&format!("docs/{name}.md"), &scratch, &stand_ins));
    assert_eq!(scratch.rows("select count(*) from episodes where model = 'gpt-5.5'"), "7");
}

#[test]
fn the_page_on_the_hard_tier_works() {
    follow("docs/hard-tier.md", &Scratch::empty(), &[("run --model", "run --limit 2 --model")]);
}

#[test]
fn the_page_on_experiments_works() {
    follow("docs/experiments.md", &Scratch::empty(), &[]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_pages_on_environments_work() {
    let scratch = Scratch::bakery_without_runs();
    for page in fs::read_dir(repository().join("docs/environments")).unwrap() {
        let page = format!("docs/environments/{}", page.unwrap().file_name().display());
        follow(&page, &scratch, &[("workbench run", "workbench run --limit 4")]);
    }
}

#[test]
fn the_page_on_agentbenchs_outputs_works() {
    let scratch = eight_environments();
    let outputs = scratch.path("bench/outputs/first");
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("second/other-agent", outputs.join("baker")).unwrap();
    scratch.write("more-outputs.tar.gz", gzip(archive.into_inner().unwrap()));
    fs::rename(outputs.join("baker"), outputs.join("my-agent")).unwrap();
    follow("docs/agentbench.md", &scratch, &[("../AgentBench", "bench"), ("std-17", "std-1")]);
}

#[test]
#[ignore = "needs reference data, bubblewrap and Python with mcp"]
fn the_readme_works() {
    let (upstream, agentbench) = (reference("upstream-2024"), reference("../agentbench"));
    let stand_ins = [
        (UPSTREAM, upstream.as_str()),
        ("AgentBench/", &agentbench),
        ("workbench run", "workbench run --limit 3"),
    ];
    follow("README.md", &Scratch::empty(), &stand_ins);
}

#[test]
#[ignore = "needs reference data and bubblewrap"]
fn the_page_on_running_agentbench_works() {
    let agentbench = reference("../agentbench");
    let stand_ins = [
        ("https://github.com/THUDM/AgentBench", agentbench.as_str()),
        ("workbench run", "workbench run --limit 4"),
    ];
    follow("docs/agentbench-running.md", &Scratch::empty(), &stand_ins);
}

#[test]
#[ignore = "needs Python with mcp"]
fn the_page_on_agents_works() {
    // Over HTTP it waits for a client, until Ctrl-C.
    let interrupted =
        "timeout --preserve-status -s INT 20 workbench serve --task calendar-007 --http";
    let stand_ins = [
        ("workbench run", "workbench run --limit 3"),
        ("workbench serve --task calendar-007 --http", interrupted),
    ];
    follow("docs/agents.md", &Scratch::empty(), &stand_ins);
}

#[test]
#[ignore = "needs reference data"]
fn the_page_on_workspaces_works() {
    let (scratch, old, new) =
        (Scratch::empty(), reference("upstream-2024"), reference("upstream-2026"));
    copy_folder(format!("{new}/data/processed").as_ref(), &scratch.path("data/processed"));
    copy_folder(format!("{new}/data/raw").as_ref(), &scratch.path("data/raw"));
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("data", repository().join("examples/bakery/data")).unwrap();
    scratch.write("outputs.tar.gz", gzip(archive.into_inner().unwrap()));
    scratch.write("my-tasks/mine.csv", "task,outcome\nTake the day off,[]\n");
    scratch.write("m_all_2026-01-05_10-00-00.csv", "task_id,function_calls\nemail-000,[]\n");
    let episode = json!({"task_id": "calendar-000", "function_calls": []});
    scratch.write("results.jsonl", episode.to_string());
    let items = reference("golden/item_level_upstream_2026.csv.gz");
    follow(
        "docs/workspace.md",
        &scratch,
        &[("item_level_results.csv.gz", &items), ("../WorkBench", &old), (UPSTREAM, &new)],
    );
}
