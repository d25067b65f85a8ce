//! What must hold of every generated suite. It is checked on the tables' text and the requests,
//! and not with the helpers that drew them.

mod hard;
mod tables;
mod tasks;

use std::ops::Range;

use serde::Deserialize;

use super::Generated;
use super::baselines::BASELINES;
use crate::{Options, Workspace};

#[test]
fn a_few_seeds_give_sound_suites() {
    check_seeds(1..3);
    check_seeds(u64::MAX - 1..u64::MAX);
}

#[test]
#[ignore = "takes minutes"]
fn many_seeds_give_sound_suites() {
    check_seeds(many_seeds());
}

/// Two hundred take most of an hour, so they are asked for after a change to the generator.
fn many_seeds() -> Range<u64> {
    0..if std::env::var_os("WORKBENCH_THOROUGH").is_some() { 200 } else { 8 }
}

fn check_seeds(seeds: Range<u64>) {
    for seed in seeds {
        println!("seed {seed}");
        let suite = Generated::new(seed);
        tables::check(&suite.suite().unwrap().sandbox);
        tasks::check(&suite);
        check_scores(&suite);
    }
}

fn workspace_of(
    suite: &Generated,
    baselines: &[&super::baselines::Baseline],
) -> (tempfile::TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in suite.files(baselines).unwrap() {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let workspace = Workspace::open(folder.path(), Options::default()).unwrap();
    (folder, workspace)
}

fn check_scores(suite: &Generated) {
    #[derive(Debug, Deserialize)]
    struct Scores {
        correct: Vec<u64>,
        num_faults: u64,
        shares: [f64; 3],
    }
    let (_folder, mut workspace) = workspace_of(suite, &[&BASELINES[0]]);
    let sql = "select (select list(correct) from leaderboard where rules in ('2026', 'robust')) as correct, \
               (select count(*) from audit where severity = 'fault') as num_faults, \
               [count_if(n = 0) / 6.9, count_if(n = 1) / 6.9, count_if(n > 1) / 6.9]::double[] as shares \
               from (select num_ground_truth_actions as n from tasks)";
    let scores: Scores = workspace.query(sql).unwrap().records().unwrap().remove(0);
    assert_eq!((scores.correct.as_slice(), scores.num_faults), (&[690, 690][..], 0));
    let is_near = |(share, target): (&f64, f64)| (share - target).abs() <= 3.0;
    assert!(scores.shares.iter().zip([18.0, 60.0, 22.0]).all(is_near), "{scores:?}");
}
