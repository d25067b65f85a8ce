//! The inputs in `tests/cases`, each of which stands for a way in which people really lay out their files.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Scratch, assert_has, copy_folder, gunzip, gzip, reference};

const RUNS: &str = "select model, count(*) as size, sum(correct::integer) as correct from verdicts where rules = '2026' \
                    group by run_id, model order by all";
const SETS: &str = "select agent, task, score, basis from agentbench.scores order by all";

fn copy(scratch: &Scratch, from: &str, to: &str) {
    scratch.write(to, fs::read(scratch.path(from)).unwrap());
}

fn backdate(scratch: &Scratch, path: &str, days: u64) {
    let file = File::options().write(true).open(scratch.path(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(86_400 * days)).unwrap();
}

#[test]
fn importing_a_path_again_drops_no_run() {
    let scratch = Scratch::case("reimport-deletes-run");
    let import = |from: &str, model: &str| {
        copy(&scratch, from, "out.csv");
        scratch.says(&["import", "out.csv", "--model", model])
    };
    import("right.csv", "wren");
    assert_has(&import("wrong.csv", "heron"), &["held other results before", "v2/wren/all/"]);
    assert_eq!(scratch.rows(RUNS), "heron,4,0 | wren,4,4");
    import("wrong.csv", "wren");
    assert_eq!(scratch.rows(RUNS), "heron,4,0 | wren,4,0 | wren,4,4");
    scratch.ok(&["remove", "out.csv"]);
    assert_eq!(scratch.rows(RUNS), "");

    // A file that has only grown is the same run.
    let whole = scratch.read("right.csv");
    scratch.write("half.csv", whole.lines().take(4).collect::<Vec<_>>().join("\n"));
    import("half.csv", "wren");
    import("right.csv", "wren");
    assert_eq!(scratch.rows(RUNS), "wren,4,4");
}

#[test]
fn the_same_results_under_two_paths_are_one_run() {
    let scratch = Scratch::case("same-results-stored-twice");
    scratch.ok(&["import", "answers.csv", "--model", "wren"]);
    copy(&scratch, "answers.csv", "copy.csv");
    backdate(&scratch, "copy.csv", 300);
    assert_has(
        &scratch.says(&["import", "copy.csv", "--model", "wren"]),
        &["copy.csv` has the same results as", "answers.csv"],
    );
    assert_eq!(scratch.rows(RUNS), "wren,4,4");
    assert_has(
        &scratch.says(&["remove", "answers.csv"]),
        &["copy.csv` holds files of the same runs"],
    );
    assert_eq!(scratch.rows(RUNS), "wren,4,4");

    // Two runs that agree in one domain are still two.
    scratch.replace("answers.csv", "00000022", "00000021");
    scratch.ok(&["import", "answers.csv", "--model", "wren"]);
    assert_eq!(scratch.rows(RUNS), "wren,4,3 | wren,4,4");
}

#[test]
fn trials_that_ran_side_by_side_are_not_blended() {
    for targets in [&["runs/seed-1", "runs/seed-2"][..], &["runs"]] {
        let scratch = Scratch::case("parallel-runs-mixed");
        scratch.ok(&[&["import", "--suite=v2"], targets].concat());
        assert_eq!(scratch.rows(RUNS), "kestrel,4,0 | kestrel,4,4");
    }
    // Folders that have no domain in common are halves of one run.
    let scratch = Scratch::case("parallel-runs-mixed");
    scratch.ok(&["import", "--suite=v2", "runs/seed-1/calendar", "runs/seed-2/email"]);
    assert_eq!(scratch.rows(RUNS), "kestrel,4,2");
}

#[test]
fn nested_results_are_found_and_what_is_left_out_is_named() {
    let scratch = Scratch::case("nested-results-not-found");
    assert_eq!(scratch.rows(RUNS), "plover,4,4");
    let results =
        scratch.read("data/results/short-prompt/march/plover/plover_all_2026-03-10_09-00-00.csv");
    scratch.write("data/results/final.csv", &results);
    scratch
        .write("data/results/short-prompt/final.jsonl", r#"{"task": "x", "function_calls": []}"#);
    assert_has(
        &scratch.says(&["evaluate"]),
        &["`data/results/final.csv` is not named like", "short-prompt/final.jsonl"],
    );

    let other = Scratch::empty();
    copy_folder(&scratch.path("data"), &other.path("papers/2026/clone/data"));
    fs::remove_file(other.path("papers/2026/clone/data/results/short-prompt/final.jsonl")).unwrap();
    other.write("papers/notes/table.xlsx", "");
    assert_has(
        &other.says(&["import", "papers"]),
        &["papers/notes/table.xlsx", "clone/data/results/final.csv"],
    );
    assert_eq!(other.rows(RUNS), "plover,4,4");
}

#[test]
fn a_table_of_tallies_is_a_notice_and_a_damaged_results_file_an_error() {
    let scratch = Scratch::case("summary-files-fail-import");
    fs::create_dir(scratch.path("new")).unwrap();
    copy(
        &scratch,
        "data/results/_tallies/dunlin_tally_2026-03-11_09-05-00.csv",
        "data/results/email/tally.csv",
    );
    assert_has(
        &scratch.says(&["-C", "new", "import", "."]),
        &["dunlin_tally", "email/tally.csv", "imported suite `v2`, 4 episodes"],
    );
    assert!(!scratch.says(&["evaluate"]).contains("_tallies"));
    scratch.write(
        "data/results/email/dunlin_all_2026-03-11_09-02-00.csv",
        "task,function_calls\nx,\"[",
    );
    scratch.fails(&["-C", "new", "import", "."]);
}

#[test]
fn an_extra_task_file_is_a_suite_of_its_own() {
    let scratch = Scratch::case("nested-results-not-found");
    let folder = "data/processed/tasks_and_outcomes";
    let subset = scratch
        .read(&format!("{folder}/email_tasks_and_outcomes.csv"))
        .lines()
        .take(2)
        .collect::<Vec<_>>()
        .join("\n");
    scratch.write(&format!("{folder}/warmup_tasks_and_outcomes.csv"), &subset);
    scratch.write(&format!("{folder}/polite.csv"), subset.replace("Delete", "Please delete"));
    scratch.write_results(
        "data/results/polite/tit_all_2026-01-01_00-00-00",
        "v2",
        &[("Please delete the mail about inner tubes", vec![])],
    );
    assert_has(&scratch.says(&["--strict", "evaluate"]), &["`v2+warmup`", "`v2+polite`"]);
    assert_eq!(
        scratch.rows("select suite, model, is_complete from runs order by all"),
        "v2,plover,true | v2+polite,tit,true"
    );

    scratch.write(
        &format!("{folder}/manifest.json"),
        r#"{"domains": ["calendar", "email", "polite"]}"#,
    );
    assert_eq!(scratch.rows("select num_tasks from suites where suite = 'v2'"), "5");
}

#[test]
fn an_item_level_file_is_scored_again_from_its_actions() {
    let scratch = Scratch::case("item-level-file-refused");
    assert!(!scratch.says(&["import", "item_level_results.csv"]).contains("differs"));
    assert_eq!(scratch.rows(RUNS), "curlew,4,0 | godwit,4,4");

    scratch.ok(&["export", "items", "-o", "ours.csv.gz"]);
    assert_has(
        &scratch.says(&["import", "ours.csv.gz", "--model=any"]),
        &["names its own models", "count once"],
    );
    assert_eq!(scratch.rows(RUNS), "curlew,4,0 | godwit,4,4");

    let other = Scratch::case("office");
    other.write(
        "any name.gz",
        gzip(gunzip(scratch.path("ours.csv.gz")).replacen(
            "False,True,False",
            "True,False,False",
            1,
        )),
    );
    assert_has(
        &other.says(&["import", "any name.gz"]),
        &["differs from that of", "in 1 of its 8 rows", "`curlew`"],
    );
    assert_eq!(other.rows(RUNS), "curlew,4,0 | godwit,4,4");
}

#[test]
#[ignore = "needs reference data"]
fn upstreams_item_level_file_gives_upstreams_verdicts() {
    let (scratch, file) = (Scratch::empty(), reference("golden/item_level_upstream_2026.csv.gz"));
    for part in ["data/processed", "data/raw"] {
        copy_folder(reference(&format!("upstream-2026/{part}")).as_ref(), &scratch.path(part));
    }
    assert!(!scratch.says(&["import", &file]).contains("differs"));
    let tally = |table: &str| {
        scratch.rows(&format!("select model, tool_selection, run_group, count(*), sum(correct::integer) from {table} group by all order by all"))
    };
    let stated = tally(&format!("'{file}'"));
    assert_eq!(tally("item_level_results"), stated);
    // The files that it was made from add nothing.
    scratch.ok(&["import", &reference("upstream-2026")]);
    assert_eq!(
        scratch.rows("select max(recency) from runs where model not like 'synthetic%'"),
        "1"
    );
}

#[test]
fn a_workbench_suite_may_have_any_name() {
    let scratch = Scratch::case("suite-named-starter-db");
    assert_has(&scratch.ok(&["explain", "avocet", "calendar-000"]), &["Answer key", "correct"]);
    scratch.ok(&["export", "parquet", "--suite=starter-db"]);
    assert_has(
        &scratch.says(&["run", "--suite=starter-db", "--name=scripted-idle", "--agent-cmd=true"]),
        &["4 of the 4 tasks"],
    );
    let other = Scratch::empty();
    other.ok(&["import", &scratch.arg("")]);
    assert_eq!(other.rows(RUNS), "avocet,2,2 | scripted-idle,4,1");
}

#[test]
#[cfg(unix)]
fn a_question_mark_in_the_path_changes_nothing() {
    let scratch = Scratch::case("question-mark-in-path");
    copy_folder(&scratch.path("data"), &scratch.path("why?/not?/data"));
    scratch.ok(&["-C", "why?/not?", "import", "answers.csv", "--model", "wren"]);
    assert_has(&scratch.ok(&["-C", "why?/not?", "evaluate"]), &["wren", "100.00%"]);
    assert!(!scratch.path("why.wal?").exists());
}

#[test]
fn a_total_row_is_no_model() {
    let scratch = Scratch::case("total-row-read-as-model");
    scratch.write("data/models.csv", scratch.read("data/models.csv") + "total-recall-7b,1,2\n");
    assert_eq!(
        scratch.rows("select model from models where model ilike '%total%'"),
        "total-recall-7b"
    );
}

#[test]
fn a_sandbox_as_a_spreadsheet_saves_it_is_the_same_suite() {
    let hash = "select suite_hash from suites";
    let clean = Scratch::case("office").rows(hash);
    let with = |form: &str| {
        let scratch = Scratch::case("sandbox-forms-refused");
        copy_folder(&scratch.path(form), &scratch.path("data/processed"));
        scratch
    };
    for form in ["exponent", "t-in-time", "slashes"] {
        assert_eq!(with(form).rows(hash), clean, "{form}");
    }
    assert_has(
        &with("day-or-month-first").fails(&["--strict", "evaluate"]),
        &["project_tasks.csv", "row 1", "due_date"],
    );
}

#[test]
fn a_run_is_graded_only_by_the_task_file_that_it_ran_on() {
    let scratch = Scratch::case("graded-against-another-task-file");
    scratch.ok(&["import", "stored", "outputs"]);
    assert_eq!(
        scratch.rows(SETS),
        "finch,kg-dev,100.0,overall.json | robin,kg-dev,, | swift,kg-dev,100.0,samples"
    );
    assert_has(
        &scratch.ok(&["evaluate"]),
        &["other questions than the stored `knowledgegraph/dev.json`"],
    );
    assert!(!scratch.ok(&["explain", "robin", "kg-dev-0"]).contains("tarnwick"));

    let task = |question: &str, id: &str| json!({"question": question, "answer": [{"answer_argument": id}]});
    let theirs = json!([
        task("what colour is the flag of orsland?", "m.0bb1"),
        task("which ship did captain ferro command?", "m.0bb9")
    ]);
    scratch.write("theirs.json", theirs.to_string());
    scratch.ok(&["import", "theirs.json"]);
    // By these labels finch would have 50, so they are not the ones that it had.
    assert_eq!(
        scratch.rows(SETS),
        "finch,kg-dev,100.0,overall.json | robin,kg-dev,50.0,samples | swift,kg-dev,100.0,samples"
    );

    let database = Scratch::case("db-write-shows-only-hashes");
    database.replace("stored/dbbench/dev.jsonl", "price of the bell", "price of the pump");
    database.ok(&["import", "stored", "outputs"]);
    assert_eq!(database.rows(SETS), "snipe,dbbench-dev,,");
}

#[test]
fn a_variant_task_set_is_shown_and_compared_under_its_own_name() {
    let scratch = Scratch::case("variant-task-set-hidden");
    scratch.ok(&["import", "outputs"]);
    assert_has(&scratch.ok(&["evaluate"]), &["os-std-hints", "75.0%", "25.0%"]);
    assert_has(
        &scratch.ok(&["compare", "lark/os-std", "lark/os-std-hints"]),
        &["Both scored 4 tasks", "-50.00"],
    );
    assert_eq!(scratch.rows("select os, variants from agentbench.overall"), "25.0,[]");
}

#[test]
fn a_folder_with_only_errors_has_no_score_and_breaks_nothing() {
    let scratch = Scratch::case("errors-only-folder");
    scratch.ok(&["import", "outputs"]);
    assert_eq!(
        scratch.rows("select agent, withheld from agentbench.scores where score is null"),
        "stint,no sample finished"
    );
    scratch.ok(&["report"]);
    scratch.ok(&["figures"]);
    assert_has(&scratch.read("retro/figs/agentbench_fc_scores.csv"), &["lark"]);

    scratch.write("outputs/2026-03-10-08-00-00/stint/os-std/runs.jsonl", "not,json\n");
    assert_has(
        &scratch.fails(&["import", "outputs"]),
        &["stint/os-std/runs.jsonl", "no line of it"],
    );
}

#[test]
fn release_and_environment_come_from_the_records() {
    let scratch = Scratch::case("fc-fork-read-as-v02");
    let folder = "outputs/2026-03-10-08-00-00/pipit";
    copy(
        &scratch,
        &format!("{folder}/os-std/runs.jsonl"),
        &format!("{folder}/dbx-shell/runs.jsonl"),
    );
    let unknown = json!({"index": 0, "output": {"status": "completed", "result": {"grade": "A"}, "history": []}});
    scratch.write(&format!("{folder}/osworld/runs.jsonl"), unknown.to_string());
    scratch.ok(&["import", "outputs"]);
    assert_eq!(
        scratch.rows("select suite, task, environment, score from agentbench.scores order by all"),
        "agentbench-fc,dbx-shell,os,50.0 | agentbench-fc,os-std,os,50.0 | agentbench-v0.2,osworld,os,"
    );
    assert_has(
        &scratch.ok(&["explain", "agentbench-fc/pipit", "os-std-0"]),
        &["/srv/box0", "calls answer_action"],
    );
}

#[test]
fn only_a_whole_word_marks_a_training_set() {
    let scratch = Scratch::case("os-std-text");
    scratch.ok(&["import", "outputs"]);
    assert_eq!(
        scratch.rows("select agent, num_planned from agentbench.scores order by all"),
        "knot,144 | ruff,2 | skua,144 | tern,144"
    );
    assert_eq!(
        scratch
            .rows("select agent, os, variants from agentbench.overall order by all")
            .matches("50.0")
            .count(),
        3
    );
}

#[test]
fn an_imported_write_is_explained_by_its_cells() {
    let scratch = Scratch::case("db-write-shows-only-hashes");
    scratch.ok(&["import", "stored", "outputs"]);
    assert_has(
        &scratch.ok(&["explain", "snipe", "dbbench-dev-0"]),
        &["Cause\n  `price` of `bell` is `8.00` and should be `8`"],
    );
}

#[test]
fn printed_csv_and_figures_are_safe_for_a_spreadsheet() {
    let scratch = Scratch::case("question-mark-in-path");
    scratch.ok(&["import", "answers.csv", "--model", "=1+1"]);
    for command in ["evaluate", "costs"] {
        assert_has(&scratch.ok(&[command, "--format=csv"]), &[",'=1+1,"]);
        assert_has(
            &scratch.ok(&[command, "--format=csv", "--spreadsheet-safe=false"]),
            &[",=1+1,"],
        );
    }
    scratch.ok(&["figures"]);
    assert_has(&scratch.read("retro/figs/completion_intervals.csv"), &["'=1+1"]);
    scratch.ok(&["figures", "--spreadsheet-safe=false"]);
    assert!(!scratch.read("retro/figs/completion_intervals.csv").contains("'=1+1"));
}

/// An output folder of four episodes, of which so many earn 1 and the rest a half.
fn write_outputs(scratch: &Scratch, folder: &str, task: &str, num_won: usize) {
    let line = |index: usize| {
        let reward = if index < num_won { 1.0 } else { 0.5 };
        let row = json!({"model": "served", "task": task, "index": index, "status": "completed", "metric_reward": reward});
        format!("{row}\n")
    };
    scratch.write(&format!("outputs/{folder}/results.jsonl"), (0..4).map(line).collect::<String>());
}

#[test]
fn checkpoints_under_one_name_are_runs_of_their_own_and_fcs_shop_is_a_success_rate() {
    let (scratch, other) = (Scratch::empty(), Scratch::empty());
    for (checkpoint, num_won) in [("step-100", 3), ("step-200", 1)] {
        write_outputs(&scratch, &format!("{checkpoint}/shop"), "webshop-std", num_won);
        write_outputs(&scratch, &format!("{checkpoint}/house"), "alfworld-std", num_won);
    }
    scratch.ok(&["import", "outputs"]);
    let scores = "select run_id, environment, score, mean_reward from agentbench.scores where is_latest order by all";
    let expected = "agentbench-fc/served/step-100,hh,87.5, | agentbench-fc/served/step-100,ws,75.0,87.5 | \
        agentbench-fc/served/step-200,hh,62.5, | agentbench-fc/served/step-200,ws,25.0,62.5";
    assert_eq!(scratch.rows(scores), expected);
    assert_has(&scratch.ok(&["evaluate"]), &["served/step-100", "25.0% (mean reward: 62.5%)"]);
    assert_has(&scratch.ok(&["compare", "step-100", "step-200"]), &["+50.00"]);

    scratch.ok(&["export", "bundle", "step-100", "step-200"]);
    other.ok(&["import", &scratch.arg("bundle.tar.gz")]);
    assert_eq!(other.rows(scores), expected);
}

#[test]
fn rollouts_of_a_repeated_task_go_to_its_copies_in_turn() {
    let scratch = Scratch::case("office");
    scratch.write("data/raw/email_addresses.csv", "ona.reed@atlas.com\n");
    let rows = ["00000000", "00000001", "00000000"].map(|id| {
        let call = json!({"name": "calendar_delete_event", "arguments": json!({"event_id": id}).to_string()});
        json!({"responses_create_params": {"input": "Cancel it."}, "ground_truth": [call]})
    });
    let rollout = |row: &serde_json::Value| {
        let (mut line, mut call) = (row.clone(), row["ground_truth"][0].clone());
        call["type"] = json!("function_call");
        let said = json!({"type": "message", "role": "assistant", "content": "Done."});
        line["response"] = json!({"model": "wren", "output": [call, said]});
        line["reward"] = json!(1.0);
        format!("{line}\n")
    };
    scratch.write("sample.jsonl", rows.iter().map(|it| format!("{it}\n")).collect::<String>());
    scratch.write("rollouts.jsonl", rows.iter().chain(&rows).map(rollout).collect::<String>());
    scratch.ok(&["import", "sample.jsonl"]);
    assert!(
        !scratch.says(&["import", "rollouts.jsonl", "--suite=sample"]).contains("differs from")
    );
    let sql = "select num_trials, correct, is_complete from leaderboard where rules = '2026'";
    assert_eq!(scratch.rows(sql), "2,6,true");
}

#[test]
fn only_an_error_about_running_out_is_a_limit() {
    let errors = [
        "Agent stopped due to iteration limit or time limit.",
        "Stopped at the limit of 20 turns",
        "ReadTimeout",
        "JSONDecodeError: Expecting ; delimiter",
        "unexpected keyword argument limit",
        "no runtime output",
    ];
    let sql = format!("select internal.is_limit(unnest(['{}']))", errors.join("', '"));
    assert_eq!(Scratch::case("office").rows(&sql), "true | true | true | false | false | false");
}
