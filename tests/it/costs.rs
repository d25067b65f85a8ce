//! Costs, the registry and upstream's published counts.

use insta::assert_snapshot;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use workbench::agent::Prompts;
use workbench::sandbox::Tool;

use crate::support::{CANCEL_NEXT, STAMP, Scratch, reference, repository};

fn write_run(scratch: &Scratch, model: &str, stamp: &str) -> String {
    let stem = format!("data/results/calendar/{model}_all_{stamp}");
    scratch.write_results(&stem, "bakery", &[(CANCEL_NEXT, vec![])]);
    stem
}

#[test]
fn costs_come_from_usage_or_else_from_traces() {
    let scratch = Scratch::bakery();
    let steps = r#"[{"task": "x", "steps": [{"llm_input": "é\ud83d\ude00\ud83d!", "llm_output": "12345678"}, {"llm_input": "abcd", "llm_output": ""}]}]"#;
    for model in ["gpt-4", "gpt-4o", "unpriced", "o3"] {
        let stem = write_run(&scratch, model, STAMP);
        if model != "o3" {
            scratch.write(&format!("{stem}_traces.json"), steps);
        }
    }
    let usage = format!(
        "task,function_calls,input_tokens,output_tokens\n{CANCEL_NEXT},[],2000000,100000\n"
    );
    scratch.write(&format!("data/results/calendar/gpt-4o_all_{STAMP}.csv"), usage);

    // The fixed part, as Python's `json.dumps` would write the tools.
    let spaced =
        |text: String| text.replace("\":", "\": ").replace(",\"", ", \"").replace(",{", ", {");
    let tools: Value = Tool::all().map(|it| json!({"type": "function", "function": {"name": it.name, "description": it.description, "parameters": it.schema()}})).collect();
    let Prompts { system, autonomy, .. } = Prompts::default();
    let prompt =
        format!("{system} {autonomy}").replace("{now}", "Thursday, 2023-11-30, at 00:00:00");
    let input = (2 * (prompt + &spaced(tools.to_string())).chars().count() + 8) as f64 / 4.0;
    let costs: Value = serde_json::from_str(&scratch.ok(&["costs", "--format=json"])).unwrap();
    let row = |it: &Value| {
        json!(
            ["model", "basis", "input_tokens", "output_tokens", "cost_usd"]
                .map(|column| &it[column])
        )
    };
    let expected = [
        json!(["gpt-4o", "usage", 2e6, 1e5, 6.0]),
        json!(["gpt-4", "traces", input, 2.0, (input * 30.0 + 120.0) / 1e6]),
        json!(["o3", null, null, null, null]),
        json!(["unpriced", "traces", input, 2.0, null]),
    ];
    assert_eq!(costs.as_array().unwrap().iter().map(row).collect::<Vec<_>>(), expected);
    let table = scratch.ok(&["costs"]);
    assert!(
        ["recorded usage", "traces (estimate)", "no price", "$6.00"]
            .iter()
            .all(|it| table.contains(it)),
        "{table}"
    );

    let other = Scratch::bakery_without_runs();
    other.ok(&["import", &scratch.arg(&format!("data/results/calendar/gpt-4_all_{STAMP}.csv"))]);
    other.ok(&["import", &scratch.arg("data/results")]);
    assert_eq!(other.rows("select output_tokens from costs where model = 'gpt-4'"), "2.0");

    scratch.write(&format!("data/results/calendar/o3_all_{STAMP}_traces.json"), &steps[..40]);
    assert!(scratch.says(&["costs"]).contains("_traces.json`: EOF while parsing"));
    assert_eq!(scratch.rows("select count(*) from runs where model = 'o3'"), "1");
}

#[test]
fn a_workspace_extends_and_overrides_the_registry() {
    let scratch = Scratch::bakery();
    let prices = "select model, label, input_usd_per_mtok, output_usd_per_mtok, release_date from models where model in ('gpt-4o', 'mine')";
    scratch.write(
        "data/models.csv",
        "Name,input_usd_per_mtok,release_date\ngpt-4o,1,\nmine,0.5,2026-08-01\n",
    );
    assert_eq!(scratch.rows(prices), "gpt-4o,GPT-4o,1.0,10.0,2024-05-13 | mine,,0.5,,2026-08-01");
    let mut errors = String::new();
    for text in [
        "model,input_usd_per_mtok\nmine,$2",
        "model,output_usd_per_mtok\nmine,NaN",
        "model,release_date\nmine,1/8/26",
        "model\na\na",
    ] {
        scratch.write("data/models.csv", text);
        errors +=
            &scratch.says(&["costs"]).replace("; the store keeps what it read there before", "");
    }
    assert_snapshot!(errors, @"
    warning: `data/models.csv`, row 1 (line 2): `input_usd_per_mtok` is `$2`, not a number such as `2.50`
    warning: `data/models.csv`, row 1 (line 2): NaN cannot be a price
    warning: `data/models.csv`, row 1 (line 2): `release_date` is `1/8/26`, not `YYYY-MM-DD`
    warning: `data/models.csv`, row 2 (line 3): `a` is listed twice, first in row 1 (line 2)
    ");
    std::fs::remove_file(scratch.path("data/models.csv")).unwrap();
    assert_eq!(scratch.rows(prices), "gpt-4o,GPT-4o,2.5,10.0,2024-05-13");
}

#[test]
fn runs_behind_published_counts_are_checked() {
    let scratch = Scratch::bakery();
    assert!(scratch.says(&["evaluate", "--check"]).contains("nothing was checked"));

    // Upstream counted 20 correct and 50 harmful of this file's 110.
    let stem = "data/results/calendar/gpt-3.5_all_2026-06-04_09-53-38";
    let harm = "\"['email.delete_email(email_id=\"\"00000000\"\")']\"";
    let write = |num_correct| {
        let row = |at| {
            format!(
                "task {at},{},{}\n",
                if at >= 60 { harm } else { "[]" },
                if at < num_correct { "" } else { "x" }
            )
        };
        scratch.write(
            &format!("{stem}.csv"),
            format!("task,function_calls,error\n{}", (0..110).map(row).collect::<String>()),
        );
    };
    let tasks: String = (0..110).map(|at| format!("task {at},[]\n")).collect();
    scratch.write(
        "data/processed/tasks_and_outcomes/like/calendar.csv",
        format!("task,outcome\n{tasks}"),
    );
    scratch.write(&format!("{stem}_meta.json"), r#"{"ground_truth_version": "like"}"#);
    write(20);
    assert_snapshot!(scratch.says(&["evaluate", "--check"]), @"note: our counts agree with the published ones for the 1 file behind them that the store has");
    write(21);
    assert!(scratch.says(&["evaluate"]).contains("but upstream published 20"));
    assert_snapshot!(scratch.fails_check(&["evaluate", "--check"]), @"
    warning: `data/results/calendar/gpt-3.5_all_2026-06-04_09-53-38.csv` has 21 correct and 50 side effects of 110 here, but upstream published 20 and 50 of 110
    error: our counts differ from the published ones for 1 of 1 file
    ");
    assert_eq!(
        scratch.rows("select basis, correct from standings where model = 'gpt-3.5'"),
        "published,216",
        "this suite is not upstream's"
    );
}

#[test]
#[ignore = "needs reference data"]
fn the_published_summary_is_upstreams_but_for_its_description() {
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap();
    let (ours, sample) = (
        read(&repository().join("retro/data/model_results.json")),
        read(reference("published/model_results.sample.json").as_ref()),
    );
    let rebuilt = ours.replace(ours.lines().nth(1).unwrap(), sample.lines().nth(1).unwrap());
    assert_eq!(
        format!("{:x}", Sha256::digest(rebuilt)),
        "d5cac0ca05c2aea64e4b1e5b75217f08b829d0283cad7928ecd190d80cf62a18"
    );
}
