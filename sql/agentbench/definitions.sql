-- The tasks of the benchmark $1, release $2 and split $3, from the file that was imported last.
select sample_index, definition
from internal.bench_tasks
where environment = $1 and release = $2 and split = $3 and definition is not null
qualify file_id = max(file_id) over ()
order by try_cast(sample_index as integer), sample_index
