//! Every benchmark goes through the same commands, and has the same score wherever it is shown.

use std::fs;

use serde_json::{Value, json};
use workbench::{Options, Workspace};

use crate::mock::{Mock, Reply, calling, saying};
use crate::outside_benchmark::Guessing;
use crate::report::unpacked;
use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has};

/// A benchmark, and a model that knows how to do one of its tasks.
struct Case {
    benchmark: &'static str,
    /// The flags that choose its tasks.
    flags: &'static str,
    num_tasks: usize,
    /// How many of a run's episodes `verify` can play again.
    num_replayed: u64,
    task_id: &'static str,
    /// What the model replies on every task, in order. It then repeats the last.
    replies: Vec<Reply>,
}

fn call(tool: &str, arguments: Value) -> Reply {
    calling(tool, json!(arguments.to_string()))
}

fn cases_without_a_shell() -> Vec<Case> {
    let holders = ["Idris Fenwold", "Wen Halloran", "Lucia Brandvold"];
    let chores = [
        "go to drawer 2",
        "open drawer 2",
        "take remote 1 from drawer 2",
        "go to sofa 1",
        "put remote 1 in/on sofa 1",
    ];
    vec![
        Case {
            benchmark: "workbench",
            flags: "--suite=bakery",
            num_tasks: 6,
            num_replayed: 6,
            task_id: "calendar-000",
            replies: vec![
                call("calendar_delete_event", json!({"event_id": "00000000"})),
                saying("Cancelled."),
            ],
        },
        Case {
            benchmark: "db",
            flags: "--suite=starter --environments=db",
            num_tasks: 10,
            num_replayed: 10,
            task_id: "db-0",
            replies: vec![call("commit_final_answer", json!({"answers": holders}))],
        },
        Case {
            benchmark: "kg",
            flags: "--suite=starter --environments=kg",
            num_tasks: 10,
            num_replayed: 10,
            task_id: "kg-0",
            replies: vec![
                call("get_relations", json!({"variable": "Amber Wren"})),
                call(
                    "get_neighbors",
                    json!({"variable": "Amber Wren", "relation": "sea.ship.builder"}),
                ),
                saying("Final Answer: #0"),
            ],
        },
        Case {
            benchmark: "dcg",
            flags: "--suite=starter --environments=dcg",
            num_tasks: 12,
            num_replayed: 12,
            task_id: "dcg-0",
            replies: vec![
                saying(r#"{"guess_type": "spray", "target_position": 0}"#),
                saying(r#"{"pick_fish": "eel", "action": "normal", "target_position": 1}"#),
                saying("I give up."),
            ],
        },
        Case {
            benchmark: "ltp",
            flags: "--suite=starter --environments=ltp",
            num_tasks: 10,
            num_replayed: 10,
            task_id: "ltp-0",
            replies: vec![saying("Is it so that the loaf is a model made of clay?"), saying("Hm.")],
        },
        Case {
            benchmark: "hh",
            flags: "--suite=starter --environments=hh",
            num_tasks: 12,
            num_replayed: 12,
            task_id: "hh-0",
            replies: chores.map(|chore| call("take_action", json!({"action": chore}))).into(),
        },
        Case {
            benchmark: "ws",
            flags: "--suite=starter --environments=ws",
            num_tasks: 10,
            num_replayed: 10,
            task_id: "ws-0",
            replies: vec![
                call("search_action", json!({"keywords": "jasmine tea"})),
                call("click_action", json!({"value": "WBW24827A7"})),
                call("click_action", json!({"value": "8 ounce"})),
                call("click_action", json!({"value": "buy now"})),
            ],
        },
        Case {
            benchmark: "wb",
            flags: "--suite=starter --environments=wb",
            num_tasks: 10,
            num_replayed: 10,
            task_id: "wb-4",
            replies: vec![saying("Answer: C.\nAction: CLICK")],
        },
        Case {
            benchmark: "guessing",
            flags: "--suite=numbers",
            num_tasks: 3,
            num_replayed: 3,
            task_id: "numbers-0",
            replies: vec![saying("7")],
        },
    ]
}

#[test]
fn every_benchmark_that_needs_no_shell_goes_through_the_same_commands() {
    check(&cases_without_a_shell());
}

#[test]
#[ignore = "needs bubblewrap"]
fn every_benchmark_goes_through_the_same_commands() {
    let mut cases = cases_without_a_shell();
    cases.push(Case {
        benchmark: "os",
        flags: "--suite=starter --environments=os",
        num_tasks: 10,
        // A shell does not give the same output twice.
        num_replayed: 0,
        task_id: "os-0",
        replies: vec![call("answer_action", json!({"answer": "4"}))],
    });
    check(&cases);
}

/// All run in one workspace, so that one report and one data set must hold them all.
fn check(cases: &[Case]) {
    let scratch = Scratch::bakery_without_runs();
    for case in cases {
        run(&scratch, case);
    }
    succeed(&scratch, "report");
    succeed(&scratch, "export parquet");
    succeed(&scratch, "export eee");
    for folder in ["workbench", "agentbench", "guessing"] {
        assert!(scratch.path(&format!("eee/data/{folder}/unknown")).is_dir(), "{folder}");
    }
    succeed(&scratch, "export sft");
    assert_has(&scratch.read("data/training/sft.jsonl"), &["Cancelled.", "Guess my number."]);
    let runs = query(&scratch, "from run_scores");
    let columns = "benchmark, run_id, task_id, score";
    let items = query(&scratch, &format!("select {columns} from items order by all"));
    let files = scratch.arg("data/parquet/*/*.parquet");
    assert_eq!(query(&scratch, &format!("select {columns} from '{files}' order by all")), items);
    let report = unpacked(&scratch).remove(0);

    for case in cases {
        println!("checking {}", case.benchmark);
        let [able, idle] = case.models().map(|model| find(&runs, "model", &model));
        let run_id = able["run_id"].as_str().unwrap();
        let score = number(&able["score"]);
        let own_items: Vec<Value> =
            items.iter().filter(|it| it["run_id"] == run_id).cloned().collect();
        assert_eq!(own_items.len(), case.num_tasks);
        let total: f64 = own_items.iter().map(|it| number(&it["score"])).sum();
        assert_close(total / case.num_tasks as f64, score);
        assert!(number(&find(&own_items, "task_id", case.task_id)["score"]) > 0.0);
        assert_eq!(able["benchmark"], case.benchmark);
        for item in &own_items {
            assert_eq!(item["benchmark"], case.benchmark);
            assert_close(score_in_report(&report, item), number(&item["score"]));
        }
        check_evaluate_and_its_gate(&scratch, case, score);
        check_explain(&scratch, case, run_id, &own_items);
        check_compare(&scratch, case, able, idle);
        check_verify(&scratch, case, run_id);
    }
}

impl Case {
    /// The model that gives the case's replies, and one that does nothing.
    fn models(&self) -> [String; 2] {
        ["able", "idle"].map(|kind| format!("{}-{kind}", self.benchmark))
    }
}

fn run(scratch: &Scratch, case: &Case) {
    let [able, idle] = case.models();
    let line = format!("run {} --model {able} {idle} --role=host=host", case.flags);
    let replies = case.replies.clone();
    let mock = Mock::start(move |seen, body| match body["model"].as_str().unwrap() {
        "host" => saying("Yes."),
        model if model == able => replies[seen.turn.min(replies.len() - 1)].clone(),
        _ => saying("Done."),
    });
    succeed(scratch, &format!("{line} --base-url={}", mock.url));
}

fn check_evaluate_and_its_gate(scratch: &Scratch, case: &Case, score: f64) {
    let [able, _] = case.models();
    let evaluate = format!("evaluate {} --models={able}", case.flags);
    let table = succeed(scratch, &format!("{evaluate} --min-correct={}", 100.0 * score - 0.01));
    let row = table.lines().find(|line| line.starts_with(&able)).expect(&table);
    let before_percent_sign = row.split_once('%').expect(row).0;
    let percent: f64 = before_percent_sign.rsplit([' ', '(']).next().unwrap().parse().unwrap();
    assert!((percent - 100.0 * score).abs() < 0.051, "{score} is not in:\n{table}");

    let too_high = format!("{evaluate} --min-correct={}", 100.0 * score + 0.01);
    assert_eq!(command(scratch, too_high.split(' ')).0, 3);
}

fn check_explain(scratch: &Scratch, case: &Case, run_id: &str, items: &[Value]) {
    let kinds = parsed(&succeed(scratch, &format!("explain {run_id} --format=json")));
    let num_explained: f64 = kinds.iter().map(|it| number(&it["num_failures"])).sum();
    let num_failed = items.iter().filter(|it| number(&it["score"]) < 1.0).count();
    assert_eq!(num_explained, num_failed as f64);

    let episode = succeed(scratch, &format!("explain {run_id} {}", case.task_id));
    let sql = format!("select task from tasks where task_id = '{}'", case.task_id);
    let task = query(scratch, &sql).remove(0);
    let first_line = task["task"].as_str().unwrap().lines().next().unwrap();
    assert_has(&episode, &[&format!("{} in {run_id}", case.task_id), first_line]);
}

fn check_compare(scratch: &Scratch, case: &Case, able: &Value, idle: &Value) {
    let [a, b] = [able, idle].map(|run| run["run_id"].as_str().unwrap());
    let test = parsed(&succeed(scratch, &format!("compare {a} {b} --format=json"))).remove(0);
    assert_eq!(test["num_tasks"], case.num_tasks);
    assert_close(number(&test["rate_a"]), number(&able["score"]));
    assert_close(number(&test["rate_b"]), number(&idle["score"]));
}

fn check_verify(scratch: &Scratch, case: &Case, run_id: &str) {
    let mut workspace = Workspace::open(scratch.root(), options()).unwrap();
    let run = workspace.reports().find_run(run_id, None).unwrap();
    let verification = workspace.verify(&run).unwrap();
    drop(workspace);
    let is_replayed = case.num_replayed > 0;
    assert_eq!(verification.num_replayed, case.num_replayed);
    assert!(verification.mismatches.is_empty(), "{:?}", verification.mismatches);
    assert_eq!(verification.passed_over.is_empty(), is_replayed);
    assert_eq!(command(scratch, ["verify", run_id]).0 == 0, is_replayed);

    erase_the_first_reply(scratch, case);
    let (status, findings) = command(scratch, ["verify", run_id]);
    assert_eq!(status == 3 && findings.contains(case.task_id), is_replayed, "{findings}");
}

/// Edits the journal, so that what it records of the case's task no longer follows from its transcript.
fn erase_the_first_reply(scratch: &Scratch, case: &Case) {
    let [able, _] = case.models();
    for file in walkdir::WalkDir::new(scratch.path("data")).into_iter().map(Result::unwrap) {
        let name = file.file_name().to_str().unwrap();
        if !name.starts_with(&able) || !name.ends_with("_journal.jsonl") {
            continue;
        }
        let mut lines = json_lines(&fs::read_to_string(file.path()).unwrap());
        for line in lines.iter_mut().filter(|it| it["task_id"] == case.task_id) {
            let messages = line["transcript"]["messages"].as_array_mut().unwrap();
            let reply = messages.iter_mut().find(|it| it["role"] == "assistant").unwrap();
            *reply = json!({"role": "assistant", "content": "Done."});
        }
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        fs::write(file.path(), text).unwrap();
    }
}

/// The report has a mark for each task and run, which is a list of the run's place, a letter and the score.
fn score_in_report(report: &Value, item: &Value) -> f64 {
    let runs = report["runs"].as_array().unwrap();
    let place = runs.iter().position(|it| it["run_id"] == item["run_id"]).unwrap();
    let task = find(report["tasks"].as_array().unwrap(), "id", item["task_id"].as_str().unwrap());
    let marks = task["marks"].as_array().unwrap();
    number(&marks.iter().find(|mark| mark[0] == place).unwrap()[2])
}

fn options() -> Options {
    Options::default().benchmark(Guessing)
}

/// The exit status and output of a command. It runs in this process, where the outside benchmark is.
fn command<'a>(scratch: &Scratch, arguments: impl IntoIterator<Item = &'a str>) -> (u8, String) {
    let mut line = vec!["-C".to_owned(), scratch.arg("")];
    line.extend(arguments.into_iter().map(str::to_owned));
    let mut output: Vec<u8> = Vec::new();
    let status = workbench::cli::run_with(options(), line, std::io::empty(), &mut output);
    (status, String::from_utf8(output).unwrap())
}

#[track_caller]
fn succeed(scratch: &Scratch, line: &str) -> String {
    let (status, output) = command(scratch, line.split(' '));
    assert_eq!(status, 0, "{line}: {output}");
    output
}

#[track_caller]
fn query(scratch: &Scratch, sql: &str) -> Vec<Value> {
    let (status, output) = command(scratch, ["query", "--format=json", sql]);
    assert_eq!(status, 0, "{sql}");
    parsed(&output)
}

#[track_caller]
fn parsed(output: &str) -> Vec<Value> {
    serde_json::from_str(output).expect(output)
}

#[track_caller]
fn find<'a>(rows: &'a [Value], column: &str, value: &str) -> &'a Value {
    rows.iter().find(|row| row[column] == value).expect(value)
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
fn assert_close(one: f64, other: f64) {
    assert!((one - other).abs() < 1e-9, "{one} is not {other}");
}
