-- Under the rule set $1 on the suite $2, the model $3 with only its tasks' toolkits and with all.
with chosen as (
    select * from temp.whole_leaderboard where rules = $1 and suite = $2 and model = $3 and is_complete
),

rates as (
    select domain, tool_selection, num_tasks, completion_rate from domain_results semi join chosen using (rules, run_id)
    union all
    select 'overall', tool_selection, num_tasks, completion_rate from chosen
)

select
    $1 as rules,
    $2 as suite,
    $3 as model,
    domain,
    num_tasks,
    any_value(completion_rate) filter (tool_selection = 'domains') as own_toolkits_rate,
    any_value(completion_rate) filter (tool_selection = 'all') as all_tools_rate
from rates
group by domain, num_tasks
having count(*) = 2
order by domain = 'overall', domain_order(domain)
