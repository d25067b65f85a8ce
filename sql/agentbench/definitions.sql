-- The function-calling release's standard tasks for the environment $1, from the file that was imported last.
select sample_index, definition
from internal.bench_tasks
where release = 'fc' and environment = $1 and split = 'std'
qualify file_id = max(file_id) over ()
order by try_cast(sample_index as integer), sample_index
