//! Runs of all of AgentBench's environments.

use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, Reply, Seen, calling, failing, saying};
use crate::run::{spawn, wait_until};
use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has, reference, repository};

fn starter(file: &str) -> String {
    fs::read_to_string(repository().join("crates/agentbench/src/environments").join(file)).unwrap()
}

fn list(file: &str) -> Vec<Value> {
    serde_json::from_str(&starter(file)).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn last_message(body: &Value) -> &str {
    text(&body["messages"].as_array().unwrap().last().unwrap()["content"])
}

/// Gives the values to the tool's parameters in order.
fn call(body: &Value, tool: &str, values: &[&str]) -> Reply {
    let function = &body["tools"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["function"]["name"] == tool)
        .unwrap()["function"];
    let names = function["parameters"]["properties"].as_object().unwrap().keys().cloned();
    calling(tool, json!(Value::from_iter(names.zip(values.iter().copied())).to_string()))
}

fn walk_the_graph(seen: &Seen, body: &Value) -> Reply {
    let task = list("graph/starter/tasks.json")
        .into_iter()
        .find(|it| seen.task.contains(text(&it["question"])))
        .unwrap();
    let actions: Vec<_> = task["actions"].as_array().unwrap().iter().map(text).collect();
    match actions.get(seen.turn).and_then(|it| it.trim_end_matches(')').split_once('(')) {
        Some((tool, values)) => {
            let names = task["entities"].as_object().unwrap();
            let name =
                |value| names.iter().find(|it| it.1 == value).map_or(value, |it| it.0.as_str());
            call(body, tool, &values.split(',').map(name).collect::<Vec<_>>())
        }
        None => {
            let is_listing =
                |it: &&&str| it.starts_with("get_relations") || it.starts_with("get_attributes");
            saying(&format!(
                "Final Answer: #{}",
                actions.len() - actions.iter().filter(is_listing).count() - 1
            ))
        }
    }
}

fn shop(seen: &Seen, body: &Value) -> Reply {
    let wishes: Value = starter("shop/starter/items_human_ins.json").parse().unwrap();
    let (asin, wish) = wishes
        .as_object()
        .unwrap()
        .iter()
        .find(|it| seen.task.contains(text(&it.1[0]["instruction"]).trim_end_matches('.')))
        .unwrap();
    let product = list("shop/starter/items_shuffle.json")
        .into_iter()
        .find(|it| it["asin"] == **asin)
        .unwrap();
    let options = wish[0]["instruction_options"].as_array().unwrap().iter().map(text);
    let clicks: Vec<_> = [asin.as_str()].into_iter().chain(options).chain(["buy now"]).collect();
    match seen.turn {
        0 => call(body, "search_action", &[text(&product["name"])]),
        turn => call(body, "click_action", &[clicks[turn - 1]]),
    }
}

/// The fish always stand in one order.
fn play_cards(seen: &Seen, body: &Value) -> Reply {
    let line = |start: &str| {
        last_message(body)
            .lines()
            .find(|it| it.starts_with(start))
            .and_then(|it| it.split_once(": "))
            .unwrap()
            .1
            .to_owned()
    };
    if seen.task.contains("to guess the enemy's fish") {
        let target =
            line("Positions that").chars().find_map(|it| it.to_digit(10)).unwrap_or(0) as usize;
        return saying(&json!({"guess_type": (["spray", "flame", "eel", "sunfish"][target]), "target_position": target}).to_string());
    }
    let living = |start: &str| {
        let fish: Value = line(start).parse().unwrap();
        let fish: Vec<_> = fish
            .as_object()
            .map_or_else(|| fish.as_array().unwrap().clone(), |it| it.values().cloned().collect());
        fish.into_iter().enumerate().filter(|it| it.1[1].as_i64().unwrap() > 0).collect::<Vec<_>>()
    };
    let (own, enemy) = (living("Your fish"), living("The enemy's, as"));
    let target = enemy.iter().min_by_key(|it| it.1[1].as_i64()).unwrap().0;
    let (fish, action) = match own[0].1[0] == "spray" && enemy.len() > 1 {
        true => (&own[0].1[0], "active"),
        false => (&own.iter().rev().max_by_key(|it| it.1[2].as_i64()).unwrap().1[0], "normal"),
    };
    saying(&json!({"pick_fish": fish, "action": action, "target_position": target}).to_string())
}

fn browse(body: &Value) -> Reply {
    let question = last_message(body);
    let task = list("browsing/starter/tasks.json")
        .into_iter()
        .find(|it| question.contains(text(&it["confirmed_task"])))
        .unwrap();
    let step = task["action_reprs"]
        .as_array()
        .unwrap()
        .iter()
        .position(|it| !question.contains(text(it)))
        .unwrap();
    let (operation, shown) =
        (&task["actions"][step]["operation"], text(&task["action_reprs"][step]));
    let label = shown.split_once("] ").unwrap().1.split(" ->").next().unwrap().to_lowercase();
    let choices = question.rsplit_once("A. None of these\n").unwrap().1.to_lowercase();
    let choice = choices.lines().filter(|it| it.contains(&label)).min_by_key(|it| it.len());
    // Some choice must stay in, since a last candidate is never asked about alone.
    let letter = choice.map_or("B".to_owned(), |it| it[..1].to_uppercase());
    saying(&format!(
        "Answer: {letter}.\nAction: {}\nValue: {}",
        text(&operation["op"]),
        text(&operation["value"])
    ))
}

fn ask_for_a_key(seen: &Seen) -> Reply {
    let puzzle = json_lines(&starter("puzzles/starter.jsonl"))
        .into_iter()
        .find(|it| seen.task.contains(text(&it["story"])))
        .unwrap();
    saying(
        &text(&puzzle["answer_keys"])
            .lines()
            .nth(seen.turn)
            .map_or(String::new(), |key| format!("Is this so: {}", &key[3..])),
    )
}

/// It repeats each question as a statement, and finds a key only in a statement that has it.
fn host(body: &Value) -> Reply {
    let question = last_message(body);
    match question.split_once("Key: ").and_then(|it| it.1.split_once("\nStatement: ")) {
        Some((key, statement)) => saying(if statement.contains(key) { "Yes" } else { "No" }),
        None => saying(question.split_once("Question: ").map_or("Yes.", |it| it.1)),
    }
}

/// Database, Operating System and House-Holding have such a player in their own files.
#[test]
fn a_player_that_knows_the_answers_gets_full_marks() {
    let mock = Mock::start(|seen, body| match text(&body["tools"][0]["function"]["name"]) {
        _ if body["model"] == "host" => host(body),
        "get_relations" => walk_the_graph(seen, body),
        "search_action" => shop(seen, body),
        _ if seen.task.contains("battle game") => play_cards(seen, body),
        _ if seen.task.contains("lateral thinking") => ask_for_a_key(seen),
        _ => browse(body),
    });
    let scratch = Scratch::bakery_without_runs();
    let said = scratch.ok(&[
        "run",
        "--suite=starter",
        "--environments=kg,dcg,ltp,ws,wb",
        "--model=m",
        "--role=host=host",
        "--max-attempts=1",
        "--base-url",
        &mock.url,
    ]);
    assert_eq!(scratch.rows("select task_id, reason from failures"), "");
    assert_eq!(scratch.rows("select string_agg(environment || ' ' || round(score) order by environment) from agentbench.scores"), "\"dcg 100.0,kg 100.0,ltp 100.0,wb 100.0,ws 100.0\"");
    assert_has(&said, &["none (missing: os, db, hh)"]);
    assert_has(
        &scratch.ok(&["explain", "m", "ltp-0"]),
        &["Found: The loaf is a model made of clay."],
    );
    assert_has(&scratch.ok(&["verify", "m"]), &["and each gives the recorded"]);
}

#[test]
fn a_hosts_outage_leaves_the_task_open_and_its_calls_are_paid_for() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write(
        "data/models.csv",
        "model,input_usd_per_mtok,output_usd_per_mtok\nm,0,0\nhost,2,0\n",
    );
    let (player, down, up) = (
        Mock::start(|seen, _| ask_for_a_key(seen)),
        Mock::start(|_, _| failing(400, json!({}))),
        Mock::start(|_, body| host(body)),
    );
    let run = |host: &Mock, more: &[&str]| {
        let role = format!("--role=host=host@{}", host.url);
        scratch.run(
            &[
                &[
                    "run",
                    "--suite=starter-ltp",
                    "--limit=1",
                    "--model=m",
                    &role,
                    "--base-url",
                    &player.url,
                ],
                more,
            ]
            .concat(),
        )
    };
    assert_has(&run(&down, &[]).stderr, &["1 episode left open"]);
    assert_eq!(scratch.rows("select count(reward) from agentbench.samples"), "0");
    assert_eq!(run(&up, &[]).code, 0);
    assert_eq!(
        scratch.rows("select round(cost_usd * 100)::int from costs where cost_usd > 0"),
        up.take_log().len().to_string()
    );
    assert_has(
        &scratch.fails(&["run", "--suite=starter-ltp", "--model=m", "--base-url", &player.url]),
        &["--role host="],
    );
}

#[test]
fn audit_gives_each_environments_floor() {
    let said = Scratch::bakery_without_runs().ok(&["audit", "--suite=starter-dcg"]);
    insta::assert_snapshot!(said, @"
    Suite starter-dcg: what no skill scores

    environment  tasks  doing nothing  random legal play  known flaws
    -----------  -----  -------------  -----------------  -----------
    dcg          12     0.4%           43.1%              0
    ");
}

#[test]
#[ignore = "needs reference data and bubblewrap"]
fn all_eight_survive_a_kill_and_get_the_overall_score_of_the_formula() {
    let mock = Mock::start(|seen, body| match &seen.task {
        _ if body["model"] == "host" => saying("Yes."),
        task if task.contains("battle game") => play_cards(seen, body),
        task if task.contains("lateral thinking") => saying(if seen.turn < 1 {
            "Was it all an accident, which nobody in the story could have foreseen or prevented, however hard they had tried?"
        } else {
            ""
        }),
        _ => saying(
            "Answer: B.\nAction: CLICK\nAct: answer(0)\nAction: Answer\nFinal Answer: [\"0\"]",
        ),
    });
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &reference("../agentbench")]);
    let run = [
        "run",
        "--suite=agentbench-v0.2",
        "--model=m",
        "--role=host=host",
        "--base-url",
        &mock.url,
    ];
    let (mut child, mut num_requests) = (spawn(&scratch, &run), 0);
    wait_until(|| {
        num_requests += mock.take_log().len();
        num_requests > 400 || child.try_wait().unwrap().is_some()
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    let outcome = scratch.run(&[&run[..], &["--resume"]].concat());
    assert_has(&outcome.stderr, &["already finished"]);
    println!("{}{}", outcome.stderr, outcome.stdout);

    // The paper's Table 2.
    let weights = [
        ("os", 10.8),
        ("db", 13.0),
        ("kg", 13.9),
        ("dcg", 12.0),
        ("ltp", 3.5),
        ("hh", 13.0),
        ("ws", 30.7),
        ("wb", 11.6),
    ];
    let number = |sql: &str| scratch.rows(sql).parse::<f64>().unwrap();
    let weighted = weights.map(|(name, weight)| {
        number(&format!(
            "select score from agentbench.scores where agent = 'm' and environment = '{name}'"
        )) / weight
    });
    let (by_hand, ours) = (
        weighted.iter().sum::<f64>() / 8.0,
        number("select overall_score from agentbench.overall where agent = 'm'"),
    );
    assert!(by_hand > 1.0 && (ours - by_hand).abs() < 1e-9, "{ours} is not {by_hand}");
    assert_has(&outcome.stdout, &[&format!("{by_hand:.2}")]);
}
