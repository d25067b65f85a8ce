//! `play`, by a person and by a program.

use serde_json::{Value, json};

use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has};

/// Each line that `play` prints when it is given these replies. A string is a reply in words.
pub fn exchange(scratch: &Scratch, arguments: &[&str], replies: &[Value]) -> Vec<Value> {
    let line = |reply: &Value| {
        format!("{}\n", if reply.is_string() { json!({"content": reply}) } else { reply.clone() })
    };
    json_lines(&scratch.given(
        &replies.iter().map(line).collect::<String>(),
        &[&["play", "--format=jsonl"], arguments].concat(),
    ))
}

pub fn call(tool: &str, arguments: Value) -> Value {
    json!({"role": "assistant", "content": null, "tool_calls": [{"id": "a", "type": "function", "function": {"name": tool, "arguments": arguments.to_string()}}]})
}

#[test]
fn a_person_sees_the_request_and_the_tools_and_then_the_verdict_explained() {
    let scratch = Scratch::bakery_without_runs();
    let typed = "calendar.search_events flour\ncalendar.delete_event(event_id=00\ncalendar.delete_event(event_id=\"00000001\")\nDone.\n";
    let shown = scratch.given(typed, &["play", "calendar-000"]);
    assert_has(
        &shown,
        &[
            "calendar.delete_event(event_id)",
            "Cancel my next flour tasting",
            "not one JSON object",
            "wrongly_deleted",
            "2026    side effect",
        ],
    );
    assert!(!scratch.path("data/results").exists());
    assert_has(&scratch.fails(&["play", "calendar-999"]), &["there is no task `calendar-999`"]);
}

#[test]
fn a_program_is_sent_what_a_model_would_be() {
    let scratch = Scratch::bakery_without_runs();
    let lines = exchange(
        &scratch,
        &["calendar-000"],
        &[call("calendar_delete_event", json!({"event_id": "00000000"})), json!("Done.")],
    );
    assert_eq!(
        (lines[0]["tools"].as_array().unwrap().len(), &lines[1]["messages"][3]["tool_call_id"]),
        (27, &json!("a"))
    );
    assert_eq!(
        json!([lines[2]["done"], lines[2]["status"], lines[2]["reward"]]),
        json!([true, "completed", 1.0])
    );

    let lines = exchange(&scratch, &["db-0"], &vec![json!("Hm."); 20]);
    assert_eq!((lines.len(), &lines[15]["status"]), (16, &json!("task limit reached")));
}

#[test]
fn a_database_task_of_v0_2_is_played_in_text() {
    let scratch = Scratch::case("db-write-shows-only-hashes");
    scratch.ok(&["import", "stored"]);
    let end = |replies: &[&str]| {
        let last = exchange(
            &scratch,
            &["dbbench-dev-0"],
            &replies.iter().map(|it| json!(it)).collect::<Vec<_>>(),
        )
        .pop()
        .unwrap();
        format!("{} {}", last["status"], last["reward"])
    };
    let update = "Action: Operation\n```sql\nUPDATE parts\nSET price = 8 WHERE part = 'BELL';\n```";
    assert_eq!(end(&[update, "Action: Answer\nFinal Answer: []"]), "\"completed\" 1.0");
    assert_eq!(end(&[update, "Final Answer: []"]), "\"agent validation failed\" 1.0");
    assert_eq!(end(&["Action: Operation\nselect 1"]), "\"agent validation failed\" 0.0");
    assert_eq!(end(&[update; 16]), "\"task limit reached\" 1.0");
}
