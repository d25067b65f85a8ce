-- The suite to draw: the current one $1 if models have run on it, or else the one where most have.
select suite
from suites
left join runs using (suite)
group by suite
order by
    count(*) filter (is_complete and not is_scripted and suite = $1) > 0 desc,
    count(*) filter (is_complete and not is_scripted) desc,
    suite is distinct from $1,
    suite
limit 1
