//! House-Holding, and runs that span several environments.

use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, calling, saying};
use crate::play::exchange;
use crate::support::{Scratch, assert_has, copy_folder, reference, repository};

fn starter(file: &str) -> String {
    fs::read_to_string(
        repository().join("crates/agentbench/src/environments/household/starter").join(file),
    )
    .unwrap()
}

fn games() -> Vec<Value> {
    serde_json::from_str(&starter("games.json")).unwrap()
}

/// Our first game as ALFWorld would have it, and as the only one of v0.2's list.
fn with_a_game_of_v0_2() -> Scratch {
    let (scratch, game, path) = (
        Scratch::bakery_without_runs(),
        &games()[0],
        "json_2.1.1/valid_unseen/pick_and_place-A/trial_1/game.tw-pddl",
    );
    let grammar = starter("grammar.txt").replace("GOAL_SENTENCE", game["goal"].as_str().unwrap());
    scratch.write(&format!("games/{path}"), json!({"pddl_domain": starter("domain.pddl"), "pddl_problem": game["problem"], "grammar": grammar}).to_string());
    scratch.write("lists/alfworld/standard.json", json!({"pick_and_place": [path]}).to_string());
    scratch.ok(&["import", "lists"]);
    assert_has(
        &scratch.fails(&["play", "alfworld-std-0"]),
        &["the store has no game", "tw-pddl.zip"],
    );
    assert_has(&scratch.says(&["import", "games"]), &["1 ALFWorld game"]);
    scratch
}

#[test]
fn a_model_that_knows_the_plans_wins_every_starter_game_and_a_loss_names_what_was_not_met() {
    let mock = Mock::start(|seen, body| {
        let game = games()
            .into_iter()
            .find(|it| seen.task.contains(it["goal"].as_str().unwrap()))
            .unwrap();
        let action =
            if body["model"] == "idle" { json!("look") } else { game["plan"][seen.turn].clone() };
        calling("take_action", json!(json!({"action": action}).to_string()))
    });
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&[
        "run",
        "--suite=starter-hh",
        "--model",
        "planner",
        "idle",
        "--base-url",
        &mock.url,
    ]);
    assert_eq!(
        scratch.rows("select agent, score, num_samples from agentbench.scores order by all"),
        "idle,0.0,12 | planner,100.0,12"
    );
    assert_has(
        &scratch.ok(&["explain", "idle", "hh-0"]),
        &["Not met: remote 1 is in or on sofa 1", "agent invalid action"],
    );
    assert_eq!(scratch.rows("select count(distinct ended_at) > 2 from agentbench.samples"), "true");
}

#[test]
fn v0_2_has_35_rounds_a_window_and_only_the_newest_list() {
    let scratch = with_a_game_of_v0_2();
    let lines = exchange(
        &scratch,
        &["alfworld-std-0"],
        &[json!("THOUGHT: hm\nACTION: Go to sofa"), json!("I give up")],
    );
    assert_eq!(lines[1].to_string().matches("AVAILABLE ACTIONS").count(), 1);
    assert_eq!(
        json!([lines[2]["status"], lines[2]["result"]["log"][0]["action"]]),
        json!(["agent invalid action", "go to sofa 1"])
    );

    let count = std::sync::atomic::AtomicUsize::new(0);
    let mock = Mock::start(move |_, body| {
        let (turn, messages) = (
            count.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            body["messages"].as_array().unwrap(),
        );
        assert!(body.get("tools").is_none() && messages.len() % 2 == 1);
        assert!(
            turn != 34
                || messages[0]["content"]
                    .as_str()
                    .unwrap()
                    .ends_with("earlier messages are left out.]")
        );
        saying(&format!("THOUGHT: {}\nACTION: look", turn.to_string().repeat(100)))
    });
    let run = |more: &[&str]| {
        scratch.run(
            &[&["run", "--suite=agentbench-v0.2", "--model=m", "--base-url", &mock.url], more]
                .concat(),
        )
    };
    assert_has(
        &run(&[]).stderr,
        &["nothing is run", "hh: ready", "db: not ready", "`--environments "],
    );
    assert_eq!((run(&["--environments=hh"]).code, mock.take_log().len()), (0, 35));
    assert_eq!(
        (run(&["--environments=hh", "--max-turns=20"]).code, mock.take_log().len()),
        (0, 20)
    );
}

#[test]
fn a_run_of_several_environments_has_one_name_and_resumes_with_more() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), Mock::start(|_, _| saying("No.")));
    let run = |more: &[&str]| {
        scratch.run(
            &[
                &[
                    "run",
                    "--suite=starter",
                    "--limit=2",
                    "--trials=2",
                    "--max-turns=1",
                    "--model=m",
                    "--base-url",
                    &mock.url,
                ],
                more,
            ]
            .concat(),
        )
    };
    assert_eq!(run(&["--environments=hh"]).code, 0);
    assert_has(
        &run(&["--environments=db,hh", "--resume"]).stderr,
        &["with 4 episodes already finished"],
    );
    assert_eq!(mock.take_log().len(), 8);
    assert_eq!(scratch.rows("select count(distinct run_id), string_agg(task || num_samples order by task) from agentbench.scores"), "1,\"db4,hh4\"");

    scratch.write("mine.json", r#"{"benchmarks": {"hh": {"fc.no_call": "Act!"}}}"#);
    assert_has(
        &run(&["--environments=hh", "--resume", "--prompts=mine.json"]).stderr,
        &["had the prompts `none`"],
    );
    scratch.write("mine.json", r#"{"benchmarks": {"hh": {"no_call": "Act!"}}}"#);
    assert_has(
        &run(&["--environments=hh", "--prompts=mine.json"]).stderr,
        &["there is no prompt `no_call`"],
    );
    // What `export prompts` writes changes nothing.
    scratch.write("mine.json", scratch.ok(&["export", "prompts"]));
    assert_eq!(run(&["--environments=db,hh", "--resume", "--prompts=mine.json"]).code, 0);
}

#[test]
#[ignore = "needs reference data"]
fn a_checkout_of_one_release_leaves_the_others_shell_tasks_alone() {
    let (scratch, data) = (Scratch::empty(), reference("../agentbench/os_interaction"));
    for checkout in ["new", "old"] {
        copy_folder(
            format!("{data}/data").as_ref(),
            &scratch.path(&format!("{checkout}/data/os_interaction/data")),
        );
    }
    copy_folder(format!("{data}/data-fc").as_ref(), &scratch.path("new/data/os_interaction/data"));
    scratch.ok(&["import", "new", "old"]);
    let differing = "select count(*), count(*) filter (new.question <> old.question) from agentbench.tasks as new \
                     inner join agentbench.tasks as old on old.sample_index = 'std-' || new.sample_index where new.release = 'fc'";
    assert_eq!(scratch.rows(differing), "144,56");
}

#[test]
#[ignore = "needs reference data and bubblewrap"]
fn both_releases_run_with_a_budget_a_resume_trials_and_a_command() {
    let mock = Mock::start(|seen, body| {
        match (body["tools"][0]["function"]["name"].as_str(), seen.turn) {
            (Some("take_action"), _) => calling("take_action", json!(r#"{"action": "look"}"#)),
            (Some(_), _) => calling(
                body["tools"][1]["function"]["name"].as_str().unwrap(),
                json!(r#"{"answer": "0"}"#),
            ),
            (None, _) => saying("Act: answer(0)\nACTION: look\nFinal Answer: [\"0\"]"),
        }
    });
    let scratch = Scratch::empty();
    assert_has(&scratch.says(&["import", &reference("../agentbench")]), &["125 ALFWorld games"]);
    for suite in ["agentbench-v0.2", "agentbench-fc"] {
        let run = |more: &[&str]| {
            scratch.says(
                &[&["run", "--suite", suite, "--environments=os,db,hh", "--limit=2"], more]
                    .concat(),
            )
        };
        let model = ["--model=gpt-4o", "--trials=2", "--workers=1", "--base-url", &mock.url];
        assert_has(&run(&[&model[..], &["--budget=0.03"]].concat()), &["the budget is spent"]);
        run(&[&model[..], &["--resume"]].concat());
        run(&["--name=scripted-idle", "--agent-cmd=true"]);
        let sets = format!(
            "select agent, string_agg(environment || num_samples, ' ' order by task) from agentbench.scores where suite = '{suite}' and layout = 'journal' group by all order by all"
        );
        assert_eq!(scratch.rows(&sets), "gpt-4o,hh4 db4 os4 | scripted-idle,hh2 db2 os2");
        assert_has(
            &scratch.ok(&["explain", "--suite", suite, "gpt-4o", "alfworld-std-1"]),
            &["Not met: "],
        );
    }
    assert_has(&scratch.ok(&["evaluate"]), &["alfworld-std", "dbbench-std", "os-std"]);
    scratch.ok(&["report"]);
    assert_has(
        &json!(crate::report::unpacked(&scratch)).to_string(),
        &["alfworld-std-1", "os-std-001-stock-00000"],
    );
}
