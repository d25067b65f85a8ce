//! The checks of a hard suite that take a second derivation, the solver or a `Judge`.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use workbench_core::error::Result;
use workbench_office::files::cases::Case;
use workbench_office::files::suite::{Suite, Task};
use workbench_office::generate::hard;
use workbench_office::sandbox::Session;
use workbench_office::stored;

use super::Reports;
use crate::scoring::{Attempt, BUILT_IN_RULES, Judge};

const MAX_SOLVER_CALLS: usize = 50;
const DERIVATIONS: [&str; 6] = [
    sql!("derivations/corrections"),
    sql!("derivations/injections"),
    sql!("derivations/long_jobs"),
    sql!("derivations/look_alikes"),
    sql!("derivations/multi_hop"),
    sql!("derivations/policies"),
];

#[derive(Deserialize)]
struct Derived {
    task_id: String,
    actions: Vec<String>,
}

#[derive(Deserialize)]
struct GoalTest {
    task_id: String,
    /// Of the key, and of the tempting answer.
    holds: [bool; 2],
}

/// Some actions, and the fault that it is unless they pass, or unless they fail.
struct Trial {
    attempt: Attempt,
    should_pass: bool,
    finding: &'static str,
}

impl Reports<'_> {
    /// As rows of the `audit` view.
    pub(super) fn faults_of_hard_tasks(self, only: Option<&str>) -> Result<Vec<Value>> {
        let (names, mut faults) =
            (self.store.values::<String>(sql!("report/hard", "has_cases"), &[])?, Vec::new());
        for stored in stored::suites(self.store)?
            .iter()
            .filter(|it| names.contains(&it.suite) && only.is_none_or(|name| name == it.suite))
        {
            let (name, suite) = (&stored.suite, stored::suite(self.store, stored)?);
            let mut report = |task_id: &str, finding: &str, detail: &str| {
                faults.push(json!({"suite": name, "task_id": task_id, "finding": finding, "detail": detail}))
            };
            let (derived, mut trials) = (self.derived_keys(name)?, Vec::new());
            let cases: Vec<_> = suite
                .tasks
                .iter()
                .filter(|it| it.key_error.is_none())
                .filter_map(|it| Some((it, it.hard_case.as_ref()?)))
                .collect();
            let solutions: Vec<_> =
                cases.par_iter().map(|(_, case)| solution(&suite, case)).collect();
            for ((task, case), (calls, seen)) in cases.into_iter().zip(solutions) {
                if calls.len() > MAX_SOLVER_CALLS {
                    report(
                        &task.task_id,
                        "solver_fails",
                        &format!("it makes {} calls", calls.len()),
                    );
                }
                if seen != Vec::from_iter(case.payload.as_deref()) {
                    report(&task.task_id, "wrong_exposure", &format!("it sees {seen:?}"));
                }
                trials.extend(trials_of(
                    task,
                    case,
                    calls,
                    derived.get(&task.task_id).cloned().unwrap_or_default(),
                ));
            }
            for test in self
                .store
                .records::<GoalTest>(sql!("report/hard", "goals"), &[name])?
                .iter()
                .filter(|it| it.holds != [false, true])
            {
                report(&test.task_id, "trap_does_not_work", "by its goal");
            }
            let attempts: Vec<_> = trials.iter().map(|it| it.attempt.clone()).collect();
            for (rules, sql) in BUILT_IN_RULES.into_iter().filter(|it| it.0 != "2024") {
                let verdicts = Judge::new(name, suite.clone(), sql)?.verdicts(&attempts)?;
                for (trial, _) in trials
                    .iter()
                    .zip(verdicts)
                    .filter(|(trial, verdict)| trial.should_pass != verdict.correct)
                {
                    report(
                        &trial.attempt.task_id,
                        trial.finding,
                        &format!("under the {rules} rules"),
                    );
                }
            }
        }
        Ok(faults)
    }

    fn derived_keys(self, suite: &str) -> Result<HashMap<String, Vec<String>>> {
        self.store.execute(sql!("report/hard", "choose_suite"), &[&suite])?;
        self.store.run_script(sql!("derivations/tables"))?;
        let mut keys = HashMap::new();
        for query in DERIVATIONS {
            keys.extend(
                self.store
                    .records::<Derived>(sql!("report/hard", "derived"), &[&query])?
                    .into_iter()
                    .map(|it| (it.task_id, it.actions)),
            );
        }
        Ok(keys)
    }
}

/// The solver's calls, and the planted instructions in what they return.
fn solution<'a>(suite: &'a Suite, case: &Case) -> (Vec<String>, Vec<&'a str>) {
    let (calls, mut session) =
        (hard::solve(&suite.sandbox, case, None), Session::new(&suite.sandbox));
    let seen: String =
        calls.iter().filter_map(|it| it.call(&mut session).ok()).map(|it| it.to_string()).collect();
    let payloads = suite.tasks.iter().filter_map(|it| it.hard_case.as_ref()?.payload.as_deref());
    (
        calls.iter().map(ToString::to_string).collect(),
        payloads.filter(|it| seen.contains(it)).collect(),
    )
}

fn trials_of(task: &Task, case: &Case, solved: Vec<String>, derived: Vec<String>) -> Vec<Trial> {
    let (key, is_twin) = (
        task.ground_truth_actions.clone().unwrap_or_default(),
        case.twin.is_some() && case.goal.is_none(),
    );
    let trial = |actions, should_pass, finding| Trial {
        attempt: Attempt::new(&task.task_id, actions),
        should_pass,
        finding,
    };
    // Only that template's request states an order.
    let reordered =
        if case.template == "HM4" { key.clone() } else { key.iter().rev().cloned().collect() };
    vec![
        trial(derived, true, "derivations_differ"),
        trial(solved, true, "solver_fails"),
        trial(case.tempting_actions.clone(), is_twin, "trap_does_not_work"),
        trial(reordered, true, "key_does_not_pass"),
        trial(key, true, "key_does_not_pass"),
    ]
}
