-- The runs of one suite that `evaluate` shows with a score. Its query stands in the braces.
select *, score between 0 and 1 and run_id not in (from internal.scaled_runs($1::json ->> 'rules')) as is_rate
from ({scores})
where score is not null
order by task_set, conditions, score desc, run_id
