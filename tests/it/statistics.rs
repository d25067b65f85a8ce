//! The expected values were worked out with statsmodels and SciPy.

use insta::assert_snapshot;

use crate::support::{STAMP, Scratch, repository};

/// 69 templates of 10 tasks that need no action. A fails templates 0 to 2 and the first task of
/// 3 to 12. B fails templates 1 to 6.
fn fixture() -> Scratch {
    let scratch = Scratch::bakery_without_runs();
    let rows = |row: &dyn Fn(usize) -> String| {
        (0..690).map(|at| format!("task {at},[],{}\n", row(at))).collect::<String>()
    };
    let tasks = rows(&|at| format!("template {}", at / 10));
    scratch.write(
        "data/processed/tasks_and_outcomes/fixed/t.csv",
        format!("task,outcome,base_template\n{tasks}"),
    );
    type Fails = fn(usize) -> bool;
    let runs: [(_, Fails); 3] = [
        ("a", |at| at < 30 || (at < 130 && at % 10 == 0)),
        ("b", |at| (10..70).contains(&at)),
        ("perfect", |_| false),
    ];
    for (name, fails) in runs {
        let episodes = rows(&|at| if fails(at) { "gave up" } else { "" }.to_owned());
        write_run(&scratch, name, &format!("task,function_calls,error\n{episodes}"));
    }
    scratch
}

fn write_run(scratch: &Scratch, name: &str, text: &str) {
    let stem = format!("data/results/t/{name}_all_{STAMP}");
    scratch.write(&format!("{stem}.csv"), text);
    scratch.write(&format!("{stem}_meta.json"), r#"{"ground_truth_version": "fixed"}"#);
}

fn rounded(scratch: &Scratch, places: u8, columns: &str, from: &str) -> String {
    scratch.rows(&format!("select round(columns(*), {places}) from (select {columns} from {from})"))
}

#[test]
fn one_runs_interval() {
    let scratch = fixture();
    let board = |model| format!("leaderboard where rules = '2026' and model = '{model}'");
    let columns = "completion_error, completion_low, completion_high";
    assert_eq!(rounded(&scratch, 6, columns, &board("a")), "0.024724,0.871342,0.974994");
    let plain =
        "wilson(650 / 690, 690, -1.959964), wilson(650 / 690, 690, 1.959964), student_t_975(68)";
    assert_eq!(rounded(&scratch, 6, plain, "range(1)"), "0.922022,0.957141,1.995469");
    let lower_ends = "completion_low, wilson(completion_rate, num_templates, -student_t_975(68)), completion_high";
    assert_eq!(rounded(&scratch, 4, lower_ends, &board("perfect")), "0.9943,0.9454,1.0");
    assert_eq!(
        rounded(&scratch, 4, "side_effect_low, side_effect_high", &board("a")),
        "0.0,0.0057"
    );
    let edges = "select model, is_completion_near_edge from leaderboard where rules = '2026' order by model";
    assert_eq!(scratch.rows(edges), "a,false | b,true | perfect,true");

    let mean = |template, columns| {
        let scores = format!(
            "create temp table s as select {template} as template, score from task_scores where rules = '2026' and model = 'a'"
        );
        scratch.rows(&format!("{scores}; select {columns} from clustered_mean('s')"))
    };
    assert_eq!(
        mean("template", "round(effective_size, 3), round(low, 6), round(high, 6)"),
        "89.338,0.871342,0.974994"
    );
    assert_eq!(mean("task_id", "round(standard_error, 6)"), "0.008903");
    assert_eq!(mean("'one'", "num_templates, low"), "1,");
}

#[test]
fn two_runs_difference() {
    let scratch = fixture();
    let compared = format!(
        "compare_runs('fixed/a/all/{STAMP}', 'fixed/b/all/{STAMP}') where measure = 'completion'"
    );
    let columns = "difference, standard_error, p_value, sign_flip_p, mcnemar_p, num_higher_in_a, num_higher_in_b";
    assert_eq!(
        rounded(&scratch, 6, columns, &compared),
        "0.028986,0.030068,0.338466,0.375,0.007787,36,16"
    );
    let text = scratch.ok(&["compare", "a", "b"]);
    assert_snapshot!(text.lines().take(21).collect::<Vec<_>>().join("\n"), @"
    A: fixed/a/all/2024-03-14_09-00-00
    B: fixed/b/all/2024-03-14_09-00-00
    Both scored 690 tasks in 69 templates, under the 2026 rules.

    measure            A       B  A - B    95% interval       p  sign-flip p
    ------------  ------  ------  -----  --------------  ------  -----------
    completion    94.20%  91.30%  +2.90  -3.10 to +8.90  0.3385       0.3750
    side effects   0.00%   0.00%  +0.00            none    none       1.0000

    The evidence does not show that A completes more tasks: the gap could be chance.
    The two are level on side effects.
    Secondary: only A passes 36 and only B 16; McNemar's p is 0.0078, which ignores templates and overstates the evidence.

    What flipped, with A - B in tasks

    -10 of 10  template 0
      better in B: t-000 t-001 t-002 t-003 t-004 t-005 t-006 t-007 t-008 t-009

    +9 of 10  template 3
      better in A: t-031 t-032 t-033 t-034 t-035 t-036 t-037 t-038 t-039
    ");
    assert!(
        scratch.ok(&["compare", "a", "perfect"]).contains("supports that B completes more tasks.")
    );
    assert!(scratch.ok(&["compare", "b", "b"]).contains("level on completion"));

    write_run(&scratch, "few", "task,function_calls\ntask 0,[]\ntask 500,[]\n");
    assert!(
        scratch
            .ok(&["compare", "few", "a"])
            .contains("Both scored 2 tasks in 2 templates, under the 2026 rules. Left out: 688")
    );
    scratch.ok(&["import", &Scratch::bakery().arg("")]);
    assert!(scratch.fails(&["compare", "a", "scripted-hasty"]).contains("share no task"));
    assert!(scratch.fails(&["compare", "a", "all"]).contains("could be any of 6 runs"));
}

#[test]
fn repeated_trials() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write("data/processed/tasks_and_outcomes/fixed/t.csv", "task,outcome\nRest,[]\n");
    let trials =
        "task,function_calls,trial,error\nRest,[],1,\nRest,[],2,x\nRest,[],3,\nRest,[],5,x\n";
    write_run(&scratch, "a", trials);
    assert_eq!(scratch.rows("select num_planned, completion_rate, worst_case_rate, best_case_rate from leaderboard limit 1"), "5,,0.4,0.6");
    write_run(&scratch, "a", &format!("{trials}Rest,[],4,\n"));
    let by_k = "1,0.6,0.6 | 2,0.3,0.9 | 3,0.1,1.0 | 4,0.0,1.0 | 5,0.0,1.0";
    assert_eq!(
        rounded(
            &scratch,
            9,
            "k, pass_hat_k, pass_at_k",
            "trial_results where rules = '2026' order by k"
        ),
        by_k
    );
    assert_eq!(
        rounded(
            &scratch,
            9,
            "k, pass_hat_k, pass_at_k",
            &format!("trial_results_of(['fixed/a/all/{STAMP}'])")
        ),
        by_k
    );
    assert_eq!(scratch.rows("select pass_hat_k(2, 2, 3), pass_at_k(2, 2, 3)"), ",");
    assert!(scratch.ok(&["evaluate"]).contains("2  30.00%   90.00%"));
}

#[test]
fn distributions_and_holms_adjustment() {
    let scratch = Scratch::bakery();
    let tails = "student_p(1.5, 1), student_p(-1.5, 2), student_p(0.3, 7), student_p(3, 68), student_p(2, 689)";
    assert_eq!(
        rounded(&scratch, 8, tails, "range(1)"),
        "0.37433408,0.27239312,0.77289005,0.0037709,0.04589234"
    );
    assert_eq!(scratch.rows("select max(abs(student_p(student_t_975(n), n) - 0.05)) < 1e-7 from range(1, 200) as t (n)"), "true");
    let adjusted =
        "select round(unnest(holm([0.01, 0.04, 0.03, null, 0.005, 0.03, 0.5]::double[])), 9), 'p'";
    assert_eq!(scratch.rows(adjusted), "0.05,p | 0.12,p | 0.12,p | ,p | 0.03,p | 0.12,p | 0.5,p");
}

#[test]
#[ignore = "needs Python with duckdb, pandas and SciPy"]
fn the_pandas_recipe_agrees_and_lets_go_of_the_store() {
    let scratch = fixture();
    scratch.ok(&["evaluate"]);
    let page = std::fs::read_to_string(repository().join("docs/concepts/statistics.md")).unwrap();
    let recipe = page.split("```python").nth(1).unwrap().split("```").next().unwrap();
    let recipe = recipe
        .replace("seed-1/scripted-reference", "fixed/a")
        .replace("seed-1/scripted-ignores-conditions", "fixed/b");
    // `import` needs the store for writing, while Python is still running.
    let import = format!(
        "import subprocess\nsubprocess.run([{:?}, 'import', {:?}], check=True)",
        env!("CARGO_BIN_EXE_workbench"),
        repository().join("examples/bakery")
    );
    let script = recipe.replace("2023-11-30_00-00-00", STAMP) + &import;
    let outcome = scratch.outcome(scratch.command("python3", &["-c", &script]).output().unwrap());
    assert_eq!(
        (outcome.code, outcome.stdout.as_str()),
        (0, "A - B = 0.028986, SE = 0.030068, p = 0.338466\n"),
        "{}",
        outcome.stderr
    );
}
