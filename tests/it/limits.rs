//! Agents that ask for too much, and runs that are cut off.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::mock::{Mock, calling, choosing, saying};
use crate::play::{call, exchange};
use crate::run::{files_ending, wait_until};
use crate::scripted::json_lines;
use crate::support::{CANCEL_NEXT, Scratch, assert_has};

const BINARY: &str = env!("CARGO_BIN_EXE_workbench");
const ENDLESS: &str = "with recursive r as (select 1 n union all select n + 1 from r where n < 999) \
    select sum((select sum((select sum((select sum(a.n + b.n + c.n + d.n) from r d)) from r c)) from r b)) from r a";

#[test]
fn a_query_that_cannot_be_interrupted_is_killed_and_the_episode_goes_on() {
    let nested = (0..24).fold("1".to_owned(), |inner, _| format!("nullif({inner}, 2)"));
    let queries = [
        "create table mine as select 'kept' as a",
        ENDLESS,
        &format!("select {nested}"),
        "select length(lpad('a',1000000000,'b')), lpad('',200,'a') like '%a%a%a%a%a%a%b'",
        "with recursive r as (select 1 n union all select n + 1 from r where n < 999) select repeat('x', 9000000 + n) from r",
        "select a from mine",
    ];
    let lines = exchange(
        &Scratch::bakery_without_runs(),
        &["db-0"],
        &queries.map(|query| call("execute_sql", json!({"query": query}))),
    );
    let said = |at: usize| {
        lines[at + 1]["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    };
    assert_eq!(said(1), "The query was stopped after 10 seconds");
    assert_eq!([said(2), said(3)], ["[(1,)]", "[(None, 0)]"]);
    assert_eq!(said(4), "The query was stopped for using over 256 MiB of memory");
    assert_eq!(said(5), "[('kept',)]");
}

#[test]
#[cfg(unix)]
fn the_time_limit_and_an_interrupt_do_not_wait_for_a_query() {
    let many: Value = (0..30)
        .map(|_| json!({"function": {"name": "execute_sql", "arguments": {"query": ENDLESS}}}))
        .collect();
    let (scratch, mock) = (
        Scratch::bakery_without_runs(),
        Mock::start(move |_, _| choosing(json!({"message": {"tool_calls": many}}))),
    );
    let (run, started) = (
        ["run", "--suite=starter-db", "--limit=1", "--model=m", "--base-url", &mock.url],
        Instant::now(),
    );
    scratch.ok(&[&run[..], &["--time-limit=1"]].concat());
    assert_eq!(scratch.rows("select status from agentbench.samples"), "task limit reached");

    mock.take_log();
    let child = scratch
        .command(BINARY, &run)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until(|| !mock.take_log().is_empty());
    scratch.command("kill", &["-INT", &child.id().to_string()]).status().unwrap();
    assert_has(
        &scratch.outcome(child.wait_with_output().unwrap()).stderr,
        &["interrupted: 1 episode left open"],
    );
    // Waiting for the queries would have taken ten minutes.
    assert!(started.elapsed() < Duration::from_secs(200));
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_command_does_not_outlive_a_killed_run() {
    let scratch = Scratch::bakery_without_runs();
    let agent = "--agent-cmd=sleep 600 & echo $! > id.part; mv id.part id; wait";
    let mut run = scratch
        .command(BINARY, &["run", "--limit=1", "--name=slow", agent])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| scratch.path("id").exists());
    run.kill().and_then(|()| run.wait()).unwrap();
    let status = format!("/proc/{}/status", scratch.read("id").trim());
    wait_until(|| fs::read_to_string(&status).map_or(true, |it| it.contains("zombie")));
}

#[test]
fn traces_repeat_only_so_much_and_say_what_they_leave_out() {
    let calls: Value = (0..400)
        .map(|_| json!({"function": {"name": "calendar_search_events", "arguments": "{}"}}))
        .collect();
    let long = choosing(json!({"message": {"content": "x".repeat(100_000), "tool_calls": calls}}));
    let (scratch, mock) = (
        Scratch::bakery_without_runs(),
        Mock::start(move |seen, _| if seen.turn == 0 { long.clone() } else { saying("Done.") }),
    );
    scratch.ok(&[
        "run",
        "--tasks=calendar-000",
        "--model=m",
        "--allow-cut-prompts",
        "--base-url",
        &mock.url,
    ]);
    let [journal, traces] = ["_journal.jsonl", "_traces.json"]
        .map(|it| fs::read_to_string(&files_ending(&scratch, "calendar", it)[0]).unwrap());
    assert!(
        journal.len() < 600_000 && traces.len() < 2_000_000,
        "{} {}",
        journal.len(),
        traces.len()
    );
    // Each call's step counts the 100,000 characters, whether it repeats them or not.
    assert_eq!(scratch.rows("select num_steps, output_characters // 1000000, input_characters > 400e5 from internal.traces"), "401,40,true");
}

#[test]
fn a_journal_can_be_read_however_deep_a_reply_was() {
    let deep = |depth: usize| (0..depth).fold(json!(1), |inner, _| json!({"a": inner}));
    let mock = Mock::start(move |seen, _| match seen.turn {
        0 => calling("calendar_search_events", json!(deep(126).to_string())),
        _ => choosing(json!({"message": {"content": "Done.", "extra": deep(123)}})),
    });
    let scratch = Scratch::bakery_without_runs();
    let run = ["--strict", "run", "--tasks=calendar-000", "--model=m", "--base-url", &mock.url];
    scratch.ok(&run);
    scratch.ok(&[&run[..], &["--resume"]].concat());
    assert_eq!(
        (scratch.rows("select count(*) from episodes").as_str(), mock.take_log().len()),
        ("1", 2)
    );
}

#[test]
fn a_secret_is_blanked_out_unless_that_would_change_the_verdict() {
    let (stray, needed) = ("sk-0123456789abcdefgh", "calendar.delete_event");
    let mock = Mock::start(move |seen, _| match seen.turn {
        0 => calling("calendar_search_events", json!({"query": stray})),
        1 if seen.task == CANCEL_NEXT => {
            calling("calendar_delete_event", json!({"event_id": "00000000"}))
        }
        _ => saying("Done."),
    });
    let scratch = Scratch::bakery_without_runs();
    scratch.write(".env", format!("A_KEY={stray}\nB_KEY={needed}\n"));
    scratch.ok(&["run", "--tasks=calendar-000,calendar-001", "--model=m", "--base-url", &mock.url]);
    assert_eq!(
        scratch.rows("select correct from item_level_results where task_id = 'calendar-000'"),
        "true"
    );
    assert_has(
        &scratch.rows("select predicted_actions from episodes where task_id = 'calendar-001'"),
        &["[key]"],
    );
}

#[test]
#[cfg(unix)]
fn a_run_that_fills_the_disk_says_to_resume_and_starting_afresh_gets_a_notice() {
    let (scratch, mock) =
        (Scratch::bakery_without_runs(), Mock::start(|_, _| saying(&"x".repeat(400_000))));
    scratch.ok(&["query", "select 1"]);
    let run = ["run", "--workers=1", "--domains=calendar", "--model=m", "--base-url", &mock.url];
    let limited =
        [&["-c", r#"trap '' XFSZ; ulimit -f 2000; exec "$@""#, "sh", BINARY], &run[..]].concat();
    assert_has(
        &scratch.outcome(scratch.command("sh", &limited).output().unwrap()).stderr,
        &["make room on that disk", "with `--resume`"],
    );
    assert_has(
        &scratch.says(&run),
        &["has the same settings and is unfinished, with 1 of these episodes done"],
    );
}

#[test]
fn a_suite_that_was_left_half_written_is_not_used() {
    let scratch = Scratch::bakery();
    // This makes `generate` fail after it has replaced some files.
    fs::create_dir(scratch.path("data/processed/tasks_and_outcomes/email_tasks_and_outcomes.csv"))
        .unwrap();
    scratch.fails(&["generate", "--force"]);
    let outcome =
        scratch.run(&["--strict", "query", "--format=csv", "select suite, num_tasks from suites"]);
    assert!(
        outcome.stdout.ends_with("bakery,6\n")
            || outcome.stderr.contains("`generate` was stopped half way"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn serve_answers_a_request_that_it_cannot_parse() {
    let input = [
        r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
        r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"calendar_search_events","arguments":{"query":"\ud83d"}}}"#,
        r#"{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"#,
        r#"{"id":4}"#,
    ];
    let mut answers = json_lines(
        &Scratch::bakery_without_runs()
            .given(&(input.join("\n") + "\n"), &["serve", "--task=calendar-000"]),
    );
    answers.sort_by_key(|it| it["id"].as_u64());
    let outline: Value = answers.iter().map(|it| json!([it["id"], it["error"]["code"]])).collect();
    assert_eq!(outline, json!([[1, null], [2, null], [3, -32700], [4, -32600]]));
}
