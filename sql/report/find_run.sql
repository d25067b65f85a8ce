-- The runs that $1 can stand for, on the suite $2 or on any: an id, a model, or whole parts of an id.
-- One task set of an AgentBench run counts only if no whole run fits.
select run_id, suite, is_agentbench
from (
    select * exclude (tool_selection), false as is_part from internal.named_runs
    union
    select run_id || '/' || task, suite, null, true, true from internal.bench_sets
)
where suite = coalesce($2, suite) and (model = $1 or contains('/' || run_id || '/', '/' || $1 || '/'))
qualify rank() over (order by is_part, run_id = $1 desc, model = $1 desc) = 1
order by run_id
