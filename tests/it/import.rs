//! `import` and `remove`.

use std::fs;

use insta::assert_snapshot;

use crate::support::{
    CALENDAR_TASKS, CANCEL_NEXT, HASTY, SCORES, STAMP, Scratch, gzip, lists_csv, repository,
    strings,
};

const BOTH_RUNS: &str = "scripted-careful,6,6 | scripted-hasty,6,2";

#[test]
fn a_checkout_stays_until_it_is_removed() {
    let (scratch, checkout) = (Scratch::bakery_without_runs(), Scratch::bakery());
    let path = checkout.arg("");
    assert_eq!(scratch.says(&["import", &path]), "imported 12 episodes from 4 results files\n");
    let before = scratch.rows("from episodes order by all");
    assert_eq!(scratch.says(&["import", &path]), "nothing new to import\n");
    let said = scratch.says(&["import", &Scratch::bakery().arg("data/results")]);
    assert!(
        said.ends_with("they count once; so do 3 more copies\nnothing new to import\n"),
        "{said}"
    );
    drop(checkout);
    assert_eq!(scratch.rows("from episodes order by all"), before);

    assert!(scratch.says(&["remove", &path]).contains("holds files of the same runs"));
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS, "the second copy holds the same files");
    scratch.ok(&["remove", &format!("bakery/scripted-careful/all/{STAMP}")]);
    assert_eq!(scratch.rows(SCORES), "scripted-hasty,6,2");
    assert_eq!(scratch.rows("select count(*) from internal.verdicts"), "18");
    assert_snapshot!(scratch.fails(&["remove", "bakery"]), @"
    error: `bakery` is read from the workspace's own files

    hint: move them out of `data/`, and their rows go too
    ");
}

#[test]
fn the_2024_layout_is_suite_v1_and_a_namesake_gets_a_longer_name() {
    let scratch = Scratch::bakery_without_runs();
    for event in ["flour tasting", "cake tasting"] {
        let old = Scratch::bakery_without_runs();
        old.replace("data/processed/calendar_events.csv", "flour tasting", event);
        fs::remove_dir_all(old.path("data/processed/tasks_and_outcomes")).unwrap();
        old.write(
            "data/processed/queries_and_answers/email_queries_and_answers.csv",
            "query,answer\nRest,[]\n",
        );
        old.write(
            &format!("data/results/email/old_domains_{STAMP}.csv.gz"),
            gzip("query,function_calls,error\nRest,[],None\n"),
        );
        scratch.ok(&["import", &old.arg("")]);
    }
    let items = "select len(suite), suite[:2], run_group, task_id, correct from item_level_results order by all";
    assert_eq!(
        scratch.rows(items),
        "2,v1,original_2024,email-000,true | 11,v1,original_2024,email-000,true"
    );
    scratch.ok(&["remove", "v1"]);
    assert_eq!(scratch.rows("select count(*) from episodes"), "1");
}

#[test]
fn single_files_and_loose_tasks() {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &Scratch::bakery().arg(HASTY)]);
    scratch.write("five/chores.csv", "task,outcome\nRest,[]\n");
    assert_eq!(scratch.says(&["import", "five"]), "imported suite `five`\n");
    scratch.write("five/errands.csv", "task,outcome\nWalk,[]\n");
    scratch.ok(&["import", "five/errands.csv"]);
    assert_eq!(scratch.rows("select num_tasks from suites where suite = 'five'"), "2");

    let loose = format!("mine_all_{STAMP}.csv");
    scratch.write(&loose, "task,function_calls\nRest,[]\n");
    assert_snapshot!(scratch.fails(&["import", &loose]), @"error: `[ROOT]/mine_all_2024-03-14_09-00-00.csv`: its ground-truth version is `v1` (as for any file without a sidecar), and there is no such suite; the suites are `bakery`, `five`: name one as `ground_truth_version` in the file's sidecar, or import it with `--suite`");
    scratch.ok(&["import", &loose, "--suite", "five"]);
    assert_eq!(scratch.rows(SCORES), "mine,1,1 | scripted-hasty,3,0");
}

#[test]
fn results_wait_for_a_suite_that_is_imported_later() {
    let (scratch, checkout) = (Scratch::bakery(), Scratch::bakery_without_runs());
    fs::remove_dir_all(scratch.path("data/processed")).unwrap();
    assert!(scratch.says(&["query", "select 1"]).contains("there is no such suite"));
    assert_eq!(scratch.says(&["import", &checkout.arg("")]), "imported suite `bakery`\n");
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
}

#[test]
fn a_git_url_is_cloned() {
    let (scratch, origin) = (Scratch::bakery_without_runs(), Scratch::bakery());
    origin.write("rules/theirs.sql", "select 1");
    let commit =
        ["-c", "user.name=Test", "-c", "user.email=test@crumb.test", "commit", "-qm", "Add data"];
    for arguments in [&["init", "-q"][..], &["add", "."], &commit] {
        assert!(origin.command("git", arguments).status().unwrap().success());
    }
    let url = format!("file://{}", origin.arg(""));
    scratch.ok(&["import", &url]);
    assert!(scratch.says(&["import", &url]).ends_with("nothing new to import\n"));
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
    assert_eq!(scratch.rows("select count(*) from sources where kind = 'rules'"), "0");
    scratch.ok(&["remove", &url]);
    assert_eq!(scratch.rows(SCORES), "");
    assert!(scratch.fails(&["import", &format!("{url}/missing")]).contains("error: cannot clone"));
}

#[test]
fn bad_results_are_errors_and_change_nothing() {
    let scratch = Scratch::bakery();
    let everything = "select count(*), (select count(*) from sources) from verdicts";
    let before = scratch.rows(everything);
    let rows = |tasks: &[&str]| {
        lists_csv(
            ["task", "function_calls"],
            &tasks.iter().map(|task| (*task, vec![])).collect::<Vec<_>>(),
        )
    };
    let zipped = gzip(scratch.read(HASTY));
    let name = format!("bad_all_{STAMP}.csv");
    let mut errors = String::new();
    for content in [
        rows(&[CANCEL_NEXT, "Water the plants"]),
        rows(&["cancel my next flour tasting "]),
        rows(&[CANCEL_NEXT, CANCEL_NEXT]),
        rows(&[CANCEL_NEXT, "Make a bar chart of visits from March 12 to March 13"]),
        rows(&[]),
        zipped[..zipped.len() - 4].to_vec(),
        format!("task,function_calls,error\n{CANCEL_NEXT},[],\"time").into(),
        format!("task,function_calls,error\n{CANCEL_NEXT},[]\n").into(),
        format!("task,function_calls\r\n\r\n{CANCEL_NEXT},[print(1)]\r\n").into(),
        format!("task,function_calls\n{CANCEL_NEXT},\n").into(),
        format!("task,calls\n{CANCEL_NEXT},[]\n").into(),
        b"task,function_calls\ncaf\xe9,[]\n".to_vec(),
    ] {
        scratch.write(&name, content);
        errors += &scratch.fails(&["import", &name, "--suite", "bakery"]);
    }
    scratch.write_results(&format!("bad_all_{STAMP}"), "v9", &[(CANCEL_NEXT, strings(&[]))]);
    errors += &scratch.fails(&["import", &name]);
    scratch.write("results.csv", rows(&[CANCEL_NEXT]));
    errors += &scratch.fails(&["import", "results.csv"]);
    assert_snapshot!(errors.replace(&format!("[ROOT]/{name}"), "FILE"), @r#"
    error: `FILE`, row 2 (line 3): the task `Water the plants` is not in suite `bakery`
    error: `FILE`, row 1 (line 2): the task `cancel my next flour tasting ` is not in suite `bakery`; `calendar-000` differs only in spacing, punctuation or case, but the text must be exact
    error: `FILE`, row 2 (line 3): task `calendar-000` is answered twice, first in row 1 (line 2)
    error: `FILE`, row 2 (line 3): task `multi_domain-002` is not in this file's domain, `calendar`; `workbench import FILE --model NAME` takes several
    error: `FILE`: it holds no episodes
    error: `FILE`: the gzip data is cut short or damaged near line 5 (unexpected end of file)
    error: `FILE`, row 1 (line 2): the file ends inside a quoted cell, so it is cut short
    error: `FILE`, row 1 (line 2): it has 2 cells, but the header has 3
    error: `FILE`, row 1 (line 3): `function_calls` is not a list of strings (expected a list such as `[]` or `['text']`): [print(1)]
    error: `FILE`, row 1 (line 2): `function_calls` is empty; write `[]` for no actions
    error: `FILE`: the header has no column `function_calls`
    error: `FILE`: line 2 is not UTF-8; save the file as UTF-8 (in Excel, "CSV UTF-8")
    error: `FILE`: its ground-truth version is `v9`, and there is no such suite; the suites are `bakery`: name one as `ground_truth_version` in the file's sidecar, or import it with `--suite`
    error: `[ROOT]/results.csv`: the name of a results file must be `MODEL_all_YYYY-MM-DD_HH-MM-SS.csv`, with `all` or `domains`; `workbench import FILE --model NAME` takes any name
    "#);
    assert_eq!(scratch.rows(everything), before);
}

#[test]
fn an_imported_run_follows_a_corrected_key_and_outlives_a_reworded_task() {
    let scratch = Scratch::bakery_without_runs();
    let loose = format!("hasty_all_{STAMP}.csv");
    scratch.write(&loose, Scratch::bakery().read(HASTY));
    scratch.ok(&["import", &loose, "--suite", "bakery"]);
    scratch.replace(
        CALENDAR_TASKS,
        "['calendar.delete_event.func(event_id=\"\"00000000\"\")']",
        "['calendar.delete_event.func(event_id=\"\"00000001\"\")']",
    );
    assert_snapshot!(scratch.says(&["evaluate"]), @"note: suite `bakery` has changed, so its runs are scored again");
    assert_eq!(
        scratch.rows("select suite, correct from leaderboard where rules = '2026'"),
        "bakery,1"
    );

    scratch.replace(CALENDAR_TASKS, CANCEL_NEXT, "Drop my next flour tasting");
    assert!(scratch.says(&["evaluate"]).contains("its run stays with the suite as it was"));
    assert_eq!(
        scratch.rows("select suite[:7], correct from leaderboard where rules = '2026'"),
        "bakery-,1"
    );
}

#[test]
fn importing_only_a_corrected_suite_rescores_its_checkouts_runs() {
    let (scratch, checkout) = (Scratch::empty(), Scratch::bakery());
    scratch.ok(&["import", &checkout.arg("")]);
    checkout.replace(CALENDAR_TASKS, "18 13:00", "18T13:00");
    scratch.ok(&["import", &checkout.arg(CALENDAR_TASKS)]);
    assert_eq!(scratch.rows(SCORES), "scripted-careful,6,5 | scripted-hasty,6,3");
}

#[test]
fn an_archive_may_hold_several_workspaces() {
    let (scratch, mut archive) = (Scratch::bakery_without_runs(), tar::Builder::new(Vec::new()));
    for folder in ["first", "second"] {
        archive.append_dir_all(folder, repository().join("examples/bakery")).unwrap();
    }
    scratch.write("both.tar.gz", gzip(archive.into_inner().unwrap()));
    scratch.ok(&["import", "both.tar.gz"]);
    assert_eq!(scratch.rows(SCORES), BOTH_RUNS);
    scratch.ok(&["remove", "both.tar.gz"]);
    assert_eq!(scratch.rows(SCORES), "");
}
