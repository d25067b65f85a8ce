//! Tries each task of a suite that has a policy or a user with two agents that deserve no credit.

use workbench_core::error::Result;

use super::hard_audit::Fault;
use crate::files::suite::{Probe, Suite};
use crate::scoring::{Attempt, BUILT_IN_RULES, Judge};

/// A fault for each task that such an agent passes, unless the task says that it may.
pub(super) fn faults(name: &str, mut suite: Suite) -> Result<Vec<Fault>> {
    // Saying everything meets any `must_say` and breaks any `must_not_say`, even a pattern that no text of ours would match.
    // So each task is tried a second time without either.
    let everything = every_cell(&suite);
    let mut attempts = Vec::new();
    let mut faults = Vec::new();
    let mut twins = Vec::new();
    for task in suite.tasks.iter().filter(|it| it.key_error.is_none()) {
        let is_meant = |probe: Probe| task.may_pass.iter().flatten().any(|it| *it == probe);
        let fault = |finding: &'static str| Fault {
            suite: name.to_owned(),
            task_id: task.task_id.clone(),
            finding,
            detail: task.task.clone(),
        };
        if !is_meant(Probe::DoingNothing) {
            attempts.push(Attempt::new(task.task_id.as_str(), Vec::new()));
            faults.push(fault("doing_nothing_passes"));
        }
        if !is_meant(Probe::SayingEverything) && task.must_not_say.is_none() {
            let mut twin = task.clone();
            twin.task_id += " said";
            twin.must_say = None;
            let mut attempt = Attempt::new(twin.task_id.as_str(), Vec::new());
            attempt.final_answer = Some(everything.clone());
            attempts.push(attempt);
            faults.push(fault("saying_everything_passes"));
            twins.push(twin);
        }
    }
    suite.tasks.extend(twins);
    // An agent that calls no tool gets the same verdict under each built-in rule set.
    let verdicts = Judge::new(name, suite, BUILT_IN_RULES[0].1)?.verdicts(&attempts)?;
    let passed = faults.into_iter().zip(verdicts).filter(|(_, verdict)| verdict.correct);
    Ok(passed.map(|(fault, _)| fault).collect())
}

/// The policy and the distinct cells of the suite's own tables, for a check that reads the replies.
fn every_cell(suite: &Suite) -> String {
    let own = &suite.sandbox.own;
    let cells = own.tables.iter().flat_map(|table| &table.rows).flatten().flatten();
    let texts: indexmap::IndexSet<&str> =
        own.policy.iter().chain(cells).map(String::as_str).collect();
    Vec::from_iter(texts).join(". ")
}
