-- All that the store knows of the episodes of the runs in the JSON list $1, for the task $2 or for all, on the page $3 or on
-- all. Differences in state are worked out only if $4 is true.
with chosen as materialized (
    select *
    from internal.counted_episodes
    inner join internal.episode_replays using (episode_id)
    inner join internal.task_replays using (task_key)
    where suite_id is not null and list_contains(from_json($1, '["varchar"]'), run_id) and task_id = coalesce($2, task_id)
        and ($3::json is null or task_key in (select unnest(from_json($3::json, '["bigint"]'))))
),

-- An episode that has its key's replay has no differences.
differing as (select episode_id, run_id, model, task_id, replay_id, key_replay_id from chosen where $4 and replay_id <> key_replay_id),

judged as (
    select episode_id, list_sort(list({'rules': rules, 'verdict': internal.verdict_name(correct, unwanted_side_effects)})) as verdicts
    from internal.verdicts
    semi join chosen using (episode_id)
    group by episode_id
),

diffs as (
    select
        episode_id,
        -- An aggregate with `order by` takes several times as long.
        list_sort(list(struct_pack(table_name, key, kind, column_name, expected, actual))) as state_diffs
    from internal.state_diffs_of('differing')
    group by episode_id
)

select
    episode_id,
    suite,
    task_set,
    run_id,
    task_id,
    trial,
    status,
    request,
    base_template as template,
    coalesce(ground_truth_actions, []) as reference,
    actions,
    error,
    final_answer,
    verdicts,
    default_rules,
    coalesce(state_diffs, []) as state_diffs,
    coalesce(messages, []) as messages,
    coalesce(nullif(error, ''), unmet, '') as shortfall
from chosen
left join (select replay_id, unmet from internal.replays where unmet is not null) using (replay_id)
inner join (select task_key, ground_truth_actions from internal.tasks) using (task_key)
inner join internal.suite_rules using (suite)
inner join judged using (episode_id)
left join diffs using (episode_id)
order by suite, domain_order(domain), len(task_id), task_id, run_id, trial
