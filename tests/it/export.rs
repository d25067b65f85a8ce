use std::fs::File;
use std::process::Command;
use std::sync::Arc;

use insta::assert_snapshot;
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use workbench::arrow::datatypes::{DataType, Field, Schema};

use crate::support::{HASTY, STAMP, Scratch, assert_has, gunzip, strings};

#[test]
fn items_are_in_upstreams_text() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write_cases(&[(vec![], strings(&["it's\n", "\"é\u{200b}'\t"]))]);
    scratch.ok(&["export", "items", "--rules=2026"]);
    assert_snapshot!(gunzip(scratch.path("data/results/item_level_results.csv.gz")), @r#"
    run_group,model,tool_selection,run_timestamp,ground_truth_version,results_file,domain,task_id,task,base_template,chosen_template,task_domains,ground_truth_actions,predicted_actions,num_ground_truth_actions,num_predicted_actions,correct,unwanted_side_effects,exact_match,error,no_actions,wrong_email,end_date_minor_error,meeting_start_time_error
    other,agent,all,2024-03-14_09-00-00,cases,data/results/case/agent_all_2024-03-14_09-00-00.csv,case,case-000,case 0,,,,[],"[""it's\\n"", '""é\u200b\'\t']",0,2,False,False,True,,False,False,False,False
    "#);
}

#[test]
fn the_summary_uses_the_registrys_labels_and_order() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write_cases(&[(vec![], vec![])]);
    for model in ["claude-fable-5", "gpt-3.5"] {
        scratch.write_results(
            &format!("data/results/case/{model}_all_{STAMP}"),
            "cases",
            &[("case 0", vec![])],
        );
    }
    scratch.write_results(
        &format!("data/results/case/o3_domains_{STAMP}"),
        "cases",
        &[("case 0", vec![])],
    );
    scratch.ok(&["export", "summary"]);
    let summary: serde_json::Value =
        serde_json::from_str(&scratch.read("retro/data/model_results.json")).unwrap();
    assert_eq!(
        summary["models"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["GPT-3.5-turbo", "Fable 5", "agent"]
    );
    assert_snapshot!(summary["models"]["agent"], @r#"{"model_name":"agent","correct":1,"side_effects":0,"total":1,"ground_truth_version":"cases","per_tool":{"case":{"correct":1,"side_effects":0,"total":1}},"sources":{"case":"data/results/case/agent_all_2024-03-14_09-00-00.csv"}}"#);
    let groups = "select run_group, count(*) from item_level_results group by all order by all";
    assert_eq!(scratch.rows(groups), "other,1 | revisited_2026,3");
}

#[test]
fn published_counts_are_not_replaced_by_runs_on_other_tasks() {
    let scratch = Scratch::bakery();
    scratch.ok(&["export", "summary", "--published"]);
    let published = scratch.read("retro/data/model_results.json");
    let error = scratch.fails(&["export", "summary"]);
    assert!(error.contains("`-o`") && !error.contains("--force"), "{error}");
    assert_eq!(scratch.read("retro/data/model_results.json"), published);
    let said = scratch.says(&["export", "summary", "--with-published"]);
    assert!(said.contains("24 published models and 0 scored here"), "{said}");
    assert!(scratch.fails(&["export", "summary", "--published"]).contains("--force"));
}

#[test]
#[ignore = "needs reference data"]
fn runs_on_v2_join_the_published_counts_as_in_the_figures() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &crate::support::reference("upstream-2026")]);
    scratch.ok(&["export", "summary", "--published"]);
    assert!(scratch.says(&["export", "summary"]).contains("24 published models and 3 scored"));
    let summary: serde_json::Value =
        serde_json::from_str(&scratch.read("retro/data/model_results.json")).unwrap();
    let drawn = scratch.rows("select label, correct, basis = 'scored' from standings");
    for row in drawn.split(" | ") {
        let model = &summary["models"][row.split(',').next().unwrap()];
        let written = format!(",{},{}", model["correct"], model["basis"] == "scored");
        assert!(row.ends_with(&written), "{row}: {model}");
    }
}

#[test]
fn only_our_own_files_are_replaced_unasked() {
    let scratch = Scratch::bakery();
    for (kind, output, file) in [
        ("items", "out.csv.gz", "out.csv.gz"),
        ("summary", "out.json", "out.json"),
        ("rules", "out.sql", "out.sql"),
        ("parquet", "out", "out/suite=bakery/part-0.parquet"),
    ] {
        scratch.write(file, "mine");
        assert!(scratch.fails(&["export", kind, "-o", output]).contains("--force"));
        assert_eq!(scratch.read(file), "mine");
        scratch.ok(&["export", kind, "-o", output, "--force"]);
        scratch.write(HASTY, scratch.read(HASTY) + "\n");
        scratch.ok(&["export", kind, "-o", output]);
    }
}

#[test]
fn parquet_is_typed_partitioned_and_says_where_it_is_from() {
    let scratch = Scratch::bakery();
    scratch.write_cases(&[(vec![], vec![])]);
    scratch.ok(&["export", "parquet", "--rules", "robust"]);
    let read = "select suite, count(*) filter (correct), any_value(typeof((correct, predicted_actions))) \
                from 'data/parquet/*/*.parquet' group by all order by all";
    assert_snapshot!(scratch.rows(read), @r#"bakery,9,"STRUCT(BOOLEAN, VARCHAR[])" | cases,1,"STRUCT(BOOLEAN, VARCHAR[])""#);

    let file = File::open(scratch.path("data/parquet/suite=bakery/part-0.parquet")).unwrap();
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
    let pairs = metadata.file_metadata().key_value_metadata().unwrap();
    let value = |key| pairs.iter().find(|pair| pair.key == key).unwrap().value.clone().unwrap();
    assert_eq!(
        [value("workbench.rules"), value("workbench.version")],
        ["robust", env!("CARGO_PKG_VERSION")]
    );
    let mut columns = metadata.file_metadata().schema_descr().columns().iter();
    assert!(columns.any(|it| it.path().string() == "predicted_actions.list.element"));

    scratch.ok(&[
        "export",
        "parquet",
        "--suite",
        "cases",
        "--view",
        "verdicts",
        "--rules=2026",
        "-o",
        "out",
    ]);
    assert_eq!(scratch.rows("select suite, rules from 'out/*/*.parquet'"), "cases,2026");
}

#[test]
fn parquet_replaces_only_the_partitions_that_it_writes() {
    let scratch = Scratch::bakery();
    scratch.write_cases(&[(vec![], vec![])]);
    let sizes = "select suite, count(*) from 'data/parquet/*/*.parquet' group by all order by all";
    scratch.ok(&["export", "parquet"]);
    scratch.ok(&["export", "parquet", "--suite", "cases"]);
    assert_eq!(scratch.rows(sizes), "bakery,12 | cases,1");
    scratch.ok(&["export", "parquet", "--models", "scripted-hasty"]);
    assert_eq!(scratch.rows(sizes), "bakery,6 | cases,1");

    assert_has(&scratch.fails(&["export", "parquet", "--view=verdicts", "--force"]), &["`-o`"]);
    assert_eq!(scratch.rows(sizes), "bakery,6 | cases,1");
}

#[test]
fn parquet_is_not_put_beside_a_partition_with_other_columns() {
    let scratch = Scratch::bakery();
    scratch.write_cases(&[(vec![], vec![])]);
    let schema = Schema::new(vec![Field::new("task", DataType::Utf8, true)]);
    let mut writer = ArrowWriter::try_new(Vec::new(), Arc::new(schema), None).unwrap();
    for (key, value) in [("workbench.version", "0.1.0"), ("workbench.view", "item_level_results")] {
        writer.append_key_value_metadata(KeyValue::new(key.to_owned(), value.to_owned()));
    }
    scratch.write("data/parquet/suite=cases/part-0.parquet", writer.into_inner().unwrap());

    assert_has(
        &scratch.fails(&["export", "parquet", "--suite=bakery"]),
        &["other columns", "`-o`"],
    );
    assert!(!scratch.path("data/parquet/suite=bakery/part-0.parquet").exists());
    scratch.ok(&["export", "parquet"]);
    assert_eq!(scratch.rows("select count(correct) from 'data/parquet/*/*.parquet'"), "13");
}

#[test]
#[ignore = "needs Python with pandas, pyarrow and polars"]
fn pandas_and_polars_read_the_parquet_folder() {
    let scratch = Scratch::bakery();
    scratch.write_cases(&[(vec![], vec![])]);
    scratch.ok(&["export", "parquet"]);
    let script = "import pandas, polars\n\
        for frame in pandas.read_parquet('data/parquet'), polars.read_parquet('data/parquet'):\n \
        print(frame.shape, frame['correct'].sum(), sorted(set(frame['suite'])), len(frame['predicted_actions'][0]))";
    let outcome = scratch.outcome(
        Command::new("python3").args(["-c", script]).current_dir(scratch.root()).output().unwrap(),
    );
    assert_eq!(
        outcome.stdout,
        "(13, 40) 10 ['bakery', 'cases'] 2\n".repeat(2),
        "{}",
        outcome.stderr
    );
}
