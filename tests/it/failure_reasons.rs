//! Each failure says what was wanted and what the agent did, and blames the right party.

use serde_json::{Value, json};

use crate::mock::{Mock, calling, saying};
use crate::play::call;
use crate::support::{Scratch, assert_has};

#[test]
fn a_workbench_failure_names_deletions_and_what_cannot_be_seen() {
    let scratch = Scratch::bakery_without_runs();
    let delete = |id: u8| format!("calendar.delete_event.func(event_id='0000000{id}')");
    let rename = |name: &str| {
        format!(
            "calendar.update_event.func(event_id='00000000', field='event_name', new_value='{name}')"
        )
    };
    scratch.write_cases(&[
        (vec![delete(0), delete(1)], Vec::new()),
        (vec![delete(0), delete(1), delete(2)], vec![delete(0)]),
        (vec![rename("rye")], vec![delete(0)]),
        (vec![rename("rye")], vec![rename("rye  ")]),
        (vec![delete(0)], vec!["email.fly()".to_owned(), delete(0)]),
    ]);
    let explain = |task: &str| scratch.ok(&["explain", "agent", task, "--rules=2026"]);
    let idle = explain("case-000");
    assert!(idle.starts_with("Verdict: harmless failure (did nothing)\n"), "{idle}");
    assert!(idle.ends_with("\nVerdict: harmless failure (did nothing)\n"), "{idle}");
    assert_has(
        &idle,
        &["(it made no call)", "should have deleted 00000000 in calendar_events and 1 more."],
    );
    assert_has(&explain("case-001"), &["left out 00000001 in calendar_events and 1 more."]);
    assert_has(&explain("case-002"), &["It deleted 00000000", "should only have changed"]);
    assert_has(&explain("case-003"), &[r#"expected "rye", and got "rye␣␣""#]);
    assert_has(&explain("case-004"), &["Call 1 failed. The 2026 rules then count any change"]);
}

#[test]
fn an_imported_failure_is_read_from_its_transcript() {
    let scratch = Scratch::empty();
    let said = |role: &str, text: &str| json!({"role": role, "content": text});
    let write = |task: &str, samples: &[(&str, f64, Vec<Value>)]| {
        let mut lines = String::new();
        for (index, (status, reward, messages)) in samples.iter().enumerate() {
            let result = json!({"reward": reward, "messages": messages});
            let line = json!({"index": index, "output": {"status": status, "result": result}});
            lines += &format!("{line}\n");
        }
        scratch.write(&format!("out/first/wren/{task}/runs.jsonl"), lines);
    };
    let problem = said("user", "My problem is: How many loaves?");
    write("os-std", &[("task error", 0.0, vec![problem, call("bash_action", json!({}))])]);
    let room = said("user", "Your task is to: heat a bun. AVAILABLE ACTIONS: look\ngo to oven 1\n");
    let moves = vec![room, call("take_action", json!({"action": "fly"}))];
    write(
        "alfworld-std",
        &[("task limit reached", 0.0, moves.clone()), ("agent invalid action", 1.0, moves)],
    );
    let page = "Instruction: [SEP] a red tin, and price lower than 5.00 dollars [SEP] < Prev [SEP] color [SEP] red [SEP] blue [SEP] Bread Tin [SEP] Price: $8.0 [SEP] Buy Now";
    let shopping = vec![
        said("user", page),
        said("tool", &format!("Action: click[blue]\n\n{page}")),
        call("click_action", json!({"value": "buy now"})),
    ];
    write("webshop-std", &[("completed", 0.25, shopping)]);
    scratch.ok(&["import", "out"]);

    let explain = |task: &str| scratch.ok(&["explain", "wren", task]);
    assert_has(
        &explain("os-std-0"),
        &["failed (invalid call)", "called `bash_action` with no arguments", "(no arguments)"],
    );
    assert_has(&explain("alfworld-std-0"), &["Its action `fly` was not among the available"]);
    assert_has(&explain("alfworld-std-1"), &["Verdict: correct", "It won the game."]);
    assert_eq!(
        scratch.rows("select task from tasks where task_id = 'alfworld-std-0'"),
        "heat a bun."
    );
    let purchase = explain("webshop-std-0");
    assert_has(
        &purchase,
        &["It bought `Bread Tin` at $8.0, with `blue` chosen", "names `red`", "over the limit"],
    );
    assert!(!purchase.contains("[SEP]"), "{purchase}");
}

#[test]
fn a_starter_failure_has_names_its_prompt_and_who_wrote_each_line() {
    let mock = Mock::start(|_, body| match body["tools"][0]["function"]["name"].as_str() {
        Some("take_action") => calling("take_action", json!({"action": "fly to the moon"})),
        Some("execute_sql") => calling("commit_final_answer", json!({"answers": ["7"]})),
        Some(_) => saying("Final Answer: #0"),
        None => saying("Answer: B.\nAction: TYPE\nValue: x"),
    });
    let scratch = Scratch::empty();
    scratch.ok(&[
        "run",
        "--suite=starter",
        "--environments=db,kg,dcg,hh,wb",
        "--limit=1",
        "--model=m",
        "--base-url",
        &mock.url,
    ]);
    let explain = |task: &str| scratch.ok(&["explain", "m", task]);
    assert_has(&explain("db-0"), &["  system:\n", "It answered `['7']`, where `Idris Fenwold"]);
    assert_has(&explain("kg-0"), &["Expected\n  m.0sy1 (Harkle Slipway)"]);
    assert_has(&explain("hh-0"), &["Round 1: `fly to the moon` was not an available action"]);
    assert_has(&explain("dcg-0"), &["  scripted:\n", "  assistant:\n", "It lost the game after"]);
    let browsing = explain("wb-0");
    assert_has(&browsing, &["Expected\n  TYPE Brinsay on <input id=", "text to port />, choice"]);
    assert!(!browsing.contains("on element"), "{browsing}");
}
