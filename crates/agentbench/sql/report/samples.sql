-- What AgentBench adds to the recorded episodes of the runs or task sets in the JSON list $1, on the task $2 or on all.
select
    episode_id,
    is_flagged,
    layout = 'journal' as is_own,
    if(layout <> 'journal' and reward is null, withheld, null) as withheld,
    coalesce(nullif(samples.question, ''), internal.request_in(messages)) as question,
    coalesce(result ->> 'answer', result ->> 'predict') as answer,
    if(samples.question is not null and samples.kind in ('INSERT', 'UPDATE', 'DELETE') and reward = 0, definition, null) as failed_write
from internal.agentbench_episodes as samples
left join internal.dataset_tasks as stored
    on stored.content_id = task_file.content_id and stored.release = task_file.release and stored.split = task_file.split
    and stored.sample_index = samples.sample_index
where is_latest
    and list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task])
    and coalesce($2, task_id) in (task_id, task || '-' || samples.sample_index)
