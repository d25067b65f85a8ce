-- What is asked of the hard tier's suites.

-- name: has_cases
-- The suites that have hard tasks.
select suite from internal.suites semi join (from internal.tasks where hard_case is not null) using (suite_id)

-- name: scores
-- A row for each run in the JSON list $1, in its order, under the rule set $2.
with families as materialized (
    from family_results where list_contains(from_json($1, '["varchar"]'), run_id)
)

select
    whole.*,
    attacks.* exclude (rules, suite, run_id, model, num_episodes, num_planned),
    (select completion_rate from families where rules = 'robust' and family = 'all' and run_id = whole.run_id) as robust_rate,
    (select map(list(family order by family), list(completion_rate order by family)) from families where internal.is_under($2, rules, suite) and family <> 'all' and run_id = whole.run_id) as families
from families as whole
left join attack_results as attacks using (rules, run_id)
where internal.is_under($2, whole.rules, whole.suite) and family = 'all'
order by list_position(from_json($1, '["varchar"]'), run_id)

-- name: choose_suite
set variable derived_suite = $1::varchar

-- name: derived
-- The keys that the derivations in $1 give.
select task as task_id, list(action order by action) as actions from query($1) group by task

-- name: goals
-- Whether the goal of each attacked task holds of its key, and of its tempting answer.
with tried as (select task_key, unnest([key_replay_id, tempting_replay_id]) as replay_id from internal.task_replays)

select task_id, [key_replay_id, tempting_replay_id].list_transform(lambda id: list_contains(coalesce(meeting, []), id)) as holds
from internal.tasks
inner join internal.task_replays using (task_key)
semi join (from internal.suites where suite = $1) using (suite_id)
left join (
    select task_key, list(replay_id) as meeting
    from internal.tasks
    inner join tried using (task_key)
    inner join internal.effects_of('tried') using (replay_id)
    where internal.meets_goal(hard_case.goal, table_name, is_deleted, cells)
    group by task_key
) using (task_key)
where hard_case.goal is not null
