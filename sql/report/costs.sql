select * replace (round(cost_usd, 10) as cost_usd, round(cost_per_task_usd, 10) as cost_per_task_usd)
from costs
where suite = coalesce($1 ->> 'suite', suite) and internal.is_chosen($1, model, tool_selection, run_id)
order by suite, cost_per_task_usd desc, run_id
