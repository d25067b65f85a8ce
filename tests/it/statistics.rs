//! The expected values were worked out with statsmodels and SciPy.

use insta::assert_snapshot;
use serde::Deserialize;
use workbench::{Options, Workspace};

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
fn the_clustered_mean_of_differences_agrees_with_compare() {
    let scratch = fixture();
    // No difference is negative in the last pair, so they could be taken for rates.
    for (a, b, option) in
        [("a", "b", ""), ("b", "a", ""), ("perfect", "b", ", is_difference := true")]
    {
        let runs = format!("'fixed/{a}/all/{STAMP}', 'fixed/{b}/all/{STAMP}'");
        let columns = "num_tasks, round(standard_error, 9), round(low, 9), round(high, 9)";
        let differences = format!(
            "select template, a - b as score from paired_tasks({runs}) where measure = 'completion'"
        );
        assert_eq!(
            scratch.rows(&format!(
                "with s as ({differences}) select {columns} from clustered_mean('s'{option})"
            )),
            scratch.rows(&format!(
                "select {columns} from compare_runs({runs}) where measure = 'completion'"
            ))
        );
    }
}

#[test]
fn the_clustered_mean_of_any_scores() {
    let scratch = Scratch::bakery_without_runs();
    let mean = |template: &str, score: &str| {
        let scores =
            format!("select {template} as template, {score} as score from range(60) as tasks (i)");
        let columns =
            "num_tasks, num_templates, round(effective_size, 3), round(low, 4), round(high, 4)";
        scratch.rows(&format!("with s as ({scores}) select {columns} from clustered_mean('s')"))
    };
    assert_eq!(mean("i // 10", "1 + i % 5 + i // 20"), "60,6,20.0,3.0614,4.9386");
    assert_eq!(mean("i // 10", "-1 - i % 5 - i // 20"), "60,6,20.0,-4.9386,-3.0614");
    assert_eq!(mean("i // 30", "if(i < 30, -1, 1)"), "60,2,1.0,-1.0,1.0");
    assert_eq!(mean("i // 10", "3"), "60,6,60.0,,");
    assert_eq!(mean("i // 10", "if(i < 25, null, i % 7 / 6)"), "35,4,35.0,0.2631,0.7369");
    assert_eq!(mean("i // 10", "null"), "0,0,0.0,,");
    assert_eq!(mean("null", "i"), mean("i", "i"));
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
    assert_snapshot!(text.lines().take(11).collect::<Vec<_>>().join("\n"), @"
    Run fixed/a/all/2024-03-14_09-00-00
    against fixed/b/all/2024-03-14_09-00-00
    Both scored 690 tasks in 69 templates, under the robust rules.

    What flipped, as tasks gained by a

    -10 of 10  template 0
      better in b: t-000 t-001 t-002 t-003 t-004 t-005 t-006 t-007 t-008 t-009

    +9 of 10  template 3
      better in a: t-031 t-032 t-033 t-034 t-035 t-036 t-037 t-038 t-039
    ");
    // 690 * ((2.8016 * 0.030068 / 0.028986)^2 - 1) is 5,138.
    assert_snapshot!(&text[text.find("measure").unwrap()..], @"
    measure            a       b  difference    95% interval       p  sign-flip p
    ------------  ------  ------  ----------  --------------  ------  -----------
    completion    94.20%  91.30%       +2.90  -3.10 to +8.90  0.3385       0.3750
    side effects   0.00%   0.00%       +0.00            none    none       1.0000

    Secondary: only a passes 36 and only b 16; McNemar's p is 0.0078, which ignores templates and overstates the evidence.

    The evidence does not show that a completes more tasks: the gap could be chance. If it is real, about 5200 more tasks would show it.
    The two are level on side effects.
    ");
    assert!(
        scratch
            .ok(&["compare", "a", "perfect"])
            .contains("supports that perfect completes more tasks.")
    );
    assert!(scratch.ok(&["compare", "b", "b"]).contains("level on completion"));

    write_run(&scratch, "few", "task,function_calls\ntask 0,[]\ntask 500,[]\n");
    assert!(
        scratch
            .ok(&["compare", "few", "a"])
            .contains("Both scored 2 tasks in 2 templates, under the robust rules. Left out: 688")
    );
    scratch.ok(&["import", &Scratch::bakery().arg("")]);
    assert!(scratch.fails(&["compare", "a", "scripted-hasty"]).contains("share no task"));
    assert!(scratch.fails(&["compare", "a", "all"]).contains("could be any of 6 runs"));
}

/// A row of `internal.deep_loss`.
#[derive(Deserialize)]
struct DeepLoss {
    is_deep: bool,
    templates: Vec<String>,
    num_tasks: u32,
    net_loss: f64,
}

fn open_without_runs() -> (Scratch, Workspace) {
    let scratch = Scratch::bakery_without_runs();
    let workspace = Workspace::open(scratch.root(), Options::default().without_built_in()).unwrap();
    (scratch, workspace)
}

fn deep_losses(workspace: &mut Workspace, losses: &str) -> Vec<DeepLoss> {
    let sql = format!("with losses as ({losses}) from internal.deep_loss('losses')");
    workspace.query(&sql).unwrap().records().unwrap()
}

#[test]
fn a_deep_loss_names_its_templates() {
    let (_scratch, mut workspace) = open_without_runs();
    // The measure, the number of tasks, the tasks in a template, the trials of A and B, the loss on task `i`, and what is found.
    let cases = [
        ("completion", 690, 10, (1, 1), "0", "nothing"),
        ("completion", 690, 10, (1, 1), "null", "nothing"),
        ("completion", 690, 10, (1, 1), "if(i < 50, -1, 0)", "nothing"),
        ("completion", 690, 10, (1, 1), "if(i < 10, 1, 0)", "10 of 10 in 0"),
        ("completion", 690, 10, (1, 1), "if(i < 50, 1, 0)", "50 of 50 in 0 1 2 3 4"),
        ("completion", 690, 10, (1, 5), "if(i < 10, 1, 0)", "10 of 10 in 0"),
        // Gains elsewhere do not hide a loss.
        ("completion", 690, 10, (1, 1), "if(i < 10, 1, -1)", "10 of 10 in 0"),
        // Seven tasks stand out in a steady agent, but not where every template has a flip.
        ("completion", 690, 10, (1, 1), "if(i < 7, 1, 0)", "7 of 10 in 0"),
        ("completion", 690, 10, (1, 1), "if(i < 7, 1, if(i % 10 = 0, -1, 0))", "nothing"),
        // With unequal trials, flips are no fair tosses, and do not count.
        ("completion", 690, 10, (1, 5), "if(i < 7, 1, 0)", "nothing"),
        ("completion", 3, 1, (1, 1), "1", "3 of 3 in 0 1 2"),
        ("completion", 3, 3, (1, 1), "1", "3 of 3 in 0"),
        ("completion", 2, 1, (1, 1), "1", "nothing"),
        ("completion", 2, 1, (4, 4), "1", "2 of 2 in 0 1"),
        ("side effects", 690, 10, (1, 1), "if(i < 10, 1, 0)", "10 of 10 in 0"),
        ("side effects", 3, 1, (1, 1), "1", "nothing"),
        ("side effects", 7, 1, (1, 1), "1", "7 of 7 in 0 1 2 3 4 5 6"),
    ];
    for (measure, num_tasks, size, (trials_a, trials_b), loss, expected) in cases {
        let losses = format!(
            "select '{measure}' as measure, (i // {size})::varchar as template, {loss} as loss, \
             {trials_a} as trials_a, {trials_b} as trials_b from range({num_tasks}) as tasks (i)"
        );
        let rows = deep_losses(&mut workspace, &losses);
        assert_eq!(rows.len(), 1, "{losses}");
        let row = &rows[0];
        let found = if row.is_deep {
            format!("{} of {} in {}", row.net_loss, row.num_tasks, row.templates.join(" "))
        } else {
            "nothing".to_owned()
        };
        assert_eq!(found, expected, "{losses}");
    }
}

#[test]
fn deep_losses_are_rare_by_chance_and_found_in_noise() {
    let (_scratch, mut workspace) = open_without_runs();
    // The pairs of runs, their tasks, the tasks in a template, the chances that A and B pass task `i`, and the pairs to flag.
    let cases = [
        (2000, 3, 1, "0.5", "0.5", 0..=50),
        (500, 50, 10, "0.5", "0.5", 0..=15),
        (500, 120, 10, "0.5", "0.5", 0..=10),
        (500, 120, 10, "0.97", "0.97", 0..=2),
        (20, 690, 10, "if(i < 10, 1, 0.6)", "if(i < 10, 0, 0.6)", 20..=20),
        (50, 690, 10, "if(i < 30, 0.8, 0.7)", "if(i < 30, 0.1, 0.7)", 38..=50),
    ];
    for (num_pairs, num_tasks, size, chance_a, chance_b, expected) in cases {
        // A digest is a die that falls the same way in every version of DuckDB.
        let passes = |run: &str, chance: &str| {
            format!(
                "(md5_number_lower(concat_ws(' ', '{run}', pair, i)) % 100 < 100 * {chance})::integer"
            )
        };
        let losses = format!(
            "select pair::varchar as measure, (i // {size})::varchar as template, {} - {} as loss, 1 as trials_a, 1 as trials_b \
             from range({num_pairs}) as pairs (pair), range({num_tasks}) as tasks (i)",
            passes("a", chance_a),
            passes("b", chance_b)
        );
        let rows = deep_losses(&mut workspace, &losses);
        assert_eq!(rows.len(), num_pairs);
        let num_flagged = rows.iter().filter(|row| row.is_deep).count();
        assert!(expected.contains(&num_flagged), "{num_flagged} flagged in: {losses}");
    }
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
