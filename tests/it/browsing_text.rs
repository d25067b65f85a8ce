//! Mind2Web's text stays out of what is passed on. The pages here are invented, in its format.

use std::io::Read;

use serde_json::{Value, json};
use workbench::{Export, Options, Workspace};

use crate::agentbench::eight_environments;
use crate::mock::{Mock, saying};
use crate::report::unpacked;
use crate::support::{Scratch, assert_has};

/// It is in the task, the page, the expected action and the reply.
const WORD: &str = "quillwort";
const FLAG: &str = "--with-browsing-text";
/// The pickle of `{"ranks": {"t_a": ranks, "t_b": ranks}}`, where `ranks` is `{"1": 0, "2": 1}`.
const RANKS: &[u8] = b"\x80\x04}\x8c\x05ranks}(\x8c\x03t_a}(\x8c\x011K\x00\x8c\x012K\x01u\
                       \x8c\x03t_b}(\x8c\x011K\x00\x8c\x012K\x01uus.";

fn run(scratch: &Scratch, suite: &[&str]) {
    let mock = Mock::start(|_, _| saying(&format!("I see {WORD}.\nAnswer: B.\nAction: CLICK")));
    scratch.ok(&[&["run", "--model", "m", "--base-url", &mock.url], suite].concat());
}

/// A run of two steps, which passes the first and fails the second.
fn browsed() -> Scratch {
    let scratch = Scratch::empty();
    let step = |uid: &str, op: &str| {
        json!({
            "action_uid": uid,
            "cleaned_html": format!(r#"<html backend_node_id="0"><a backend_node_id="1"><text>{WORD}</text></a><a backend_node_id="2"><text>fern</text></a></html>"#),
            "operation": {"op": op, "value": WORD},
            "pos_candidates": [{"backend_node_id": "1"}, {"backend_node_id": "2"}],
            "neg_candidates": [],
        })
    };
    let tasks = json!([{
        "annotation_id": "t",
        "confirmed_task": format!("Buy {WORD}."),
        "actions": [step("a", "CLICK"), step("b", "TYPE")],
        "action_reprs": ["one", "two"],
    }]);
    scratch.write("pages/data_std/tasks.json", tasks.to_string());
    scratch.write("pages/scores_all_data.pkl", RANKS);
    scratch.ok(&["import", "pages"]);
    run(&scratch, &["--suite=agentbench-v0.2", "--environments=wb"]);
    scratch
}

fn text_of_files(scratch: &Scratch, path: &str) -> String {
    let entries = walkdir::WalkDir::new(scratch.path(path)).into_iter().flatten();
    entries.filter_map(|it| std::fs::read_to_string(it.path()).ok()).collect()
}

fn text_of_bundle(scratch: &Scratch) -> String {
    let file = std::fs::File::open(scratch.path("bundle.tar.gz")).unwrap();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn no_view_has_the_text_in_parquet_unless_it_is_asked_for() {
    let scratch = browsed();
    let views = scratch.rows(
        "select if(schema_name = 'main', '', schema_name || '.') || table_name from duckdb_columns() \
         where database_name = 'workbench' and schema_name <> 'internal' and column_name = 'suite'",
    );
    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let mut export = Export::to(scratch.path("out"));
    export.runs.suite = Some("agentbench-v0.2".to_owned());
    let mut views_with_text = Vec::new();
    for view in views.split(" | ") {
        export.path = scratch.path(&format!("without/{view}"));
        export.includes_browsing_text = false;
        let Ok(num_rows) = workspace.reports().export_parquet(&export, Some(view)) else {
            continue;
        };
        export.path = scratch.path(&format!("with/{view}"));
        export.includes_browsing_text = true;
        assert_eq!(workspace.reports().export_parquet(&export, Some(view)).unwrap(), num_rows);

        let mut has_word = |folder: &str| {
            let sql = format!("from '{}/{view}/*/*.parquet'", scratch.arg(folder));
            let rows: Vec<Value> = workspace.query(&sql).unwrap().records().unwrap();
            json!(rows).to_string().contains(WORD)
        };
        assert!(!has_word("without"), "{view}");
        if has_word("with") {
            views_with_text.push(view);
        }
    }
    drop(workspace);
    views_with_text.sort();
    assert_eq!(views_with_text, ["agentbench.messages", "agentbench.samples", "messages", "tasks"]);
    let rewards = "select reward from 'without/agentbench.samples/*/*.parquet' order by task_id";
    assert_eq!(scratch.rows(rewards), "1.0 | 0.0");
    assert_eq!(
        scratch.rows("select count(reason), count(*) from 'without/failures/*/*.parquet'"),
        "0,1"
    );
    assert_has(&scratch.says(&["export", "parquet", "--view=messages"]), &[FLAG]);
}

#[test]
fn the_report_eee_and_junit_keep_the_scores_and_say_what_they_lack() {
    let scratch = browsed();
    let page = || json!(unpacked(&scratch)).to_string();
    assert_eq!(scratch.says(&["report", "--models=m"]).matches(FLAG).count(), 1);
    assert!(!page().contains(WORD));
    assert_has(&page(), &["m2w-std-0", "m2w-std-1", "Its text is left out"]);
    assert!(!scratch.says(&["report", "--models=m", FLAG]).contains(FLAG));
    assert_has(&page(), &[WORD]);

    assert_has(&scratch.says(&["export", "eee"]), &[FLAG]);
    assert!(!text_of_files(&scratch, "eee").contains(WORD));
    assert_has(&text_of_files(&scratch, "eee"), &["m2w-std-0", "m2w-std-1"]);
    scratch.ok(&["export", "eee", FLAG]);
    assert_has(&text_of_files(&scratch, "eee"), &[WORD]);

    let junit = ["evaluate", "--suite=agentbench-v0.2", "--format=junit", FLAG];
    assert_has(&scratch.ok(&junit[..3]), &["m2w-std-1", "Its text is left out"]);
    assert_has(&scratch.ok(&junit), &["The element is right, but not the action."]);
}

#[test]
fn a_file_that_would_be_nothing_but_the_text_is_refused() {
    let scratch = browsed();
    for command in [
        ["export", "sft", "--models=m", "-o", "sft.jsonl"],
        ["export", "nemo-gym", "--suite=agentbench-v0.2", "--environments=wb", "--output=gym"],
    ] {
        let path = command[4].trim_start_matches("--output=");
        assert_has(&scratch.fails(&command), &[FLAG]);
        assert!(!scratch.path(path).exists());
        scratch.ok(&[&command[..], &[FLAG]].concat());
        assert_has(&text_of_files(&scratch, path), &[WORD]);
    }
    assert_has(&scratch.fails(&["export", "bundle", "m"]), &[FLAG]);
    scratch.ok(&["export", "bundle", "m", FLAG]);
    assert!(text_of_bundle(&scratch).contains(WORD));
}

#[test]
fn a_bundle_keeps_the_other_environments() {
    let scratch = eight_environments();
    scratch.replace("bench/outputs/first/baker/m2w-std/runs.jsonl", "Begin.", WORD);
    scratch.ok(&["import", "bench"]);
    assert_has(&scratch.says(&["export", "bundle", "baker"]), &[FLAG]);
    assert!(!text_of_bundle(&scratch).contains(WORD));

    let other = Scratch::empty();
    other.ok(&["import", &scratch.arg("bundle.tar.gz")]);
    assert_eq!(
        other.rows("select count(*), count(*) filter (environment = 'wb') from agentbench.scores"),
        "7,0"
    );
}

#[test]
fn the_starter_pages_are_ours_to_share() {
    let scratch = Scratch::empty();
    run(&scratch, &["--suite=starter-wb"]);
    assert!(!scratch.says(&["report", "--models=m"]).contains(FLAG));
    assert_has(&json!(unpacked(&scratch)).to_string(), &["Skerrow Ferries"]);
}
