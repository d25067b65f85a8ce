-- All that the store knows of the episodes of the runs in the JSON list $1, for the task $2 or for all, on the page $3 or on
-- all. Differences in state are worked out only if $4 is true.
with chosen as materialized (
    select *
    from internal.counted_episodes
    where suite_id is not null and list_contains(from_json($1, '["varchar"]'), run_id) and task_id = coalesce($2, task_id)
        and ($3::json is null or task_key in (select unnest(from_json($3::json, '["bigint"]'))))
),

chosen_changes as (from scoring.row_changes semi join chosen using (episode_id) where $4 and edition = '2026'),

chosen_replays as (from scoring.replays semi join chosen using (episode_id) where $4 and edition = '2026'),

judged as (
    select episode_id, list({'rules': rules, 'verdict': internal.verdict_name(correct, unwanted_side_effects)} order by rules) as verdicts
    from internal.verdicts
    semi join chosen using (episode_id)
    group by episode_id
),

diffs as (
    select
        episode_id,
        list(
            {'kind': kind, 'table_name': table_name, 'key': key, 'column_name': column_name, 'expected': expected, 'actual': actual}
            order by table_name, key, kind, column_name, expected, actual
        ) as state_diffs
    from internal.state_diffs_of('chosen_changes', 'chosen_replays')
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
    shortfall
from chosen
inner join (select episode_id, error as shortfall from scoring.episodes) using (episode_id)
inner join (select task_key, ground_truth_actions from internal.tasks) using (task_key)
inner join internal.suite_rules using (suite)
inner join judged using (episode_id)
left join diffs using (episode_id)
order by suite, domain_order(domain), len(task_id), task_id, run_id, trial
