-- The run that the paper's figures are about, unless a suite $2 is chosen: GPT-4's, under that
-- year's rules. Failing that, the best model's on the suite $3 under the rule set $1.
select
    rules,
    suite,
    run_id,
    model,
    tool_selection,
    coalesce(upstream_version = 'v1' and model = 'gpt-4' and tool_selection = 'all' and rules = '2024', false)
    and suite = coalesce($2, suite) as is_papers
from temp.whole_leaderboard
inner join suites using (suite)
where internal.is_chosen($4::json, model, tool_selection, run_id) and is_complete and not is_scripted and (is_papers or (suite = $3 and rules = $1))
order by is_papers desc, tool_selection, completion_rate desc, run_id
limit 1
