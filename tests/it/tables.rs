//! Plain tables of scores, and what the import and the reports do for any other harness's runs.

use std::fs;
use std::path::{Path, PathBuf};

use workbench::benchmark::{PartEpisode, Reader, RunPart, Score};
use workbench::{Export, InputError, Options, ToolSelection, TranscriptLine, Workspace};

use crate::support::{HASTY, Scratch, assert_has, gunzip, gzip};

const RUNS: &str = "select suite, model, score, num_episodes from run_scores order by all";
const KEY: &str = "sk-kept-in-a-configuration";

/// Reads a `.chat` file, whose first line is a key and whose others are each an answer. `yes` is right.
struct Chats;

impl Reader for Chats {
    fn name(&self) -> &'static str {
        "chats"
    }

    fn format_name(&self) -> Option<&'static str> {
        Some("chat logs")
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        (path.extension()? == "chat").then(|| vec![path.to_owned()])
    }

    fn read(&self, path: &Path) -> Result<Vec<RunPart>, InputError> {
        let mut episodes = Vec::new();
        for (at, answer) in fs::read_to_string(path).unwrap().lines().skip(1).enumerate() {
            let mut episode = PartEpisode::new(at.to_string(), 1);
            episode.task.request = Some("Is it so?".to_owned());
            episode.messages.push(TranscriptLine::said("assistant", answer));
            episode.scores.push(Score::new("match", if answer == "yes" { 1.0 } else { 0.0 }));
            episode.usage.billed_usd = Some(0.1);
            episode.set_end("2026-03-10T08:00:00Z".parse().ok());
            episodes.push(episode);
        }
        Ok(vec![RunPart {
            benchmark: "db".to_owned(),
            suite: "chats".to_owned(),
            task_set: "chats".to_owned(),
            run_id: "chats/parrot/first".to_owned(),
            model: "parrot".to_owned(),
            scorer: "match".to_owned(),
            episodes,
            ..RunPart::default()
        }])
    }
}

fn open(scratch: &Scratch) -> Workspace {
    Workspace::open(scratch.root(), Options::default().without_built_in().reader(Chats)).unwrap()
}

type ScoreOfTask = fn(u32) -> Option<f64>;

/// A table in which each model has a score for the tasks 0 to 99, unless its function gives none.
fn hundred_tasks(scratch: &Scratch, models: &[(&str, ScoreOfTask)]) {
    let mut table = "model,task_id,score\n".to_owned();
    for (model, score_of) in models {
        for task in 0..100 {
            let score = score_of(task).map(|it| it.to_string()).unwrap_or_default();
            table += &format!("{model},{task},{score}\n");
        }
    }
    scratch.write("quiz.csv", table);
    scratch.ok(&["import", "quiz.csv"]);
}

#[test]
fn a_gate_speaks_on_the_scores_own_scale() {
    let scratch = Scratch::empty();
    hundred_tasks(
        &scratch,
        &[
            ("old", |_| Some(70.0)),
            ("worse", |task| Some(f64::from(66 + task % 2))),
            ("noisy", |task| Some(f64::from(60 + 20 * (task % 2)))),
        ],
    );
    assert_has(
        &scratch.fails_check(&["compare", "old", "worse", "--check"]),
        &["score. The fall of 3.5 is significant."],
    );
    assert_has(
        &scratch.ok(&["compare", "old", "noisy", "--check"]),
        &["would show one of about 2.8 four times"],
    );
}

#[test]
fn a_rank_never_contradicts_the_score_beside_it() {
    let scratch = Scratch::empty();
    // `whole` wins on the 50 tasks that both have, and has the lower mean.
    hundred_tasks(
        &scratch,
        &[
            ("whole", |task| Some(f64::from(task < 50))),
            ("half", |task| (task < 50).then_some(f64::from(task < 30))),
        ],
    );
    let ranks = "select model, score, rank_best, rank_worst from run_scores order by all";
    assert_eq!(scratch.rows(ranks), "half,0.6,1,2 | whole,0.5,1,2");
}

#[test]
fn marks_that_never_reach_one_leave_no_task_unsolved() {
    let scratch = Scratch::empty();
    hundred_tasks(&scratch, &[("a", |_| Some(0.4)), ("b", |_| Some(0.7))]);
    assert_eq!(scratch.rows("select count(*), count(is_unsolved) from task_stats"), "100,0");
}

#[test]
fn a_table_is_known_by_its_content_and_refused_if_it_would_be_counted_wrongly() {
    let scratch = Scratch::empty();
    scratch.write("lines.json", "{\"task_id\": 1, \"score\": 1}\n{\"task_id\": 2, \"score\": 0}\n");
    scratch.ok(&["query", "select 1 as task_id, 1 as score", "-o", "columns.parquet"]);
    fs::rename(scratch.path("columns.parquet"), scratch.path("columns.pq")).unwrap();
    scratch.ok(&["import", "lines.json", "columns.pq"]);
    assert_eq!(scratch.rows(RUNS), "columns,columns,1.0,1 | lines,lines,0.5,2");

    scratch.write("mixed.csv", "task,task_id,score\ngsm8k,0,1\nmmlu,0,0\n");
    assert_has(&scratch.fails(&["import", "mixed.csv"]), &["row 2", "rename it `suite`"]);
    let long_ids =
        [1, 2].map(|last| format!("{{\"task_id\": 10000000000000000000{last}, \"score\": 1}}\n"));
    scratch.write("long.jsonl", long_ids.concat());
    scratch.write("long.csv", "task_id,score\n1.23457E+15,1\n1.23457E+15,0\n");
    for file in ["long.jsonl", "long.csv"] {
        assert_has(&scratch.fails(&["import", file]), &[file, "is a rounded number"]);
    }
    scratch.write("huge.csv", "task_id,score\n0,1e308\n");
    assert_has(&scratch.fails(&["import", "huge.csv"]), &["huge.csv", "limit of 1e9"]);
}

#[test]
fn a_table_gives_the_same_episodes_however_it_was_saved() {
    let scratch = Scratch::empty();
    scratch.write("in/clean.csv", "task_id,trial,score\n1,1,1\n1,2,0\n2,1,0.5\n2,2,\n");
    scratch.write(
        "in/excel.csv",
        "\u{feff}Scores;\r\nTask ID; Score \r\n1;TRUE\r\n1;FALSE\r\n2;0,5\r\n2;#N/A\r\n;\r\n",
    );
    scratch.write(
        "in/pandas.csv.gz",
        gzip(",id,trial,reward\n0,1.0,0,1.0\n1,1.0,1,0.0\n2,2.0,0,0.5\n3,2.0,1,\n"),
    );
    scratch.write(
        "in/answers.tsv",
        "task\tanswer\tcorrect\n1\ta\t100%\n1\tb\t0%\n2\tc\t50 %\n2\td\tNA\n",
    );
    scratch.write(
        "in/lines.jsonl",
        r#"{"task": 1, "score": true, "correct": "Paris"}
           {"task": 1, "score": 0}
           {"task": 2, "score": 0.5}
           {"task": 2}"#,
    );
    let rows = "from (values (1, 1.0), (1, 0.0), (2, 0.5), (2, null)) as it(task_id, score)";
    assert_has(&scratch.says(&["import", "in", "--suite=quiz"]), &["imported 20 episodes"]);
    scratch.ok(&["query", rows, "-o", "columns.parquet"]);
    scratch.ok(&["import", "columns.parquet", "--suite=quiz"]);

    let episodes = "select suite, task_id, trial, score, count(distinct model) from items group by all order by all";
    assert_eq!(
        scratch.rows(episodes),
        "quiz,1,1,1.0,6 | quiz,1,2,0.0,6 | quiz,2,1,0.5,6 | quiz,2,2,,6"
    );
    assert_eq!(
        scratch.rows("select distinct score, num_episodes, num_planned from run_scores"),
        "0.5,3,4"
    );
    scratch.fails_check(&["evaluate", "--min-correct=10"]);
}

#[test]
fn a_file_that_cannot_be_counted_is_refused_with_the_cause() {
    let scratch = Scratch::empty();
    let mut workspace = open(&scratch);
    for (name, content, cause) in [
        ("a.csv", "task_id,accuracy\n1,1\n", "lacks the column `score`"),
        ("a.jsonl", r#"{"question": 1, "score": 1}"#, "lacks the column `task_id`"),
        ("a.json", r#"{"results": []}"#, "chat logs, tables with the columns"),
        ("a.csv", "task_id,score\n", "no rows"),
        ("a.csv", "task_id,score\n1,1\n2,good\n", "row 2 (line 3): `score` is `good`"),
        ("a.csv", "task_id,score\n1,\"1,000\"\n", "decimals or thousands"),
        ("a.csv", "task_id,score\n1,1\n,1\n", "`task_id` is empty"),
        ("a.csv", "task_id,score\n1,1\nAverage,1\n", "sums up the other rows"),
        ("a.csv", "model,task_id,score\nm,1,1\n,2,1\n", "`model` is empty"),
        ("a.csv", "task_id,trial,score\n1,1,1\n1,1,0\n", "trial 1 twice, first in row 1"),
    ] {
        scratch.write(name, content);
        let error = workspace.import(scratch.path(name), None).unwrap_err();
        assert_has(&error.to_string(), &[name, cause]);
    }
    let error = workspace.import_as(scratch.path("a.jsonl"), "m", ToolSelection::All, Some("new"));
    assert_has(&error.unwrap_err().to_string(), &["lacks the column `task_id`"]);
}

#[test]
fn an_edit_or_a_new_name_replaces_a_tables_runs_and_nothing_else_does() {
    let scratch = Scratch::empty();
    scratch.write("my quiz.v2.csv", "task_id,score\na,1\nb,0\n");
    scratch.ok(&["import", "my quiz.v2.csv"]);
    assert_eq!(scratch.rows(RUNS), "my quiz.v2,my quiz.v2,0.5,2");
    scratch.ok(&["import", "my quiz.v2.csv", "--model=wren", "--suite=quiz"]);
    scratch.write("my quiz.v2.csv", "task_id,score\na,1\n");
    scratch.ok(&["import", "my quiz.v2.csv"]);
    assert_eq!(scratch.rows(RUNS), "quiz,wren,1.0,1");

    scratch.write("my quiz.v2.csv", "task_id,score\na,0\n");
    scratch.ok(&["import", "my quiz.v2.csv", "--model=lark"]);
    scratch.write("both.csv", "suite,model,task_id,score\nquiz,wren,a,0\nexam,wren,a,1\n");
    assert_has(&scratch.says(&["import", "both.csv", "--model=x"]), &["`--model` is not used"]);
    let all = "exam,wren,1.0,1 | quiz,lark,0.0,1 | quiz,wren,0.0,1 | quiz,wren,1.0,1";
    assert_eq!(scratch.rows(RUNS), all);
    // Neither of wren's two runs is known to be the newer.
    scratch.fails_check(&["evaluate", "--suite=quiz", "--models=wren", "--min-correct=50"]);

    scratch.ok(&["remove", "exam"]);
    assert_eq!(scratch.rows(RUNS), all.replace("exam,wren,1.0,1 | ", ""));
    scratch.ok(&["import", "both.csv"]);
    assert_eq!(scratch.rows(RUNS), all);
}

#[test]
fn a_table_takes_nothing_from_the_suites_that_are_scored_here() {
    let scratch = Scratch::bakery();
    scratch.write("in/scores.csv", "suite,task_id,score\nbakery,a,1\nstarter,a,1\ndb,a,1\n");
    scratch.write("in/results.csv", scratch.read(HASTY));
    scratch.write("in/data/labels.csv", "run,task_id,label,score\nx,a,odd,1\n");
    scratch.write("in/goals.jsonl", r#"{"id": 1, "reward": 1, "steps": []}"#);
    scratch.ok(&["query", "from items", "-o", "in/items.csv"]);
    let said = scratch.says(&["import", "in"]);
    assert_has(&said, &["4 files are left out", "of `imported-bakery`", "imported 3 episodes"]);
    assert_eq!(said.matches("left out").count(), 1);
    let listed = scratch.says(&["import", "in", "--list-left-out"]);
    assert_has(&listed, &["`in/results.csv` is left out; `workbench import FILE --model NAME`"]);
    assert_eq!(listed.matches("left out").count(), 4);

    let suites = "select suite, count(*) from run_scores group by all order by all";
    assert_eq!(scratch.rows(suites), "bakery,2 | db,1 | imported-bakery,1 | imported-starter,1");
    assert_has(&scratch.ok(&["evaluate", "--suite=db"]), &["Suite db", "100.0%"]);
    fs::remove_dir_all(scratch.path("data")).unwrap();
    assert_eq!(scratch.rows(suites), "bakery,1 | db,1 | imported-starter,1");
}

#[test]
fn a_bundle_has_a_logs_runs_under_their_new_names_and_not_its_key() {
    let scratch = Scratch::empty();
    scratch.write("first.chat", format!("{KEY}\nyes\nno\n"));
    let mut workspace = open(&scratch);
    workspace.import(scratch.path("first.chat"), None).unwrap();
    workspace
        .import_as(scratch.path("first.chat"), "tuned", ToolSelection::All, Some("quiz"))
        .unwrap();
    fs::remove_file(scratch.path("first.chat")).unwrap();
    let run = workspace.reports().find_run("tuned", None).unwrap();
    assert_eq!(run.run_id, "quiz/tuned/chats/parrot/first");
    workspace.export_bundle(&[run], &Export::to(scratch.path("runs.tar.gz"))).unwrap();
    drop(workspace);
    assert!(!gunzip(scratch.path("runs.tar.gz")).contains(KEY));

    let other = Scratch::empty();
    other.ok(&["import", &scratch.arg("runs.tar.gz")]);
    assert_eq!(other.rows(RUNS), "quiz,tuned,0.5,2");
    let everything = "select items.* exclude (episode_id), task, content, run_timestamp from items \
        inner join messages using (episode_id) inner join runs on runs.run_id = items.run_id \
        inner join tasks on tasks.task_id = items.task_id order by all";
    assert_has(&other.rows(everything), &["Is it so?,yes,2026-03-10_08-00-00"]);
    assert_eq!(other.rows(everything), scratch.rows(everything));
}

#[test]
fn every_report_takes_any_names_scorers_and_scale() {
    let scratch = Scratch::empty();
    let table = "model,task_id,score,correct,cost_usd\n\
        lab/big 1.5,a/1,9,true,$0.25\nlab/big 1.5,b 2,0.5,true,$0.25\n\
        small,a/1,1,true,0\nsmall,b 2,0,false,0\n";
    scratch.write("judged.csv", table);
    scratch.ok(&["import", "judged.csv", "--suite=my/judge 1.0"]);

    // One score of 9 shows that the other run's 0.5 is no rate either.
    assert_has(&scratch.ok(&["evaluate"]), &["4.750", "0.500"]);
    assert_has(
        &scratch.fails_check(&["evaluate", "--min-correct=40"]),
        &["2 of 2", "not all from 0 to 1"],
    );
    assert_has(&scratch.fails(&["explain", "small"]), &["neither pass nor fail"]);
    assert_eq!(scratch.rows("select count(*) from failures"), "0");
    scratch.ok(&["evaluate", "--rules=correct", "--min-correct=50"]);
    assert_has(
        &scratch.ok(&["evaluate", "--rules=correct", "--format=junit"]),
        &["failures=\"1\""],
    );
    assert_has(&scratch.ok(&["explain", "lab/big 1.5", "b 2", "--rules=correct"]), &["reward 1"]);
    assert_has(&scratch.ok(&["costs"]), &["$0.50", "$0.00"]);

    scratch.ok(&["figures"]);
    assert_has(&scratch.read("retro/figs/score_intervals.csv"), &["lab/big 1.5,4.75"]);
    assert_has(&scratch.says(&["report"]), &["4 episodes"]);
    assert_has(&scratch.says(&["export", "parquet"]), &["4 rows"]);
    scratch.ok(&["export", "eee", "-o", "eee"]);
    let files = walkdir::WalkDir::new(scratch.path("eee/data/my_judge_1.0/lab/big_1.5"));
    let mut paths = files.into_iter().map(|it| it.unwrap().into_path());
    let summary = paths.find(|it| it.extension().is_some_and(|it| it == "json")).unwrap();
    assert_has(&fs::read_to_string(summary).unwrap(), &["\"max_score\": 9.0"]);
}

#[test]
fn scores_on_a_small_scale_keep_their_digits_and_ranks_and_never_pass() {
    let scratch = Scratch::empty();
    let mut table = "model,task_id,score\n".to_owned();
    for (model, step) in [("high", 6.0e-5), ("low", 6.5e-5)] {
        for task in (0..40).chain(0..40) {
            table += &format!("{model},q{task},{}\n", -step * (1.0 + f64::from(task % 5) / 10.0));
        }
    }
    scratch.write("loss.csv", table);
    scratch.ok(&["import", "loss.csv"]);
    assert_has(&scratch.ok(&["evaluate"]), &["-7.20e-5", "-7.80e-5", "high is first"]);
    assert_has(&scratch.ok(&["compare", "high", "low"]), &["+6.00e-6"]);
    assert_has(&scratch.ok(&["explain", "high", "q1"]), &["Verdict: none"]);
    let trials = "select (select count(*) from trial_results where suite = 'loss'), count(*) from trial_results_of(['high'])";
    assert_eq!(scratch.rows(trials), "0,0");
}

#[test]
fn a_task_has_one_cluster_and_without_one_stands_alone() {
    let scratch = Scratch::empty();
    scratch.write("quiz.csv", "task_id,score,cluster\n1,1,\n1,0,x\n2,1,\n3,0,2\n");
    scratch.ok(&["import", "quiz.csv"]);
    let clusters = "select task_id, cluster from tasks where suite = 'quiz' order by all";
    assert_eq!(scratch.rows(clusters), "1,x | 2,task 2 | 3,2");
    scratch.write("quiz.csv", "task_id,score,cluster\n1,1,x\n1,0,y\n");
    assert_has(&scratch.fails(&["import", "quiz.csv"]), &["task `1` has another `cluster`"]);
}
