-- The models of the selection $2 in the scatter plot $1, each with whether it is on that plot's line.
select
    label,
    model,
    basis,
    run_id,
    harness,
    is_own,
    vendor,
    open_weights,
    release_date,
    correct,
    side_effects,
    total,
    completion_rate,
    side_effect_rate,
    round(cost_per_task_usd, 10) as cost_per_task_usd,
    cost_basis,
    case $1
        when 'completion_vs_release' then is_vendor_record and vendor is not distinct from 'OpenAI'
        when 'completion_vs_release_all' then is_completion_record
        when 'cost_vs_accuracy' then is_on_cost_frontier
        when 'side_effects_over_time' then is_side_effect_record
        else false
    end as is_on_line,
    is_highlighted,
    completion_low,
    completion_high,
    side_effect_low,
    side_effect_high
from temp.all_standings
-- An interval needs each template's results, which were not published.
left join (
    select run_id, completion_low, completion_high, side_effect_low, side_effect_high from temp.whole_leaderboard where rules = '2026'
) using (run_id)
where internal.is_chosen($2::json, model, tool_selection, coalesce(run_id, '')) and case $1
    when 'completion_vs_release' then release_date is not null and (vendor = 'OpenAI' or is_own or is_highlighted)
    -- A logarithmic axis has no place for 0.
    when 'cost_vs_accuracy' then cost_per_task_usd > 0
    when 'side_effects_tradeoff' then true
    else release_date is not null
end
order by release_date, report_order, label
