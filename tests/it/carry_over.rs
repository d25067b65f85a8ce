//! `workbench-inference --resume` on results that upstream's own command left.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, failing};
use crate::run::playing_keys;
use crate::support::{CALENDAR_TASKS, CANCEL_NEXT, Outcome, Scratch, assert_has};

const RESULTS: &str = "data/results/calendar/m_all_2026-06-04_09-00-00.csv";
const SIDECAR: &str = "data/results/calendar/m_all_2026-06-04_09-00-00_meta.json";
/// Of the three calendar tasks, one is finished, one met an outage and one was never begun.
const ROWS: &str = r#""task","function_calls","full_response","error"
"Cancel my next flour tasting","['calendar.delete_event.func(event_id=""00000000"")']","{'output': 'Cancelled.'}",""
"Cancel all my upcoming flour tastings","[]","","Error code: 503"
"#;
const RUNS: &str = "select num_episodes, correct from leaderboard where rules = '2026'";

/// A workspace with upstream's unfinished run, whose sidecar has these values over the usual ones.
fn begun_by_upstream(changes: Value) -> Scratch {
    let mut sidecar = json!({
        "model_name": "m",
        "ground_truth_version": "bakery",
        "structured_outputs": false,
        "act_without_confirmation": false,
    });
    sidecar.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let scratch = Scratch::bakery_without_runs();
    scratch.write(RESULTS, ROWS);
    scratch.write(SIDECAR, sidecar.to_string());
    scratch
}

fn resume(scratch: &Scratch, mock: &Mock, more: &[&str]) -> Outcome {
    let mut flags = vec!["--model_name", "m", "--tasks_path", CALENDAR_TASKS, "--resume"];
    flags.extend(["--base-url", mock.url.as_str()]);
    flags.extend(more);
    let mut command = scratch.command(env!("CARGO_BIN_EXE_workbench-inference"), &flags);
    scratch.outcome(command.output().unwrap())
}

fn tasks_sent(mock: &Mock) -> BTreeSet<String> {
    mock.take_log().into_iter().map(|it| it.task).collect()
}

fn files(scratch: &Scratch) -> Vec<std::path::PathBuf> {
    let folder = fs::read_dir(scratch.path("data/results/calendar")).unwrap();
    folder.map(|it| it.unwrap().path()).collect()
}

#[test]
fn only_failed_and_missing_rows_are_run_and_the_store_has_one_whole_run() {
    let scratch = begun_by_upstream(json!({}));
    let sidecar = scratch.read(SIDECAR);
    let mock = playing_keys(&scratch, 0);
    assert_eq!(scratch.rows(RUNS), "2,1");

    let outcome = resume(&scratch, &mock, &[]);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    assert_has(&outcome.stderr, &["carried over 1 finished row", "left out 1 with an error"]);
    let sent = tasks_sent(&mock);
    assert!(sent.len() == 2 && !sent.contains(CANCEL_NEXT), "{sent:?}");
    assert_eq!(scratch.rows(RUNS), "3,3");
    assert_eq!(scratch.rows("select count(*) from episodes"), "3");

    let num_files = files(&scratch).len();
    assert_eq!(resume(&scratch, &mock, &[]).code, 0);
    assert_eq!(tasks_sent(&mock).len(), 0);
    assert_eq!(files(&scratch).len(), num_files);
    assert_eq!(scratch.read(RESULTS), ROWS);
    assert_eq!(scratch.read(SIDECAR), sidecar);

    fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
    assert_eq!(scratch.rows(RUNS), "3,3");
    // Without our files, upstream's counts again.
    for file in files(&scratch) {
        if !file.ends_with(RESULTS) && !file.ends_with(SIDECAR) {
            fs::remove_file(file).unwrap();
        }
    }
    assert_eq!(scratch.rows(RUNS), "2,1");
}

#[test]
fn a_resume_that_meets_an_outage_is_carried_on_from_its_journal() {
    let scratch = begun_by_upstream(json!({}));
    let broken = Mock::start(|_, _| failing(401, json!({"error": {"message": "bad key"}})));
    assert_eq!(resume(&scratch, &broken, &[]).code, 1);

    let mock = playing_keys(&scratch, 0);
    let outcome = resume(&scratch, &mock, &[]);
    assert!(outcome.code == 0 && !outcome.stderr.contains("carried over"), "{}", outcome.stderr);
    assert_eq!(tasks_sent(&mock).len(), 2);
    assert_eq!(scratch.rows(RUNS), "3,3");
}

#[test]
fn verify_names_what_has_no_transcript_and_replays_the_rest() {
    let scratch = begun_by_upstream(json!({}));
    let task = scratch.ok(&[
        "query",
        "--format=json",
        "select task from tasks where domain = 'multi_domain' limit 1",
    ]);
    let task: Value = task.parse().unwrap();
    scratch.write_results(
        "data/results/multi_domain/m_all_2026-06-04_08-00-00",
        "bakery",
        &[(task[0]["task"].as_str().unwrap(), Vec::new())],
    );
    assert_eq!(resume(&scratch, &playing_keys(&scratch, 0), &[]).code, 0);
    assert_has(
        &scratch.ok(&["verify", "m"]),
        &[
            "Replayed 2 episodes",
            "Not replayed: 1 episode of calendar: carried over from",
            "Not replayed: multi_domain: its results file",
        ],
    );
}

#[test]
fn results_of_other_settings_or_tasks_are_refused_before_anything_is_sent_or_written() {
    let check = |scratch: Scratch, flags: &[&str], expected: &str| {
        let mock = playing_keys(&scratch, 0);
        let outcome = resume(&scratch, &mock, flags);
        assert_eq!(outcome.code, 1, "{}", outcome.stderr);
        assert_has(&outcome.stderr, &[RESULTS, expected]);
        assert_eq!(tasks_sent(&mock).len(), 0);
        assert_eq!(files(&scratch).len(), 2);
    };
    let changed = |changes, expected| check(begun_by_upstream(changes), &[], expected);
    changed(json!({"structured_outputs": true}), "structured_outputs `true`, but `false`");
    changed(json!({"act_without_confirmation": true}), "act_without_confirmation `true`");
    changed(json!({"provider": "openai"}), "provider `openai`, but `custom`");
    changed(json!({"ground_truth_version": "v2"}), "it is of suite `v2`");
    check(begun_by_upstream(json!({})), &["--reasoning-effort", "high"], "but `high` was given");

    let scratch = begun_by_upstream(json!({}));
    scratch.replace(RESULTS, "next flour", "next cheese");
    check(scratch, &[], "is not in the task file");
}
