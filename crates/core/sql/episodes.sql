-- The episodes of the runs in the JSON list $1, for the task $2 or for all, under the scorer $3. A run's id may be followed by
-- one of its task sets, as RUN_ID/TASK_SET.
select
    episode_id, suite, run_id, task_id, trial, status, reward, request, reference, final_answer,
    coalesce(cause, if(reward is null, internal.status_in_words(status), null)) as cause,
    coalesce(messages, []) as messages
from internal.episodes_under($3)
where list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task_set])
    and coalesce($2, task_id) in (task_id, task_set || '-' || sample_index)
order by suite, task_set, len(task_id), task_id, run_id, trial
