//! `data/labels.csv`

use std::fs;

use crate::support::{CANCEL_NEXT, STAMP, Scratch, assert_has};

const FILE: &str = "data/labels.csv";
const LABELS: &str = "select model, task_id, label, note from labels order by all";

#[test]
fn labels_follow_their_file_and_show_in_explain() {
    let scratch = Scratch::bakery();
    scratch.write(
        FILE,
        "\u{feff}Run;Task ID;Label;Trial;Note\r\n\
         scripted-hasty;calendar-000; wrong event ;1.0;'=took the later one\r\n\
         scripted-careful/all;calendar-000;fine;;\r\n\
         scripted-hasty;calendar-001;;;\r\n\
         \r\n\
         scripted-hasty;calendar-9;lost;;\r\n\
         scripted-hasty;calendar-000;lost;2;\r\n\
         nobody;calendar-000;lost;;\r\n",
    );
    assert_eq!(
        scratch.rows(LABELS),
        "scripted-careful,calendar-000,fine, | scripted-hasty,calendar-000,wrong event,=took the later one"
    );
    assert_eq!(scratch.rows("select line from unmatched_labels"), "6 | 7 | 8");
    let episode = scratch.run(&["explain", "scripted-hasty", "calendar-000"]);
    assert_has(&episode.stdout, &["Your labels\n  wrong event\n    =took the later one\n"]);
    assert_has(
        &episode.stderr,
        &[
            "warning: `data/labels.csv`, row 4 (line 6): run `bakery/scripted-hasty/all/",
            "no episode of `calendar-9`",
            "no trial 2 of `calendar-000`",
            "(line 8): there is no run or model `nobody`",
        ],
    );
    let json = scratch.ok(&["explain", "scripted-careful", "calendar-000", "--format=json"]);
    assert_has(&json, &[r#""user_labels":[{"label":"fine","note":null}]"#]);
    assert_has(&scratch.ok(&["explain", "scripted-hasty"]), &["Your labels", "wrong event"]);
    assert_has(&scratch.ok(&["explain", "scripted-careful"]), &["failed no task", "fine"]);

    scratch.write(FILE, "run,label\nscripted-hasty,lost\n");
    assert_has(&scratch.says(&["query", LABELS]), &["no column `task_id`"]);
    assert_eq!(scratch.rows(LABELS), "");
    fs::remove_file(scratch.path(FILE)).unwrap();
    assert_eq!(scratch.rows("select count(*) from internal.labels"), "0");
}

#[test]
fn a_label_never_passes_to_a_newer_run() {
    let scratch = Scratch::bakery();
    let older = format!("data/results/calendar/mine_all_{STAMP}");
    scratch.write_results(&older, "bakery", &[(CANCEL_NEXT, vec![])]);
    scratch.write(FILE, "run,task_id,label\nmine,calendar-000,idle\n");
    assert_eq!(scratch.rows(LABELS), "mine,calendar-000,idle,");

    let newer = "data/results/calendar/mine_all_2025-01-01_09-00-00";
    scratch.write_results(newer, "bakery", &[(CANCEL_NEXT, vec!["email.fly()".to_owned()])]);
    let was = format!("this row was about `bakery/mine/all/{STAMP}`");
    assert_has(&scratch.says(&["query", LABELS]), &["(line 2): `mine` could be", &was]);

    fs::remove_file(scratch.path(&format!("{older}.csv"))).unwrap();
    scratch.write(FILE, "run,task_id,label\nmine,calendar-000,new\nmine,calendar-000,idle\n");
    assert_has(&scratch.says(&["query", LABELS]), &["(line 3)", &was]);
    assert_eq!(scratch.rows(LABELS), "mine,calendar-000,new,");
}
