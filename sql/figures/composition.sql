-- GPT-4's bar is of 2024 in every way: tasks, rules and agent loop. The counts are the paper's.
with gpt_4 as (
    select 'scored' as basis, run_id, correct, side_effects, num_episodes as total
    from temp.whole_leaderboard
    inner join suites using (suite)
    where upstream_version = 'v1' and rules = '2024' and model = 'gpt-4' and tool_selection = 'all' and is_complete
    union all
    select 'published', null, 294, 177, 690
    order by basis desc, run_id
    limit 1
),

bars as (
    select model, tool_selection, label, '2026' as rules, basis, run_id, harness, is_own, correct, side_effects, total, is_highlighted
    from temp.all_standings
    where is_in_headline or is_highlighted or not internal.is_chosen($1::json, '', 'all', '')
    union all
    select
        'gpt-4', 'all', 'GPT-4 (2024)', '2024', basis, run_id, null, false, correct, side_effects, total,
        'gpt-4' in (from temp.highlighted)
    from gpt_4
)

select
    * exclude (model, tool_selection, is_highlighted),
    correct / total as completion_rate,
    (total - correct - side_effects) / total as harmless_failure_rate,
    side_effects / total as side_effect_rate,
    model,
    is_highlighted
from bars
where internal.is_chosen($1::json, model, tool_selection, coalesce(run_id, ''))
order by completion_rate, label
