-- The episodes of the runs in the JSON list $1. A run's id may be followed by one of its task sets, as RUN_ID/TASK_SET.

-- name: pages
-- Their tasks in order, as JSON lists of keys. Each list stands for about $2 episodes.
with tasks as (
    select task_key, sum(count(*)) over (order by suite, domain_order(domain), task_set, len(task_id), task_id) as num_so_far
    from internal.counted_episodes
    where list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task_set])
    group by suite, domain, task_set, task_id, task_key
)

select to_json(list(task_key))::varchar from tasks group by num_so_far // $2 order by min(num_so_far)

-- name: recorded
-- For the task $2 or for all, on the page $3 or on all, under the scorer $4.
select
    episode_id, suite, task_set, run_id, task_id, trial, status, score, reward, request, reference, final_answer,
    coalesce(cause, if(reward is null, internal.status_in_words(status), null))
    || if(reward is null and error not in ('', internal.status_in_words(status)), ' ' || left(error, 500), '') as cause,
    coalesce(messages, []) as messages
from internal.episodes_under($4)
where list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task_set])
    and coalesce($2, task_id) in (task_id, task_set || '-' || sample_index)
    and ($3::json is null or task_key in (select unnest(from_json($3::json, '["bigint"]'))))
order by suite, task_set, len(task_id), task_id, run_id, trial
