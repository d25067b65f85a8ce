select * replace (round(cost_usd, 10) as cost_usd, round(cost_per_task_usd, 10) as cost_per_task_usd)
from costs
where suite = coalesce($1, suite)
order by suite, cost_per_task_usd desc, run_id
