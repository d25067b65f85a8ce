-- The samples of the runs or task sets in the JSON list $1, for the task $2 or for all, each with its transcript.
select
    suite, run_id, task_id, trial, status, reward, is_flagged,
    coalesce(nullif(question, ''), internal.request_in(messages)) as question,
    labels,
    coalesce(result ->> 'answer', result ->> 'predict') as answer,
    if(layout = 'journal', result ->> 'cause', if(reward is null, coalesce(withheld, internal.status_in_words(status)), null)) as cause,
    messages,
    if(layout <> 'journal' and kind in ('INSERT', 'UPDATE', 'DELETE') and reward = 0, definition, null) as failed_write
from internal.bench_graded()
where is_latest
    and list_has_any(from_json($1, '["varchar"]'), [run_id, run_id || '/' || task])
    and coalesce($2, task_id) in (task_id, task || '-' || sample_index)
order by suite, task, len(sample_index), sample_index, run_id, trial
