-- Short questions about what is stored of AgentBench.

-- name: suites
select distinct suite from internal.agentbench_folders order by all

-- name: floors
select * from agentbench.floors_of($1, $2)

-- name: browsing_sets
-- The task sets in the selection $1 whose samples hold Mind2Web's text.
select content_id, suite, run_id, task_set
from internal.parts
where benchmark = 'wb' and not starts_with(suite, 'starter') and internal.is_agentbench_selected($1::json, suite, model, run_id)
