//! `search`

use serde_json::Value;

use crate::agentbench::eight_environments;
use crate::support::{Scratch, assert_has};
use crate::terminal::screen;

fn hits(scratch: &Scratch, arguments: &[&str]) -> Vec<Value> {
    let outcome = scratch.run(&[&["search", "--format=json"], arguments].concat());
    let hits: Vec<Value> = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    assert_eq!(outcome.code, if hits.is_empty() { 3 } else { 0 }, "{}", outcome.stderr);
    hits
}

#[test]
fn actions_are_searched_where_there_is_no_transcript_and_explain_opens_a_hit() {
    let scratch = Scratch::bakery();
    let count = |arguments: &[&str]| hits(&scratch, arguments).len();
    assert_eq!(count(&["forward_email"]), 4);
    assert_eq!(count(&["FORWARD_EMAIL"]), 0);
    assert_eq!(count(&["-i", "FORWARD_EMAIL", "--failures"]), 2);
    assert_eq!(count(&["-w", "forward"]), 0);
    assert_eq!(count(&["-F", "forward_email.func(", "--models", "scripted-careful"]), 2);
    assert_eq!(count(&["forward_email", "--limit=3"]), 3);

    let printed = scratch.ok(&["search", r"rosa@\w+"]);
    let (heading, hit) = printed.split_once('\n').unwrap();
    assert_eq!(heading, "bakery/scripted-hasty/all/2024-03-14_09-00-00 multi_domain-000");
    assert_has(hit, &["  assistant: …", "rosa@example.com"]);
    let explain: Vec<&str> = ["explain"].into_iter().chain(heading.split(' ')).collect();
    assert_has(&scratch.ok(&explain), &["rosa@example.com"]);

    let bad = scratch.run(&["search", "func("]);
    assert_eq!(bad.code, 2);
    assert_has(&bad.stderr, &["unclosed group", "`-F`"]);
    assert_has(&scratch.fails(&["search", "x", "--suite=nope"]), &["no suite `nope`"]);
}

#[test]
fn messages_are_searched_by_role_and_task_set_and_a_terminal_gets_the_first() {
    let scratch = eight_environments();
    scratch.ok(&["import", "bench"]);
    let all = scratch.rows("select count(*) from messages where content = 'Kneading.'");
    assert_eq!(hits(&scratch, &["^Knead"]).len().to_string(), all);
    assert!(hits(&scratch, &["Knead", "--role=user,tool"]).is_empty());
    let of_one_set = hits(&scratch, &["Knead", "--models=baker/os-std"]);
    assert_eq!(of_one_set.len(), 5);
    assert_eq!(of_one_set[0]["position"], 2);

    let shown = screen(&scratch, 80, &["search", "."]);
    assert_eq!(shown.lines().filter(|line| line.starts_with("  ")).count(), 40);
    assert_has(&shown, &["`--limit 0` gives all"]);
}
