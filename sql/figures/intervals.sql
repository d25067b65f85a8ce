select
    rules,
    suite,
    run_id,
    internal.run_label(model_label, tool_selection, is_scripted) as label,
    is_scripted,
    harness,
    completion_rate,
    completion_low,
    completion_high,
    is_completion_near_edge,
    num_templates,
    do_nothing_rate,
    model,
    is_highlighted
from temp.chosen_runs
inner join (select run_id, harness from internal.runs) using (run_id)
inner join temp.run_labels using (run_id)
where suite = $1
order by is_scripted, completion_rate desc, run_id
