-- The runs that the figures of one run could be about, the fittest first: a highlighted one on the suite $3 under the rule set $1,
-- then GPT-4's under the 2024 rules, as in the paper, unless another suite $2 or other rules are chosen, and then the best model's.
select
    rules,
    suite,
    run_id,
    model,
    model_label,
    internal.run_label(model_label, tool_selection, false) as label,
    coalesce(upstream_version = 'v1' and model = 'gpt-4' and tool_selection = 'all' and rules = '2024', false)
    and suite = coalesce($2, suite) and ($4::json ->> 'rules') in ('', '2024') as is_papers,
    has_both_selections
from (
    select *, count(distinct tool_selection) over (partition by rules, suite, model) = 2 as has_both_selections
    from temp.whole_leaderboard
    where is_complete
)
inner join suites using (suite)
inner join temp.run_labels using (run_id)
where internal.is_chosen($4::json, model, tool_selection, run_id) and not is_scripted and (is_papers or (suite = $3 and rules = $1))
order by conditions is not null, is_run_here desc, is_highlighted desc, is_papers desc, tool_selection, completion_rate desc, run_id
