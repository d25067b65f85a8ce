create or replace view internal.calls as
select * exclude (call_id)
from (
    select attempt_id, generate_subscripts(call_ids, 1)::integer as position, unnest(call_ids) as call_id from internal.attempts
)
inner join internal.distinct_calls using (call_id);

create or replace view suites as
select
    suites.suite,
    suites.suite_hash,
    suites.clock,
    suites.mail_domain,
    count(*) as num_tasks,
    count(tasks.key_error) as num_broken_keys,
    avg(tasks.is_idle::integer) as do_nothing_rate,
    internal.upstream_version(suites.suite_hash) as upstream_version,
    default_rules
from internal.suites
inner join internal.suite_rules using (suite)
inner join internal.tasks using (suite_id)
group by all;

create or replace view internal.office_tasks as
select
    suites.suite,
    tasks.domain,
    tasks.task_id,
    tasks.task,
    tasks.base_template,
    tasks.chosen_template,
    tasks.task_domains,
    tasks.ground_truth_actions,
    len(tasks.ground_truth_actions) as num_ground_truth_actions,
    tasks.key_error,
    tasks.expected_answers,
    tasks.check_sql
from internal.tasks
inner join internal.suites using (suite_id);

create or replace view key_actions as
select
    suites.suite,
    tasks.task_id,
    calls.position,
    tasks.ground_truth_actions[calls.position] as action,
    calls.tool,
    calls.arguments,
    calls.outcome,
    calls.message
from internal.calls
inner join internal.tasks on calls.attempt_id = tasks.key_id
inner join internal.suites using (suite_id);
