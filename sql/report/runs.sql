-- Finds runs, and their scores in the form that every benchmark has.

-- name: named
-- The runs that $1 can stand for, on the suite $2 or on any.
select * exclude (given_name) from internal.runs_named([$1::varchar], $2::varchar) order by run_id

-- name: that_played
-- Those of the runs in the JSON list $1 that have an episode of the task $2.
select distinct run_id
from internal.counted_episodes
where list_contains(from_json($1, '["varchar"]'), run_id) and $2 in (task_id, task_set || '-' || sample_index)

-- name: selected
-- Every run that the selection $1 allows, whether or not it is its model's newest. Only a stored suite has domains.
select
    run_id, suite, model, list(distinct benchmark order by benchmark) as benchmarks,
    suite_id is not null as has_rule_sets, bool_or(task_set <> suite) as has_task_sets
from internal.runs as run
where internal.is_run_selected($1::json, run)
    and (task_set = suite or internal.allows($1::json, 'environments', benchmark))
    and (suite_id is not null or len(internal.chosen($1::json, 'domains')) = 0)
group by all
order by run_id

-- name: scores
-- Of the runs in the JSON list $2, each model's newest on each task set, or all of them if the selection $1 names runs.
select scores.*, nullif(concat_ws('; ', run.conditions, 'scored by ' || scored_by), '') as conditions
from internal.unranked_scores($1::json ->> 'rules') as scores
inner join internal.runs as run using (run_id, task_set)
left join internal.unlike_scorers($1::json ->> 'rules') using (run_id, task_set)
where list_contains(from_json($2, '["varchar"]'), run_id)
    and (task_set = run.suite or internal.allows($1::json, 'environments', run.benchmark))
qualify len(internal.chosen($1::json, 'run_ids')) > 0
    -- Other people's runs under one name are checkpoints, of which none replaces another.
    or harness is distinct from 'workbench' and suite_id is null
    or row_number() over (partition by run.suite, task_set, run.model, tool_selection, run.conditions order by score is null, recency) = 1
order by run.suite, task_set, conditions, score desc, run_id

-- name: named_scorers
-- The scorer of each run that could have had another, or that lacks the scorer $1 which was asked for.
select run_id, internal.scorer_of(run, $1) as scorer_name
from internal.runs as run
anti join internal.unlike_scorers($1) using (run_id, task_set)
where internal.is_foreign(run) and (len(scorers) > 1 or $1 not in ('', scorer_name))

-- name: scores_with_kept_columns
-- Those scores, and first the rows of one benchmark's own query with the columns of both. The two queries stand in the braces.
select * exclude (place)
-- `conditions` is mostly null, and so must not be joined on.
from (select columns(lambda name: name <> 'conditions'), row_number() over () as place from ({kept}))
natural full join ({scores})
order by place, suite, task_set, conditions, score desc, run_id
