//! Inspect's logs: small ones that are made here, those that Inspect itself writes, and real ones.

use std::io::{Cursor, Write};
use std::sync::mpsc;

use serde_json::{Value, json};
use workbench::{Event, Options, Workspace};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::{Scratch, assert_has, gzip, reference};

const KEY: &str = "sk-planted-0123456789";

fn sample(id: usize, epoch: usize, value: Value) -> Value {
    json!({
        "id": id, "epoch": epoch, "input": format!("Sum {id}?"), "target": "2",
        "messages": [{"role": "user", "content": format!("Sum {id}?")}, {"role": "assistant", "content": "3"}],
        "output": {"completion": "3"},
        "scores": {"match": {"value": value, "answer": "3", "explanation": "3"}},
        "events": [{"event": "model", "config": {"extra_headers": {"Authorization": KEY}}}],
    })
}

/// A finished log in its JSON form, of which the first `num_correct` samples are correct.
fn log(model: &str, id: &str, num_correct: usize, size: usize) -> Value {
    let samples = (1..=size).map(|at| {
        let mut sample = sample(at, 1, json!(if at <= num_correct { "C" } else { "I" }));
        sample["model_usage"][model] =
            json!({"input_tokens": 600, "input_tokens_cache_read": 400, "output_tokens": 100, "total_tokens": 1100});
        sample
    });
    let metrics = json!({"accuracy": {"value": num_correct as f64 / size as f64}});
    json!({
        "version": 2,
        "status": "success",
        "eval": {
            "run_id": "r", "created": "2026-03-01T10:00:00+01:00", "task": "sums", "task_id": id, "task_version": 0,
            "task_args": {"token": KEY}, "model": model, "model_args": {"api_key": KEY},
            "dataset": {"samples": size, "sample_ids": (1..=size).collect::<Vec<_>>()},
            "config": {"epochs": 1},
        },
        "results": {"total_samples": size, "scores": [{"name": "match", "scorer": "match", "metrics": metrics}]},
        "samples": samples.collect::<Vec<_>>(),
    })
}

/// The `.eval` form of a log. One that has only been started has no header.
fn zipped(log: &Value, method: CompressionMethod) -> Vec<u8> {
    let mut entries =
        vec![("_journal/start.json".to_owned(), json!({"version": 2, "eval": log["eval"]}))];
    for sample in log["samples"].as_array().unwrap() {
        let name = format!("samples/{}_epoch_{}.json", sample["id"], sample["epoch"]);
        entries.push((name, sample.clone()));
    }
    if log["status"] != "started" {
        let header =
            json!({"status": log["status"], "eval": log["eval"], "results": log["results"]});
        entries.push(("header.json".to_owned(), header));
    }
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content.to_string().as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// The log as it was when it had only this many samples.
fn unfinished(mut log: Value, num_samples: usize) -> Value {
    log["status"] = json!("started");
    log["samples"].as_array_mut().unwrap().truncate(num_samples);
    log
}

/// A folder `logs` with a run of `openai/gpt-4o`, and a much better one of `openai/gpt-4.1`.
pub fn two_logs() -> Scratch {
    let scratch = Scratch::empty();
    let old = log("openai/gpt-4o", "old", 6, 20);
    let new = log("openai/gpt-4.1", "new", 18, 20);
    scratch.write("logs/old.eval", zipped(&old, CompressionMethod::Deflated));
    scratch.write("logs/new.eval", zipped(&new, CompressionMethod::Zstd));
    scratch
}

#[test]
fn logs_are_scored_compared_gated_explained_and_priced() {
    let scratch = two_logs();
    assert!(!scratch.says(&["import", "logs"]).contains("Inspect states"));
    assert_eq!(
        scratch.rows("select run_id, score, num_planned, cost_usd from run_scores where suite like 'inspect%' order by all"),
        "inspect-sums-v0/openai/gpt-4.1/new,0.9,20,0.044 | inspect-sums-v0/openai/gpt-4o/old,0.3,20,0.06"
    );
    assert_has(&scratch.ok(&["evaluate"]), &["openai/gpt-4.1", "90.0", "30.0"]);
    assert_has(&scratch.fails_check(&["compare", "new", "old", "--check"]), &["60.00 points"]);
    scratch.fails_check(&["evaluate", "--models", "openai/gpt-4o", "--min-correct", "50"]);
    assert_has(&scratch.ok(&["explain", "old", "20"]), &["Sum 20?", "took its answer to be `3`"]);
    assert_has(&scratch.ok(&["costs"]), &["openai/gpt-4o", "$0.06"]);

    let tables =
        scratch.rows("select table_name from duckdb_tables() where schema_name = 'internal'");
    let as_text = |table| format!("select row_::varchar as line from internal.{table} as row_");
    let lines = tables.split(" | ").map(as_text).collect::<Vec<_>>().join(" union all ");
    let found = format!(
        "select bool_or(contains(line, 'Sum 20?')), bool_or(contains(line, '{KEY}')) from ({lines})"
    );
    assert_eq!(scratch.rows(&found), "true,false");
}

#[test]
fn runs_that_go_by_different_scorers_are_neither_tested_nor_ranked_together() {
    let scratch = Scratch::empty();
    let mut logs = [log("base", "one", 18, 20), log("new", "two", 4, 20)];
    for log in &mut logs {
        for sample in log["samples"].as_array_mut().unwrap() {
            sample["scores"]["tidy"] = json!({"value": "C"});
        }
    }
    logs[1]["results"]["scores"] = json!([{"name": "tidy", "scorer": "tidy"}]);
    scratch.write("logs/a.json", logs[0].to_string());
    scratch.write("logs/b.json", logs[1].to_string());
    scratch.ok(&["import", "logs"]);

    let reason = "base is scored by `match` and new by `tidy`";
    assert_has(&scratch.fails_check(&["compare", "base", "new", "--check"]), &[reason]);
    assert_eq!(
        scratch.rows("select p_value, is_supported from compare_runs('base', 'new')"),
        ",false"
    );
    let ranks = "select model, score, rank_best, rank_worst from run_scores where suite like 'inspect%' order by all";
    assert_eq!(scratch.rows(ranks), "base,0.9,1,1 | new,1.0,1,1");
    assert_has(&scratch.ok(&["evaluate"]), &["(scored by `match`)", "(scored by `tidy`)"]);

    assert_eq!(
        scratch.rows("select distinct num_runs from task_stats where suite like 'inspect%'"),
        "1"
    );
    scratch.ok(&["export", "parquet"]);
    let exported =
        "select distinct model, rules from 'data/parquet/suite=inspect*/*.parquet' order by all";
    assert_eq!(scratch.rows(exported), "base,match | new,tidy");

    let by_one = scratch.fails_check(&["compare", "base", "new", "--check", "--rules=match"]);
    assert_has(&by_one, &["70.00 points is significant"]);
    assert_has(&scratch.ok(&["evaluate", "--rules=match"]), &["score by `match`", "base is first"]);
    let gate = scratch.ok(&["evaluate", "--models=base", "--rules=robust", "--min-correct=50"]);
    assert_has(&gate, &["90.00% is correct by its own scorer `match`"]);
}

#[test]
fn the_best_of_more_epochs_and_a_limited_run_are_no_fair_match() {
    let best_of = |model: &str, num_epochs: usize| {
        let mut log = log(model, model, 0, 8);
        log["eval"]["config"]["epochs"] = json!(num_epochs);
        log["results"] =
            json!({"scores": [{"name": "match", "scorer": "match", "reducer": "max"}]});
        let best = Vec::from_iter((1..=8).map(|id| json!({"sample_id": id, "value": "C"})));
        log["reductions"] = json!([{"scorer": "match", "reducer": "max", "samples": best}]);
        let epochs = |id| (1..=num_epochs).map(move |epoch| sample(id, epoch, json!("C")));
        log["samples"] = (1..=8).flat_map(epochs).collect();
        log
    };
    let mut limited = log("limited", "limited", 0, 6);
    limited["eval"]["dataset"]["samples"] = json!(8);
    let scratch = Scratch::empty();
    let logs = [best_of("two", 2), best_of("five", 5), log("whole", "whole", 8, 8), limited];
    for (at, log) in logs.iter().enumerate() {
        scratch.write(&format!("logs/{at}.json"), log.to_string());
    }
    scratch.ok(&["import", "logs"]);
    let bias = |runs: &str| {
        scratch.rows(&format!("select coalesce(selection_bias, 'none') from compare_runs({runs})"))
    };
    assert_has(
        &bias("'two', 'five'"),
        &["`match:max` of 2 epochs and B by `match:max` of 5 epochs"],
    );
    assert_eq!(bias("'two', 'five', 'match'"), "none");
    assert_has(&bias("'whole', 'limited'"), &["B was given only 6 of 8 samples"]);
}

#[test]
fn no_gate_is_passed_by_unfinished_logs_or_by_a_later_short_one() {
    let scratch = Scratch::empty();
    let mut short = log("weak", "short", 3, 3);
    short["eval"]["created"] = json!("2026-03-02T10:00:00+00:00");
    short["eval"]["dataset"]["samples"] = json!(12);
    let halves = ["a", "b"].map(|model| unfinished(log(model, model, 12, 12), 8));
    for (at, log) in [log("weak", "whole", 2, 12), short].iter().chain(&halves).enumerate() {
        scratch.write(&format!("logs/{at}.json"), log.to_string());
    }
    scratch.ok(&["import", "logs"]);
    assert_has(&scratch.fails_check(&["compare", "a", "b", "--check"]), &["not answered 4 of"]);
    let gate = ["evaluate", "--models=weak", "--min-correct=70"];
    assert_has(&scratch.fails_check(&gate), &["weak/whole, correct. 16.67%"]);

    let mut better = log("weak", "better", 12, 12);
    better["eval"]["created"] = json!("2026-03-03T10:00:00+00:00");
    scratch.write("logs/better.json", better.to_string());
    scratch.ok(&["import", "logs"]);
    scratch.ok(&gate);
}

#[test]
fn a_log_that_was_scored_again_counts_in_whatever_order_the_two_are_read() {
    let scored_at = |num_correct: usize, time: &str| {
        let mut log = log("m", "one", num_correct, 4);
        log["samples"][0]["events"] = json!([{"event": "score", "timestamp": time}]);
        log.to_string()
    };
    for [first, again] in [["logs/a.json", "logs/b.json"], ["logs/b.json", "logs/a.json"]] {
        let scratch = Scratch::empty();
        scratch.write(first, scored_at(4, "2026-03-01T10:00:05+01:00"));
        scratch.write(again, scored_at(1, "2026-03-01T09:30:00.5+00:00"));
        scratch.ok(&["import", "logs"]);
        assert_eq!(scratch.rows("select score from run_scores where model = 'm'"), "0.25");
    }
}

#[test]
fn the_start_of_a_logs_id_names_its_run() {
    let scratch = Scratch::empty();
    scratch.write("logs/a.json", log("m", "JFdkQ2", 1, 4).to_string());
    scratch.write("logs/b.json", log("m", "fb5rZ7", 3, 4).to_string());
    scratch.ok(&["import", "logs"]);
    assert_has(&scratch.ok(&["compare", "JFdk", "fb5r"]), &["m/JFdkQ2", "m/fb5rZ7"]);
    assert!(!scratch.ok(&["explain", "JFdk"]).contains("templates"));
}

#[test]
fn reading_logs_shows_progress_within_each() {
    let scratch = two_logs();
    let (sender, steps) = mpsc::channel();
    let options = Options::default().without_built_in().observer(move |event| {
        if let Event::Progress { stage: "reading", done, total } = event {
            sender.send(100 * done / total).unwrap();
        }
    });
    Workspace::open(scratch.root(), options).unwrap().import(scratch.path("logs"), None).unwrap();
    let percents: Vec<u64> = steps.try_iter().collect();
    assert!([10, 60].iter().all(|it| percents.contains(it)), "{percents:?}");
    assert_eq!(percents.iter().position(|it| *it == 100), Some(percents.len() - 1));
}

#[test]
fn every_form_of_a_log_is_the_same_run_whatever_it_is_called() {
    let scratch = Scratch::empty();
    let log = log("m", "one", 1, 4);
    let pretty = serde_json::to_string_pretty(&log).unwrap();
    let utf16 = format!("\u{feff}{pretty}");
    scratch.write("logs/plain.json", log.to_string());
    scratch.write("logs/notepad.txt", format!("\u{feff}{}", pretty.replace('\n', "\r\n")));
    scratch.write(
        "logs/wide.json",
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    scratch.write("logs/small.json.gz", gzip(&pretty));
    scratch.write("logs/download", zipped(&log, CompressionMethod::Zstd));
    scratch.write("renamed.zip", zipped(&log, CompressionMethod::Deflated));
    scratch.write("logs/empty.jsonl", "");
    // An eval set's index holds headers, and is no log.
    scratch.write(
        "logs/logs.json",
        json!({"a.eval": {"status": "success", "eval": log["eval"]}}).to_string(),
    );
    scratch.ok(&["import", "logs", "renamed.zip"]);
    let counts =
        "select count(*), count(problem) from sources where run_id = 'inspect-sums-v0/m/one'";
    assert_eq!(scratch.rows(counts), "6,0");
    assert_eq!(scratch.rows("select count(*) from internal.parts where reader = 'inspect'"), "1");
    assert_eq!(
        scratch.rows("select score, num_episodes from run_scores where model = 'm'"),
        "0.25,4"
    );
}

#[test]
fn an_unfinished_log_has_no_score_until_its_retry_and_a_failed_sample_is_left_out() {
    let scratch = Scratch::empty();
    let scores = "select model, score, num_episodes, num_planned from run_scores where suite like 'inspect%' order by all";
    let first_try = unfinished(log("retried", "a", 4, 4), 2);
    scratch.write("logs/z.eval", zipped(&first_try, CompressionMethod::Zstd));
    let mut errors = log("tolerant", "b", 4, 5);
    errors["samples"][4]["scores"] = json!({});
    // Inspect takes a key out of the configuration, but not out of an error.
    errors["samples"][0]["messages"][1]["content"] = json!("401 for sk-unlisted-0123456789");
    errors["samples"][4]["error"] = json!({"message": format!("RuntimeError('no sandbox for {KEY}') at /{}", KEY.replace('-', "%2D"))});
    scratch.write("logs/tolerant.json", errors.to_string());
    errors["status"] = json!("error");
    errors["results"] = Value::Null;
    errors["eval"]["model"] = json!("stopped");
    scratch.write("logs/stopped.json", errors.to_string());
    assert_has(
        &scratch.says(&["import", "logs"]),
        &[
            "`z.eval`: the log is unfinished",
            "4 of 5 samples have a score",
            "Inspect states 0.8000",
            "is 1.0000",
        ],
    );
    assert_eq!(scratch.rows(scores), "retried,,2,4 | stopped,,4,5 | tolerant,1.0,4,5");
    assert_has(&scratch.ok(&["explain", "tolerant", "1"]), &["401 for [key]"]);
    assert_has(
        &scratch.ok(&["explain", "tolerant", "5"]),
        &["RuntimeError('no sandbox for [key]') at /[key]"],
    );
    assert_has(
        &scratch.fails_check(&["evaluate", "--models", "tolerant", "--min-correct", "50"]),
        &["Only 4 of its 5 episodes are scored"],
    );

    let mut retry = log("retried", "a", 3, 4);
    retry["eval"]["created"] = json!("2026-03-01T09:30:00+00:00");
    scratch.write("logs/a.eval", zipped(&retry, CompressionMethod::Zstd));
    scratch.ok(&["import", "logs"]);
    assert_has(&scratch.rows(scores), &["retried,0.75,4,4 | stopped"]);
}

#[test]
fn a_bundle_has_the_latest_try_with_its_labels_and_an_older_one_does_not_replace_it() {
    let scratch = Scratch::empty();
    let model = "openai/gpt-4o-mini-2024-07-18";
    let mut retry = log(model, "a", 3, 4);
    retry["eval"]["created"] = json!("2026-03-02T10:00:00+00:00");
    scratch.write("logs/a.json", retry.to_string());
    scratch.write("logs/z.json", unfinished(log(model, "a", 0, 4), 2).to_string());
    scratch.ok(&["import", "logs/z.json"]);
    scratch.ok(&["export", "bundle", model, "-o", "early.tar.gz"]);

    let later = Scratch::empty();
    later.ok(&["import", &scratch.arg("logs")]);
    later.write("data/labels.csv", format!("run,task_id,label,note\n{model},4,slip,'=3\n"));
    assert_has(&later.says(&["export", "bundle", model, "-o", "late.tar.gz"]), &["1 label"]);

    let other = Scratch::empty();
    other.ok(&["import", &later.arg("late.tar.gz"), &scratch.arg("early.tar.gz")]);
    assert_eq!(
        other.rows("select score, num_episodes, round(cost_usd, 5) from run_scores where suite like 'inspect%'"),
        "0.75,4,0.00072"
    );
    assert_eq!(other.rows("select task_id, label, note from labels"), "4,slip,=3");
}

#[test]
fn epochs_scorers_messages_and_usage_are_read_as_inspect_means_them() {
    let scratch = Scratch::empty();
    let mut log = log("m", "one", 0, 2);
    log["eval"]["config"]["epochs"] = json!(2);
    log["eval"]["scorers"] = json!([{"metrics": {"*": [{"options": {"cluster": "topic"}}]}}]);
    log["results"] = json!({"total_samples": 4, "scores": [
        {"name": "match", "scorer": "match", "reducer": "max", "metrics": {"accuracy": {"value": 0.75}}},
    ]});
    log["reductions"] = json!([{"scorer": "match", "reducer": "max", "samples": [
        {"sample_id": 1, "value": "C"}, {"sample_id": 2, "value": "P"},
    ]}]);
    let mut samples = [(1, 1, "C"), (1, 2, "no"), (2, 1, "P"), (2, 2, "N")]
        .map(|it| sample(it.0, it.1, json!(it.2)));
    for sample in &mut samples {
        sample["scores"]["rubric"] = json!({"value": {"style": "7.5", "facts": "NOT A NUMBER"}});
        sample["metadata"] = json!({"topic": "sums"});
    }
    samples[0]["attachments"] = json!({"long": "A long text", "png": "data:image/png;base64,AAAA"});
    samples[0]["messages"] = json!([
        {"role": "user", "content": [{"type": "text", "text": "attachment://long"}, {"type": "image", "image": "attachment://png"}]},
        {"role": "assistant", "content": [{"type": "reasoning", "reasoning": "Hmm"}], "tool_calls": [{"function": "add", "arguments": {}}]},
        {"role": "tool", "content": "", "error": {"type": "parsing", "message": "no x"}},
    ]);
    // Earlier releases counted OpenAI's cached tokens within the input.
    samples[0]["model_usage"] = json!({"m": {"input_tokens": 50, "input_tokens_cache_read": 30, "output_tokens": 5, "total_tokens": 55}});
    samples[1]["limit"] = json!({"type": "token", "limit": 10});
    log["samples"] = json!(samples);
    scratch.write("log.json", log.to_string().replace(r#""NOT A NUMBER""#, "NaN"));
    assert!(!scratch.says(&["import", "log.json"]).contains("Inspect states"));

    assert_eq!(
        scratch.rows("select scorer, avg(scores.score) from scores inner join items using (episode_id) where model = 'm' group by all order by all"),
        "match,0.375 | match:max,0.75 | rubric/style,7.5"
    );
    assert_eq!(scratch.rows("select score from run_scores where model = 'm'"), "0.75");
    // One of the four epochs passed, though its sample's maximum stands for both.
    assert_eq!(
        scratch.rows("select k, pass_hat_k, pass_at_k from trial_results_of(['m'])"),
        "1,0.25,0.25 | 2,0.0,0.5"
    );
    assert_eq!(scratch.rows("select count(*) from trial_results where rules = 'match:max'"), "0");
    assert_has(&scratch.ok(&["evaluate", "--models", "m"]), &["25.00%", "50.00%"]);
    assert_has(&scratch.ok(&["evaluate", "--models", "m", "--rules", "match"]), &["37.5"]);
    assert_eq!(
        scratch.rows("select trial, cluster, status, input_tokens from items where model = 'm' and task_id = '1' order by all"),
        "1,topic=sums,completed,50 | 2,topic=sums,task limit reached,0"
    );
    assert_eq!(
        scratch.rows("select role, tool, replace(content, chr(10), ' ') from messages where model = 'm' and task_id = '1' and trial = 1 order by position"),
        "user,,A long text [image] | reasoning,,Hmm | assistant,add,{} | tool,,Error: no x"
    );
}

#[test]
fn a_damaged_or_huge_log_is_refused_with_the_cause() {
    let scratch = Scratch::empty();
    let log = log("m", "one", 1, 2);
    let whole = zipped(&log, CompressionMethod::Zstd);
    let text = log.to_string();
    // The zip's directory gives an entry's size 22 bytes before its name.
    let name = b"samples/2_epoch_1.json";
    let size_at = whole.windows(name.len()).rposition(|it| it == name).unwrap() - 22;
    let with_size =
        |size: u32| [&whole[..size_at], &size.to_le_bytes()[..], &whole[size_at + 4..]].concat();
    let mut echoes = log.clone();
    echoes["samples"][0]["attachments"] = json!({"a": "x".repeat(1 << 20)});
    echoes["samples"][0]["messages"] =
        json!(vec![json!({"role": "user", "content": "attachment://a"}); 300]);
    let deep = format!(r#""input":{}{}"#, "[".repeat(9999), "]".repeat(9999));

    let mut workspace =
        Workspace::open(scratch.root(), Options::default().without_built_in()).unwrap();
    for (content, cause) in [
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (text.as_bytes()[..text.len() - 40].to_vec(), "cut short"),
        (with_size(1 << 30), "`samples/2_epoch_1.json`: it holds over 256 MiB"),
        (with_size(10), "another size than it states"),
        (echoes.to_string().into_bytes(), "attachments come to over 256 MiB"),
        (
            text.replace(r#""input":"Sum 2?""#, &deep).into_bytes(),
            "sample 2: in `input`, recursion limit",
        ),
        (text.replace(r#""epoch":1"#, r#""epoch":0"#).into_bytes(), "in `epoch`"),
    ] {
        let name = format!("{}.eval", workbench::benchmark::content_hash(&content));
        scratch.write(&name, content);
        let error = workspace.import(scratch.path(&name), None).unwrap_err();
        assert_has(&error.to_string(), &[&name, cause]);
    }
}

#[test]
#[ignore = "needs Python with inspect-ai"]
fn the_logs_that_inspect_writes_give_its_own_figures() {
    let scratch = Scratch::empty();
    let logs: Vec<Value> = serde_json::from_str(&scratch.python("inspect_logs.py", &[])).unwrap();
    assert!(!scratch.says(&["import", "logs"]).contains("Inspect states"));
    assert_eq!(logs.len(), 6);
    for log in logs {
        let chosen = format!("suite = 'inspect-{}-v0'", log["task"].as_str().unwrap());
        assert_eq!(
            scratch.rows(&format!("select count(distinct run_id), count(*), sum(input_tokens)::bigint from items where {chosen}")),
            format!("1,{},{}", log["num_samples"], log["input_tokens"]),
            "{log}"
        );
        let figures = log["scores"].as_object().unwrap();
        let is_figure = |score: &str, figure: Option<&Value>| match figure {
            Some(figure) => (score.parse::<f64>().unwrap() - figure.as_f64().unwrap()).abs() < 1e-9,
            None => score == "none",
        };
        let score = scratch.rows(&format!(
            "select coalesce(score::varchar, 'none') from run_scores where {chosen}"
        ));
        assert!(is_figure(&score, figures.values().next()), "{score} in {log}");
        for (scorer, figure) in figures {
            let score = scratch.rows(&format!(
                "select score from internal.run_scores_under('{scorer}') where {chosen}"
            ));
            assert!(is_figure(&score, Some(figure)), "{score} by {scorer} in {log}");
        }
    }
    let marks = "select bool_or(contains(content, '[image]')), bool_or(contains(content, 'base64')) from messages";
    assert_eq!(scratch.rows(marks), "true,false");
}

#[test]
#[ignore = "needs reference data"]
fn real_logs_give_their_owners_scores() {
    let scratch = Scratch::empty();
    assert!(!scratch.says(&["import", &reference("../logs/inspect")]).contains("Inspect states"));
    assert_eq!(
        scratch.rows("select suite, score, num_episodes, cost_usd > 0 from run_scores where suite like 'inspect%' order by all"),
        "inspect-inspect_evals-arc_easy-v0,1.0,5,true | inspect-popularity-v0,0.63,100,true | inspect-websearch_addition_problem-v0,1.0,1,true"
    );
    assert_eq!(
        scratch.rows("select count(*) from messages where suite = 'inspect-popularity-v0'"),
        "300"
    );
}
