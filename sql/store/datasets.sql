-- What was imported of benchmarks' own files.

-- name: assets
-- The assets of the benchmark $1 whose names start with $2, the latest last.
select name, content from internal.dataset_assets where benchmark = $1 and starts_with(name, $2) order by content_id

-- name: is_file_needed
select true from internal.dataset_assets where content = $1 limit 1

-- name: definitions
-- The tasks of the benchmark $1, release $2 and split $3, from the file that was imported last.
select sample_index, definition
from internal.dataset_tasks
where benchmark = $1 and release = $2 and split = $3 and definition is not null
qualify content_id = max(content_id) over ()
order by try_cast(sample_index as integer), sample_index
