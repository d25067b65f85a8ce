-- The runs that the selection $1 chose. Of several that were made here under one name, that is the most complete and then the latest.
with chosen as (
    select *
    from agentbench.scores
    where is_latest and internal.is_agentbench_selected($1::json, suite, agent, run_id) and internal.allows($1::json, 'environments', environment)
    qualify row_number() over (partition by suite, agent, task, conditions, if(layout = 'journal', null, run_id) order by num_samples / num_planned desc, ended_at desc, run_id desc) = 1
),

-- A run of ours records the order of its tasks, so it is known whether a part of them is a fair sample.
judged as (
    select chosen.*, layout <> 'journal' or chosen.score is null or metrics.score is not null as is_fair
    from chosen
    left join internal.run_metrics as metrics on metrics.run_id = chosen.run_id and metrics.task_set = chosen.task
)

select * exclude (overall, settings, is_fair) replace (
    if(is_fair, score, null) as score,
    if(is_fair, basis, null) as basis,
    if(is_fair, full_score, null) as full_score,
    if(is_fair, unflagged_score, null) as unflagged_score,
    if(is_fair, score_low, null) as score_low,
    if(is_fair, score_high, null) as score_high,
    if(is_fair, mean_reward, null) as mean_reward,
    if(is_fair, withheld, 'only a part of the tasks, which is no fair sample') as withheld
)
from judged
order by suite, agent, split desc, list_position(internal.agentbench_environments('v0.2'), environment), task
