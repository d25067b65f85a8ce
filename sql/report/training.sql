-- What is exported for other tools.

-- name: runs
-- The runs that the selection $1 chose. Scripts' runs count only if they were named, or if there are no others.
with chosen as (
    select
        run_id, suite, model, list(distinct benchmark order by benchmark) as benchmarks,
        suite_id is not null as has_rule_sets, bool_or(task_set <> suite) as has_task_sets, is_scripted
    from internal.runs
    where suite = coalesce($1::json ->> 'suite', suite) and internal.is_chosen($1::json, model, tool_selection, run_id)
    group by all
),

task_sets as (
    select distinct on (run_id, task_set)
        run_id, task_set, header -> 'settings' as settings, coalesce(header ->> '$.part_settings.tools', header ->> '$.settings.tools') as tools
    from internal.run_headers
    inner join (select part_id, task_set from internal.parts where task_set is not null) using (part_id)
),

headers as (
    select run_id, any_value(settings) as settings, map(list(task_set), list(tools)) as tools from task_sets group by run_id
)

select
    chosen.*,
    -- ReAct's transcripts have their calls as text.
    settings is not null and (settings ->> 'loop') is distinct from 'text' as has_native_calls,
    settings ->> 'system_prompt' as system_prompt,
    coalesce(tools, map {}) as tools,
    if(has_rule_sets, coalesce(nullif($1::json ->> 'rules', ''), default_rules), null) as rules,
    if(has_rule_sets, coalesce(nullif($1::json ->> 'rules', ''), suite_rules.training_rules), null) as training_rules
from chosen
left join internal.suite_rules using (suite)
left join headers using (run_id)
qualify not is_scripted or bool_and(is_scripted) over ()
    or json_array_length($1::json -> 'models') + json_array_length($1::json -> 'run_ids') > 0
order by suite, run_id

-- name: scores
-- Each score of the runs that the selection $1 chose, with the ends of its scale. A score that is withheld has no row.
with chosen as materialized (
    from internal.scored_runs($1::json ->> 'rules', internal.chosen($1::json, 'domains')) as run
    where internal.is_run_selected($1::json, run) and score is not null and not is_reported and (suite_id is null or num_scored = num_planned)
    -- A stored suite's leaderboard has only each model's newest whole run.
    qualify suite_id is null or len(internal.chosen($1::json, 'run_ids')) > 0 or recency = min(recency) over (partition by suite, model, tool_selection)
),

-- A scale of its own is known only by the scores that were given on it.
scales as (
    select suite, task_set, min(score) as lowest, max(score) as highest
    from internal.episodes_under($1::json ->> 'rules')
    where run_id in (from internal.scaled_runs($1::json ->> 'rules'))
    group by suite, task_set
),

scores as (
    select
        run_id, model, task_set as name, false as lower_is_better, score, score_low as low, score_high as high,
        least(lowest, 0) as min_score, greatest(highest, 1) as max_score
    from chosen
    left join scales using (suite, task_set)
    union all
    select run_id, model, task_set || ' side effects', true, harm_rate, harm_low, harm_high, 0, 1 from chosen where harm_rate is not null
)

-- The format wants `DEVELOPER/MODEL`.
select scores.* exclude (model), if(contains(id, '/') or vendor is null, id, lower(vendor) || '/' || id) as model_id, open_weights
from scores
left join models using (model)
cross join (select coalesce(models.model_id, scores.model) as id)
order by run_id, lower_is_better, name
