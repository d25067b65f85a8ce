//! `generate`, and the built-in suite. What holds of every seed is in `crates/office/src/generate/checks`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::{Value, json};
use workbench::{Generated, Options, Recipe, Workspace};

use crate::support::{
    CALENDAR_TASKS, SCORES, STAMP, Scratch, gunzip, is_thorough, reference, repository,
};

const ITEMS: &str = "data/results/item_level_results.csv.gz";

fn files_under(root: &Path, folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let children =
        fs::read_dir(root.join(folder)).unwrap().map(|it| folder.join(it.unwrap().file_name()));
    let files = |path: PathBuf| match fs::read(root.join(&path)) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => files_under(root, &path),
    };
    children.flat_map(files).collect()
}

#[test]
fn the_committed_suite_is_what_the_generator_gives() {
    let scratch = Scratch::empty();
    scratch.ok(&["generate"]);
    let advice = "is stale; see docs/development.md";
    for (path, bytes) in files_under(scratch.root(), Path::new("data")) {
        assert!(
            fs::read(repository().join(&path)).is_ok_and(|it| it == bytes),
            "{path:?} {advice}"
        );
    }
    scratch.ok(&["export", "items"]);
    assert!(gunzip(scratch.path(ITEMS)) == gunzip(repository().join(ITEMS)), "{ITEMS} {advice}");
}

#[test]
fn nothing_is_overwritten_without_force() {
    let scratch = Scratch::bakery();
    let before = files_under(scratch.root(), Path::new("data"));
    assert_snapshot!(scratch.fails(&["generate", "--seed", "7"]), @"
    error: `data/processed/calendar_events.csv` is already there

    hint: pass `--force` to replace the sandbox and the current tasks, or choose another workspace with `-o`
    ");
    scratch.write("data/processed/tasks_and_outcomes/chores.csv", "task,outcome\nRest,[]\n");
    assert_snapshot!(scratch.fails(&["generate", "--seed", "7", "--force"]), @"error: `data/processed/tasks_and_outcomes/chores.csv`: it would become a part of the new suite; move it to a subfolder, or choose another workspace with `-o`");
    fs::remove_file(scratch.path("data/processed/tasks_and_outcomes/chores.csv")).unwrap();
    assert!(files_under(scratch.root(), Path::new("data")) == before);

    let mut command =
        scratch.command(env!("CARGO_BIN_EXE_workbench-generate-data"), &["--force", "--seed=7"]);
    assert_eq!(scratch.outcome(command.output().unwrap()).code, 0);
    assert_eq!(scratch.rows("select suite, num_tasks from suites"), "seed-7,690");
    for path in ["data/raw/email_addresses.csv", CALENDAR_TASKS] {
        let built_in = fs::read_to_string(repository().join(path)).unwrap();
        let shared = scratch.read(path).lines().filter(|line| built_in.contains(line)).count();
        assert!(shared * 10 < built_in.lines().count(), "{path}");
    }
}

#[test]
fn an_empty_folder_has_the_built_in_suite_until_it_has_another() {
    let scratch = Scratch::empty();
    assert_snapshot!(scratch.rows(SCORES), @"scripted-do-nothing,690,124 | scripted-first-page-only,690,663 | scripted-guesses-addresses,690,318 | scripted-ignores-conditions,690,581 | scripted-reference,690,690");
    assert_eq!(fs::read_dir(scratch.root()).unwrap().count(), 1);
    assert!(scratch.fails(&["remove", "seed-1"]).contains("is built in"));

    let task = scratch.rows("select task from tasks where task like 'Call off whichever%' limit 1");
    scratch.write_results(&format!("mine_all_{STAMP}"), "seed-1", &[(&task, vec![])]);
    scratch.ok(&["import", &format!("mine_all_{STAMP}.csv")]);
    scratch.ok(&["import", &Scratch::bakery().arg("")]);
    let suites = "select suite, count(*) from runs group by all order by all";
    assert_eq!(scratch.rows(suites), "bakery,2 | seed-1,6", "a run of one's own keeps it");
    scratch.ok(&["remove", &format!("mine_all_{STAMP}.csv")]);
    assert_eq!(scratch.rows(suites), "bakery,2");
}

#[test]
#[ignore = "needs reference data"]
fn no_words_come_from_upstreams_files() {
    let scratch = Scratch::empty();
    scratch.ok(&["generate"]);
    scratch.ok(&["import", &reference("upstream-2026/data/processed/tasks_and_outcomes")]);
    let texts = [
        ("task", "tasks"),
        ("chosen_template", "tasks"),
        ("event_name", "sandbox.calendar_events"),
        ("subject", "sandbox.emails"),
        ("body", "sandbox.emails"),
        ("task_name", "sandbox.project_tasks"),
        ("customer_name", "sandbox.customers"),
        ("split_part(email_address, '@', 1)", "sandbox.directory"),
    ];
    for (text, view) in texts {
        let of = |suite| {
            format!("select trim(lower({text}), ' .?') from {view} where suite = '{suite}'")
        };
        assert_ne!(scratch.rows(&of("v2")), "");
        assert_eq!(scratch.rows(&format!("{} intersect {}", of("seed-1"), of("v2"))), "");
    }
}

/// Two hundred take most of an hour, so they are asked for after a change to the generator.
fn many_seeds() -> std::ops::Range<u64> {
    0..if is_thorough() { 200 } else { 8 }
}

/// The one row that `sql` gives on a seed's suite, which has only this baseline's run and no fault.
fn audited_row(recipe: Recipe, seed: u64, baseline: &str, sql: &str) -> Value {
    let scratch = Scratch::empty();
    Generated::of_recipe(recipe, seed).write(scratch.root(), false).unwrap();
    for path in files_under(scratch.root(), Path::new("data/results")).into_keys() {
        if !path.to_string_lossy().contains(baseline) {
            fs::remove_file(scratch.root().join(path)).unwrap();
        }
    }
    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let mut findings: Vec<Value> = workspace.reports().audit(None).unwrap().records().unwrap();
    findings.retain(|it| it["severity"] == "fault");
    assert_eq!(findings, Vec::<Value>::new(), "seed {seed}");
    workspace.query(sql).unwrap().records().unwrap().remove(0)
}

fn check_standard_suite(seed: u64) {
    let sql = "select (select list(correct) from leaderboard where rules in ('2026', 'robust')) as correct, \
               [count_if(n = 0) / 6.9, count_if(n = 1) / 6.9, count_if(n > 1) / 6.9]::double[] as shares \
               from (select num_ground_truth_actions as n from tasks)";
    let row = audited_row(Recipe::Standard1, seed, "scripted-reference", sql);
    assert_eq!(row["correct"], json!([690, 690]), "seed {seed}");
    for (at, target) in [18.0, 60.0, 22.0].into_iter().enumerate() {
        assert!((row["shares"][at].as_f64().unwrap() - target).abs() <= 3.0, "seed {seed}: {row}");
    }
}

/// `audit` derives each key again, and runs the solver.
fn check_hard_suite(seed: u64) {
    let sql = "select count(*) as passes, max(num_ground_truth_actions) as longest from item_level_results where correct";
    let row = audited_row(Recipe::Hard1, seed, "scripted-do-nothing", sql);
    assert_eq!(row, json!({"passes": 4, "longest": 0}), "seed {seed}");
}

#[test]
fn a_few_seeds_give_suites_that_score_as_designed() {
    [1, 2, u64::MAX - 1].into_iter().for_each(check_standard_suite);
    [1, u64::MAX].into_iter().for_each(check_hard_suite);
}

#[test]
#[ignore = "takes minutes"]
fn many_seeds_give_suites_that_score_as_designed() {
    many_seeds().for_each(check_standard_suite);
    many_seeds().for_each(check_hard_suite);
}
