//! Files as people save them give the same suite and the same scores.

use crate::support::{CALENDAR_TASKS, HASTY, STAMP, Scratch, gzip};

const READ: &str = "select suite_hash, (select list((task_id, predicted_actions) order by run_id, task_id) from episodes) from suites";

fn rewritten(
    text: &str,
    delimiter: u8,
    edit: impl Fn(usize, Vec<String>) -> Vec<String>,
) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let rows = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .into_deserialize();
    rows.enumerate().for_each(|(at, row)| writer.write_record(edit(at, row.unwrap())).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn the_form_of_a_csv_file_does_not_matter() {
    let scratch = Scratch::bakery();
    let expected = scratch.rows(READ);
    let files = [HASTY, CALENDAR_TASKS, "data/processed/analytics_data.csv"]
        .map(|path| (path, scratch.read(path)));
    let variants: [fn(&str) -> String; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| format!("A title\n\n{}\n,,\n", text.replace("True", "TRUE")),
        |text| rewritten(text, b';', |_, row| row.into_iter().rev().collect()),
        |text| rewritten(text, b'\t', |_, row| [row, vec!["extra".to_owned()]].concat()),
        |text| {
            rewritten(text, b',', |at, row| {
                row.iter()
                    .map(|it| {
                        if at == 0 {
                            format!(" {}", it.to_uppercase().replace('_', " "))
                        } else {
                            it.clone()
                        }
                    })
                    .collect()
            })
        },
    ];
    for variant in variants {
        files.iter().for_each(|(path, text)| scratch.write(path, variant(text)));
        scratch.ok(&["evaluate", "--strict"]);
        assert_eq!(scratch.rows(READ), expected);
    }
}

#[test]
fn a_sandbox_that_a_spreadsheet_rewrote_is_refused() {
    for (from, to, cause) in [
        ("2024-03-15", "05/03/2024", "its day or its month could come first"),
        ("00000001,", "1,", "a spreadsheet strips the zeros from ids"),
        (":00:00", ":00:00Z", "not `YYYY-MM-DD HH:MM:SS`"),
        (",30", ",30.5", "`duration` is `30.5`, not a whole number"),
    ] {
        let scratch = Scratch::bakery_without_runs();
        scratch.replace("data/processed/calendar_events.csv", from, to);
        assert!(scratch.fails(&["query", "--strict", "select 1"]).contains(cause));
    }
}

#[test]
fn counts_and_errors_as_python_writes_them_are_read() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write(
        "a.csv",
        "task_id,function_calls,trial,input_tokens,output_tokens\ncalendar-000,[],1.0,1200.0,\n",
    );
    scratch.write("b.jsonl", r#"{"task_id": "calendar-000", "function_calls": [], "error": NaN, "input_tokens": 1200.0}"#);
    for (file, model) in [("a.csv", "a"), ("b.jsonl", "b")] {
        scratch.ok(&["import", file, "--model", model]);
    }
    assert_eq!(
        scratch.rows("select model, error, input_tokens from episodes order by all"),
        "a,,1200 | b,,1200"
    );
}

#[test]
fn a_file_past_a_limit_is_refused_while_it_is_read() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write("list.csv", format!("task,function_calls\nx,\"[{}]\"\n", "'',".repeat(200_000)));
    scratch.write("commas.csv.gz", gzip(format!("task,function_calls\n{}", ",".repeat(1 << 20))));
    for file in ["list.csv", "commas.csv.gz"] {
        let said = scratch.fails(&["import", file, "--model=m"]);
        assert!(said.contains(file) && said.contains("limit"), "{said}");
    }
}

#[test]
fn utf8_and_marked_utf16_are_read_and_any_other_encoding_is_refused() {
    let scratch = Scratch::bakery();
    scratch.write("data/models.csv", "model,label\nm,Tasting\n");
    let files = [HASTY, CALENDAR_TASKS, "data/processed/calendar_events.csv", "data/models.csv"]
        .map(|path| (path, scratch.read(path).replace("asting", "asting café €")));
    std::fs::remove_file(scratch.path(&HASTY.replace("hasty", "careful"))).unwrap();
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let read = encodings.map(|encode| {
        files.iter().for_each(|(path, text)| scratch.write(path, encode(text)));
        scratch.ok(&[
            "query",
            "--strict",
            &format!("select *, (select label from models where model = 'm') from ({READ})"),
        ])
    });
    assert!(read[0].contains("Tasting café €") && read.iter().all(|it| *it == read[0]), "{read:?}");

    for (bytes, cause) in [
        (&b"model,label\nm,caf\xc3\xa9\nn,caf\xe9\n"[..], "line 3 is not UTF-8"),
        (b"model,label\nm,caf\xe9\n", "line 2 is not UTF-8; save the file as UTF-8"),
        (b"m\0o\0d\0e\0l\0", "line 1 is not UTF-8"),
        (b"\0m\0o\0d\0e\0l", "line 1 is not UTF-8"),
        (b"\xff\xfem\0o\0d", "its UTF-16 is cut short or damaged in line 1"),
        (b"\xff\xfem\0\n\0\0\xd8m\0", "its UTF-16 is cut short or damaged in line 2"),
        (b"PK\x03\x04", "it is a workbook"),
    ] {
        scratch.write("data/models.csv", bytes);
        assert!(scratch.fails(&["query", "--strict", "select 1"]).contains(cause), "{cause}");
    }
}

#[test]
fn results_come_as_json_lines_and_parquet_by_id_and_under_any_name() {
    let (scratch, other) = (Scratch::bakery(), Scratch::bakery_without_runs());
    let hasty = "select task_id as \"Task ID\", predicted_actions as function_calls, nullif(error, '') as error, 1.0::double as trial
        from episodes where model = 'scripted-hasty'";
    let verdicts = "select list((rules, task_id, correct, unwanted_side_effects, exact_match) order by rules, task_id) from verdicts where model";
    for (model, name) in [("a", "out.jsonl"), ("b", "out [1].parquet"), ("c", "out.csv")] {
        scratch.ok(&["query", hasty, "-o", name]);
        if model == "c" {
            scratch.replace(name, ",1.0", ",1");
        }
        assert!(other.fails(&["import", &scratch.arg(name)]).contains("--model NAME"));
        assert!(
            other
                .says(&["import", &scratch.arg(name), "--model", model, "--suite", "bakery"])
                .contains("6 episodes")
        );
        assert_eq!(
            other.rows(&format!("{verdicts} = '{model}'")),
            scratch.rows(&format!("{verdicts} = 'scripted-hasty'"))
        );
    }
    assert!(
        other.says(&["import", &scratch.arg("out.jsonl"), "--model", "a"]).contains("nothing new")
    );
    other.ok(&["remove", &scratch.arg("out.csv")]);

    // In a workspace, under the usual name.
    let stem = format!("data/results/calendar/d_all_{STAMP}");
    scratch.ok(&[
        "query",
        &format!("{hasty} and domain = 'calendar'"),
        "-o",
        &other.arg(&format!("{stem}.parquet")),
    ]);
    other.write(&format!("{stem}_meta.json"), "{}");
    assert_eq!(
        other.rows("select model, count(*) from episodes group by all order by all"),
        "a,6 | b,6 | d,3"
    );
    assert_eq!(
        other.rows(&format!("{verdicts} = 'd'")),
        scratch.rows(&format!("{verdicts} = 'scripted-hasty' and domain = 'calendar'"))
    );

    for (line, cause) in [
        (
            r#"{"task_id": 7, "function_calls": []}"#,
            "row 1 (line 1): suite `bakery` has no task `7`; its ids are like `calendar-000`",
        ),
        (
            r#"{"task_id": "calendar-000", "task": "Other", "function_calls": []}"#,
            "`task` is not the text of `calendar-000`",
        ),
        (r#"{"function_calls": []}"#, "neither a `task` nor a `task_id`"),
        (r#"{"task_id": "calendar-000"}"#, "no row has the field `function_calls`"),
        (r#"{"task_id": "calendar-000", "function_c"#, "it is not JSON"),
    ] {
        other.write("bad.jsonl", line);
        let error = other.fails(&["import", "bad.jsonl", "--model", "e"]);
        assert!(error.contains(cause), "{error}");
    }
    other.write("bad.parquet", "PAR1");
    assert!(
        other
            .fails(&["import", "bad.parquet", "--model", "e"])
            .contains("cannot be read as Parquet")
    );
}

#[test]
fn a_cell_of_20_mb_is_read_and_what_passes_a_limit_is_refused() {
    let scratch = Scratch::bakery_without_runs();
    let file = |calls: &str, response: &str| {
        format!("task_id,function_calls,full_response\ncalendar-000,\"{calls}\",{response}\n")
    };
    scratch.write("large.csv", file("[]", &"x".repeat(20_000_000)));
    scratch.ok(&["import", "large.csv", "--model", "m"]);
    let mebibyte = gzip(vec![b'x'; 1 << 20]);
    for (content, cause) in [
        (file("[]", &"x".repeat(65 << 20)).into_bytes(), "cell 3 is over the limit of 64 MiB"),
        (
            file(&format!("[{}]", "'a',".repeat(10_001)), "").into(),
            "has 10001 items, and the limit is 10000",
        ),
        (file(&"[".repeat(100_000), "").into(), "nested more than 100 deep"),
        (mebibyte.repeat(1100), "it holds over 1 GiB"),
    ] {
        scratch.write("bad.csv", content);
        let error = scratch.fails(&["import", "bad.csv", "--model", "m"]);
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(scratch.rows("select count(*) from episodes"), "1");
}
