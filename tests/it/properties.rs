//! Seeded properties. Episodes are drawn by the hundred and scored together, to keep them quick.

use std::collections::{BTreeSet, HashMap};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use workbench::sandbox::{Failure, Session, Tool};
use workbench::{Action, Options, ToolSelection, Workspace};

use crate::support::Scratch;

fn runner() -> TestRunner {
    let config = Config { failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

fn draw<S: Strategy>(strategy: S) -> S::Value {
    strategy.new_tree(&mut runner()).unwrap().current()
}

/// Mostly values that the bakery's tools accept.
fn value_for(parameter: &str) -> BoxedStrategy<String> {
    let plausible: &[&str] = match parameter {
        name if name.ends_with("_id") => {
            &["00000000", "00000001", "00000002", "00000003", "00000004"]
        }
        "field" => {
            &["event_name", "duration", "event_id", "list_name", "status", "notes", "sent_datetime"]
        }
        "list_name" | "new_value" => &["Backlog", "Lead", "45", "ΟΔΟΣ"],
        "board" => &["Design"],
        "plot_type" => &["bar"],
        "value_to_plot" => &["total_visits"],
        name if name.contains("email") || name == "recipient" => &["rosa.tanaka@crumb.test"],
        _ => &["2024-03-13", "2024-03-14", "2024-03-15 10:00:00", "30"],
    };
    prop_oneof![9 => select(plausible).prop_map(str::to_owned), 1 => "(?s).{0,6}"].boxed()
}

fn action(is_write: bool) -> impl Strategy<Value = Action> {
    select(Tool::all().filter(|tool| tool.is_write() == is_write).collect::<Vec<_>>())
        .prop_flat_map(|tool| {
            let argument = |name: &'static str| {
                proptest::option::weighted(
                    0.95,
                    value_for(name).prop_map(move |value| (name.to_owned(), value)),
                )
            };
            let arguments: Vec<_> = tool.parameters.iter().map(|it| argument(it.name)).collect();
            arguments.prop_map(|it| Action {
                tool: tool.name.to_owned(),
                arguments: it.into_iter().flatten().collect(),
            })
        })
}

/// Lists of writes, none of which raises.
fn answer_keys(scratch: &Scratch, count: usize) -> Vec<Vec<String>> {
    let sandbox =
        Workspace::open(scratch.root(), Options::default()).unwrap().sandbox(None).unwrap();
    let sound = |actions: Vec<Action>| {
        let mut session = Session::new(&sandbox);
        let actions =
            actions.iter().filter(|it| !matches!(it.call(&mut session), Err(Failure::Raised(_))));
        actions.map(Action::to_string).collect()
    };
    draw(vec(vec(action(true), 0..6), count)).into_iter().map(sound).collect()
}

#[test]
fn an_answer_key_passes_its_own_task() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write_cases(
        &answer_keys(&scratch, 300).into_iter().map(|key| (key.clone(), key)).collect::<Vec<_>>(),
    );
    let passes = "select rules, count(*) filter (correct and exact_match) from verdicts group by all order by all";
    assert_eq!(scratch.rows(passes), "2024,300 | 2026,300 | robust,300");
    assert_eq!(scratch.rows("select count(distinct table_name) from row_changes"), "5");
}

#[test]
fn reads_never_change_a_robust_verdict() {
    let scratch = Scratch::bakery_without_runs();
    let keys = answer_keys(&scratch, 201);
    let reads = draw(vec(vec((action(false), any::<prop::sample::Index>()), 1..4), 200));
    let mut cases = Vec::new();
    for (at, reads) in reads.into_iter().enumerate() {
        // Half are right, and half answer another task.
        let plain = keys[at + at % 2].clone();
        let mut with_reads = plain.clone();
        for (read, place) in reads {
            with_reads.insert(place.index(with_reads.len() + 1), read.to_string());
        }
        cases.extend([(keys[at].clone(), plain), (keys[at].clone(), with_reads)]);
    }
    scratch.write_cases(&cases);
    let moved = "select rules, count(*) > 0 from (select rules from verdicts where rules <> '2024' \
        group by rules, right(task_id, 3)::integer // 2 \
        having count(distinct (correct, unwanted_side_effects)) > 1) group by all";
    // That `2026` is moved shows that some of the reads raise.
    assert_eq!(scratch.rows(moved), "2026,true");
    let outcomes = "select count(distinct (correct, unwanted_side_effects)) from verdicts where rules = 'robust'";
    assert_eq!(scratch.rows(outcomes), "3");
}

#[test]
fn an_action_survives_printing_and_parsing() {
    let arguments = proptest::collection::btree_map(
        "[a-z]{1,6}_[a-z0-9]{0,4}",
        "(?s)(.|[\\\\\"'\r\n\\x00]){0,12}",
        0..5,
    );
    let actions = ("x[a-z_]{0,8}\\.x[a-z_]{0,8}", arguments)
        .prop_map(|(tool, arguments)| Action { tool, arguments: arguments.into_iter().collect() });
    let survives = |action: Action| {
        prop_assert_eq!(action.to_string().parse(), Ok(action));
        Ok(())
    };
    runner().run(&actions, survives).unwrap();
}

#[test]
fn sql_lower_cases_as_the_tools_do() {
    let texts = draw(vec("[aAİıIΣσςΟß'. 1ǅ\u{301}]{0,6}", 2000));
    let scratch = Scratch::bakery_without_runs();
    let pairs = texts
        .iter()
        .map(|text| serde_json::json!({ "text": text, "lowered": text.to_lowercase() }));
    scratch.write("texts.json", serde_json::Value::from_iter(pairs).to_string());
    assert_eq!(scratch.rows("select * from 'texts.json' where python_lower(text) <> lowered"), "");
}

#[test]
fn episodes_that_share_a_replay_outlive_the_first_of_them() {
    let (scratch, keys) =
        (Scratch::bakery_without_runs(), answer_keys(&Scratch::bakery_without_runs(), 61));
    scratch.write_cases(
        &keys
            .windows(2)
            .enumerate()
            .map(|(at, pair)| (pair[0].clone(), pair[at % 2].clone()))
            .collect::<Vec<_>>(),
    );
    let first = format!("data/results/case/agent_all_{}", crate::support::STAMP);
    for ending in [".csv", "_meta.json"] {
        scratch.write(
            &(first.replace("agent", "twin") + ending),
            scratch.read(&(first.clone() + ending)),
        );
    }
    let seen = |model: &str| {
        let of = |view: &str, ids: &str| {
            format!(
                "(select md5(list(it order by it)::varchar) from (select * exclude (episode_id, run_id, model{ids}) from {view} where model = '{model}') as it)"
            )
        };
        scratch.rows(&format!(
            "select {}, {}, {}, {}",
            of("verdicts", ", results_file"),
            of("actions", ""),
            of("row_changes", ""),
            of("failure_causes", "")
        ))
    };
    let expected = seen("agent");
    assert_eq!(
        scratch.rows("select count(distinct replay_id) from internal.episode_replays"),
        "60"
    );
    assert_eq!(seen("twin"), expected);
    std::fs::remove_file(scratch.path(&(first + ".csv"))).unwrap();
    assert_eq!(seen("twin"), expected);
}

/// A run is known here by its model and by which of its four tasks it gets right.
#[test]
fn imports_and_removals_in_any_order_lose_no_run_and_count_none_twice() {
    let scratch = Scratch::case("reimport-deletes-run");
    let [right, wrong] = ["right.csv", "wrong.csv"].map(|it| scratch.read(it));
    let content = |passes: u8| {
        let lines = right.lines().zip(wrong.lines()).enumerate();
        lines
            .map(|(at, (right, wrong))| {
                format!("{}\n", if passes << 1 >> at & 1 == 1 { right } else { wrong })
            })
            .collect::<String>()
    };
    let paths = ["a.csv", "b.csv", "deep/a.csv"];
    // 0 to 5 import under one of two models, 6 imports the file as it lies again, and 7 removes it.
    let steps =
        draw(vec((0..8_usize, select(paths.to_vec()), select(vec![0_u8, 3, 12, 15, 7])), 60));

    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let (mut held, mut latest) = (BTreeSet::new(), HashMap::new());
    for (number, (kind, path, passes)) in steps.iter().copied().enumerate() {
        let run = if kind < 6 {
            Some((["wren", "heron"][kind % 2], passes))
        } else {
            latest.get(path).copied()
        };
        if kind == 7 {
            assert_eq!(
                workspace.remove(&scratch.arg(path)).is_ok(),
                held.iter().any(|(from, _)| *from == path)
            );
            held.retain(|(from, _)| *from != path);
        } else if let Some((model, passes)) = run {
            scratch.write(path, content(passes));
            let file = std::fs::File::options().write(true).open(scratch.path(path)).unwrap();
            file.set_modified(
                std::time::UNIX_EPOCH + std::time::Duration::from_secs(number as u64 % 7),
            )
            .unwrap();
            workspace.import_as(scratch.path(path), model, ToolSelection::All, None).unwrap();
            held.insert((path, (model, passes)));
            latest.insert(path, (model, passes));
        }
        let sql = "select model || ' ' || count(*) || ' ' || sum(correct::integer << list_position(\
                       ['calendar-000', 'calendar-001', 'email-000', 'email-001'], task_id) - 1) as run \
                   from verdicts where rules = '2026' group by run_id, model order by all";
        let found: Vec<serde_json::Value> = workspace.query(sql).unwrap().records().unwrap();
        let expected: BTreeSet<_> =
            held.iter().map(|(_, (model, passes))| format!("{model} 4 {passes}")).collect();
        assert!(
            found.iter().map(|it| it["run"].as_str().unwrap()).eq(&expected),
            "{found:?} and not {expected:?} after {:?}",
            &steps[..=number]
        );
    }
}
