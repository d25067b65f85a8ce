use std::io::Read;
use std::process::Stdio;

use insta::assert_snapshot;

use crate::support::{Scratch, assert_has, repository};

const MIXED: &str = r"select '007' as id, 1.5 as n, ['a, b'] as list, null as nothing, e'<b>|\n' || chr(27) as text";

#[test]
fn every_format_keeps_text_as_text() {
    let scratch = Scratch::bakery();
    let all = ["table", "markdown", "json", "jsonl"]
        .map(|format| scratch.ok(&["query", "--format", format, MIXED]));
    assert_snapshot!(all.concat(), @r#"
    id     n  list      nothing  text
    ---  ---  --------  -------  ------------
    007  1.5  ["a, b"]     NULL  <b>|\n\u{1b}
    | id | n | list | nothing | text |
    |---|---:|---|---:|---|
    | 007 | 1.5 | \["a, b"] | NULL | \<b>\|\\n\\u{1b} |
    [{"id":"007","n":1.5,"list":["a, b"],"nothing":null,"text":"<b>|\n\u001b"}]
    {"id":"007","n":1.5,"list":["a, b"],"nothing":null,"text":"<b>|\n\u001b"}
    "#);
    assert_eq!(scratch.rows(MIXED), "007,1.5,\"[\"\"a, b\"\"]\",,\"<b>| | \x1b\"");
    assert_eq!(scratch.ok(&["query", "--format", "json", "select 1 where false"]), "[]\n");
}

#[test]
fn types_that_a_format_lacks_become_text_or_an_error() {
    let (scratch, sql) = (Scratch::bakery(), "select histogram(7) as h, union_value(a := 1) as u");
    assert_eq!(
        scratch.ok(&["query", "--format=jsonl", sql]),
        "{\"h\":\"{7: 1}\",\"u\":\"{a=1}\"}\n"
    );
    assert!(scratch.fails(&["query", "-o", "out.parquet", sql]).contains("the union `u`"));
    assert_eq!(scratch.fails(&["query", "-- nothing"]), "error: there is no statement to run\n");
}

#[test]
fn sql_comes_from_standard_input_too() {
    let scratch = Scratch::bakery();
    let sql = "create temp table t as select 2 as n; from t;";
    assert_eq!(scratch.given(sql, &["query", "--format=csv"]), "n\n2\n");
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let scratch = Scratch::bakery();
    for name in ["ids.parquet", "ids.json", "ids.jsonl", "ids.csv"] {
        scratch.ok(&[
            "query",
            "-o",
            name,
            "select min(event_id) as id from sandbox.calendar_events",
        ]);
        let failing =
            "select if(range < 400000, range::varchar, error('late')) as id from range(500000)";
        scratch.fails(&["query", "-o", name, failing]);
        assert_eq!(scratch.rows(&format!("from '{name}'")), "00000000");
    }
    assert_eq!(scratch.run(&["query", "-o", "workbench.duckdb", "select 1"]).code, 2);
    assert_eq!(std::fs::read_dir(scratch.root()).unwrap().count(), 6);
}

#[test]
fn errors_are_duckdbs_and_the_store_is_read_only() {
    let scratch = Scratch::bakery();
    assert!(
        scratch
            .fails(&["query", "select nope from tasks"])
            .contains("Referenced column \"nope\" not found")
    );
    assert!(scratch.fails(&["query", "from nope"]).contains("hint: `show tables` lists"));
    assert!(scratch.fails(&["query", "delete from internal.scores"]).contains("read-only"));
}

#[test]
fn results_stream_and_a_closed_pipe_is_quiet() {
    let scratch = Scratch::bakery();
    for format in ["table", "csv", "json", "markdown"] {
        let endless = ["query", "--format", format, "from range(1000000000000)"];
        let mut command = scratch.command(env!("CARGO_BIN_EXE_workbench"), &endless);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        let outcome = scratch.outcome(child.wait_with_output().unwrap());
        assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""), "{format}");
    }
}

#[test]
fn every_example_answers_its_question() {
    let scratch = Scratch::bakery();
    // With the careful run gone some tasks are unsolved, and one call is made to fail.
    std::fs::remove_file(scratch.path(&crate::support::HASTY.replace("hasty", "careful"))).unwrap();
    scratch.replace(crate::support::HASTY, "query=", "text=");
    let mut examples: Vec<_> = std::fs::read_dir(repository().join("sql/examples"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    examples.sort();
    let answer = |path: &std::path::PathBuf| {
        format!(
            "{}\n{}\n",
            path.file_name().unwrap().display(),
            scratch.ok(&["query", "-f", path.to_str().unwrap()])
        )
    };
    assert_snapshot!(examples.iter().map(answer).collect::<String>());
}

#[cfg(feature = "polars")]
#[test]
fn a_result_becomes_a_data_frame() {
    let scratch = Scratch::bakery();
    let mut workspace = workbench::Workspace::open(scratch.root(), Default::default()).unwrap();
    let mut frame = |sql: &str| workspace.query(sql).unwrap().into_data_frame().unwrap();
    let pivot = frame(include_str!("../../sql/examples/task_by_model.sql"));
    assert_eq!(pivot.shape(), (6, 4));
    assert_eq!(pivot.column("scripted-hasty (all)").unwrap().bool().unwrap().sum(), Some(2));
    assert_eq!(frame("from item_level_results where false").shape(), (0, 27));
    for view in ["actions", "leaderboard", "models", "suites", "state_diffs"] {
        assert!(frame(&format!("from {view}")).height() > 0, "{view}");
    }
}

#[test]
fn a_value_that_arrow_would_change_is_refused() {
    let scratch = Scratch::bakery();
    let most = "9".repeat(38);
    let fitting = format!("select {most}::uhugeint, -{most}::hugeint, null::uhugeint");
    assert_eq!(scratch.rows(&fitting), format!("{most},-{most},"));
    for (value, cause) in [
        ("7::bignum", "type `bignum`"),
        ("['101'::bit]", "type `bit`"),
        ("{'at': '12:00:00+02'::timetz}", "type `timetz`"),
        (&format!("{most}::hugeint + 1"), "39 digits"),
        (&format!("[1{most}::uhugeint]"), "39 digits"),
        ("340282366920938463463374607431768211455::uhugeint", "39 digits"),
    ] {
        let refusal = scratch.fails(&["query", &format!("select {value} as x")]);
        assert_has(&refusal, &["`x`", cause, "cast the column to `varchar`"]);
    }
}
