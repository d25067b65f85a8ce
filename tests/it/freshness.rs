//! A command answers from today's files, or fails: with the store open elsewhere, with damaged files, and after outages.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use duckdb::{AccessMode, Config, Connection};
use serde_json::json;

use crate::mock::{Mock, failing, saying};
use crate::run::{files_ending, playing_keys, spawn, wait_until};
use crate::support::{CALENDAR_TASKS, HASTY, SCORES, Scratch, assert_has};

const GATE: [&str; 3] = ["evaluate", "--models=m", "--min-correct=90"];

/// As a notebook opens it.
fn hold(scratch: &Scratch, mode: AccessMode) -> Connection {
    let config = Config::default().access_mode(mode).unwrap();
    Connection::open_with_flags(scratch.path("workbench.duckdb"), config).unwrap()
}

fn run(scratch: &Scratch, mock: &Mock, more: &[&str]) -> i32 {
    let usual = ["run", "--model=m", "--max-attempts=1", "--base-url", &mock.url];
    scratch.run(&[&usual, more].concat()).code
}

fn refusing() -> Mock {
    Mock::start(|_, _| failing(401, json!({"error": {"message": "That key has expired."}})))
}

#[test]
fn a_reader_blocks_nothing_and_its_tables_stay() {
    let (scratch, other) = (Scratch::bakery(), Scratch::empty());
    scratch.ok(&["evaluate"]);
    hold(&scratch, AccessMode::ReadWrite)
        .execute_batch("create table notes as select 'mine'")
        .unwrap();
    let reader = hold(&scratch, AccessMode::ReadOnly);

    fs::remove_file(scratch.path(HASTY)).unwrap();
    assert_eq!(scratch.rows("select count(*) from episodes"), "9");
    let _second_reader = hold(&scratch, AccessMode::ReadOnly);
    other.write("one.jsonl", r#"{"task_id": "calendar-000", "function_calls": []}"#);
    scratch.ok(&["import", &other.arg("one.jsonl"), "--model=wren"]);
    assert_eq!(scratch.rows("select count(*), (from notes) from episodes"), "10,mine");

    let count = |row: &duckdb::Row<'_>| row.get::<_, u64>(0);
    assert_eq!(reader.query_row("select count(*) from episodes", [], count).unwrap(), 12);
}

#[test]
fn what_a_killed_writer_left_in_the_log_survives_an_update_beside_a_reader() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    let unclean = "pragma disable_checkpoint_on_shutdown; create table notes as select 'mine'";
    hold(&scratch, AccessMode::ReadWrite).execute_batch(unclean).unwrap();
    assert!(scratch.path("workbench.duckdb.wal").exists());
    let _reader = hold(&scratch, AccessMode::ReadOnly);
    fs::remove_file(scratch.path(HASTY)).unwrap();
    assert_eq!(scratch.rows("select count(*), (from notes) from episodes"), "9,mine");
}

#[test]
fn a_writer_stops_a_run_before_anything_is_sent_and_keeps_its_tables() {
    let (scratch, mock) = (Scratch::empty(), Mock::start(|_, _| saying("Done.")));
    scratch.ok(&["import", &Scratch::bakery().arg("")]);
    let writer = hold(&scratch, AccessMode::ReadWrite);
    writer.execute_batch("create table notes as select 'mine'").unwrap();
    let error = scratch.fails(&["run", "--model=m", "--base-url", &mock.url]);
    assert_has(&error, &["is in use by", "open it read-only"]);
    assert!(mock.take_log().is_empty());
    drop(writer);
    assert_eq!(scratch.rows("from notes"), "mine");
}

#[test]
fn imports_that_start_together_beside_a_reader_all_arrive() {
    let (scratch, other) = (Scratch::bakery(), Scratch::empty());
    scratch.ok(&["evaluate"]);
    let _reader = hold(&scratch, AccessMode::ReadOnly);
    let imports = ["a", "b", "c"].map(|model| {
        let file = format!("{model}.jsonl");
        other.write(&file, r#"{"task_id": "calendar-000", "function_calls": []}"#);
        spawn(&scratch, &["import", &other.arg(&file), "--model", model])
    });
    imports.into_iter().for_each(|mut it| assert!(it.wait().unwrap().success()));
    assert_eq!(scratch.rows("select count(*) from runs where not is_scripted"), "3");
}

#[test]
fn an_error_that_quotes_an_episode_is_not_taken_for_the_stores() {
    for words in ["Corrupt database file", "IO Error: Could not write: No space left on device"] {
        let scratch = Scratch::bakery_without_runs();
        let line = json!({"task_id": "calendar-000", "function_calls": [], "full_response": words});
        scratch.write("one.jsonl", line.to_string());
        scratch.ok(&["import", "one.jsonl", "--model=wren"]);
        scratch.write(
            "rules/mine.sql",
            "select episode_id, final_answer::int > 0 as correct, false as unwanted_side_effects from scoring.episodes",
        );
        assert_has(&scratch.says(&["evaluate"]), &["warning: `rules/mine.sql`: Conversion Error"]);
        assert_eq!(scratch.rows(SCORES), "wren,1,0");
    }
}

#[test]
fn a_store_with_a_corrupt_block_is_still_set_aside() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    let mut bytes = fs::read(scratch.path("workbench.duckdb")).unwrap();
    bytes.iter_mut().skip(20_000).step_by(10_000).for_each(|it| *it = !*it);
    scratch.write("workbench.duckdb", bytes);
    assert_has(&scratch.says(&["evaluate"]), &["the store is damaged"]);
}

#[test]
fn nothing_is_answered_from_a_files_earlier_content() {
    let scratch = Scratch::bakery();
    scratch.write("data/models.csv", "model,input_usd_per_mtok\nwren,7\n");
    let both = "select count(*), (select count(*) from models where model = 'wren') from episodes";
    assert_eq!(scratch.rows(both), "12,1");
    scratch.write(HASTY, "task,function_calls\n\"cut");
    scratch.write("data/models.csv", "model,input_usd_per_mtok\nwren,seven\n");
    assert_eq!(scratch.rows(both), "9,0");

    let tasks = scratch.read(CALENDAR_TASKS);
    scratch.write(CALENDAR_TASKS, tasks.replace("outcome", "outcom"));
    for command in
        [&["audit", "--check"][..], &["audit"], &["evaluate"], &["call", "email.search_emails()"]]
    {
        assert_has(&scratch.fails(command), &["calendar_tasks_and_outcomes.csv", "mend that file"]);
    }
    // A suite that was never read is not replaced by the built-in one, or by a run's copy.
    fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
    let mock = refusing();
    for command in [&["audit", "--check"][..], &["run", "--model=m", "--base-url", &mock.url]] {
        assert_has(&scratch.fails(command), &["mend that file"]);
    }
    assert!(mock.take_log().is_empty());
}

#[test]
fn the_users_prices_are_used_or_nothing_is_run() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), Mock::start(|_, _| saying("Done.")));
    let registry = |date| {
        let text = format!(
            "model,release_date,input_usd_per_mtok,output_usd_per_mtok\ngpt-4o,{date},100,0\n"
        );
        scratch.write("data/models.csv", text);
    };
    for date in ["2026/08/21", "21.08.2026", "21 Aug 2026"] {
        registry(date);
        let sql = "select release_date, input_usd_per_mtok from models where model = 'gpt-4o'";
        assert_eq!(scratch.rows(sql), "2026-08-21,100.0");
    }
    registry("05/08/2026");
    let error = scratch.fails(&["run", "--model=gpt-4o", "--budget=3", "--base-url", &mock.url]);
    assert_has(&error, &["error: `data/models.csv`, row 1", "its day or its month"]);
    assert!(mock.take_log().is_empty());
}

#[test]
fn a_newer_run_that_finished_nothing_fails_every_gate_but_one_on_the_older_runs_id() {
    let scratch = Scratch::bakery();
    assert_eq!(run(&scratch, &playing_keys(&scratch, 0), &[]), 0);
    let older = scratch.rows("select run_id from runs where model = 'm'");
    assert_eq!(run(&scratch, &refusing(), &[]), 1);
    for gate in [
        &GATE[..],
        &["evaluate", "--min-correct=90"],
        &["evaluate", "--models=m/all", "--max-side-effects=0", "--tools=calendar"],
        &["compare", "scripted-careful", "m", "--check"],
    ] {
        let outcome = scratch.run(gate);
        assert_eq!(outcome.code, 3, "{gate:?}: {}", outcome.stderr);
        assert_has(&outcome.stderr, &["The newest run finished no episode"]);
    }
    scratch.ok(&["evaluate", "--models", &older, "--min-correct=90"]);
    scratch.ok(&["compare", "scripted-careful", &older, "--check"]);
    assert_eq!(run(&scratch, &playing_keys(&scratch, 0), &["--resume"]), 0);
    scratch.ok(&GATE);
}

#[test]
fn an_agentbench_gate_wants_every_environment_of_the_newest_run() {
    let (scratch, mock) = (Scratch::empty(), Mock::start(|_, _| saying("Hm.")));
    let starter = ["--suite=starter", "--sample=2", "--environments=db,wb"];
    assert_eq!(run(&scratch, &mock, &starter), 0);
    let gate = |more: &[&str]| {
        scratch.run(&[&["evaluate", "--models=m", "--min-correct=0"], more].concat())
    };
    assert_has(&gate(&[]).stderr, &["The run lacks os, kg, dcg, ltp, hh, ws"]);
    let codes = || ["db,wb", "db", "db,hh"].map(|it| gate(&["--environments", it]).code);
    assert_eq!(codes(), [0, 0, 3]);
    assert_eq!(run(&scratch, &refusing(), &starter), 1);
    assert_eq!(codes(), [3, 3, 3]);
}

/// What can befall a model's newest run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Passes,
    Fails,
    KeyRefused,
    SomeOutages,
    Killed,
    JournalCut,
    CsvCut,
}

#[test]
fn a_gate_passes_only_if_the_newest_run_is_whole_and_passes() {
    use Fate::*;
    let seeds = if crate::support::is_thorough() { 0..20 } else { 0..2 };
    for seed in seeds {
        let (scratch, mut dice) = (Scratch::bakery_without_runs(), fastrand::Rng::with_seed(seed));
        let good = playing_keys(&scratch, 0);
        let mut fates = [Fails, KeyRefused, SomeOutages, Killed, JournalCut, CsvCut];
        dice.shuffle(&mut fates);
        // Each mishap follows a run that passes, on which a gate could wrongly fall back.
        for fate in fates.into_iter().flat_map(|it| [Passes, it]) {
            let reader = dice.bool().then(|| hold(&scratch, AccessMode::ReadOnly));
            let damaged = befall(&scratch, fate, &good, &mut dice);
            drop(reader);
            let mode = [None, Some(AccessMode::ReadOnly), Some(AccessMode::ReadWrite)];
            let mode =
                mode.into_iter().nth(dice.usize(..if fate == Passes { 2 } else { 3 })).flatten();
            let holder = mode.map(|it| hold(&scratch, it));
            let outcome = scratch.run(&GATE);
            assert_eq!(
                outcome.code == 0,
                fate == Passes,
                "seed {seed}, {fate:?}: {}",
                outcome.stderr
            );
            drop(holder);
            damaged
                .into_iter()
                .filter(|it| it.exists())
                .for_each(|it| fs::remove_file(it).unwrap());
        }
    }
}

/// Makes a new run. Returns the files that it damaged, which would fail every later gate too.
fn befall(
    scratch: &Scratch,
    fate: Fate,
    good: &Mock,
    dice: &mut fastrand::Rng,
) -> Vec<std::path::PathBuf> {
    match fate {
        Fate::Passes => assert_eq!(run(scratch, good, &[]), 0),
        Fate::Fails => assert_eq!(run(scratch, &Mock::start(|_, _| saying("Done.")), &[]), 0),
        Fate::KeyRefused => assert_eq!(run(scratch, &refusing(), &[]), 1),
        Fate::SomeOutages => {
            let mock = Mock::start(|seen, _| {
                if seen.task.contains("flour") { failing(500, json!({})) } else { saying("Done.") }
            });
            assert_eq!(run(scratch, &mock, &[]), 1)
        }
        Fate::Killed => {
            let is_asked = Arc::new(AtomicBool::new(false));
            let flag = is_asked.clone();
            let mock = Mock::start(move |_, _| {
                flag.store(true, Ordering::Relaxed);
                std::thread::sleep(Duration::from_secs(60));
                saying("Done.")
            });
            let mut child = spawn(scratch, &["run", "--model=m", "--base-url", &mock.url]);
            wait_until(|| is_asked.load(Ordering::Relaxed));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        Fate::JournalCut | Fate::CsvCut => {
            assert_eq!(run(scratch, good, &[]), 0);
            let domain = ["calendar", "multi_domain"][dice.usize(..2)];
            let [journal, table] = ["_journal.jsonl", ".csv"]
                .map(|it| files_ending(scratch, domain, it).pop().unwrap());
            if fate == Fate::CsvCut {
                fs::remove_file(&journal).unwrap();
            }
            let path = if fate == Fate::CsvCut { &table } else { &journal };
            let bytes = fs::read(path).unwrap();
            fs::write(path, &bytes[..dice.usize(..bytes.len() * 2 / 3)]).unwrap();
            return vec![journal, table];
        }
    }
    Vec::new()
}

#[test]
fn a_gate_judges_the_later_run_whatever_the_time_zone() {
    let scratch = Scratch::bakery_without_runs();
    for (mock, zone, code) in [(playing_keys(&scratch, 0), "JST-9", 0), (refusing(), "UTC0", 3)] {
        let flags = ["run", "--model=m", "--max-attempts=1", "--base-url", &mock.url];
        scratch.command(env!("CARGO_BIN_EXE_workbench"), &flags).env("TZ", zone).output().unwrap();
        assert_eq!(scratch.run(&GATE).code, code);
    }
    // Without a gate, the older run's score is not shown as if nothing had come after it.
    assert_has(&scratch.says(&["evaluate"]), &["The newest run finished no episode"]);
    assert_has(&scratch.ok(&["evaluate", "--format=junit"]), &["<failure", "finished no episode"]);
}

#[test]
fn a_gate_does_not_pass_on_what_a_suite_once_asked() {
    let scratch = Scratch::bakery_without_runs();
    let mock = playing_keys(&scratch, 0);
    assert_eq!([run(&scratch, &mock, &[]), run(&scratch, &mock, &["--name=base"])], [0, 0]);
    let tasks = scratch.read(CALENDAR_TASKS);
    scratch.write(CALENDAR_TASKS, tasks.replace("Cancel my next", "Call off my next"));
    for gate in [&GATE[..], &["compare", "base", "m", "--check"]] {
        let outcome = scratch.run(gate);
        assert_eq!(outcome.code, 3, "{}", outcome.stderr);
        assert_has(&outcome.stdout, &["as it is today"]);
    }
    let earlier = scratch.rows("select distinct suite from runs");
    scratch.ok(&[&GATE[..], &["--suite", &earlier]].concat());
    assert_eq!(run(&scratch, &playing_keys(&scratch, 0), &[]), 0);
    scratch.ok(&GATE);
}
