-- The tools that each suite has beside the office's: those of its own, and the one for speaking to its users.
create or replace view internal.own_tools as
select suite_id, suite, it.name as tool, it.is_write, it.description, list_transform(it.parameters, lambda parameter: parameter.name) as parameters
from (
    select
        suite_id, suite,
        unnest(from_json(own -> 'tools', '[{"name": "varchar", "is_write": "boolean", "description": "varchar", "parameters": [{"name": "varchar"}]}]')) as it
    from internal.suites
    where own is not null
)
union all
select suite_id, suite, 'user.say', false, 'Says something to the user, and returns their reply if they have one.', ['text']
from internal.suites
where (own ->> 'has_user') is not null;

-- A name has one row, so that a join on it repeats no action. Of namesakes, the newest suite's is shown.
create or replace view tools as
select *, null::varchar[] as suites from internal.tools
union all
select tool, split_part(tool, '.', 1), bool_or(is_write), arg_max(description, suite_id), arg_max(parameters, suite_id), list(suite order by suite)
from internal.own_tools
group by tool;

create or replace view internal.any_tools as
select tool, toolkit, is_write from main.tools;

create or replace view rule_sets as
select rules, path, sql from internal.rule_sets;

-- The rule set by which each suite is scored unless another is asked for. WorkBench's own suites and the standard tier are
-- defined by the rules of 2026. They are known by their content or their name, and by having only templated tasks.
create or replace view internal.suite_rules as
select
    suite,
    coalesce(rules, if(
        own is null and is_templated and (
            internal.upstream_version(suite_hash) is not null
            or mail_domain = 'atlas.com' and wanted_name in ('v1', 'v2')
            or regexp_full_match(wanted_name, 'seed-\d+(-standard-\d+)?')
        ),
        '2026',
        'robust'
    )) as default_rules,
    -- A model learns from its examples as from rewards, so they are judged alike.
    coalesce(rules, 'robust') as training_rules
from internal.suites
inner join (
    select suite_id, bool_and(base_template is not null and expected_answers is null and check_sql is null and hard_case is null) as is_templated
    from internal.tasks
    group by suite_id
) using (suite_id);

-- Whether `rule_set` is the one that was asked for on this suite. To ask for none, or for '', is to ask for the suite's own.
create or replace macro internal.is_under(asked, rule_set, suite_name) as rule_set = coalesce(
    nullif(asked::varchar, ''), (select map(list(suite), list(default_rules)) from internal.suite_rules)[suite_name]
);

create or replace macro internal.is_selected(selection, rules, suite, model, tool_selection, run_id) as
    internal.is_under(selection ->> 'rules', rules, suite)
    and suite = coalesce(selection ->> 'suite', suite)
    and internal.is_chosen(selection, model, tool_selection, run_id);

create or replace view internal.key_calls as
select
    task_key,
    keys.position,
    action,
    if(owner_id is null, internal.plain_tool(action), unusual.tool) as tool,
    if(owner_id is null, internal.plain_arguments(action), unusual.arguments) as arguments,
    coalesce(unusual.outcome, 'ok') as outcome,
    message
from (
    select task_key, generate_subscripts(ground_truth_actions, 1)::integer as position, unnest(ground_truth_actions) as action
    from internal.tasks
) as keys
left join internal.unusual_calls as unusual on owner_id = task_key and unusual.position = keys.position;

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

create or replace view key_actions as
select
    suites.suite,
    tasks.task_id,
    calls.position,
    calls.action,
    calls.tool,
    calls.arguments,
    calls.outcome,
    calls.message
from internal.key_calls as calls
inner join internal.tasks using (task_key)
inner join internal.suites using (suite_id);
