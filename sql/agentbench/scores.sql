-- The runs that the selection $1 chose.
select * exclude (overall)
from agentbench.scores
where is_latest and internal.is_selected($1::json, $1::json ->> 'rules', suite, agent, $1::json ->> 'tool_selection') is not false
order by suite, agent, split desc, list_position(internal.bench_environments('v0.2'), environment), task
