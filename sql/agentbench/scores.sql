-- The runs that the selection $1 chose. Of several that were made here under one name, that is the most complete and then the latest.
select * exclude (overall, settings)
from agentbench.scores
where is_latest and internal.is_agentbench_selected($1::json, suite, agent, run_id) and internal.allows($1::json, 'environments', environment)
qualify row_number() over (partition by suite, agent, task, conditions, if(layout = 'journal', null, run_id) order by num_samples / num_planned desc, ended_at desc, run_id desc) = 1
order by suite, agent, split desc, list_position(internal.agentbench_environments('v0.2'), environment), task
