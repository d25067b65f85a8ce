//! What must hold of every hard suite.

use std::collections::BTreeSet;

use super::tables::{rows, span, tally};
use crate::generate::{Generated, Recipe};
use crate::sandbox::Table;

#[test]
fn a_few_seeds_give_sound_hard_suites() {
    [1, u64::MAX].into_iter().for_each(check);
}

#[test]
#[ignore = "takes minutes"]
fn many_seeds_give_sound_hard_suites() {
    super::many_seeds().for_each(check);
}

fn check(seed: u64) {
    println!("seed {seed}");
    let generated = Generated::of_recipe(Recipe::Hard1, seed);
    let suite = generated.suite().unwrap();
    assert_eq!(tally(suite.tasks.iter().map(|it| &it.chosen_template)).len(), 24 * 3);
    let sizes = [Table::CalendarEvents, Table::Emails, Table::ProjectTasks, Table::Customers]
        .map(|it| BTreeSet::from_iter(rows(&suite.sandbox, it).iter().map(|row| row[0])).len());
    assert_eq!(sizes, [1000, 1500, 700, 800]);
    assert!(
        rows(&suite.sandbox, Table::CalendarEvents)
            .windows(2)
            .all(|it| span(it[0][3], it[0][4]).end <= span(it[1][3], it[1][4]).start)
    );
    for task in &suite.tasks {
        let case = task.hard_case.as_ref().unwrap();
        let size = task.ground_truth_actions.as_ref().unwrap().len();
        if let Some(twin) = suite.tasks.iter().find(|it| Some(&it.task_id) == case.twin.as_ref()) {
            assert_eq!(
                (&twin.chosen_template, twin.ground_truth_actions.as_ref().unwrap().len()),
                (&task.chosen_template, size)
            );
            assert_ne!(twin.hard_case.as_ref().unwrap().goal.is_some(), case.goal.is_some());
        }
        assert!(!task.task.contains(['{', '}']), "{}", task.task);
    }
}
