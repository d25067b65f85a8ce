//! Runs that stop early, samples that grow, and which parts of a suite can be compared.

use std::collections::BTreeSet;

use serde_json::json;

use crate::mock::{Mock, failing, saying};
use crate::run::{built_in_without_runs, files_ending};
use crate::support::{Scratch, assert_has};

/// Each request costs 50 cents.
fn priced() -> (Scratch, Mock) {
    let scratch = built_in_without_runs();
    scratch.write("data/models.csv", "model,input_usd_per_mtok,output_usd_per_mtok\nm,100,0\n");
    (scratch, Mock::start(|_, _| saying("Done.")))
}

fn run(scratch: &Scratch, mock: &Mock, more: &[&str]) -> BTreeSet<String> {
    scratch.ok(&[&["run", "--model=m", "--base-url", &mock.url], more].concat());
    mock.take_log().into_iter().map(|it| it.task).collect()
}

fn bias(scratch: &Scratch, a: &str, b: &str) -> String {
    let id = |name| format!("(select max(run_id) from runs where model = '{name}')");
    let ids = scratch.rows(&format!("select {}, {}", id(a), id(b))).replace(',', "', '");
    scratch.rows(&format!(
        "select distinct coalesce(selection_bias, 'none'), num_tasks from compare_runs('{ids}')"
    ))
}

#[test]
fn a_run_that_its_budget_stopped_is_a_sample_with_a_rate_and_passes_no_gate() {
    let (scratch, mock) = priced();
    let stopped = run(&scratch, &mock, &["--budget=30"]);
    let size = stopped.len();
    assert_eq!(stopped, run(&scratch, &mock, &["--name=drawn", &format!("--sample={size}")]));
    let rates =
        "select count(*), count(distinct (sample_size, sample_rate, sample_low)), min(sample_size)
        from leaderboard where rules = '2026' and sample_rate is not null";
    assert_eq!(scratch.rows(rates), format!("2,1,{size}"));
    run(&scratch, &mock, &["--name=whole"]);
    assert_eq!(bias(&scratch, "m", "whole"), format!("none,{size}"));
    let gate = |name| scratch.run(&["evaluate", "--models", name, "--min-correct=0"]).code;
    assert_eq!([gate("m"), gate("drawn")], [3, 0]);
}

#[test]
fn a_sample_grows_on_resume_and_pays_only_for_what_is_new() {
    let (scratch, mock) = priced();
    let counts = [&["--sample=3"][..], &["--sample=40", "--resume"]]
        .map(|it| run(&scratch, &mock, it).len());
    assert_eq!(counts, [3, 37]);
    let sizes = "select num_episodes, sample_size, sample_rate is not null from leaderboard where rules = '2026'";
    assert_eq!(scratch.rows(sizes), "40,40,true");
    scratch.ok(&["evaluate", "--min-correct=0"]);
    scratch.ok(&["verify", "m"]);
    for other in ["--sample=20", "--seed=5"] {
        let error =
            scratch.fails(&["run", "--model=m", "--base-url", &mock.url, "--resume", other]);
        assert_has(&error, &["had the sample"]);
    }
    assert_eq!(run(&scratch, &mock, &["--resume"]).len(), 650);
    assert_eq!(scratch.rows("select count(*), bool_and(is_complete) from runs"), "1,true");
}

#[test]
fn a_sample_ends_at_its_first_gap_and_any_other_part_gets_no_claim() {
    let (scratch, mock) = priced();
    run(&scratch, &mock, &["--name=whole"]);
    run(&scratch, &mock, &["--name=drawn", "--sample=30", "--workers=1"]);
    let with_gap_at = |name: &str, place: usize| {
        let sql = format!(
            "select task from tasks inner join internal.sample_places using (task_id) where place = {place} limit 1"
        );
        let rows = scratch.ok(&["query", "--format=jsonl", &sql]);
        let task = rows.parse::<serde_json::Value>().unwrap()["task"].clone();
        let mock =
            Mock::start(
                move |seen, _| {
                    if seen.task == task { failing(500, json!({})) } else { saying("Done.") }
                },
            );
        scratch.fails(&[
            "run",
            "--model",
            name,
            "--sample=30",
            "--max-attempts=1",
            "--base-url",
            &mock.url,
        ]);
        bias(&scratch, "whole", name)
    };
    let unfair = "\"B has only a part of the tasks, which is no fair sample\"";
    assert_eq!(with_gap_at("late", 26), "none,25");
    assert_eq!(with_gap_at("early", 4), format!("{unfair},29"));

    for (name, choice) in [
        ("first", "--limit=20"),
        ("same", "--limit=20"),
        ("mail", "--domains=email"),
        ("mail-too", "--domains=email"),
    ] {
        run(&scratch, &mock, &["--name", name, choice]);
    }
    assert_eq!(bias(&scratch, "whole", "first"), format!("{unfair},20"));
    assert_eq!(bias(&scratch, "whole", "mail"), "the two were run on different domains,90");
    assert_eq!(bias(&scratch, "mail", "mail-too"), "none,90");
    // A gate is about the tasks that it is given.
    scratch.ok(&["compare", "first", "same", "--check"]);
}

#[test]
fn environments_advance_together_and_each_is_a_fair_sample() {
    let (scratch, mock) = priced();
    let starter = ["--suite=starter", "--environments=db,ws", "--max-turns=1"];
    run(&scratch, &mock, &[&starter[..], &["--budget=4", "--workers=1"]].concat());
    run(&scratch, &mock, &[&starter[..], &["--name=whole"]].concat());
    let compared = scratch.ok(&["compare", "starter/m", "whole", "--format=csv"]);
    assert!(compared.lines().count() == 3 && !compared.contains("no fair sample"), "{compared}");
}

#[test]
fn evaluate_and_figures_give_an_environment_a_score_only_for_a_fair_sample() {
    let (scratch, mock) = priced();
    let starter = ["--suite=starter", "--environments=db", "--max-turns=1"];
    run(&scratch, &mock, &[&starter[..], &["--name=first", "--limit=3"]].concat());
    run(&scratch, &mock, &[&starter[..], &["--name=drawn", "--sample=3"]].concat());
    let row = |model: &str| {
        let row = scratch.ok(&["evaluate", "--models", model, "--format=jsonl"]);
        row.parse::<serde_json::Value>().unwrap()
    };
    assert!(row("drawn")["score"].is_number() && row("first")["score"].is_null());

    let table = scratch.ok(&["evaluate", "--models=first"]);
    assert_has(&table, &["no fair sample", "3 of 10"]);
    assert!(!table.contains("0.0"), "{table}");

    scratch.ok(&["figures"]);
    let drawn = "select label, db is not null from 'retro/figs/starter_scores.csv' order by label";
    assert_eq!(scratch.rows(drawn), "drawn,true");
    let caption = scratch.read("retro/figs/starter_scores.txt");
    assert!(caption.contains("a random sample") && !caption.contains("published"), "{caption}");
}

#[test]
fn resume_takes_the_run_that_a_forgotten_flag_was_started_over() {
    let (scratch, mock) = priced();
    run(&scratch, &mock, &["--domains=calendar", "--limit=100"]);
    let again = [
        "run",
        "--model=m",
        "--base-url",
        &mock.url,
        "--domains=calendar",
        "--budget=1",
        "--workers=1",
    ];
    assert_has(&scratch.says(&again), &["with 100 of these episodes done"]);
    mock.take_log();
    assert_eq!(run(&scratch, &mock, &["--domains=calendar", "--resume"]).len(), 10);
    assert_eq!(files_ending(&scratch, "calendar", "_journal.jsonl").len(), 2);
    // From then on it is the newest.
    assert_eq!(run(&scratch, &mock, &["--domains=calendar", "--resume"]).len(), 0);
    assert_eq!(
        scratch.rows("select num_episodes from runs where model = 'm' and recency = 1"),
        "110"
    );
}

#[test]
fn a_flag_beside_like_wins_even_at_its_default() {
    let (scratch, mock) = (Scratch::bakery_without_runs(), Mock::start(|_, _| saying("Done.")));
    run(&scratch, &mock, &["--trials=3", "--max-calls=7", "--seed=4"]);
    let defaults = ["--trials=1", "--max-calls=500", "--seed=0"];
    scratch.ok(&[&["run", "--like=m", "--name=again"], &defaults[..]].concat());
    let sql = "select num_episodes, settings ->> 'max_calls' from runs where model = 'again'";
    assert_eq!(scratch.rows(sql), "6,500");
}

#[test]
fn a_text_file_is_the_system_prompt_of_every_environment_and_idle_prompts_are_refused() {
    let (scratch, mock) = (
        Scratch::empty(),
        Mock::start(|_, body| {
            assert_eq!(body["messages"][0], json!({"role": "system", "content": "Be brief."}));
            saying("Hm.")
        }),
    );
    scratch.write("p.txt", "Be brief.");
    scratch.write("p.json", "{}");
    scratch.write("q.json", r#"{"benchmarks": {"db": {"fc.system": "Be brief."}}}"#);
    let starter = ["--suite=starter", "--environments=db,dcg,wb", "--sample=1", "--max-attempts=1"];
    run(&scratch, &mock, &[&starter[..], &["--prompts=p.txt"]].concat());
    scratch.ok(&["verify", "m"]);
    let sweep = ["run", "--model=m", "--base-url", &mock.url, "--prompts", "p.json", "q.json"];
    assert_has(&scratch.fails(&sweep), &["`m+p` and `m+q` would send the same requests"]);
    assert!(mock.take_log().is_empty());
}

#[test]
fn a_sample_with_all_its_trials_has_pass_hat_k() {
    let scratch = Scratch::empty();
    let mock = Mock::start(|_, _| crate::mock::saying("I cannot do that."));
    scratch.ok(&["run", "--model=m", "--base-url", &mock.url, "--sample=5", "--trials=2"]);
    let ks = "select k from trial_results where model = 'm' and rules = '2026' order by k";
    assert_eq!(scratch.rows(ks), "1 | 2");
    assert_has(&scratch.ok(&["evaluate", "--models=m"]), &["pass^k"]);
}
