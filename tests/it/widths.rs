//! What the commands show in a terminal.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::mock::Mock;
use crate::support::{Scratch, assert_has};
use crate::terminal::{Terminal, plain, screen};

const LONG_NAME: &str = "a-laboratory/a-model-with-a-very-long-name-2026-01-01-preview";

/// The lines that stay on the screen. A progress bar is drawn over itself, and then cleared.
fn lines_shown(scratch: &Scratch, width: u16, arguments: &[&str]) -> Vec<String> {
    let mut terminal = Terminal::start(scratch, width, arguments);
    let written = terminal.read_to_end();
    assert_eq!(terminal.finish().0, Some(0), "{arguments:?}: {written}");
    let drawn: Vec<String> = written.split(['\r', '\n']).map(plain).collect();
    for line in &drawn {
        assert!(line.width() <= usize::from(width), "{arguments:?} at {width}:\n{line}");
    }
    written.lines().map(|line| plain(line.rsplit('\r').next().unwrap())).collect()
}

#[test]
fn no_line_is_too_wide_and_compare_fits_one_screen() {
    let scratch = Scratch::empty();
    let mock = Mock::start(|_, _| crate::mock::saying("I cannot do that."));
    scratch.write(
        "a.csv",
        format!("model,task_id,score\n{LONG_NAME},1,1\n{LONG_NAME},2,0\nb,1,0\nb,2,0\n"),
    );
    scratch.ok(&["generate", "--seed=1"]);
    scratch.ok(&["import", "a.csv"]);
    let (first, second) = ("scripted-ignores-conditions", "scripted-guesses-addresses");
    let harmful = "select min(task_id) from items where model = 'scripted-guesses-addresses' and is_harmful and task_id like 'email%'";
    let harmful = scratch.rows(harmful);
    for width in [80, 120] {
        let shown = |arguments: &[&str]| lines_shown(&scratch, width, arguments);
        let run = ["run", "--model", LONG_NAME, "--base-url", &mock.url, "--limit=2"];
        shown(&run);
        shown(&[&run[..], &["--suite=starter-db"]].concat());
        for arguments in [
            &["evaluate"][..],
            &["evaluate", "--by-domain", "--print-errors", "--models", second],
            &["explain", second],
            &["explain", second, &harmful],
            &["compare", first, second, "scripted-reference"],
            &["costs"],
            &["audit"],
        ] {
            shown(arguments);
        }
        let compared = shown(&["compare", first, second]);
        assert!(compared.len() < 24, "{}", compared.join("\n"));
        assert_has(&compared[compared.len() - 4..].join(" "), &["The evidence supports that"]);
    }
}

#[test]
fn a_terminal_is_told_what_is_left_out_and_has_colour_unless_it_is_refused() {
    let scratch = Scratch::bakery();
    let whole = scratch.ok(&["evaluate"]);
    assert_has(&whole, &["By domain", "/all/2024-03-14_09-00-00"]);
    assert!(!whole.contains('\x1b'));
    let short = screen(&scratch, 80, &["evaluate"]);
    assert_has(&short, &["`--by-domain` gives", "No room for `run`"]);
    assert!(!short.contains("By domain"));

    assert!(Terminal::start(&scratch, 80, &["evaluate"]).read_to_end().contains("\x1b[1m"));
    let mut command = scratch.command(env!("CARGO_BIN_EXE_workbench"), &["evaluate"]);
    command.env("NO_COLOR", "1");
    assert!(!Terminal::of(command, 80).read_to_end().contains('\x1b'));
}

#[test]
fn a_runs_progress_has_its_score_its_open_tasks_and_the_time_left() {
    let scratch = Scratch::bakery_without_runs();
    let tasks = "select task, ground_truth_actions from tasks order by task_id";
    let tasks = crate::scripted::json_lines(&scratch.ok(&["query", "--format=jsonl", tasks]));
    let key_of = |task: &serde_json::Value| {
        let actions = serde_json::from_value(task["ground_truth_actions"].clone()).unwrap();
        (task["task"].as_str().unwrap().to_owned(), actions)
    };
    let keys: HashMap<String, Vec<String>> = tasks.iter().map(key_of).collect();
    let mock = Mock::playing(keys, Duration::from_millis(300));
    let run = ["run", "--model=knowing", "--base-url", &mock.url, "--workers=1", "--trials=1000"];
    let shown = plain(&Terminal::start(&scratch, 80, &run).read_until("score 100%"));
    assert_has(&shown, &[" of 6000 episodes, ", " left, "]);
}

#[test]
fn a_hint_is_short_and_has_the_likeliest_names() {
    let scratch = Scratch::empty();
    let rows: String = (0..300).map(|it| format!("question{it}x,1\n")).collect();
    scratch.write("quiz.csv", format!("task_id,score\n{rows}"));
    scratch.ok(&["import", "quiz.csv"]);
    let refusal = scratch.fails(&["explain", "quiz", "question123"]);
    assert!(refusal.len() < 200, "{refusal}");
    assert_has(&refusal, &["choose from `question123x`"]);
}

#[test]
fn a_terminal_gets_the_ends_of_a_long_transcript_and_an_audits_conclusions_last() {
    let scratch = Scratch::bakery();
    let traj: Vec<_> =
        (0..60).map(|at| json!({"role": "user", "content": format!("Line {at}.")})).collect();
    let results = json!([{"task_id": 0, "reward": 0, "info": {}, "traj": traj, "trial": 0}]);
    scratch.write("wren-retail.json", results.to_string());
    scratch.ok(&["import", "wren-retail.json"]);
    let short = screen(&scratch, 80, &["explain", "wren", "0"]);
    assert_has(&short, &["Line 0.", "80 more lines, which `--full` shows", "Line 59."]);
    assert!(!short.contains("Line 30."));
    assert_has(&scratch.ok(&["explain", "wren", "0"]), &["Line 30."]);

    let audited = lines_shown(&scratch, 80, &["audit"]);
    let [without_keys, with_keys] = audited.last_chunk().unwrap();
    assert_has(without_keys, &["no answer keys to check"]);
    assert_has(with_keys, &["fault"]);
}
