-- The suite to draw: the current one $1 if models have run on it, or else the one where most have.
select suite
from suites
left join (from runs where internal.is_chosen($2::json, model, tool_selection, run_id)) using (suite)
group by suite
order by
    count(*) filter (is_complete and not is_scripted and suite = $1) > 0 desc,
    count(*) filter (is_complete and not is_scripted) desc,
    count(run_id) = 0,
    suite is distinct from $1,
    suite
limit 1
