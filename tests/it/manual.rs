//! Follows the README and the docs: each `workbench` command that a page shows is run, in order, and must print
//! the lines that a `console` block shows under it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use crate::agentbench::eight_environments;
use crate::mock::{Mock, saying};
use crate::support::{Scratch, copy_folder, gzip, reference, repository};

const UPSTREAM: &str = "https://github.com/olly-styles/WorkBench";

/// Pages that need nothing but the built-in suite.
const QUICK_PAGES: [&str; 8] = [
    "docs/guides/install.md",
    "docs/guides/reports.md",
    "docs/guides/running.md",
    "docs/guides/figures.md",
    "docs/concepts/scoring.md",
    "docs/concepts/statistics.md",
    "docs/concepts/suites.md",
    "docs/reference/tools.md",
];

/// A command of a page, and the lines that the page shows it to print.
struct Example {
    command: String,
    shown: Vec<String>,
}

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

fn examples_of(page: &Path) -> Vec<Example> {
    let (text, mut examples) = (fs::read_to_string(page).unwrap(), Vec::<Example>::new());
    for block in text.split("```").skip(1).step_by(2) {
        let (language, lines) = block.split_once('\n').unwrap();
        for line in lines.lines() {
            let command = match (language, line.strip_prefix("$ ")) {
                ("console", Some(command)) => command,
                ("sh", _) if line.starts_with("workbench ") => line.split(" # ").next().unwrap(),
                ("console", None) => {
                    examples.last_mut().unwrap().shown.push(line.to_owned());
                    continue;
                }
                _ => continue,
            };
            examples.push(Example { command: command.trim().to_owned(), shown: Vec::new() });
        }
    }
    examples
}

/// The first shown line that is not printed after those before it. `...` stands for any text, and spacing is free.
fn first_missing<'a>(shown: &'a [String], printed: &str) -> Option<&'a String> {
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut printed = printed.lines().map(tidy);
    shown.iter().filter(|it| !["", "..."].contains(&it.trim())).find(|line| {
        let pattern = regex::escape(&tidy(line)).replace(r"\.\.\.", ".*");
        let pattern = regex::Regex::new(&format!("^{pattern}$")).unwrap();
        !printed.any(|it| pattern.is_match(&it))
    })
}

/// Each pair of `stand_ins` is a text of the page and what is typed in its place. Every model is a mock.
#[track_caller]
pub fn follow(page: &str, scratch: &Scratch, stand_ins: &[(&str, &str)]) {
    let examples = examples_of(&repository().join(page));
    assert!(!examples.is_empty(), "{page} shows no command");
    let mock = Mock::start(|_, _| saying("Done."));
    for folder in ["sql", "examples"] {
        let _ = symlink(repository().join(folder), scratch.path(folder));
    }
    for Example { command, shown } in examples {
        let mut line = stand_ins.iter().fold(command.clone(), |line, it| line.replace(it.0, it.1));
        if line.starts_with("workbench run") && line.contains("--model") {
            let route = format!(" --base-url {}", mock.url);
            line = line.replace(" --base-url http://localhost:8000/v1", "") + &route;
        }
        assert!(!line.contains("https://"), "{page} needs a stand-in for `{command}`");
        let printed = shell(scratch, &line);
        assert_eq!(first_missing(&shown, &printed), None, "{page}: `{command}` prints\n{printed}");
    }
}

fn pages() -> impl Iterator<Item = String> {
    let files = walkdir::WalkDir::new(repository().join("docs")).into_iter().map(Result::unwrap);
    let paths = files.map(|it| it.path().strip_prefix(repository()).unwrap().display().to_string());
    paths.filter(|it| it.ends_with(".md"))
}

#[test]
fn a_line_that_is_not_printed_or_is_out_of_order_is_noticed() {
    let shown = ["a  b", "...", "c ... e"].map(str::to_owned);
    assert_eq!(first_missing(&shown, "x\n a b\nc d e"), None);
    assert_eq!(first_missing(&shown, "c d e\na b"), Some(&shown[2]));
    assert_eq!(first_missing(&shown, "a b c"), Some(&shown[0]));
}

#[test]
fn every_page_with_commands_is_followed() {
    let tests = [include_str!("manual.rs"), include_str!("own_tasks.rs")].concat();
    for page in pages().filter(|it| !it.contains("/environments/")) {
        let has_examples = !examples_of(&repository().join(&page)).is_empty();
        assert_eq!(tests.contains(&format!("\"{page}\"")), has_examples, "{page}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    let others = ["README.md", "ARCHITECTURE.md", "data/README.md", "retro/README.md"];
    for page in pages().chain(others.map(str::to_owned)).map(|it| repository().join(it)) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = found.get(2).is_none_or(|wanted| {
                let text = fs::read_to_string(&target).unwrap_or_default();
                text.lines().any(|it| it.starts_with('#') && anchor(it) == wanted.as_str())
            });
            assert!(target.exists() && has_heading, "{page:?} has the broken link {}", &found[0]);
        }
    }
}

#[test]
fn the_tutorial_works() {
    follow("docs/tutorial.md", &Scratch::empty(), &[]);
}

#[test]
fn the_pages_on_the_built_in_suite_work() {
    let scratch = Scratch::empty();
    let stand_ins = [
        ("~/.local/share/bash-completion/completions/", ""),
        ("--resume", "--resume --sample 7"),
        ("my-model", "my-model --limit 2"),
        // The tutorial has it.
        ("workbench report", "true"),
    ];
    QUICK_PAGES.iter().for_each(|page| follow(page, &scratch, &stand_ins));
    assert_eq!(scratch.rows("select count(*) from episodes where model = 'gpt-5.5'"), "7");
}

#[test]
fn the_page_on_tables_works() {
    let page = "docs/guides/tables.md";
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let scratch = Scratch::empty();
    scratch.write("spelling.csv", blocks_of(&text, "csv").next().unwrap());
    follow(page, &scratch, &[]);
}

#[test]
fn the_page_on_the_hard_tier_works() {
    follow(
        "docs/concepts/hard-tier.md",
        &Scratch::empty(),
        &[("run --model", "run --limit 2 --model")],
    );
}

#[test]
fn the_page_on_experiments_works() {
    follow("docs/guides/experiments.md", &Scratch::empty(), &[]);
}

#[test]
fn the_page_on_logs_works() {
    follow("docs/guides/logs.md", &crate::inspect::two_logs(), &[]);
}

#[test]
fn the_page_on_scaling_works_and_its_query_gives_the_leaderboard() {
    let (scratch, page) = (Scratch::empty(), "docs/guides/scaling.md");
    follow(page, &scratch, &[]);
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let query = blocks_of(&text, "sql").next().unwrap();
    let counts = "select run_id, correct, side_effects";
    assert_eq!(
        scratch.rows(&format!(
            "with items as (from 'data/parquet/*/*.parquet') {counts} from ({query}) order by all"
        )),
        scratch.rows(&format!("{counts} from leaderboard where rules = '2026' order by all"))
    );
}

#[test]
fn the_page_on_your_own_agent_builds_the_example_and_works() {
    let scratch = Scratch::empty();
    let page = fs::read_to_string(repository().join("docs/guides/own-agent.md")).unwrap();
    let mock = Mock::start(|_, _| saying("Done."));
    let script = String::from_iter(blocks_of(&page, "sh"));
    let printed = shell(&scratch, &script.replace("http://localhost:8000/v1", &mock.url));
    let mut shown: Vec<_> = blocks_of(&page, "text").flat_map(str::lines).collect();
    shown.extend([
        "Suite support: 10 tasks, no faults",
        "10 tasks (user my-model)",
        "had faults at a rate of 0.2",
    ]);
    crate::support::assert_has(&printed, &shown);
    assert_eq!(printed.matches("robust  correct").count(), 1);

    let example = repository().join("examples/support");
    let files = walkdir::WalkDir::new(example.join("data")).into_iter().map(Result::unwrap);
    for file in files.filter(|it| it.file_type().is_file()) {
        let path = file.path().strip_prefix(&example).unwrap().to_str().unwrap();
        assert_eq!(scratch.read(path), fs::read_to_string(file.path()).unwrap(), "{path}");
    }
}

#[test]
fn the_page_on_the_formats_of_logs_works() {
    let scratch = Scratch::empty();
    crate::logs::write_job(&scratch, "first", 4);
    follow("docs/reference/logs.md", &scratch, &[]);
}

#[test]
fn the_page_on_training_works() {
    follow("docs/guides/training.md", &Scratch::bakery_without_runs(), &[]);
}

fn follow_environments(is_chosen: impl Fn(&str) -> bool) {
    let scratch = Scratch::bakery_without_runs();
    for page in pages().filter(|it| it.contains("/environments/") && is_chosen(it)) {
        follow(&page, &scratch, &[("workbench run", "workbench run --limit 4")]);
    }
}

#[test]
fn the_pages_on_environments_work() {
    follow_environments(|page| !page.ends_with("/os.md"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_page_on_the_operating_system_works() {
    follow_environments(|page| page.ends_with("/os.md"));
}

#[test]
fn the_page_on_agentbenchs_outputs_works() {
    let scratch = eight_environments();
    let outputs = scratch.path("bench/outputs/first");
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("second/other-agent", outputs.join("baker")).unwrap();
    scratch.write("more-outputs.tar.gz", gzip(archive.into_inner().unwrap()));
    fs::rename(outputs.join("baker"), outputs.join("my-agent")).unwrap();
    follow(
        "docs/guides/agentbench.md",
        &scratch,
        &[("../AgentBench", "bench"), ("std-17", "std-1")],
    );
}

#[test]
fn the_readme_works() {
    let stand_ins = [
        (UPSTREAM, "examples/bakery"),
        ("gpt-4/all claude-2/all", "scripted-careful scripted-hasty"),
        ("workbench run", "workbench run --limit 3"),
    ];
    follow("README.md", &crate::inspect::two_logs(), &stand_ins);
}

#[test]
#[ignore = "needs reference data"]
fn the_readme_works_on_upstreams_data() {
    let upstream = reference("upstream-2024");
    follow(
        "README.md",
        &crate::inspect::two_logs(),
        &[(UPSTREAM, &upstream), ("workbench run", "workbench run --limit 1")],
    );
}

#[test]
#[ignore = "needs reference data and bubblewrap"]
fn the_page_on_running_agentbench_works() {
    let agentbench = reference("../agentbench");
    let stand_ins = [
        ("https://github.com/THUDM/AgentBench", agentbench.as_str()),
        ("workbench run", "workbench run --limit 4"),
    ];
    follow("docs/guides/agentbench-running.md", &Scratch::empty(), &stand_ins);
}

#[test]
#[ignore = "needs Python with mcp"]
fn the_page_on_agents_works() {
    // Over HTTP it waits for a client, until Ctrl-C.
    let interrupted =
        "timeout --preserve-status -s INT 20 workbench serve --task calendar-007 --http";
    let stand_ins = [
        ("--sample 10", "--sample 3"),
        ("workbench serve --task calendar-007 --http", interrupted),
    ];
    follow("docs/guides/agents.md", &Scratch::empty(), &stand_ins);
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
        "docs/concepts/workspace.md",
        &scratch,
        &[("item_level_results.csv.gz", &items), ("../WorkBench", &old), (UPSTREAM, &new)],
    );
}
