-- The rows of the view $1 that the selection $2 chose, by whichever of these columns it has.
select chosen.*
-- Some views have only each suite's own rule set, and a macro for any other.
from query(if(
    $1 in ('items', 'run_scores', 'failures', 'failure_kinds'),
    format('select columns(lambda name: name <> ''episode_id'' or ''{0}'' = ''items'') from internal.{0}_under(''{1}'')', $1, replace($2::json ->> 'rules', '''', '''''')),
    'from ' || $1
)) as chosen
natural semi join (select $2::json ->> 'suite' as suite, $2::json ->> 'rules' as rules) as scope
natural semi join (
    select suite, run_id from internal.runs where internal.is_chosen($2::json, model, tool_selection, run_id)
    union
    select $2::json ->> 'suite', null
) as runs
order by all
