-- The runs that the selection $1 chose. Of an agent's several runs, that is the most complete and then the latest.
select * exclude (overall)
from agentbench.scores
where is_latest
    and run_id = coalesce($1::json ->> 'run_id', run_id)
    and internal.is_selected($1::json, $1::json ->> 'rules', suite, agent, $1::json ->> 'tool_selection') is not false
qualify row_number() over (partition by suite, agent, task, conditions, layout = 'journal' order by num_samples / num_planned desc, ended_at desc, run_id desc) = 1
order by suite, agent, split desc, list_position(internal.bench_environments('v0.2'), environment), task
