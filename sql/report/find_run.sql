-- The runs that $1 can stand for, on the suite $2 or on any: an id, a model, or whole parts of an id.
select run_id, suite
from internal.named_runs
where suite = coalesce($2, suite) and (model = $1 or contains('/' || run_id || '/', '/' || $1 || '/'))
qualify rank() over (order by run_id = $1 desc, model = $1 desc) = 1
order by run_id
