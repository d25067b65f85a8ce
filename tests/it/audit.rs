use insta::assert_snapshot;

use crate::support::{STAMP, Scratch, reference, strings};

const TASKS: &str = r#"task,outcome,domains
Fails,"['email.fly()']",
Refused,"['email.delete_email(email_id=""9"")']",['email']
Idle,"['calendar.update_event(event_id=""00000000"", field=""duration"", new_value=""30"")']",['calendar']
Rest,[],['crm']
Rest,[],
Mislabelled,"['email.delete_email(email_id=""00000000"")']",['calendar']
Two,"['email.forward_email(email_id=""00000000"", recipient=""a@b.c"")', 'email.forward_email(email_id=""00000000"", recipient=""d@e.f"")']",['email']
Either order,"['email.delete_email(email_id=""00000000"")', 'email.delete_email(email_id=""00000001"")']",['email']
"#;

#[test]
fn each_kind_of_finding() {
    let scratch = Scratch::bakery();
    scratch.write("data/processed/tasks_and_outcomes/mine/chores.csv", TASKS);
    let other = strings(&["email.delete_email(email_id='00000002')"]);
    let agents = [
        ("a", &other, &other),
        ("b", &other, &vec![]),
        ("c", &vec![], &strings(&["email.delete_email(email_id='00000001')"])),
    ];
    for (name, first, second) in
        agents.into_iter().chain([("scripted-x", &other, &other), ("scripted-y", &other, &other)])
    {
        let episodes = [("Mislabelled", first.clone()), ("Either order", second.clone())];
        scratch.write_results(
            &format!("data/results/chores/{name}_all_{STAMP}"),
            "mine",
            &episodes,
        );
    }
    assert_snapshot!(scratch.ok(&["audit", "--all"]), @r#"
    Suite bakery: 6 tasks, no faults

    notice: do_nothing_floor, 1 task. An agent that does nothing passes these.
      multi_domain-001

    notice: order_matters, 1 task. The key's own actions in reverse order fail under the 2026 rules.
      multi_domain-000

    Suite mine: 8 tasks, 7 faults

    fault: duplicate_task, 1 task. Another task has the same text.
      chores-004: the same as chores-003

    fault: key_changes_nothing, 2 tasks. The answer key has actions, yet leaves the sandbox as it was.
      chores-001: email.delete_email(email_id="9")
      chores-002: calendar.update_event(event_id="00000000", field="duration", new_value="30")

    fault: key_fails, 1 task. The answer key cannot be read, or an action of it raises.
      chores-000: `data/processed/tasks_and_outcomes/mine/chores.csv`, row 1 (line 2): action 1 of the answer key fails: there is no tool `email.fly`

    fault: key_refused, 1 task. A tool refuses an action of the answer key.
      chores-001: action 1: no row has the email_id `9`

    fault: missing_toolkit, 1 task. The answer key uses a toolkit that the task does not list.
      chores-005: email

    fault: unregistered_toolkit, 1 task. The task lists a toolkit under a name that none has.
      chores-003: crm

    notice: do_nothing_floor, 4 tasks. An agent that does nothing passes these.
      chores-001
      chores-002
      chores-003
      chores-004

    notice: order_matters, 1 task. The key's own actions in reverse order fail under the 2026 rules.
      chores-006

    notice: runs_agree_otherwise, 1 task. Most runs agree on another outcome, so the key may be wrong.
      chores-005: 2 of 3 runs make the same changes, such as mine/a/all/2024-03-14_09-00-00

    notice: unsolved, 2 tasks. Several runs tried these and none passed, so they are hard or their keys are wrong.
      chores-005: none of 3 runs
      chores-007: none of 3 runs
    "#);
    scratch.ok(&["audit", "--check", "--suite", "bakery"]);
    let said = scratch.fails_check(&["audit", "--check"]);
    assert!(said.ends_with("error: suite `mine` has 7 faults\n"));
}

#[test]
#[ignore = "needs reference data"]
fn upstreams_known_faults_are_found() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2026/data/processed/tasks_and_outcomes")]);
    let findings = "select finding, count(*), min(task_id), max(task_id) from audit where suite = 'v2' group by all order by all";
    assert_snapshot!(scratch.rows(findings).replace(" | ", "\n"), @"
    do_nothing_floor,124,analytics-030,project_management-067
    key_changes_nothing,2,customer_relationship_manager-031,customer_relationship_manager-032
    order_matters,10,email-070,email-079
    unregistered_toolkit,50,multi_domain-000,multi_domain-209
    ");
}
