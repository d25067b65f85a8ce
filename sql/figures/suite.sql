-- The suite to draw. Those with a complete run that was made here come first.
-- Among equals it is the current one $1 if models have run on it, or else the one where most have.
select suite
from suites
left join (from runs where internal.is_chosen($2::json, model, tool_selection, run_id)) using (suite)
left join temp.run_labels using (run_id)
group by suite
order by
    count(*) filter (is_complete and is_run_here) > 0 desc,
    count(*) filter (is_complete and not is_scripted and suite = $1) > 0 desc,
    count(*) filter (is_complete and not is_scripted) desc,
    count(run_id) = 0,
    suite is distinct from $1,
    suite
limit 1
