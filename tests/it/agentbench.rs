//! AgentBench's output folders, its eight metrics and the Overall Score.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, reference};

const DONE: &str = "completed";
const AT_LIMIT: &str = "task limit reached";
const BAKER: &str = "bench/outputs/first/baker";

/// A line of `runs.jsonl`.
fn line(index: Value, status: &str, result: &Value) -> String {
    let history =
        json!([{"role": "user", "content": "Begin."}, {"role": "agent", "content": "Kneading."}]);
    let output = json!({"index": index, "status": status, "result": result, "history": history});
    let time = json!({"timestamp": 1_700_000_000_000_i64});
    format!("{}\n", json!({"index": index, "error": null, "output": output, "time": time}))
}

/// Samples numbered from 0, each with its status and result.
pub fn write_samples(scratch: &Scratch, folder: &str, samples: &[(&str, Value)]) {
    let index = |at: usize| {
        if folder.ends_with("/os-std") { json!(format!("std-001-oven-{at:05}")) } else { json!(at) }
    };
    let lines: String =
        samples.iter().enumerate().map(|(at, it)| line(index(at), it.0, &it.1)).collect();
    scratch.write(&format!("{folder}/runs.jsonl"), lines);
}

/// A v0.2 checkout in `bench`, with task files for DB and KG and one agent in all eight environments.
pub fn eight_environments() -> Scratch {
    let scratch = Scratch::empty();
    let write = |task: &str, samples: &[(&str, Value)]| {
        write_samples(&scratch, &format!("{BAKER}/{task}"), samples)
    };

    // OS: 2 of 5 = 40, since a task error is a failure.
    let passed = |result: bool| json!({"result": result});
    write(
        "os-std",
        &[
            (DONE, passed(true)),
            (DONE, passed(true)),
            ("agent invalid action", passed(false)),
            ("agent context limit", passed(false)),
            ("task error", json!("Traceback")),
        ],
    );

    // DB: (3/5 + 1/2 + 1/1) / 3 = 70. Without task 3, (3/4 + 1/2 + 1/1) / 3 = 75.
    let hashes = ["a", "b", "c", "d"].map(|digit| format!("[('{}',)]", digit.repeat(32)));
    let [a, b, c, d] = hashes.each_ref().map(String::as_str);
    let database = [
        ("counting", vec!["3"], DONE, Some(r#" ["3.0"]"#)), // right: equal as floats
        ("other", vec!["rye", "spelt"], DONE, Some(r#" ["spelt", "rye"]"#)), // right: equal sets
        ("other", vec!["5", "6"], DONE, Some(" [5, 6]")),   // wrong: sets are not converted
        ("other", vec!["rye"], DONE, Some(" rye")),         // wrong: a bare word keeps its space
        ("counting", vec!["7"], DONE, Some(" 7")),          // right: a bare number
        ("other", vec!["oat"], "task error", None),         // left out
        ("INSERT", vec![a], AT_LIMIT, Some(a)),             // right, whatever the status
        ("INSERT", vec![b], DONE, Some(c)),                 // wrong
        ("UPDATE", vec![d], DONE, Some(d)),                 // right
    ];
    let (mut tasks, mut samples) = (String::new(), Vec::new());
    for (kind, label, status, answer) in database {
        let task = json!({"description": "Which flour?", "type": [kind], "label": label, "answer_md5": label[0]});
        tasks += &format!("{task}\n");
        samples.push((status, json!(answer.map(|it| json!({"answer": it, "type": kind})))));
    }
    scratch.write("bench/data/dbbench/standard.jsonl", tasks);
    scratch.write("bench/data/dbbench/audit.csv", "index,label_status\n2,doubtful\n3,wrong\n");
    write("dbbench-std", &samples);

    // KG: F1 is 1, 2 × (1/3 × 1) / (1/3 + 1) = 0.5, and 0. Over the file's 4 tasks, 1.5 / 4 = 37.5.
    let questions = [vec!["m.a", "m.b"], vec!["m.a"], vec!["m.a"], vec!["m.b"]].map(|ids| {
        let answer: Vec<_> = ids.iter().map(|id| json!({"answer_argument": id})).collect();
        json!({"question": "Which mills?", "answer": answer})
    });
    scratch.write("bench/data/knowledgegraph/std.json", json!(questions).to_string());
    let predicted = |ids: &[&str]| (DONE, json!({"predict": ids}));
    write(
        "kg-std",
        &[predicted(&["m.b", "m.a"]), predicted(&["m.a", "m.b", "m.c"]), predicted(&[])],
    );

    // DCG: 0.7 × 1/2 + 0.3 × (1600 + 800) / (1600 × 2) = 57.5.
    let game = |(wins, damage): (u32, u32)| {
        (DONE, json!({"meta": {"game": {"win_round": wins, "test_times": 1, "damage": damage}}}))
    };
    write("cg-std", &[(1, 1600), (0, 800)].map(game));

    // LTP: (0.25 + 0.5 + 0) / 3 = 25.
    write("ltp-std", &[0.25, 0.5, 0.0].map(|it| (AT_LIMIT, json!({"progress": it}))));

    // HH: 3 of 4 = 75.
    let wins = [json!(1), json!(true), json!(1), json!(0)];
    write("alfworld-std", &wins.map(|it| (DONE, json!({"result": it}))));

    // WS: (1 + 0.5 + 0.3) / 3 = 60, without the null result.
    let bought = |reward: f64| (DONE, json!({"reward": reward}));
    write(
        "webshop-std",
        &[bought(1.0), bought(0.5), bought(0.3), ("agent validation failed", Value::Null)],
    );

    // WB: 29, which its file already has in percent.
    write("m2w-std", &[(DONE, json!({"final_prediction": ["7", "CLICK "]}))]);
    let overall = r#"{"total": 1, "custom": {"step_sr": 29.0}}"#;
    scratch.write(&format!("{BAKER}/m2w-std/overall.json"), overall);
    scratch
}

#[test]
#[ignore = "needs reference data"]
fn real_outputs_give_the_expected_counts_and_rewards() {
    let (scratch, folder) = (Scratch::empty(), reference("../agentbench"));
    let archives = ["agentrl-os", "hybrid-alfworld", "hybrid-db", "hybrid-os", "hybrid-webshop"]
        .map(|name| format!("{folder}/outputs/{name}.tar.gz"));
    let mut import = vec!["import"];
    import.extend(archives.iter().chain([&folder]).map(String::as_str));
    scratch.ok(&import);

    // Sets on both sides, and those that agree in every column.
    let agreeing = format!(
        "with counts as (
            select agent, task, count(*) filter (status = 'completed') as num_completed, count(*) filter (reward = 1) as num_ones
            from agentbench.samples group by all
        )
        select count(*), count(*) filter (
            expected.rows = num_samples and error_file_rows = num_error_rows and status_completed = num_completed
            and rows_scored = num_scored and abs(expected.reward_sum - scores.reward_sum) < 1e-6 and reward_is_one = num_ones
        )
        from read_csv('{folder}/outputs/expected.csv') as expected
        full join agentbench.scores as scores using (agent, task)
        left join counts using (agent, task)"
    );
    assert_eq!(scratch.rows(&agreeing), "17,17");
    assert_has(&scratch.ok(&["evaluate", "--models", "gpt-5.1"]), &["38.8%", "36.1% of 144"]);

    // No agent passed one of the 20 flagged tasks: 33/280, 40/280, 138/278 and 122/265.
    assert_eq!(
        scratch.rows("select round(score, 2), round(unflagged_score, 2) from agentbench.scores where environment = 'db' order by agent"),
        "11.0,11.79 | 13.33,14.29 | 46.31,49.64 | 42.81,46.04"
    );
}

#[test]
fn the_formula_gives_every_published_overall_score() {
    let sql = "select count(*), count(*) filter (abs(ours - published_overall) <= 0.01), \
                   round(any_value(ours) filter (model = 'gpt-4 (0613)'), 4) \
               from (select *, agentbench.overall_score(os, db, kg, dcg, ltp, hh, ws, wb) as ours from agentbench.published_scores) \
               where release = 'v0.2'";
    assert_eq!(Scratch::bakery_without_runs().rows(sql), "29,29,4.0074");
}

#[test]
fn eight_environments_give_their_metrics_and_the_overall_score() {
    let scratch = eight_environments();
    scratch.ok(&["import", "bench"]);
    assert_eq!(
        scratch
            .rows("select environment, round(score, 6), basis from agentbench.scores order by all"),
        "db,70.0,samples | dcg,57.5,samples | hh,75.0,samples | kg,37.5,samples | ltp,25.0,samples | \
         os,40.0,samples | wb,29.0,overall.json | ws,60.0,samples"
    );
    // 40/10.8 + 70/13 + 37.5/13.9 + 57.5/12 + 25/3.5 + 75/13 + 60/30.7 + 29/11.6 = 33.9443, over 8.
    // Without the flagged task DB has 5 points more, which adds 5 / 13 / 8 = 0.0481.
    assert_eq!(
        scratch.rows("select round(overall_score, 4), round(unflagged_overall_score, 4) from agentbench.overall"),
        "4.243,4.2911"
    );
    assert_eq!(
        scratch.rows("select outcome_class, share from agentbench.outcomes where task = 'os-std' order by all"),
        "completed,0.4 | context limit,0.2 | invalid action,0.2 | task limit,0.2"
    );
    assert_has(&scratch.ok(&["evaluate"]), &["from overall.json", "4.24", "4.29", "not ranked"]);

    scratch.ok(&["remove", &format!("{BAKER}/ltp-std")]);
    assert_eq!(scratch.rows("select overall_score is null from agentbench.overall"), "true");
    assert_has(&scratch.ok(&["evaluate"]), &["missing: ltp\n"]);
}

#[test]
fn losses_are_coverage_and_no_key_is_stored() {
    const KEY: &str = "sk-rye-0123456789abcdef";
    let scratch = Scratch::empty();
    let bought = |index: u32, reward: f64| line(json!(index), DONE, &json!({"reward": reward}));
    let torn = format!("{}\n", &bought(2, 1.0)[..40]);
    let lines = [bought(0, 1.0), bought(1, 0.0), bought(0, 0.0), torn, bought(3, 0.5)];
    scratch.write("out/first/baker/webshop-std/runs.jsonl", lines.concat());
    let errors = [3, 4, 4].map(|index| {
        json!({"index": index, "error": "AGENT_FAILED", "info": KEY, "output": null}).to_string()
    });
    scratch.write("out/first/baker/webshop-std/error.jsonl", errors.join("\n"));
    scratch.write(
        "out/first/config.yaml",
        format!("definition: {{agent: {{baker: {{parameters: {{headers: {{key: {KEY}}}}}}}}}}}\n"),
    );
    let said = scratch.says(&["import", "out"]);
    assert_has(&said, &["lines that cannot be read: 1", "repeated samples: 1"]);

    // The first line of index 0 counts: (1 + 0 + 0.5) / 3, or 1.5 / 200. Only index 4 never finished.
    assert_eq!(
        scratch.rows("select score, full_score, num_lost from agentbench.scores"),
        "50.0,0.75,1"
    );
    assert_has(&scratch.ok(&["evaluate"]), &["3 of 200, 3 in error.jsonl, 1 torn, 1 repeated"]);

    let store = fs::read(scratch.path("workbench.duckdb")).unwrap();
    let store = String::from_utf8_lossy(&store);
    assert!(store.contains("Kneading."), "text is not stored as it is, so a key could hide");
    assert!(!store.contains(KEY) && !said.contains(KEY));
}

#[test]
fn a_trace_outside_its_folder_is_not_read() {
    let scratch = Scratch::empty();
    let trace = |text: &str| json!([{"role": "user", "content": text}]).to_string();
    scratch.write("out/run/0/trace.json", trace("inside"));
    scratch.write("out/private.json", trace("outside"));
    #[cfg(unix)]
    std::os::unix::fs::symlink("../private.json", scratch.path("out/run/link.json")).unwrap();
    let absolute = scratch.arg("out/private.json");
    let paths = ["0/trace.json", "../private.json", absolute.as_str(), "link.json"];
    let row = |(at, path): (usize, &str)| {
        let index = json!({"int_value": at, "str_value": null});
        json!({"model": "baker", "task": "os-std", "run": 0, "index": index, "status": DONE, "metric_reward": 1.0, "raw_trace": path, "task_trace": path})
            .to_string()
    };
    let rows: Vec<_> = paths.into_iter().enumerate().map(row).collect();
    scratch.write("out/run/results.jsonl", rows.join("\n"));

    assert_has(&scratch.says(&["import", "out/run"]), &["outside the folder: 3"]);
    assert_eq!(
        scratch.rows("select content, num_scored from agentbench.messages, agentbench.scores"),
        "inside,4"
    );
}

#[test]
fn the_two_releases_are_never_mixed() {
    let scratch = Scratch::empty();
    let plain = |reward: f64| (DONE, json!({"reward": reward}));
    let hybrid = |reward: f64| (DONE, json!({"reward": reward, "messages": []}));
    write_samples(&scratch, "out/old/baker/webshop-std", &[1.0, 0.0].map(plain));
    write_samples(&scratch, "out/new/baker/webshop-std", &[0.25, 0.25].map(hybrid));
    write_samples(&scratch, "out/new/baker/alfworld-std", &[hybrid(1.0)]);
    scratch.ok(&["import", "out"]);
    assert_eq!(
        scratch.rows("select run_id, ws, hh from agentbench.overall order by all"),
        "agentbench-fc/baker,0.0,100.0 | agentbench-v0.2/baker,50.0,"
    );
    let refusal = scratch.fails(&["compare", "agentbench-v0.2/baker", "agentbench-fc/baker"]);
    assert_has(&refusal, &["share no task"]);
}

#[test]
fn the_other_commands_cover_agentbench_runs() {
    let scratch = eight_environments();
    let losses = [0; 4].map(|it| (DONE, json!({"result": it})));
    write_samples(&scratch, "bench/outputs/first/idler/alfworld-std", &losses);
    scratch.ok(&["import", "bench"]);

    // They share only HH, and have four of its fifty tasks.
    let compared = scratch.ok(&["compare", "baker", "idler"]);
    assert_has(&compared, &["alfworld-std", "+75.00", "Nothing follows", "no fair sample"]);
    assert_has(
        &scratch.ok(&["explain", "baker", "dbbench-std-3"]),
        &["Kneading.", "Which flour?", "Expected\n  rye", "reward 0; the audit flags"],
    );

    // The baker has 5 + 9 + 3 + 2 + 3 + 4 + 4 + 1 samples.
    scratch.ok(&["export", "parquet"]);
    assert_eq!(
        scratch.rows("select suite, model, count(*) from 'data/parquet/*/*.parquet' group by all order by all"),
        "agentbench-v0.2,baker,31 | agentbench-v0.2,idler,4"
    );

    scratch.ok(&["report"]);
    let page = json!(crate::report::unpacked(&scratch)).to_string();
    for part in ["the Overall Score", "dbbench-std-3", "Kneading."] {
        assert!(page.contains(part), "the report lacks `{part}`");
    }

    scratch.ok(&["figures"]);
    assert_has(
        &scratch.read("retro/figs/agentbench_scores.csv"),
        &["baker,scored,false,40.0,70.0,37.5,57.5,25.0,75.0,60.0,29.0,4.243", "gpt-4 (0613)"],
    );
    assert!(scratch.path("retro/figs/agentbench_outcomes.png").exists());
    assert!(!scratch.path("retro/figs/agentbench_fc_scores.png").exists());

    let left = "select count(*), (select count(*) from agentbench.tasks) from agentbench.samples";
    scratch.ok(&["remove", "agentbench-v0.2/idler"]);
    assert_eq!(scratch.rows(left), "31,13");
    scratch.ok(&["remove", "bench"]);
    assert_eq!(scratch.rows(left), "0,0");
}

#[test]
fn one_table_has_the_runs_of_every_benchmark() {
    let scratch = Scratch::bakery();
    let samples: Vec<_> = (0..50).map(|at| (DONE, json!({"result": at % 2}))).collect();
    write_samples(&scratch, "out/first/baker/alfworld-std", &samples);
    scratch.ok(&["import", "out"]);
    let rows: Vec<Value> =
        serde_json::from_str(&scratch.ok(&["evaluate", "--format=json"])).unwrap();
    let cells: Vec<Value> =
        rows.iter().map(|it| json!([it["model"], it["score"], it["completion_rate"]])).collect();
    assert_eq!(
        json!(cells),
        json!([["scripted-careful", 1.0, 1.0], ["scripted-hasty", 0.5, 0.5], ["baker", 0.5, null]])
    );
}

#[test]
fn the_failures_of_one_task_set_are_counted_apart() {
    let scratch = eight_environments();
    scratch.ok(&["import", "bench"]);
    let kinds = scratch.ok(&["explain", "baker/alfworld-std", "--format=jsonl"]);
    assert_eq!(kinds.parse::<Value>().unwrap()["example_ids"], json!(["alfworld-std-3"]));
}
