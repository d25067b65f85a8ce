//! The Judge gives the verdicts that the store does.

use serde::Deserialize;
use workbench::{Attempt, Options, Workspace};

use crate::support::{Scratch, reference};

#[derive(Deserialize)]
struct Stored {
    #[serde(flatten)]
    attempt: Attempt,
    correct: bool,
    unwanted_side_effects: bool,
}

/// Returns how many verdicts it compared.
fn check(scratch: &Scratch, rule_sets: &[&str]) -> usize {
    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let compare = |rules: &&str| {
        let sql = format!(
            "select verdicts.task_id, predicted_actions as actions, error, correct, unwanted_side_effects \
             from verdicts inner join episodes using (episode_id) where rules = '{rules}' order by episode_id"
        );
        let stored: Vec<Stored> = workspace.query(&sql).unwrap().records().unwrap();
        let (judge, attempts) = (
            workspace.judge(None, rules).unwrap(),
            stored.iter().map(|it| it.attempt.clone()).collect::<Vec<_>>(),
        );
        for (at, (ours, theirs)) in
            judge.verdicts(&attempts).unwrap().into_iter().zip(&stored).enumerate()
        {
            assert_eq!(
                (ours.correct, ours.unwanted_side_effects),
                (theirs.correct, theirs.unwanted_side_effects),
                "{rules}: {:?}",
                theirs.attempt
            );
            if at < 12 || at % 100 == 0 {
                assert_eq!(judge.verdict(&theirs.attempt).unwrap(), ours);
            }
        }
        stored.len()
    };
    rule_sets.iter().map(compare).sum()
}

#[test]
fn the_judge_agrees_with_the_store_under_a_users_rules_too() {
    let scratch = Scratch::bakery();
    scratch.write("rules/brief.sql", "select episode_id, len(predicted_actions) < 2 as correct, false as unwanted_side_effects from scoring.episodes; -- it's short");
    assert_eq!(check(&scratch, &["2026", "2024", "robust", "brief"]), 48);
    let judge =
        Workspace::open(scratch.root(), Options::default()).unwrap().judge(None, "2026").unwrap();
    assert!(judge.verdicts(&[]).unwrap().is_empty());
    assert_eq!(
        judge.verdict(&Attempt::new("x", Vec::new())).unwrap_err().to_string(),
        "there is no task `x`"
    );
}

#[test]
#[ignore = "needs reference data"]
fn the_judge_agrees_with_the_store_on_the_recorded_episodes() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2024")]);
    assert_eq!(check(&scratch, &["2026", "2024", "robust"]), 3 * 5520);
}
