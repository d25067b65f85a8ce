//! A flag means the same in every command that has it.

use serde_json::Value;

use crate::support::{CANCEL_NEXT, STAMP, Scratch, assert_has};

/// The bakery, with a run of each of these models.
fn bakery_with(models: &[&str]) -> Scratch {
    let scratch = Scratch::bakery();
    for model in models {
        let stem = format!("data/results/calendar/{model}_all_{STAMP}");
        scratch.write_results(&stem, "bakery", &[(CANCEL_NEXT, vec![])]);
    }
    scratch
}

fn json_rows(scratch: &Scratch, arguments: &[&str]) -> Vec<Value> {
    serde_json::from_str(&scratch.ok(&[arguments, &["--format=json"]].concat())).unwrap()
}

fn models_of(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let rows = json_rows(scratch, arguments);
    let mut models: Vec<_> =
        rows.iter().map(|row| row["model"].as_str().unwrap().to_owned()).collect();
    models.sort();
    models
}

#[test]
fn models_are_chosen_alike_and_a_name_with_a_comma_stays_whole() {
    let scratch = bakery_with(&["a", "b", "c", "c,a"]);
    for command in ["evaluate", "costs"] {
        assert_eq!(models_of(&scratch, &[command, "--models", "a", "b"]), ["a", "b"]);
        assert_eq!(models_of(&scratch, &[command, "--models=a,b"]), ["a", "b"]);
        assert_eq!(models_of(&scratch, &[command, "--models=b/all"]), ["b"]);
        assert_eq!(models_of(&scratch, &[command, "--models=c,a"]), ["c,a"]);
        assert_has(&scratch.fails(&[command, "--models=nobody"]), &["model `nobody`"]);
    }
    assert!(models_of(&scratch, &["costs", "--tool-selection=domains"]).is_empty());
}

#[test]
fn evaluate_takes_domains_under_both_names() {
    let scratch = Scratch::bakery();
    let both = scratch.ok(&["evaluate", "--tools", "calendar", "multi_domain"]);
    assert_eq!(scratch.ok(&["evaluate", "--domains=calendar,multi_domain"]), both);
    assert_ne!(scratch.ok(&["evaluate", "--domains=calendar"]), both);
}

#[test]
fn explain_goes_by_the_rule_set_that_is_asked_for() {
    let scratch = Scratch::bakery();
    for (rules, expected) in [("robust", 3), ("2026", 4), ("2024", 5)] {
        let kinds = json_rows(&scratch, &["explain", "scripted-hasty", "--rules", rules]);
        let count: u64 = kinds.iter().map(|row| row["num_failures"].as_u64().unwrap()).sum();
        assert_eq!(count, expected, "{rules}");
    }
    let run = scratch.ok(&["explain", "scripted-hasty", "--rules=2024"]);
    assert_has(&run, &["under the 2024 rules"]);
    assert!(!run.contains("templates"), "each of its tasks is a template of its own");

    let task = scratch.ok(&["explain", "scripted-hasty", "calendar-000", "--rules=2024"]);
    let (_, verdicts) = task.split_once("Verdicts, though this suite goes by robust\n").unwrap();
    assert_eq!(verdicts, "  2024  side effect\n\nVerdict: side effect (wrong row)\n");
    assert_has(&scratch.fails(&["explain", "scripted-hasty", "--rules=x"]), &["no rule set `x`"]);
}

#[test]
fn only_the_commands_that_make_checks_have_junit() {
    let scratch = Scratch::empty();
    for command in ["evaluate", "compare"] {
        assert_has(&scratch.ok(&[command, "--help"]), &["junit"]);
    }
    for command in ["explain", "costs", "query", "call", "audit"] {
        assert!(!scratch.ok(&[command, "--help"]).contains("junit"), "{command}");
        let outcome = scratch.run(&[command, "--format=junit"]);
        assert_eq!(outcome.code, 2);
        assert_has(&outcome.stderr, &["invalid value 'junit'"]);
    }
    assert_eq!(scratch.run(&["evaluate", "--published", "--format=junit"]).code, 2);
}

#[test]
fn junit_keeps_a_users_text_as_text() {
    let scratch = Scratch::bakery();
    let name = "<a>&\"\u{1b}[31m\u{ffff}";
    let gate =
        ["evaluate", "--min-correct=0", "--format=junit", "--models", "scripted-hasty", name];
    let xml = scratch.run(&gate).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failure = document.descendants().find(|it| it.has_tag_name("failure")).unwrap();
    assert_eq!(failure.attribute("message"), Some("There is no such run."));
    let case = failure.parent().unwrap();
    assert_eq!(case.attribute("classname"), Some("<a>&\"\\u{1b}[31m\u{fffd}"));
}
