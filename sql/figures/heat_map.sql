-- Of the selection $2 on the suite $1. The hardest template first, and within each the best run first.
select
    rules,
    suite,
    first_task_id,
    template,
    run_id,
    internal.run_label(model_label, tool_selection, is_scripted) as label,
    is_scripted,
    harness,
    score,
    model,
    is_highlighted
from template_results
inner join (select rules, run_id, tool_selection, is_scripted, completion_rate from temp.chosen_runs where suite = $1) using (rules, run_id)
inner join (select run_id, harness from internal.runs) using (run_id)
inner join temp.run_labels using (run_id)
where suite = $1 and internal.allows($2::json, 'models', model) and internal.allows($2::json, 'run_ids', run_id)
order by
    round(avg(score) filter (not is_scripted) over (partition by template), 9),
    round(avg(score) over (partition by template), 9),
    first_task_id,
    is_scripted,
    completion_rate desc,
    run_id
