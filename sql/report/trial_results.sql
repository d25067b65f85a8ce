select trial_results.* exclude (task_set)
from trial_results
inner join internal.selected_runs($1::json) using (rules, run_id)
where num_trials > 1
order by place, k
