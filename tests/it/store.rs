//! The store's file: held, damaged, too new, or shared with the user's own tables.

use std::fs;
use std::process::Stdio;

use duckdb::Connection;
use insta::assert_snapshot;
use workbench::{Options, Workspace};

use crate::support::{HASTY, SCORES, Scratch};

const BOTH_RUNS: &str = "scripted-careful,6,6 | scripted-hasty,6,2";

fn edit_store(scratch: &Scratch, sql: &str) {
    Connection::open(scratch.path("workbench.duckdb")).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn a_new_scorer_rescores_from_stored_actions_and_keeps_the_users_tables() {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &Scratch::bakery().arg("")]);
    edit_store(
        &scratch,
        "create table notes as select 'mine'; update internal.verdicts set correct = false; \
         update internal.state set engine_hash = 'older'",
    );
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
    assert_eq!(scratch.rows("from notes"), "mine");
}

#[test]
fn a_store_from_a_later_release_is_left_alone() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    edit_store(&scratch, "update internal.state set schema_version = 99");
    assert_snapshot!(scratch.fails(&["evaluate"]), @"
    error: the store `./workbench.duckdb` has schema version 99, and this release reads up to 1

    hint: upgrade, or use another with `--store FILE`
    ");
}

#[test]
fn a_damaged_store_is_set_aside() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    let whole = fs::read(scratch.path("workbench.duckdb")).unwrap();
    for (number, damaged) in [(1, &b"garbage"[..]), (2, &whole[..20_000]), (3, &[])] {
        scratch.write("workbench.duckdb", damaged);
        assert!(scratch.says(&["evaluate"]).contains("the store is damaged"));
        assert!(
            fs::read(scratch.path(&format!("workbench.duckdb.damaged-{number}"))).unwrap()
                == damaged
        );
    }
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);

    scratch.write("notes.txt", "mine");
    assert!(
        scratch.fails(&["--store", "notes.txt", "evaluate"]).contains("it is not a DuckDB file")
    );
    assert_eq!(scratch.read("notes.txt"), "mine");
}

#[test]
fn while_a_reader_holds_the_store_its_last_state_answers() {
    let scratch = Scratch::bakery();
    let reader = Workspace::open(scratch.root(), Options::default()).unwrap();
    fs::remove_file(scratch.path(HASTY)).unwrap();
    let outcome = scratch.run(&["query", "--format=csv", "select count(*) as n from episodes"]);
    assert_eq!(outcome.stdout, "n\n12\n");
    assert!(outcome.stderr.contains("latest changes are left out"), "{}", outcome.stderr);
    drop(reader);
    assert_eq!(scratch.rows("select count(*) from episodes"), "9");
}

#[test]
fn a_writer_that_holds_the_store_is_named() {
    let scratch = Scratch::bakery();
    let _writer = Connection::open(scratch.path("workbench.duckdb")).unwrap();
    let error = scratch.fails(&["evaluate"]);
    assert!(error.contains(&format!("(process {})", std::process::id())), "{error}");
}

#[test]
fn commands_that_start_together_share_one_new_store() {
    let scratch = Scratch::bakery();
    let start = |_| {
        let mut command = scratch.command(
            env!("CARGO_BIN_EXE_workbench"),
            &["query", "--format=csv", "select count(*) as n from episodes"],
        );
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in [(); 4].map(start) {
        let outcome = scratch.outcome(child.wait_with_output().unwrap());
        assert_eq!(outcome.stdout, "n\n12\n", "{}", outcome.stderr);
    }
}
