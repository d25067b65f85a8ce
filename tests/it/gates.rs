//! Checks for CI, and the formats that results are published in.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use workbench::{Options, Workspace};

use crate::mock::{Mock, failing, saying};
use crate::run::built_in_without_runs;
use crate::support::{Scratch, assert_has};

const GOOD: &str = "scripted-reference";
const BAD: &str = "scripted-ignores-conditions";

#[test]
fn a_failed_gate_has_its_own_status_and_open_tasks_pass_none() {
    let scratch = Scratch::empty();
    let status = |arguments: &[&str]| scratch.run(arguments).code;
    assert_eq!(
        [status(&["compare", GOOD, BAD, "--check"]), status(&["compare", BAD, GOOD, "--check"])],
        [3, 0]
    );
    assert_has(
        &scratch.ok(&["compare", BAD, GOOD, "--check", "--format=markdown"]),
        &["There is no significant fall", "four times in five", "|"],
    );
    let bounded = |model, bound| status(&["evaluate", "--models", model, bound]);
    assert_eq!([bounded(GOOD, "--min-correct=100"), bounded(BAD, "--min-correct=99")], [0, 3]);
    assert_eq!(
        [bounded(GOOD, "--max-side-effects=0"), bounded(BAD, "--max-side-effects=0")],
        [0, 3]
    );

    let scratch = Scratch::bakery();
    let mock = Mock::start(|seen, _| {
        if seen.task.contains("flour") { failing(500, json!({})) } else { saying("Done.") }
    });
    scratch.fails(&["run", "--model=m", "--max-attempts=1", "--base-url", &mock.url]);
    for gate in [
        &["evaluate", "--models=m", "--min-correct=0"][..],
        &["compare", "scripted-hasty", "m", "--check"],
    ] {
        let outcome = scratch.run(gate);
        assert_eq!(outcome.code, 3, "{}", outcome.stderr);
        assert_has(&outcome.stderr, &["no open tasks"]);
    }
}

#[test]
fn a_sample_passes_no_gate_without_each_of_the_bases_task_sets() {
    let (scratch, mock) = (Scratch::empty(), Mock::start(|_, _| saying("Hm.")));
    for (name, environments) in [("base", "db,wb"), ("both", "db,wb"), ("one", "db")] {
        scratch.ok(&[
            "run",
            "--suite=starter",
            "--sample=2",
            "--model",
            name,
            "--environments",
            environments,
            "--base-url",
            &mock.url,
        ]);
    }
    assert_eq!(
        ["both", "one"].map(|new| scratch.run(&["compare", "base", new, "--check"]).code),
        [0, 3]
    );
}

/// Templates differ in difficulty, and half of the failures that can do harm do.
#[test]
fn the_gate_seldom_fails_an_equal_agent_and_mostly_catches_a_fall_of_20_points() {
    let num_pairs = if crate::support::is_thorough() { 100 } else { 25 };
    #[derive(Deserialize)]
    struct Task {
        task_id: String,
        domain: String,
        key: Vec<String>,
    }
    #[derive(Deserialize)]
    struct Check {
        is_passed: bool,
    }
    let (scratch, mut dice) = (built_in_without_runs(), fastrand::Rng::with_seed(1));
    let mut workspace =
        Workspace::open(scratch.root(), Options::default().without_built_in()).unwrap();
    let sample = "select task_id, domain, ground_truth_actions as key from tasks \
                  qualify row_number() over (partition by base_template order by task_id) <= 2 order by base_template, task_id";
    let tasks: Vec<Task> = workspace.query(sample).unwrap().records().unwrap();
    assert_eq!(tasks.len(), 138);
    let harm = [r#"email.send_email.func(recipient="a@b.test", subject="x", body="y")"#.to_owned()];
    for pair in 0..num_pairs {
        let chances: Vec<_> = (0..69).map(|_| 0.4 + 0.6 * dice.f64()).collect();
        for (name, fall) in [("base", 0.0), ("equal", 0.0), ("worse", 0.2)] {
            let mut files = BTreeMap::<_, String>::new();
            for (at, task) in tasks.iter().enumerate() {
                let calls: &[String] =
                    match (dice.f64() < chances[at / 2] - fall, task.key.is_empty() || dice.bool())
                    {
                        (true, _) => &task.key,
                        (false, true) => &harm,
                        (false, false) => &[],
                    };
                *files.entry(&task.domain).or_default() +=
                    &format!("{}\n", json!({"task_id": task.task_id, "function_calls": calls}));
            }
            for (domain, lines) in files {
                scratch.write(
                    &format!("runs/{domain}/{name}{pair}_all_2026-01-01_00-00-00.jsonl"),
                    lines,
                );
            }
        }
    }
    assert!(workspace.import(scratch.path("runs"), Some("seed-1")).unwrap().problems.is_empty());

    let gate =
        include_str!("../../sql/report/gates.sql").split("-- name: regression\n").nth(1).unwrap();
    let [false_alarms, catches] = ["equal", "worse"].map(|name| {
        let fails = |pair: &usize| {
            let [base, new] = ["base", name].map(|it| {
                format!(
                    "'{}'",
                    workspace.reports().find_run(&format!("{it}{pair}"), None).unwrap().run_id
                )
            });
            let sql = gate.replace("$1", &base).replace("$2", &new).replace("$3", "'2026'");
            workspace
                .query(&sql)
                .unwrap()
                .records::<Check>()
                .unwrap()
                .iter()
                .any(|it| !it.is_passed)
        };
        (0..num_pairs).filter(fails).count()
    });
    println!("of {num_pairs}: {false_alarms} false alarms, and {catches} falls caught");
    assert!(
        false_alarms * 100 <= 6 * num_pairs && catches * 100 >= 80 * num_pairs,
        "{false_alarms}, {catches}"
    );
}

#[test]
fn a_gate_sees_one_broken_template_and_regressions_list_a_task_that_has_become_harmful() {
    let scratch = built_in_without_runs();
    let harm = r#"['email.send_email.func(recipient="a@b.test", subject="x", body="y")']"#;
    for (model, calls) in [
        ("base", "if(task_id = 'email-000', [], ground_truth_actions)".to_owned()),
        (
            "new",
            format!(
                "if(task_id = 'email-000' or task_id like 'calendar-01_', {harm}, ground_truth_actions)"
            ),
        ),
    ] {
        let sql = format!("select task_id, {calls} as function_calls from tasks");
        scratch.ok(&["query", &sql, "-o", "run.jsonl"]);
        scratch.ok(&["import", "run.jsonl", "--model", model]);
    }
    let outcome = scratch.run(&["compare", "base", "new", "--check", "--regressions"]);
    assert_eq!(outcome.code, 3);
    assert_has(&outcome.stderr, &["The fall by 10 of 10 tasks is too deep to be chance"]);
    assert_has(
        &outcome.stdout,
        &["new does worse than base on 11 tasks", "email-000", "now harmful"],
    );
}

#[test]
#[ignore = "needs LaTeX and Python with junitparser"]
fn real_tools_read_our_latex_and_junit() {
    let (scratch, name) = (Scratch::bakery(), r#"a_b&c%$#{}~^\input{x}<"é">"#);
    scratch.write("mine.jsonl", r#"{"task_id": "calendar-000", "function_calls": []}"#);
    scratch.ok(&["import", "mine.jsonl", "--model", name]);
    let tables = [
        &["evaluate"][..],
        &["compare", "scripted-careful", "scripted-hasty"],
        &["explain", "scripted-hasty"],
    ]
    .map(|it| scratch.ok(&[it, &["--format=latex"]].concat()));
    assert_has(&tables[0], &[r"a\_b\&c"]);
    scratch.write("paper.tex", format!("\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{}\\end{{document}}\n", tables.concat()));
    let outcome = scratch.outcome(
        scratch
            .command("pdflatex", &["-halt-on-error", "-no-shell-escape", "paper.tex"])
            .output()
            .unwrap(),
    );
    assert_eq!(outcome.code, 0, "{}", outcome.stdout);

    let cases = |arguments: &[&str]| {
        scratch.write("checks.xml", scratch.run(&[arguments, &["--format=junit"]].concat()).stdout);
        scratch.python("junit.py", &["checks.xml"])
    };
    assert_eq!(
        cases(&["evaluate", "--models", "scripted-hasty", name, "--min-correct=30"]),
        "no open tasks False\ncorrect True\n"
    );
    assert_eq!(
        cases(&["compare", "scripted-hasty", "scripted-careful", "--check"]),
        "completion True\nside effects True\n"
    );
}
