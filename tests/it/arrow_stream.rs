//! What the Python package asks of the command: Arrow streams, parameters, and one binary under several names.

use std::os::unix::process::CommandExt;

use workbench::arrow::array::{AsArray, RecordBatch};
use workbench::arrow::datatypes::DurationMicrosecondType;
use workbench::arrow::ipc::reader::StreamReader;

use crate::support::{Scratch, assert_has};

const BINARY: &str = env!("CARGO_BIN_EXE_workbench");

fn batches(scratch: &Scratch, arguments: &[&str]) -> Vec<RecordBatch> {
    let output = scratch.command(BINARY, arguments).arg("--format=arrow").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    StreamReader::try_new(output.stdout.as_slice(), None).unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_stream_has_every_row_in_types_that_data_frames_take() {
    let scratch = Scratch::bakery();
    let sql = "select range as a, 'x'::enum('x') as a, union_value(n := 7) as a_1, \
               interval '1 month 1 day 1 second' as span from range(5000)";
    let stream = batches(&scratch, &["query", sql]);
    assert!(stream.len() > 1);
    assert_eq!(stream.iter().map(RecordBatch::num_rows).sum::<usize>(), 5000);

    let first = &stream[0];
    let names: Vec<&str> =
        first.schema_ref().fields().iter().map(|it| it.name().as_str()).collect();
    assert_eq!(names, ["a", "a_2", "a_1", "span"]);
    assert_eq!(first.column(1).as_string::<i32>().value(0), "x");
    assert_has(first.column(2).as_string::<i32>().value(0), &["7"]);
    let span = first.column(3).as_primitive::<DurationMicrosecondType>().value(0);
    assert_eq!(span, (31 * 86_400 + 1) * 1_000_000);

    let run = ["run", "--name=scripted-idle", "--agent-cmd=true", "--limit=2"];
    let scores = batches(&scratch, &run);
    assert_eq!(scores[0].num_rows(), 1);
    assert_eq!(scores[0]["model"].as_string::<i32>().value(0), "scripted-idle");
}

#[test]
fn parameters_keep_their_types_and_are_never_read_as_sql() {
    let scratch = Scratch::bakery();
    scratch.write("values.json", r#"{"n": 2.6, "names": ["gpt-4o"], "none": [], "gap": null}"#);
    let sql = "select $text as text, 3 > $n as more, 'gpt-4' in $names as listed, \
               'a' in $none as found, $gap is null as gap -- the end";
    let arguments =
        ["query", "--format=jsonl", "--params=values.json", "--param=text=0'); --=", sql];
    assert_eq!(
        scratch.ok(&arguments).trim(),
        r#"{"text":"0'); --=","more":true,"listed":false,"found":false,"gap":true}"#
    );
    assert_has(&scratch.ok(&["query", "--param=1=007", "select ? as id"]), &["007"]);
    assert_has(&scratch.fails(&["query", "--param=a=1", "select $a, $missing"]), &["missing"]);
    assert_eq!(scratch.run(&["query", "--param=a=1", "--param=a=2", "select $a"]).code, 2);
    scratch.write("values.json", r#"{"deep": [[1]]}"#);
    assert_has(&scratch.fails(&["query", "--params=values.json", "select $deep"]), &["`deep`"]);
}

#[test]
fn the_binary_is_the_command_whose_name_it_is_started_under() {
    let scratch = Scratch::empty();
    for name in ["workbench-evaluate", "workbench-generate-data", "workbench-inference"] {
        let mut command = scratch.command(BINARY, &["--version"]);
        let output = command.arg0(format!("/elsewhere/{name}")).output().unwrap();
        assert_has(&scratch.outcome(output).stdout, &[name]);
    }
}
