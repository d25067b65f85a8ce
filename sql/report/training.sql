-- What is exported for other tools.

-- name: runs
-- The runs that the selection $1 chose. Scripts' runs count only if they were named, or if there are no others.
with chosen as (
    select run_id, suite, model, list(distinct benchmark order by benchmark) as benchmarks, suite_id is not null as has_rule_sets, is_scripted
    from internal.runs
    where suite = coalesce($1::json ->> 'suite', suite) and internal.is_chosen($1::json, model, tool_selection, run_id)
    group by all
),

headers as (
    select distinct on (run_id) run_id, header -> 'settings' as settings from internal.run_headers
)

select
    chosen.*,
    -- ReAct's transcripts have their calls as text.
    settings is not null and (settings ->> 'loop') is distinct from 'text' as has_native_calls,
    settings ->> 'system_prompt' as system_prompt,
    settings ->> 'tools' as tools,
    coalesce(training_rules, '') as training_rules
from chosen
left join internal.suite_rules using (suite)
left join headers using (run_id)
qualify not is_scripted or bool_and(is_scripted) over ()
    or json_array_length($1::json -> 'models') + json_array_length($1::json -> 'run_ids') > 0
order by suite, run_id

-- name: samples
-- The scored episodes of the runs of the JSON list $1.
select
    suite,
    run_id,
    task_set,
    task_id,
    trial,
    coalesce(request, '') as request,
    coalesce(reference, []) as reference,
    reward,
    if(status = 'completed', '', status) as error,
    coalesce(messages, []) as lines,
    coalesce(header ->> '$.part_settings.tools', header ->> '$.settings.tools') as tools
from internal.episodes_under(null)
left join (select part_id, header from internal.run_headers) using (part_id)
where score is not null and list_contains(from_json($1, '["varchar"]'), run_id)
order by suite, task_set, len(task_id), task_id, run_id, trial

-- name: scores
-- Each score of the runs that the selection $1 chose, from 0 to 1. A score that is withheld has no row.
with chosen as materialized (
    from internal.scored_runs($1::json ->> 'rules', internal.chosen($1::json, 'domains')) as run
    where internal.is_run_selected($1::json, run) and score is not null and not is_reported and (suite_id is null or num_scored = num_planned)
    -- A stored suite's leaderboard has only each model's newest whole run.
    qualify suite_id is null or len(internal.chosen($1::json, 'run_ids')) > 0 or recency = min(recency) over (partition by suite, model, tool_selection)
),

scores as (
    select run_id, model, task_set as name, false as lower_is_better, score, score_low as low, score_high as high from chosen
    union all
    select run_id, model, task_set || ' side effects', true, harm_rate, harm_low, harm_high from chosen where harm_rate is not null
)

-- The format wants `DEVELOPER/MODEL`.
select scores.* exclude (model), if(contains(id, '/') or vendor is null, id, lower(vendor) || '/' || id) as model_id, open_weights
from scores
left join models using (model)
cross join (select coalesce(models.model_id, scores.model) as id)
order by run_id, lower_is_better, name
