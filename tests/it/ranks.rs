//! Ranks with ties, the names that macros take, tasks over runs, and which runs have a score.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use workbench::benchmark::{PartEpisode, Reader, RunPart, Score};
use workbench::{Export, InputError, Options, Workspace};

use crate::support::{Scratch, assert_has, reference};

/// Gives the runs that a function makes, for any file that ends in `.made`.
struct Made(fn() -> Vec<RunPart>);

impl Reader for Made {
    fn name(&self) -> &'static str {
        "made"
    }

    fn files_at(&self, path: &Path) -> Option<Vec<PathBuf>> {
        (path.extension()? == "made").then(|| vec![path.to_owned()])
    }

    fn read(&self, _: &Path) -> Result<Vec<RunPart>, InputError> {
        Ok((self.0)())
    }
}

fn imported(runs: fn() -> Vec<RunPart>) -> (Scratch, Workspace) {
    let scratch = Scratch::empty();
    scratch.write("logs/runs.made", "runs");
    let options = Options::default().without_built_in().reader(Made(runs));
    let mut workspace = Workspace::open(scratch.root(), options).unwrap();
    assert!(workspace.import(scratch.path("logs"), None).unwrap().problems.is_empty());
    (scratch, workspace)
}

fn run(suite: &str, model: &str, episodes: impl Iterator<Item = PartEpisode>) -> RunPart {
    RunPart {
        benchmark: "quiz".to_owned(),
        suite: suite.to_owned(),
        task_set: suite.to_owned(),
        run_id: format!("{suite}/{model}"),
        model: model.to_owned(),
        scorer: "exact".to_owned(),
        episodes: episodes.collect(),
        ..RunPart::default()
    }
}

fn episode(task: usize, is_passed: bool) -> PartEpisode {
    let mut episode = PartEpisode::new(format!("q{task:02}"), 1);
    episode.status = Some("completed".to_owned());
    episode.scores.push(Score::new("exact", if is_passed { 1.0 } else { 0.0 }));
    episode
}

fn rows(workspace: &mut Workspace, sql: &str) -> Vec<Value> {
    workspace.query(sql).unwrap().records().unwrap()
}

#[test]
fn a_runs_own_bundle_adds_no_lost_episodes_to_it() {
    let (scratch, mut workspace) = imported(|| {
        vec![RunPart { num_lost: 2, ..run("quiz", "wren", (0..3).map(|at| episode(at, true))) }]
    });
    let found = workspace.reports().find_run("wren", None).unwrap();
    workspace.export_bundle(&[found], &Export::to(scratch.path("runs.tar.gz"))).unwrap();
    workspace.import(scratch.path("runs.tar.gz"), None).unwrap();
    assert_eq!(
        rows(&mut workspace, "select num_episodes, num_planned from run_scores"),
        [json!({"num_episodes": 3, "num_planned": 5})]
    );
}

/// Log-odds of a pass: one far ahead, a near tie with three that are tied, and one far behind.
const ABILITIES: [f64; 6] = [2.5, 0.1, 0.0, 0.0, 0.0, -2.5];
const NUM_SUITES: usize = 80;

/// Each suite has 20 clusters of 5 tasks. Clusters differ in difficulty, and each run has its own luck in each.
fn simulated_runs() -> Vec<RunPart> {
    let mut state = 29_u64;
    let mut uniform = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    let mut runs = Vec::new();
    for suite in 0..NUM_SUITES {
        let eases: Vec<f64> = (0..20).map(|_| 4.0 * uniform() - 2.0).collect();
        for (model, ability) in ABILITIES.iter().enumerate() {
            let mut episodes = Vec::new();
            for (cluster, ease) in eases.iter().enumerate() {
                let log_odds: f64 = ability + ease + 3.0 * uniform() - 1.5;
                for task in 5 * cluster..5 * cluster + 5 {
                    let mut made = episode(task, uniform() < 1.0 / (1.0 + (-log_odds).exp()));
                    made.task.cluster = Some(format!("c{cluster}"));
                    episodes.push(made);
                }
            }
            runs.push(run(&format!("s{suite}"), &model.to_string(), episodes.into_iter()));
        }
    }
    runs
}

#[test]
fn the_true_rank_lies_in_the_range_at_least_95_times_in_100() {
    let (_scratch, mut workspace) = imported(simulated_runs);
    let ranks = rows(&mut workspace, "select model, rank_best, rank_worst from run_scores");
    assert_eq!(ranks.len(), NUM_SUITES * ABILITIES.len());
    let mut num_covered = 0;
    let mut total_width = 0;
    for row in &ranks {
        let ability = ABILITIES[row["model"].as_str().unwrap().parse::<usize>().unwrap()];
        // A tied run's range must hold every place that the tie shares.
        let first = 1 + ABILITIES.iter().filter(|it| **it > ability).count() as u64;
        let last = ABILITIES.iter().filter(|it| **it >= ability).count() as u64;
        let best = row["rank_best"].as_u64().unwrap();
        let worst = row["rank_worst"].as_u64().unwrap();
        num_covered += usize::from(best <= first && last <= worst);
        total_width += (worst - best) as usize;
    }
    assert!(100 * num_covered >= 95 * ranks.len(), "{num_covered} of {}", ranks.len());
    // To give every run all six places would cover the truth too. Only the four in the middle need a range, 3 wide.
    assert!(2 * total_width < 5 * ranks.len(), "{total_width}");
}

/// Runs of 40 tasks, each of which passes the first so many. Those that fail `q39` all answer 7.
fn quiz_runs() -> Vec<RunPart> {
    let passing = |model: &str, count: usize| {
        let mut made = run("quiz", model, (0..40).map(|task| episode(task, task < count)));
        made.num_planned = Some(40);
        for (task, episode) in made.episodes.iter_mut().enumerate() {
            episode.task.request = Some(format!("Question {task}"));
            episode.final_answer = Some(if task == 39 { "7" } else { model }.to_owned());
        }
        made
    };
    let mut lossy = passing("lossy", 19);
    lossy.episodes.remove(38);
    lossy.num_lost = 1;
    lossy.episodes[37].scores[0].score = None;
    let mut stopped = passing("stopped", 10);
    stopped.episodes.truncate(10);
    // It fails only what was asked of it in other words, so it has no gap to any run on the tasks that they share.
    let mut reworded = passing("reworded", 4);
    for episode in &mut reworded.episodes[4..] {
        episode.task.request = Some("Another question".to_owned());
    }
    let hinted = RunPart { conditions: Some("hints".to_owned()), ..passing("hinted", 5) };
    vec![passing("best", 36), passing("middling", 20), lossy, stopped, reworded, hinted]
}

#[test]
fn runs_that_can_be_compared_are_ranked_and_lost_episodes_withhold_no_score() {
    let (scratch, workspace) = imported(quiz_runs);
    drop(workspace);
    let scores =
        "select model, score, num_episodes, rank_best, rank_worst from run_scores order by model";
    assert_eq!(
        scratch.rows(scores),
        "best,0.9,40,1,2 | hinted,0.125,40,1,1 | lossy,0.5,38,2,4 | middling,0.5,40,2,4 | reworded,0.1,40,1,4 | stopped,,10,,"
    );
    assert_has(&scratch.ok(&["evaluate"]), &["rank", "1-2", "2-4"]);
    let gate = scratch.fails_check(&["evaluate", "--models=lossy", "--min-correct=1"]);
    assert_has(&gate, &["38 of its 40"]);
    assert_has(&scratch.fails_check(&["compare", "lossy", "best", "--check"]), &["no open tasks"]);

    let ranked = scratch.ok(&["compare", "middling", "best", "lossy", "stopped"]);
    assert!(ranked.ends_with("The evidence supports that best is first.\n"), "{ranked}");
    let ranked = scratch.ok(&["compare", "middling", "best", "lossy", "--format=json"]);
    let ranked: Value = ranked.parse().unwrap();
    assert_eq!(json!([ranked[0]["model"], ranked[2]["rank_best"]]), json!(["best", 2]));
    let changed = scratch.ok(&["compare", "best", "reworded"]);
    assert_has(&changed, &["Both scored 4 tasks", "Not paired: 36 tasks whose text"]);

    let audit = scratch.ok(&["audit", "--suite=quiz"]);
    assert_has(&audit, &["unsolved, 4 tasks", "q39: 5 of 5 runs answer `7`"]);
}

#[test]
fn macros_take_the_names_that_commands_take_or_fail() {
    let scratch = Scratch::bakery();
    let options = Options::default().without_built_in();
    let mut workspace = Workspace::open(scratch.root(), options).unwrap();
    for call in [
        "compare_runs('scripted-careful', NAME)",
        "paired_tasks('scripted-careful', NAME)",
        "rank_runs(['scripted-careful', NAME])",
        "trial_results_of([NAME])",
        "leaderboard_of([]::varchar[], only_runs := [NAME])",
    ] {
        let sql = |name: &str| format!("from {}", call.replace("NAME", name));
        assert!(!rows(&mut workspace, &sql("'scripted-hasty/all'")).is_empty(), "{call}");
        for (name, cause) in [("'nobody'", "no run or model `nobody`"), ("'all'", "could be any")] {
            let found = workspace.query(&sql(name)).and_then(|it| it.records::<Value>());
            assert_has(&found.unwrap_err().to_string(), &[cause]);
        }
    }
    let counted = "select count(rank_best) as ranks, (select count(*) from task_stats) as tasks from run_scores";
    assert_eq!(rows(&mut workspace, counted), [json!({"ranks": 0, "tasks": 0})]);
}

#[test]
#[ignore = "needs reference data"]
fn upstreams_runs_show_its_wrong_keys_and_compare_with_a_published_count() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2026")]);
    let unsolved = "select count_if(is_unsolved)::int, count_if(is_corrected)::int, count_if(is_unsolved and is_corrected)::int \
        from task_stats inner join (select task_id, min(task) <> max(task) as is_corrected from tasks where suite in ('v1', 'v2') group by all) \
        using (task_id) where suite = 'v1'";
    assert_eq!(scratch.rows(unsolved), "215,56,45");

    let compared = scratch.ok(&["compare", "synthetic-a", "gpt-4-turbo"]);
    assert_has(&compared, &["unpaired", "published", "+23.91", "synthetic-a completes more"]);
    let refusal = scratch.fails(&["compare", "gpt-4/all", "gpt-4-turbo"]);
    assert_has(&refusal, &["only a published count", "`v2`"]);
}
