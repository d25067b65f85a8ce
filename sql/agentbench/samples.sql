-- The samples of the runs in the JSON list $1, for the task $2 or for all, each with its transcript.
select
    suite, run_id, task || '-' || sample_index as task_id, trial, status, reward, is_flagged, question, labels,
    coalesce(result ->> 'answer', result ->> 'predict') as answer,
    if(layout = 'journal', result ->> 'cause', null) as cause,
    messages
from internal.bench_graded()
where is_latest and list_contains(from_json($1, '["varchar"]'), run_id) and task_id = coalesce($2, task_id)
order by suite, task, len(sample_index), sample_index, run_id, trial
