//! The store follows its workspace.

use std::fs;

use insta::assert_snapshot;

use crate::support::{
    CALENDAR_TASKS, CANCEL_NEXT, HASTY, SCORES, STAMP, Scratch, copy_folder, gzip,
};

#[test]
fn changed_and_deleted_files_are_followed() {
    let scratch = Scratch::bakery();
    assert_eq!(scratch.rows(SCORES), "scripted-careful,6,6 | scripted-hasty,6,2");
    let stored = fs::read(scratch.path("workbench.duckdb")).unwrap();
    scratch.ok(&["evaluate"]);
    assert!(
        fs::read(scratch.path("workbench.duckdb")).unwrap() == stored,
        "an unchanged workspace is not written"
    );

    scratch.replace(HASTY, "00000001", "00000000");
    assert_eq!(scratch.rows(SCORES), "scripted-careful,6,6 | scripted-hasty,6,3");
    scratch.write(&format!("{HASTY}.gz"), gzip(format!("task,function_calls\n{CANCEL_NEXT},[]\n")));
    assert_eq!(scratch.rows(SCORES), "scripted-careful,6,6 | scripted-hasty,4,2");
    fs::remove_dir_all(scratch.path("data/results/calendar")).unwrap();
    assert_eq!(scratch.rows(SCORES), "scripted-careful,3,3 | scripted-hasty,3,2");
}

#[test]
fn a_bad_file_is_reported_each_time_and_blocks_no_other() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    scratch.replace(HASTY, CANCEL_NEXT, "Something else");
    scratch.write("data/results/calendar/notes.csv", "a,b\n");
    scratch.write_results(
        &format!("data/results/calendar/new_all_{STAMP}"),
        "bakery",
        &[(CANCEL_NEXT, vec![])],
    );
    assert_eq!(scratch.rows(SCORES), "new,1,0 | scripted-careful,6,6 | scripted-hasty,3,2");
    assert_snapshot!(scratch.fails(&["evaluate", "--strict"]), @"
    warning: `data/results/calendar/notes.csv`: the name of a results file must be `MODEL_all_YYYY-MM-DD_HH-MM-SS.csv`, with `all` or `domains`; `workbench import FILE --model NAME` takes any name
    warning: `data/results/calendar/scripted-hasty_all_2024-03-14_09-00-00.csv`, row 1 (line 2): the task `Something else` is not in suite `bakery`
    error: the workspace has problems, and `--strict` was given
    ");
    scratch.fails(&["import", HASTY]);
    assert_eq!(scratch.rows("select count(problem) from sources"), "2");
}

#[test]
fn a_broken_key_loads_flagged_and_cannot_be_scored_against() {
    let scratch = Scratch::bakery();
    scratch.replace(CALENDAR_TASKS, "duration=", "minutes=");
    scratch.write(
        "data/processed/tasks_and_outcomes/mine/chores.csv",
        "task,outcome\nRest,[]\nWork,oops\n",
    );
    assert_snapshot!(scratch.says(&["evaluate"]), @"
    warning: suite `bakery` has a broken answer key: `data/processed/tasks_and_outcomes/calendar_tasks_and_outcomes.csv`, row 3 (line 4): action 1 of the answer key fails: `calendar.create_event` has no parameter `minutes`; it takes `event_name`, `participant_email`, `event_start`, `duration`
    warning: suite `mine` has a broken answer key: `data/processed/tasks_and_outcomes/mine/chores.csv`, row 2 (line 3): `outcome` is not a list of strings (expected a list such as `[]` or `['text']`): oops
    warning: `data/results/calendar/scripted-careful_all_2024-03-14_09-00-00.csv`, row 3 (line 4): task `calendar-002` has a broken answer key: `data/processed/tasks_and_outcomes/calendar_tasks_and_outcomes.csv`, row 3 (line 4): action 1 of the answer key fails: `calendar.create_event` has no parameter `minutes`; it takes `event_name`, `participant_email`, `event_start`, `duration`
    warning: `data/results/calendar/scripted-hasty_all_2024-03-14_09-00-00.csv`, row 3 (line 4): task `calendar-002` has a broken answer key: `data/processed/tasks_and_outcomes/calendar_tasks_and_outcomes.csv`, row 3 (line 4): action 1 of the answer key fails: `calendar.create_event` has no parameter `minutes`; it takes `event_name`, `participant_email`, `event_start`, `duration`
    ");
    assert_eq!(
        scratch.rows("select task_id from tasks where key_error is not null order by all"),
        "calendar-002 | chores-001"
    );
    assert_eq!(scratch.rows(SCORES), "scripted-careful,3,3 | scripted-hasty,3,2");
}

#[test]
fn a_corrected_key_rescores_its_runs_under_the_same_name() {
    let scratch = Scratch::bakery();
    scratch.ok(&["evaluate"]);
    scratch.replace(CALENDAR_TASKS, "18 13:00", "18T13:00");
    assert_eq!(
        scratch.says(&["evaluate"]),
        "note: suite `bakery` has changed, so its runs are scored again\n"
    );
    assert_eq!(scratch.rows(SCORES), "scripted-careful,6,5 | scripted-hasty,6,3");
    assert_eq!(scratch.rows("select suite from suites"), "bakery");
}

#[test]
fn a_workspace_can_move_with_its_store() {
    let (first, second) = (Scratch::bakery(), Scratch::empty());
    first.ok(&["evaluate"]);
    copy_folder(first.root(), second.root());
    fs::remove_file(second.path(HASTY)).unwrap();
    assert_eq!(second.rows(SCORES), "scripted-careful,6,6 | scripted-hasty,3,2");
}

#[test]
fn with_a_store_elsewhere_the_workspace_is_not_written() {
    let (scratch, workspace) = (Scratch::empty(), Scratch::bakery());
    scratch.ok(&[
        "-C",
        &workspace.arg(""),
        "--store",
        "it's/sandbox.duckdb",
        "query",
        "from sandbox.emails",
    ]);
    assert_eq!(fs::read_dir(workspace.root()).unwrap().count(), 1);
    assert!(scratch.ok(&["--store", "it's/sandbox.duckdb", "evaluate"]).contains("scripted-hasty"));
}

#[test]
fn a_run_that_no_longer_fits_its_suite_stays_whole() {
    let scratch = Scratch::bakery();
    let runs = "select suite = 'bakery', num_episodes from runs";
    scratch.ok(&["evaluate"]);
    for (from, to) in [(CANCEL_NEXT, "Drop it"), ("Drop it", "Drop it"), ("Drop it", "Skip it")] {
        scratch.replace(CALENDAR_TASKS, from, to);
        assert_eq!(scratch.rows(runs), "false,6 | false,6");
    }
    scratch.replace(CALENDAR_TASKS, "Skip it", CANCEL_NEXT);
    assert_eq!(scratch.rows(runs), "true,6 | true,6");
}

#[test]
fn a_suite_in_a_subfolder_has_the_clock_of_the_one_above() {
    let scratch = Scratch::bakery();
    scratch.write("data/processed/tasks_and_outcomes/mine/chores.csv", "task,outcome\nRest,[]\n");
    assert_eq!(scratch.rows("select distinct clock from suites"), "2024-03-14 00:00:00");
}
