-- The runs of one suite that `evaluate` shows with a score. Its query stands in the braces.
select
    shown.*,
    score between 0 and 1 and run_id not in (from internal.scaled_runs($1::json ->> 'rules')) as is_rate,
    model_label as label,
    is_highlighted,
    scorer
from ({scores}) as shown
inner join temp.run_labels using (run_id)
left join (
    select run_id, task_set, internal.scorer_of(run, $1::json ->> 'rules') as scorer from internal.runs as run where len(scorers) > 1
) using (run_id, task_set)
where score is not null
order by task_set, conditions, score desc, run_id
