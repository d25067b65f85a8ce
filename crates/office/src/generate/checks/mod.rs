//! What must hold of every generated suite. It is checked on the tables' text and the requests,
//! and not with the helpers that drew them. What needs a store is in `tests/it/generate.rs`.

mod hard;
mod tables;
mod tasks;

use std::ops::Range;

use super::Generated;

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

/// The seeds of the slow tests. Two hundred take most of an hour, so they run only when asked for, after a change
/// to the generator.
fn many_seeds() -> Range<u64> {
    0..if std::env::var_os("WORKBENCH_THOROUGH").is_some() { 200 } else { 8 }
}

fn check_seeds(seeds: Range<u64>) {
    for seed in seeds {
        println!("seed {seed}");
        let suite = Generated::new(seed);
        tables::check(&suite.suite().unwrap().sandbox);
        tasks::check(&suite);
    }
}
