//! Sweeps, kinds of failure, bundles and `verify`.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::mock::{Mock, saying};
use crate::run::{built_in_without_runs, files_ending, playing_keys, spawn, wait_until};
use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has, reference};

#[test]
fn a_sweep_keeps_to_its_budget_and_its_runs_abreast_through_a_kill() {
    let scratch = Scratch::bakery_without_runs();
    let mock = Mock::start(|_, _| {
        std::thread::sleep(Duration::from_millis(20));
        saying("Done.")
    });
    // An episode costs a cent.
    scratch.write(
        "data/models.csv",
        "model,input_usd_per_mtok,output_usd_per_mtok\na,2,0\nb,2,0\nc,2,0\n",
    );
    scratch.write("terse.txt", "Be terse.");
    scratch.write("kind.txt", "Be kind.");
    let sweep = [
        "run",
        "--model",
        "a",
        "b",
        "c",
        "--prompts",
        "terse.txt",
        "kind.txt",
        "--trials=3",
        "--workers=4",
        "--base-url",
        &mock.url,
    ];
    let with = |more: &[&'static str]| [&sweep, more].concat();
    assert_has(&scratch.says(&with(&["--dry-run"])), &["all 6 runs would cost about $"]);
    let spread = "select count(*), max(num_episodes) - min(num_episodes) <= 1 from runs";

    assert_has(&scratch.says(&with(&["--total-budget=0.2"])), &["the budget is spent"]);
    let mut cents = mock.take_log().len();
    assert!((20..=24).contains(&cents), "{cents}");
    scratch.ok(&with(&["--total-budget=0.2", "--resume"]));
    assert_eq!((mock.take_log().len(), scratch.rows(spread).as_str()), (0, "6,true"));

    let mut child = spawn(&scratch, &with(&["--total-budget=0.8", "--resume"]));
    wait_until(|| {
        cents += mock.take_log().len();
        cents >= 40
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    scratch.ok(&with(&["--total-budget=0.8", "--resume"]));
    cents += mock.take_log().len();
    // Four were under way at the kill, and four at the end.
    assert!((80..=88).contains(&cents), "{cents}");
    assert_eq!(scratch.rows(spread), "6,true");

    scratch.ok(&with(&["--resume"]));
    assert_eq!(
        scratch.rows("select model, num_episodes, settings ->> 'trials' from runs order by model"),
        "a+kind,18,3 | a+terse,18,3 | b+kind,18,3 | b+terse,18,3 | c+kind,18,3 | c+terse,18,3"
    );
}

#[test]
fn a_sample_covers_every_template_follows_its_seed_and_has_its_own_rate() {
    let (scratch, mock) = (built_in_without_runs(), Mock::start(|_, _| saying("Done.")));
    let sample = |seed: &str| {
        let said = scratch.ok(&[
            "run",
            "--model=m",
            "--sample=69",
            "--seed",
            seed,
            "--base-url",
            &mock.url,
        ]);
        assert_has(&said, &["Samples, which have only some"]);
        mock.take_log().into_iter().map(|it| it.task).collect::<BTreeSet<_>>()
    };
    let first = sample("1");
    assert!(first == sample("1") && first != sample("2"));
    assert_eq!(
        scratch.rows("select distinct count(distinct base_template) from episodes group by run_id"),
        "69"
    );
    let rate = "select distinct completion_rate is null, sample_rate = correct / 69, sample_low < sample_rate and sample_rate < sample_high from leaderboard";
    assert_eq!(scratch.rows(rate), "true,true,true");
}

#[test]
fn each_baselines_failures_are_of_the_kinds_that_its_flaw_causes() {
    let scratch = Scratch::empty();
    let kinds = "select model, string_agg(kind || ' ' || num_failures, '; ' order by num_failures desc, kind) from failure_kinds group by all order by all";
    assert_snapshot!(scratch.rows(kinds).replace(" | ", "\n"), @"
    scripted-do-nothing,did nothing 566
    scripted-first-page-only,stopped early 25; did nothing 1; wrong row 1
    scripted-guesses-addresses,did nothing 178; wrong value 130; invalid call 46; acted needlessly 18
    scripted-ignores-conditions,acted needlessly 88; wrong value 11; wrong row 10
    ");
    assert_has(
        &scratch.ok(&["explain", "scripted-first-page-only"]),
        &["stopped early", "The worst templates"],
    );
}

#[test]
#[ignore = "needs reference data"]
fn few_recorded_failures_are_of_no_kind() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2024")]);
    let counts = scratch.rows("select count(*) filter (kind = 'other'), count(*) from failures where model not like 'scripted-%'");
    let (others, all) = counts.split_once(',').unwrap();
    println!("{others} of {all} failures are of no kind");
    assert!(others.parse::<u32>().unwrap() * 20 < all.parse().unwrap(), "{counts}");
    assert_eq!(
        scratch.rows("select count(reason) from failures"),
        scratch.rows("select count(*) from verdicts where rules = '2026' and not correct")
    );
}

#[test]
fn regressions_have_kinds_and_a_run_of_failures_supports_no_claim() {
    let scratch = Scratch::bakery();
    assert_snapshot!(scratch.ok(&["compare", "scripted-careful", "scripted-hasty", "--regressions", "--format=csv"]), @r#"
    task_id,score_a,score_b,kind,reason,is_more_harmful
    calendar-000,1.0,0.0,wrong row,"It deleted 00000001 in calendar_events, and not 00000000 in calendar_events.",true
    calendar-001,1.0,0.0,stopped early,"It made 1 of the 2 wanted changes, and left out 00000001 in calendar_events.",false
    multi_domain-000,1.0,0.0,wrong value,It left a wrong value in a new row of emails and 1 more.,true
    "#);
    let mock = playing_keys(&scratch, 0);
    let run = |more: &[&str]| scratch.ok(&[&["run", "--base-url", &mock.url], more].concat());
    run(&["--model=again", "--failures-of=scripted-hasty"]);
    assert_has(
        &scratch.ok(&["compare", "scripted-hasty", "again"]),
        &["chosen as the failures of"],
    );
    let failed =
        scratch.rows("select task_id from episodes where model = 'again'").replace(" | ", ",");
    run(&["--model=by-hand", "--tasks", &failed]);
    assert_has(
        &scratch.ok(&["compare", "scripted-hasty", "by-hand"]),
        &["by-hand has just the tasks that scripted-hasty failed"],
    );
    assert_eq!(scratch.run(&["compare", "scripted-hasty", "by-hand", "--check"]).code, 3);
}

#[test]
fn a_bundle_gives_the_same_numbers_elsewhere_and_lends_no_endpoint() {
    let scratch = Scratch::bakery();
    let mock = playing_keys(&scratch, 0);
    scratch.write("data/models.csv", "model,input_usd_per_mtok,output_usd_per_mtok\nmine,3,7\n");
    scratch.write("terse.txt", "Be terse.");
    scratch.ok(&[
        "run",
        "--model=mine",
        "--trials=2",
        "--prompts=terse.txt",
        "--base-url",
        &mock.url,
    ]);
    let idle = Mock::start(|_, _| saying("No."));
    scratch.ok(&[
        "run",
        "--model=mine",
        "--name=gamer",
        "--suite=starter",
        "--environments=db,dcg",
        "--limit=2",
        "--base-url",
        &idle.url,
    ]);
    scratch.ok(&[
        "export",
        "bundle",
        "bakery/mine",
        "scripted-hasty",
        "gamer",
        "-o",
        "runs.tar.gz",
    ]);

    let other = Scratch::empty();
    other.ok(&["import", &scratch.arg("runs.tar.gz")]);
    for numbers in [
        "select run_id, rules, correct, side_effects from leaderboard where suite = 'bakery' and model <> 'scripted-careful' order by all",
        "select run_id, cost_usd from costs where cost_usd > 0 order by all",
        "select run_id, task, score from agentbench.scores order by all",
    ] {
        assert!(!other.rows(numbers).is_empty());
        assert_eq!(other.rows(numbers), scratch.rows(numbers));
    }
    assert_has(&other.ok(&["verify", "bakery/mine"]), &["Replayed 12 episodes"]);
    assert_has(&other.ok(&["verify", "gamer"]), &["Replayed 4 episodes"]);

    assert_has(
        &other.fails(&["run", "--like=bakery/mine"]),
        &["was imported", "give `--base-url`"],
    );
    scratch.ok(&["run", "--like=bakery/mine", "--name=twin"]);
    assert_eq!(
        scratch.rows(
            "select count(*), count(distinct settings) from runs where model in ('mine', 'twin')"
        ),
        "2,1"
    );
}

#[test]
fn verify_catches_an_edited_action_an_edited_result_and_a_removed_episode() {
    let scratch = Scratch::bakery_without_runs();
    let mock = playing_keys(&scratch, 0);
    for agent_loop in ["text", "native"] {
        scratch.ok(&[
            "run",
            "--model",
            agent_loop,
            "--loop",
            agent_loop,
            "--workers=1",
            "--base-url",
            &mock.url,
        ]);
        assert_has(
            &scratch.ok(&["verify", agent_loop]),
            &["Replayed 6 episodes", "It cannot prove"],
        );
    }
    let path = files_ending(&scratch, "calendar", ".jsonl").remove(0);
    let lines = json_lines(&fs::read_to_string(&path).unwrap());
    let check = |edit: &dyn Fn(&mut Vec<Value>), finding: &str| {
        let mut lines = lines.clone();
        edit(&mut lines);
        fs::write(&path, lines.iter().map(|it| format!("{it}\n")).collect::<String>()).unwrap();
        let outcome = scratch.run(&["verify", "native"]);
        assert_eq!(outcome.code, 3, "{}", outcome.stderr);
        assert_has(&outcome.stdout, &[finding]);
    };
    check(&|lines| lines[1]["actions"] = json!([]), "action 1 is recorded as nothing");
    check(
        &|lines| lines[1]["transcript"]["messages"][3]["content"] = json!("No such event."),
        "is recorded as `No such event.`",
    );
    check(&|lines| drop(lines.remove(1)), "the journals lack 1 episode");
}

#[test]
fn figures_draw_the_chosen_runs_and_no_others() {
    let scratch = Scratch::bakery();
    scratch.ok(&["figures", "--models", "scripted-hasty", "-o", "drawn"]);
    let texts = fs::read_dir(scratch.path("drawn"))
        .unwrap()
        .filter_map(|it| fs::read_to_string(it.unwrap().path()).ok());
    let all: String = texts.collect();
    assert!(all.contains("hasty") && !all.contains("careful"));
}
