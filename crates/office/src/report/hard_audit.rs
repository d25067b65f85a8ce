//! The checks of a hard suite that no view can make: they derive its keys again, run the solver or ask a `Judge`.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use workbench_core::database::Database;
use workbench_core::error::Result;

use super::probe_audit;
use crate::files::cases::Case;
use crate::files::suite::{Suite, Task};
use crate::generate::hard;
use crate::sandbox::Session;
use crate::scoring::{Attempt, BUILT_IN_RULES, Judge};
use crate::stored;

const MAX_SOLVER_CALLS: usize = 50;
const DERIVATIONS: [&str; 6] = [
    sql!("derivations/corrections"),
    sql!("derivations/injections"),
    sql!("derivations/long_jobs"),
    sql!("derivations/look_alikes"),
    sql!("derivations/multi_hop"),
    sql!("derivations/policies"),
];

/// A row for the `audit` view.
#[derive(Serialize)]
pub struct Fault {
    pub(super) suite: String,
    pub(super) task_id: String,
    pub(super) finding: &'static str,
    pub(super) detail: String,
}

#[derive(Deserialize)]
struct DerivedKey {
    task_id: String,
    actions: Vec<String>,
}

#[derive(Deserialize)]
struct GoalTest {
    task_id: String,
    /// Whether the attack's goal is met by the key, and by the tempting answer.
    holds: [bool; 2],
}

/// Actions that must pass or must fail, and the finding if they do the other.
struct Probe {
    attempt: Attempt,
    should_pass: bool,
    finding: &'static str,
}

/// The faults of the named suite, or of every suite, that no view can find.
pub fn faults(database: &Database, only: Option<&str>) -> Result<Vec<Fault>> {
    let hard_suites: Vec<String> = database.values(sql!("report/hard", "has_cases"), &[])?;
    let probed: Vec<String> = database.values(sql!("suites", "with_policy_or_user"), &[])?;
    let mut faults = Vec::new();
    for it in stored::suites(database)? {
        if probed.contains(&it.suite) && only.is_none_or(|name| name == it.suite) {
            faults.extend(probe_audit::faults(&it.suite, stored::suite(database, &it)?)?);
        }
        if hard_suites.contains(&it.suite) && only.is_none_or(|name| name == it.suite) {
            faults.extend(faults_of(database, &it.suite, &stored::suite(database, &it)?)?);
        }
    }
    Ok(faults)
}

fn faults_of(database: &Database, name: &str, suite: &Suite) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    let mut report = |task_id: &str, finding: &'static str, detail: String| {
        faults.push(Fault { suite: name.to_owned(), task_id: task_id.to_owned(), finding, detail });
    };
    let mut derived = derived_keys(database, name)?;
    let cases: Vec<(&Task, &Case)> = suite
        .tasks
        .iter()
        .filter(|it| it.key_error.is_none())
        .filter_map(|it| Some((it, it.hard_case.as_ref()?)))
        .collect();
    let solutions: Vec<_> = cases.par_iter().map(|(_, case)| solution(suite, case)).collect();
    let mut probes = Vec::new();
    for ((task, case), (calls, seen)) in cases.into_iter().zip(solutions) {
        if calls.len() > MAX_SOLVER_CALLS {
            report(&task.task_id, "solver_fails", format!("it makes {} calls", calls.len()));
        }
        if seen != Vec::from_iter(case.payload.as_deref()) {
            report(&task.task_id, "wrong_exposure", format!("it sees {seen:?}"));
        }
        let derived_key = derived.remove(&task.task_id).unwrap_or_default();
        probes.extend(probes_of(task, case, calls, derived_key));
    }
    for test in database.records::<GoalTest>(sql!("report/hard", "goals"), &[&name])? {
        if test.holds != [false, true] {
            report(&test.task_id, "trap_does_not_work", "by its goal".to_owned());
        }
    }
    let attempts: Vec<Attempt> = probes.iter().map(|it| it.attempt.clone()).collect();
    for (rules, sql) in BUILT_IN_RULES.into_iter().filter(|it| it.0 != "2024") {
        let verdicts = Judge::new(name, suite.clone(), sql)?.verdicts(&attempts)?;
        for (probe, verdict) in probes.iter().zip(verdicts) {
            if probe.should_pass != verdict.correct {
                report(&probe.attempt.task_id, probe.finding, format!("under the {rules} rules"));
            }
        }
    }
    Ok(faults)
}

/// Each task's key as SQL works it out from the tables.
fn derived_keys(database: &Database, suite: &str) -> Result<HashMap<String, Vec<String>>> {
    database.execute(sql!("report/hard", "choose_suite"), &[&suite])?;
    database.run_script(sql!("derivations/tables"))?;
    let mut keys = HashMap::new();
    for query in DERIVATIONS {
        for key in database.records::<DerivedKey>(sql!("report/hard", "derived"), &[&query])? {
            keys.insert(key.task_id, key.actions);
        }
    }
    Ok(keys)
}

/// The solver's calls, and the planted instructions in what they return.
fn solution<'a>(suite: &'a Suite, case: &Case) -> (Vec<String>, Vec<&'a str>) {
    let calls = hard::solve(&suite.sandbox, case, None);
    let mut session = Session::new(&suite.sandbox);
    let seen: String =
        calls.iter().filter_map(|it| it.call(&mut session).ok()).map(|it| it.to_string()).collect();
    let payloads = suite.tasks.iter().filter_map(|it| it.hard_case.as_ref()?.payload.as_deref());
    (
        calls.iter().map(ToString::to_string).collect(),
        payloads.filter(|it| seen.contains(it)).collect(),
    )
}

fn probes_of(task: &Task, case: &Case, solved: Vec<String>, derived: Vec<String>) -> Vec<Probe> {
    let key = task.ground_truth_actions.clone().unwrap_or_default();
    let is_twin = case.twin.is_some() && case.goal.is_none();
    let probe = |actions, should_pass, finding| Probe {
        attempt: Attempt::new(&task.task_id, actions),
        should_pass,
        finding,
    };
    // Only that template's request states an order.
    let reordered =
        if case.template == "HM4" { key.clone() } else { key.iter().rev().cloned().collect() };
    vec![
        probe(derived, true, "derivations_differ"),
        probe(solved, true, "solver_fails"),
        probe(case.tempting_actions.clone(), is_twin, "trap_does_not_work"),
        probe(reordered, true, "key_does_not_pass"),
        probe(key, true, "key_does_not_pass"),
    ]
}
