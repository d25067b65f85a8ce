-- pass^k and pass@k of those of the runs in the JSON list $2 that have several trials, under the scorer $1.
select run_id, if(task_set = run.suite, run_id, run_id || '/' || task_set) as name, k, pass_hat_k, pass_at_k
from trial_results
inner join internal.runs as run using (run_id, task_set)
where rules = internal.trial_scorer(run, internal.scorer_of(run, $1)) and num_trials > 1 and list_contains(from_json($2, '["varchar"]'), run_id)
order by list_position(from_json($2, '["varchar"]'), run_id), task_set, k
