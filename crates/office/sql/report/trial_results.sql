-- Of the runs in the JSON list $2, in its order, under the rule set $1.
select run_id, run_id as name, k, pass_hat_k, pass_at_k
from trial_results
where rules = $1 and list_contains(from_json($2, '["varchar"]'), run_id)
order by list_position(from_json($2, '["varchar"]'), run_id), k
