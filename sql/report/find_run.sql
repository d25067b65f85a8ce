-- The runs that $1 can stand for, on the suite $2 or on any: an id, a model, or whole parts of an id.
-- One task set of a run counts only if no whole run fits.
select run_id, suite, benchmarks, has_rule_sets
from (
    select run_id, suite, model, list(distinct benchmark order by benchmark) as benchmarks, suite_id is not null as has_rule_sets, false as is_part
    from internal.runs
    group by all
    union all
    select run_id || '/' || task_set, suite, null, [benchmark], suite_id is not null, true from internal.runs where task_set <> suite
)
where suite = coalesce($2, suite) and (model = $1 or contains('/' || run_id || '/', '/' || $1 || '/'))
qualify rank() over (order by is_part, run_id = $1 desc, model = $1 desc) = 1
order by run_id
